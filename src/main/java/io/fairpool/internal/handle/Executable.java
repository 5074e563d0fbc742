package io.fairpool.internal.handle;

import io.fairpool.internal.dialect.Effects;
import java.io.InputStream;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the generated methods of a statement share: its SQL, and telling the session of each execution. */
abstract class Executable extends Child {
    /** The SQL that was prepared, and its effects; both null for a plain statement. */
    private @Nullable String sql;

    private @Nullable Effects effects;

    /** The last SQL that was added to the batch as text, and the effects of all that was. */
    private @Nullable String batchSql;

    private @Nullable Effects batchEffects;

    /** The text parameters of a statement that takes a lock, by index or name. One of them may name the lock. */
    private @Nullable Map<Object, String> parameters;

    Executable(Handle handle, Loan loan) {
        super(handle, loan);
    }

    @Override
    abstract Statement target();

    final void prepared(String text) {
        sql = text;
        effects = loan.session.scan(text);
        parameters = effects.takesLock() ? new HashMap<>() : null;
    }

    final void addedToBatch(String text) {
        Effects added = loan.session.scan(text);
        batchEffects = batchEffects == null ? added : batchEffects.then(added);
        batchSql = text;
    }

    final void batchCleared() {
        batchSql = null;
        batchEffects = null;
    }

    final void beforeExecute() throws SQLException {
        before(sql, effects, false);
    }

    final void beforeExecute(@Nullable String text) throws SQLException {
        before(text, loan.session.scan(text), false);
    }

    final void beforeBatch() throws SQLException {
        if (batchEffects == null) {
            before(sql, effects, true);
        } else {
            before(batchSql, effects == null ? batchEffects : effects.then(batchEffects), true);
            batchCleared();
        }
    }

    private void before(@Nullable String text, @Nullable Effects known, boolean batch) throws SQLException {
        Effects all = known != null ? known : Effects.NONE;
        Handle handle = handle();
        handle.binding.beforeSql(handle, loan, all);
        loan.session.beforeSql(
                text,
                all,
                batch,
                target(),
                handle.modes,
                handle.binding.trail(),
                parameters == null ? List.of() : parameters.values());
    }

    final void afterExecute() throws SQLException {
        loan.session.afterSql(target());
        handle().binding.afterSql(loan);
    }

    /** Precedes the light call that binds a value. A large object is written at once, and a vendor's type looked up. */
    final void beforeParameter(Object key, @Nullable Object value) throws SQLException {
        if (value instanceof String text) {
            if (parameters != null) {
                parameters.put(key, text);
            }
        } else if (value instanceof Blob || value instanceof Clob || value instanceof InputStream) {
            loan.fence();
            beforeWork(loan);
        } else if (value == null || value.getClass().getName().startsWith("java.")) {
            sync(loan);
        } else {
            loan.fence();
            beforeRead(loan);
        }
    }
}

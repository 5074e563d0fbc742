package io.fairpool.internal.physical;

import io.fairpool.internal.sql.Effects;
import io.fairpool.internal.sql.Flavour;
import io.fairpool.internal.sql.SqlScanner;
import org.jspecify.annotations.Nullable;

/**
 * What borrowers do on one connection, as far as the pool sees it.
 *
 * <p>The thread that has the connection writes the fields without synchronization, to keep statements cheap. Another
 * thread may read a slightly old value, unless it has since seen the connection's {@code Seat} change state.
 */
public final class Activity {
    private final Flavour flavour;
    private int statementsAnswered;
    private @Nullable String sql;
    private @Nullable Thread caller;
    private boolean autoCommit = true;
    private boolean uncommittedWork;
    /**
     * SQL such as {@code BEGIN}, rather than a JDBC call, may have opened a transaction. On MySQL it also covers modes
     * that apply to the next transaction only, as after {@code SET TRANSACTION}: they too last until a real COMMIT or
     * ROLLBACK.
     */
    private boolean sqlBegin;

    Activity(Flavour flavour) {
        this.flavour = flavour;
    }

    /** The current thread is about to call the driver. */
    public void calling() {
        Thread current = Thread.currentThread();
        if (caller != current) { // Storing a reference costs a garbage collector's barrier.
            caller = current;
        }
    }

    /** The thread that made the latest call. */
    public @Nullable Thread caller() {
        return caller;
    }

    /** The borrower is about to run this SQL. */
    void starting(@Nullable String sql) {
        this.sql = sql;
        uncommittedWork = !autoCommit;
    }

    /** The borrower's statement returned normally. */
    public void answered() {
        statementsAnswered++;
    }

    /** SQL with these effects runs now or with a batch. Most drivers do not reveal a transaction that SQL opens. */
    void note(Effects effects) {
        if (effects.opensTransaction()) {
            sqlBegin = true;
        } else if (sqlBegin && effects.endsTransaction()) {
            forgetSqlBeginUnlessNestable();
        }
    }

    /** A call failed. A procedure that fails half-way can leave its own transaction open. */
    void failed() {
        String last = sql;
        if (last != null && SqlScanner.of(flavour).scan(last).controlsTransaction()) {
            sqlBegin = true;
        }
    }

    /**
     * Isolation or read-only was set inside a transaction. If {@code setAutoCommit(true)} ends that transaction, MySQL
     * and MariaDB run the next one with the old value.
     */
    void modeSetInTransaction() {
        sqlBegin |= flavour == Flavour.MYSQL;
    }

    /** The driver accepted this auto-commit mode. */
    void autoCommitSet(boolean on) {
        autoCommit = on;
        uncommittedWork &= !on;
    }

    /** The driver committed or rolled back. */
    void transactionEnded() {
        uncommittedWork = false;
        if (!autoCommit) {
            forgetSqlBeginUnlessNestable();
        }
    }

    /** On some other databases transactions nest, and a commit ends only the innermost. */
    private void forgetSqlBeginUnlessNestable() {
        sqlBegin &= flavour == Flavour.OTHER;
    }

    /** The loan has ended, and the driver is left in the given auto-commit mode. */
    void reset(boolean autoCommit) {
        this.autoCommit = autoCommit;
        sql = null;
        uncommittedWork = false;
        sqlBegin = false;
    }

    int statementsAnswered() {
        return statementsAnswered;
    }

    @Nullable
    String sql() {
        return sql;
    }

    boolean sawSqlBegin() {
        return sqlBegin;
    }

    void forgetSqlBegin() {
        sqlBegin = false;
    }

    boolean inTransaction() {
        return uncommittedWork || sqlBegin;
    }
}

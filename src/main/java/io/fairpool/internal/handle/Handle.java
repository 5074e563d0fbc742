package io.fairpool.internal.handle;

import io.fairpool.api.ConnectionHook;
import io.fairpool.internal.dialect.Effects;
import io.fairpool.internal.dialect.SessionSetting;
import io.fairpool.internal.session.Mode;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The connection that a borrower holds. It owns the modes that the borrower wants, and its {@link Binding} says when it
 * has a loan. These are the methods that may do without one, or that the return has to know of; the others are generated.
 */
public final class Handle extends ForwardingConnection {
    private static final VarHandle LOAN;

    static {
        try {
            LOAN = MethodHandles.lookup().findVarHandle(Handle.class, "loan", Loan.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    /** Replaced only before the borrower has the handle. */
    Binding binding;

    /** What the borrower has asked for or been told, {@linkplain Mode packed}. */
    int modes;

    // The connection that the handle was given at once; none if it takes one for each transaction.
    private final @Nullable Lender lender;
    final long id;

    @SuppressWarnings("UnusedVariable") // Read through LOAN.
    private @Nullable Loan loan;

    Handle(Binding binding, @Nullable Lender lender, long id) {
        this.binding = binding;
        this.lender = lender;
        this.id = id;
    }

    Handle(Binding binding, Loan loan) {
        this(binding, loan.lender, loan.id);
        publish(loan);
    }

    Lender lender() {
        return Objects.requireNonNull(lender);
    }

    @Nullable
    Loan loan() {
        return (Loan) LOAN.getAcquire(this);
    }

    void publish(Loan started) {
        LOAN.setRelease(this, started);
    }

    @Override
    Handle handle() {
        return this;
    }

    @Override
    Connection target(Loan open) {
        return open.connection();
    }

    @Override
    void requireOpen() throws SQLException {
        if (!binding.isOpen(this)) {
            throw binding.closedError(this);
        }
    }

    @Override
    Loan loanForCall() throws SQLException {
        return binding.take(this);
    }

    @Override
    Loan loanForUnwrap() throws SQLException {
        return binding.take(this, Effects.UNWRAP);
    }

    @Override
    void leave() {
        binding.leave(this);
    }

    @Override
    Statement wrap(Loan open, Statement statement) throws SQLException {
        return opened(new LogicalStatement(this, open, statement), null);
    }

    @Override
    PreparedStatement wrap(Loan open, PreparedStatement statement, String sql) throws SQLException {
        return opened(new LogicalPreparedStatement(this, open, statement), sql);
    }

    @Override
    CallableStatement wrap(Loan open, CallableStatement statement, String sql) throws SQLException {
        return opened(new ForwardingCallableStatement(this, open, statement), sql);
    }

    private static <S extends LogicalStatement> S opened(S statement, @Nullable String sql) throws SQLException {
        statement.loan.track(statement);
        if (sql != null) {
            statement.prepared(sql);
        }
        int timeout = statement.loan.session.queryTimeoutSeconds();
        if (timeout != 0) {
            statement.target().setQueryTimeout(timeout);
        }
        return statement;
    }

    @Override
    public DatabaseMetaData getMetaData() throws SQLException {
        return call(open -> new LogicalMetaData(this, open));
    }

    @Override
    public void close() {
        binding.close(this);
    }

    /** The pool's workers do the aborting, so the executor is not needed. */
    @Override
    public void abort(@Nullable Executor executor) throws SQLException {
        if (binding.isOpen(this)) {
            if (executor == null) {
                throw new SQLException("The executor of abort must not be null", "22023");
            }
            binding.abort(this, null);
        }
    }

    @Override
    public boolean isClosed() throws SQLException {
        // A caller who is told "closed" will not call close, so a connection closed behind our back ends the loan.
        Loan used = lender == null ? binding.present(this) : loan();
        if (used != null && used.isOpen() && binding.isOpen(this) && isClosedInDriver(used)) {
            foundDead(used, "the driver reports the connection closed");
        }
        if (binding.isOpen(this)) {
            return false;
        }
        binding.foundClosed(this);
        return true;
    }

    private static boolean isClosedInDriver(Loan used) throws SQLException {
        try {
            return used.connection().isClosed();
        } catch (Throwable e) {
            used.report(e);
            throw e;
        }
    }

    /** Takes a loan if it has none, since health checks expect to reach the server. */
    @Override
    public boolean isValid(int seconds) throws SQLException {
        if (seconds < 0) {
            throw new SQLException("The timeout of isValid must not be negative: " + seconds, "22023");
        }
        Loan open;
        try {
            open = seconds == 0 ? binding.take(this) : binding.takeWithin(this, TimeUnit.SECONDS.toNanos(seconds));
        } catch (SQLException noConnection) {
            return false;
        }
        try {
            if (open.isOpen() && open.call(() -> open.session.isValid(seconds, open.lender.validationTimeoutNanos()))) {
                return true;
            }
            foundDead(open, "the driver's isValid returned false");
            return false;
        } catch (SQLException e) {
            if (!"08003".equals(e.getSQLState())) {
                throw e;
            }
            return false; // Another thread has just ended the loan.
        } finally {
            leave();
        }
    }

    private static void foundDead(Loan used, String how) {
        used.report(new SQLException(how, "08003"));
    }

    @Override
    public void setAutoCommit(boolean autoCommit) throws SQLException {
        set(Mode.AUTO_COMMIT, autoCommit ? 1 : 0);
    }

    @Override
    public boolean getAutoCommit() throws SQLException {
        return get(Mode.AUTO_COMMIT) != 0;
    }

    @Override
    public void setReadOnly(boolean readOnly) throws SQLException {
        set(Mode.READ_ONLY, readOnly ? 1 : 0);
    }

    @Override
    public boolean isReadOnly() throws SQLException {
        return get(Mode.READ_ONLY) != 0;
    }

    @Override
    public void setTransactionIsolation(int level) throws SQLException {
        set(Mode.ISOLATION, level);
    }

    @Override
    public int getTransactionIsolation() throws SQLException {
        return get(Mode.ISOLATION);
    }

    /** A value that the driver might refuse takes a loan, so that the error comes from the setter. */
    private void set(Mode mode, int value) throws SQLException {
        Loan open = mode.isStandard(value) ? binding.held(this) : binding.take(this);
        try {
            modes = open == null
                    ? mode.with(modes, value)
                    : open.call(() -> open.state().set(modes, mode, value));
        } finally {
            leave();
        }
    }

    /** What the borrower is told from memory counts as asked for, and so is made true. */
    private int get(Mode mode) throws SQLException {
        Loan open = binding.held(this);
        try {
            if (open != null && !open.call(() -> open.state().knows(mode))) {
                return open.call(() -> open.state().ask(modes, mode));
            }
            int value = mode.in(Mode.fill(modes, open != null ? open.state().defaults() : binding.defaults(this)));
            if (mode == Mode.ISOLATION && value == 0) {
                return call(taken -> taken.state().ask(modes, mode));
            }
            modes = mode.with(modes, value);
            return value;
        } finally {
            leave();
        }
    }

    /** The modes in force, for a handle that may have no loan. */
    int filledModes() {
        return Mode.fill(modes, binding.defaults(this));
    }

    @Override
    public void commit() throws SQLException {
        endTransaction(true);
    }

    @Override
    public void rollback() throws SQLException {
        endTransaction(false);
    }

    /** Under auto-commit some drivers refuse this and others ignore it, so it takes a loan. */
    private void endTransaction(boolean commit) throws SQLException {
        Loan open = Mode.AUTO_COMMIT.isOn(filledModes()) ? binding.take(this) : binding.held(this);
        try {
            if (open != null) {
                open.run(() -> open.state().endTransaction(modes, commit));
                binding.transactionEnded();
            }
        } finally {
            leave();
        }
    }

    @Override
    public void setCatalog(@Nullable String catalog) throws SQLException {
        change(SessionSetting.CATALOG, catalog, false, connection -> connection.setCatalog(catalog));
    }

    @Override
    public void setSchema(@Nullable String schema) throws SQLException {
        binding.set(
                this,
                SessionSetting.SCHEMA,
                false,
                (open, wanted) -> open.state().setSchema(wanted, schema));
    }

    @Override
    public void setHoldability(int holdability) throws SQLException {
        boolean standard =
                holdability == ResultSet.HOLD_CURSORS_OVER_COMMIT || holdability == ResultSet.CLOSE_CURSORS_AT_COMMIT;
        change(SessionSetting.HOLDABILITY, holdability, standard, connection -> connection.setHoldability(holdability));
    }

    @Override
    public void setNetworkTimeout(Executor executor, int millis) throws SQLException {
        binding.set(
                this,
                SessionSetting.NETWORK_TIMEOUT,
                executor != null && millis >= 0,
                (open, wanted) -> open.session.setNetworkTimeout(executor, millis));
    }

    @Override
    public void setTypeMap(@Nullable Map<String, Class<?>> map) throws SQLException {
        Map<String, Class<?>> copy = SessionSetting.copyOf(map);
        change(SessionSetting.TYPE_MAP, copy, false, connection -> connection.setTypeMap(SessionSetting.copyOf(copy)));
    }

    private void change(SessionSetting setting, @Nullable Object value, boolean cannotFail, ConnectionHook setter)
            throws SQLException {
        binding.set(
                this,
                setting,
                cannotFail,
                (open, wanted) -> open.state().change(setting, value, () -> setter.apply(open.connection())));
    }

    @Override
    public @Nullable Map<String, Class<?>> getTypeMap() throws SQLException {
        return SessionSetting.copyOf(super.getTypeMap());
    }

    @Override
    public @Nullable Properties getClientInfo() throws SQLException {
        return SessionSetting.copyOf(super.getClientInfo());
    }

    @Override
    public void setClientInfo(String name, @Nullable String value) throws SQLClientInfoException {
        changeClientInfo(
                Arrays.asList(SessionSetting.CLIENT_INFO, name),
                name != null && value != null,
                connection -> connection.setClientInfo(name, value));
    }

    @Override
    public void setClientInfo(@Nullable Properties properties) throws SQLClientInfoException {
        Properties copy = SessionSetting.copyOf(properties);
        changeClientInfo(
                SessionSetting.CLIENT_INFO,
                copy != null,
                connection -> connection.setClientInfo(SessionSetting.copyOf(copy)));
    }

    private void changeClientInfo(Object key, boolean cannotFail, ConnectionHook setter) throws SQLClientInfoException {
        try {
            binding.set(this, key, cannotFail, (open, wanted) -> {
                open.state().sync(wanted);
                open.state().doubt(SessionSetting.CLIENT_INFO.bit());
                setter.apply(open.connection());
            });
        } catch (SQLClientInfoException e) {
            throw e;
        } catch (SQLException e) {
            throw new SQLClientInfoException(e.getMessage(), e.getSQLState(), e.getErrorCode(), Map.of(), e);
        }
    }

    @Override
    public @Nullable SQLWarning getWarnings() throws SQLException {
        Loan open = binding.held(this);
        try {
            return binding.warnings(open);
        } finally {
            leave();
        }
    }

    @Override
    public void clearWarnings() throws SQLException {
        Loan open = binding.held(this);
        try {
            if (open != null) {
                open.run(open.connection()::clearWarnings);
            }
            binding.clearWarnings();
        } finally {
            leave();
        }
    }

    /** Leaves out the driver's text, which may hold a password. */
    @Override
    public String toString() {
        Loan present = binding.present(this);
        return (present == null ? binding : present.lender) + (binding.isOpen(this) ? "" : " (closed)");
    }
}

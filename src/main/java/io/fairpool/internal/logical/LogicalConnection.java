package io.fairpool.internal.logical;

import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.physical.Baseline;
import io.fairpool.internal.physical.LoanOwner;
import io.fairpool.internal.physical.Mode;
import io.fairpool.internal.physical.PhysicalConnection;
import io.fairpool.internal.physical.SessionSetting;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The connection that a borrower holds: closing it ends the loan, and its setters note what to put back. */
public final class LogicalConnection extends ForwardingConnection {
    public LogicalConnection(Lender lender, Seat<?> seat, long loan) {
        super(lender, seat, loan);
    }

    public Lender lender() {
        return lender;
    }

    /** The id of its loan, which the methods of {@link Lender} take. */
    public long id() {
        return loan;
    }

    @Override
    LogicalConnection handle() {
        return this;
    }

    @Override
    public void close() {
        if (seat.isOpenAndUsed(loan) || !lender.releaseUnused(loan)) {
            lender.releaseUsed(loan, this);
        }
    }

    /** Whether the loan has ended, without asking the driver. */
    public boolean hasEnded() {
        return !isOpen();
    }

    @Override
    public boolean isClosed() throws SQLException {
        // A caller who is told "closed" will not call close, so a connection closed behind our back ends the loan.
        if (seat.isOpenAndUsed(loan) && funnel(target()::isClosed)) {
            foundDead("the driver reports the connection closed");
        }
        return !isOpen();
    }

    @Override
    public boolean isValid(int seconds) throws SQLException {
        if (seconds < 0) {
            throw new SQLException("The timeout of isValid must not be negative: " + seconds, "22023");
        }
        try {
            enter();
        } catch (SQLException closed) {
            return false;
        }
        boolean valid;
        try {
            valid = funnel(() -> lender.physical().isValid(seconds, lender.validationTimeoutNanos()));
        } finally {
            exit();
        }
        if (!valid) {
            foundDead("the driver's isValid returned false");
        }
        return valid;
    }

    private void foundDead(String how) {
        lender.failed(loan, new SQLException(how, "08003"));
    }

    /** The pool's workers do the aborting, so the executor is not needed. */
    @Override
    public void abort(@Nullable Executor executor) throws SQLException {
        if (executor == null && isOpen()) {
            throw new SQLException("The executor of abort must not be null", "22023");
        }
        abort();
    }

    /** Ends the loan, and destroys the connection. */
    public void abort() {
        if (isOpen()) {
            lender.abort(loan);
        }
    }

    /** What a call on this handle throws once the loan has ended. */
    public SQLException closedError() {
        return lender.closedError(loan);
    }

    /** Makes this loan a part of a transaction pooling handle. */
    public void belongTo(LoanOwner owner) throws SQLException {
        run(() -> physical().belongTo(owner));
    }

    /** Whether no statement and no transaction is open. Costs no round trip. */
    public boolean isIdle() throws SQLException {
        return !hasOpenChildren() && !mayBeInTransaction();
    }

    public boolean mayBeInTransaction() throws SQLException {
        return call(deferral()::mayBeInTransaction);
    }

    /** The schema, in a form that {@link #restoreSchema} gives exactly to another loan. */
    public @Nullable Object saveSchema() throws SQLException {
        return call(deferral()::saveSchema);
    }

    public void restoreSchema(@Nullable Object schema) throws SQLException {
        run(() -> deferral().restoreSchema(schema));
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

    private void set(Mode mode, int value) throws SQLException {
        run(() -> deferral().set(mode, value));
    }

    private int get(Mode mode) throws SQLException {
        return call(() -> deferral().get(mode));
    }

    @Override
    public void commit() throws SQLException {
        run(() -> deferral().endTransaction(true));
    }

    @Override
    public void rollback() throws SQLException {
        run(() -> deferral().endTransaction(false));
    }

    @Override
    public void setCatalog(@Nullable String catalog) throws SQLException {
        run(() -> deferral().setNamespace(SessionSetting.CATALOG, catalog, () -> target().setCatalog(catalog)));
    }

    @Override
    public void setSchema(@Nullable String schema) throws SQLException {
        run(() -> deferral().setNamespace(SessionSetting.SCHEMA, schema, () -> target().setSchema(schema)));
    }

    @Override
    public void setHoldability(int holdability) throws SQLException {
        set(SessionSetting.HOLDABILITY, holdability, () -> target().setHoldability(holdability));
    }

    @Override
    public void setNetworkTimeout(Executor executor, int millis) throws SQLException {
        set(SessionSetting.NETWORK_TIMEOUT, millis, () -> target().setNetworkTimeout(executor, millis));
    }

    @Override
    public void setTypeMap(@Nullable Map<String, Class<?>> map) throws SQLException {
        set(SessionSetting.TYPE_MAP, map, () -> target().setTypeMap(SessionSetting.copyOf(map)));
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
        changeClientInfo(() -> target().setClientInfo(name, value));
    }

    @Override
    public void setClientInfo(@Nullable Properties properties) throws SQLClientInfoException {
        changeClientInfo(() -> target().setClientInfo(SessionSetting.copyOf(properties)));
    }

    private void changeClientInfo(PhysicalConnection.Work setter) throws SQLClientInfoException {
        try {
            run(() -> {
                deferral().beforeRead();
                baseline().doubt(SessionSetting.CLIENT_INFO);
                setter.run();
            });
        } catch (SQLException e) {
            throw asClientInfoError(e);
        }
    }

    /** The one type that {@code setClientInfo} may throw. */
    public static SQLClientInfoException asClientInfoError(SQLException e) {
        return e instanceof SQLClientInfoException already
                ? already
                : new SQLClientInfoException(e.getMessage(), e.getSQLState(), e.getErrorCode(), Map.of(), e);
    }

    private void set(SessionSetting setting, @Nullable Object value, PhysicalConnection.Work setter)
            throws SQLException {
        run(() -> baseline().change(setting, value, setter));
    }

    private Baseline baseline() {
        return lender.physical().baseline();
    }

    /** Leaves out the driver's text, which may hold a password. */
    @Override
    public String toString() {
        return lender + (isOpen() ? "" : " (closed)");
    }
}

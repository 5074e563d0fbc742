package io.fairpool.internal.handle;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Metadata cannot be closed, and libraries keep it. So it belongs to no loan, and each call uses the handle's. */
final class LogicalMetaData extends ForwardingDatabaseMetaData {
    private final Handle handle;

    // The driver's object, and the loan that it came from.
    private volatile Fetched fetched;

    private record Fetched(Loan loan, DatabaseMetaData target) {}

    LogicalMetaData(Handle handle, Loan loan) throws SQLException {
        this.handle = handle;
        fetched = new Fetched(loan, loan.connection().getMetaData());
    }

    @Override
    Handle handle() {
        return handle;
    }

    @Override
    DatabaseMetaData target(Loan loan) throws SQLException {
        Fetched last = fetched;
        if (!last.loan().equals(loan)) {
            fetched = last = new Fetched(loan, loan.connection().getMetaData());
        }
        return last.target();
    }

    @Override
    @Nullable
    DatabaseMetaData detached(boolean onEveryDriver) {
        Fetched last = fetched;
        boolean needsNoServer = onEveryDriver || last.loan().session.dialect().isWellKnown();
        return needsNoServer && !(last.loan().isOpen() && handle.binding.isOpen(handle)) ? last.target() : null;
    }

    @Override
    void requireOpen() throws SQLException {
        handle.requireOpen();
    }

    @Override
    Loan loanForCall() throws SQLException {
        return handle.loanForCall();
    }

    @Override
    void leave() {
        handle.leave();
    }

    @Override
    public Connection getConnection() throws SQLException {
        requireOpen();
        return handle;
    }

    @Override
    public int getDriverMajorVersion() {
        return fetched.target().getDriverMajorVersion();
    }

    @Override
    public int getDriverMinorVersion() {
        return fetched.target().getDriverMinorVersion();
    }
}

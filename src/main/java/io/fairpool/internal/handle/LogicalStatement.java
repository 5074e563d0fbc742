package io.fairpool.internal.handle;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A statement of one loan; prepared and callable ones extend it. */
class LogicalStatement extends ForwardingStatement {
    /** What the borrower holds: this, or the {@link MovingStatement} that it works for. */
    Statement face = this;

    LogicalStatement(Handle handle, Loan loan, Statement target) {
        super(handle, loan, target);
    }

    @Override
    public final Connection getConnection() throws SQLException {
        requireOpen();
        return handle();
    }

    @Override
    public final void cancel() throws SQLException {
        loanForCall().cancel(target());
    }

    @Override
    public final void close() throws SQLException {
        closeForBorrower();
    }

    @Override
    public final boolean isClosed() throws SQLException {
        return isClosedForBorrower();
    }

    @Override
    public final void addBatch(String sql) throws SQLException {
        loanForCall().run(() -> {
            target().addBatch(sql);
            addedToBatch(sql);
        });
    }

    @Override
    public final void clearBatch() throws SQLException {
        loanForCall().run(() -> {
            target().clearBatch();
            batchCleared();
        });
    }

    @Override
    public final void setQueryTimeout(int seconds) throws SQLException {
        loanForCall().run(() -> {
            target().setQueryTimeout(seconds);
            loan.session.queryTimeoutSet(seconds);
        });
    }

    @Override
    final void closeTarget() throws SQLException {
        target().close();
    }

    @Override
    final boolean isTargetClosed() throws SQLException {
        return target().isClosed();
    }

    /** Not tracked: the driver closes it with this statement. */
    @Override
    final @Nullable ResultSet wrap(Loan ignored, @Nullable ResultSet rows) {
        return rows == null ? null : new LogicalResultSet(handle(), loan, rows, face);
    }
}

package io.fairpool.internal.handle;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

final class LogicalResultSet extends ForwardingResultSet {
    private @Nullable Statement statement;

    /** Kept where it is a {@link GuardedValue}, because mappers ask for it in every row. */
    private @Nullable ResultSetMetaData guardedMetaData;

    /**
     * Wraps the driver's result set.
     *
     * @param statement null for metadata and cursors, where the driver may have a statement of its own
     */
    LogicalResultSet(Handle handle, Loan loan, ResultSet target, @Nullable Statement statement) {
        super(handle, loan, target);
        this.statement = statement;
    }

    @Override
    public @Nullable Statement getStatement() throws SQLException {
        requireOpen();
        if (statement == null) {
            Statement own = loan.call(target()::getStatement);
            // Not tracked: the driver may keep it for its next use, as SQLite's does.
            statement = own == null ? null : new LogicalStatement(handle(), loan, own);
        }
        return statement;
    }

    @Override
    public ResultSetMetaData getMetaData() throws SQLException {
        if (guardedMetaData != null) {
            requireOpen();
            return guardedMetaData;
        }
        ResultSetMetaData metaData = super.getMetaData();
        if (loan.session.driver().valuesUseSession()) {
            guardedMetaData = metaData;
        }
        return metaData;
    }

    @Override
    public void close() throws SQLException {
        closeForBorrower();
    }

    @Override
    public boolean isClosed() throws SQLException {
        return isClosedForBorrower();
    }

    @Override
    void closeTarget() throws SQLException {
        target().close();
    }

    @Override
    boolean isTargetClosed() throws SQLException {
        return target().isClosed();
    }
}

package io.fairpool.internal.handle;

import java.lang.ref.WeakReference;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * Stands in a loan's list for a result set that has no statement of the borrower's, such as one of metadata. It holds the
 * driver's object weakly, so that rows which the borrower has dropped unclosed do not stay until the loan ends.
 */
final class AdoptedResult extends Child {
    private final WeakReference<ResultSet> rows;

    AdoptedResult(Handle handle, Loan loan, ResultSet rows) {
        super(handle, loan);
        this.rows = new WeakReference<>(rows);
    }

    @Override
    Object target() {
        return rows;
    }

    @Override
    void closeTarget() throws SQLException {
        ResultSet open = rows.get();
        if (open != null && !isKnownClosed()) {
            open.close();
        }
    }

    @Override
    boolean isTargetClosed() throws SQLException {
        ResultSet open = rows.get();
        return open == null || open.isClosed();
    }
}

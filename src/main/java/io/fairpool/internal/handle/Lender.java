package io.fairpool.internal.handle;

import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.session.Session;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The pool's side of one connection, as the handles on it see it. Calls about an ended loan do nothing. */
public interface Lender {
    Session session();

    Seat<?> seat();

    /** The loan is about to make its first call to the driver. */
    void firstUse(Loan loan);

    /** Ends a loan that never reached the driver; false if it did, or has ended. */
    boolean releaseUnused(long id);

    /** Ends a loan that reached the driver, and cleans up after it; see {@link Session#clean}. */
    void release(Loan loan, @Nullable JdbcWork hook, boolean resetSqlIsDue);

    /**
     * Ends the loan and destroys the connection.
     *
     * @param hookFailure what a hook threw, or null if this is the borrower's wish
     */
    void abort(long id, @Nullable Throwable hookFailure);

    /** Has the connection replaced when that loan ends. */
    void evict(long id);

    /** Exempts the loan from the limits on its length. */
    void markLongLived(long id);

    /** Reports what the driver threw to the pool, which may evict the connection. */
    void failed(long id, Throwable error);

    /** The error for a call on a loan that has ended, saying why if the pool ended it. */
    SQLException closedError(long id);

    long validationTimeoutNanos();
}

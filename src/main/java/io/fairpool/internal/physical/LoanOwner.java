package io.fairpool.internal.physical;

import io.fairpool.api.PinCause;
import io.fairpool.internal.sql.Effects;
import java.sql.Connection;
import java.sql.SQLException;

/** Under transaction pooling, the handle that has taken a loan. It hears what is done through the loan's objects. */
public interface LoanOwner {
    /** What the borrower holds, and so what a statement gives as its connection. */
    Connection connection();

    /**
     * SQL is about to be executed, or added to a batch. Throws if it would give a wrong answer on this session.
     *
     * @param batched other SQL of the same batch may yet run before it
     */
    void beforeSql(String sql, Effects effects, boolean batched) throws SQLException;

    /** The borrower has been given an object that is tied to the session. */
    void pin(PinCause cause);

    /** The borrower has closed a statement or a result set. No call is in progress on this thread. */
    void objectClosed();
}

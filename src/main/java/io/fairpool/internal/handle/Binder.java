package io.fairpool.internal.handle;

import java.sql.Connection;
import java.sql.SQLException;

/** Turns a seat that has just been lent into what its borrower holds. */
public interface Binder {
    /** If this throws, the loan has ended. */
    Connection on(Lender lender, long id) throws SQLException;

    /** Whether {@link #on} runs the user's SQL. */
    boolean mayBlock();
}

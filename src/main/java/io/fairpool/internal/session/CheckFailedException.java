package io.fairpool.internal.session;

import java.sql.SQLException;

/** A connection failed its check: {@code isValid} returned false, or {@code validationSql} threw. */
public final class CheckFailedException extends SQLException {
    private static final long serialVersionUID = 1L;

    CheckFailedException() {
        super("the driver's isValid returned false", "08006");
    }

    CheckFailedException(SQLException cause) {
        super("validationSql failed: " + cause.getMessage(), cause.getSQLState(), cause.getErrorCode(), cause);
    }
}

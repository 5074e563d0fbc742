package io.fairpool.internal.dialect;

import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Oracle. A code is the number of an ORA- message in "Database Error Messages". The driver reports most lost sessions
 * as {@code SQLRecoverableException} (see its {@code errorMap.xml}), so only the others are listed.
 */
final class OracleDialect extends Dialect {
    private static final int NOT_LOGGED_ON = 1012;
    private static final int IDLE_TIME_EXCEEDED = 2396;
    private static final int CONNECT_TIME_EXCEEDED = 2399;
    private static final int OPEN_FOR_READ_ONLY_ACCESS = 16_000;

    /** Drivers of release 12 give it the SQLState of a closed connection. */
    private static final int CLOSED_STATEMENT = 17_009;

    /** A wrong user or password; a locked account; an expired password. */
    private static final Set<Integer> REFUSED_LOGINS = Set.of(1017, 28_000, 28_001);

    @Override
    Verdict judge(SQLException error) {
        return switch (error.getErrorCode()) {
            case NOT_LOGGED_ON, IDLE_TIME_EXCEEDED, CONNECT_TIME_EXCEEDED -> Verdict.FATAL;
            case OPEN_FOR_READ_ONLY_ACCESS -> Verdict.DEMOTED;
            case CLOSED_STATEMENT -> Verdict.HARMLESS;
            default -> super.judge(error);
        };
    }

    @Override
    boolean isRefusedLogin(SQLException error) {
        return REFUSED_LOGINS.contains(error.getErrorCode());
    }

    /** {@code OracleConnection.CONNECTION_PROPERTY_LOGIN_TIMEOUT}. */
    @Override
    public LoginTimeout loginTimeout(String url) {
        return new LoginTimeout("oracle.jdbc.loginTimeout", TimeUnit.SECONDS, false);
    }

    /** {@code BEGIN} opens a block of PL/SQL. */
    @Override
    public boolean canBeginInSql() {
        return false;
    }
}

package io.fairpool.internal.dialect;

import java.sql.SQLException;
import java.util.concurrent.TimeUnit;

/** Db2. The codes are from IBM's "Error codes issued by the IBM Data Server Driver for JDBC and SQLJ". */
final class Db2Dialect extends Dialect {
    /** The connection is lost. Its SQLState can be 58009, outside the class of connection errors. */
    private static final int DISCONNECTED = -4499;

    /** Automatic client reroute has reconnected: on Linux, UNIX and Windows, and on z/OS. */
    private static final int REROUTED = -4498;

    private static final int REROUTED_IN_SYSPLEX = -30_108;

    @Override
    Verdict judge(SQLException error) {
        return switch (error.getErrorCode()) {
            case DISCONNECTED -> Verdict.FATAL;
            case REROUTED, REROUTED_IN_SYSPLEX -> Verdict.FAILED_OVER;
            default -> super.judge(error);
        };
    }

    @Override
    public LoginTimeout loginTimeout(String url) {
        return new LoginTimeout("loginTimeout", TimeUnit.SECONDS, false);
    }

    /** {@code BEGIN} opens a compound statement. */
    @Override
    public boolean canBeginInSql() {
        return false;
    }
}

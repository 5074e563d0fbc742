package io.fairpool.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/**
 * MySQL and MariaDB. The codes and their names are those of Connector/J's {@code MysqlErrorNumbers} and of MariaDB's
 * {@code perror}.
 */
final class MySqlDialect extends Dialect {
    static final MySqlDialect MYSQL = new MySqlDialect(false);
    static final MySqlDialect MARIADB = new MySqlDialect(true);

    private static final int UNKNOWN_ERROR = 1105;
    private static final int OPTION_PREVENTS_STATEMENT = 1290;
    private static final int CANT_EXECUTE_IN_READ_ONLY_TRANSACTION = 1792;
    private static final int READ_ONLY_MODE = 1836;
    private static final int CONNECTION_KILLED = 1927;
    private static final int SESSION_WAS_KILLED = 3169;

    /** An expired password, and MySQL's and MariaDB's two codes each for a locked account. */
    private static final Set<Integer> REFUSED_LOGINS = Set.of(1862, 3118, 3955, 4150, 4151);

    /** MariaDB's driver has reconnected, and lost the transaction in progress. */
    private static final String RECONNECTED = "25S03";

    /** Several hosts, or a mode such as {@code loadbalance:} between the driver's name and the hosts. */
    private static final Pattern SWITCHES_HOSTS = Pattern.compile("(?i)mysql:\\w+://|//[^/?]*,");

    private final boolean mariaDbDriver;

    private MySqlDialect(boolean mariaDbDriver) {
        this.mariaDbDriver = mariaDbDriver;
    }

    @Override
    public Flavour flavour() {
        return Flavour.MYSQL;
    }

    @Override
    Verdict judge(SQLException error) {
        if (state(error).equals(RECONNECTED)) {
            return Verdict.FAILED_OVER;
        }
        if (mentions(error, "rollback when autocommit=true")) {
            return Verdict.HARMLESS; // Connector/J gives this mistake the SQLState of a closed connection.
        }
        return switch (error.getErrorCode()) {
            case CONNECTION_KILLED, SESSION_WAS_KILLED -> Verdict.FATAL;
            case READ_ONLY_MODE -> Verdict.DEMOTED;
            // Any server option can prevent a statement. The text names the option, in every language.
            case OPTION_PREVENTS_STATEMENT -> mentions(error, "read-only") ? Verdict.DEMOTED : Verdict.HARMLESS;
            // The borrower asked for this transaction. A read-only server answers with one of the two codes above.
            case CANT_EXECUTE_IN_READ_ONLY_TRANSACTION -> Verdict.HARMLESS;
            // Aurora uses this code when it has moved the session. Other servers use it for any error.
            case UNKNOWN_ERROR ->
                mentions(error, "The last transaction was aborted") ? Verdict.FAILED_OVER : super.judge(error);
            default -> super.judge(error);
        };
    }

    @Override
    boolean isRefusedLogin(SQLException error) {
        return state(error).equals("HY000") && REFUSED_LOGINS.contains(error.getErrorCode());
    }

    /**
     * MariaDB's {@code connectTimeout} covers the handshake. Connector/J's covers only the TCP connect, so there it
     * takes {@code socketTimeout}. With several hosts Connector/J opens further sockets later, which would keep that
     * timeout and cut long queries short.
     */
    @Override
    public LoginTimeout loginTimeout(String url) {
        if (mariaDbDriver || SWITCHES_HOSTS.matcher(url).find()) {
            return new LoginTimeout("connectTimeout", TimeUnit.MILLISECONDS, false);
        }
        return new LoginTimeout("socketTimeout", TimeUnit.MILLISECONDS, true);
    }

    @Override
    public Map<String, String> driverProperties() {
        return mariaDbDriver ? Map.of() : Map.of("trackSessionState", "true");
    }

    @Override
    public DriverSession session(Connection connection, ServerFacts facts) {
        return MySqlSession.of(connection, facts);
    }
}

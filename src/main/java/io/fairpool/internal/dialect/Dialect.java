package io.fairpool.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the pool knows of one family of databases. This class is plain JDBC, which an unknown driver gets, and a
 * subclass overrides what differs. {@link Dialects} chooses one. They hold no state.
 */
public class Dialect {
    /** These SQLStates mean the same whichever driver reports them, so they are not left to a subclass. */
    private static final Set<String> FATAL_STATES = Set.of(
            // PostgreSQL manual, appendix A: the server ended the session. Its forks have drivers of their own.
            "57P01",
            "57P02",
            "57P03",
            "57P04",
            "57P05",
            "25P03",
            "25P04",
            // The SQL standard's "disconnect error", and jConnect's two for a closed connection.
            "01002",
            "JZ0C0",
            "JZ0C1");

    /** The AWS Advanced JDBC Wrapper's failover plugin: it has reconnected, outside or inside a transaction. */
    private static final Set<String> FAILOVER_STATES = Set.of("08S02", "08007");

    private static final String READ_ONLY_TRANSACTION = "25006";

    /** PostgreSQL's "internal error", which Pgpool-II also uses for a lost server. */
    static final String INTERNAL_ERROR = "XX000";

    /** "Error setting/closing connection" in the drivers built by Simba, such as Redshift's 1.x. */
    private static final int SIMBA_CONNECTION_ERROR = 500_150;

    /** How its SQL is quoted, and which statements leave state in the session. */
    public Flavour flavour() {
        return Flavour.OTHER;
    }

    /** What one error means, leaving aside those chained to it. */
    Verdict judge(SQLException error) {
        String state = state(error);
        if (FAILOVER_STATES.contains(state)) {
            return Verdict.FAILED_OVER;
        }
        if (state.startsWith("08")
                || FATAL_STATES.contains(state)
                || error.getErrorCode() == SIMBA_CONNECTION_ERROR
                || error instanceof SQLNonTransientConnectionException
                || error instanceof SQLRecoverableException) {
            return Verdict.FATAL;
        }
        if (state.equals(READ_ONLY_TRANSACTION)) {
            return Verdict.DEMOTED;
        }
        return state.equals(INTERNAL_ERROR) ? Verdict.DOUBTFUL : Verdict.HARMLESS;
    }

    /** Whether a connect failed on its credentials. Every dialect is asked, so each must know only its own errors. */
    boolean isRefusedLogin(SQLException error) {
        return error instanceof SQLInvalidAuthorizationSpecException
                || state(error).startsWith("28");
    }

    /**
     * The driver property that ends a login to a silent server, or null if there is none.
     *
     * @param url empty for a data source that was given none
     */
    public @Nullable LoginTimeout loginTimeout(String url) {
        return null;
    }

    /** Whether a thread may be interrupted while it is inside the driver. */
    public boolean mayInterrupt() {
        return true;
    }

    /** Whether a statement's query timeout stays in the session, and so applies to later statements. */
    public boolean keepsQueryTimeout() {
        return false;
    }

    /** Whether SQL can open a transaction that stays open although auto-commit is on. */
    public boolean canBeginInSql() {
        return true;
    }

    /**
     * Whether the pool knows this database's sessions: what SQL leaves state in one, that transactions do not nest, and
     * which of the driver's metadata needs no server.
     */
    public final boolean isWellKnown() {
        return flavour() != Flavour.OTHER;
    }

    /** Whether {@code setSchema} and {@code setCatalog} take any name, and a rollback undoes them. */
    public boolean hasTransactionalSchema() {
        return false;
    }

    /** Driver properties that the pool needs, unless the user has set them. */
    public Map<String, String> driverProperties() {
        return Map.of();
    }

    /** What the connection's driver offers beyond JDBC. */
    public DriverSession session(Connection connection, ServerFacts facts) {
        return new DriverSession(connection, facts);
    }

    public static String state(SQLException error) {
        String state = error.getSQLState();
        return state == null ? "" : state;
    }

    static boolean mentions(SQLException error, String text) {
        return String.valueOf(error.getMessage()).contains(text);
    }
}

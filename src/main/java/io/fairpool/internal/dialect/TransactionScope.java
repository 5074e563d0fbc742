package io.fairpool.internal.dialect;

import io.fairpool.api.PinCause;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives each of a loan's transactions on PostgreSQL its isolation and search path, by {@code SET TRANSACTION} and {@code
 * SET LOCAL}. That is one round trip, takes no snapshot, leaves nothing to undo, and is right behind a proxy that gives
 * each transaction another session.
 *
 * <p>Where the pool cannot see a transaction begin, it <i>widens</i> the two to the session, as the driver would have,
 * and the return undoes that. On a direct connection that includes auto-commit. Behind a proxy, a call under auto-commit
 * is <i>wrapped</i> in a transaction of its own instead.
 *
 * <p>Used by one thread at a time.
 */
public final class TransactionScope {
    private static final List<String> LEVELS =
            List.of("READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE");
    private static final Pattern PATH_ENTRY = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^,\\s]+");

    /** A setting that is changed along with others. Its value later shows which changes a rollback has spared. */
    private static final String MARK = "fairpool.mark";

    private final PostgresSession session;

    /** The level of a transaction that asks for none, when the server last told it. */
    volatile int serverIsolation;

    // The pool's own settings, if they too are sent for each transaction. A path is SQL, and null for none.
    private int configuredIsolation;
    private @Nullable String configuredPath;

    private @Nullable String path;
    private @Nullable String plannedPath;

    /** The paths set in the present transaction, which last only if it commits. */
    private final List<String> pendingPaths = new ArrayList<>(0);

    // What has been widened.
    private int sessionIsolation;
    private @Nullable String sessionPath;
    private int widenedSettings;

    /** The mark of a widening inside a transaction, which a rollback would undo. */
    private @Nullable String provisional;

    // The borrower's own SQL has set the session's value, which then counts.
    private boolean isolationOverridden;
    private boolean pathOverridden;

    /** Behind a proxy: the statements that give each transaction the loan's tenant. They are never widened. */
    private @Nullable String tenant;

    /** The open transaction has been given the settings. */
    private boolean covered;

    private boolean wrapped;

    /** Behind a proxy: the transaction changes the session's settings, so the pool needs to know on which session. */
    private boolean locating;

    private final Set<String> changedBackends = new HashSet<>(0);
    private @Nullable List<String> beforeCommit;

    /** What the pool knows of whether the next call reaches the server. */
    public enum Reach {
        /** It may query the server. */
        MAYBE,
        /** It runs SQL. */
        STATEMENT,
        /** The pool may not see its transactions begin. */
        UNSEEN
    }

    TransactionScope(PostgresSession session) {
        this.session = session;
    }

    void configure(int isolation, @Nullable String schema) {
        configuredIsolation = isolation;
        configuredPath = schema == null ? null : OwnSql.postgresLiteral(schema);
        path = configuredPath;
    }

    void useTenant(String statements, boolean setsPath) {
        tenant = statements;
        path = setsPath ? null : path;
    }

    /** Precedes work that may end a transaction and go on in another, unseen. */
    public void refuseUnderTenant(String work) throws SQLException {
        if (tenant != null) {
            throw Tenancy.refusal("Behind a proxy a tenant's schema, role and settings are sent with each transaction,"
                    + " which cannot be done for " + work
                    + ". Connect directly, or give the tenant a login of its own");
        }
    }

    public int defaultIsolation() {
        return configuredIsolation != 0 ? configuredIsolation : serverIsolation;
    }

    public boolean isProxied() {
        return session.proxied;
    }

    boolean hasPath() {
        return path != null || !pendingPaths.isEmpty();
    }

    /** Whether {@link #path} is the schema in force, and the session's own is not. No transaction may be open. */
    boolean holdsPathBack() throws SQLException {
        betweenTransactions();
        return session.proxied ? !pathOverridden : path != null && !path.equals(sessionPath);
    }

    @Nullable
    String path() {
        return path;
    }

    void usePath(@Nullable String entries) {
        path = entries;
        sessionPath = null;
        pathOverridden = false;
    }

    /** The entries of a search path as the server shows it, as SQL. */
    static String pathOf(String shown) {
        String entries = PATH_ENTRY
                .matcher(shown)
                .results()
                .map(entry -> entry.group(1) != null
                        ? entry.group(1).replace("\"\"", "\"")
                        : entry.group().toLowerCase(Locale.ROOT))
                .map(OwnSql::postgresLiteral)
                .collect(Collectors.joining(", "));
        return entries.isEmpty() ? "''" : entries;
    }

    /** The borrower's {@code setSchema}, outside a transaction. */
    public void setSchema(@Nullable String schema) {
        usePath(schema == null ? "DEFAULT" : OwnSql.postgresLiteral(schema));
    }

    /** The same inside one, behind a proxy. */
    public void setSchemaInTransaction(@Nullable String schema) throws SQLException {
        String entries = schema == null ? "DEFAULT" : OwnSql.postgresLiteral(schema);
        OwnSql.execute(
                session.connection,
                "SET LOCAL search_path TO %s; SET LOCAL %s = %d".formatted(entries, MARK, pendingPaths.size()));
        pendingPaths.add(entries);
        plannedPath = entries;
        covered = true;
        session.forgetPlans();
    }

    /** The borrower's setter has given the driver this level. */
    public void sessionHas(int isolation) {
        sessionIsolation = isolation;
        isolationOverridden = false;
    }

    /** Precedes a call that may reach the server. An isolation of 0 is none. */
    public void before(int asked, boolean autoCommit, Reach reach, @Nullable Effects effects) throws SQLException {
        int isolation = asked != 0 ? asked : configuredIsolation;
        boolean ownsTransactions = effects != null && effects.has(Effects.OWNS_TRANSACTIONS);
        if (tenant != null) {
            // VACUUM and procedures are wrapped too, so that the server refuses whatever would end the transaction.
            ownsTransactions &= effects != null && effects.opensTransaction() && !effects.has(Effects.HIDES_CODE);
            reach = reach == Reach.UNSEEN ? Reach.STATEMENT : reach;
            if (effects != null && effects.controlsTransaction() && effects.has(Effects.SEVERAL_STATEMENTS)) {
                refuseUnderTenant("several statements in one call, if one of them may begin or end a transaction");
            } else if (ownsTransactions && isolation != 0) {
                refuseUnderTenant("BEGIN in SQL beside an isolation level");
            }
        }
        boolean changesSession = session.proxied && effects != null && effects.hasCause(PinCause.SETTING);
        if (isolation == 0 && path == null && plannedPath == null && !changesSession && !locating && tenant == null) {
            return;
        }
        boolean idle = !session.inTransaction(false);
        if (idle) {
            betweenTransactions();
        } else if (session.isFailed()) {
            covered &= tenant == null || !ownsTransactions;
            return;
        }
        if (reach == Reach.UNSEEN || (idle && !session.proxied && (autoCommit || reach == Reach.MAYBE))) {
            widen(isolation, idle);
        }
        locating |= changesSession;
        if (changesSession && ownsTransactions) {
            changedBackends.add("");
        }
        boolean mayWrap = effects == null
                || !(ownsTransactions || effects.controlsTransaction())
                || (tenant != null && effects.has(Effects.HIDES_CODE));
        boolean opensIt = idle && (autoCommit ? session.proxied && mayWrap : reach != Reach.MAYBE || session.proxied);
        if (opensIt || (!idle && !covered && reach != Reach.UNSEEN)) {
            cover(isolation, idle && autoCommit);
        }
        if (effects != null) {
            covered &= tenant == null || !ownsTransactions; // AND CHAIN begins another transaction.
            isolationOverridden |= effects.has(Effects.CHANGES_ISOLATION);
            pathOverridden |= effects.names.contains(PostgresSession.SEARCH_PATH);
        }
    }

    private void betweenTransactions() throws SQLException {
        covered = false;
        locating = false;
        pendingPaths.clear();
        if (!Objects.equals(path, plannedPath)) {
            plannedPath = path;
            session.forgetPlans();
        }
        if (provisional != null
                && !provisional.equals(
                        session.query("SELECT " + currentMark()).get(0).get(0))) {
            sessionIsolation = 0;
            sessionPath = null;
            isolationOverridden = false;
            pathOverridden = false;
        }
        provisional = null;
    }

    private static String currentMark() {
        return "pg_catalog.current_setting('" + MARK + "', true)";
    }

    /** Gives the session itself the loan's settings, for work that the pool will not see. */
    public void widen(int asked) throws SQLException {
        boolean idle = !session.inTransaction(false);
        if (idle) {
            betweenTransactions();
        }
        if (!session.isFailed()) {
            widen(asked != 0 ? asked : configuredIsolation, idle);
        }
    }

    private void widen(int isolation, boolean idle) throws SQLException {
        StringJoiner sql = new StringJoiner("; ");
        if (isolation != 0 && isolation != sessionIsolation) {
            sql.add("SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL " + nameOf(isolation));
            widenedSettings |= SessionSetting.ISOLATION.bit();
        }
        if (path != null && !path.equals(sessionPath) && pendingPaths.isEmpty()) {
            sql.add("SET search_path TO " + path);
            widenedSettings |= SessionSetting.SCHEMA.bit();
        }
        if (sql.length() != 0) {
            String mark =
                    idle ? null : Long.toString(ThreadLocalRandom.current().nextLong(Long.MAX_VALUE));
            session.query(mark == null ? sql.toString() : sql + "; SET " + MARK + " = '" + mark + "'");
            provisional = mark;
            sessionIsolation = isolation;
            sessionPath = pendingPaths.isEmpty() ? path : sessionPath;
        }
    }

    /** Sends the settings for the transaction that has just been opened, or that this opens. */
    public void cover(int asked) throws SQLException {
        cover(asked != 0 ? asked : configuredIsolation, false);
    }

    private void cover(int isolation, boolean wrap) throws SQLException {
        StringJoiner sql = new StringJoiner("; ");
        if (isolation != 0 && (session.proxied ? !isolationOverridden : isolation != sessionIsolation)) {
            sql.add("SET TRANSACTION ISOLATION LEVEL " + nameOf(isolation));
        }
        boolean setsIsolation = sql.length() != 0;
        if (tenant != null) {
            sql.add(tenant);
        }
        if (path != null && (session.proxied ? !pathOverridden : !path.equals(sessionPath))) {
            sql.add("SET LOCAL search_path TO " + path);
        }
        // The next getter is answered from memory, so the trip also fetches any new default.
        boolean refreshes = setsIsolation && !session.proxied && sessionIsolation == 0;
        if (refreshes) {
            sql.add("SHOW " + PostgresSession.ISOLATION);
        }
        if (sql.length() != 0 || (wrap && locating)) {
            wrapped = wrap;
            List<List<String>> rows = session.queryWithoutSavepoint(wrap ? "BEGIN; " + sql : sql.toString());
            if (refreshes) {
                serverIsolation = 1 << LEVELS.indexOf(rows.get(0).get(0).toUpperCase(Locale.ROOT));
            }
        }
        covered = true;
    }

    private static String nameOf(int isolation) {
        return LEVELS.get(Integer.numberOfTrailingZeros(isolation));
    }

    /** Follows a call that {@link #before} preceded, or that may have ended a transaction. It ends a wrapped one. */
    public void after(boolean succeeded) throws SQLException {
        // Noted now, because the driver may open the next transaction unseen, for a query of its own.
        covered = covered && !wrapped && session.inTransaction(false);
        if (wrapped) {
            wrapped = false;
            try {
                if (succeeded) {
                    beforeCommit();
                    OwnSql.execute(session.connection, "COMMIT");
                    committed();
                }
            } finally {
                if (session.inTransaction(false) && !session.connection.isClosed()) {
                    OwnSql.execute(session.connection, "ROLLBACK");
                }
            }
        }
    }

    /** Learns what the commit will make last. Now is the one time at which a query cannot disturb the transaction. */
    public void beforeCommit() throws SQLException {
        boolean asks = (locating || !pendingPaths.isEmpty()) && session.inTransaction(false) && !session.isFailed();
        beforeCommit = asks
                ? session.query("SELECT pg_catalog.pg_backend_pid(), " + currentMark())
                        .get(0)
                : null;
    }

    public void committed() {
        List<String> row = beforeCommit;
        beforeCommit = null;
        if (row != null) {
            if (locating) {
                changedBackends.add(row.get(0));
            }
            IntStream.range(0, pendingPaths.size())
                    .filter(index -> Integer.toString(index).equals(row.get(1)))
                    .forEach(index -> usePath(pendingPaths.get(index)));
        }
    }

    /** The server processes on which the loan's SQL has changed settings; an empty text stands for an unknown one. */
    Set<String> changedBackends() {
        return changedBackends;
    }

    /** The {@linkplain SessionSetting#bit settings} that have been widened, and that the return has to put back. */
    public int widenedSettings() {
        return widenedSettings;
    }

    /** The session's own isolation and path are the original ones again. */
    public void restored() {
        widenedSettings = 0;
        sessionIsolation = 0;
        sessionPath = null;
        provisional = null;
    }

    void loanEnded() {
        restored();
        tenant = null;
        path = configuredPath;
        isolationOverridden = false;
        pathOverridden = false;
        covered = false;
        wrapped = false;
        locating = false;
        pendingPaths.clear();
        changedBackends.clear();
    }
}

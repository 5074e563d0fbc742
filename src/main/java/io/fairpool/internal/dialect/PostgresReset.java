package io.fairpool.internal.dialect;

import io.fairpool.api.PinCause;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Removes what a loan's SQL left in a PostgreSQL session, in one round trip. Unlike {@code DISCARD ALL} it spares the
 * driver's prepared statements, the fleet's lock, and a lock that was meant to outlive its loan.
 */
final class PostgresReset {
    /** This session's advisory locks, each as the end of a call that takes it: {@code _shared(1,2)}. */
    private static final String HELD = """
            SELECT CASE mode WHEN 'ShareLock' THEN '_shared(' ELSE '(' END || CASE objsubid
            WHEN 1 THEN ((classid::int8 << 32) | objid::int8)::text ELSE classid::int4 || ',' || objid::int4 END || ')'
            AS id FROM pg_catalog.pg_locks WHERE locktype = 'advisory' AND pid = pg_catalog.pg_backend_pid()""";

    // The first column of each query says what its rows are.
    private static final String LOCKS = "SELECT 'lock', id FROM (" + HELD + ") held";
    private static final String SETTINGS =
            "SELECT 'setting', name, setting FROM pg_catalog.pg_settings WHERE source = 'session'";
    private static final String PATH = "SELECT 'path', pg_catalog.current_schemas(false)::pg_catalog.text";
    private static final String PREPARED = "SELECT 'prepared', pg_catalog.quote_ident(name)"
            + " FROM pg_catalog.pg_prepared_statements WHERE from_sql";
    private static final String TEMPORARY = "SELECT 'temporary', '' FROM pg_catalog.pg_depend WHERE refclassid ="
            + " 'pg_catalog.pg_namespace'::pg_catalog.regclass AND refobjid = pg_catalog.pg_my_temp_schema() LIMIT 1";

    /** What the driver lets a borrower change after an {@code unwrap}. */
    private static final List<String> DRIVER_OPTIONS = List.of("PrepareThreshold", "DefaultFetchSize", "Autosave");

    private final PostgresSession session;

    /** What the driver, the fleet and the set-up have set. */
    final Map<String, String> settings = new HashMap<>(4);

    /** The set-up runs again after a reset, and fails if a statement that it prepares is still there. */
    boolean setupMayPrepare;

    private Set<String> ownLocks = Set.of();
    private Set<String> keptLocks = Set.of();
    private Set<String> earlierLocks = Set.of();
    private boolean keepsUnlistedLock;
    private final List<@Nullable Object> driverOptions = new ArrayList<>(DRIVER_OPTIONS.size());

    PostgresReset(PostgresSession session) {
        this.session = session;
    }

    void remember() throws SQLException {
        try {
            // Behind a proxy the session may be another client's.
            if (!session.proxied) {
                List<List<String>> rows = session.query(SETTINGS + "; " + LOCKS);
                rows.stream()
                        .filter(row -> "setting".equals(row.get(0)))
                        .forEach(row -> settings.put(row.get(1), row.get(2)));
                settings.keySet().removeIf(name -> name.startsWith("transaction_"));
                ownLocks = Set.copyOf(valuesOf("lock", rows));
            }
            for (String option : DRIVER_OPTIONS) {
                driverOptions.add(VendorApi.invoke(session.api.target(), "get" + option));
            }
        } catch (ReflectiveOperationException olderDriver) {
            // It lacks the remaining options.
        } catch (SQLException e) {
            OwnSql.throwUnlessRefusal(e);
            session.facts.refusedResets = Integer.MAX_VALUE;
        }
    }

    /** Precedes a further statement that takes a lock. Should it be the loan's last, only its own lock is kept. */
    void noteEarlierLocks() throws SQLException {
        if (session.facts.refusedResets == 0) {
            earlierLocks = Set.copyOf(valuesOf("lock", session.query(LOCKS)));
        }
    }

    boolean run(Dirt dirt, @Nullable String thenSql, Consumer<Notice> notices) throws SQLException {
        boolean done = false;
        try {
            done = session.proxied
                    ? runBehindProxy(dirt, thenSql, notices)
                    : !dirt.effects().has(Effects.IRREVERSIBLE) && runDirectly(dirt, thenSql, notices);
            restoreDriver();
            return done;
        } finally {
            earlierLocks = Set.of();
            if (!done && (keepsUnlistedLock || !keptLocks.isEmpty())) {
                notices.accept(Notice.LOCK_LOST);
            }
        }
    }

    /** Tries the plainer way if the server, which may only speak PostgreSQL's protocol, refuses the full one. */
    private boolean runDirectly(Dirt dirt, @Nullable String thenSql, Consumer<Notice> notices) throws SQLException {
        for (int way = session.facts.refusedResets; way < 2; way++) {
            try {
                if (way == 0) {
                    resetFully(dirt, thenSql, notices);
                    return true;
                }
                return discardAll(dirt, thenSql, notices);
            } catch (SQLException e) {
                if (!OwnSql.isRefusal(e) || session.connection.isClosed()) {
                    throw e;
                }
                session.facts.refusedResets = way + 1;
                if (session.inTransaction(false)) {
                    OwnSql.execute(session.connection, "ROLLBACK");
                }
            }
        }
        return false;
    }

    private void resetFully(Dirt dirt, @Nullable String thenSql, Consumer<Notice> notices) throws SQLException {
        Effects effects = dirt.effects();
        boolean hidden = effects.has(Effects.HIDES_CODE);
        boolean mayHoldLocks = hidden || effects.hasCause(PinCause.SESSION_LOCK);
        StringJoiner sql = new StringJoiner("; ");
        if (effects.has(Effects.UNNAMED)) {
            sql.add(PATH);
        }
        sql.add("SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; RESET ALL; CLOSE ALL; UNLISTEN *");
        if (hidden) {
            sql.add(TEMPORARY);
        }
        if (hidden || effects.hasCause(PinCause.PREPARE) || (setupMayPrepare && thenSql == null)) {
            sql.add(PREPARED);
        }
        sql.add("DISCARD TEMP; DISCARD SEQUENCES");
        if (mayHoldLocks) {
            sql.add(LOCKS);
        }
        boolean unlocks = mayHoldLocks && dirt.lastLocking == null;
        if (unlocks) {
            sql.add(unlockAllBut(keptLocks));
        }
        addSettings(sql, thenSql);
        if (effects.has(Effects.UNNAMED)) {
            sql.add(PATH);
        }
        List<List<String>> rows = inOneTransaction(sql.toString());

        if (Set.copyOf(valuesOf("path", rows)).size() > 1
                || !valuesOf("temporary", rows).isEmpty()) {
            session.facts.codeChangesPath |= !effects.has(Effects.CHANGES_PATH);
            session.forgetPlans();
        }
        StringJoiner more = new StringJoiner("; ");
        valuesOf("prepared", rows).forEach(name -> more.add("DEALLOCATE " + name));
        if (mayHoldLocks && sortLocks(valuesOf("lock", rows), dirt.lastLocking != null, notices) && !unlocks) {
            more.add(unlockAllBut(keptLocks));
        }
        if (more.length() != 0) {
            inOneTransaction(more.toString());
        }
    }

    /** Decides which of the locks that the session held are kept. Returns whether there are others. */
    private boolean sortLocks(List<String> held, boolean lastMayLock, Consumer<Notice> notices) {
        Set<String> kept = new HashSet<>(keptLocks);
        kept.retainAll(held);
        Set<String> taken = new HashSet<>(held);
        taken.removeAll(ownLocks);
        taken.removeAll(kept);
        if (lastMayLock && !taken.isEmpty()) {
            // A last statement that took no further lock may have taken one of the earlier ones again.
            boolean tookAnother = !earlierLocks.containsAll(taken);
            taken.stream()
                    .filter(lock -> !tookAnother || !earlierLocks.contains(lock))
                    .forEach(kept::add);
            taken.removeAll(kept);
            notices.accept(Notice.LOCK_KEPT);
        }
        keptLocks = Set.copyOf(kept);
        if (!taken.isEmpty()) {
            notices.accept(Notice.LOCK_RELEASED);
        }
        return !taken.isEmpty();
    }

    /** The transaction holds the locks to keep while the session lets go of all, so no rival can come between. */
    private String unlockAllBut(Set<String> kept) {
        StringJoiner before = new StringJoiner("");
        StringJoiner after = new StringJoiner("");
        for (String lock : Stream.concat(ownLocks.stream(), kept.stream()).toList()) {
            String ifHeld = lock + " WHERE '" + lock + "' IN (" + HELD + ")";
            before.add("SELECT pg_catalog.pg_advisory_xact_lock" + ifHeld + "; ");
            after.add("; SELECT pg_catalog.pg_advisory_lock" + ifHeld);
        }
        return before + "SELECT pg_catalog.pg_advisory_unlock_all()" + after;
    }

    /** The level is named because a standby refuses a borrower's SERIALIZABLE. */
    private List<List<String>> inOneTransaction(String sql) throws SQLException {
        return OwnSql.rows(session.connection, "BEGIN ISOLATION LEVEL READ COMMITTED; " + sql + "\n; COMMIT");
    }

    private boolean discardAll(Dirt dirt, @Nullable String thenSql, Consumer<Notice> notices) throws SQLException {
        if (!ownLocks.isEmpty()) {
            return false;
        }
        if (!keepsOnlyLock(dirt, notices)) {
            OwnSql.execute(session.connection, "DISCARD ALL");
            if (keepsUnlistedLock || !keptLocks.isEmpty()) {
                notices.accept(Notice.LOCK_LOST);
            }
            keepsUnlistedLock = false;
            keptLocks = Set.of();
            restoreSettings(thenSql);
        }
        return true;
    }

    /** Whether the loan only released locks or ended by taking one, so that nothing is to be undone. */
    private boolean keepsOnlyLock(Dirt dirt, Consumer<Notice> notices) {
        boolean lastLocks = dirt.lastLocking != null && dirt.lastLocking.takesLock();
        keepsUnlistedLock |= lastLocks;
        if (dirt.effects().leavesStateBeyond(Effects.bit(PinCause.SESSION_LOCK))
                || (dirt.effects().takesLock() && !lastLocks)) {
            return false;
        }
        if (lastLocks) {
            notices.accept(Notice.LOCK_KEPT);
        }
        return true;
    }

    /**
     * The session that the proxy gives next may be another client's. So this undoes only the settings that the loan
     * named, and only on the session where it changed them. For all else the connection is replaced, whereupon a proxy
     * with a session for each client resets that session.
     */
    private boolean runBehindProxy(Dirt dirt, @Nullable String thenSql, Consumer<Notice> notices) throws SQLException {
        Effects effects = dirt.effects();
        if (keepsOnlyLock(dirt, notices)) {
            return true;
        }
        Set<String> backends = session.scope.changedBackends();
        boolean undone = backends.isEmpty();
        if (backends.size() == 1 && !backends.contains("") && !effects.names.isEmpty()) {
            String resets = effects.names.stream()
                    .filter(PostgresAnalysis::namesOneSetting)
                    .sorted(Comparator.comparing(name -> !name.equals("role")))
                    .map(name -> ", " + setConfig(name, null))
                    .collect(Collectors.joining());
            String sql = "SELECT 1" + resets + " WHERE pg_catalog.pg_backend_pid() = "
                    + backends.iterator().next();
            undone = !session.query(sql).isEmpty();
        }
        boolean lastLocks = dirt.lastLocking != null && dirt.lastLocking.takesLock();
        if (!undone
                || effects.has(Effects.UNNAMED)
                || effects.leavesStateBeyond(Effects.bit(PinCause.SETTING) | Effects.bit(PinCause.SESSION_LOCK))
                || (effects.takesLock() && !lastLocks && holdsLock())) {
            String backend = OwnSql.value(session.connection, "SELECT pg_catalog.pg_backend_pid()");
            if (backend.equals(session.firstBackend) && !session.facts.proxySharesSessions) {
                return false;
            }
            session.facts.proxySharesSessions = true; // Then a new connection would find the same state.
            if (effects.setsState()) {
                notices.accept(Notice.SHARED_BY_PROXY);
            }
        }
        if (lastLocks) {
            notices.accept(Notice.LOCK_KEPT);
        }
        if (thenSql != null) {
            OwnSql.execute(session.connection, thenSql);
        }
        return true;
    }

    private boolean holdsLock() throws SQLException {
        try {
            return !session.query(LOCKS).isEmpty();
        } catch (SQLException e) {
            OwnSql.throwUnlessRefusal(e);
            return true;
        }
    }

    void restoreSettings() throws SQLException {
        restoreSettings(null);
    }

    private void restoreSettings(@Nullable String thenSql) throws SQLException {
        StringJoiner sql = new StringJoiner("; ");
        addSettings(sql, thenSql);
        if (sql.length() != 0) {
            OwnSql.execute(session.connection, sql.toString());
        }
    }

    private void addSettings(StringJoiner sql, @Nullable String thenSql) {
        if (!settings.isEmpty()) {
            sql.add(settings.entrySet().stream()
                    .map(setting -> setConfig(setting.getKey(), setting.getValue()))
                    .collect(Collectors.joining(", ", "SELECT ", "")));
        }
        if (thenSql != null) {
            sql.add(thenSql + "\n"); // It may end in a comment.
        }
    }

    /** A call that gives a setting that value for the session, or with null its default. */
    static String setConfig(String name, @Nullable String value) {
        return "pg_catalog.set_config(%s, %s, false)"
                .formatted(OwnSql.postgresLiteral(name), value == null ? "NULL" : OwnSql.postgresLiteral(value));
    }

    /** Drops the notifications that the driver has queued, and puts its options back. */
    void restoreDriver() throws SQLException {
        try {
            VendorApi.invoke(session.key(), "getNotifications");
            for (int i = 0; i < driverOptions.size(); i++) {
                VendorApi.invoke(session.api.target(), "set" + DRIVER_OPTIONS.get(i), driverOptions.get(i));
            }
        } catch (ReflectiveOperationException e) {
            throw new SQLException("the driver's own state cannot be reset", e);
        }
    }

    private static List<String> valuesOf(String kind, List<List<String>> rows) {
        return rows.stream()
                .filter(row -> row.size() == 2 && kind.equals(row.get(0)))
                .map(row -> row.get(1))
                .toList();
    }
}

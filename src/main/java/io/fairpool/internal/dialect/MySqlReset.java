package io.fairpool.internal.dialect;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Removes what a loan's SQL left in a session on MySQL or MariaDB, without a login.
 *
 * <p>COM_RESET_CONNECTION clears all but the database and the role, and the variables of a new connection are then set
 * again. It also releases named locks, so a session that keeps one is cleaned piece by piece instead.
 */
final class MySqlReset {
    /** These follow the database or the account, or are set apart. */
    private static final Pattern NOT_TO_SET = Pattern.compile(
            "autocommit|(character_set|collation)_database|max_user_connections|max_allowed_packet|net_buffer_length|gtid_.*");

    /**
     * Set again even if they were the server's defaults, which may have changed since: the handshake chose them, or the
     * driver or the pool remembers them.
     */
    private static final Pattern ALWAYS_SET =
            Pattern.compile("character_set_(client|connection|results)|collation_connection|time_zone|sql_mode"
                    + "|(tx|transaction)_(isolation|read_only)");

    private static final String IDENTITY = "SELECT DATABASE() /*!80000 , CURRENT_ROLE() */ /*M! , CURRENT_ROLE() */";
    private static final String RELEASE_ALL =
            "SELECT 0 /*!50705 + RELEASE_ALL_LOCKS() */ /*M!100502 + RELEASE_ALL_LOCKS() */";

    /** Counts the statements, also inside procedures, that leave something which cannot be listed. */
    private static final String UNLISTABLE = "SHOW SESSION STATUS WHERE Variable_name IN ('Com_prepare_sql',"
            + " 'Com_ha_open', 'Com_create_temporary_table' /*!50700 , 'Com_create_table' */) ";

    private static final String USER_VARIABLES = "SELECT variable_name FROM /*M! information_schema.user_variables */"
            + " /*!80000 performance_schema.user_variables_by_thread WHERE thread_id = PS_CURRENT_THREAD_ID() */";

    private static final int MAX_ROUTINES = 256;
    private static final int UNKNOWN_PREPARED_STATEMENT = 1243;

    private final MySqlSession session;

    /** The variables in which a new connection differs from the server's defaults; null if they cannot be read. */
    private @Nullable Map<String, String> variables;

    /** The database, and the role if the server has roles. */
    private List<String> identity = List.of();

    private Set<String> keptLocks = Set.of();
    private boolean keepsUnnamedLock;

    /** How many of the statements that {@link #UNLISTABLE} counts were the borrowers' own, whose names the scanner saw. */
    int namedStatements;

    /** What the present loan's latest statement called. The server does not report a lock that a routine takes. */
    Set<String> lastRoutines = Set.of();

    /** What the last statement of each loan since the last reset called. */
    private final Set<String> routinesToCheck = new HashSet<>();

    MySqlReset(MySqlSession session) {
        this.session = session;
    }

    void remember() throws SQLException {
        try {
            identity = rows(IDENTITY).get(0);
            variables = readVariables();
        } catch (SQLException e) {
            OwnSql.throwUnlessRefusal(e);
        }
    }

    private Map<String, String> readVariables() throws SQLException {
        Map<String, String> defaults = new HashMap<>();
        rows("SHOW GLOBAL VARIABLES").forEach(row -> defaults.put(row.get(0), row.get(1)));
        Map<String, String> own = new TreeMap<>(); // In this order a collation follows its character set.
        for (List<String> row : rows("SHOW SESSION VARIABLES")) {
            String name = row.get(0);
            String value = row.get(1);
            if (ALWAYS_SET.matcher(name).matches()
                    || (!value.equals(defaults.getOrDefault(name, value))
                            && !NOT_TO_SET.matcher(name).matches())) {
                own.put(name, value);
            }
        }
        return own;
    }

    boolean run(Dirt dirt, Consumer<Notice> notices) throws SQLException {
        Map<String, String> wanted = variables;
        boolean locksAreKept = false;
        try {
            if (wanted == null) {
                return false;
            }
            sortLocks(dirt, notices);
            boolean mayResetWhole = session.facts.refusedResets == 0;
            locksAreKept = (keepsLock() || !mayResetWhole) && undoPieceByPiece(dirt.effects(), wanted);
            if (!locksAreKept && !(mayResetWhole && resetWhole(wanted))) {
                return false;
            }
            session.driver.repeatUrlSetup(session.connection);
            return restoreIdentity();
        } catch (ReflectiveOperationException anotherDesign) {
            return false;
        } finally {
            if (!locksAreKept && keepsLock()) {
                keptLocks = Set.of();
                keepsUnnamedLock = false;
                notices.accept(Notice.LOCK_LOST);
            }
        }
    }

    private boolean keepsLock() {
        return keepsUnnamedLock || !keptLocks.isEmpty();
    }

    /** Keeps the locks of the loan's last statement, and those kept before, and releases the others. */
    private void sortLocks(Dirt dirt, Consumer<Notice> notices) throws SQLException {
        Effects last = dirt.lastLocking;
        boolean unnamed = routineTookLock()
                || (last != null
                        && last.takesLock()
                        && (last.has(Effects.LOCK_IS_COMPUTED) || dirt.lastLockNames.isEmpty()));
        Set<String> held =
                held(Stream.concat(keptLocks.stream(), dirt.lockNames.stream()).toList());
        Set<String> kept = new HashSet<>(held);
        kept.removeIf(name -> !keptLocks.contains(name) && !dirt.lastLockNames.contains(name));
        if (unnamed || !keptLocks.containsAll(kept)) {
            notices.accept(Notice.LOCK_KEPT);
        }
        keptLocks = kept;
        keepsUnnamedLock |= unnamed;
        held.removeAll(kept);
        boolean released = !held.isEmpty();
        if (keepsLock()) {
            for (String name : held) {
                String release = "SELECT RELEASE_LOCK(" + OwnSql.mySqlLiteral(name) + ")";
                while (OwnSql.value(session.connection, release).equals("1")) {
                    // A lock is held as many times as it was taken.
                }
            }
        } else if (!released) {
            released = !OwnSql.value(session.connection, RELEASE_ALL).equals("0");
        }
        if (released) {
            notices.accept(Notice.LOCK_RELEASED);
        }
    }

    void noteLastRoutines() {
        if (!lastRoutines.isEmpty() && routinesToCheck.size() < MAX_ROUTINES) {
            routinesToCheck.addAll(lastRoutines);
        }
        lastRoutines = Set.of();
    }

    /** Whether a loan has ended with a routine whose text takes a lock and releases none. */
    private boolean routineTookLock() throws SQLException {
        noteLastRoutines();
        String names = OwnSql.list(routinesToCheck, OwnSql::mySqlLiteral);
        routinesToCheck.clear();
        String sql = "SELECT 1 FROM information_schema.routines WHERE routine_name IN (" + names + ")"
                + " AND lower(routine_definition) LIKE '%get_lock%'"
                + " AND lower(routine_definition) NOT LIKE '%release_lock%'";
        try {
            return !names.isEmpty() && !rows(sql).isEmpty();
        } catch (SQLException e) {
            OwnSql.throwUnlessRefusal(e);
            return false;
        }
    }

    /** The server cannot list a session's locks, only say who holds a given one. */
    private Set<String> held(List<String> candidates) throws SQLException {
        Set<String> held = new HashSet<>();
        for (String name : Set.copyOf(candidates)) {
            try {
                String isOurs = "SELECT IS_USED_LOCK(" + OwnSql.mySqlLiteral(name) + ") = CONNECTION_ID()";
                if (OwnSql.value(session.connection, isOurs).equals("1")) {
                    held.add(name);
                }
            } catch (SQLException e) {
                // A parameter of the same statement, which is no valid name.
                OwnSql.throwUnlessRefusal(e);
            }
        }
        return held;
    }

    private boolean resetWhole(Map<String, String> wanted) throws SQLException {
        try {
            session.driver.resetSession();
        } catch (ReflectiveOperationException | SQLException refused) {
            if (refused instanceof SQLException error && !OwnSql.isRefusal(error)) {
                throw error;
            }
            session.facts.refusedResets = 1;
            return false;
        }
        namedStatements = 0;
        set(wanted, Set.of());
        return true;
    }

    /** Returns false if the loan may have left something that cannot be found. */
    private boolean undoPieceByPiece(Effects effects, Map<String, String> wanted) throws SQLException {
        List<String> steps = new ArrayList<>(effects.names);
        steps.add(0, "UNLOCK TABLES");
        try {
            if (effects.has(Effects.UNNAMED)) {
                if (rows(UNLISTABLE).stream()
                                .mapToLong(row -> Long.parseLong(row.get(1)))
                                .sum()
                        > namedStatements) {
                    return false;
                }
                rows(USER_VARIABLES).forEach(row -> steps.add("SET @" + OwnSql.mySqlName(row.get(0)) + " = NULL"));
            }
            for (String sql : steps) {
                undo(sql);
            }
        } catch (SQLException e) {
            OwnSql.throwUnlessRefusal(e);
            return false;
        }
        set(wanted, readVariables().keySet());
        OwnSql.execute(session.connection, "DO LAST_INSERT_ID(0)");
        return true;
    }

    private void undo(String sql) throws SQLException {
        try {
            OwnSql.execute(session.connection, sql);
        } catch (SQLException e) {
            if (e.getErrorCode() != UNKNOWN_PREPARED_STATEMENT) {
                throw e;
            }
        }
    }

    private void set(Map<String, String> wanted, Set<String> changed) throws SQLException {
        StringJoiner sql = new StringJoiner(", ", "SET SESSION autocommit = 1, timestamp = DEFAULT, ", "");
        changed.stream().filter(name -> !wanted.containsKey(name)).forEach(name -> sql.add(name + " = DEFAULT"));
        wanted.forEach((name, value) -> sql.add(name + " = " + literal(name, value)));
        OwnSql.execute(session.connection, sql.toString());
    }

    private static String literal(String name, String shown) {
        if (shown.isEmpty() && name.equals("character_set_results")) {
            return "NULL";
        }
        return shown.matches("-?\\d+(\\.\\d+)?") ? shown : OwnSql.mySqlLiteral(shown);
    }

    /** The database of a new connection; empty for none. */
    String database() {
        return identity.isEmpty() ? "" : identity.get(0);
    }

    /** The role of a new connection, as SQL. MySQL shows its roles quoted, and MariaDB its one role bare. */
    String role() {
        String role = identity.size() > 1 && !identity.get(1).isEmpty() ? identity.get(1) : "NONE";
        return role.equals("NONE") || role.matches("`.*`@`.*`") ? role : OwnSql.mySqlName(role);
    }

    /** Returns false if the session had no database, to which no statement leads back. */
    private boolean restoreIdentity() throws SQLException {
        List<String> now = rows(IDENTITY).get(0);
        if (identity.size() > 1 && !now.get(1).equals(identity.get(1))) {
            OwnSql.execute(session.connection, "SET ROLE " + role());
        }
        String database = identity.get(0);
        if (!database.isEmpty() && !database.equals(now.get(0))) {
            OwnSql.execute(session.connection, "USE " + OwnSql.mySqlName(database));
        }
        return !database.isEmpty() || now.get(0).isEmpty();
    }

    private List<List<String>> rows(String sql) throws SQLException {
        return OwnSql.rows(session.connection, sql);
    }
}

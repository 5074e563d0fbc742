package io.fairpool.internal.fleet;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.fleet.Census.Row;
import io.fairpool.internal.fleet.LockLayout.Lock;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.IntFunction;

/** The SQL of a pool's membership. One thread uses it, and any may {@link #abort} it. */
final class ControlConnection {
    static final int NETWORK_TIMEOUT_MILLIS = 5_000;

    /** The server ends the membership of a frozen or unreachable JVM after this long. */
    private static final long SILENCE_MILLIS = NANOSECONDS.toMillis(2 * Planner.SLOWEST_PACE);

    static final String FLEET_LOCKS = """
            FROM pg_catalog.pg_locks
            WHERE locktype = 'advisory' AND objsubid = 2 AND granted
              AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())
            """;
    private static final String CENSUS =
            "SELECT pid, classid::int4, objid::int4, (SELECT (date_part('epoch', now()) * 1000)::int8) " + FLEET_LOCKS
                    + "AND classid::int4 BETWEEN ? AND ?";
    private static final String CHANGE = """
            SELECT CASE WHEN take AND shared THEN pg_try_advisory_lock_shared(key, value)
                        WHEN take THEN pg_try_advisory_lock(key, value)
                        WHEN shared THEN pg_advisory_unlock_shared(key, value)
                        ELSE pg_advisory_unlock(key, value) END
            FROM unnest(?::bool[], ?::bool[], ?::int4[], ?::int4[]) AS change(take, shared, key, value)
            """;

    private final Connection connection;
    private final LockLayout layout;
    private final Lock membership;
    private final Directory directory;
    private int pid;

    ControlConnection(Connection connection, LockLayout layout, int budget) {
        this.directory = new Directory(connection);
        this.connection = connection;
        this.layout = layout;
        this.membership = LockLayout.member(budget);
    }

    /** Joins the fleet. It first checks that the server can keep the cap, so that a refusal leaves no lock behind. */
    Site join(String fleet, String poolName, boolean firstTime) throws SQLException {
        Refusals.requirePostgres(connection.getMetaData());
        connection.setNetworkTimeout(Runnable::run, NETWORK_TIMEOUT_MILLIS);
        connection.setAutoCommit(true);
        pid = Refusals.requireOwnServerProcess(connection);
        if (firstTime) {
            Refusals.requireNoPgpool(connection);
        }
        try (Statement statement = connection.createStatement()) {
            statement.execute("SET idle_session_timeout = " + SILENCE_MILLIS);
        }
        directory.sign(poolName);
        change(List.of(membership), List.of());
        census(); // Fail the join, not a later census, if pg_locks cannot be read.
        return new Site(fleet, poolName, connection);
    }

    int pid() {
        return pid;
    }

    Census census() throws SQLException {
        var rows = new ArrayList<Row>();
        int serverMillis = 0;
        try (PreparedStatement statement = connection.prepareStatement(CENSUS)) {
            statement.setInt(1, layout.base());
            statement.setInt(2, layout.base() + LockLayout.KINDS - 1);
            try (ResultSet result = statement.executeQuery()) {
                while (result.next()) {
                    rows.add(new Row(result.getInt(1), new Lock(result.getInt(2) - layout.base(), result.getInt(3))));
                    serverMillis = (int) result.getLong(4);
                }
            }
        }
        var census = new Census(serverMillis, rows);
        if (!census.locksOf(pid).contains(membership)) {
            throw Refusals.refusal("pg_locks does not show the advisory lock (" + layout.key(membership) + ", "
                    + membership.value() + ") that the pool asked for. Another program holds it, or a proxy moves"
                    + " sessions between server connections");
        }
        return census;
    }

    /** Who is behind the census's processes. It costs a query only if one of them is new. */
    Map<Integer, Client> clients(Census census) throws SQLException {
        return directory.lookUp(census.processesToName());
    }

    /** Tries to take {@code lock}, then releases {@code unlock}. The next census shows which were granted. */
    void change(List<Lock> lock, List<Lock> unlock) throws SQLException {
        var locks = new ArrayList<>(lock);
        locks.addAll(unlock);
        if (locks.isEmpty()) {
            return;
        }
        try (PreparedStatement statement = connection.prepareStatement(CHANGE)) {
            statement.setString(1, array(locks.size(), i -> i < lock.size()));
            statement.setString(2, array(locks.size(), i -> locks.get(i).shared()));
            statement.setString(3, array(locks.size(), i -> layout.key(locks.get(i))));
            statement.setString(4, array(locks.size(), i -> locks.get(i).value()));
            statement.execute();
        }
    }

    private static String array(int length, IntFunction<Object> element) {
        var array = new StringJoiner(",", "{", "}");
        for (int i = 0; i < length; i++) {
            array.add(element.apply(i).toString());
        }
        return array.toString();
    }

    /** Unblocks the thread that uses the connection. That thread must still close it. */
    void abort() {
        JdbcWork.attempt("abort", () -> connection.abort(Runnable::run));
    }

    void close() {
        JdbcWork.attempt("close", connection::close);
    }
}

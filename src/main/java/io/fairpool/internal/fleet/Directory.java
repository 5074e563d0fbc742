package io.fairpool.internal.fleet;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How pools learn each other's names. Locks hold only numbers, so each control connection puts its pool's name in its
 * {@code application_name}, which any role can read. A process is looked up once. Not thread-safe.
 */
final class Directory {
    private static final String DRIVERS_DEFAULT = "PostgreSQL JDBC Driver";
    private static final String NO_PRIVILEGE = "42501";

    /** The pool's name comes first, because the server keeps only 63 bytes. */
    private static final String SIGN = """
            SELECT set_config('application_name',
                              CASE WHEN app IN ('', ?, pool) THEN pool ELSE pool || ' of ' || app END, false)
            FROM (SELECT ?::text AS pool, current_setting('application_name') AS app) names
            """;

    private static final String LOOK_UP = """
            SELECT pid, coalesce(application_name, ''), concat_ws(' at ', usename, host(client_addr))
            FROM pg_catalog.pg_stat_activity WHERE pid = ANY (?::int4[])
            """;

    private final Connection connection;
    private final Map<Integer, Client> known = new HashMap<>();
    private boolean forbidden;

    Directory(Connection connection) {
        this.connection = connection;
    }

    /** Sets {@code application_name}. Call it before taking any lock, or other pools may cache the old name. */
    void sign(String poolName) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(SIGN)) {
            statement.setString(1, DRIVERS_DEFAULT);
            // The server keeps only printable ASCII here, and its encoding may refuse the rest.
            statement.setString(2, poolName.replaceAll("[^ -~]", "?"));
            statement.execute();
        }
    }

    /** Returns an entry for each process. The map is valid until the next call. */
    Map<Integer, Client> lookUp(Set<Integer> pids) throws SQLException {
        known.keySet().retainAll(pids);
        if (known.size() < pids.size() && !forbidden) {
            read(pids.stream()
                    .filter(pid -> !known.containsKey(pid))
                    .map(String::valueOf)
                    .collect(Collectors.joining(",", "{", "}")));
        }
        pids.forEach(pid -> known.putIfAbsent(pid, Client.UNKNOWN));
        return known;
    }

    private void read(String pids) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(LOOK_UP)) {
            statement.setString(1, pids);
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    known.put(rows.getInt(1), new Client(rows.getString(2), rows.getString(3)));
                }
            }
        } catch (SQLException e) {
            if (!NO_PRIVILEGE.equals(e.getSQLState())) {
                throw e;
            }
            forbidden = true; // Some servers hide the view. The fleet works without names.
        }
    }
}

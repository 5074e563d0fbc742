package io.fairpool.demo;

import io.fairpool.PooledDataSource;
import io.fairpool.api.Tenant;
import io.fairpool.testing.Postgres;
import java.io.PrintStream;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** The part of the demo that needs servers of its own: a clean session, tenants and a replica. */
final class Tour {
    private static final int WRITES = 200;

    private Tour() {}

    static void run(PrintStream out) throws SQLException {
        try (Postgres primary = Postgres.start();
                Postgres standby = primary.startStandby();
                var pool = new PooledDataSource()) {
            pool.setUrl(primary.url());
            pool.setUsername(Postgres.USER);
            pool.setMaxSize(1);
            pool.setReplicaUrls(List.of(standby.url()));
            cleanSession(pool, out);
            tenants(pool, out);
            replica(pool, out);
        }
    }

    private static void cleanSession(PooledDataSource pool, PrintStream out) throws SQLException {
        out.printf("%nA clean session%n");
        for (String loan : List.of("one loan", "the next")) {
            try (Connection connection = pool.getConnection()) {
                out.printf(
                        "  %s finds work_mem=%s in server process %s, and sets it to 1GB%n",
                        loan, ask(connection, "SHOW work_mem"), processOf(connection));
                ask(connection, "SET work_mem = '1GB'");
            }
        }
    }

    private static void tenants(PooledDataSource pool, PrintStream out) throws SQLException {
        out.printf("%nTenants on one connection%n");
        for (String name : List.of("acme", "globex")) {
            try (Connection connection = pool.getConnection()) {
                ask(connection, "CREATE SCHEMA " + name);
            }
            try (Connection connection =
                    pool.forTenant(Tenant.named(name).withSchema(name)).getConnection()) {
                out.printf(
                        "  %s is in schema %s, in server process %s%n",
                        name, ask(connection, "SELECT current_schema()"), processOf(connection));
            }
        }
    }

    private static void replica(PooledDataSource pool, PrintStream out) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            ask(connection, "CREATE TABLE counter AS SELECT 0 AS n");
        }
        int stale = 0;
        for (int written = 1; written <= WRITES; written++) {
            try (Connection connection = pool.getConnection()) {
                ask(connection, "UPDATE counter SET n = n + 1");
            }
            try (Connection connection = pool.getConnection()) {
                connection.setReadOnly(true);
                stale += Integer.parseInt(ask(connection, "SELECT n FROM counter")) < written ? 1 : 0;
            }
        }
        out.printf(
                "%nA replica%n  %d writes, each read back at once: %d on the replica, %d stale%n",
                WRITES, pool.snapshot().replicas().get(0).reads(), stale);
    }

    private static String processOf(Connection connection) throws SQLException {
        return ask(connection, "SELECT pg_backend_pid()");
    }

    /** The first value of the result; empty if the SQL gives none. */
    private static String ask(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.execute(sql) ? statement.getResultSet() : null) {
            return row != null && row.next() ? row.getString(1) : "";
        }
    }
}

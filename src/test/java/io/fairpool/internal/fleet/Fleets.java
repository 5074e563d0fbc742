package io.fairpool.internal.fleet;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.testing.Postgres;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** Pools of the fleet "shop" in this JVM, and what a server shows of them. */
final class Fleets implements AutoCloseable {
    private final List<PooledDataSource> pools = new ArrayList<>();

    /** An unstarted pool, whose connections carry its name as their application's. */
    PooledDataSource pool(String name, String url, int budget, String... settings) {
        return pool(Clock.SYSTEM, name, url, budget, settings);
    }

    PooledDataSource pool(Clock clock, String name, String url, int budget, String... settings) {
        var properties = properties(name, url, budget, settings);
        properties.putIfAbsent("shutdownTimeout", "0");
        PooledDataSource pool = TestPools.on(url, 1, clock);
        pool.configure(properties);
        pool.validate();
        pools.add(pool);
        return pool;
    }

    static Properties properties(String name, String url, int budget, String... settings) {
        var properties = new Properties();
        properties.setProperty("name", name);
        properties.setProperty("url", url);
        properties.setProperty("username", Postgres.USER);
        properties.setProperty("fleetName", "shop");
        properties.setProperty("fleetBudget", Integer.toString(budget));
        properties.setProperty("maxSize", "100");
        if (url.startsWith("jdbc:postgresql:")) {
            properties.setProperty("driver.ApplicationName", name);
            properties.setProperty("driver.sslmode", "disable");
        }
        for (String setting : settings) {
            String[] parts = setting.split("=", 2);
            properties.setProperty(parts[0], parts[1]);
        }
        return properties;
    }

    /** A query for the {@code pid} and second key, {@code value}, of the fleet's locks of one kind. */
    static String locks(int kind) {
        return "(SELECT pid, objid::int4 AS value " + ControlConnection.FLEET_LOCKS + "AND classid::int4 = "
                + (LockLayout.of("shop").base() + kind) + ") locks";
    }

    static String ask(PooledDataSource pool, String sql) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return ask(connection, sql);
        }
    }

    static String ask(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            row.next();
            return row.getString(1);
        }
    }

    @Override
    public void close() {
        pools.forEach(PooledDataSource::close);
    }
}

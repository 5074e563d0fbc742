package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.Relay;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** Counts on the wire what Spring's transactions cost once the pool has served a few. */
class RoundTripsTest {
    @Nested
    class OnPostgres {
        @AutoClose
        private static Postgres.Database database;

        @BeforeAll
        static void start() {
            database = Postgres.newDatabase();
            database.execute(
                    "CREATE TABLE item AS SELECT 1 AS sold",
                    "CREATE FUNCTION calm() RETURNS int STABLE RETURN 1",
                    "CREATE FUNCTION busy() RETURNS int VOLATILE RETURN 1",
                    "CREATE SCHEMA tenant",
                    "CREATE TABLE tenant.item AS SELECT 1 AS sold");
        }

        @ParameterizedTest(name = "{0} with {1}")
        @CsvSource({
            "read,         deferSettings=true,  2",
            "write,        deferSettings=true,  3",
            "serializable, deferSettings=true,  3",
            "serializable, autoCommit=false,    3",
            "serializable, deferSettings=false, 6",
            "serializable, deferBegin=true,     3",
            "tenant,       deferSettings=true,  3",
            "tenant,       deferSettings=false, 4",
            "empty,        deferSettings=true,  0",
            "insert,       deferSettings=true,  2",
            "functions,    deferSettings=true,  2",
            "functions,    pooling=transaction, 2",
            "dirty,        deferSettings=true,  4",
            "dirty,        initSql=SET/**/lock_timeout/**/TO/**/9, 4",
            "volatile,     deferSettings=true,  3",
            "read,         deferBegin=true,     1",
            "write,        deferBegin=true,     3",
            "time,         deferBegin=true,     2",
            "cursor,       deferBegin=true,     2",
            "procedure read, deferBegin=true,   3",
            "read,         pooling=transaction, 2",
            "write,        pooling=transaction, 3",
            "serializable, pooling=transaction, 3",
            "tenant,       pooling=transaction, 3"
        })
        void requestsCost(String requests, String setting, int expected) throws SQLException {
            try (var relay = new Relay(database.port());
                    PooledDataSource pool = TestPools.onPostgres(database.urlAt(relay.port()), 1)) {
                assertThat(count(relay, pool, requests, setting)).isEqualTo(expected);
            }
        }
    }

    @Nested
    class OnMariaDb {
        @AutoClose
        private static Daemon server;

        @BeforeAll
        static void start(@TempDir Path folder) throws IOException, SQLException {
            server = Daemon.mariaDb(folder);
            try (Connection connection = DriverManager.getConnection(url("mariadb", server.port()))) {
                Sql.execute(
                        connection,
                        "CREATE TABLE item SELECT 1 AS sold",
                        "CREATE SCHEMA tenant",
                        "CREATE TABLE tenant.item SELECT 1 AS sold");
            }
        }

        private static String url(String driver, int port) {
            return "jdbc:%s://127.0.0.1:%d/shop?user=root&sslMode=%s"
                    .formatted(driver, port, driver.equals("mysql") ? "DISABLED" : "disable");
        }

        @ParameterizedTest(name = "{0}: {1} with {2}")
        @CsvSource({
            "mariadb, read,                     deferSettings=true,  2",
            "mariadb, read,                     deferSettings=false, 6",
            "mariadb, write,                    deferSettings=true,  3",
            "mariadb, write,                    deferSettings=false, 5",
            "mariadb, read read read read write, deferSettings=true, 13",
            "mariadb, serializable,             deferSettings=true,  2",
            "mariadb, tenant,                   deferSettings=true,  4",
            "mysql,   tenant,                   deferSettings=true,  4",
            "mariadb, insert,                   deferSettings=true,  2",
            "mysql,   insert,                   deferSettings=true,  2",
            "mariadb, empty,                    deferSettings=true,  0",
            "mariadb, read,                     deferBegin=true,     2",
            "mariadb, read, deferBegin=true transactionIsolation=READ_COMMITTED, 1",
            "mariadb, read,                     pooling=transaction, 2",
            "mysql,   read,                     deferSettings=true,  2",
            "mysql,   write,                    deferSettings=true,  3",
            "mysql,   write,                    autoCommit=false,    3",
            "mysql,   empty,                    deferSettings=true,  0"
        })
        void requestsCost(String driver, String requests, String settings, int expected) throws SQLException {
            try (var relay = new Relay(server.port());
                    PooledDataSource pool = TestPools.on(url(driver, relay.port()), 1, Clock.SYSTEM)) {
                assertThat(count(relay, pool, requests, settings)).isEqualTo(expected);
            }
        }
    }

    private static int count(Relay relay, PooledDataSource pool, String requests, String settings) throws SQLException {
        pool.configure(Comparison.properties(settings));
        pool.setValidateAfter(Duration.ofHours(1)); // A stalled machine must not add a check.
        pool.start();
        int before = 0;
        for (int round = 0; round < 4; round++) {
            before = relay.roundTrips();
            for (String request : requests.split(" ", -1)) {
                serve(request, request.equals("tenant") ? asTenant(pool) : pool);
            }
        }
        return relay.roundTrips() - before;
    }

    private static void serve(String request, DataSource source) {
        var jdbc = new JdbcTemplate(source);
        if (request.equals("procedure")) {
            jdbc.execute("DO $$ BEGIN END $$");
            return;
        }
        var transaction = new TransactionTemplate(new DataSourceTransactionManager(source));
        transaction.setReadOnly(!request.matches("write|tenant|insert"));
        if (request.equals("serializable")) {
            transaction.setIsolationLevel(TransactionDefinition.ISOLATION_SERIALIZABLE);
        }
        jdbc.setFetchSize(request.equals("cursor") ? 10 : -1);
        transaction.executeWithoutResult(status -> {
            if (request.equals("dirty")) {
                jdbc.execute("SET app.tenant = 'ann'");
            }
            String value = switch (request) {
                case "time" -> "now()";
                case "functions" -> "calm() + pg_column_size(sold)";
                case "volatile" -> "busy()";
                default -> "sold";
            };
            if (request.equals("insert")) {
                jdbc.update("INSERT INTO item (sold) VALUES (?)", 1);
            } else if (!request.equals("empty")) {
                jdbc.queryForList("SELECT " + value + " FROM item WHERE 1 = ?", 1);
            }
            if (request.equals("write")) {
                jdbc.update("UPDATE item SET sold = sold + ?", 1);
            }
        });
    }

    private static DataSource asTenant(PooledDataSource pool) {
        return new DelegatingDataSource(pool) {
            @Override
            public Connection getConnection() throws SQLException {
                Connection connection = super.getConnection();
                if (pool.getUrl().startsWith("jdbc:postgresql:")) {
                    connection.setSchema("tenant");
                } else {
                    connection.setCatalog("tenant");
                }
                return connection;
            }
        };
    }
}

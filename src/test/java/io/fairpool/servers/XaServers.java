package io.fairpool.servers;

import static io.fairpool.servers.Sql.column;
import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;

import io.fairpool.PooledDataSource;
import io.fairpool.jta.JtaDataSource;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.Relay;
import jakarta.transaction.TransactionManager;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** Narayana over real servers. Each has a table of notes, and a pool of two behind a relay. */
abstract class XaServers {
    /** Stands for Connector/J on Oracle's MySQL. The drivers "mysql" and "mariadb" reach MariaDB. */
    static final String REAL_MYSQL = "mysql-server";

    static Path folder;
    static Postgres postgres;
    static Daemon mariaDb;
    static Narayana narayana;
    static TransactionManager manager;

    final Map<String, Side> sides = new HashMap<>();

    /** One database, through one driver. */
    record Side(PooledDataSource pool, JtaDataSource source, String url, Relay relay) {
        static Side of(String direct, Narayana narayana) {
            String port = direct.split("[:/]", -1)[5];
            var relay = new Relay(Integer.parseInt(port));
            String url = direct.replace(":" + port, ":" + relay.port());
            var pool = new PooledDataSource();
            pool.setXaDataSourceClassName(
                    switch (url.split(":", 3)[1]) {
                        case "postgresql" -> "org.postgresql.xa.PGXADataSource";
                        case "mariadb" -> "org.mariadb.jdbc.MariaDbDataSource";
                        default -> "com.mysql.cj.jdbc.MysqlXADataSource";
                    });
            pool.addDriverProperty("url", url);
            pool.setSettings("maxSize=2; shutdownTimeout=0");
            return new Side(pool, narayana.wrap(pool), url, relay);
        }

        boolean isPostgres() {
            return url.contains("postgresql");
        }

        void note(int id) throws SQLException {
            try (Connection connection = source.getConnection()) {
                execute(connection, "INSERT INTO notes VALUES (" + id + ")");
            }
        }

        List<String> outside(String sql) throws SQLException {
            try (Connection connection = DriverManager.getConnection(url)) {
                return column(connection, sql);
            }
        }

        void administer(String... statements) throws SQLException {
            try (Connection connection = DriverManager.getConnection(url)) {
                execute(connection, statements);
            }
        }

        List<String> notes() throws SQLException {
            return outside("SELECT id FROM notes ORDER BY id");
        }

        List<String> prepared() throws SQLException {
            return outside(isPostgres() ? "SELECT gid FROM pg_prepared_xacts" : "XA RECOVER");
        }

        String session(Connection connection) throws SQLException {
            return text(connection, isPostgres() ? "SELECT pg_backend_pid()" : "SELECT connection_id()");
        }

        List<String> sessions() throws SQLException {
            return outside(isPostgres() ? "SELECT pid FROM pg_stat_activity" : Dialect.MARIADB.sessions);
        }
    }

    @BeforeAll
    static void start(@TempDir Path temporary) throws Exception {
        folder = temporary;
        mariaDb = Daemon.mariaDb(folder);
        postgres = Postgres.start("max_prepared_transactions=10");
        narayana = Narayana.shared();
        manager = narayana.manager;
    }

    @AfterAll
    static void stop() {
        if (postgres != null) {
            postgres.close();
        }
        if (mariaDb != null) {
            mariaDb.kill();
        }
    }

    /** What a failed test leaves prepared would block the next one. */
    @AfterEach
    void closePools() throws Exception {
        for (Side side : sides.values()) {
            try (Relay relay = side.relay) {
                side.pool.close();
                relay.intercept("no such request", false, () -> {});
                for (Xid left : side.source.recoveryResource().recover(XAResource.TMSTARTRSCAN)) {
                    side.source.recoveryResource().rollback(left);
                }
            }
        }
    }

    Side side(String driver) throws SQLException {
        if (!sides.containsKey(driver)) {
            String url = switch (driver) {
                case "postgresql" -> postgres.url() + "?sslmode=disable&user=" + Postgres.USER;
                case REAL_MYSQL -> MySql.MYSQL.url("mysql", MySql.MYSQL.newDatabase()) + "&user=root";
                default -> MySql.urlAt(mariaDb.port(), driver, "shop") + "&user=root";
            };
            Side side = Side.of(url, narayana);
            sides.put(driver, side);
            side.administer(
                    "DROP TABLE IF EXISTS notes",
                    "CREATE TABLE notes (id int"
                            + (side.isPostgres() ? " UNIQUE DEFERRABLE INITIALLY DEFERRED)" : ")"));
        }
        return sides.get(driver);
    }
}

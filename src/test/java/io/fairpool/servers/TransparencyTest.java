package io.fairpool.servers;

import static io.fairpool.servers.Sql.execute;

import io.fairpool.servers.Script.Manners;
import io.fairpool.testing.Postgres;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs a {@link Comparison} and the {@link ScannerFuzzer} on each kind of server, with the drivers' usual options. */
class TransparencyTest {
    /** The two schemas, with a table whose column differs. */
    private static final String[] SCHEMAS = {
        "CREATE SCHEMA IF NOT EXISTS shop",
        "CREATE SCHEMA tenant",
        "CREATE TABLE shop.shape AS SELECT 1 AS size",
        "CREATE TABLE tenant.shape AS SELECT 'big' AS size"
    };

    private static int lanes(String settings) {
        return settings.contains("pooling=transaction") ? 4 : 1;
    }

    @Nested
    class OnPostgres {
        @AutoClose
        private static Postgres server;

        @AutoClose
        private static Connection own;

        @BeforeAll
        static void start() throws SQLException {
            server = Postgres.start("search_path=shop");
            own = server.database().connect();
            execute(own, SCHEMAS);
            execute(
                    own,
                    "CREATE FUNCTION public.set_name(text) RETURNS text RETURN set_config('app.name', $1, false)",
                    "CREATE PROCEDURE public.go_home() LANGUAGE sql AS 'SET search_path = shop, tenant'");
        }

        private static Target at(int port, String options) {
            return Target.at(
                    Dialect.POSTGRES,
                    server.database().urlAt(port) + "?sslmode=disable" + options,
                    Postgres.USER,
                    Daemon.PASSWORD);
        }

        private static Outsider outsider(boolean reloads) {
            return Outsider.onPostgres(own, () -> server.database().text("SHOW transaction_isolation"), reloads);
        }

        @ParameterizedTest(name = "{0} {1} reloads={2}")
        @CsvSource({
            "deferSettings=true, '', true",
            "autoCommit=false, &prepareThreshold=1, false",
            "deferSettings=true, &readOnlyMode=always, false",
            "deferSettings=true, &prepareThreshold=-1, false",
            "deferSettings=true, &autosave=always, false",
            "deferBegin=true transactionIsolation=TRANSACTION_READ_COMMITTED, '', true",
            "pooling=transaction, &prepareThreshold=1, true",
            "pooling=transaction, &readOnlyMode=always&autosave=conservative, false",
            "pooling=transaction autoCommit=false deferBegin=true, '', false",
            "deferSettings=false, '', true"
        })
        void aBorrowerCannotTell(String settings, String options, boolean reloads) throws SQLException {
            Target target = at(server.port(), options);
            var manners = new Manners(Script.Oddities.ALL, settings.contains("deferBegin"), reloads);
            new Comparison(target, target, Phrases.POSTGRES, settings, manners, outsider(reloads), 1, lanes(settings))
                    .run();
        }

        /** State that SQL sets for a session means nothing there, with or without a pool. */
        @ParameterizedTest
        @ValueSource(
                strings = {
                    "deferSettings=true",
                    "pooling=transaction autoCommit=false",
                    "transactionIsolation=TRANSACTION_READ_COMMITTED"
                })
        void norCanOneOfTwoPoolsBehindPgBouncer(String settings, @TempDir Path folder) throws Exception {
            try (Daemon proxy =
                    Daemon.pgBouncer(folder, server.port(), "pool_mode = transaction", "default_pool_size = 2")) {
                var manners = new Manners(Script.Oddities.NONE, false, true);
                Target shared = at(proxy.port(), "&prepareThreshold=0");
                new Comparison(shared, at(server.port(), ""), Phrases.POSTGRES, settings, manners, outsider(true), 2, 2)
                        .run();
            }
        }

        /** In the simple protocol the server splits the text into statements, and otherwise the driver does. */
        @Test
        void theScannerMissesNoChange() throws SQLException {
            try (Postgres.Database database = Postgres.newDatabase();
                    Connection connection = DriverManager.getConnection(
                            database.url() + "?preferQueryMode=simple", Postgres.USER, "")) {
                ScannerFuzzer.POSTGRES.run(
                        connection, "SET standard_conforming_strings = on", "SET standard_conforming_strings = off");
            }
        }
    }

    @Nested
    class OnH2 {
        private static final Target TARGET = Target.at(
                Dialect.H2,
                "jdbc:h2:mem:transparency;DB_CLOSE_DELAY=-1;DATABASE_TO_LOWER=TRUE;INIT=CREATE SCHEMA IF NOT EXISTS shop\\;SET SCHEMA shop",
                "sa",
                "");

        @BeforeAll
        static void start() throws SQLException {
            try (Connection connection = TARGET.connect()) {
                execute(connection, SCHEMAS);
            }
        }

        @ParameterizedTest
        @ValueSource(strings = {"deferSettings=true", "autoCommit=false", "pooling=transaction"})
        void aBorrowerCannotTell(String settings) throws SQLException {
            var manners = new Manners(Script.Oddities.UNDONE, false, false);
            new Comparison(TARGET, TARGET, Phrases.H2, settings, manners, Outsider.NOBODY, 1, 1).run();
        }
    }

    @Nested
    class OnMySqlAndMariaDb {
        private static final String USER = "ann@'127.0.0.1'";
        private static final Set<MySql> PREPARED = EnumSet.noneOf(MySql.class);

        private static synchronized Connection connect(MySql server) throws SQLException {
            if (PREPARED.add(server)) {
                server.execute(SCHEMAS);
                server.execute(
                        "ALTER TABLE shop.shape ENGINE = MyISAM",
                        "CREATE USER " + USER,
                        "GRANT ALL ON shop.* TO " + USER,
                        "CREATE FUNCTION shop.set_name(n text) RETURNS int DETERMINISTIC BEGIN SET @name = n; RETURN 1; END",
                        "CREATE FUNCTION shop.relax() RETURNS int DETERMINISTIC BEGIN SET SESSION time_zone = '+01:00'; RETURN 1; END",
                        "CREATE PROCEDURE shop.freeze() SET SESSION TRANSACTION READ ONLY");
            }
            return server.connect("shop");
        }

        @ParameterizedTest(name = "{0} {1} {2} {3}")
        @CsvSource({
            "MARIADB, mariadb, deferSettings=true, ''",
            "MARIADB, mariadb, autoCommit=false, &useServerPrepStmts=true&useLocalSessionState=true",
            "MARIADB, mariadb, pooling=transaction, ''",
            "MARIADB, mariadb, deferBegin=true transactionIsolation=TRANSACTION_READ_COMMITTED, ''",
            "MARIADB, mysql, deferSettings=true, &useLocalSessionState=true&useLocalTransactionState=true",
            "MARIADB, mysql, pooling=transaction autoCommit=false deferBegin=true, &useServerPrepStmts=true&cachePrepStmts=true",
            "MARIADB, mysql, deferSettings=false, ''",
            "MYSQL, mysql, deferSettings=true, ''",
            "MYSQL, mysql, pooling=transaction, &useLocalSessionState=true&useLocalTransactionState=true",
            "MYSQL, mysql, autoCommit=false, &useServerPrepStmts=true&cachePrepStmts=true&alwaysSendSetIsolation=false",
            "MYSQL, mysql, deferSettings=true, &trackSessionState=false",
            "MYSQL, mariadb, deferSettings=true, ''"
        })
        void aBorrowerCannotTell(MySql server, String driver, String settings, String options) throws SQLException {
            try (Connection own = connect(server)) {
                String url = server.url(driver, "shop") + options;
                // Both drivers can skip the end of a transaction that is open, which the pool makes up for.
                String reliable = url.replace("&useLocalTransactionState=true", "") + "&forceTransactionEnd=true";
                new Comparison(
                                Target.at(Dialect.MARIADB, url, "ann", ""),
                                Target.at(Dialect.MARIADB, reliable, "ann", ""),
                                server == MySql.MYSQL ? Phrases.MYSQL : Phrases.MARIADB,
                                settings,
                                new Manners(Script.Oddities.ALL, settings.contains("deferBegin"), false),
                                Outsider.onMySql(own, USER),
                                1,
                                lanes(settings))
                        .run();
            }
        }

        @Test
        void theScannerMissesNoChange() throws SQLException {
            connect(MySql.MARIADB).close();
            try (Connection connection = MySql.MARIADB
                    .target("mariadb", "shop", "&allowMultiQueries=true")
                    .connect()) {
                ScannerFuzzer.MARIADB.run(
                        connection,
                        "SET sql_mode = ''",
                        "SET sql_mode = NO_BACKSLASH_ESCAPES",
                        "SET sql_mode = ANSI_QUOTES");
            }
        }
    }
}

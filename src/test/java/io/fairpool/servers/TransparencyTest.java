package io.fairpool.servers;

import io.fairpool.testing.Postgres;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link TransparencySuite} and {@link ScannerFuzzer} on each kind of server. */
class TransparencyTest {
    @AutoClose
    private static Postgres.Database postgres;

    @BeforeAll
    static void start() {
        postgres = Postgres.newDatabase();
    }

    @Nested
    class OnPostgres extends TransparencySuite {
        OnPostgres() {
            super(
                    Target.at(
                            Dialect.POSTGRES,
                            postgres.url() + "?sslmode=disable&currentSchema=shop",
                            Postgres.USER,
                            ""),
                    Phrases.POSTGRES);
        }

        /** In the simple protocol the server splits the text into statements, and otherwise the driver does. */
        @Test
        void theScannerMissesNoChange() throws SQLException {
            try (Connection connection =
                    DriverManager.getConnection(postgres.url() + "?preferQueryMode=simple", Postgres.USER, "")) {
                ScannerFuzzer.POSTGRES.run(
                        connection, "SET standard_conforming_strings = on", "SET standard_conforming_strings = off");
            }
        }
    }

    @Nested
    class OnH2 extends TransparencySuite {
        OnH2() {
            super(
                    Target.at(
                            Dialect.H2,
                            "jdbc:h2:mem:transparency;DB_CLOSE_DELAY=-1;DATABASE_TO_LOWER=TRUE;"
                                    + "INIT=CREATE SCHEMA IF NOT EXISTS shop\\;SET SCHEMA shop",
                            "sa",
                            ""),
                    Phrases.H2);
        }
    }

    @Nested
    class OnMariaDb {
        @AutoClose
        private static Daemon mariaDb;

        @BeforeAll
        static void start(@TempDir Path folder) throws IOException {
            mariaDb = Daemon.mariaDb(folder);
        }

        private static Target through(String driver, String parameters) {
            String url = "jdbc:" + driver + "://127.0.0.1:" + mariaDb.port() + "/shop?" + parameters;
            return Target.at(Dialect.MARIADB, url, "root", "");
        }

        @Test
        void theScannerMissesNoChange() throws SQLException {
            try (Connection connection =
                    through("mariadb", "sslMode=disable&allowMultiQueries=true").connect()) {
                ScannerFuzzer.MARIADB.run(
                        connection,
                        "SET sql_mode = ''",
                        "SET sql_mode = NO_BACKSLASH_ESCAPES",
                        "SET sql_mode = ANSI_QUOTES");
            }
        }

        @Nested
        class WithItsOwnDriver extends TransparencySuite {
            WithItsOwnDriver() {
                super(through("mariadb", "sslMode=disable"), Phrases.MARIADB);
            }
        }

        @Nested
        class WithMySqlsDriver extends TransparencySuite {
            WithMySqlsDriver() {
                super(through("mysql", "sslMode=DISABLED"), Phrases.MARIADB);
            }
        }
    }

    /** The property is the URL of the database "shop" on a MySQL that lets root in without a password. */
    @Nested
    @EnabledIfSystemProperty(named = "fairpool.mysql", matches = ".+")
    class OnMySql extends TransparencySuite {
        OnMySql() {
            super(Target.at(Dialect.MARIADB, System.getProperty("fairpool.mysql"), "root", ""), Phrases.MYSQL);
        }
    }
}

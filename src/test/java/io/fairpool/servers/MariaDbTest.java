package io.fairpool.servers;

import static io.fairpool.servers.Sql.column;
import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.fairpool.PooledDataSource;
import io.fairpool.testing.Relay;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MariaDbTest {
    private static final String SESSION = Dialect.MARIADB.ownSession;

    private static Daemon server;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        server = Daemon.mariaDb(folder);
    }

    @AfterAll
    static void stop() {
        if (server != null) {
            server.close();
        }
    }

    private static Target through(String driver, String parameters) {
        String url = "jdbc:" + driver + "://127.0.0.1:" + server.port() + "/shop?" + parameters;
        return Target.at(Dialect.MARIADB, url, "root", "");
    }

    private static Target through(String driver) {
        return through(driver, "sslMode=" + (driver.equals("mysql") ? "DISABLED" : "disable"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mariadb://127.0.0.1:%d/shop?user=nobody&sslMode=disable&password=wrong",
                "mysql://nobody:wrong@127.0.0.1:%d/shop",
                "mysql://(host=127.0.0.1,port=%d,user=nobody,password=wrong)/shop",
                "mysql://address=(host=127.0.0.1)(user=nobody)(password=wrong)(port=%d)/shop"
            })
    void theGivenCredentialsWinOverTheUrls(String url) throws SQLException {
        Target target = Target.at(Dialect.MARIADB, "jdbc:" + url.formatted(server.port()), "teller", "right");
        try (PooledDataSource pool = target.pool(1);
                Connection connection = pool.getConnection()) {
            assertThat(column(connection, "SELECT SUBSTRING_INDEX(USER(), '@', 1)"))
                    .containsExactly("teller");
        }
    }

    @ParameterizedTest
    @CsvSource({"mysql, true", "mysql, false", "mariadb, true", "mariadb, false"})
    void autoCommitChangedBySqlIsPutBack(String driver, boolean autoCommit) throws SQLException {
        try (PooledDataSource pool = through(driver).pool(1);
                Connection outside = through(driver).connect()) {
            execute(outside, "CREATE OR REPLACE TABLE notes (id int)");
            pool.setAutoCommit(autoCommit);
            try (Connection connection = pool.getConnection()) {
                execute(connection, "SET autocommit=" + (autoCommit ? 0 : 1));
            }
            try (Connection connection = pool.getConnection()) {
                execute(connection, "INSERT INTO notes VALUES (1)");
                assertThat(column(outside, "SELECT id FROM notes")).hasSize(autoCommit ? 1 : 0);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"mysql, DO 1", "mysql, SIGNAL SQLSTATE '45000'", "mariadb, DO 1", "mariadb, SIGNAL SQLSTATE '45000'"})
    void aTransactionThatABlockOfCodeLeftOpenIsRolledBack(String driver, String ending) throws SQLException {
        try (PooledDataSource pool = through(driver).pool(1)) {
            try (Connection connection = pool.getConnection()) {
                execute(connection, "CREATE OR REPLACE TABLE notes (id int)");
                String block = "IF 1 THEN START TRANSACTION; INSERT INTO notes VALUES (1); " + ending + "; END IF";
                Throwable failure = catchThrowable(() -> execute(connection, block));
                assertThat(failure == null).isEqualTo(ending.equals("DO 1"));
            }
            assertThat(text(pool, "SELECT count(*) FROM notes")).isEqualTo("0");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void aWriteInAReadOnlyTransactionReplacesNothing(String driver) throws SQLException {
        try (PooledDataSource pool = through(driver).pool(1)) {
            String session;
            try (Connection connection = pool.getConnection()) {
                session = text(connection, SESSION);
                execute(connection, "CREATE OR REPLACE TABLE notes (id int)");
                connection.setAutoCommit(false);
                execute(connection, "SET TRANSACTION READ ONLY");
                assertThatThrownBy(() -> execute(connection, "INSERT INTO notes VALUES (1)"))
                        .hasMessageContaining("READ ONLY");
            }
            assertThat(text(pool, SESSION)).isEqualTo(session);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void theLimitOnALoginDoesNotApplyToQueries(String driver) throws SQLException {
        try (PooledDataSource pool = through(driver).pool(1);
                Connection connection = pool.getConnection()) {
            assertThat(connection.getNetworkTimeout()).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"idle", "lent", "in a transaction"})
    void aSessionThatTheDriverReplacedIsSetUpAgain(String killedWhile) throws SQLException {
        try (PooledDataSource pool = through("mariadb:sequential").pool(1);
                Connection outside = through("mariadb").connect()) {
            pool.setInitSql("SET time_zone = '+05:00'");
            pool.setValidateAfter(killedWhile.equals("idle") ? Duration.ZERO : Duration.ofHours(1));
            Connection connection = pool.getConnection();
            String session = text(connection, SESSION);
            if (killedWhile.equals("idle")) {
                connection.close();
            } else if (killedWhile.equals("in a transaction")) {
                execute(connection, "BEGIN");
            }

            execute(outside, "KILL " + session);
            await().until(() -> !column(outside, Dialect.MARIADB.sessions).contains(session));
            try {
                text(connection, SESSION);
            } catch (SQLException closedOrReconnected) {
                // Outside a transaction the driver reconnects without an error.
            }
            connection.close();

            assertThat(text(pool, "SELECT @@time_zone")).isEqualTo("+05:00");
        }
    }

    @ParameterizedTest
    @CsvSource({"mysql, -2147483648", "mariadb, 1"})
    void aReturnEndsAlthoughAnEndlessResultIsStillStreaming(String driver, int fetchSize) throws SQLException {
        try (PooledDataSource pool = through(driver).pool(1)) {
            pool.setValidationTimeout(Duration.ofMillis(200));
            Connection connection = pool.getConnection();
            Statement statement = connection.createStatement();
            statement.setFetchSize(fetchSize);
            assertThat(statement
                            .executeQuery("SELECT seq FROM seq_1_to_1000000000000")
                            .next())
                    .isTrue();

            Background<?> closing = Background.start(() -> {
                connection.close();
                return null;
            });

            await().until(closing::isDone);
            assertThat(Sql.serves(pool)).isTrue();
        }
    }

    /** The relay slows the second connection that a cancel opens, so that the cancel arrives after its query. */
    @Test
    void aLateCancelDoesNotStopTheNextBorrowersQuery() throws Exception {
        try (var relay = new Relay(server.port());
                var pool = new PooledDataSource()) {
            pool.setUrl("jdbc:mariadb://127.0.0.1:" + relay.port() + "/shop?sslMode=disable&user=root");
            pool.setMaxSize(1);
            Background<?> cancel;
            try (Connection connection = pool.getConnection()) {
                Statement statement = connection.createStatement();
                relay.delayLogins(Duration.ofMillis(400));
                Thread borrower = Thread.currentThread();
                cancel = Background.start(() -> {
                    await().until(() -> Stream.of(borrower.getStackTrace())
                            .anyMatch(frame -> frame.getMethodName().equals("readResponse")));
                    statement.cancel();
                    return null;
                });
                try {
                    statement.execute("DO sleep(0.3)");
                } catch (SQLException cancelled) {
                    // On a busy machine the cancel can be in time.
                }
            }

            assertThat(text(pool, "SELECT sleep(0.5)")).isEqualTo("0");
            cancel.cancel(true);
        }
    }

    /** The server gives the next transaction the old mode, unless COMMIT or ROLLBACK has ended this one. */
    @ParameterizedTest
    @CsvSource({"mysql, true", "mysql, false", "mariadb, true", "mariadb, false"})
    void aModeChangedInsideATransactionDoesNotReachTheNextBorrower(String driver, boolean autoCommit)
            throws SQLException {
        try (PooledDataSource pool = through(driver).pool(1)) {
            pool.setAutoCommit(autoCommit);
            try (Connection connection = pool.getConnection()) {
                execute(connection, "CREATE OR REPLACE TABLE notes (id int)", "COMMIT");
                connection.setAutoCommit(true);
                connection.setReadOnly(true);
                connection.setAutoCommit(false);
                text(connection, "SELECT count(*) FROM notes");
                connection.setReadOnly(false);
                connection.setAutoCommit(true);
                connection.setAutoCommit(autoCommit);
            }
            assertThat(Sql.failuresOf(1, pool, "INSERT INTO notes VALUES (1)")).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void setTransactionBeforeAnEmptyCommitDoesNotReachTheNextBorrower(String driver) throws SQLException {
        try (PooledDataSource pool = through(driver).pool(1)) {
            pool.setAutoCommit(false);
            try (Connection connection = pool.getConnection()) {
                execute(connection, "CREATE OR REPLACE TABLE notes (id int)", "SET TRANSACTION READ ONLY");
                connection.commit();
            }
            assertThat(Sql.failuresOf(1, pool, "INSERT INTO notes VALUES (1)")).isEmpty();
        }
    }

    @Nested
    class LastKeys {
        private static final String INSERT = "INSERT INTO item VALUES (NULL, 0)";
        private static final String INSERT_WITHOUT_KEY = "INSERT INTO item VALUES (-1, 0)";
        private static final String LAST_KEY = "SELECT LAST_INSERT_ID()";

        @BeforeEach
        void createTables() throws SQLException {
            try (Connection connection = through("mariadb").connect()) {
                execute(
                        connection,
                        "CREATE OR REPLACE TABLE item (id int AUTO_INCREMENT PRIMARY KEY, parent int)",
                        "CREATE OR REPLACE SEQUENCE tickets");
            }
        }

        private static PooledDataSource sharing(String driver) throws SQLException {
            PooledDataSource pool = through(driver).pool(1);
            pool.configure(Comparison.properties("pooling=transaction autoCommit=false"));
            return pool;
        }

        private static void commit(Connection connection, String sql) throws SQLException {
            execute(connection, sql);
            connection.commit();
        }

        private static void commit(DataSource pool, String sql) throws SQLException {
            try (Connection connection = pool.getConnection()) {
                commit(connection, sql);
            }
        }

        @Test
        void aBorrowerThatNeverGeneratedAKeyReadsWhatHikariCpGives() throws SQLException {
            try (var hikari = new HikariDataSource()) {
                hikari.setJdbcUrl(through("mariadb").url());
                hikari.setUsername("root");
                hikari.setMaximumPoolSize(1);
                hikari.setAutoCommit(false);
                assertThat(keyAfterAnotherBorrowersInsert(hikari)).isEqualTo("1");
            }
            createTables();
            try (PooledDataSource pool = sharing("mariadb")) {
                assertThat(keyAfterAnotherBorrowersInsert(pool)).isEqualTo("1");
            }
        }

        private static String keyAfterAnotherBorrowersInsert(DataSource pool) throws SQLException {
            commit(pool, INSERT);
            try (Connection connection = pool.getConnection()) {
                execute(connection, INSERT_WITHOUT_KEY);
                return text(connection, LAST_KEY);
            }
        }

        @ParameterizedTest
        @ValueSource(strings = {"mysql", "mariadb"})
        void theKeyOfAnEarlierTransactionIsRefused(String driver) throws SQLException {
            try (PooledDataSource pool = sharing(driver);
                    Connection handle = pool.getConnection()) {
                commit(handle, INSERT);
                commit(pool, INSERT);

                execute(handle, INSERT_WITHOUT_KEY);
                assertThatThrownBy(() -> text(handle, LAST_KEY)).hasMessageContaining("pooling=transaction");

                execute(handle, INSERT);
                assertThat(text(handle, LAST_KEY)).isEqualTo("3");
            }
        }

        @Test
        void aLaterTransactionReadsItsOwnKeyInABatchAndBesideTheRowCount() throws SQLException {
            try (PooledDataSource pool = sharing("mariadb");
                    Connection handle = pool.getConnection()) {
                commit(handle, INSERT);
                try (Statement batch = handle.createStatement()) {
                    batch.addBatch(INSERT);
                    batch.addBatch("INSERT INTO item VALUES (NULL, LAST_INSERT_ID())");
                    batch.executeBatch();
                }
                assertThat(text(handle, "SELECT concat(LAST_INSERT_ID(), ' ', ROW_COUNT())"))
                        .isEqualTo("3 1");
                assertThat(text(handle, "SELECT max(parent) FROM item")).isEqualTo("2");
            }
        }

        @Test
        void aSequenceDrawnFromInAnEarlierTransactionIsRefused() throws SQLException {
            try (PooledDataSource pool = sharing("mariadb");
                    Connection handle = pool.getConnection()) {
                commit(handle, "SELECT NEXTVAL(tickets)");
                commit(pool, "SELECT NEXTVAL(tickets)");

                execute(handle, INSERT);
                assertThatThrownBy(() -> text(handle, "SELECT LASTVAL(tickets)"))
                        .hasMessageContaining("pooling=transaction");
            }
        }

        @Test
        void aHandleThatHasReadASequenceGoesOnReadingItsOwnValues() throws SQLException {
            try (PooledDataSource pool = sharing("mariadb");
                    Connection handle = pool.getConnection()) {
                for (int round = 0; round < 2; round++) {
                    String drawn = text(handle, "SELECT NEXT VALUE FOR tickets");
                    assertThat(text(handle, "SELECT PREVIOUS VALUE FOR tickets"))
                            .isEqualTo(drawn);
                    handle.commit();
                }
            }
        }
    }

    @Nested
    class WithItsOwnDriver extends ConformanceSuite {
        WithItsOwnDriver() {
            super(through("mariadb"));
        }
    }

    @Nested
    class WithMySqlsDriver extends ConformanceSuite {
        WithMySqlsDriver() {
            super(through("mysql"));
        }
    }
}

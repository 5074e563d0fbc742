package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.codahale.metrics.MetricRegistry;
import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.PinCause;
import io.fairpool.api.PoolListener;
import io.fairpool.api.Pooling;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.testing.Logs;
import io.fairpool.testing.Postgres;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.PGConnection;

/** When a handle holds the pool's only connection. TransparencyTest shows that its answers are right. */
class TransactionPoolingTest {
    @AutoClose
    private static Postgres.Database database;

    @AutoClose
    private final PooledDataSource pool = TestPools.on(database, 1);

    @AutoClose
    private final Logs logs = new Logs();

    private final List<PinCause> pins = new CopyOnWriteArrayList<>();

    @BeforeAll
    static void createTables() {
        database = Postgres.newDatabase();
        database.execute("CREATE TABLE item (id serial, name text)", "CREATE SCHEMA tenant");
    }

    @BeforeEach
    void configure() {
        pool.setPooling(Pooling.TRANSACTION);
        pool.setShutdownTimeout(Duration.ZERO);
        pool.addListener(new PoolListener() {
            @Override
            public void onPin(PinCause cause) {
                pins.add(cause);
            }
        });
    }

    @Test
    void theLoanLastsFromTheFirstStatementToTheEndOfTheTransaction() throws SQLException {
        try (Connection handle = pool.getConnection()) {
            handle.setAutoCommit(false);
            assertThat(loans()).isZero();
            Sql.execute(handle, "INSERT INTO item (name) VALUES ('tea')");
            assertThat(loans()).isOne();
            handle.commit();
            assertThat(loans()).isZero();
            assertThat(pool.snapshot().handles()).isOne();
        }
        assertThat(pool.snapshot().handles()).isZero();
    }

    @Test
    void anOpenStatementKeepsTheLoanAndLeadsBackToTheHandle() throws SQLException {
        try (Connection handle = pool.getConnection()) {
            Statement statement = handle.createStatement();
            statement.closeOnCompletion();
            try (ResultSet rows = statement.executeQuery("SELECT 1")) {
                assertThat(rows.getStatement().getConnection()).isSameAs(handle);
                assertThat(loans()).isOne();
            }
            assertThat(loans()).isZero();
        }
    }

    @Test
    void settingsNeedNoConnectionAndFollowTheHandle() throws SQLException {
        try (Connection handle = pool.getConnection()) {
            try (Connection holder = holdTheConnection()) {
                handle.setSchema("tenant");
                handle.setReadOnly(true);
                handle.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                handle.setClientInfo("ApplicationName", "reports");
                handle.setNetworkTimeout(Runnable::run, 70_000);
                handle.setHoldability(ResultSet.HOLD_CURSORS_OVER_COMMIT);
                handle.setAutoCommit(false);
                handle.commit();
                handle.clearWarnings();
                assertThat((Throwable) handle.getWarnings()).isNull();
                assertThat(handle.isReadOnly()).isTrue();
                assertThat(holder.isReadOnly()).isFalse();
            }
            String view = "SELECT concat_ws(' ', current_schema, current_setting('transaction_isolation'),"
                    + " current_setting('transaction_read_only'), current_setting('application_name'))";
            for (int transaction = 0; transaction < 3; transaction++) {
                assertThat(Sql.text(handle, view)).isEqualTo("tenant serializable on reports");
                assertThat(handle.getNetworkTimeout()).isEqualTo(70_000);
                handle.rollback();
                assertThat(Sql.text(pool, view)).isEqualTo("public read committed off PostgreSQL JDBC Driver");
            }
        }
    }

    @Test
    void theFirstStatementWaitsInTheQueueWithTheHandlesDeadline() throws Exception {
        try (Connection patient = pool.getConnection();
                Connection hurried = pool.getConnection(Duration.ofMillis(50))) {
            var query = new FutureTask<>(() -> Sql.text(patient, "SELECT 1"));
            try (Connection holder = holdTheConnection()) {
                assertThatThrownBy(hurried::createStatement).isInstanceOf(AcquireTimeoutException.class);
                new Thread(query).start();
                await().until(() -> pool.snapshot().waiting() == 1);
                holder.commit();
                assertThat(query.get()).isEqualTo("1");
            }
            assertThat(Sql.text(hurried, "SELECT 2"))
                    .as("usable after its timeout")
                    .isEqualTo("2");
        }
    }

    @Test
    void aHandleThatIsClosedWhileItWaitsPassesTheConnectionOn() throws Exception {
        Connection handle = pool.getConnection();
        var query = new FutureTask<>(() -> Sql.text(handle, "SELECT 1"));
        try (Connection holder = holdTheConnection()) {
            new Thread(query).start();
            await().until(() -> pool.snapshot().waiting() == 1);
            handle.close();
            holder.commit();
        }
        assertThatThrownBy(query::get).hasMessageContaining("is closed");
        assertThat(loans()).isZero();
    }

    @Test
    void aFuturesHandleKeepsItsConnectionUntilItIsClosed() throws Exception {
        CompletableFuture<Connection> future;
        try (Connection holder = holdTheConnection()) {
            future = pool.getConnectionAsync();
            assertThat(future).isNotDone();
            holder.commit();
        }
        try (Connection handle = future.get()) {
            handle.setReadOnly(true);
            assertThat(loans()).isOne();
            Sql.execute(handle, "SELECT 1");
            assertThat(loans()).isOne();
        }
        assertThat(loans()).isZero();
        assertThat(pins).isEmpty();
    }

    @Test
    void futuresOnFewThreadsAreAllServed() throws Exception {
        pool.setMaxSize(4);
        ExecutorService threads = Executors.newFixedThreadPool(4);
        try {
            List<CompletableFuture<String>> requests = Stream.generate(() ->
                            pool.getConnectionAsync(threads).thenApplyAsync(TransactionPoolingTest::readTwice, threads))
                    .limit(40)
                    .toList();
            assertThat(requests).allSatisfy(request -> assertThat(request.get()).isEqualTo("12"));
        } finally {
            threads.shutdownNow();
        }
    }

    private static String readTwice(Connection connection) {
        try (connection) {
            return Sql.text(connection, "SELECT 1") + Sql.text(connection, "SELECT 2");
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Test
    void aHooksSchemaFollowsItsHandleAndHoldsNoConnection() throws Exception {
        ThreadLocal<String> tenant = ThreadLocal.withInitial(() -> "public");
        pool.setBorrowHook(connection -> connection.setSchema(tenant.get()));
        tenant.set("tenant");
        try (Connection handle = pool.getConnection()) {
            tenant.remove();
            assertThat(loans()).isZero();
            assertThat(Sql.text(pool, "SELECT current_schema")).isEqualTo("public");
            assertThat(Background.start(() -> Sql.text(handle, "SELECT current_schema"))
                            .get())
                    .isEqualTo("tenant");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SETTING         | SET app.name = 'x'                          | SELECT count(nullif(current_setting('app.name', true), ''))
            TEMPORARY_TABLE | CREATE TEMP TABLE t (a int)                 | SELECT count(to_regclass('t'))
            SESSION_LOCK    | SELECT pg_advisory_lock(1)                  | SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
            PREPARE         | PREPARE p AS SELECT 1                       | SELECT count(*) FROM pg_prepared_statements WHERE from_sql
            CURSOR          | DECLARE c CURSOR WITH HOLD FOR SELECT 1     | SELECT count(*) FROM pg_cursors WHERE is_holdable
            PROCEDURE       | DO 'BEGIN CREATE TEMP TABLE t (a int); END' | SELECT count(to_regclass('t'))
            """)
    void stateInTheSessionPinsItAndIsGoneForTheNextBorrower(PinCause cause, String sql, String count)
            throws SQLException {
        try (Connection handle = pool.getConnection()) {
            Sql.execute(handle, sql);
            assertThat(loans()).isOne();
            assertThat(Sql.text(handle, count)).isEqualTo("1");
        }
        assertThat(pins).containsExactly(cause);
        assertThat(Sql.text(pool, count)).isEqualTo("0");
    }

    @Test
    void whatEndsWithTheTransactionDoesNotPin() throws SQLException {
        try (Connection handle = pool.getConnection()) {
            handle.setAutoCommit(false);
            Sql.execute(
                    handle,
                    "SET LOCAL app.name = 'x'",
                    "SELECT pg_advisory_xact_lock(1)",
                    "CREATE TEMP TABLE t (a int) ON COMMIT DROP");
            handle.commit();
            assertThat(loans()).isZero();
        }
        assertThat(pins).isEmpty();
    }

    @Test
    void listenWorksAndIsCountedAndLoggedOnce() throws SQLException {
        var metrics = new MetricRegistry();
        pool.setName("shop");
        pool.setMetricRegistry(metrics);
        for (int round = 0; round < 2; round++) {
            try (Connection handle = pool.getConnection()) {
                Sql.execute(handle, "LISTEN news");
                database.execute("NOTIFY news, 'hello'");
                assertThat(handle.unwrap(PGConnection.class).getNotifications(30_000))
                        .singleElement()
                        .satisfies(news -> assertThat(news.getParameter()).isEqualTo("hello"));
                assertThat(metrics.getGauges().get("shop.pool.handles").getValue())
                        .isEqualTo(1);
            }
        }
        assertThat(metrics.meter("shop.pool.pins.listen").getCount()).isEqualTo(2);
        await().untilAsserted(() -> assertThat(logs.text()).containsOnlyOnce("(LISTEN: LISTEN news)"));
    }

    @Test
    void aLargeObjectPinsAndOutlivesItsStatement() throws SQLException {
        try (Connection handle = pool.getConnection()) {
            handle.setAutoCommit(false);
            Blob blob;
            try (Statement statement = handle.createStatement();
                    ResultSet row = statement.executeQuery("SELECT lo_from_bytea(0, 'abc')")) {
                row.next();
                blob = row.getBlob(1);
            }
            handle.commit();
            assertThat(blob.getBytes(1, 3)).asString().isEqualTo("abc");
        }
        assertThat(pins).containsExactly(PinCause.LARGE_OBJECT);
    }

    @Test
    void aWriteUnderAutoCommitKeepsTheLoanForItsKey() throws SQLException {
        try (Connection handle = pool.getConnection()) {
            String key = Sql.text(handle, "INSERT INTO item (name) VALUES ('tea') RETURNING id");
            assertThat(loans()).isOne();
            assertThat(Sql.text(handle, "SELECT lastval()")).isEqualTo(key);
        }
    }

    @Test
    void anotherBorrowersKeyIsNeverGiven() throws SQLException {
        try (Connection handle = pool.getConnection()) {
            handle.setAutoCommit(false);
            Sql.execute(handle, "INSERT INTO item (name) VALUES ('mine')");
            handle.commit();
            Sql.text(pool, "INSERT INTO item (name) VALUES ('theirs') RETURNING id");

            Sql.execute(handle, "UPDATE item SET name = name");
            assertThatThrownBy(() -> Sql.text(handle, "SELECT lastval()")).hasMessageContaining("pooling=transaction");

            Sql.execute(handle, "INSERT INTO item VALUES (-1, 'no key')");
            assertThatThrownBy(() -> Sql.text(handle, "SELECT lastval()")).hasMessageContaining("not yet defined");
        }
    }

    @Test
    void metadataHoldsAConnectionOnlyWhileItsRowsAreOpen() throws SQLException {
        try (Connection handle = pool.getConnection()) {
            DatabaseMetaData metaData = handle.getMetaData();
            assertThat(metaData.getDatabaseProductName()).isEqualTo("PostgreSQL");
            assertThat(loans()).isZero();
            try (ResultSet tables = metaData.getTables(null, null, "item", null)) {
                assertThat(tables.next()).isTrue();
                assertThat(loans()).isOne();
            }
            assertThat(loans()).isZero();
            assertThat(metaData.getConnection()).isSameAs(handle);
        }
    }

    @Test
    void aResultsMetadataSaysWhyItCanNoLongerAskTheServer() throws SQLException {
        try (Connection handle = pool.getConnection()) {
            ResultSetMetaData columns;
            try (PreparedStatement statement = handle.prepareStatement("SELECT id FROM item")) {
                columns = statement.executeQuery().getMetaData();
            }
            assertThat(columns.getColumnLabel(1)).isEqualTo("id");
            assertThatThrownBy(() -> columns.isNullable(1)).hasMessageContaining("pooling=transaction");
        }
    }

    @Test
    void aWarningFromTheCommitOutlivesTheLoan() throws SQLException {
        database.execute(
                "CREATE TABLE noisy (a int)",
                "CREATE FUNCTION warn() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE WARNING ''late''; RETURN NULL; END'",
                "CREATE CONSTRAINT TRIGGER late AFTER INSERT ON noisy INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION warn()");
        try (Connection handle = pool.getConnection()) {
            handle.setAutoCommit(false);
            Sql.execute(handle, "INSERT INTO noisy VALUES (1)");
            handle.commit();
            assertThat(loans()).isZero();
            assertThat((Throwable) handle.getWarnings()).hasMessage("late");
        }
    }

    @Test
    void resetSqlRunsOnlyAfterAPin() throws SQLException {
        database.execute("CREATE SEQUENCE resets");
        pool.setResetSql("SELECT nextval('resets')");
        try (Connection handle = pool.getConnection()) {
            String before = database.text("SELECT nextval('resets')");
            Sql.execute(handle, "SELECT 1");
            Sql.text(pool, "SELECT pg_backend_pid()");
            assertThat(database.number("SELECT last_value FROM resets")).isEqualTo(Integer.parseInt(before) + 1);
        }
    }

    @Test
    void maxLoanTimeEndsALongTransactionAndSparesAnIdleHandle() throws SQLException {
        try (Connection idle = pool.getConnection();
                Connection slow = holdTheConnection()) {
            pool.setMaxLoanTime(Duration.ofMillis(250));
            await().until(() -> loans() == 0);
            pool.setMaxLoanTime(Duration.ofHours(1));

            assertThatThrownBy(slow::commit).hasMessageContaining("maxLoanTime");
            assertThat(slow.isClosed()).isTrue();
            assertThatThrownBy(slow::createStatement).hasMessageContaining("maxLoanTime");
            assertThat(Sql.text(idle, "SELECT 1")).isEqualTo("1");
        }
    }

    @Test
    void shutdownDoesNotWaitForAHandleWithoutAConnection() throws SQLException {
        pool.setShutdownTimeout(Duration.ofHours(1));
        try (Connection handle = pool.getConnection()) {
            pool.close();
            assertThatThrownBy(handle::createStatement).hasMessageContaining("is closed");
            assertThat(handle.isClosed()).isTrue();
        }
    }

    @Test
    void evictingAHandleReplacesItsConnectionAndLeavesItUsable() throws SQLException {
        try (Connection handle = holdTheConnection()) {
            long first = pool.snapshot().loans().get(0).serverProcessId().orElseThrow();
            pool.evict(handle);
            handle.commit();
            assertThat(Sql.text(handle, "SELECT pg_backend_pid()")).isNotEqualTo(String.valueOf(first));
        }
    }

    @Test
    void theFirstGetConnectionStillReportsAFailedStart() {
        pool.setUrl(database.url() + "_missing");
        assertThatThrownBy(pool::getConnection).hasMessageContaining("does not exist");
    }

    @Test
    void onAnotherDatabaseHandlesStayPinnedAndThatIsLoggedOnce() throws SQLException {
        try (PooledDataSource h2 = TestPools.on("jdbc:h2:mem:pinned", 2, Clock.SYSTEM)) {
            h2.setPooling(Pooling.TRANSACTION);
            List<Connection> handles = TestPools.borrow(h2, 2);
            Sql.execute(handles.get(0), "SELECT 1");
            assertThat(h2.snapshot().active()).isEqualTo(2);
            assertThat(h2.snapshot().handles()).isEqualTo(2);
            TestPools.closeAll(handles);
            await().untilAsserted(() -> assertThat(logs.text()).containsOnlyOnce("Every handle stays pinned"));
        }
    }

    private Connection holdTheConnection() throws SQLException {
        Connection handle = pool.getConnection();
        handle.setAutoCommit(false);
        Sql.execute(handle, "SELECT 1");
        return handle;
    }

    private int loans() {
        return pool.snapshot().active();
    }
}

package io.fairpool.servers;

import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.testing.Postgres;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What one borrower leaves in a PostgreSQL session, and what the next one finds. */
class PostgresSessionStateTest {
    private static final String PID = "SELECT pg_backend_pid()";

    @AutoClose
    private static final Postgres.Database DATABASE = Postgres.newDatabase();

    @AutoClose
    private final PooledDataSource pool = TestPools.on(DATABASE, 1);

    @BeforeAll
    static void createSchemas() {
        DATABASE.execute(
                "CREATE TABLE items (id int)",
                "CREATE SCHEMA shared",
                "CREATE SCHEMA tenant_a",
                "CREATE SCHEMA tenant_b",
                "ALTER ROLE postgres IN DATABASE " + DATABASE.name() + " SET search_path = shared, public");
    }

    @BeforeEach
    void awaitTheEndOfEarlierSessions() {
        await().until(() -> DATABASE.backends() == 0);
    }

    @ParameterizedTest(name = "failed={0}")
    @ValueSource(booleans = {false, true})
    void aTransactionOpenedInSqlEndsOnTheServerAtReturn(boolean failed) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            execute(connection, "SELECT 1; BEGIN", "INSERT INTO items VALUES (1)");
            if (failed) {
                assertThrows(SQLException.class, () -> execute(connection, "SELECT 1 / 0"));
            }
        }
        assertThat(DATABASE.backendStates()).containsExactly("idle");
        assertThat(text(pool, "SELECT count(*) FROM items")).isEqualTo("0");
    }

    @ParameterizedTest(name = "typed={0}")
    @ValueSource(booleans = {false, true})
    void workIsRolledBackAfterAWrappingDriverHasSwappedSessions(boolean typed) throws SQLException {
        try (Connection first = DATABASE.connect();
                Connection second = DATABASE.connect()) {
            Connection[] session = {first};
            Connection wrapper = forwarding(Connection.class, (method, args) -> method.invoke(session[0], args));
            pool.setDataSource(forwarding(DataSource.class, (method, args) -> wrapper));
            try (Connection connection = pool.getConnection()) {
                session[0] = second;
                connection.setAutoCommit(typed);
                execute(connection, typed ? "BEGIN" : "SELECT 1", "INSERT INTO items VALUES (1)");
            }
            assertThat(text(pool, "SELECT count(*) FROM items")).isEqualTo("0");
        }
    }

    private interface Forward {
        Object call(Method method, Object[] arguments) throws ReflectiveOperationException;
    }

    private <T> T forwarding(Class<T> type, Forward forward) {
        return type.cast(Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {type},
                (proxy, method, args) -> method.getDeclaringClass() == Object.class
                        ? method.invoke(forward, args)
                        : forward.call(method, args)));
    }

    @Test
    void aReadOnlyPoolStaysReadOnlyAfterDiscardAll() throws SQLException {
        pool.addDriverProperty("readOnlyMode", "always");
        pool.setReadOnly(true);
        pool.setResetSql("DISCARD ALL");
        for (int loan = 0; loan < 2; loan++) {
            assertThat(text(pool, "SHOW transaction_read_only")).isEqualTo("on");
        }
    }

    @Test
    void aSetterAfterTheWorkDoesNotHideIt() throws SQLException {
        pool.setAutoCommit(false);
        try (Connection connection = pool.getConnection()) {
            execute(connection, "INSERT INTO items VALUES (1)");
            assertThrows(SQLException.class, () -> connection.setReadOnly(false));
        }
        assertThat(DATABASE.backendStates()).containsExactly("idle");
        assertThat(text(pool, "SELECT count(*) FROM items")).isEqualTo("0");
    }

    @Test
    void thePoolsOwnSqlLeavesNoTransactionOpen() throws SQLException {
        pool.setAutoCommit(false);
        pool.setValidationSql("SELECT 1");
        pool.setValidateAfter(Duration.ZERO);
        pool.setInitSql("SET lock_timeout = '7s'");
        pool.setSchema("tenant_b");
        try (Connection connection = pool.getConnection()) {
            assertThat(DATABASE.backendStates()).containsExactly("idle");
            connection.setSchema("tenant_a");
            connection.commit();
        }
        assertThat(DATABASE.backendStates()).containsExactly("idle");
        try (Connection connection = pool.getConnection()) {
            assertThat(DATABASE.backendStates()).containsExactly("idle");
            connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            assertThat(connection.getSchema()).isEqualTo("tenant_b");
            assertThat(text(connection, "SHOW lock_timeout")).isEqualTo("7s");
        }
    }

    @ParameterizedTest(name = "autoCommit={0}, schema={1}, initSql={2}")
    @CsvSource(delimiter = '|', textBlock = """
            true  |          |                                    | shared, public
            false |          |                                    | shared, public
            true  | tenant_b |                                    | tenant_b
            false | tenant_b |                                    | tenant_b
            false |          | SET search_path = tenant_b, shared | tenant_b, shared
            """)
    void theWholeSearchPathIsPutBack(boolean autoCommit, String schema, String initSql, String path)
            throws SQLException {
        pool.setAutoCommit(autoCommit);
        pool.setSchema(schema);
        pool.setInitSql(initSql);
        String backend = text(pool, PID);
        // The second is the path's own first entry, which still cuts off the rest.
        for (String chosen : List.of("tenant_a", "shared")) {
            try (Connection connection = pool.getConnection()) {
                connection.setSchema(chosen);
                if (!autoCommit) {
                    connection.commit();
                }
            }
            try (Connection connection = pool.getConnection()) {
                assertThat(text(connection, "SHOW search_path")).isEqualTo(path);
                if (!autoCommit) {
                    connection.rollback();
                    assertThat(text(connection, "SHOW search_path")).isEqualTo(path);
                }
            }
        }
        assertThat(text(pool, PID)).isEqualTo(backend);
    }

    @Test
    void settingsReturnToThePoolsValuesRatherThanTheDrivers() throws SQLException {
        pool.setReadOnly(true);
        pool.setTransactionIsolation("TRANSACTION_REPEATABLE_READ");
        pool.setNetworkTimeout(Duration.ofSeconds(40));
        pool.addDriverProperty("ApplicationName", "shop");
        try (Connection connection = pool.getConnection()) {
            connection.setReadOnly(false);
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            connection.setNetworkTimeout(Runnable::run, 0);
            connection.setClientInfo("ApplicationName", "changed");
            connection.setClientInfo("Unknown", "pgjdbc warns of this");
            assertThat((Throwable) connection.getWarnings()).isNotNull();
        }
        try (Connection connection = pool.getConnection()) {
            assertThat((Throwable) connection.getWarnings()).isNull();
            assertThat(connection.isReadOnly()).isTrue();
            assertThat(connection.getNetworkTimeout()).isEqualTo(40_000);
            assertThat(text(connection, "SHOW transaction_isolation")).isEqualTo("repeatable read");
            assertThat(text(connection, "SHOW application_name")).isEqualTo("shop");
        }
    }

    @ParameterizedTest(name = "autoCommit={0}")
    @ValueSource(booleans = {true, false})
    void resetSqlClearsServerSideStateAndTheConfiguredStateHoldsAgain(boolean autoCommit) throws SQLException {
        pool.setAutoCommit(autoCommit);
        pool.setResetSql("DISCARD ALL");
        pool.setInitSql("SET lock_timeout = '7s'");
        pool.setSchema("tenant_b");
        pool.setTransactionIsolation("TRANSACTION_REPEATABLE_READ");
        pool.addDriverProperty("ApplicationName", "shop");

        String backend = leaveServerSideState();

        assertThat(lockIsFree()).isTrue();
        assertThat(DATABASE.backendStates()).containsExactly("idle");
        try (Connection connection = pool.getConnection()) {
            assertThat(text(connection, PID)).isEqualTo(backend);
            assertThat(serverSideState(connection)).containsExactly("0", Postgres.USER, null);
            assertThat(text(connection, "SHOW lock_timeout")).isEqualTo("7s");
            assertThat(text(connection, "SHOW search_path")).isEqualTo("tenant_b");
            assertThat(text(connection, "SHOW transaction_isolation")).isEqualTo("repeatable read");
            assertThat(text(connection, "SHOW application_name")).isEqualTo("shop");
        }
    }

    @Test
    void withoutCleanSessionServerSideStateSurvives() throws SQLException {
        pool.setCleanSession(false);
        leaveServerSideState();

        assertThat(lockIsFree()).isFalse();
        try (Connection connection = pool.getConnection()) {
            assertThat(serverSideState(connection)).containsExactly("9s", "pg_monitor", "scratch");
        }
    }

    @Test
    void everyConnectionHasTheConfiguredSettingsAndNoneOfThePoolsOwnTimeouts() throws SQLException {
        pool.setMaxSize(5);
        pool.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
        pool.setValidateAfter(Duration.ZERO);
        List<String> whenNew = assertAllAreAsConfigured();
        assertThat(assertAllAreAsConfigured()).as("after a check").hasSameElementsAs(whenNew);
        pool.renew();
        assertThat(assertAllAreAsConfigured()).as("after renewal").doesNotContainAnyElementsOf(whenNew);
    }

    @ParameterizedTest
    @CsvSource({"postgresql, '', 0", "yugabytedb, '', 0", "postgresql, ?socketTimeout=77, 77000"})
    void theBoundOnTheLoginIsNotLeftOnALentConnection(String driver, String parameters, int timeout)
            throws SQLException {
        pool.setUrl(DATABASE.url().replace("postgresql", driver) + parameters);
        try (Connection connection = pool.getConnection()) {
            assertThat(connection.getNetworkTimeout()).isEqualTo(timeout);
        }
    }

    private List<String> assertAllAreAsConfigured() throws SQLException {
        List<Connection> all = TestPools.borrow(pool, 5);
        List<String> backends = new ArrayList<>();
        for (Connection connection : all) {
            assertThat(connection.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
            assertThat(connection.getNetworkTimeout()).isZero();
            backends.add(text(connection, PID));
        }
        TestPools.closeAll(all);
        return backends;
    }

    private String leaveServerSideState() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(true);
            execute(
                    connection,
                    "SET statement_timeout = '9s'",
                    "SET ROLE pg_monitor",
                    "SELECT pg_advisory_lock(1)",
                    "CREATE TEMP TABLE scratch (id int)");
            return text(connection, PID);
        }
    }

    private static List<String> serverSideState(Connection connection) throws SQLException {
        return Arrays.asList(
                text(connection, "SHOW statement_timeout"),
                text(connection, "SELECT current_user"),
                text(connection, "SELECT to_regclass('scratch')"));
    }

    private static boolean lockIsFree() {
        return DATABASE.text("SELECT pg_try_advisory_xact_lock(1)").equals("t");
    }
}

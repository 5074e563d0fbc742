package io.fairpool.servers;

import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.ManualClock;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.Relay;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import javax.sql.PooledConnection;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.ds.PGConnectionPoolDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** What comes of faults in the server and the network. {@link FaultTimesTest} measures how long it takes. */
class PostgresFaultsTest {
    private static final String PID = "SELECT pg_backend_pid()";

    @AutoClose
    private final Postgres.Database database = Postgres.newDatabase();

    @AutoClose
    private final Relay relay = new Relay(database.port());

    @Test
    void killingEveryBackendCostsOneRequestAndThePoolFillsAgain() throws SQLException {
        try (PooledDataSource pool = TestPools.on(database, 10)) {
            pool.setValidateAfter(Duration.ofHours(1)); // Only the failure can tell the pool.
            Sql.askAll(pool, PID);
            database.terminateBackends();

            assertThat(Sql.failuresOf(20, pool, PID))
                    .extracting(SQLException::getSQLState)
                    .containsExactly("57P01");
            await().until(() -> database.backends() == 10 && pool.snapshot().idle() == 10);
        }
    }

    /** An XA connection's handle is such a wrapper, and a transaction's timeout may close it at any moment. */
    @Test
    void aWrapperThatClosesUnderItsBorrowerGivesAnSqlException() throws SQLException {
        var vendor = new PGConnectionPoolDataSource();
        vendor.setUrl(database.url() + "?user=" + Postgres.USER);
        PooledConnection physical = vendor.getPooledConnection();
        Connection wrapper = physical.getConnection();
        try (var pool = new PooledDataSource()) {
            pool.setDataSource(new SingleConnectionDataSource(wrapper, false));
            pool.setMaxSize(1);
            try (Connection connection = pool.getConnection()) {
                connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                connection.setAutoCommit(false);
                Statement statement = connection.createStatement();
                statement.execute(PID);

                wrapper.close();

                assertThrows(SQLException.class, () -> statement.execute(PID));
                assertThrows(SQLException.class, connection::commit);
            }
        } finally {
            physical.close();
        }
    }

    @Test
    void killingEveryBackendCostsNothingAfterASecondIdle() throws SQLException {
        var clock = new ManualClock();
        try (PooledDataSource pool = TestPools.on(database.url(), 10, clock)) {
            pool.setUsername(Postgres.USER);
            Sql.askAll(pool, PID);
            database.terminateBackends();
            clock.advance(Duration.ofSeconds(1));

            assertThat(Sql.failuresOf(20, pool, PID)).isEmpty();
        }
    }

    @Test
    void aCallerWaitsOutARestartAndThePoolFillsAgain() throws SQLException {
        try (Postgres server = Postgres.start();
                PooledDataSource pool = TestPools.on(server.database(), 4)) {
            for (Runnable outage : List.<Runnable>of(server::stop, server::crash)) {
                pool.setValidateAfter(Duration.ZERO);
                Sql.askAll(pool, PID);
                outage.run();
                Borrower waiter = Borrower.queuedOn(pool);
                await().until(() -> pool.snapshot().connectFailure().isPresent());

                server.restart();

                try (Connection connection = waiter.connection()) {
                    assertThat(text(connection, "SELECT 1")).isEqualTo("1");
                }
                await().until(() -> server.database().backends() == 4);
            }
        }
    }

    @Test
    void aConnectionThatAFirewallForgotIsReplacedAndNeverLentAgain() throws SQLException {
        try (PooledDataSource pool = throughRelay(1)) {
            String forgotten = text(pool, PID);
            pool.setAcquireTimeout(Duration.ofMillis(500));
            pool.setValidationTimeout(Duration.ofHours(1)); // So the driver's own timeout is no help.
            relay.healLeavingOldSocketsDead();

            await().until(() -> Sql.serves(pool));
            pool.setAcquireTimeout(Duration.ofSeconds(30));
            assertThat(text(pool, PID)).isNotEqualTo(forgotten);
        }
    }

    @ParameterizedTest(name = "acquireTimeout={0}ms")
    @ValueSource(ints = {250, 500})
    void inABlackHoleCallersTimeOutAndAfterItAreServed(int timeout) throws SQLException {
        try (PooledDataSource pool = throughRelay(4)) {
            Sql.askAll(pool, PID);
            pool.setAcquireTimeout(Duration.ofMillis(timeout));
            relay.freeze();
            assertThat((Throwable) Borrower.on(pool).failure()).isInstanceOf(AcquireTimeoutException.class);
            assertThat((Throwable) Borrower.on(pool).failure()).isInstanceOf(AcquireTimeoutException.class);

            relay.healLeavingOldSocketsDead();

            await().until(() -> Sql.serves(pool));
            pool.setAcquireTimeout(Duration.ofSeconds(30));
            assertThat(Sql.askAll(pool, PID)).hasSize(4).doesNotHaveDuplicates();
            relay.close(); // Or the pool's close would wait a while for the calls that hang.
        }
    }

    @Test
    void atTheDefaultTimeoutACallerWaitsOutABlackHole() throws SQLException {
        try (PooledDataSource pool = throughRelay(4)) {
            Sql.askAll(pool, PID);
            int before = relay.accepted();
            relay.freeze();
            Borrower waiter = Borrower.queuedOn(pool);
            await("a connect that is lost too").until(() -> relay.accepted() > before);

            relay.healLeavingOldSocketsDead();

            try (Connection connection = waiter.connection()) {
                assertThat(text(connection, "SELECT 1")).isEqualTo("1");
            }
            relay.close();
        }
    }

    @Test
    void aLoginSlowerThanAnyCallerWaitsIsStillReached() {
        relay.delayLogins(Duration.ofMillis(1500));
        try (PooledDataSource pool = throughRelay(2)) {
            pool.setAcquireTimeout(Duration.ofMillis(250));
            assertThrows(SQLException.class, pool::getConnection);

            await().until(() -> Sql.serves(pool));
            relay.close();
        }
    }

    @Test
    void aRoleAllowedFewerConnectionsThanMaxSizeServesEveryone() throws Exception {
        String role = "limited_" + database.name();
        database.execute("CREATE USER " + role + " CONNECTION LIMIT 3");
        try (PooledDataSource pool = TestPools.on(database, 10)) {
            pool.setUsername(role);
            pool.start();
            await().until(() -> pool.snapshot()
                    .connectFailure()
                    .filter(e -> "53300".equals(e.getSQLState()))
                    .isPresent());

            assertThat(Background.together(12, () -> Sql.failuresOf(10, pool, "SELECT pg_sleep(0.002)")))
                    .allMatch(List::isEmpty);
            await().until(() -> pool.snapshot().total() == 3);

            database.execute("ALTER USER " + role + " CONNECTION LIMIT -1");
            assertThat(Sql.askAll(pool, PID)).hasSize(10).doesNotHaveDuplicates();
        }
    }

    @Test
    void shutdownFailsWaitersAtOnceAndLetsABorrowerCommit() throws Exception {
        database.execute("CREATE TABLE items (id int)");
        PooledDataSource pool = TestPools.on(database, 1);
        pool.setShutdownTimeout(Duration.ofMinutes(10));
        Connection finishing = pool.getConnection();
        finishing.setAutoCommit(false);
        execute(finishing, "INSERT INTO items VALUES (1)");
        Borrower waiter = Borrower.queuedOn(pool);

        Background<?> closing = Background.start(Executors.callable(pool::close));
        assertThat((Throwable) waiter.failure()).hasMessageContaining("closed");
        finishing.commit();
        finishing.close();
        closing.get();

        assertThat(database.column("SELECT id FROM items")).containsExactly("1");
        await().until(() -> database.backends() == 0);
    }

    @Test
    void shutdownCancelsEvenACommitOnTheServer() throws Exception {
        database.execute(
                "CREATE TABLE items (id int)",
                "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); END'",
                "CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON items INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION dawdle()");
        PooledDataSource pool = TestPools.on(database, 1);
        pool.setShutdownTimeout(Duration.ofMillis(50));
        Connection connection = pool.getConnection();
        connection.setAutoCommit(false);
        execute(connection, "INSERT INTO items VALUES (1)");
        Background<?> commit = Background.start(() -> {
            connection.commit();
            return null;
        });
        await().until(() -> database.backendStates().contains("active"));

        pool.close();

        assertThat(commit.failure()).isInstanceOf(SQLException.class);
        await("the end of the backend, which a mere abort leaves asleep").until(() -> database.backends() == 0);
    }

    @ParameterizedTest(name = "byShutdown={0}")
    @ValueSource(booleans = {true, false})
    void aQueryStuckInABlackHoleIsFreedThoughItsCancelIsStuckToo(boolean byShutdown) throws Exception {
        try (PooledDataSource pool = throughRelay(1)) {
            pool.addDriverProperty("cancelSignalTimeout", 600);
            pool.setShutdownTimeout(Duration.ofMillis(50));
            Connection connection = pool.getConnection();
            relay.freeze();
            Background<?> query = Background.start(() -> text(connection, PID));
            await().until(() -> query.isIn("receiveChar"));

            AutoCloseable ending = byShutdown ? pool : () -> connection.abort(Runnable::run);
            ending.close();

            assertThat(query.failure()).isInstanceOf(SQLException.class);
            relay.close();
        }
    }

    /** It checks every loan, as any pool does once its connections have been idle for a moment. */
    private PooledDataSource throughRelay(int maxSize) {
        PooledDataSource pool = TestPools.onPostgres(database.urlAt(relay.port()), maxSize);
        pool.setValidateAfter(Duration.ZERO);
        return pool;
    }
}

package io.fairpool.internal.fleet;

import static io.fairpool.TestPools.borrow;
import static io.fairpool.internal.fleet.Fleets.ask;
import static io.fairpool.internal.fleet.Fleets.locks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.Credentials;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Logs;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.SkippingClock;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Calls that hang, connects that fail and callers who may not queue must starve no pool, nor break the cap. */
class FleetStarvationTest extends FleetFixture {
    private final String role = "fleet_" + database.name();

    /** Its {@code join} ignores interrupts, as a read from a socket does. */
    private final CompletableFuture<Void> hang = new CompletableFuture<>();

    @AfterEach
    void endTheHang() {
        hang.complete(null);
    }

    private void terminateControlConnections() {
        database.column("SELECT pg_terminate_backend(pid, 10000) FROM " + locks(LockLayout.MEMBER));
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(
                Proxy.newProxyInstance(FleetStarvationTest.class.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private static DataSource vendor(Callable<Connection> login) {
        return proxy(DataSource.class, (self, method, arguments) -> switch (method.getName()) {
            case "getConnection" -> login.call();
            case "equals", "hashCode", "toString" -> method.invoke(login, arguments);
            default -> throw new UnsupportedOperationException(method.getName());
        });
    }

    @Test
    void aJoinThatHangsMakesWayForAnotherAndIsClosedIfItEverEnds() throws SQLException {
        var logins = new AtomicInteger();
        var late = new CompletableFuture<Connection>();
        var clock = new SkippingClock();
        var pool = fleets.pool(clock, "a", database.url(), 2);
        pool.setDataSource(vendor(() -> {
            if (logins.getAndIncrement() > 0) {
                return database.connect();
            }
            clock.skip(Duration.ofMillis(ControlConnection.NETWORK_TIMEOUT_MILLIS));
            hang.join();
            late.complete(database.connect());
            return late.join();
        }));

        assertThat(ask(Borrower.on(pool).connection(), "SELECT 1")).isEqualTo("1");
        var control = holders(LockLayout.MEMBER);

        hang.complete(null);
        await().until(() -> late.isDone() && late.join().isClosed());
        await().until(() -> holders(LockLayout.MEMBER).equals(control));
    }

    @Test
    void aRejoinThatHangsInTheProviderMakesWayForAnother() throws SQLException {
        var hangsNext = new AtomicBoolean();
        var pool = pool("a", 1);
        pool.setCredentialsProvider(() -> {
            if (hangsNext.getAndSet(false)) {
                hang.join();
            }
            return new Credentials(Postgres.USER, null);
        });
        pool.start();

        hangsNext.set(true);
        terminateControlConnections();

        await().until(() -> !hangsNext.get() && holders(LockLayout.TICKET).size() == 1);
    }

    @Test
    void aDriverThatBlocksOnABusyConnectionDoesNotHoldThePoolUp() throws SQLException {
        var opened = new AtomicInteger();
        var busyUpTo = new AtomicInteger();
        var pool = pool("a", 3);
        pool.setDataSource(vendor(() -> {
            Connection real = database.connect();
            int number = opened.incrementAndGet();
            return proxy(Connection.class, (self, method, arguments) -> {
                if (method.getName().equals("isClosed") && number <= busyUpTo.get()) {
                    hang.join();
                }
                try {
                    return method.invoke(real, arguments);
                } catch (InvocationTargetException e) {
                    throw e.getCause();
                }
            });
        }));
        pool.getConnection();

        busyUpTo.set(opened.get());

        assertThat(Borrower.on(pool).connection()).isNotNull();
        assertThat(Borrower.on(pool).connection()).isNotNull();
    }

    @Test
    void aConnectionThatThePoolIsClosingHasNotLostItsSlot() throws SQLException {
        var closing = new AtomicBoolean();
        var pool = pool("a", 3, "minSize=0");
        pool.setDataSource(vendor(() -> {
            Connection real = database.connect();
            return proxy(Connection.class, (self, method, arguments) -> {
                Object result = method.invoke(real, arguments);
                if (closing.get() && method.getName().matches("close|abort")) {
                    hang.join();
                }
                return result;
            });
        }));
        try (var logs = new Logs()) {
            Connection loan = pool.getConnection();
            closing.set(true);
            pool.evict(loan);
            loan.close();
            await().until(() -> holders(LockLayout.SLOT).isEmpty());

            // The log is in order, and this line comes from a later census.
            pool("b", 2).start();
            logs.awaitWarning("a: the pools of fleet shop disagree");

            assertThat(logs.text()).doesNotContain("lost its slot");
        }
    }

    @Test
    void aFullPoolThatWasRefusedARejoinGrowsOnceItsPasswordIsMended() throws SQLException {
        database.createUser(role, "first secret");
        var pool = pool("a", 5, "username=" + role, "password=first secret", "loginBackoff=5m", "maxSize=2");
        borrow(pool, 2);
        try (var logs = new Logs()) {
            database.execute("ALTER ROLE " + role + " PASSWORD 'second secret'");
            terminateControlConnections();
            await().until(() -> logs.text().contains("a was refused a login"));
        }
        pool.setMaxSize(3);
        Borrower third = Borrower.queuedOn(pool);

        pool.setPassword("second secret");

        assertThat(third.connection()).isNotNull();
    }

    @Test
    void aFullPoolThatWasRefusedARejoinIsBackOnceItsPasswordIsMended() throws SQLException {
        database.createUser(role, "first secret");
        var pool = pool("a", 5, "username=" + role, "password=first secret", "loginBackoff=5m", "maxSize=2");
        borrow(pool, 2);
        try (var logs = new Logs()) {
            database.execute("ALTER ROLE " + role + " PASSWORD 'second secret'");
            terminateControlConnections();
            logs.awaitWarning("a was refused a login");

            pool.setPassword("second secret");

            await().until(() ->
                    holders(LockLayout.MEMBER).size() == 1 && logs.text().contains("a can connect again"));
            assertThat(holders(LockLayout.SLOT)).hasSize(2);
        }
    }

    @Test
    void serverProcessesThatAreStuckInAFailedSetUpKeepTheirSlots() throws SQLException {
        database.execute("CREATE TABLE gate ()");
        var pool = pool(
                "a",
                2,
                "initSql=SELECT FROM gate",
                "openTimeout=500ms",
                "maxConnectBackoff=50ms",
                "startTimeout=1m",
                "driver.options=-c client_connection_check_interval=0");
        String stuck = "SELECT count(*)::int FROM pg_locks WHERE NOT granted AND relation = 'gate'::regclass"
                + " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        try (Connection migration = database.connect();
                Statement statement = migration.createStatement()) {
            migration.setAutoCommit(false);
            statement.execute("LOCK TABLE gate");
            Borrower caller = Borrower.on(pool);

            await().during(Duration.ofSeconds(2)).until(() -> database.number(stuck) == 2);
            assertThat(holders(LockLayout.SLOT)).hasSize(2);
            assertThat(holders(LockLayout.TICKET)).hasSize(2);

            migration.commit();
            assertThat(caller.connection()).isNotNull();
        }
    }

    @Test
    void aPoolWhoseCallersMayNotQueueGetsItsTurn() throws Exception {
        var holder = pool("holder", 1);
        Connection loan = holder.getConnection();
        var impatient = pool("impatient", 1, "maxWaiters=0", "startTimeout=-1");
        impatient.start();
        await().until(() ->
                holders(LockLayout.DEMAND).size() == 2 && impatient.snapshot().limit() == 0);
        var traffic = new FutureTask<>(() -> {
            while (!hang.isDone()) {
                ask(holder, "SELECT pg_sleep(0.01)");
            }
            return true;
        });
        new Thread(traffic, "traffic").start();
        loan.close();

        await().ignoreException(AcquireTimeoutException.class)
                .until(() -> ask(impatient, "SELECT 1").equals("1"));

        hang.complete(null);
        assertThat(traffic.get()).isTrue();
    }

    @Test
    void aPoolWhoseConnectsFailLeavesTheSlotsThatItCannotFillToOthers() throws SQLException {
        database.execute("CREATE USER " + role + " CONNECTION LIMIT 2");
        var failing = pool("failing", 10, "username=" + role, "minSize=10", "maxConnectBackoff=50ms");
        failing.getConnection();
        var healthy = pool("healthy", 10, "minSize=10");
        healthy.start();

        await().until(() -> healthy.snapshot().total() == 8);

        database.execute("ALTER ROLE " + role + " CONNECTION LIMIT -1");
        await().until(() -> failing.snapshot().total() == 5);
    }
}

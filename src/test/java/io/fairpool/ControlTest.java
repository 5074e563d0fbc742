package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.CloseReason;
import io.fairpool.api.ConnectionHook;
import io.fairpool.api.Credentials;
import io.fairpool.api.PoolListener;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Rig;
import io.fairpool.testing.StubConnection;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ControlTest extends StubPoolFixture {
    @Test
    void aLargerSizeServesThoseWhoWait() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.getConnection();
        Borrower waiter = Borrower.queuedOn(pool);
        pool.setMaxSize(2);
        assertThat(physical(waiter.connection()).id()).isEqualTo(2);
    }

    @Test
    void aSmallerSizeClosesTheFirstConnectionsThatComeBackAndKeepsTheRest() throws SQLException {
        PooledDataSource pool = pool(3);
        List<Connection> held = TestPools.borrow(pool, 3);
        Borrower waiter = Borrower.queuedOn(pool);
        pool.setMaxSize(1);
        await().until(() -> !pool.snapshot().limitChanges().isEmpty() && clock.sleepers() == 2);
        StubConnection last = physical(held.get(2));

        TestPools.closeAll(held.subList(0, 2));
        await().until(() -> database.live() == 1 || waiter.isDone());
        held.get(2).close();

        assertThat(physical(waiter.connection())).isSameAs(last);
    }

    @Test
    void aNewTimeoutHoldsForTheNextCaller() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.getConnection();
        pool.setAcquireTimeout(Duration.ofMillis(7));
        Borrower waiter = Borrower.queuedOn(pool);
        clock.advance(Duration.ofMillis(7));
        assertThat((Throwable) waiter.failure()).isInstanceOf(AcquireTimeoutException.class);
    }

    @Test
    void newCredentialsEndTheLoginBackOff() throws SQLException {
        database.requireLogin("app", "old");
        PooledDataSource pool = pool(2);
        pool.setMinSize(1);
        pool.setCredentials(new Credentials("app", "old"));
        Connection open = pool.getConnection();
        database.requireLogin("app2", "new");
        Borrower waiter = Borrower.queuedOn(pool);
        await().until(() -> pool.snapshot().connectFailure().isPresent());

        pool.setCredentials(new Credentials("app2", "new"));

        assertThat(waiter.connection().isValid(1)).isTrue();
        assertThat(open.isValid(1)).isTrue();
    }

    @Test
    void theProviderIsPolledDuringTheLoginBackOffWithoutRepeatingTheRefusedLogin() throws SQLException {
        AtomicReference<String> password = new AtomicReference<>("old");
        AtomicInteger asked = new AtomicInteger();
        AtomicInteger failures = new AtomicInteger();
        database.requireLogin("app", "old");
        PooledDataSource pool = pool(1);
        pool.setLoginBackoff(Duration.ofMinutes(5));
        pool.setCredentialsProvider(() -> {
            asked.incrementAndGet();
            return new Credentials("app", password.get());
        });
        pool.addListener(new PoolListener() {
            @Override
            public void onConnectFailure(SQLException failure) {
                failures.incrementAndGet();
            }
        });
        filled(pool, 1);
        database.requireLogin("app", "new");
        pool.renew();

        advanceUntil(Duration.ofMillis(100), () -> asked.get() >= 5);
        assertThat(database.connectAttempts()).isEqualTo(2);
        assertThat(failures).hasValue(1);

        password.set("new");
        assertThat(advanceUntil(Duration.ofMillis(100), () -> pool.snapshot().idle() == 1))
                .isLessThan(Duration.ofMinutes(3));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aProviderThatThrowsOrBlocksOnceCostsOneAttempt(boolean blocks) throws SQLException {
        PooledDataSource pool = filled(pool(1), 1);
        AtomicBoolean first = new AtomicBoolean(true);
        pool.setCredentialsProvider(() -> {
            if (first.getAndSet(false)) {
                new CountDownLatch(blocks ? 1 : 0).await();
                throw new IllegalStateException("the vault is sealed");
            }
            return new Credentials("app", "token");
        });
        pool.renew();
        assertThat(physical(borrowAsTimePasses(pool).connection()).properties()).containsEntry("password", "token");
    }

    @Test
    void renewalLeavesNoConnectionToTheOldServer() throws SQLException {
        PooledDataSource pool = pool(3);
        pool.setMinSize(2);
        filled(pool, 2);
        Connection borrowed = pool.getConnection();
        Rig late = database.on("connect").once().block();
        pool.setMinSize(3);
        late.awaitHits(1);
        database.switchServer("B");

        pool.renew();
        late.release();

        await().until(() -> liveOn("A") == 1 && liveOn("B") == 2);
        assertThat(borrowed.isValid(1)).isTrue();
        borrowed.close();
        await().until(() -> liveOn("A") == 0 && liveOn("B") == 3 && closes.size() == 3);
        assertThat(closes).containsOnly(CloseReason.RENEWED);
    }

    private long liveOn(String server) {
        return database.connections().stream()
                .filter(connection -> connection.isLive() && connection.server().equals(server))
                .count();
    }

    @Test
    void evictionReplacesOneConnectionAtItsReturn() throws SQLException {
        PooledDataSource pool = pool(1);
        Connection evicted = pool.getConnection();
        pool.evict(evicted);
        assertThat(evicted.isValid(1)).isTrue();
        evicted.close();

        Connection stale = pool.getConnection();
        stale.close();
        pool.evict(stale);
        assertThat(physical(pool.getConnection()).id()).isEqualTo(2);

        Connection foreign = pool(1).getConnection();
        assertThatThrownBy(() -> pool.evict(foreign)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> pool.evict(physical(foreign))).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void suspensionWaitsUntilNothingIsOpenAndResumingConnectsAgain() throws Exception {
        PooledDataSource pool = pool(3);
        pool.setMinSize(2);
        filled(pool, 2);
        Connection borrowed = pool.getConnection();
        Rig connect = database.on("connect").once().block();
        pool.setMinSize(3);
        connect.awaitHits(1);

        assertThat(pool.suspend(Duration.ZERO)).isFalse();
        Borrower heldBack = Borrower.queuedOn(pool);
        borrowed.close();
        await().until(() -> database.live() == 0);
        assertThat(pool.suspend(Duration.ZERO)).as("with a connect in progress").isFalse();
        connect.release();
        assertThat(pool.suspend(Duration.ofSeconds(30))).isTrue();
        assertThat(database.live()).isZero();
        assertThat(database.connectAttempts()).isEqualTo(3);
        assertThat(heldBack.isDone()).isFalse();

        pool.resume();
        assertThat(physical(heldBack.connection()).id()).isGreaterThan(3);
    }

    @Test
    void aPoolSuspendedBeforeItsStartConnectsOnlyOnceResumed() throws Exception {
        PooledDataSource pool = pool(1);
        assertThat(pool.suspend(Duration.ZERO)).isTrue();
        Borrower heldBack = Borrower.queuedOn(pool);
        assertThat(pool.suspend(Duration.ofSeconds(30))).isTrue();
        assertThat(database.connectAttempts()).isZero();
        pool.resume();
        assertThat(heldBack.connection().isValid(1)).isTrue();
    }

    @Test
    void hooksGetTheConnectionInAutoCommitOnTheRightThreads() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setAutoCommit(false);
        pool.setOpenHook(connection -> connection.createStatement().execute("SET open"));
        pool.setBorrowHook(connection -> {
            connection.setSchema("tenant");
            connection.createStatement().execute("SET role");
        });
        pool.setReturnHook(connection -> connection.createStatement().execute("RESET role"));

        try (Connection connection = pool.getConnection()) {
            assertThat(connection.getAutoCommit()).isFalse();
            assertThat(connection.getSchema()).isEqualTo("tenant");
            connection.createStatement().execute("INSERT unfinished");
        }

        assertThat(database.committed()).containsExactly("SET open", "SET role", "RESET role");
        assertThat(database.calls("execute"))
                .map(call -> call.thread() == Thread.currentThread())
                .containsExactly(false, true, true, true);
        assertThat(database.connections().get(0).getSchema()).isEqualTo("public");
    }

    @Test
    void theReturnHookRunsOnceAlsoForAnUnusedLoanAndCannotKeepTheConnection() throws SQLException {
        PooledDataSource pool = pool(1);
        List<Connection> given = new ArrayList<>();
        pool.setReturnHook(connection -> {
            given.add(connection);
            connection.close();
        });
        Connection connection = pool.getConnection();
        connection.close();
        connection.close();
        assertThat(given).hasSize(1);
        assertThatThrownBy(given.get(0)::createStatement).isInstanceOf(SQLException.class);
        assertThat(physical(pool.getConnection()).id()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"open", "borrow", "return"})
    void aHookThatThrowsLosesNoConnection(String which) throws SQLException {
        PooledDataSource pool = pool(2);
        pool.setStartTimeout(Duration.ofMillis(-1));
        AtomicInteger failuresLeft = new AtomicInteger(5);
        Error failure = new StackOverflowError();
        ConnectionHook hook = connection -> {
            if (failuresLeft.getAndDecrement() > 0) {
                throw failure;
            }
        };
        Properties setting = new Properties();
        setting.put(which + "Hook", hook);
        pool.configure(setting);

        while (failuresLeft.get() > 0) {
            if (which.equals("borrow")) {
                assertThatThrownBy(pool::getConnection).isSameAs(failure);
            } else {
                borrowAsTimePasses(pool).connection().close();
            }
        }

        assertAllCanBeLent(pool);
        assertThat(database.opened()).isEqualTo(5 + 2);
    }

    @Test
    void aListenerThatThrowsLosesNoConnectionAndSilencesNoOther() throws SQLException {
        PooledDataSource pool = pool(1);
        Queue<String> heard = new ConcurrentLinkedQueue<>();
        for (int i = 0; i < 2; i++) {
            pool.addListener((PoolListener) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {PoolListener.class}, (proxy, method, arguments) -> {
                        if (method.getDeclaringClass() == Object.class) {
                            return false;
                        }
                        heard.add(method.getName());
                        throw new OutOfMemoryError("rigged");
                    }));
        }
        pool.getConnection().close();
        assertThat(heard).containsExactly("onConnect", "onConnect", "onAcquire", "onAcquire", "onRelease", "onRelease");
        pool.renew();
        assertAllCanBeLent(pool);
    }
}

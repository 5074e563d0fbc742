package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.CloseReason;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.StubConnection;
import io.fairpool.testing.StubDatabase;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AgeingTest extends StubPoolFixture {
    @Test
    void thePoolNeverExceedsMaxSizeWhileEveryConnectionIsDiscarded() throws Exception {
        PooledDataSource pool = pool(5);
        inParallel(50, () -> {
            for (int i = 0; i < 10; i++) {
                try (Connection connection = pool.getConnection()) {
                    pool.evict(connection);
                }
            }
        });
        assertThat(database.opened()).isGreaterThanOrEqualTo(500);
        assertThat(database.peak()).isLessThanOrEqualTo(5);
    }

    @Test
    void thePoolGrowsOnlyAsFarAsTheLoad() throws Exception {
        database.recordCalls(false);
        PooledDataSource pool = pool(100);
        pool.setMinSize(0);
        inParallel(8, () -> {
            for (int i = 0; i < 20_000; i++) {
                pool.getConnection().close();
            }
        });
        assertThat(database.peak()).isLessThanOrEqualTo(12);
    }

    @Test
    void minIdleKeepsSparesAheadOfDemandWithinMaxSize() throws SQLException {
        PooledDataSource pool = pool(5);
        pool.setMinIdle(2);
        filled(pool, 2);
        TestPools.borrow(pool, 2);
        advanceUntil(Duration.ofMillis(100), () -> pool.snapshot().idle() == 2);
        TestPools.borrow(pool, 2);
        advanceUntil(Duration.ofMillis(100), () -> pool.snapshot().idle() == 1);
        assertThat(database.opened()).isEqualTo(5);
    }

    @Test
    void retirementsAreSpreadOutAndNeverLate() throws SQLException {
        PooledDataSource pool = pool(20);
        pool.setMaxLifetime(Duration.ofSeconds(10));
        filled(pool, 20);
        List<StubConnection> first = database.connections();
        clock.advance(Duration.ofMillis(7_400));

        // A connect of 200 ms is how long a retired connection is missing.
        long gone = 0;
        for (int step = 1; step <= 13; step++) {
            clock.advance(Duration.ofMillis(200));
            long before = gone;
            await().until(() -> clock.sleepers() == 1 && pool.snapshot().idle() == 20);
            gone = first.stream().filter(old -> !old.isLive()).count();
            assertThat(gone - before).isLessThanOrEqualTo(4);
        }
        await().until(() -> first.stream().noneMatch(StubConnection::isLive) && database.live() == 20);
        await().untilAsserted(() -> assertThat(closes).containsOnly(CloseReason.LIFETIME));
    }

    @Test
    void aConnectionPastItsLifetimeServesOutItsLoanAndNoMore() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setValidateAfter(Duration.ofDays(1));
        Connection old = pool.getConnection();
        clock.awaitScheduler(); // The pass that lends a new connection goes on to set its expiry.
        clock.advance(pool.getMaxLifetime());
        assertThat(old.isValid(1)).isTrue();
        Borrower next = Borrower.queuedOn(pool);
        old.close();
        assertThat(physical(next.connection()).id()).isEqualTo(2);
    }

    @Test
    void afterASpikeThePoolShrinksEvenWhileManyThreadsBorrowInTurn() throws Exception {
        PooledDataSource pool = pool(20);
        pool.setMinSize(1);
        pool.setIdleTimeout(Duration.ofSeconds(4));
        pool.setValidateAfter(Duration.ofDays(1));
        TestPools.closeAll(TestPools.borrow(pool, 20));

        Duration passed = advanceUntil(Duration.ofMillis(100), () -> {
            for (int turn = 0; turn < 10; turn++) {
                inParallel(1, () -> TestPools.closeAll(TestPools.borrow(pool, 2)));
            }
            return pool.snapshot().total() <= 3;
        });

        assertThat(passed).isBetween(Duration.ofSeconds(4), Duration.ofSeconds(8));
        assertThat(database.opened()).as("none was closed that the load needed").isEqualTo(20);
    }

    @Test
    void anUnusedPoolShrinksToMinSizeAndNoFurther() throws SQLException {
        PooledDataSource pool = pool(6);
        pool.setMinSize(2);
        pool.setMaxLifetime(Duration.ZERO);
        pool.setKeepaliveInterval(Duration.ZERO);
        TestPools.closeAll(TestPools.borrow(pool, 6));
        advanceUntil(Duration.ofMinutes(1), () -> database.live() == 2 && closes.size() == 4);
        advance(Duration.ofHours(1), Duration.ofMinutes(2));
        assertThat(database.connections()).filteredOn(StubConnection::isLive).hasSize(2);
        await().untilAsserted(
                        () -> assertThat(closes).containsOnly(CloseReason.IDLE).hasSize(4));
    }

    @Test
    void keepaliveFindsADeadConnectionWithNoBorrowToPromptIt() throws SQLException {
        PooledDataSource pool = filled(pool(3), 3);
        database.killAll();
        clock.advance(pool.getKeepaliveInterval());
        await().until(() -> database.opened() == 6 && pool.snapshot().idle() == 3);
    }

    @Test
    void onlyAConnectionUnusedForValidateAfterIsChecked() throws SQLException {
        PooledDataSource pool = filled(pool(3), 3);
        for (int i = 0; i < 5; i++) {
            clock.advance(pool.getValidateAfter().minusMillis(1));
            pool.getConnection().close();
        }
        assertThat(database.calls("isValid")).isEmpty();
        clock.advance(pool.getValidateAfter());
        pool.getConnection().close();
        assertThat(database.calls("isValid")).hasSize(1);
    }

    @Test
    void aRetiredConnectionCanBeCollected() throws SQLException {
        logs.close(); // Captured events keep their arguments.
        try (StubDatabase forgetful = new StubDatabase();
                PooledDataSource pool = TestPools.on(forgetful, 1)) {
            WeakReference<StubConnection> retired = useOnce(pool);
            pool.renew();
            await().pollInterval(Duration.ofMillis(50)).until(() -> {
                System.gc();
                return retired.get() == null;
            });
        }
    }

    @Test
    void anIdleConnectionKeepsNeitherItsLastBorrowerNorThatThreadsClassLoader() throws Exception {
        database.recordCalls(false);
        PooledDataSource pool = filled(pool(1), 1);
        WeakReference<ClassLoader> loader = useOnThreadWithOwnLoader(pool);

        clock.pass(Duration.ofMillis(200));

        await().pollInterval(Duration.ofMillis(50)).until(() -> {
            System.gc();
            return loader.get() == null;
        });
    }

    @Test
    void aThreadThatBorrowsAgainAfterAPauseIsStillNamedAsTheHolder() throws SQLException {
        PooledDataSource pool = filled(pool(1), 1);
        pool.getConnection().close();
        clock.pass(Duration.ofMillis(200));

        pool.getConnection();
        clock.pass(Duration.ofMillis(200));

        assertThat(pool.snapshot().loans())
                .singleElement()
                .asString()
                .contains(Thread.currentThread().getName());
    }

    private static WeakReference<ClassLoader> useOnThreadWithOwnLoader(PooledDataSource pool) throws Exception {
        ClassLoader loader = new ClassLoader(AgeingTest.class.getClassLoader()) {};
        FutureTask<?> use = new FutureTask<>(() -> useOnce(pool));
        Thread thread = new Thread(use);
        thread.setContextClassLoader(loader);
        thread.start();
        use.get();
        thread.join();
        return new WeakReference<>(loader);
    }

    private static WeakReference<StubConnection> useOnce(PooledDataSource pool) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            connection.createStatement().execute("SELECT 1");
            return new WeakReference<>(physical(connection));
        }
    }

    private interface Work {
        void run() throws SQLException;
    }

    private static void inParallel(int threads, Work work) throws Exception {
        List<FutureTask<Void>> tasks = Stream.generate(() -> new FutureTask<Void>(() -> {
                    work.run();
                    return null;
                }))
                .limit(threads)
                .toList();
        tasks.forEach(task -> new Thread(task).start());
        for (FutureTask<Void> task : tasks) {
            task.get();
        }
    }
}

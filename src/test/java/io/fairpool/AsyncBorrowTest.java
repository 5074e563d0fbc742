package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.PoolListener;
import io.fairpool.internal.runtime.Scheduler;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.ManualClock;
import io.fairpool.testing.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AsyncBorrowTest extends StubPoolFixture {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final PooledDataSource pool = pool(1);
    private final Queue<Runnable> executor = new ConcurrentLinkedQueue<>();
    private Connection held;

    @BeforeEach
    void exhaust() throws SQLException {
        pool.setAcquireTimeout(TIMEOUT);
        held = pool.getConnection();
    }

    private static Throwable failureOf(CompletableFuture<?> future) {
        return catchThrowable(() -> future.get(20, TimeUnit.SECONDS)).getCause();
    }

    private static void end(CompletableFuture<Connection> future, String how) {
        switch (how) {
            case "cancel" -> future.cancel(true);
            case "fail" -> future.completeExceptionally(new TimeoutException());
            default -> future.complete(null);
        }
    }

    private void assertNothingIsLost() throws SQLException {
        await().until(() -> pool.snapshot().waiting() == 0 && pool.snapshot().active() == 0);
        assertThat(physical(pool.getConnection()).id()).isEqualTo(1);
    }

    @Test
    void aConnectionThatIsReadyComesAtOnce() throws SQLException {
        held.close();

        assertThat(pool.getConnectionAsync(executor::add)).isCompleted();
    }

    @Test
    void theFirstFutureStartsThePoolAndFailsWithTheDriversError() throws Exception {
        assertThat(pool(1).getConnectionAsync().get().isValid(1)).isTrue();

        database.on("connect").fail(new SQLException("no such database", "3D000"));

        assertThat(failureOf(pool(1).getConnectionAsync())).hasMessage("no such database");
        assertThat(failureOf(new PooledDataSource().getConnectionAsync())).hasMessageContaining("url");
    }

    @Test
    void futuresAndThreadsAreServedInOneOrder() throws Exception {
        CompletableFuture<Connection> first = pool.getConnectionAsync();
        Borrower second = Borrower.queuedOn(pool);
        CompletableFuture<Connection> third = pool.getConnectionAsync();
        assertThat(pool.snapshot().waiting()).isEqualTo(3);

        held.close();
        first.get().close();
        Connection ofSecond = second.connection();
        assertThat(third).isNotDone();
        ofSecond.close();

        assertThat(third.get().isValid(1)).isTrue();
    }

    @Test
    void aFutureTimesOutAsAThreadDoesAfterItsRetries() {
        pool.setAcquireRetries(1);
        Queue<String> heard = new ConcurrentLinkedQueue<>();
        pool.addListener(new PoolListener() {
            @Override
            public void onRetry() {
                heard.add("retry");
            }

            @Override
            public void onTimeout(AcquireTimeoutException timeout) {
                heard.add(timeout.reason().name());
            }
        });
        CompletableFuture<Connection> future = pool.getConnectionAsync();

        clock.advance(TIMEOUT);
        await().until(() -> heard.contains("retry") && threadsOf(pool) == 0);
        assertThat(future).isNotDone();
        clock.advance(TIMEOUT);

        assertThat(failureOf(future))
                .isInstanceOf(AcquireTimeoutException.class)
                .hasMessageContainingAll("after 4000 ms", "waiting=1", "All connections are on loan")
                .hasMessageNotContaining("now waits for another");
        assertThat(heard).containsExactly("retry", "ALL_LENT");
    }

    @Test
    void aLaterFutureWithAShorterTimeoutEndsFirst() {
        CompletableFuture<Connection> patient = pool.getConnectionAsync();
        clock.awaitScheduler();
        pool.setAcquireTimeout(Duration.ofMillis(10));
        CompletableFuture<Connection> hasty = pool.getConnectionAsync();

        clock.advance(Duration.ofMillis(10));

        assertThat(failureOf(hasty)).isInstanceOf(AcquireTimeoutException.class);
        assertThat(patient).isNotDone();
    }

    @Test
    void aFutureTimesOutThoughNoneHasWaitedForAWhile() {
        pool.getConnectionAsync().cancel(true);
        clock.pass(Duration.ofMillis(1100));
        CompletableFuture<Connection> future = pool.getConnectionAsync();

        clock.advance(TIMEOUT);

        assertThat(failureOf(future)).isInstanceOf(AcquireTimeoutException.class);
    }

    @Test
    void maxWaitersCountsFutures() {
        pool.setMaxWaiters(1);
        assertThat(pool.getConnectionAsync()).isNotDone();

        assertThat(failureOf(pool.getConnectionAsync())).hasMessageContaining("maxWaiters");
        assertThat(timeoutOf(pool).reason()).isEqualTo(AcquireTimeoutException.Reason.TOO_MANY_WAITERS);
    }

    @Test
    void waitingFuturesHoldNoThreadAndAllFailWhenThePoolCloses() {
        List<CompletableFuture<Connection>> futures =
                Stream.generate(pool::getConnectionAsync).limit(2_000).toList();
        await().until(() -> threadsOf(pool) == 0);

        pool.setShutdownTimeout(Duration.ZERO);
        pool.close();

        assertThat(futures).allSatisfy(future -> assertThat(failureOf(future)).hasMessageContaining("is closed"));
        assertThat(failureOf(pool.getConnectionAsync())).hasMessageContaining("is closed");
    }

    /** Before the hand-off, or after it but before its delivery. */
    @ParameterizedTest
    @CsvSource({"cancel, false", "cancel, true", "fail, false", "fail, true", "complete, false", "complete, true"})
    void aFutureThatItsCallerEndsLosesNoConnection(String how, boolean granted) throws SQLException {
        CompletableFuture<Connection> future = pool.getConnectionAsync(executor::add);
        if (granted) {
            held.close();
            await().until(() -> !executor.isEmpty());
        }

        end(future, how);

        assertThat(pool.snapshot().waiting()).isZero();
        held.close();
        executor.forEach(Runnable::run);
        assertNothingIsLost();
    }

    @Test
    void aFutureThatIsCancelledDuringTheBorrowHookGivesItsConnectionBack() throws Exception {
        PooledDataSource hooked = pool(1);
        AtomicReference<CompletableFuture<Connection>> future = new AtomicReference<>();
        hooked.setBorrowHook(connection -> future.get().cancel(true));
        future.set(filled(hooked, 1).getConnectionAsync(executor::add));
        await().until(() -> !executor.isEmpty());

        executor.remove().run();

        assertThat(future.get()).isCancelled();
        assertThat(hooked.snapshot().idle()).isEqualTo(1);
    }

    @Test
    void anExecutorThatRejectsOrDropsTheTaskLosesNoConnection() throws SQLException {
        CompletableFuture<Connection> rejected = pool.getConnectionAsync(task -> {
            throw new RejectedExecutionException();
        });
        CompletableFuture<Connection> dropped = pool.getConnectionAsync(executor::add);

        held.close();
        assertThat(failureOf(rejected)).isInstanceOf(RejectedExecutionException.class);
        await().until(() -> !executor.isEmpty());
        clock.advance(TIMEOUT);

        assertNothingIsLost();
        await().until(() -> executor.size() == 2);
        executor.forEach(Runnable::run);
        assertThat(failureOf(dropped)).isInstanceOf(AcquireTimeoutException.class);
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void aContinuationRunsOnAWorkerEvenWithADirectExecutor(boolean served, boolean direct) throws Exception {
        CompletableFuture<String> thread = (direct ? pool.getConnectionAsync(Runnable::run) : pool.getConnectionAsync())
                .handle((connection, failure) -> Thread.currentThread().getName());

        if (served) {
            held.close();
        } else {
            clock.advance(TIMEOUT);
        }

        await().until(thread::isDone);
        assertThat(thread.get()).isEqualTo(pool.getName() + " worker");
    }

    @Test
    void aContinuationThatBlocksDelaysNoOtherTimeoutForLong() {
        Semaphore unblock = new Semaphore(0);
        CompletableFuture<?> blocking =
                pool.getConnectionAsync().whenComplete((connection, failure) -> unblock.acquireUninterruptibly());
        CompletableFuture<Connection> next = pool.getConnectionAsync();
        clock.advance(TIMEOUT);
        await().until(unblock::hasQueuedThreads);

        advanceUntil(Duration.ofMillis(10), next::isDone);

        assertThat(blocking).isNotDone();
        unblock.release();
    }

    @Test
    void aBorrowCanHaveADeadlineOfItsOwn() throws Exception {
        pool.setAcquireRetries(3);
        FutureTask<Connection> hasty = new FutureTask<>(() -> pool.getConnection(Duration.ofMillis(50)));
        FutureTask<Connection> patient = new FutureTask<>(() -> pool.getConnection(ChronoUnit.FOREVER.getDuration()));
        Stream.of(hasty, patient).forEach(task -> new Thread(task).start());
        await().until(() -> pool.snapshot().waiting() == 2);

        clock.advance(Duration.ofMillis(50));
        assertThatThrownBy(hasty::get).cause().hasMessageContaining("after 50 ms");
        clock.advance(Duration.ofMinutes(5));
        held.close();

        assertThat(patient.get().isValid(1)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, -5})
    void withNoTimeLeftABorrowTakesOnlyAnIdleConnection(long seconds) throws SQLException {
        Duration none = Duration.ofSeconds(seconds);
        assertThatThrownBy(() -> pool.getConnection(none)).isInstanceOf(AcquireTimeoutException.class);

        held.close();
        clock.advance(Duration.ofMinutes(1));

        assertThat(pool.getConnection(none).isValid(1)).isTrue();
    }

    @Test
    void aBorrowWithNoTimeLeftWaitsBrieflyForAConnect() throws Exception {
        PooledDataSource elastic = pool(2);
        elastic.setMinSize(0);
        Connection first = elastic.getConnection();
        Rig login = database.on("connect").block();
        FutureTask<Connection> second = new FutureTask<>(() -> elastic.getConnection(Duration.ZERO));
        Thread caller = new Thread(second);

        caller.start();
        await().until(() -> second.isDone() || caller.getState() == Thread.State.WAITING);
        login.release();

        assertThat(physical(second.get())).isNotSameAs(physical(first));
    }

    /** Each continuation is over before the timer looks again, yet one after another they would take seconds. */
    @Test
    void continuationsThatAreMerelySlowShareMoreThreads() {
        Queue<Semaphore> running = new ConcurrentLinkedQueue<>();
        List<CompletableFuture<Connection>> futures = Stream.generate(
                        () -> pool.getConnectionAsync().whenComplete((connection, failure) -> {
                            Semaphore done = new Semaphore(0);
                            running.add(done);
                            done.acquireUninterruptibly();
                        }))
                .limit(20)
                .toList();
        clock.advance(TIMEOUT);

        for (int i = 0; i < 10; i++) {
            await().until(() -> !running.isEmpty());
            running.remove().release();
            await().until(() -> !running.isEmpty());
            clock.pass(Duration.ofMillis(5));
        }

        await().until(() -> running.size() > 1);
        advanceUntil(Duration.ofMillis(10), () -> {
            running.forEach(Semaphore::release);
            return futures.stream().allMatch(CompletableFuture::isDone);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"cancel", "fail", "complete"})
    void aFutureLeavesTheQueueBeforeItsContinuationRuns(String how) {
        CompletableFuture<Connection> future = pool.getConnectionAsync();
        CompletableFuture<Integer> waiting =
                future.handle((connection, failure) -> pool.snapshot().waiting());

        end(future, how);

        assertThat(waiting).isCompletedWithValue(0);
    }

    @Test
    void aFutureThatWasServedHasNoDeadlineWhileItsContinuationRuns() throws SQLException {
        pool.setAcquireRetries(1);
        AtomicInteger retries = new AtomicInteger();
        pool.addListener(new PoolListener() {
            @Override
            public void onRetry() {
                retries.incrementAndGet();
            }
        });
        Semaphore unblock = new Semaphore(0);
        CompletableFuture<?> work = pool.getConnectionAsync().thenRun(unblock::acquireUninterruptibly);
        held.close();
        await().until(unblock::hasQueuedThreads);

        clock.pass(TIMEOUT);
        await().until(() -> threadsOf(pool) == 1);
        unblock.release();

        await().until(() -> work.isDone() && threadsOf(pool) == 0);
        assertThat(retries).hasValue(0);
    }

    @Test
    void aCancelledFutureLeavesNoThreadBehindAFailedStart() throws SQLException {
        ManualClock ownClock = new ManualClock();
        Queue<Thread> threads = new ConcurrentLinkedQueue<>();
        Scheduler scheduler = new Scheduler(ownClock, task -> {
            Thread thread = new Thread(task);
            threads.add(thread);
            return thread;
        });
        PooledDataSource failing = adopt(TestPools.on(database.url(), 1, scheduler));
        Rig login = database.on("connect").block();
        database.on("connect").fail("08001");
        CompletableFuture<Connection> future = failing.getConnectionAsync();
        ownClock.awaitScheduler();
        future.cancel(true);

        login.release();

        await().until(() -> !failing.isStarted());
        ownClock.advance(Duration.ofSeconds(1));
        await().until(() -> threads.stream().noneMatch(Thread::isAlive));
    }
}

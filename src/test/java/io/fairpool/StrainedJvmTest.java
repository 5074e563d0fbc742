package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import io.fairpool.api.Credentials;
import io.fairpool.api.PoolListener;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Scheduler;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.testing.ChildJvm;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A JVM that is short of memory or threads, and loggers and listeners that block or throw. */
class StrainedJvmTest extends StubPoolFixture {
    private static final Duration STALE = Duration.ofSeconds(1);
    private static PooledDataSource startedStatically;

    private final Semaphore unblock = new Semaphore(0);

    @AfterEach
    void unblockAll() {
        unblock.release(1_000);
    }

    @Test
    void thePoolRecoversInFullFromAFullHeap() throws Exception {
        assertThat(new ChildJvm(HeapShortage.class, "-Xmx48m").run().output())
                .contains("borrows failed: true, still lent: 0, lent afterwards: 10, peak: 10");
    }

    @Test
    void anAppenderThatThrowsAnErrorStopsNothing() throws SQLException {
        PooledDataSource pool = filled(pool(10), 10);
        logs.onEach(event -> {
            if (event.getLevel().isGreaterOrEqual(Level.WARN)) {
                throw new OutOfMemoryError("in the appender");
            }
        });
        database.killAll();
        clock.advance(STALE);

        assertAllCanBeLent(pool);
        logs.awaitWarning("failed its check");
    }

    @Test
    void anAppenderThatBlocksStopsNothing() throws SQLException {
        PooledDataSource pool = filled(pool(10), 10);
        pool.setLeakThreshold(STALE);
        logs.onEach(event -> {
            if (event.getLevel().isGreaterOrEqual(Level.WARN)) {
                unblock.acquireUninterruptibly();
            }
        });
        pool.getConnection();
        advanceUntil(STALE, unblock::hasQueuedThreads);

        assertThat(TestPools.borrow(pool, 9)).hasSize(9);
        assertThat(database.calls("isValid")).hasSize(9);
    }

    @Test
    void aListenerThatBlocksCostsNoConnection() throws SQLException {
        PooledDataSource pool = pool(4);
        pool.addListener(new PoolListener() {
            @Override
            public void onConnect(long connectNanos) {
                unblock.acquireUninterruptibly();
            }
        });
        pool.setStartTimeout(Duration.ofMillis(-1));
        pool.start();

        await().until(() -> {
            await().until(() -> database.connectAttempts() == database.opened());
            clock.pass(Duration.ofMillis(50));
            return pool.snapshot().idle() == 4;
        });

        assertAllCanBeLent(pool);
        assertThat(database.peak()).isEqualTo(4);
    }

    @Test
    void withNoThreadToBeHadIdleConnectionsAreLentUncheckedAndClosedLater() throws SQLException {
        AtomicBoolean exhausted = new AtomicBoolean();
        Scheduler scheduler = new Scheduler(clock, task -> {
            if (exhausted.get()) {
                throw new OutOfMemoryError("unable to create native thread");
            }
            return new Thread(task);
        });
        PooledDataSource pool = filled(adopt(TestPools.on(database.url(), 10, scheduler)), 10);
        exhausted.set(true);
        Workers others = new Workers(scheduler, "others", null);
        await().until(() -> !others.tryRun(unblock::acquireUninterruptibly));
        clock.advance(STALE);

        TestPools.closeAll(TestPools.borrow(pool, 10));

        pool.renew();
        clock.awaitScheduler();
        exhausted.set(false);
        assertAllCanBeLent(pool);
        assertThat(database.opened()).isEqualTo(20);
        assertThat(database.peak()).isEqualTo(10);
    }

    @Test
    void aFutureThatIsServedWhileNoThreadIsToBeHadCompletesOnceOneIs() throws SQLException {
        AtomicBoolean exhausted = new AtomicBoolean();
        Scheduler scheduler = new Scheduler(clock, task -> exhausted.get() ? null : new Thread(task));
        PooledDataSource pool = filled(adopt(TestPools.on(database.url(), 1, scheduler)), 1);
        Connection held = pool.getConnection();
        CompletableFuture<Connection> future = pool.getConnectionAsync();
        clock.awaitScheduler();
        exhausted.set(true);
        Workers others = new Workers(scheduler, "others", null);
        await().until(() -> threadsOf(pool) == 0 && !others.tryRun(unblock::acquireUninterruptibly));
        held.close();
        clock.pass(Duration.ofMillis(50));

        exhausted.set(false);
        clock.advance(Duration.ofMillis(10));

        await().until(future::isDone);
        assertThat(future.join().isValid(1)).isTrue();
    }

    @Test
    void whileTheSchedulerIsStuckIdleConnectionsAreLentUnchecked() throws SQLException {
        Scheduler scheduler = new Scheduler(Clock.SYSTEM);
        PooledDataSource pool = adopt(TestPools.on(database.url(), 2, scheduler));
        pool.setValidateAfter(Duration.ZERO);
        filled(pool, 2);
        pool.setAcquireTimeout(Duration.ofMillis(250));
        Scheduler.Task stuck = scheduler.newTask();
        stuck.start(new Scheduler.Job() {
            @Override
            public void run(Pass pass) {
                unblock.acquireUninterruptibly();
                stuck.end();
            }

            @Override
            public void failed(Throwable failure) {}
        });
        await().until(unblock::hasQueuedThreads);

        assertThat(TestPools.borrow(pool, 2)).hasSize(2);
        assertThat(database.calls("isValid")).isEmpty();
    }

    @Test
    void idlePoolsShareAFewThreadsAndHaveNoTick() throws SQLException {
        AtomicInteger threads = new AtomicInteger();
        Scheduler scheduler = new Scheduler(clock, task -> {
            threads.incrementAndGet();
            return new Thread(task);
        });
        for (int i = 0; i < 100; i++) {
            PooledDataSource pool = filled(adopt(TestPools.on(database.url(), 2, scheduler)), 2);
            pool.getConnection().close();
        }
        clock.pass(Duration.ofMillis(1100));

        assertThat(threads).hasValueLessThan(32);
        assertThat(clock.awaitScheduler()).isGreaterThan(Duration.ofMinutes(1));
    }

    private static final class ByStart {
        static {
            startedStatically.setCredentialsProvider(() -> new Credentials("app", "secret"));
            assertThatCode(startedStatically::start).doesNotThrowAnyException();
        }
    }

    private static final class ByBorrow {
        static {
            startedStatically.setOpenHook(connection -> connection.setSchema("shop"));
            assertThatCode(() -> startedStatically.getConnection().close()).doesNotThrowAnyException();
        }
    }

    /** A worker that calls one of the class's lambdas waits until the class is initialised. */
    @ParameterizedTest
    @ValueSource(classes = {ByStart.class, ByBorrow.class})
    void aPoolStartsInAStaticInitializer(Class<?> holder) throws Exception {
        startedStatically = pool(3);

        Class.forName(holder.getName());

        assertAllCanBeLent(startedStatically);
    }
}

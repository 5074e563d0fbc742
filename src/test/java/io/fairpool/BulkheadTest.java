package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.turbo.TurboFilter;
import ch.qos.logback.core.spi.FilterReply;
import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.Credentials;
import io.fairpool.api.PoolListener;
import io.fairpool.internal.runtime.Scheduler;
import io.fairpool.testing.Rig;
import io.fairpool.testing.StubDatabase;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.channels.spi.AbstractInterruptibleChannel;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;

/** Whatever befalls one pool, or a user's callback, the other pools on the same scheduler work as if alone. */
class BulkheadTest extends StubPoolFixture {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();
    private final Scheduler scheduler = new Scheduler(clock, task -> {
        Thread thread = new Thread(task);
        threads.add(thread);
        return thread;
    });
    private final StubDatabase sick = new StubDatabase().recordCalls(false);
    private final CompletableFuture<Void> recovery = new CompletableFuture<>();
    private final AtomicInteger blocked = new AtomicInteger();

    @AfterEach
    void recover() {
        recovery.complete(null);
        sick.close();
    }

    private void block() {
        blocked.incrementAndGet();
        recovery.join();
    }

    private PooledDataSource poolOn(StubDatabase server, int size) {
        PooledDataSource pool = adopt(TestPools.on(server.url(), size, scheduler));
        pool.setAcquireTimeout(TIMEOUT);
        pool.setOpenTimeout(TIMEOUT);
        pool.setValidationTimeout(TIMEOUT);
        return pool;
    }

    private List<PooledDataSource> startedPools(int count, StubDatabase server, int size) throws SQLException {
        List<PooledDataSource> pools = new ArrayList<>();
        while (pools.size() < count) {
            pools.add(poolOn(server, size));
            pools.get(pools.size() - 1).start();
        }
        await().until(() -> pools.stream().allMatch(pool -> pool.snapshot().idle() == size));
        clock.awaitScheduler();
        return pools;
    }

    /** The clock stands still meanwhile, so the pool waits for no timer and for no other pool's call. */
    private void assertAHealthyPoolFillsAndRenews() throws SQLException {
        int opened = database.opened();
        int live = database.live();
        PooledDataSource healthy = poolOn(database, 20);
        healthy.setStartTimeout(Duration.ofMillis(-1));
        filled(healthy, 20).renew();
        await().until(() -> database.opened() == opened + 40 && database.live() == live + 20);
    }

    /** An interrupt closes the channel on the interrupter's thread, and this close waits as the read does. */
    private final class StalledChannel extends AbstractInterruptibleChannel {
        Credentials read() {
            begin();
            block();
            return new Credentials("app", "secret");
        }

        @Override
        protected void implCloseChannel() {
            block();
        }
    }

    @Test
    void aProviderThatStallsInAChannelFreezesNoOtherPool() throws SQLException {
        PooledDataSource stalled = poolOn(sick, 1);
        stalled.setCredentialsProvider(new StalledChannel()::read);
        CompletableFuture<Connection> first = stalled.getConnectionAsync();
        await().until(() -> blocked.get() == 1);
        clock.awaitScheduler();

        clock.advance(TIMEOUT);

        await("the interrupt").until(() -> blocked.get() >= 2);
        assertAHealthyPoolFillsAndRenews();
        await().until(first::isCompletedExceptionally);
    }

    /** DB2's driver, for one, asks the server for an error's text. */
    @ParameterizedTest
    @ValueSource(strings = {"connect", "isValid"})
    void aDriversErrorIsNeverReadOnTheScheduler(String call) throws SQLException {
        Queue<String> readers = new ConcurrentLinkedQueue<>();
        PooledDataSource pool = startedPools(1, sick, 1).get(0);
        sick.on(call).once().fail(new SQLException() {
            @Override
            public String getMessage() {
                return getSQLState();
            }

            @Override
            public String getSQLState() {
                readers.add(Thread.currentThread().getName());
                return "08006";
            }
        });
        if (call.equals("connect")) {
            pool.renew();
        } else {
            clock.advance(pool.getKeepaliveInterval());
        }

        logs.awaitWarning(call.equals("connect") ? "cannot connect" : "failed its check");

        assertThat(readers).isNotEmpty().doesNotContain("fairpool-scheduler");
    }

    /** The constructor of SQLException writes to it. */
    @ParameterizedTest
    @ValueSource(strings = {"connect", "isValid"})
    void aJdbcLogWriterThatBlocksFreezesNoPool(String call) throws SQLException {
        PooledDataSource pool = startedPools(1, sick, 1).get(0);
        Rig hang = sick.on(call).block();
        if (call.equals("connect")) {
            pool.renew();
        } else {
            clock.advance(pool.getKeepaliveInterval());
        }
        hang.awaitHits(1);
        clock.awaitScheduler();
        DriverManager.setLogWriter(new PrintWriter(Writer.nullWriter()) {
            @Override
            public void println(Object line) {
                if (threads.contains(Thread.currentThread())) {
                    block();
                }
            }
        });
        try {
            clock.advance(TIMEOUT);
            clock.awaitScheduler();

            assertAHealthyPoolFillsAndRenews();
        } finally {
            DriverManager.setLogWriter(null);
        }
    }

    @Test
    void hundredsOfHungAndSlowPoolsTakeNothingFromAHealthyOne() throws SQLException {
        List<PooledDataSource> pools = startedPools(300, sick, 1);
        Rig logins = sick.on("connect").block();
        pools.subList(0, 100).forEach(PooledDataSource::renew);
        logins.awaitHits(100);
        Rig checks = sick.on("isValid").block();
        clock.advance(pools.get(0).getKeepaliveInterval());
        checks.awaitHits(200);
        Rig closes = sick.on("close").block();
        pools.subList(100, 200).forEach(PooledDataSource::renew);
        checks.release();
        closes.awaitHits(100);

        assertAHealthyPoolFillsAndRenews();
    }

    @Test
    void aLargePoolWithSlowChecksBoundsItsOwnThreadsAndNobodyElses() throws SQLException {
        PooledDataSource large = startedPools(1, sick, 200).get(0);
        Rig checks = sick.on("isValid").block();
        clock.advance(large.getKeepaliveInterval());
        checks.awaitHits(16);

        assertAHealthyPoolFillsAndRenews();

        assertThat(checks.hits()).isEqualTo(16);
        checks.release();
        await().until(() -> threadsOf(large) == 0);
    }

    @Test
    void aListenerThatBlocksDelaysOnlyOneConnect() throws SQLException {
        PooledDataSource pool = poolOn(database, 20);
        pool.setStartTimeout(Duration.ofMillis(-1));
        pool.addListener(new PoolListener() {
            @Override
            public void onConnect(long nanos) {
                block();
            }
        });
        pool.start();
        await().until(() -> blocked.get() == 1);
        clock.awaitScheduler();

        clock.advance(Duration.ofMillis(100));

        await().until(() -> pool.snapshot().idle() == 20);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void futuresTimeOutOnTimeHoweverManyCallbacksBlock(boolean inListener) throws SQLException {
        PooledDataSource pool = startedPools(1, database, 1).get(0);
        pool.getConnection();
        pool.addListener(new PoolListener() {
            @Override
            public void onTimeout(AcquireTimeoutException timeout) {
                if (inListener && blocked.getAndIncrement() < 200) {
                    recovery.join();
                }
            }
        });
        List<CompletableFuture<Connection>> blocking = Stream.generate(
                        () -> pool.getConnectionAsync().whenComplete((connection, failure) -> block()))
                .limit(200)
                .toList();
        clock.advance(Duration.ofMillis(200));
        CompletableFuture<Connection> later = pool.getConnectionAsync();
        clock.advance(TIMEOUT.minusMillis(200));

        // The threads double every 10 ms for as long as all of them are stuck.
        for (int stuck = 1; stuck < 200; stuck *= 2) {
            int expected = stuck;
            await().until(() -> blocked.get() >= expected);
            clock.pass(Duration.ofMillis(10));
        }
        await().until(() -> blocked.get() == 200);
        clock.pass(Duration.ofMillis(120));

        await().until(later::isCompletedExceptionally);
        assertThat(blocking).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void aStormOfTimeoutsWithQuickCallbacksTakesOneWorkerEvenBesideBlockedOnes() throws SQLException {
        PooledDataSource pool = startedPools(1, database, 1).get(0);
        pool.getConnection();
        for (int stuck = 1; stuck <= 8; stuck++) {
            CompletableFuture<?> blocking = pool.getConnectionAsync().whenComplete((connection, failure) -> block());
            clock.advance(TIMEOUT);
            int expected = stuck;
            await().until(() -> blocked.get() == expected);
            clock.pass(Duration.ofMillis(10));
            assertThat(blocking).isNotDone();
        }
        List<CompletableFuture<Thread>> futures = Stream.generate(
                        () -> pool.getConnectionAsync().handle((connection, failure) -> Thread.currentThread()))
                .limit(5_000)
                .toList();

        clock.advance(TIMEOUT);

        await().until(() -> futures.stream().allMatch(CompletableFuture::isDone));
        assertThat(futures.stream().map(CompletableFuture::join).distinct()).hasSize(1);
    }

    @Test
    void aLoggersFilterNeverRunsOnTheScheduler() throws SQLException {
        Queue<String> callers = new ConcurrentLinkedQueue<>();
        TurboFilter filter = new TurboFilter() {
            @Override
            public FilterReply decide(Marker m, Logger l, Level level, String format, Object[] values, Throwable t) {
                callers.add(Thread.currentThread().getName());
                return FilterReply.NEUTRAL;
            }
        };
        PooledDataSource pool = startedPools(1, database, 1).get(0);
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        filter.start();
        context.addTurboFilter(filter);
        try {
            pool.renew();

            await().until(() -> database.opened() == 2 && !callers.isEmpty());
            assertThat(callers).doesNotContain("fairpool-scheduler");
        } finally {
            context.getTurboFilterList().remove(filter);
        }
    }

    /** They all start at one instant, so their checks would all fall due at another. */
    @Test
    void twoThousandIdlePoolsStayUnder32ThreadsThroughTheirKeepalives() throws SQLException {
        Duration interval = Duration.ofMinutes(2);
        for (int i = 0; i < 2_000; i++) {
            PooledDataSource pool = poolOn(sick, 1);
            pool.setKeepaliveInterval(interval);
            pool.start();
        }
        AtomicInteger checked = new AtomicInteger();
        sick.on("isValid").run(call -> checked.incrementAndGet());
        clock.advance(interval.multipliedBy(7).dividedBy(10));

        for (int step = 0; step < 360; step++) {
            int before = checked.get();
            clock.advance(Duration.ofMillis(100));
            clock.awaitScheduler();
            await().until(() ->
                    threads.stream().noneMatch(thread -> thread.getName().endsWith(" worker")));
            assertThat(checked.get() - before).as("checks at once").isLessThan(16);
        }

        // A worker takes its name only once it runs, so the last step's wait can have missed one.
        await().untilAsserted(() -> assertThat(checked).hasValue(2_000));
        assertThat(threads.stream().filter(Thread::isAlive)).hasSizeLessThan(32);
    }
}

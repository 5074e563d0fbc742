package io.fairpool.internal.metrics;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.codahale.metrics.Counter;
import com.codahale.metrics.MetricRegistry;
import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.micrometer.PoolMetrics;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.ManualClock;
import io.fairpool.testing.StubDatabase;
import io.fairpool.testing.StubPools;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DropwizardTest {
    private final StubPools pools = new StubPools();
    private final StubDatabase db = pools.database;
    private final MetricRegistry registry = new MetricRegistry();

    @AfterEach
    void closeAll() {
        pools.close();
    }

    private PooledDataSource pool(String name, int size) {
        var pool = pools.add(name, size);
        pool.setMetricRegistry(registry);
        return pool;
    }

    private Object gauge(String metric) {
        return registry.getGauges().get("shop.pool." + metric).getValue();
    }

    private long marks(String metric) {
        return registry.getMeters().get("shop.pool." + metric).getCount();
    }

    private long[] values(String histogram) {
        return registry.getHistograms()
                .get("shop.pool." + histogram)
                .getSnapshot()
                .getValues();
    }

    @Test
    void timersCountEveryLoanAndConnectInNanoseconds() throws Exception {
        db.on("connect").delay(Duration.ofMillis(5));
        db.on("execute").once().delay(Duration.ofMillis(7));
        var pool = pool("shop", 1);
        try (Connection connection = pool.getConnection()) {
            connection.createStatement().execute("SELECT 1");
        }
        for (int i = 0; i < 99; i++) {
            pool.getConnection().close();
        }
        var connect = registry.timer("shop.pool.connect");
        await().until(() -> connect.getSnapshot().size() == 1);
        assertThat(connect.getSnapshot().getMax()).isGreaterThanOrEqualTo(5_000_000);
        assertThat(registry.timer("shop.pool.acquire").getCount()).isEqualTo(100);
        assertThat(registry.timer("shop.pool.lease").getCount()).isEqualTo(100);
        assertThat(registry.timer("shop.pool.lease").getSnapshot().getMax()).isGreaterThanOrEqualTo(7_000_000);
    }

    @Test
    void gaugesFollowThePool() throws Exception {
        var pool = pool("shop", 5);
        pool.setMinSize(3);
        Connection held = pool.getConnection();
        await().until(() -> gauge("total").equals(3));
        assertThat(List.of("idle", "active", "waiting", "min", "max", "limit"))
                .map(this::gauge)
                .containsExactly(2, 1, 0, 3, 5, 5);
        pool.suspend();
        Borrower waiter = Borrower.queuedOn(pool);
        assertThat(List.of("waiting", "max", "limit")).map(this::gauge).containsExactly(1, 5, 0);
        pool.resume();
        waiter.connection().close();
        held.close();
    }

    @Test
    void theOldestLoanShowsWhileItLasts() throws Exception {
        var clock = new ManualClock();
        var pool = TestPools.on(db, 2, clock);
        pools.adopt(pool);
        pool.setName("shop");
        pool.setMetricRegistry(registry);
        var micrometer = new SimpleMeterRegistry();
        new PoolMetrics(pool).bindTo(micrometer);

        Connection old = pool.getConnection();
        clock.advance(Duration.ofSeconds(3));
        pool.getConnection().close();
        assertThat((Double) gauge("oldest.loan")).isBetween(3.0, 3.5);
        assertThat(micrometer
                        .get("fairpool.connections.oldest.loan")
                        .timeGauge()
                        .value(SECONDS))
                .isBetween(3.0, 3.5);
        old.close();
        assertThat(gauge("oldest.loan")).isEqualTo(0.0);
    }

    @Test
    void histogramsShowWhatEachCallerSaw() throws Exception {
        var pool = pool("shop", 2);
        Connection first = pool.getConnection();
        Connection second = pool.getConnection();
        Borrower third = Borrower.queuedOn(pool);
        Borrower fourth = Borrower.queuedOn(pool);
        first.close();
        third.connection().close();
        fourth.connection().close();
        second.close();
        assertThat(values("concurrent.loans")).containsExactly(1, 2, 2, 2);
        assertThat(values("concurrent.requests")).containsExactly(1, 1, 1, 2);
        assertThat(registry.histogram("shop.pool.concurrent.loans").getCount()).isEqualTo(4);
    }

    @Test
    void aTimeoutIsCountedWithItsRetriesAndItsWait() throws Exception {
        var pool = pool("shop", 1);
        Connection held = pool.getConnection();
        pool.setAcquireTimeout(Duration.ofMillis(30));
        pool.setAcquireRetries(2);
        assertThat((Throwable) Borrower.on(pool).failure()).isInstanceOf(AcquireTimeoutException.class);
        held.close();
        assertThat(marks("timeouts")).isEqualTo(1);
        assertThat(marks("timeout.reasons.all_lent")).isEqualTo(1);
        assertThat(marks("timeout.reasons.suspended")).isZero();
        assertThat(marks("retries")).isEqualTo(2);
        assertThat(registry.timer("shop.pool.acquire").getCount()).isEqualTo(2);
        assertThat(registry.timer("shop.pool.acquire").getSnapshot().getMax()).isGreaterThanOrEqualTo(90_000_000);
        assertThat(values("concurrent.requests")).containsExactly(1, 1);
    }

    @Test
    void closesFailedConnectsAndLimitChangesAreCountedByReason() throws Exception {
        var pool = pool("shop", 1);
        pool.getConnection().close();
        db.on("connect").times(2).fail("08001");
        pool.renew();
        pool.getConnection().close();
        pool.setMaxSize(2);
        await().untilAsserted(() -> assertThat(List.of(
                        "closes.renewed",
                        "closes.broken",
                        "connect.failures",
                        "limit.changes.operator",
                        "limit.changes.fleet"))
                .map(this::marks)
                .containsExactly(1L, 0L, 2L, 1L, 0L));
    }

    @Test
    void unnamedPoolsShareARegistryAndEachRemovesOnlyItsOwn() throws Exception {
        var first = pool(null, 1);
        first.start();
        var ofFirst = Map.copyOf(registry.getMetrics());
        var second = pool(null, 1);
        second.start();
        assertThat(registry.getMetrics()).hasSize(2 * ofFirst.size());
        second.close();
        assertThat(registry.getMetrics()).isEqualTo(ofFirst).isNotEmpty();
    }

    @Test
    void aSecondPoolOfTheSameNameIsRefusedUntilTheFirstCloses() throws Exception {
        var first = pool("shop", 1);
        first.start();
        var ofFirst = Map.copyOf(registry.getMetrics());
        var second = pool("shop", 2);
        assertThatIllegalArgumentException()
                .isThrownBy(second::start)
                .withMessageContainingAll("'shop'", "its own name");
        assertThat(registry.getMetrics()).isEqualTo(ofFirst);
        assertThat(db.connectAttempts()).isEqualTo(1);
        first.close();
        second.start();
        assertThat(gauge("max")).isEqualTo(2);
    }

    @Test
    void aClashOnTheLastMetricLeavesNothingBehind() {
        registry.counter("shop.pool.oldest.loan");
        assertThatIllegalArgumentException()
                .isThrownBy(pool("shop", 1)::start)
                .withMessageContaining("shop.pool.oldest.loan");
        assertThat(registry.getNames()).containsExactly("shop.pool.oldest.loan");
    }

    @Test
    void closingKeepsWhatOthersPutUnderThePoolsNames() throws Exception {
        var pool = pool("shop", 1);
        pool.start();
        registry.remove("shop.pool.idle");
        Counter replacement = registry.counter("shop.pool.idle");
        Counter extra = registry.counter("shop.pool.extra");
        pool.close();
        assertThat(registry.getMetrics()).isEqualTo(Map.of("shop.pool.idle", replacement, "shop.pool.extra", extra));
    }

    @Test
    void failedStartsAreCountedUntilOneSucceeds() throws Exception {
        db.on("connect").times(2).fail("08001");
        var pool = pool("shop", 1);
        assertThatThrownBy(pool::start).isInstanceOf(SQLException.class);
        await().until(() -> marks("connect.failures") == 1);
        assertThat(gauge("total")).isEqualTo(0);

        await().ignoreExceptions().untilAsserted(() -> pool.getConnection().close());
        assertThat(marks("connect.failures")).isEqualTo(2);
        assertThat(registry.timer("shop.pool.lease").getCount()).isEqualTo(1);
        assertThatIllegalArgumentException().isThrownBy(pool("shop", 1)::start);
    }

    @Test
    void aPoolThatFailedToStartGivesUpItsMetricsWhenClosedReplacedOrRenamed() throws Exception {
        db.on("connect").times(3).fail("08001");
        var closed = pool("closed", 1);
        var replaced = pool("shop", 1);
        var renamed = pool("old", 1);
        for (var pool : List.of(closed, replaced, renamed)) {
            assertThatThrownBy(pool::start).isInstanceOf(SQLException.class);
        }

        closed.close();
        pool("shop", 7).start();
        replaced.close();
        renamed.setName("new");
        renamed.start();

        assertThat(gauge("max")).isEqualTo(7);
        await().untilAsserted(() -> assertThat(registry.getNames()).allMatch(name -> name.matches("(shop|new)\\..*")));
    }

    @Test
    void leaksAreCounted() throws Exception {
        var pool = pool("shop", 1);
        pool.setLeakThreshold(Duration.ofMillis(1));
        Connection leak = pool.getConnection();
        await().until(() -> marks("leaks") == 1);
        leak.close();
    }

    @Test
    void aUrlAsTheNameShowsNoPassword() throws Exception {
        String url = db.url() + "?password=Marker-4711";
        var pool = pool(url, 1);
        pool.setUrl(url);
        pool.start();
        assertThat(registry.getNames())
                .isNotEmpty()
                .allSatisfy(name -> assertThat(name).startsWith(db.url()).doesNotContain("Marker"));
    }
}

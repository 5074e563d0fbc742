package io.fairpool.micrometer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.StubDatabase;
import io.fairpool.testing.StubPools;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.distribution.DistributionStatisticConfig;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PoolMetricsTest {
    private static final String PREFIX = "fairpool.connections.";

    private final StubPools pools = new StubPools();
    private final StubDatabase db = pools.database;
    private final MeterRegistry registry = new SimpleMeterRegistry();

    @AfterEach
    void closeAll() {
        pools.close();
    }

    private PooledDataSource pool(String name, int size) {
        return pools.add(name, size);
    }

    /** A gauge's value, or the count of anything else. */
    private long read(String name) {
        return (long) registry.get(name)
                .tag("pool", "shop")
                .meter()
                .measure()
                .iterator()
                .next()
                .getValue();
    }

    private long own(String metric) {
        return read(PREFIX + metric);
    }

    @Test
    void bindsBeforeAndAfterTheStartToSeveralRegistriesAndLeavesThemAll() throws Exception {
        var pool = pool("shop", 1);
        var binder = new PoolMetrics(pool);
        binder.bindTo(registry);
        binder.bindTo(registry);
        assertThat(own("max")).isEqualTo(1);
        assertThat(db.connectAttempts()).isZero();
        pool.getConnection().close();
        var later = new SimpleMeterRegistry();
        binder.bindTo(later);
        pool.getConnection().close();
        assertThat(List.of("acquire", "lease")).map(this::own).containsExactly(2L, 2L);
        assertThat(later.get(PREFIX + "lease").timer().count()).isEqualTo(1);
        assertThat(registry.find("hikaricp.connections").meters()).isEmpty();
        pool.close();
        assertThat(registry.getMeters()).isEmpty();
        assertThat(later.getMeters()).isEmpty();
    }

    @Test
    void aPoolThatNeverStartedOrHasClosedKeepsNoMeters() {
        var pool = pool("shop", 1);
        new PoolMetrics(pool).bindTo(registry);
        pool.close();
        assertThat(registry.getMeters()).isEmpty();
        new PoolMetrics(pool).bindTo(registry);
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void gaugesFollowThePoolUnderBothNamesAfterTheBinderIsCollected() throws Exception {
        var pool = pool("shop", 5);
        pool.setMinSize(4);
        new PoolMetrics(pool).withHikariNames().bindTo(registry);
        System.gc();
        Connection held = pool.getConnection();
        await().until(() -> own("total") == 4);
        pool.setMinSize(2);
        assertThat(List.of("idle", "active", "waiting", "min", "max", "limit"))
                .map(this::own)
                .containsExactly(3L, 1L, 0L, 2L, 5L, 5L);
        assertThat(List.of("", ".idle", ".active", ".pending", ".min", ".max"))
                .map(name -> read("hikaricp.connections" + name))
                .containsExactly(4L, 3L, 1L, 0L, 2L, 5L);
        pool.suspend();
        Borrower waiter = Borrower.queuedOn(pool);
        assertThat(List.of(own("waiting"), read("hikaricp.connections.pending"), own("limit")))
                .containsExactly(1L, 1L, 0L);
        pool.resume();
        waiter.connection().close();
        held.close();
    }

    @Test
    void eventsAreCountedUnderBothNames() throws Exception {
        var pool = pool("shop", 1);
        new PoolMetrics(pool).withHikariNames().bindTo(registry);
        Connection held = pool.getConnection();
        pool.setAcquireTimeout(Duration.ofMillis(30));
        pool.setAcquireRetries(2);
        Borrower.on(pool).failure();
        pool.setAcquireTimeout(Duration.ofSeconds(30));
        db.on("connect").times(2).fail("08001");
        pool.evict(held);
        held.close();
        pool.getConnection().close();
        pool.getConnection().close();

        await().untilAsserted(() -> assertThat(
                        List.of("acquire", "lease", "connect", "timeouts", "retries", "connect.failures"))
                .map(this::own)
                .containsExactly(4L, 3L, 2L, 1L, 2L, 2L));
        await().untilAsserted(() -> assertThat(List.of("acquire", "usage", "creation", "timeout"))
                .map(name -> read("hikaricp.connections." + name))
                .containsExactly(4L, 3L, 2L, 1L));
        for (String name : List.of(PREFIX + "acquire", PREFIX + "lease", "hikaricp.connections.usage")) {
            assertThat(registry.get(name).timer().totalTime(MILLISECONDS)).isBetween(90.0, 60_000.0);
        }
        pool.suspend();
        await().until(() -> byReason("closes", "evicted") == 1 && byReason("limit.changes", "operator") == 1);
    }

    private long byReason(String metric, String reason) {
        return (long)
                registry.get(PREFIX + metric).tag("reason", reason).counter().count();
    }

    @Test
    void summariesShowWhatEachCallerSaw() throws Exception {
        var pool = pool("shop", 2);
        new PoolMetrics(pool).bindTo(registry);
        Connection first = pool.getConnection();
        Connection second = pool.getConnection();
        Borrower third = Borrower.queuedOn(pool);
        Borrower fourth = Borrower.queuedOn(pool);
        first.close();
        third.connection().close();
        fourth.connection().close();
        second.close();
        assertThat(registry.get(PREFIX + "concurrent.loans").summary().totalAmount())
                .isEqualTo(1 + 2 + 2 + 2);
        assertThat(registry.get(PREFIX + "concurrent.requests").summary().totalAmount())
                .isEqualTo(1 + 1 + 2 + 1);
    }

    @Test
    void aSecondPoolOfTheSameNameIsRefusedUntilTheFirstCloses() {
        var first = pool("shop", 1);
        new PoolMetrics(first).bindTo(registry);
        List<Meter> ofFirst = registry.getMeters();
        var second = new PoolMetrics(pool("shop", 2));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> second.bindTo(registry))
                .withMessageContainingAll("'shop'", "its own name");
        var other = pool("stock", 1);
        new PoolMetrics(other).bindTo(registry);
        other.close();
        assertThat(registry.getMeters()).containsExactlyInAnyOrderElementsOf(ofFirst);
        first.close();
        second.bindTo(registry);
        assertThat(own("max")).isEqualTo(2);
    }

    @Test
    void aClashWithARealHikariPoolLeavesNothingBehind() {
        Timer theirs = registry.timer("hikaricp.connections.usage", List.of(Tag.of("pool", "shop")));
        var binder = new PoolMetrics(pool("shop", 1)).withHikariNames();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> binder.bindTo(registry))
                .withMessageContaining("hikaricp.connections.usage");
        assertThat(registry.getMeters()).containsExactly(theirs);
    }

    @Test
    void filtersThatRenameDenyMergeOrAddPercentilesLeaveNothingBehind() throws Exception {
        var composite = new CompositeMeterRegistry().add(registry);
        composite
                .config()
                .commonTags("region", "eu")
                .meterFilter(MeterFilter.ignoreTags("reason"))
                .meterFilter(MeterFilter.denyNameStartsWith(PREFIX + "lease"))
                .meterFilter(new MeterFilter() {
                    @Override
                    public Meter.Id map(Meter.Id id) {
                        return id.withName(id.getName().replace("acquire", "wait"));
                    }

                    @Override
                    public DistributionStatisticConfig configure(Meter.Id id, DistributionStatisticConfig config) {
                        return DistributionStatisticConfig.builder()
                                .percentiles(0.99)
                                .build()
                                .merge(config);
                    }
                });
        Counter unrelated = composite.counter("orders");
        var pool = pool("shop", 1);
        new PoolMetrics(pool).bindTo(composite);
        pool.getConnection().close();
        assertThat(own("wait")).isEqualTo(1);
        assertThat(own("concurrent.loans.percentile")).isEqualTo(1);
        var twin = new PoolMetrics(pool("shop", 1));
        assertThatIllegalArgumentException().isThrownBy(() -> twin.bindTo(composite));
        pool.close();
        assertThat(registry.getMeters()).containsExactly(unrelated);
    }

    @Test
    void aUrlAsTheNameShowsNoPassword() {
        String url = db.url() + "?password=Marker-4711";
        var pool = pool(url, 1);
        pool.setUrl(url);
        new PoolMetrics(pool).bindTo(registry);
        assertThat(registry.getMeters())
                .isNotEmpty()
                .allSatisfy(meter -> assertThat(meter.getId().getTag("pool"))
                        .startsWith(db.url())
                        .doesNotContain("Marker"));
    }
}

package io.fairpool.internal.metrics;

import com.codahale.metrics.Clock;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.Histogram;
import com.codahale.metrics.LockFreeExponentiallyDecayingReservoir;
import com.codahale.metrics.Meter;
import com.codahale.metrics.Metric;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.Timer;
import io.fairpool.api.PoolControl;
import io.fairpool.api.PoolListener;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/**
 * One pool's entries in a Dropwizard registry.
 *
 * <p>They outlive a failed start, so that the failure shows. Such a pool may be dropped without a close, so its entries
 * are then {@code orphaned}. The next start under that name reuses them if it is the same pool's, and otherwise removes
 * them. If two starts race, the one that clears the flag decides.
 */
final class DropwizardMetrics implements MeterFactory, Attachment, PoolListener {
    private final String poolName;
    private final MetricRegistry registry;
    private final PoolControl pool;
    private final AtomicBoolean orphaned = new AtomicBoolean();

    /** In a fixed order, so that of two pools racing for one name, the first metric decides the winner. */
    private final Map<String, Metric> metrics = new LinkedHashMap<>();

    private final PoolRecorder recorder;

    /** A gauge through which a later start finds the entries' owner. */
    private final class OwnedGauge implements Gauge<Integer> {
        final DropwizardMetrics owner = DropwizardMetrics.this;
        private final IntSupplier value;

        OwnedGauge(IntSupplier value) {
            this.value = value;
        }

        @Override
        public Integer getValue() {
            return value.getAsInt();
        }
    }

    private DropwizardMetrics(String poolName, MetricRegistry registry, PoolControl pool) {
        this.poolName = poolName;
        this.registry = registry;
        this.pool = pool;
        recorder = new PoolRecorder(pool, this);
    }

    static Attachment attach(String poolName, MetricRegistry registry, PoolControl pool) {
        if (registry.getMetrics().get(poolName + ".pool.total") instanceof OwnedGauge earlier
                && earlier.owner.orphaned.compareAndSet(true, false)) {
            if (earlier.owner.pool.equals(pool)) {
                return earlier.owner;
            }
            earlier.owner.close();
        }
        var own = new DropwizardMetrics(poolName, registry, pool);
        try {
            own.metrics.forEach(own::register);
            pool.addListener(own.recorder);
            pool.addListener(own);
            return own;
        } catch (RuntimeException | Error e) {
            own.close();
            throw e;
        }
    }

    @Override
    public void startFailed() {
        orphaned.set(true);
    }

    /** Removes orphaned entries: a connect means that their pool has restarted under another name or registry. */
    @Override
    public void onConnect(long connectNanos) {
        if (orphaned.compareAndSet(true, false)) {
            close();
        }
    }

    @Override
    public void onShutdown() {
        close();
    }

    @Override
    public void close() {
        pool.removeListener(recorder);
        pool.removeListener(this);
        registry.removeMatching((name, metric) -> metric.equals(metrics.get(name)));
    }

    private void register(String name, Metric metric) {
        try {
            registry.register(name, metric);
        } catch (IllegalArgumentException clash) {
            throw new IllegalArgumentException(
                    "Pool '" + poolName + "' cannot publish its metrics: the registry already has '" + name
                            + "'. Give each pool its own name, or close the other pool first.",
                    clash);
        }
    }

    @Override
    public LongConsumer timer(String name, String description) {
        return add(name, new BatchedTimer(Clock.defaultClock()))::record;
    }

    @Override
    public Runnable counter(String name, String description) {
        return add(name, new Meter())::mark;
    }

    @Override
    public Runnable counter(String name, String description, String reason) {
        return counter(name + "." + reason, description);
    }

    /** The histogram's count includes all calls, not only the sampled ones. */
    @Override
    public LongConsumer histogram(String name, String description) {
        Timer calls = (Timer) Objects.requireNonNull(metrics.get(fullName("acquire")));
        Histogram histogram =
                new Histogram(LockFreeExponentiallyDecayingReservoir.builder().build()) {
                    @Override
                    public long getCount() {
                        return calls.getCount();
                    }
                };
        return add(name, histogram)::update;
    }

    @Override
    public void gauge(String name, String description, IntSupplier value) {
        add(name, new OwnedGauge(value));
    }

    @Override
    public void timeGauge(String name, String description, Supplier<Duration> value) {
        add(name, (Gauge<Double>) () -> value.get().toNanos() / 1e9);
    }

    private <M extends Metric> M add(String name, M metric) {
        metrics.put(fullName(name), metric);
        return metric;
    }

    private String fullName(String name) {
        return poolName + ".pool." + name;
    }
}

package io.fairpool.opentelemetry;

import io.fairpool.PooledDataSource;
import io.fairpool.api.PoolListener;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.internal.metrics.MeterFactory;
import io.fairpool.internal.metrics.PoolRecorder;
import io.fairpool.internal.metrics.Renamed;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.metrics.DoubleHistogram;
import io.opentelemetry.api.metrics.LongCounter;
import io.opentelemetry.api.metrics.Meter;
import io.opentelemetry.api.metrics.ObservableLongMeasurement;
import io.opentelemetry.api.metrics.ObservableLongUpDownCounter;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;

/** One pool's instruments under one generation of names. */
final class Instruments implements MeterFactory, PoolListener {
    private static final Map<String, String> NAMES = Map.of(
            "acquire", "wait_time",
            "lease", "use_time",
            "connect", "create_time",
            "timeouts", "timeouts",
            "waiting", "pending_requests",
            "max", "max");

    private final PooledDataSource pool;
    private final Meter meter;
    private final Conventions names;
    private final Attributes attributes;
    private final Queue<ObservableLongUpDownCounter> observed = new ConcurrentLinkedQueue<>();
    private final PoolRecorder recorder;

    /** The caller adds this object to the pool's listeners. */
    Instruments(PooledDataSource pool, Meter meter, Conventions names) {
        this.pool = pool;
        this.meter = meter;
        this.names = names;
        attributes =
                Attributes.builder().put(names.poolAttribute(), pool.getName()).build();
        recorder = new PoolRecorder(pool, new Renamed(NAMES, this));

        Attributes idle =
                attributes.toBuilder().put(names.stateAttribute(), "idle").build();
        Attributes used =
                attributes.toBuilder().put(names.stateAttribute(), "used").build();
        observe(names.count(), "Connections by state", measurement -> {
            PoolSnapshot now = pool.snapshot();
            measurement.record(now.idle(), idle);
            measurement.record(now.active(), used);
        });
        gauge("idle.min", "The fewest connections kept while the pool is idle", pool::getMinimumIdle);
        gauge("idle.max", "The most connections that may be idle", pool::getMaxSize);
        // The conventions have renamed "max" to "limit", and both names are in use.
        if (names.equals(Conventions.CURRENT)) {
            gauge(
                    "limit",
                    "The most connections allowed now",
                    () -> pool.snapshot().limit());
        }
        pool.addListener(recorder);
    }

    @Override
    public LongConsumer timer(String name, String description) {
        var builder = meter.histogramBuilder(names.prefix() + name)
                .setUnit(names.timeUnit())
                .setDescription(description);
        DoubleHistogram histogram = (names.buckets().isEmpty()
                        ? builder
                        : builder.setExplicitBucketBoundariesAdvice(names.buckets()))
                .build();
        return nanos -> histogram.record(nanos / names.nanosPerUnit(), attributes);
    }

    @Override
    public Runnable counter(String name, String description) {
        LongCounter counter = meter.counterBuilder(names.prefix() + name)
                .setUnit(names.unitOf(name))
                .setDescription(description)
                .build();
        // An alert on a counter's increase misses the first event unless the series already exists.
        counter.add(0, attributes);
        return () -> counter.add(1, attributes);
    }

    @Override
    public void gauge(String name, String description, IntSupplier value) {
        observe(name, description, measurement -> measurement.record(value.getAsInt(), attributes));
    }

    private void observe(String name, String description, Consumer<ObservableLongMeasurement> callback) {
        observed.add(meter.upDownCounterBuilder(names.prefix() + name)
                .setUnit(names.unitOf(name))
                .setDescription(description)
                .buildWithCallback(callback));
    }

    @Override
    public void onShutdown() {
        pool.removeListener(recorder);
        pool.removeListener(this);
        // The SDK warns of a second close, so only the caller that removes an instrument closes it.
        for (var instrument = observed.poll(); instrument != null; instrument = observed.poll()) {
            instrument.close();
        }
    }
}

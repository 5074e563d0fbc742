package io.fairpool.internal.metrics;

import java.util.Map;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;

/** Publishes some of {@link PoolRecorder}'s timers, counters and gauges under other names, and drops the rest. */
public record Renamed(Map<String, String> names, MeterFactory meters) implements MeterFactory {
    @Override
    public LongConsumer timer(String name, String description) {
        String other = names.get(name);
        return other == null ? NOWHERE : meters.timer(other, description);
    }

    @Override
    public Runnable counter(String name, String description) {
        String other = names.get(name);
        return other == null ? () -> {} : meters.counter(other, description);
    }

    @Override
    public void gauge(String name, String description, IntSupplier value) {
        String other = names.get(name);
        if (other != null) {
            meters.gauge(other, description, value);
        }
    }
}

package io.fairpool.internal.metrics;

import java.time.Duration;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/**
 * Creates one pool's meters in one metrics library, which adds its own prefix to the names. A library that has no
 * names for a kind of meter need not make it.
 */
public interface MeterFactory {
    /** Stands for a meter that is not published. */
    LongConsumer NOWHERE = value -> {};

    /** The result takes nanoseconds. */
    LongConsumer timer(String name, String description);

    Runnable counter(String name, String description);

    /** One of several counters that share a name. */
    default Runnable counter(String name, String description, String reason) {
        return () -> {};
    }

    /** A distribution that is given a value for a sample of the calls of {@code getConnection}. */
    default LongConsumer histogram(String name, String description) {
        return NOWHERE;
    }

    void gauge(String name, String description, IntSupplier value);

    default void timeGauge(String name, String description, Supplier<Duration> value) {}
}

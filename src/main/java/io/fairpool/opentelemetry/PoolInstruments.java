package io.fairpool.opentelemetry;

import io.fairpool.PooledDataSource;
import io.fairpool.internal.metrics.OpenTelemetryAgent;
import io.opentelemetry.api.OpenTelemetry;

/**
 * Publishes a pool's metrics under OpenTelemetry's semantic conventions.
 *
 * <pre>{@code
 * PoolInstruments.register(GlobalOpenTelemetry.get(), dataSource);
 * }</pre>
 *
 * <p>Register once, before or after the pool starts, but after it has a name of its own. That does not start the pool.
 * Closing the pool, or this object, ends the reporting.
 */
public final class PoolInstruments implements AutoCloseable {
    private final Instruments instruments;

    private PoolInstruments(OpenTelemetry openTelemetry, PooledDataSource pool, Conventions conventions) {
        OpenTelemetryAgent.withdrawAdvice();
        instruments = new Instruments(pool, openTelemetry.getMeter("io.fairpool"), conventions);
        pool.addListener(instruments);
        if (pool.isClosed()) {
            instruments.onShutdown(); // The pool closed before the listener was added.
        }
    }

    /**
     * Publishes {@code db.client.connection.*}, with times in seconds.
     *
     * @param openTelemetry where to publish
     * @param pool the pool to publish
     * @return a handle that ends the reporting, which need not be kept
     */
    public static PoolInstruments register(OpenTelemetry openTelemetry, PooledDataSource pool) {
        return new PoolInstruments(openTelemetry, pool, Conventions.CURRENT);
    }

    /**
     * Publishes {@code db.client.connections.*}, with times in milliseconds. These are the older names, which version 2
     * of the Java agent reports for other pools unless {@code otel.semconv-stability.opt-in} has {@code database}.
     *
     * @param openTelemetry where to publish
     * @param pool the pool to publish
     * @return a handle that ends the reporting, which need not be kept
     */
    public static PoolInstruments registerLegacyNames(OpenTelemetry openTelemetry, PooledDataSource pool) {
        return new PoolInstruments(openTelemetry, pool, Conventions.LEGACY);
    }

    /** Ends the reporting. A second call does nothing. */
    @Override
    public void close() {
        instruments.onShutdown();
    }
}

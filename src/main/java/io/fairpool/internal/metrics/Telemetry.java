package io.fairpool.internal.metrics;

import com.codahale.metrics.MetricRegistry;
import io.fairpool.api.PoolControl;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All that one run of a pool has registered with Dropwizard, JMX and the Flight Recorder. */
public final class Telemetry implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Telemetry.class);

    private final String poolName;
    private final Queue<Attachment> attachments = new ConcurrentLinkedQueue<>();

    private Telemetry(String poolName) {
        this.poolName = poolName;
    }

    /**
     * Registers what the settings ask for: all of it or, if this throws, none.
     *
     * @param settings gives the settings in force
     * @param reconfigure applies setting keys to the running pool as one unit
     * @throws IllegalArgumentException if the pool's name is taken in the registry or in JMX
     */
    public static Telemetry attach(Supplier<Settings> settings, Consumer<Properties> reconfigure, PoolControl pool) {
        var telemetry = new Telemetry(pool.snapshot().name());
        try {
            MetricRegistry registry = settings.get().find(SettingsTable.METRIC_REGISTRY);
            if (registry != null) {
                telemetry.attachments.add(DropwizardMetrics.attach(telemetry.poolName, registry, pool));
            }
            if (settings.get().get(SettingsTable.JMX)) {
                telemetry.attachments.add(ManagedPool.attach(telemetry.poolName, settings, reconfigure, pool));
            }
            telemetry.watchRecordings(pool);
            OpenTelemetryAgent.adviseOnce();
            return telemetry;
        } catch (RuntimeException | Error e) {
            telemetry.close();
            throw e;
        }
    }

    private void watchRecordings(PoolControl pool) {
        try {
            attachments.add(RecordingWatch.attach(poolName, pool));
        } catch (LinkageError | RuntimeException unavailable) {
            // No setting asks for these events, so a runtime that lacks or forbids jdk.jfr is not an error.
            LOG.debug("{}: no Flight Recorder events: {}", poolName, unavailable.toString());
        }
    }

    /** Removes it all. Throws no exception, and does nothing the second time. */
    @Override
    public void close() {
        detach(Attachment::close);
    }

    /** Like {@link #close}, but leaves the Dropwizard metrics, in which the failure shows. */
    public void startFailed() {
        detach(Attachment::startFailed);
    }

    private void detach(Consumer<Attachment> how) {
        for (Attachment next = attachments.poll(); next != null; next = attachments.poll()) {
            try {
                how.accept(next);
            } catch (RuntimeException e) {
                LOG.warn("{}: some of its telemetry could not be removed", poolName, e);
            }
        }
    }
}

package io.fairpool.micrometer;

import io.fairpool.api.PoolControl;
import io.fairpool.api.PoolListener;
import io.fairpool.internal.metrics.PoolRecorder;
import io.fairpool.internal.metrics.Renamed;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Publishes a pool's meters as {@code fairpool.connections.<metric>}, tagged {@code pool} with its name.
 *
 * <pre>{@code
 * new PoolMetrics(dataSource).bindTo(registry);
 * }</pre>
 *
 * <p>Bind before or after the pool starts, but after it is named, to any number of registries. Binding does not start
 * the pool. Closing the pool removes the meters.
 */
public final class PoolMetrics implements MeterBinder {
    /** Micrometer has no "register unless present", so pools take turns to look and register. */
    private static final Object BINDING = new Object();

    private static final Map<String, String> HIKARI_NAMES = Map.of(
            "acquire", "connections.acquire",
            "lease", "connections.usage",
            "connect", "connections.creation",
            "timeouts", "connections.timeout",
            "total", "connections",
            "idle", "connections.idle",
            "active", "connections.active",
            "waiting", "connections.pending",
            "min", "connections.min",
            "max", "connections.max");

    private final PoolControl pool;
    private final boolean hikariNames;
    private final Set<MeterRegistry> bound = Collections.newSetFromMap(new WeakHashMap<>());

    /**
     * Makes a binder.
     *
     * @param pool the pool to publish
     */
    public PoolMetrics(PoolControl pool) {
        this(Objects.requireNonNull(pool, "pool"), false);
    }

    private PoolMetrics(PoolControl pool, boolean hikariNames) {
        this.pool = pool;
        this.hikariNames = hikariNames;
    }

    /** {@return a binder to use in place of this one, which also publishes HikariCP's ten {@code hikaricp.*} meters} */
    public PoolMetrics withHikariNames() {
        return new PoolMetrics(pool, true);
    }

    /**
     * Registers the meters, unless this binder has already done so in that registry.
     *
     * @param registry where to publish
     * @throws IllegalArgumentException if the registry has one of the meters already, as it does for another pool of
     *     the same name; nothing is then left registered
     */
    @Override
    public void bindTo(MeterRegistry registry) {
        String poolName = pool.snapshot().name();
        Registration registration;
        List<PoolListener> listeners = new ArrayList<>();
        synchronized (BINDING) {
            if (bound.contains(registry)) {
                return;
            }
            registration = new Registration(registry, poolName);
            try {
                listeners.add(new PoolRecorder(pool, registration.under("fairpool.connections.")));
                if (hikariNames) {
                    listeners.add(new PoolRecorder(pool, new Renamed(HIKARI_NAMES, registration.under("hikaricp."))));
                }
                registration.complete();
            } catch (RuntimeException | Error e) {
                registration.removeAll();
                throw e;
            }
            bound.add(registry);
        }
        listeners.forEach(pool::addListener);
        pool.addListener(registration);
        if (pool.isClosed()) {
            registration.removeAll(); // The pool closed before the listener was added.
        }
    }
}

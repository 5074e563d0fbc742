package io.fairpool.internal.route;

import static io.fairpool.internal.settings.SettingsTable.MAX_SIZE;
import static io.fairpool.internal.settings.SettingsTable.MIN_IDLE;
import static io.fairpool.internal.settings.SettingsTable.MIN_SIZE;
import static io.fairpool.internal.settings.SettingsTable.REPLICA_MAX_SIZE;
import static io.fairpool.internal.settings.SettingsTable.REPLICA_URLS;
import static io.fairpool.internal.settings.SettingsTable.URL;

import io.fairpool.api.PoolSnapshot;
import io.fairpool.api.ReadRoute;
import io.fairpool.api.Sizing;
import io.fairpool.internal.keeper.Backoff;
import io.fairpool.internal.keeper.Keeper;
import io.fairpool.internal.keeper.Steering;
import io.fairpool.internal.pool.Pool;
import io.fairpool.internal.pool.ReplicaReport;
import io.fairpool.internal.pool.Snapshot;
import io.fairpool.internal.pool.Surroundings;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import io.fairpool.internal.sizing.SizingPolicies;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * The pools that {@code replicaUrls} adds: one for each replica, and one for each of the monitor's connections. They are
 * launched once the primary has connected, so a start that fails leaves none behind, and none of them can fail it.
 */
final class ReplicaPools {
    final List<Replica> replicas = new ArrayList<>();
    final Monitor monitor;

    private final Surroundings around;
    private final Map<ReadRoute, LongAdder> reads = new EnumMap<>(ReadRoute.class);

    /** Each pool, and how its settings follow from the data source's. */
    private final Map<Pool, UnaryOperator<Settings>> pools = new LinkedHashMap<>();

    volatile Settings settings;
    private boolean launched;

    ReplicaPools(Settings settings, Surroundings around, long maxLag) {
        this.settings = settings;
        this.around = around;
        Workers workers = around.workers();
        for (ReadRoute route : ReadRoute.values()) {
            reads.put(route, new LongAdder());
        }
        for (String url : settings.get(REPLICA_URLS)) {
            String name = name(settings, replicas.size());
            Pool pool = add(name, around.listeners(), around.log(), all -> sized(all, url, all.get(REPLICA_MAX_SIZE)));
            String shown = settings.secrets().redact(url);
            replicas.add(new Replica(name, shown, pool, probe(name, url), maxLag, workers.clock(), around.log()));
        }
        Probe primary = probe(workers.poolName(), settings.get(URL));
        monitor = new Monitor(primary, replicas, around, settings.secrets(), maxLag + Monitor.PAUSE);
    }

    private static String name(Settings settings, int index) {
        return settings.get(SettingsTable.NAME) + "-replica-" + (index + 1);
    }

    static List<PoolSnapshot.Replica> beforeStart(Settings settings) {
        List<PoolSnapshot.Replica> reports = new ArrayList<>();
        for (String url : settings.get(REPLICA_URLS)) {
            String shown = settings.secrets().redact(url);
            reports.add(new ReplicaReport(
                    name(settings, reports.size()), shown, Duration.ZERO, "the pool has not started", 0, 0, 0, 0));
        }
        return List.copyOf(reports);
    }

    /** A probe's pool has no log and no listeners, since the monitor reports its failures. */
    private Probe probe(String name, String url) {
        Pool pool = add(
                name + "-monitor",
                new Listeners(),
                around.log().quiet(),
                all -> sized(all, url, 1)
                        .with(SettingsTable.SIZING, Sizing.FIXED)
                        .with(SettingsTable.AUTO_COMMIT, true)
                        .with(SettingsTable.MAX_WAITERS, null)
                        .with(SettingsTable.VALIDATE_AFTER, null));
        return new Probe(pool, around.workers().clock());
    }

    private static Settings sized(Settings all, String url, int maxSize) {
        return all.with(URL, url)
                .with(MAX_SIZE, maxSize)
                .with(MIN_IDLE, all.isSet(MIN_IDLE) ? Math.min(maxSize, all.get(MIN_IDLE)) : null)
                .with(MIN_SIZE, all.isSet(MIN_SIZE) ? Math.min(maxSize, all.get(MIN_SIZE)) : null)
                .with(SettingsTable.START_TIMEOUT, Duration.ofMillis(-1));
    }

    private Pool add(String name, Listeners listeners, Log log, UnaryOperator<Settings> derive) {
        Workers workers = around.workers().named(name);
        Supplier<Settings> own = () -> derive.apply(settings);
        Pool pool = new Pool(
                own.get(),
                around.with(workers, listeners, log),
                steering -> supply(own, workers, steering),
                failure -> {});
        pools.put(pool, derive);
        return pool;
    }

    private static Keeper.Supply supply(Supplier<Settings> settings, Workers workers, Steering steering) {
        var sizing =
                SizingPolicies.of(settings, sentence -> steering.log().info("{} {}", workers.poolName(), sentence));
        var opener = new PlainOpener(new ConnectionFactory(settings.get(), workers.clock()), settings);
        return new Keeper.Supply(opener, sizing.stream().toList(), new Backoff());
    }

    /** Each server is asked once, so that a replica that is of no use is logged at the start. */
    synchronized void launch() {
        if (!launched && !around.lifecycle().isClosed()) {
            launched = true;
            pools.keySet().forEach(pool -> pool.launch(false));
            monitor.demand(monitor.now());
        }
    }

    List<Pool> all() {
        return List.copyOf(pools.keySet());
    }

    void reconfigure(Settings next) {
        settings = next;
        pools.forEach((pool, derive) -> pool.reconfigure(derive.apply(next)));
    }

    void count(ReadRoute route) {
        Objects.requireNonNull(reads.get(route)).increment();
    }

    /** Adds the replicas, and their loans, to the snapshot of any of the data source's pools. */
    Snapshot addTo(Snapshot base) {
        List<PoolSnapshot.Replica> reports = new ArrayList<>();
        List<PoolSnapshot.Loan> loans = new ArrayList<>(base.loans());
        for (Replica replica : replicas) {
            PoolSnapshot counts = replica.pool.ownSnapshot();
            reports.add(replica.report(counts, monitor.fault));
            loans.addAll(base.name().equals(replica.name) ? List.of() : counts.loans());
        }
        loans.sort((one, other) -> other.age().compareTo(one.age()));
        Map<ReadRoute, Long> sums = new EnumMap<>(ReadRoute.class);
        reads.forEach((route, count) -> sums.put(route, count.sum()));
        return base.withReplicas(List.copyOf(reports), Collections.unmodifiableMap(sums), List.copyOf(loans));
    }

    /** Those that have to be closed. Call it once the lifecycle is closed, after which none is launched. */
    synchronized List<Pool> running() {
        return launched ? all() : List.of();
    }
}

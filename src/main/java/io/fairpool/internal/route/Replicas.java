package io.fairpool.internal.route;

import io.fairpool.api.ReadRoute;
import io.fairpool.internal.dialect.ReplicaRules;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.handle.ReadRouting;
import io.fairpool.internal.handle.Request;
import io.fairpool.internal.pool.Lifecycle;
import io.fairpool.internal.pool.Surroundings;
import io.fairpool.internal.route.Progress.Fresh;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.session.Mode;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Chooses the replica for a read-only transaction, or else says why the primary has to serve it. */
final class Replicas implements ReadRouting {
    /** While no replica is worth waiting for, reads still have the servers asked this often, to see one recover. */
    private static final long RECHECK = TimeUnit.MILLISECONDS.toNanos(10);

    /** However much staleness is allowed, reads have the servers asked this often, so that a fault is soon seen. */
    private static final long MAX_SAMPLE_AGE = TimeUnit.MILLISECONDS.toNanos(125);

    final ReplicaPools pools;
    private final Monitor monitor;
    private final Lifecycle lifecycle;
    private final Clock clock;
    private final Listeners listeners;
    private final long staleness;
    private final long maxWait;

    /** A read asks for a new sample once the last is this old, so that later reads need not wait for one. */
    private final long sampleAge;

    @SuppressWarnings("ThreadLocalUsage") // Each data source has its own.
    private final ThreadLocal<@Nullable Long> threadWroteAt = new ThreadLocal<>();

    private volatile @Nullable ReplicaRules rules;

    Replicas(Settings settings, Surroundings around) {
        clock = around.workers().clock();
        lifecycle = around.lifecycle();
        listeners = around.listeners();
        staleness = settings.nanos(SettingsTable.REPLICA_STALENESS);
        maxWait = settings.nanos(SettingsTable.REPLICA_WAIT);
        sampleAge = Math.min(staleness / 8, MAX_SAMPLE_AGE);
        pools = new ReplicaPools(settings, around, Math.min(Clock.FOREVER, staleness + maxWait));
        monitor = pools.monitor;
    }

    @Override
    public void start(Loan loan) {
        Session session = loan.lender.session();
        rules = new ReplicaRules(session.driver(), session.dialect().flavour());
        pools.launch();
    }

    /** Behind a proxy a connection outlives a failover, so one that disagrees with the sample is asked for its server. */
    @Override
    public void lentOnPrimary(Loan loan) throws SQLException {
        String server = loan.lender.session().server();
        String sampled = monitor.sampledOn;
        monitor.lentOn(server == null || sampled == null || server.equals(sampled) ? server : loan.position().server);
    }

    @Override
    public long now() {
        return clock.nanos();
    }

    @Override
    public @Nullable Long timeLeft(@Nullable Long timeout, long since) {
        long spent = clock.nanos() - since;
        if (timeout == null && spent < RECHECK) {
            return null; // The pool's own, with its retries.
        }
        return inAll(timeout) - spent;
    }

    private long inAll(@Nullable Long timeout) {
        if (timeout != null) {
            return Math.max(0, timeout);
        }
        Settings live = pools.settings;
        return (long)
                (live.nanosOrForever(SettingsTable.ACQUIRE_TIMEOUT) * (1.0 + live.get(SettingsTable.ACQUIRE_RETRIES)));
    }

    @Override
    public ReplicaRules rules() {
        return Objects.requireNonNull(rules);
    }

    @Override
    public @Nullable Long noteWrite() {
        if (staleness == 0) {
            return null;
        }
        Long now = monitor.now();
        threadWroteAt.set(now);
        return now;
    }

    @Override
    public void count(ReadRoute route) {
        pools.count(route);
        listeners.tell(listener -> listener.onRead(route));
    }

    @Override
    public @Nullable Loan lend(Request request, @Nullable Loan held, @Nullable Long wroteAt) throws SQLException {
        if (!Mode.READ_ONLY.isOn(request.modes())) {
            return null;
        }
        if (Mode.ISOLATION.in(request.modes()) == Connection.TRANSACTION_SERIALIZABLE) {
            return toPrimary(request, ReadRoute.SERIALIZABLE);
        }
        if (request.first() != null
                && rules().prefersPrimary(request.first(), Mode.AUTO_COMMIT.isOn(request.modes()))) {
            return toPrimary(request, ReadRoute.STATEMENT);
        }
        if (!lifecycle.isOpen()) {
            return toPrimary(request, ReadRoute.UNAVAILABLE);
        }
        // Handles that each held one replica's connection and waited for a second could deadlock.
        List<Replica> candidates =
                held == null ? pools.replicas : List.of((Replica) Objects.requireNonNull(held.replica));
        long now = monitor.now();
        long required = latest(latest(now - staleness, wroteAt), staleness == 0 ? null : threadWroteAt.get());
        Long timeout = request.timeoutNanos();
        long since = clock.nanos();
        long wait = Math.min(inAll(timeout), maxWait);
        Replica replica = awaitFresh(candidates, now, required, wait);
        Fresh fresh = replica == null ? null : replica.freshFor(required);
        if (replica == null || fresh == null) {
            boolean lagging = monitor.fault == null && candidates.stream().anyMatch(each -> each.fault() == null);
            return toPrimary(request, lagging ? ReadRoute.LAGGING : ReadRoute.UNAVAILABLE);
        }
        Loan loan = held != null
                ? held
                : replica.pool.lendWhile(request.tenant(), timeLeft(timeout, since), () -> isWorthWaitingFor(replica));
        if (loan == null) {
            return toPrimary(request, ReadRoute.UNAVAILABLE);
        }
        loan.replica = replica;
        if (!replica.vouchesFor(loan, fresh, since + wait)) {
            if (held == null) {
                loan.lender.release(loan, null, false);
            }
            return toPrimary(request, ReadRoute.LAGGING);
        }
        if (request.first() != null) {
            replica.reads.increment();
            count(ReadRoute.REPLICA);
        }
        return loan;
    }

    private static long latest(long instant, @Nullable Long other) {
        return other != null && other - instant > 0 ? other : instant;
    }

    private @Nullable Loan toPrimary(Request request, ReadRoute why) {
        if (request.first() != null) {
            count(why);
        }
        return null;
    }

    private @Nullable Replica awaitFresh(List<Replica> candidates, long now, long required, long wait) {
        long allowedLag = now - required + wait;
        boolean hopeful = mayCatchUp(candidates, allowedLag);
        monitor.demand(hopeful ? latest(required, now - sampleAge) : now - RECHECK);
        if (hopeful) {
            monitor.await(
                    () -> leastBusy(candidates, required, true) != null || !mayCatchUp(candidates, allowedLag),
                    clock.nanos() + wait);
        }
        return leastBusy(candidates, required, false);
    }

    private boolean mayCatchUp(List<Replica> candidates, long allowedLag) {
        return monitor.fault == null
                && lifecycle.isOpen()
                && clock.nanos() - monitor.primary.silentSince <= allowedLag
                && candidates.stream().anyMatch(replica -> replica.fault() == null && replica.lag() <= allowedLag);
    }

    /**
     * The least busy of those that are fresh, if any is. Ties fall at random.
     *
     * @param choosy return null if that one is full, and a less busy one is about to be fresh
     */
    private @Nullable Replica leastBusy(List<Replica> candidates, long required, boolean choosy) {
        Replica best = null;
        int bestLoad = Integer.MAX_VALUE;
        int leastOfOthers = Integer.MAX_VALUE;
        int start = ThreadLocalRandom.current().nextInt(candidates.size());
        for (int i = 0; i < candidates.size(); i++) {
            Replica replica = candidates.get((start + i) % candidates.size());
            int load = replica.pool.excess();
            if (replica.freshFor(required) == null) {
                boolean near = replica.fault() == null && replica.lag() <= maxWait;
                leastOfOthers = near ? Math.min(leastOfOthers, load) : leastOfOthers;
            } else if (load < bestLoad) {
                best = replica;
                bestLoad = load;
            }
        }
        return choosy && bestLoad >= 0 && leastOfOthers < bestLoad ? null : best;
    }

    private boolean isWorthWaitingFor(Replica replica) {
        monitor.demand(monitor.now() - Monitor.PAUSE);
        return replica.fault() == null;
    }
}

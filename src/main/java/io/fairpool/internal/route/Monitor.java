package io.fairpool.internal.route;

import io.fairpool.internal.dialect.Position;
import io.fairpool.internal.pool.Lifecycle;
import io.fairpool.internal.pool.Surroundings;
import io.fairpool.internal.route.Progress.Answer;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.settings.Secrets;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Samples the primary's position, and asks each replica for its own, for as long as reads want to know. Each server has
 * one {@link Probe}, which is idle or has one worker, so it gets one question at a time however many reads there are.
 *
 * <p>A replica that has reached a sample holds all that was committed before the sample was asked for. Instants are
 * {@linkplain #now unique}, so "before" is exact on a coarse clock too.
 *
 * <p>The lock guards the probes' states and each {@link Progress}, and is never held during a question. No demand is lost:
 * a worker decides to stop under the lock under which demands are made. No wake-up is lost: a reader signs in before it
 * looks at the views, and a worker publishes them before it unparks the readers.
 */
final class Monitor {
    /** The pause after a failed question, and the longest between two to a replica that is behind. */
    static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(50);

    /** A replica that is behind is asked this many times in the span of its lag, so the lag is known to a sixteenth. */
    private static final int QUESTIONS_PER_LAG = 16;

    final Probe primary;
    private final List<Replica> replicas;
    private final Workers workers;
    private final Lifecycle lifecycle;
    private final Clock clock;
    private final Secrets secrets;

    /** For how long after the last demand a replica that is behind is still asked. */
    private final long patience;

    private final AtomicLong lastInstant;
    private final Set<Thread> readers = ConcurrentHashMap.newKeySet();

    private volatile long wantedAfter;
    private long demandedAt;
    private @Nullable Position target;

    /** The server of the primary pool's latest loan. A sample of any other says nothing of what the pool writes. */
    private volatile @Nullable String writtenOn;

    /** The server that gave the latest sample. */
    volatile @Nullable String sampledOn;

    /** Why the primary gives no samples. */
    volatile @Nullable String fault;

    Monitor(Probe primary, List<Replica> replicas, Surroundings around, Secrets secrets, long patience) {
        this.primary = primary;
        this.replicas = replicas;
        workers = around.workers();
        lifecycle = around.lifecycle();
        this.secrets = secrets;
        this.patience = patience;
        clock = workers.clock();
        lastInstant = new AtomicLong(clock.nanos());
        wantedAfter = primary.askedAt;
    }

    /** A reading of the clock that is later than every earlier one. */
    long now() {
        return lastInstant.accumulateAndGet(clock.nanos(), (last, read) -> read - last > 0 ? read : last + 1);
    }

    /** Has every server asked after that instant. */
    void demand(long after) {
        if (after - wantedAfter > 0) {
            synchronized (this) {
                wantedAfter = after - wantedAfter > 0 ? after : wantedAfter;
                demandedAt = now();
                startProbes();
            }
        }
    }

    /**
     * Waits until the condition holds, or until the deadline or an interrupt. It is tested after each answer, and now and
     * then besides, since a server that hangs or a pool that closes gives none.
     */
    void await(BooleanSupplier condition, long deadline) {
        Thread reader = Thread.currentThread();
        readers.add(reader);
        try {
            while (!condition.getAsBoolean() && clock.nanos() - deadline < 0 && !reader.isInterrupted()) {
                clock.parkUntil(clock.nanos() + Math.min(PAUSE, deadline - clock.nanos()));
            }
        } finally {
            readers.remove(reader);
        }
    }

    void lentOn(@Nullable String server) {
        if (!Objects.equals(server, writtenOn)) {
            synchronized (this) {
                if (writtenOn != null) {
                    replicas.forEach(replica -> replica.progress.forget());
                }
                writtenOn = server;
            }
        }
    }

    private void startProbes() {
        start(primary, null);
        replicas.forEach(replica -> start(replica.probe, replica));
    }

    private void start(Probe probe, @Nullable Replica replica) {
        if (!probe.running && isDue(probe, replica)) {
            probe.running = workers.tryRun(() -> run(probe, replica));
        }
    }

    private boolean isDue(Probe probe, @Nullable Replica replica) {
        long now = clock.nanos();
        boolean due = replica == null
                ? replicas.stream().anyMatch(each -> each.progress.needsVetting()) && fault == null
                : replica.progress.pendingFor(now) >= 0
                        && replica.progress.view.fault() == null
                        && now - demandedAt < patience;
        return (due || wantedAfter - probe.askedAt > 0) && lifecycle.isOpen();
    }

    private void run(Probe probe, @Nullable Replica replica) {
        try {
            while (begin(probe, replica)) {
                long pause = ask(probe, replica);
                readers.forEach(clock::unpark);
                if (pause > 0) {
                    clock.parkUntil(clock.nanos() + pause);
                }
            }
        } catch (Throwable e) {
            synchronized (this) {
                probe.running = false;
            }
            throw e;
        }
    }

    private synchronized boolean begin(Probe probe, @Nullable Replica replica) {
        probe.running = isDue(probe, replica);
        if (probe.running) {
            probe.askedAt = now();
            probe.silentSince = probe.askedAt;
        }
        return probe.running;
    }

    /** Returns the pause before the next question. */
    private long ask(Probe probe, @Nullable Replica replica) {
        Position position = null;
        String failure = "";
        try {
            position = replica == null
                    ? probe.ask(false, found -> found.isReplica || !isWrittenOn(found))
                    : probe.ask(true, found -> replica.problem(null) != null);
        } catch (SQLException | RuntimeException e) {
            failure = secrets.redact(Probe.describe(e));
        }
        synchronized (this) {
            long now = now();
            probe.silentSince = now + Clock.FOREVER;
            if (replica == null) {
                sampled(position == null ? null : new Answer(position, probe.askedAt, now), failure);
            } else if (position == null) {
                replica.progress.failed(failure);
            } else {
                replica.progress.answered(new Answer(position, probe.askedAt, now));
            }
            if (lifecycle.isOpen()) {
                replicas.forEach(each -> each.logChange(fault));
            }
            startProbes();
            if (replica == null ? fault != null : replica.progress.view.fault() != null) {
                return PAUSE;
            }
            return replica == null ? 0 : Math.min(PAUSE, replica.progress.pendingFor(now) / QUESTIONS_PER_LAG);
        }
    }

    private boolean isWrittenOn(Position position) {
        String server = writtenOn;
        return server == null || server.equals(position.server);
    }

    private void sampled(@Nullable Answer sample, String failure) {
        sampledOn = sample == null ? null : sample.position().server;
        if (sample == null) {
            fault = "the primary gives no position: " + failure;
        } else if (sample.position().isReplica) {
            fault = "url leads to a read-only server, and not to the primary";
        } else if (!isWrittenOn(sample.position())) {
            fault = "url has led to another server";
        } else {
            fault = null;
            Position easiest =
                    target == null ? sample.position() : sample.position().orEarlier(target);
            target = easiest;
            replicas.forEach(replica -> replica.progress.sampled(sample, easiest));
        }
    }
}

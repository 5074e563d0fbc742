package io.fairpool.internal.route;

import io.fairpool.api.PoolSnapshot;
import io.fairpool.internal.dialect.Position;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.pool.Pool;
import io.fairpool.internal.pool.ReplicaReport;
import io.fairpool.internal.route.Progress.Fresh;
import io.fairpool.internal.route.Progress.View;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Spans;
import io.fairpool.internal.runtime.Throttle;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** One of the {@code replicaUrls}: its pool, and what is known of it. Any thread may use it. */
final class Replica {
    /** A replica that takes this long over a question counts as hanging. */
    private static final long HANGS_AFTER = TimeUnit.SECONDS.toNanos(1);

    final String name;
    final Pool pool;
    final Probe probe;
    final Progress progress = new Progress();
    final LongAdder reads = new LongAdder();

    private final String shownUrl;
    private final Clock clock;
    private final Log log;

    /** The lag beyond which no read can use it. */
    private final long maxLag;

    private final Throttle lagLog = new Throttle();
    private @Nullable String logged;

    Replica(String name, String shownUrl, Pool pool, Probe probe, long maxLag, Clock clock, Log log) {
        this.name = name;
        this.shownUrl = shownUrl;
        this.pool = pool;
        this.probe = probe;
        this.maxLag = maxLag;
        this.clock = clock;
        this.log = log;
    }

    /** Null unless it shows all that was committed before that instant. */
    @Nullable
    Fresh freshFor(long instant) {
        Fresh fresh = progress.view.fresh();
        return fresh != null && fresh.asOf() - instant > 0 && fault() == null ? fresh : null;
    }

    /** How long it would take to show a commit of now, as far as is known. */
    long lag() {
        return Math.max(progress.view.lag(), clock.nanos() - probe.silentSince);
    }

    @Nullable
    String fault() {
        View view = progress.view;
        return view.fault() == null && clock.nanos() - probe.silentSince > HANGS_AFTER
                ? "it does not answer"
                : view.fault();
    }

    /**
     * Whether the loan's own server is that fresh. The URL may have led it to another server than the monitor's, which
     * is then polled through the loan until the deadline.
     */
    boolean vouchesFor(Loan loan, Fresh fresh, long deadline) {
        if (fresh.server().equals(loan.lender.session().server())) {
            return true;
        }
        try {
            for (long pause = Monitor.PAUSE / 256;
                    !loan.lender.session().state().mayBeInTransaction();
                    pause *= 2) {
                Position position = loan.position();
                boolean follows = position.mismatch(fresh.sample()) == null;
                if (follows && position.covers(fresh.sample())) {
                    return true;
                }
                long left = deadline - clock.nanos();
                if (!follows || left <= 0 || Thread.currentThread().isInterrupted()) {
                    loan.lender.evict(loan.id); // The next connection may reach a better one.
                    return false;
                }
                clock.parkUntil(clock.nanos() + Math.min(Math.min(pause, Monitor.PAUSE), left));
            }
        } catch (SQLException broken) {
            // The pool has heard of it, and the primary takes the read.
        }
        return false;
    }

    /** Why it gets no reads, given the primary's fault. */
    @Nullable
    String problem(@Nullable String ofPrimary) {
        String fault = ofPrimary != null ? ofPrimary : fault();
        long lag = progress.view.lag();
        return fault == null && lag > maxLag ? "it is " + Spans.text(lag) + " behind" : fault;
    }

    /** Call it under the monitor's lock. A lag that comes and goes is logged only now and then. */
    void logChange(@Nullable String ofPrimary) {
        String problem = problem(ofPrimary);
        boolean lags = problem != null && ofPrimary == null && fault() == null;
        // Neither a growing lag nor another wording of the same outage is a change.
        String kind = lags ? "lag" : ofPrimary != null ? "primary" : progress.mismatch() != null ? problem : "outage";
        if (problem == null && logged != null && progress.view.fresh() != null) {
            logged = null;
            log.info("{} ({}) gets reads again: it has caught up with the primary", name, shownUrl);
        } else if (problem != null && !String.valueOf(kind).equals(logged) && (!lags || lagLog.admits(clock.nanos()))) {
            logged = kind;
            log.warn("{} ({}) gets no reads: {}", name, shownUrl, problem);
        }
    }

    ReplicaReport report(PoolSnapshot counts, @Nullable String ofPrimary) {
        return new ReplicaReport(
                name,
                shownUrl,
                Duration.ofNanos(lag()),
                problem(ofPrimary),
                counts.total(),
                counts.active(),
                counts.waiting(),
                reads.sum());
    }
}

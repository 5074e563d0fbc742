package io.fairpool.internal.sizing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fairpool.api.LimitChange.Reason;
import io.fairpool.internal.keeper.Demand;
import io.fairpool.internal.keeper.LimitPolicy;
import io.fairpool.internal.sizing.Trial.Outcome;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One rule: <b>the limit is {@code maxSize}, except while there is evidence that more connections get no more done.</b>
 *
 * <p>Evidence is a {@link Trial} that the smaller limit won, or a {@link Stall}. Either can mislead: noise can win a
 * trial, and a burst of long queries looks like a locked table. So until several trials have agreed, the limit goes back
 * up well before a caller would fail. Evidence is dropped when it no longer describes the load.
 */
final class AdaptivePolicy implements LimitPolicy {
    /** The share of the timeout that callers may spend waiting on doubtful evidence. */
    private static final double TOLERATED_WAIT = 0.25;

    private static final long LONGEST_DOUBTFUL_STALL = SECONDS.toNanos(10);
    private static final long LONG_STOP = MILLISECONDS.toNanos(250);
    private static final long NESTING_REMEMBERED = MINUTES.toNanos(10);

    private final IntSupplier maxWaiters;
    private final Pulse pulse = new Pulse();
    private final Choice choice;
    private final Stall stall;
    private Search search = new Search();
    private SampleMeter meter = new SampleMeter();
    private @Nullable Trial trial;
    private @Nullable Guard trialGuard;
    private @Nullable Long nestedAt;

    private int limit;
    private int keep;
    private Reason reason = Reason.OPERATOR;

    /** {@code log} puts the pool's name before each message. */
    AdaptivePolicy(IntSupplier maxWaiters, Consumer<String> log) {
        this.maxWaiters = maxWaiters;
        choice = new Choice(log);
        stall = new Stall(log);
    }

    @Override
    public Allowance allow(Demand demand) {
        pulse.read(demand);
        nestedAt = demand.nested() > 0 ? Long.valueOf(demand.now()) : nestedAt;
        double strain = Guard.strain(demand, maxWaiters.getAsInt());
        if (limitFor(demand) != limit) {
            endTrial(Outcome.UNCLEAR, Reason.OPERATOR, demand); // minSize or maxSize has changed.
        }
        holdIfStalled(demand, strain);
        if (Demands.queuesBehind(demand, limit) && Demands.deadlocked(demand) && limit < demand.maxSize()) {
            dropEvidence("every holder waits for a second connection");
        } else if (trial != null) {
            checkTrial(demand, strain);
        } else if (choice.exists() && Demands.queuesBehind(demand, limit) && demand.active() >= limit) {
            checkChoice(demand, strain);
        }
        measure(demand, strain);

        int next = limitFor(demand);
        if (next != limit) {
            limit = next;
            meter = new SampleMeter();
        }
        // Connections that one trial needed stay open for the next, so that trials cost no logins.
        int kept = search.settled() ? keep : Math.min(keep, 2 * size(demand));
        keep = Demands.withinSizes(Math.max(kept, Math.max(size(demand), limit)), demand);
        return new Allowance(limit, keep, reason, pulse.nextReadingIn(demand));
    }

    private int size(Demand demand) {
        return Demands.withinSizes(choice.size(), demand);
    }

    private int limitFor(Demand demand) {
        return Demands.withinSizes(Math.min(stall.limit(), trial == null ? choice.size() : trial.limit()), demand);
    }

    private void holdIfStalled(Demand demand, double strain) {
        boolean callersCanWait =
                strain < 2 * TOLERATED_WAIT && pulse.gap() < Math.min(LONGEST_DOUBTFUL_STALL, maxWait(demand));
        int before = limitFor(demand);
        if (pulse.stalled() && (choice.sure() || callersCanWait) && !mustNotQueue(demand)) {
            stall.hold(demand, pulse, size(demand));
        } else {
            stall.release();
        }
        if (limitFor(demand) < before) {
            reason = Reason.STALL;
        } else if (limitFor(demand) > before) {
            reason = pulse.stalled() ? Reason.RESCUE : Reason.RELIEF;
        }
    }

    private void checkTrial(Demand demand, double strain) {
        if ((stoppedForLong(demand) && !pulse.stalled()) || tripped(trialGuard, demand, strain)) {
            endTrial(Outcome.TOO_RISKY, Reason.RESCUE, demand);
            pulse.restart(demand.now());
        } else if (pulse.idle() || (stoppedForLong(demand) && limit < size(demand))) {
            // The load has gone, or long queries fill the trial's limit.
            endTrial(Outcome.UNCLEAR, Reason.SETTLED, demand);
        }
    }

    private void checkChoice(Demand demand, double strain) {
        if (stoppedForLong(demand) && !pulse.stalled()) {
            dropEvidence("no loan ends, and the holders are not waiting for the server");
        } else if (!pulse.stalled() && tripped(choice.guard(), demand, strain)) {
            dropEvidence("the queue has grown");
        }
    }

    private boolean stoppedForLong(Demand demand) {
        return pulse.stopped() && pulse.gap() > Math.min(LONG_STOP, maxWait(demand));
    }

    private static long maxWait(Demand demand) {
        return (long) (TOLERATED_WAIT * demand.timeout());
    }

    private boolean tripped(@Nullable Guard guard, Demand demand, double strain) {
        return guard != null && (guard.tripped(demand, strain) || mustNotQueue(demand));
    }

    /** An inner borrow queues behind outer ones, so with nested borrows even a brief queue can end in deadlock. */
    private boolean mustNotQueue(Demand demand) {
        return !choice.sure() && nestedAt != null && demand.now() - nestedAt < NESTING_REMEMBERED;
    }

    private void measure(Demand demand, double strain) {
        if (pulse.stopped() || pulse.idle()) {
            meter = new SampleMeter();
        }
        if (pulse.idle()) {
            search.idled();
        }
        Sample sample = meter.read(demand, strain);
        if (sample == null) {
            return;
        }
        if (choice.outdatedBy(sample, limit, demand.now()) && strain >= TOLERATED_WAIT) {
            dropEvidence("the load has changed: now " + sample);
        } else if (trial == null) {
            startTrialIfDue(sample, demand);
        } else {
            reason = Reason.PROBE;
            Outcome outcome = trial.add(sample);
            if (outcome != null) {
                endTrial(outcome, Reason.SETTLED, demand);
            }
        }
    }

    private void startTrialIfDue(Sample sample, Demand demand) {
        int lowest = mustNotQueue(demand) ? demand.maxSize() : Guard.lowestLimit(sample, maxWaiters.getAsInt());
        trial = search.next(sample, size(demand), Demands.withinSizes(lowest, demand), demand);
        if (trial != null) {
            trialGuard = trial.downwards ? Guard.below(size(demand), sample) : null;
            reason = Reason.PROBE;
        }
    }

    private void endTrial(Outcome outcome, Reason why, Demand demand) {
        reason = why;
        if (trial != null) {
            search.ended(trial, outcome, demand.now());
            choice.follow(trial, outcome, trialGuard, search.settled(), demand.maxSize());
            trial = null;
        }
    }

    private void dropEvidence(String why) {
        reason = Reason.RESCUE;
        trial = null;
        search = new Search();
        stall.release();
        choice.drop(why);
    }
}

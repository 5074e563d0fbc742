package io.fairpool.internal.sizing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fairpool.api.LimitChange.Reason;
import io.fairpool.internal.keeper.Demand;
import io.fairpool.internal.keeper.LimitPolicy;
import io.fairpool.internal.runtime.Clock;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;

/** Starts at {@code minSize}, grows while callers wait too long, and shrinks after each calm period. */
final class OverflowPolicy implements LimitPolicy {
    private static final long SHORTEST_TICK = MILLISECONDS.toNanos(1);
    private static final long SHORTEST_PERIOD = SECONDS.toNanos(1);
    private static final long LONGEST_PERIOD = SECONDS.toNanos(60);
    private static final int THRESHOLDS_PER_PERIOD = 50;
    private static final int LOOKS_PER_PERIOD = 20;

    private final LongSupplier overflowAfter;
    private final IntSupplier maxWaiters;

    /** What pressure has asked for, which may be less than {@code minSize}. */
    private int wanted = 1;

    private int lastLimit;
    private Reason reason = Reason.OPERATOR;
    private long grownAt;
    private long periodStart;
    private boolean calm = true;
    private int mostCallers;

    /** Takes suppliers because both settings are live. {@code overflowAfter} is in nanoseconds. */
    OverflowPolicy(LongSupplier overflowAfter, IntSupplier maxWaiters) {
        this.maxWaiters = maxWaiters;
        this.overflowAfter = overflowAfter;
    }

    @Override
    public Allowance allow(Demand demand) {
        long threshold = Math.max(SHORTEST_TICK, Math.min(overflowAfter.getAsLong(), demand.timeout() / 8));
        long period = Math.max(
                SHORTEST_PERIOD, Math.min(threshold, LONGEST_PERIOD / THRESHOLDS_PER_PERIOD) * THRESHOLDS_PER_PERIOD);
        // The pause between increases: long enough for one to take effect, short enough for many in one timeout.
        long pause = Math.min(threshold, demand.timeout() / 32);

        wanted = Math.min(wanted, demand.maxSize());
        // A full queue counts as a long wait, because it turns callers away.
        long wait = demand.waiting() >= Math.max(1, maxWaiters.getAsInt()) ? threshold : demand.oldestWait();
        calm &= wait < threshold / 4;
        mostCallers = Math.max(mostCallers, Demands.callers(demand));

        int limit = limit(demand);
        if (limit != lastLimit) {
            reason = Reason.OPERATOR;
        }
        if (limit < demand.maxSize() && Demands.queuesBehind(demand, limit)) {
            boolean paused = reason == Reason.PRESSURE && demand.now() - grownAt < pause;
            if (Demands.deadlocked(demand)) {
                grow(demand, Reason.RESCUE);
            } else if (wait >= threshold && !paused) {
                grow(demand, Reason.PRESSURE);
            }
        }
        if (wanted > 1 && demand.now() - periodStart >= period) {
            if (calm) {
                shrink(demand);
            }
            startPeriod(demand);
        }

        limit = limit(demand);
        lastLimit = limit;
        long look = period / LOOKS_PER_PERIOD;
        if (demand.waiting() > 0) {
            return new Allowance(limit, reason, Math.max(SHORTEST_TICK, Math.min(look, pause / 4)));
        }
        return new Allowance(limit, reason, limit > Demands.smallest(demand) ? look : Clock.FOREVER);
    }

    private int limit(Demand demand) {
        return Math.max(wanted, Demands.smallest(demand));
    }

    private void grow(Demand demand, Reason why) {
        int total = demand.total();
        wanted = Math.min(demand.maxSize(), total + Math.min(total, demand.waiting()));
        reason = why;
        grownAt = demand.now();
        startPeriod(demand);
    }

    /** Drops to what was used or, if callers still queued briefly, by a quarter. */
    private void shrink(Demand demand) {
        int before = limit(demand);
        wanted = Math.max(1, mostCallers <= wanted ? mostCallers : wanted * 3 / 4);
        if (limit(demand) < before) {
            reason = Reason.RELIEF;
        }
    }

    private void startPeriod(Demand demand) {
        periodStart = demand.now();
        calm = true;
        mostCallers = 0;
    }
}

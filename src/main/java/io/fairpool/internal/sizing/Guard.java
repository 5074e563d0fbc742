package io.fairpool.internal.sizing;

import io.fairpool.internal.keeper.Demand;

/**
 * How far the queue may grow under a lower limit that is not yet known to be harmless. The bounds leave time to serve
 * every caller at the earlier limit.
 */
record Guard(double mostStrain, double mostCallers) {
    /** The strain at which callers count as failing. It is below 1, since readings seldom coincide with a timeout. */
    private static final double FAILING = 0.97;

    /** How near the queue is to failing a caller, by a timeout or by {@code maxWaiters}: 0 if empty, 1 if it does. */
    static double strain(Demand demand, int maxWaiters) {
        double full = (double) demand.waiting() / maxWaiters;
        return demand.refused() > 0 ? 1 : Math.min(1, Math.max(demand.timeoutSpent(), full));
    }

    /**
     * The guard for a trial below {@code limit}. It allows half of the headroom that the earlier sample had, in strain
     * and in connections, and lets a queue that already existed grow only by noise. If callers were failing already
     * there is nothing to protect, and only a trial can show whether the size is the cause.
     */
    static Guard below(int limit, Sample before) {
        if (before.mostStrain() >= FAILING) {
            return new Guard(Double.POSITIVE_INFINITY, Double.POSITIVE_INFINITY);
        }
        int callers = before.mostCallers();
        return new Guard(
                (1 + before.mostStrain()) / 2,
                callers < limit ? (callers + limit) / 2.0 : callers + Math.sqrt(callers));
    }

    /**
     * The lowest limit that cannot overflow {@code maxWaiters}. A short queue can fill between two readings, before a
     * guard trips.
     */
    static int lowestLimit(Sample before, int maxWaiters) {
        return before.mostStrain() >= FAILING
                ? 1
                : (int) Math.max(1, Math.ceil(before.mostCallers() - 0.75 * maxWaiters));
    }

    boolean tripped(Demand demand, double strain) {
        return strain >= mostStrain || Demands.callers(demand) > mostCallers;
    }
}

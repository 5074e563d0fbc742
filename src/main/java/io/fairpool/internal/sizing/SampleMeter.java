package io.fairpool.internal.sizing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fairpool.internal.keeper.Demand;
import org.jspecify.annotations.Nullable;

/** Cuts readings of the pool into {@link Sample}s. Make a new one whenever the limit moves. */
final class SampleMeter {
    private static final long SHORTEST_SAMPLE = MILLISECONDS.toNanos(100);
    private static final int FEWEST_LOANS = 24;

    /** Loans that start together end together, so a sample spans several loans of each connection. */
    private static final int LOANS_PER_CONNECTION = 2;

    /**
     * Sampling starts at this count of completed loans. After the limit moves, the loans in progress are untypically
     * young or old, so each must end first.
     */
    private long warmUntilLoan = -1;

    private @Nullable Demand start;
    private @Nullable Demand previous;
    private double busyNanos;
    private double callerNanos;
    private double squaredNanos;
    private double driverNanos;
    private double queuedNanos;
    private int mostCallers;
    private double mostStrain;

    /** Returns a sample if this reading completes one. */
    @Nullable
    Sample read(Demand demand, double strain) {
        Demand last = previous;
        previous = demand;
        if (last == null || (start == null && demand.active() > demand.limit())) {
            return null;
        }
        if (warmUntilLoan < 0) {
            warmUntilLoan = demand.completedLoans() + demand.active();
        }
        // A sample starts and ends on a completion, so that it does not cut a wave of loans in two.
        boolean completed = demand.completedLoans() > last.completedLoans();
        if (start == null) {
            start = completed && demand.completedLoans() >= warmUntilLoan ? demand : null;
            return null;
        }
        double step = demand.now() - last.now();
        busyNanos += step * (last.active() + demand.active()) / 2;
        callerNanos += step * (Demands.callers(last) + Demands.callers(demand)) / 2;
        squaredNanos += step * (Math.pow(Demands.callers(last), 2) + Math.pow(Demands.callers(demand), 2)) / 2;
        driverNanos += step * (last.inDriver() + demand.inDriver()) / 2;
        queuedNanos += last.waiting() > 0 && demand.waiting() > 0 ? step : 0;
        mostCallers = Math.max(mostCallers, Demands.callers(demand));
        mostStrain = Math.max(mostStrain, strain);

        double nanos = demand.now() - start.now();
        long loans = demand.completedLoans() - start.completedLoans();
        double busy = busyNanos / nanos;
        if (!completed || nanos < SHORTEST_SAMPLE || loans < Math.max(FEWEST_LOANS, LOANS_PER_CONNECTION * busy)) {
            return null;
        }
        var sample = new Sample(
                nanos / 1e9,
                busy,
                callerNanos / nanos,
                squaredNanos / nanos,
                driverNanos / nanos,
                queuedNanos / nanos,
                1e9 * loans / nanos,
                mostCallers,
                mostStrain);
        start = demand;
        busyNanos = 0;
        callerNanos = 0;
        squaredNanos = 0;
        driverNanos = 0;
        queuedNanos = 0;
        mostCallers = 0;
        mostStrain = 0;
        return busy > 0 ? sample : null;
    }
}

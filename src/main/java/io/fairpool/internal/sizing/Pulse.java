package io.fairpool.internal.sizing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fairpool.internal.keeper.Demand;
import io.fairpool.internal.runtime.Clock;

/** Watches the flow of completed loans, to tell when it has stopped and how soon to look again. */
final class Pulse {
    private static final long TICK = MILLISECONDS.toNanos(20);
    private static final long SHORTEST_TICK = MILLISECONDS.toNanos(1);
    private static final long LONGEST_TICK = SECONDS.toNanos(1);
    private static final int TICKS_PER_TIMEOUT = 32;
    private static final int USUAL_GAPS_IN_A_STOP = 4;
    private static final double DECAY = 0.99;

    /** The longest recent gap between completions. It at most doubles at a time, so one stall cannot mask the next. */
    private long usualGap = MILLISECONDS.toNanos(50);

    private long completedLoans;
    private long completedAt;
    private int activeAtCompletion;
    private long gap;
    private boolean idle = true;
    private boolean mostlyInDriver;

    void read(Demand demand) {
        if (demand.completedLoans() != completedLoans) {
            usualGap = Math.max(Math.max(TICK, (long) (DECAY * usualGap)), Math.min(idle ? 0 : gap, 2 * usualGap));
            completedLoans = demand.completedLoans();
            completedAt = demand.now();
            activeAtCompletion = demand.active();
            idle = false;
        } else if (demand.active() == 0 && (demand.waiting() == 0 || demand.total() == 0)) {
            idle = true;
        }
        mostlyInDriver = 2 * demand.inDriver() >= demand.active();
        gap = completedLoans == 0 ? Clock.FOREVER : demand.now() - completedAt;
    }

    /** Restarts the gap after the limit is raised, so that the new loans have time to end. */
    void restart(long now) {
        completedAt = now;
    }

    /** Whether the pool has been seen with nothing on loan since a loan last ended. */
    boolean idle() {
        return idle;
    }

    /** Whether loans were ending, and none has for far longer than usual. */
    boolean stopped() {
        return !idle && gap > USUAL_GAPS_IN_A_STOP * usualGap;
    }

    /** Whether loans have stopped ending because of the server, rather than because of their holders. */
    boolean stalled() {
        return stopped() && mostlyInDriver;
    }

    /** Nanoseconds since a loan last ended. */
    long gap() {
        return gap;
    }

    int activeAtCompletion() {
        return activeAtCompletion;
    }

    /** An idle pool needs no reading: the keeper wakes when a loan begins. */
    long nextReadingIn(Demand demand) {
        if (demand.waiting() > 0) {
            return Math.max(SHORTEST_TICK, Math.min(TICK, demand.timeout() / TICKS_PER_TIMEOUT));
        }
        return idle && demand.active() == 0 ? Clock.FOREVER : Math.max(TICK, Math.min(LONGEST_TICK, gap / 4));
    }
}

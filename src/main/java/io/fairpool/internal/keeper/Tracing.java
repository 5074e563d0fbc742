package io.fairpool.internal.keeper;

import java.util.concurrent.TimeUnit;

/**
 * Decides which borrows record their stack. That costs microseconds, so a healthy pool records only the first few of
 * each second, which in a quiet application is all of them. Every borrow is recorded under {@code leakThreshold}, and
 * for a while after a leak has been suspected.
 *
 * <p>Borrowers count down without synchronization: a lost update costs one more stack.
 */
public final class Tracing {
    private static final int PER_SECOND = 32;

    /** Beyond this a sample would rarely catch a leak, and so rare a branch makes the JIT recompile the borrow. */
    private static final int BUSY_PER_SECOND = 1_000;

    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    private static final long AFTER_SUSPICION = TimeUnit.MINUTES.toNanos(10);

    private volatile int allowance = PER_SECOND;
    private volatile long recordsAllUntil;
    private volatile boolean always;

    /** Confined to the keeper. */
    private long refilledAt;

    private long loansAtRefill;

    Tracing(long now) {
        recordsAllUntil = now;
        refilledAt = now;
    }

    /** Whether this borrow should record its stack. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    public boolean admitsBorrow() {
        if (allowance <= 0) {
            return always;
        }
        allowance--;
        return true;
    }

    public void recordAlways(boolean on) {
        always = on;
    }

    public void leakSuspected(long now) {
        recordsAllUntil = now + AFTER_SUSPICION;
        allowance = Integer.MAX_VALUE;
    }

    /** For the keeper, which looks at least once a second while there are loans. */
    public void refill(long now, long completedLoans) {
        if (now - refilledAt >= SECOND) {
            boolean busy = completedLoans - loansAtRefill > BUSY_PER_SECOND;
            refilledAt = now;
            loansAtRefill = completedLoans;
            int usual = busy ? 0 : PER_SECOND;
            allowance = now - recordsAllUntil < 0 ? Integer.MAX_VALUE : usual;
        }
    }
}

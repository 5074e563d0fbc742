package io.fairpool.internal.sizing;

/**
 * Halves the limit, with one sample at each, until throughput clearly falls. It decides nothing: it finds a {@link Trial}
 * a better candidate. Far past a server's peak samples are slow and neighbouring sizes barely differ, so a trial at each
 * step would take minutes.
 */
final class Descent {
    /** Below the peak, half the connections complete half the loans. This share lies between that and no loss. */
    private static final double CLEAR_FALL = 0.7;

    /** The peak lies about this many times higher than the fall. The best single sample would be mostly luck. */
    private static final int FALL_TO_PEAK = 4;

    private final int from;
    private final int lowest;
    private int limit;
    private double recentRate;

    /** Starts below a limit at which that many loans a second were completed. */
    Descent(int from, double rate, int lowest) {
        this.from = from;
        this.lowest = lowest;
        recentRate = rate;
        limit = half(from);
    }

    /** The limit to sample next, and at the end the candidate. */
    int limit() {
        return limit;
    }

    /** Takes a sample at {@link #limit}, and returns whether the descent has ended. */
    boolean endsWith(Sample sample) {
        boolean fell = sample.rate() < CLEAR_FALL * recentRate;
        if (fell || limit == lowest) {
            // Where it may go no lower, the fall is taken to lie one step further on.
            limit = Math.min(from, FALL_TO_PEAK * limit / (fell ? 1 : 2));
            return true;
        }
        recentRate = (recentRate + sample.rate()) / 2;
        limit = half(limit);
        return false;
    }

    private int half(int size) {
        return Math.max(lowest, (size + 1) / 2);
    }
}

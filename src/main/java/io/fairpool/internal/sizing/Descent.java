package io.fairpool.internal.sizing;

/**
 * Halves the limit, with one sample at each, until throughput clearly falls. It only proposes a better
 * candidate to a {@link Trial}. Far past a server's peak, samples are slow and neighbouring sizes barely differ, so a
 * full trial at each step would take minutes.
 */
final class Descent {
    /** A halving that keeps less than this share of the throughput is below the peak. Far below, the share is 0.5. */
    private static final double CLEAR_FALL = 0.7;

    /** The candidate is this many times the limit at which throughput fell. Picking the best sample would follow noise. */
    private static final int FALL_TO_PEAK = 4;

    private final int from;
    private final int lowest;
    private int limit;
    private double recentRate;

    /** Starts at half of {@code from}, a limit that completed {@code rate} loans a second. */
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
            // If it stopped at the lowest limit with no fall, assume that the next halving would have brought one.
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

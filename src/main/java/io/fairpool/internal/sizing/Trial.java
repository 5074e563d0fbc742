package io.fairpool.internal.sizing;

import org.jspecify.annotations.Nullable;

/**
 * Compares two limits in pairs of samples. The order is A B B A, which cancels a steady drift of the server's speed.
 *
 * <p>The measure is the <b>gain</b>: the relative rise in throughput for a relative rise in busy connections. It is 1 if
 * loans take no longer at the larger limit, 0 if they slow down in step, and negative past the server's peak. If the
 * smaller limit seems to lose little, a {@link Descent} may replace it, once, with a still smaller one.
 */
final class Trial {
    enum Outcome {
        SMALLER,
        LARGER,
        /** The samples ran out, the larger limit went unused, or the load stopped. */
        UNCLEAR,
        /** Loans became much slower or faster, so the earlier samples describe another load. */
        OUTDATED,
        /** A {@link Guard} aborted the trial. */
        TOO_RISKY
    }

    /** The gain below which more connections are not worth having. */
    private static final double WORTHWHILE = 0.07;

    /** A gain above this shows spare capacity. The smaller limit wins only if the gain is significantly lower. */
    private static final double ROOM_TO_SPARE = 0.7;

    /** A gain so low that the peak may lie far below the smaller limit. */
    private static final double WORTH_A_DESCENT = 0.25;

    /** A descent's candidate that completes this many times more wins at once: samples at a collapsed size are slow. */
    private static final double OVERWHELMING = 2;

    private static final double OTHER_LOAD = 5;
    private static final double LEAST_CONTRAST = Math.log(1.03);
    private static final double LEAST_DEVIATION = 0.02;
    private static final int FEWEST_PAIRS = 3;
    private static final int MOST_PAIRS = 16;

    final int larger;
    final boolean downwards;

    private final double[] busyRises = new double[MOST_PAIRS];
    private final double[] rateRises = new double[MOST_PAIRS];
    private int smaller;
    private int lowest;
    private @Nullable Descent descent;
    private boolean descended;
    private int pairs;
    private boolean provedSlowdown;
    private Sample atSmaller;
    private Sample atLarger;
    private @Nullable Sample unpaired;

    /** The sample, taken at {@code from}, is the trial's first. A descent goes no lower than {@code lowest}. */
    Trial(int from, int to, int lowest, Sample sample) {
        this.lowest = lowest;
        smaller = Math.min(from, to);
        larger = Math.max(from, to);
        downwards = to < from;
        atSmaller = sample;
        atLarger = sample;
        unpaired = sample;
    }

    /** The limit to sample next. */
    int limit() {
        if (descent != null) {
            return descent.limit();
        }
        return largerIsNext() ? larger : smaller;
    }

    int smaller() {
        return smaller;
    }

    private boolean largerIsNext() {
        return downwards == ((pairs % 2 == 0) == (unpaired == null));
    }

    /** The mean of the samples at the smaller limit. */
    Sample atSmaller() {
        return atSmaller;
    }

    Sample atLarger() {
        return atLarger;
    }

    /** Whether it ran to its end, and showed beyond chance that the server slows down, whichever limit won. */
    boolean provedSlowdown() {
        return provedSlowdown;
    }

    Sample atStartingLimit() {
        return downwards ? atLarger : atSmaller;
    }

    /** The throughput that the other limit has cost, in seconds at the starting limit. */
    double lostSeconds() {
        Sample tried = downwards ? atSmaller : atLarger;
        return pairs
                * tried.seconds()
                * Math.max(0, 1 - tried.rate() / atStartingLimit().rate());
    }

    /** Returns null if more samples are needed. */
    @Nullable
    Outcome add(Sample sample) {
        if (descent != null) {
            descend(descent, sample);
            return null;
        }
        if (pairs > 0 && !sample.loanTimeIsWithin(OTHER_LOAD, largerIsNext() ? atLarger : atSmaller)) {
            return Outcome.OUTDATED;
        }
        Sample other = unpaired;
        if (other == null) {
            unpaired = sample;
            return null;
        }
        Sample large = largerIsNext() ? sample : other;
        Sample small = largerIsNext() ? other : sample;
        unpaired = null;
        busyRises[pairs] = Math.log(large.busy() / small.busy());
        rateRises[pairs] = Math.log(large.rate() / small.rate());
        pairs++;
        atSmaller = atSmaller.blend(small, 1.0 / pairs);
        atLarger = atLarger.blend(large, 1.0 / pairs);
        return judge();
    }

    private void descend(Descent current, Sample sample) {
        if (current.endsWith(sample)) {
            descended = current.limit() < smaller;
            if (descended) {
                pairs = 0;
                unpaired = atLarger;
            }
            smaller = current.limit();
            lowest = smaller;
            descent = null;
        }
    }

    private @Nullable Outcome judge() {
        double contrast = mean(busyRises);
        if (contrast < LEAST_CONTRAST) {
            return Outcome.UNCLEAR;
        }
        double gain = mean(rateRises) / contrast;
        if (downwards && gain > ROOM_TO_SPARE) {
            return Outcome.LARGER; // Stop early: each further sample at the smaller limit slows callers.
        }
        if (descended && atSmaller.rate() > OVERWHELMING * atLarger.rate()) {
            return Outcome.SMALLER;
        }
        if (gain < WORTH_A_DESCENT && lowest < smaller && pairs < MOST_PAIRS) {
            descent = new Descent(smaller, atSmaller.rate(), lowest);
            return null;
        }
        if (pairs < FEWEST_PAIRS) {
            return null;
        }
        double squares = 0;
        for (int i = 0; i < pairs; i++) {
            squares += Math.pow(rateRises[i] - gain * busyRises[i], 2);
        }
        double error = Math.max(LEAST_DEVIATION, Math.sqrt(squares / (pairs - 1))) / Math.sqrt(pairs) / contrast;
        // About Student's t at 99%, since the error is itself an estimate. The last pair needs less confidence,
        // and favours the larger limit, since that mistake costs only connections.
        double sure = (2.3 + 8.0 / (pairs - 1)) * error;
        boolean last = pairs == MOST_PAIRS;
        boolean slowsDown = gain + sure < ROOM_TO_SPARE;
        Outcome outcome = last ? Outcome.UNCLEAR : null;
        if (gain - (last ? error / 2 : sure) > WORTHWHILE) {
            outcome = Outcome.LARGER;
        } else if (gain + (last ? 1.3 * error : sure) < WORTHWHILE && slowsDown) {
            outcome = Outcome.SMALLER;
        }
        provedSlowdown = outcome != null && slowsDown;
        return outcome;
    }

    private double mean(double[] values) {
        double sum = 0;
        for (int i = 0; i < pairs; i++) {
            sum += values[i];
        }
        return sum / pairs;
    }
}

package io.fairpool.internal.sizing;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fairpool.internal.keeper.Demand;
import io.fairpool.internal.sizing.Trial.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * Decides which {@link Trial} to run, and when. After a trial has moved the size, the next follows at once, with a
 * longer step. Otherwise the search reverses its direction and pauses, longer each time, unless loans become much
 * slower or faster meanwhile. After a trial that cost throughput, its direction rests until the cost is within
 * {@link #TRIAL_BUDGET}.
 */
final class Search {
    private static final double LONG_STEP = 2;
    private static final double USUAL_STEP = Math.sqrt(2);
    private static final double SHORTEST_STEP = 1.1;

    // In samples, so that trials take the same share of the time whatever the length of a loan.
    private static final int FEWEST_SAMPLES = 3;
    private static final int SHORTEST_PAUSE = 4;
    private static final int LONGEST_PAUSE = 1024;

    /** The share of the throughput that may go on trials which leave the size where it is. */
    private static final double TRIAL_BUDGET = 0.01;

    private static final double RECENT_WEIGHT = 0.2;
    private static final double SAME_LOAN_TIME = 1.2;
    private static final double CHANGED_LOAN_TIME = 1.7;
    private static final long LIGHTEST_KEPT_FOR = MINUTES.toNanos(10);

    /** A queue that lasts longer than this shows overload rather than a burst. */
    private static final long LONGEST_BACKLOG = SECONDS.toNanos(30);

    private static final class Direction {
        double step;

        /** How many seconds of samples must pass before the next trial this way. */
        private double rest;

        private @Nullable Sample restingFrom;

        Direction(double step) {
            this.step = step;
        }

        void restAfter(Trial trial) {
            rest = trial.lostSeconds() / TRIAL_BUDGET;
            restingFrom = trial.atStartingLimit();
        }

        /** Call it for each sample. The rest ends early if loan times change, since the trial may then cost less. */
        boolean isRested(Sample sample, Sample load) {
            rest -= sample.seconds();
            return rest <= 0 || restingFrom == null || !load.loanTimeIsWithin(CHANGED_LOAN_TIME, restingFrom);
        }
    }

    private final Direction down = new Direction(LONG_STEP);
    private final Direction up = new Direction(USUAL_STEP);
    private boolean downwards = true;
    private boolean movedLast = true;
    private int pause = SHORTEST_PAUSE;
    private int pauseLeft = FEWEST_SAMPLES - 1;

    /** A moving average of the samples. */
    private @Nullable Sample recent;

    /** The value of {@link #recent} early in this pause. */
    private @Nullable Sample atPauseStart;

    private int samples;

    /** The steady load that kept the fewest connections busy. */
    private @Nullable Sample lightest;

    private long lightestAt;
    private @Nullable Long queuedSince;

    /** Takes a sample at the chosen size, and returns a trial if one is due. It tries no limit below {@code lowest}. */
    @Nullable
    Trial next(Sample sample, int size, int lowest, Demand demand) {
        boolean overloaded = hasLastingQueue(sample, demand.now());
        if (!overloaded && recent != null && !sample.aboutAsBusyAs(recent)) {
            // The load has changed, so start a new average: a mix of two steady loads would look like a random one.
            recent = null;
            samples = 0;
            pauseLeft = Math.max(pauseLeft, FEWEST_SAMPLES - 1);
        }
        samples++;
        Sample load = recent == null ? sample : recent.blend(sample, Math.max(RECENT_WEIGHT, 1.0 / samples));
        recent = load;
        if (atPauseStart == null || samples <= 2 * SHORTEST_PAUSE) {
            atPauseStart = load;
        } else if (!load.loanTimeIsWithin(CHANGED_LOAN_TIME, atPauseStart)) {
            pause = SHORTEST_PAUSE;
            pauseLeft = 0;
        }
        if (samples >= FEWEST_SAMPLES) {
            noteIfLightest(load, demand.now());
        }
        boolean downIsRested = down.isRested(sample, load);
        boolean upIsRested = up.isRested(sample, load);
        if (pauseLeft-- > 0) {
            return null;
        }
        int larger = (int) Math.min(demand.maxSize(), Math.max(size + 1, Math.round(size * up.step)));
        int smaller = (int) Math.max(lowest, Math.min(sample.busy() - 0.5, sample.busy() / down.step + 0.5));
        boolean mayRise = upIsRested && larger > size && sample.mostCallers() > size && demand.limit() >= size;
        // A smaller size can complete more only if callers are always ready. Otherwise arrivals set the rate.
        boolean saturated = overloaded || load.steadyCallers();
        boolean mayFall = downIsRested
                && smaller <= sample.busy() - 0.5
                && load.inDriver() > 1
                && saturated
                && !asFastAsWithFewer(load);
        if (!mayRise && !mayFall) {
            return null;
        }
        downwards = mayFall && (downwards || !mayRise);
        if (!downwards) {
            return new Trial(size, larger, size, sample);
        }
        // A short step means that the size is near the peak, or that trials were aborted. Skip halving then: it
        // would only cost throughput, or be aborted too.
        boolean mayDescend = down.step >= (size < demand.maxSize() ? LONG_STEP : USUAL_STEP);
        return new Trial(size, smaller, mayDescend ? lowest : smaller, sample);
    }

    /** Sets the next trial's step, direction and delay from this one's outcome. */
    void ended(Trial trial, Outcome outcome, long now) {
        noteIfLightest(trial.atSmaller(), now);
        boolean moved = outcome == (trial.downwards ? Outcome.SMALLER : Outcome.LARGER);
        Direction tried = trial.downwards ? down : up;
        double step = tried.step;
        if (outcome == Outcome.TOO_RISKY) {
            step = step > SHORTEST_STEP ? Math.sqrt(step) : USUAL_STEP;
        } else if (moved || outcome == Outcome.UNCLEAR) {
            step = Math.min(LONG_STEP, step * step); // Sizes that are further apart are easier to tell apart.
        } else {
            // The step down may have jumped over the peak, as when a batch job holds most of the connections.
            step = trial.downwards && step == USUAL_STEP ? Math.sqrt(step) : USUAL_STEP;
        }
        tried.step = step;
        tried.restAfter(trial);
        pause = outcome == Outcome.OUTDATED ? SHORTEST_PAUSE : pause;
        downwards = moved == trial.downwards;
        pauseLeft = moved ? 0 : pause;
        // Shorten the pause only after two moves in a row: a single move may be chance.
        pause = moved && movedLast ? SHORTEST_PAUSE : Math.min(LONGEST_PAUSE, pause * 3 / 2);
        movedLast = moved;
        recent = null;
        samples = 0;
    }

    /** The pool has nothing on loan, so its backlog has cleared, though no sample may show it. */
    void idled() {
        queuedSince = null;
    }

    /** Whether several trials in a row have left the size about where it is. */
    boolean settled() {
        return pause > 2 * SHORTEST_PAUSE;
    }

    private boolean hasLastingQueue(Sample sample, long now) {
        if (queuedSince == null || !sample.alwaysQueued()) {
            queuedSince = now;
        }
        return now - queuedSince > LONGEST_BACKLOG;
    }

    private void noteIfLightest(Sample load, long now) {
        if (lightest == null || load.busy() <= lightest.busy() || now - lightestAt > LIGHTEST_KEPT_FOR) {
            lightest = load;
            lightestAt = now;
        }
    }

    /**
     * Whether loans are as fast as under a clearly lighter load. Then the server has room, and a trial would only make
     * callers wait.
     */
    private boolean asFastAsWithFewer(Sample load) {
        return lightest != null
                && load.busy() > SAME_LOAN_TIME * SAME_LOAN_TIME * lightest.busy()
                && load.loanTimeIsWithin(SAME_LOAN_TIME, lightest);
    }
}

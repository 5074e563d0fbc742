package io.fairpool.internal.sizing;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.fairpool.internal.sizing.Trial.Outcome;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The size that trials have chosen, and the evidence for it. It logs the changes that last. */
final class Choice {
    private static final int NONE = Integer.MAX_VALUE;
    private static final int PROOFS_TO_BE_SURE = 3;
    private static final double WORTH_LOGGING = 1.5;

    /** If loans take this many times longer than in the last trial, the work or the server has changed. */
    private static final double OTHER_WORK = 3;

    private static final long LONGEST_HICCUP = SECONDS.toNanos(1);

    private final Consumer<String> log;
    private int size = NONE;
    private int proofs;
    private @Nullable Guard firstGuard;
    private @Nullable Sample atSize;
    private long usualWorkAt;
    private int loggedSize = NONE;
    private @Nullable Sample beforeMoves;

    Choice(Consumer<String> log) {
        this.log = log;
    }

    /** {@link Integer#MAX_VALUE} if there is no evidence for any size. */
    int size() {
        return size;
    }

    boolean exists() {
        return size != NONE;
    }

    /** Whether so many trials have shown the server to slow down that chance is ruled out. */
    boolean sure() {
        return proofs >= PROOFS_TO_BE_SURE;
    }

    /** The guard of the first trial that lowered the limit. It applies until the choice is {@link #sure}. */
    @Nullable
    Guard guard() {
        return sure() ? null : firstGuard;
    }

    /** Call it for each sample. Returns whether loans have for a while been much longer than the evidence says. */
    boolean outdatedBy(Sample sample, int limit, long now) {
        if (atSize == null || limit > size || sample.loanTime() <= OTHER_WORK * atSize.loanTime()) {
            usualWorkAt = now;
        }
        return now - usualWorkAt > LONGEST_HICCUP;
    }

    void follow(Trial trial, Outcome outcome, @Nullable Guard guard, boolean settled, int maxSize) {
        int before = size;
        if (outcome == Outcome.SMALLER) {
            firstGuard = exists() ? firstGuard : guard;
            size = trial.smaller();
            atSize = trial.atSmaller();
        } else if (outcome == Outcome.LARGER && exists()) {
            size = trial.larger;
            atSize = trial.atLarger();
        }
        if (exists() && trial.provedSlowdown()) {
            // A trial counts once for each halving between its two sizes: a wide gap is harder for chance to fake.
            proofs += Math.max(1, (int)
                    (Math.log(trial.atLarger().busy() / trial.atSmaller().busy()) / Math.log(2)));
        }
        if (size > before && size >= maxSize) {
            drop("more connections get more done: " + trial.atSmaller() + "; " + trial.atLarger());
        } else if (size != before && beforeMoves == null) {
            beforeMoves = trial.downwards ? trial.atLarger() : trial.atSmaller();
        } else if (size == before && beforeMoves != null && settled) {
            if (size > WORTH_LOGGING * loggedSize || WORTH_LOGGING * size < loggedSize) {
                loggedSize = size;
                log.accept("settles at a limit of " + size + ": " + atSize + ". Before, " + beforeMoves);
            }
            beforeMoves = null;
        }
    }

    void drop(String why) {
        if (loggedSize != NONE) {
            log.accept("raises its limit to maxSize, because " + why);
        }
        size = NONE;
        loggedSize = NONE;
        proofs = 0;
        firstGuard = null;
        atSize = null;
        beforeMoves = null;
    }
}

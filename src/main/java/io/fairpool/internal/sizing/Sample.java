package io.fairpool.internal.sizing;

import java.util.Locale;

/**
 * The pool's work over a stretch of time.
 *
 * @param busy the mean number of connections on loan
 * @param callers the mean number of callers, served or waiting
 * @param callersSquared the mean of its square
 * @param inDriver the mean number of connections that were inside a driver call
 * @param queued the share of the time in which callers waited
 * @param rate loans completed a second
 * @param mostCallers the most callers seen at once, served or waiting
 * @param mostStrain the highest {@link Guard#strain} seen
 */
record Sample(
        double seconds,
        double busy,
        double callers,
        double callersSquared,
        double inDriver,
        double queued,
        double rate,
        int mostCallers,
        double mostStrain) {
    /** The mean length of a loan in seconds, by Little's law. */
    double loanTime() {
        return busy / rate;
    }

    /**
     * Whether the number of callers barely varies, as with a fixed number of threads. If callers come at random, its
     * variance is at least about its mean.
     */
    boolean steadyCallers() {
        return callersSquared - callers * callers < callers / 10;
    }

    boolean alwaysQueued() {
        return queued > 0.9;
    }

    /** Whether the two differ in busy connections and in callers by no more than random arrivals explain. */
    boolean aboutAsBusyAs(Sample other) {
        return withinChance(busy, other.busy) && withinChance(mostCallers, other.mostCallers);
    }

    private static boolean withinChance(double count, double expected) {
        return Math.abs(count - expected) <= 3 * Math.sqrt(expected);
    }

    /** Whether loans took as long as in the other sample, to within a factor. */
    boolean loanTimeIsWithin(double factor, Sample other) {
        return loanTime() < factor * other.loanTime() && other.loanTime() < factor * loanTime();
    }

    /** Moves this sample towards the other by a weight from 0 to 1. */
    Sample blend(Sample other, double weight) {
        return new Sample(
                seconds + weight * (other.seconds - seconds),
                busy + weight * (other.busy - busy),
                callers + weight * (other.callers - callers),
                callersSquared + weight * (other.callersSquared - callersSquared),
                inDriver + weight * (other.inDriver - inDriver),
                queued + weight * (other.queued - queued),
                rate + weight * (other.rate - rate),
                other.mostCallers,
                other.mostStrain);
    }

    @Override
    public String toString() {
        return String.format(
                Locale.ROOT,
                "%.0f busy completed %,.1f loans a second, of %,.1f ms each",
                busy,
                rate,
                1e3 * loanTime());
    }
}

package io.fairpool.internal.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fairpool.internal.runtime.Clock;
import java.util.concurrent.ThreadLocalRandom;

/** When the next census is due. Jitter keeps pools out of step. Not thread-safe. */
final class Schedule {
    /** The interval after an event. It quadruples with each census until it reaches the usual pace. */
    private static final long QUICKEST = MILLISECONDS.toNanos(5);

    private long censusAt;
    private long interval;

    long censusAt() {
        return censusAt;
    }

    /** Makes a census due now, even if one is being read. */
    void hurry(long now) {
        censusAt = now;
        quicken();
    }

    void quicken() {
        interval = QUICKEST;
    }

    void censusBegan(long now) {
        censusAt = now + Clock.FOREVER;
    }

    void censusEnded(long now, long pace) {
        interval = Math.min(interval, pace);
        censusAt = now + Math.min(censusAt - now, jittered(interval));
        interval *= 4;
    }

    private static long jittered(long nanos) {
        return (long) (nanos * ThreadLocalRandom.current().nextDouble(0.75, 1.25));
    }
}

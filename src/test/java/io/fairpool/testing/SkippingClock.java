package io.fairpool.testing;

import io.fairpool.internal.runtime.Clock;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Real time, from which a test on a real server can cut a long wait. A sleeper notices only when it next wakes. */
public final class SkippingClock extends Clock {
    private final AtomicLong skipped = new AtomicLong();

    public void skip(Duration time) {
        skipped.addAndGet(time.toNanos());
    }

    @Override
    public long nanos() {
        return System.nanoTime() + skipped.get();
    }
}

package io.fairpool.internal.metrics;

import com.codahale.metrics.Clock;
import com.codahale.metrics.LockFreeExponentiallyDecayingReservoir;
import com.codahale.metrics.Meter;
import com.codahale.metrics.Reservoir;
import com.codahale.metrics.Snapshot;
import com.codahale.metrics.Timer;
import java.util.concurrent.atomic.LongAdder;

/**
 * A cheaper timer: an event costs one clock read and one striped add, against two reads and five adds in Dropwizard's.
 * The count is exact. The rates come from a stock meter that is marked in batches.
 *
 * <p>The meter and the reservoir read the start of the current batch in place of the clock. So a batch counts at the
 * time when it happened, however late it is handed over.
 */
final class BatchedTimer extends Timer {
    private static final long BATCH_NANOS = 100_000_000;

    private static final class BatchClock extends Clock {
        volatile long start;

        @Override
        public long getTick() {
            return start;
        }
    }

    private final Clock clock;
    private final BatchClock batch = new BatchClock();
    private final LongAdder count = new LongAdder();
    private final Reservoir sample;
    private final Meter rates;

    BatchedTimer(Clock clock) {
        this.clock = clock;
        batch.start = clock.getTick();
        sample = LockFreeExponentiallyDecayingReservoir.builder().clock(batch).build();
        rates = new Meter(batch);
    }

    void record(long nanos) {
        if (clock.getTick() - batch.start > BATCH_NANOS) {
            endBatch();
        }
        count.increment();
        sample.update(nanos);
    }

    private synchronized void endBatch() {
        rates.mark(count.sum() - rates.getCount());
        batch.start = clock.getTick();
    }

    private Meter currentRates() {
        endBatch();
        return rates;
    }

    @Override
    public Snapshot getSnapshot() {
        return sample.getSnapshot();
    }

    @Override
    public long getCount() {
        return count.sum();
    }

    @Override
    public double getMeanRate() {
        return currentRates().getMeanRate();
    }

    @Override
    public double getOneMinuteRate() {
        return currentRates().getOneMinuteRate();
    }

    @Override
    public double getFiveMinuteRate() {
        return currentRates().getFiveMinuteRate();
    }

    @Override
    public double getFifteenMinuteRate() {
        return currentRates().getFifteenMinuteRate();
    }
}

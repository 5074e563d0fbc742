package io.fairpool.internal.metrics;

import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;

/**
 * Picks about {@link #PER_MINUTE} events a minute at random, with a probability that follows the last minute's load.
 * Picking the next event after a fixed interval would be simpler, but would favour the first event of every burst.
 *
 * <p>The load is estimated from the picks themselves, so an event that is passed over writes nothing shared. Two picks
 * that race lose one update of the estimate, which only makes the next picks slightly likelier.
 */
final class Sampler {
    static final int PER_MINUTE = 1000;
    private static final double MINUTE_NANOS = 60e9;

    /** Added to the chance that an event reads the clock, so that a fall in the load is noticed. */
    private static final double MIN_CLOCK_READS = 1.0 / 16;

    /** A count of events that decays by a factor of e a minute, as of {@code at}, and a bound on the next probability. */
    private record Load(long at, double events, double maxChance) {}

    private final LongSupplier nanos;
    private volatile Load load;

    Sampler(LongSupplier nanos) {
        this.nanos = nanos;
        this.load = new Load(nanos.getAsLong(), 0, 1);
    }

    boolean picks() {
        Load last = load;
        double draw = ThreadLocalRandom.current().nextDouble();
        if (draw >= last.maxChance) {
            return false;
        }
        long now = nanos.getAsLong();
        double events = last.events * Math.exp((last.at - now) / MINUTE_NANOS);
        double chance = Math.min(last.maxChance, PER_MINUTE / events);
        if (draw >= chance) {
            return false;
        }
        events += 1 / chance;
        load = new Load(now, events, Math.min(1, MIN_CLOCK_READS + PER_MINUTE / events));
        return true;
    }
}

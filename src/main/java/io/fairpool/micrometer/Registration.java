package io.fairpool.micrometer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fairpool.api.PoolListener;
import io.fairpool.internal.metrics.MeterFactory;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/**
 * The meters that one pool added to one registry. A registry returns the existing meter when a name is registered twice,
 * and its filters may rename meters. So this class compares meters by identity, to find clashes and to remove its own.
 */
final class Registration implements PoolListener {
    private final MeterRegistry registry;
    private final String poolName;
    private final Tags tags;
    private final Set<Meter> own = identitySet(List.of());
    private Set<Meter> others;

    Registration(MeterRegistry registry, String poolName) {
        this.registry = registry;
        this.poolName = poolName;
        this.tags = Tags.of("pool", poolName);
        this.others = identitySet(registry.getMeters());
    }

    MeterFactory under(String prefix) {
        return new Prefixed(prefix);
    }

    private <M extends Meter> M claim(M meter) {
        if (others.contains(meter)) {
            throw new IllegalArgumentException("Pool '" + poolName
                    + "' cannot publish its metrics: the registry already has '"
                    + meter.getId().getName() + "' with the tags "
                    + meter.getId().getTags()
                    + ". Give each pool its own name, or close the other pool first.");
        }
        own.add(meter);
        return meter;
    }

    /** Ends the registering, so that other owners' meters can be garbage collected. */
    void complete() {
        others = Set.of();
    }

    @Override
    public void onShutdown() {
        removeAll();
    }

    void removeAll() {
        registry.getMeters().stream().filter(own::contains).forEach(registry::remove);
    }

    private final class Prefixed implements MeterFactory {
        private final String prefix;

        Prefixed(String prefix) {
            this.prefix = prefix;
        }

        @Override
        public LongConsumer timer(String name, String description) {
            Timer timer = claim(Timer.builder(prefix + name)
                    .description(description)
                    .tags(tags)
                    .register(registry));
            return nanos -> timer.record(nanos, NANOSECONDS);
        }

        @Override
        public Runnable counter(String name, String description) {
            return tagged(name, description, tags);
        }

        @Override
        public Runnable counter(String name, String description, String reason) {
            return tagged(name, description, tags.and("reason", reason));
        }

        private Runnable tagged(String name, String description, Tags all) {
            Counter counter = claim(Counter.builder(prefix + name)
                    .description(description)
                    .tags(all)
                    .register(registry));
            return counter::increment;
        }

        @Override
        public LongConsumer histogram(String name, String description) {
            DistributionSummary summary = claim(DistributionSummary.builder(prefix + name)
                    .description(description)
                    .tags(tags)
                    .register(registry));
            return value -> summary.record((double) value);
        }

        @Override
        public void gauge(String name, String description, IntSupplier value) {
            claim(Gauge.builder(prefix + name, value::getAsInt)
                    .description(description)
                    .tags(tags)
                    .register(registry));
        }

        @Override
        public void timeGauge(String name, String description, Supplier<Duration> value) {
            claim(TimeGauge.builder(prefix + name, () -> value.get().toNanos(), NANOSECONDS)
                    .description(description)
                    .tags(tags)
                    .register(registry));
        }
    }

    private static Set<Meter> identitySet(List<Meter> meters) {
        Set<Meter> set = Collections.newSetFromMap(new IdentityHashMap<>());
        set.addAll(meters);
        return set;
    }
}

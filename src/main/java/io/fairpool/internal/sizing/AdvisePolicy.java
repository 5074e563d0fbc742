package io.fairpool.internal.sizing;

import static java.util.concurrent.TimeUnit.HOURS;

import io.fairpool.api.LimitChange.Reason;
import io.fairpool.internal.keeper.Demand;
import io.fairpool.internal.keeper.LimitPolicy;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Leaves the limit at {@code maxSize}, and reports the size that {@link AdaptivePolicy} would choose. It runs no trials,
 * so it can compare only the numbers of busy connections that the load happens to pass through.
 */
final class AdvisePolicy implements LimitPolicy {
    /** Samples whose busy connections are within this factor are averaged as one level of load. */
    private static final double LEVEL = Math.sqrt(2);

    /** A level with fewer samples is ignored: it could be a hiccup of the server. */
    private static final int FEWEST_SAMPLES = 10;

    private static final int SAMPLES_AVERAGED = 200;
    private static final long LEVEL_KEPT_FOR = HOURS.toNanos(24);
    private static final double ABOUT_THE_BEST = 0.95;

    /** A peak could hide between levels that are further apart than this. */
    private static final double WIDEST_GAP = 3;

    private record Level(Sample mean, int samples, long seenAt) {}

    private final Consumer<String> log;
    private final Pulse pulse = new Pulse();
    private final Map<Long, Level> levels = new TreeMap<>();
    private SampleMeter meter = new SampleMeter();
    private int logged = -1;
    private OptionalInt advice = OptionalInt.empty();

    AdvisePolicy(Consumer<String> log) {
        this.log = log;
    }

    @Override
    public Allowance allow(Demand demand) {
        pulse.read(demand);
        if (pulse.stopped()) {
            meter = new SampleMeter();
        }
        Sample sample = meter.read(demand, 0);
        if (sample != null) {
            add(sample, demand.now());
            advise(demand);
        }
        return new Allowance(demand.maxSize(), Reason.OPERATOR, pulse.nextReadingIn(demand));
    }

    @Override
    public OptionalInt advisedSize() {
        return advice;
    }

    private void add(Sample sample, long now) {
        levels.values().removeIf(level -> now - level.seenAt() > LEVEL_KEPT_FOR);
        levels.merge(
                Math.round(Math.log(Math.max(1, sample.busy())) / Math.log(LEVEL)),
                new Level(sample, 1, now),
                (old, first) -> {
                    int samples = Math.min(SAMPLES_AVERAGED, old.samples() + 1);
                    return new Level(old.mean().blend(sample, 1.0 / samples), samples, now);
                });
    }

    private void advise(Demand demand) {
        List<Sample> seen = levels.values().stream()
                .filter(level -> level.samples() >= FEWEST_SAMPLES)
                .map(Level::mean)
                .toList();
        if (seen.isEmpty()) {
            return;
        }
        double best = seen.stream().mapToDouble(Sample::rate).max().orElseThrow();
        Sample enough = seen.stream()
                .filter(level -> level.rate() >= ABOUT_THE_BEST * best)
                .findFirst()
                .orElseThrow();
        Sample lightest = seen.get(0);
        Sample heaviest = seen.get(seen.size() - 1);
        Sample beyond = nextAbove(enough, seen);
        if (beyond != null && beyond.busy() <= WIDEST_GAP * enough.busy()) {
            // Not raised to minSize, which in a fixed pool is usually maxSize.
            report((int) Math.max(1, Math.ceil(enough.busy() - 0.1)), enough + "; " + heaviest);
        } else if (beyond == null && nextAbove(lightest, seen) != null && stillRising(seen, heaviest)) {
            report(demand.maxSize(), "throughput has so far risen with the load. " + lightest + "; " + heaviest);
        } else {
            report(0, "it needs to see the load at more levels. So far, " + heaviest);
        }
    }

    /** The first level that is clearly heavier than that one. */
    private static @Nullable Sample nextAbove(Sample level, List<Sample> seen) {
        return seen.stream()
                .filter(other -> other.busy() >= LEVEL * level.busy())
                .findFirst()
                .orElse(null);
    }

    /** Whether the last stretch up to the heaviest level rose too steeply to have passed a peak. */
    private static boolean stillRising(List<Sample> seen, Sample heaviest) {
        Sample below = seen.stream()
                .filter(level -> LEVEL * level.busy() <= heaviest.busy())
                .max(Comparator.comparingDouble(Sample::busy))
                .orElseThrow();
        return heaviest.rate() / below.rate() > Math.sqrt(heaviest.busy() / below.busy());
    }

    /** A size of 0 means no advice. Only large changes are logged. */
    private void report(int size, String evidence) {
        advice = size == 0 ? OptionalInt.empty() : OptionalInt.of(size);
        if (logged < 0 || (size > 0 && (size > 1.5 * logged || 1.5 * size < logged))) {
            logged = size;
            log.accept((size == 0 ? "cannot advise a size yet: " : "advises a size of " + size + ": ") + evidence);
        }
    }
}

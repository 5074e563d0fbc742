package io.fairpool.internal.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What adaptive sizing promises, on random servers and loads in simulated time. A seed decides the whole case.
 * {@code -Dfairpool.sizingSeeds=N} multiplies the number of cases, and prints how many failed.
 */
class AdaptivePropertiesTest {
    private static final int MULTIPLE = Integer.getInteger("fairpool.sizingSeeds", 1);

    private interface Property {
        /** Returns what went wrong, or null. */
        @Nullable
        String check(long seed, SplittableRandom random);
    }

    @Test
    void causesNoTimeoutThatAFixedPoolAvoidsOnAServerThatDoesNotSlowDown() {
        forSeeds("timeouts", 100, (seed, random) -> extraTimeouts(seed));
    }

    /** Long loans make these healthy pools look saturated for a few seconds, by a backlog or by steady callers. */
    @ParameterizedTest
    @ValueSource(longs = {1029, 2829, 3494, 3997, 4086, 7289, 8253})
    void takesNoPassingLoadForAnOverload(long seed) {
        assertThat(extraTimeouts(seed)).isNull();
    }

    private static @Nullable String extraTimeouts(long seed) {
        Simulation fixed = openLoop(Simulation.fixed(seed), seed);
        Simulation adaptive = openLoop(adaptive(seed), seed);
        // Once callers time out in both pools, which of them do is chance, so only the counts can be compared.
        double allowed = fixed.timeouts == 0 ? 0 : fixed.timeouts + 0.02 * (fixed.timeouts + fixed.completed);
        return adaptive.timeouts <= allowed
                ? null
                : String.format(
                        "%d timeouts, and %d if fixed, in %d", adaptive.timeouts, fixed.timeouts, fixed.completed);
    }

    /** Steps and bursts of short, long, mixed and nested loans, which keep up to 90% of the pool busy. */
    private static Simulation openLoop(Simulation pool, long seed) {
        var random = new SplittableRandom(~seed);
        pool.threads = 0;
        pool.maxSize = (int) between(random, 10, 200);
        pool.acquireTimeout = between(random, 0.25, 30);
        pool.login = between(random, 0.002, 0.02);
        pool.noise = random.nextBoolean() ? 0 : 0.1;
        pool.loanDeviation = random.nextBoolean() ? 0 : 0.3;
        for (int phase = 0; phase < 6; phase++) {
            if (phase == 0 || random.nextInt(3) == 0) {
                pool.loan = between(random, 0.001, 1);
                pool.pause = random.nextInt(4) == 0 ? between(random, 0.001, 1) : 0;
                pool.longShare = random.nextInt(3) == 0 ? between(random, 0.001, 0.2) : 0;
                pool.longLoan = between(random, 1, 10);
                pool.nestedShare = random.nextInt(4) == 0 ? random.nextDouble() : 0;
            }
            double meanLoan = pool.pause + pool.loan + pool.longShare * (pool.longLoan - pool.loan);
            double busy = pool.maxSize * (random.nextBoolean() ? between(random, 0.01, 0.9) : random.nextDouble(0.9));
            pool.arrivals = random.nextInt(8) == 0 ? 0 : Math.min(1500, busy / meanLoan / (1 + pool.nestedShare));
            for (int part = 0; part < 3; part++) {
                pool.burst(random.nextInt(4) == 0 ? random.nextInt(pool.maxSize / 2) : 0);
                pool.run(between(random, 1, 20));
            }
        }
        return pool;
    }

    @Test
    void reachesNineTenthsOfThePeakFromAnySize() {
        forSeeds("peak", 25, (seed, random) -> {
            Simulation pool = adaptive(seed);
            if (random.nextBoolean()) {
                pool.curve = Curve.peakingAt((int) between(random, 1, 100));
                pool.run(30); // It starts from the size that suited another server.
            }
            int from = pool.limit;
            settleOnRandomServer(pool, random);
            double share = pool.shareOfPeak(patience(pool) / 2);
            return share >= 0.9 ? null : String.format("%.2f of the peak, from %d: %s", share, from, describe(pool));
        });
    }

    /** PostgreSQL's curve for one contended row. At its far end samples are slow, and sizes barely differ. */
    @Test
    void crossesALongFlatTailInHalfAMinute() {
        forSeeds("tail", 12, (seed, random) -> {
            Simulation pool = adaptive(seed);
            pool.curve = n -> Math.min(Math.min(n, 1.6), Math.max(0.17, 1.6 * Math.sqrt(4.0 / n) - 0.12));
            pool.maxSize = 200;
            pool.threads = 200;
            pool.loan = 0.0005;
            pool.drift = 0.15;
            pool.login = between(random, 0.005, 0.3);
            double share = pool.run(30).shareOfPeak(15);
            return share >= 0.9 ? null : String.format("%.2f of the peak: %s", share, describe(pool));
        });
    }

    @Test
    void doesNotGrowWhileTheServerCompletesNothing() {
        forSeeds("stall", 15, (seed, random) -> {
            Simulation pool = adaptive(seed);
            pool.curve = Curve.peakingAt((int) between(random, 2, 25));
            pool.loan = between(random, 0.005, 0.02);
            pool.run(120).acquireTimeout = between(random, 0.25, 30);
            pool.run(random.nextDouble(30));
            int before = pool.total;
            pool.quorum = Integer.MAX_VALUE;
            int after = pool.run(between(random, 1, 60)).total;
            return after <= before
                    ? null
                    : String.format("from %d to %d connections: %s", before, after, describe(pool));
        });
    }

    @Test
    void logsInNoMoreOftenThanMaxLifetimeOnceSettled() {
        forSeeds("logins", 8, (seed, random) -> {
            Simulation pool = adaptive(seed);
            pool.curve = Curve.peakingAt((int) between(random, 2, 60));
            pool.loan = between(random, 0.02, 0.05);
            int before = pool.run(600).logins;
            int connections = pool.total;
            int logins = pool.run(1800).logins - before;
            return logins <= connections
                    ? null
                    : String.format("%d logins in 30 min for %d connections", logins, connections);
        });
    }

    private static void settleOnRandomServer(Simulation pool, SplittableRandom random) {
        int size = (int) between(random, 2, 80);
        pool.curve = switch (random.nextInt(4)) {
            case 0 -> Curve.flatFrom(size);
            case 1 -> Curve.serial(1.0 / size);
            default -> Curve.peakingAt(size);
        };
        pool.loan = between(random, 0.001, 1);
        pool.drift = random.nextBoolean() ? 0 : 0.15;
        if (random.nextInt(3) == 0) {
            pool.threads = 0;
            pool.arrivals = 1.3 * pool.curve.best(pool.maxSize) / pool.loan;
            pool.acquireTimeout = Math.min(30, 500 * pool.loan);
        } else {
            pool.threads = (int) Math.max(size, between(random, 50, 300));
            // The policy never makes served callers wait until they time out, not even on the way to the peak.
            int full = Math.min(pool.threads, pool.maxSize);
            double worstWait = Math.max(wait(pool, full), wait(pool, Math.min(full, pool.threads / 2)));
            pool.acquireTimeout = wait(pool, full) > 30 ? 30 : Math.max(30, 4 * worstWait);
        }
        pool.run(patience(pool));
    }

    private static double wait(Simulation pool, int size) {
        return (pool.threads - size) * pool.loan / pool.curve.at(size);
    }

    /** A minute, and the time that 10,000 loans take at {@code maxSize}. */
    private static double patience(Simulation pool) {
        return 60 + 10_000 * pool.loan / pool.curve.at(pool.maxSize);
    }

    private static String describe(Simulation pool) {
        return String.format(
                "limit %d, %d needed, %.2f at maxSize, loans of %.3f s, %d threads, timeout %.2f s",
                pool.limit,
                pool.curve.needed(pool.maxSize),
                pool.curve.at(pool.maxSize) / pool.curve.best(pool.maxSize),
                pool.loan,
                pool.threads,
                pool.acquireTimeout);
    }

    private static Simulation adaptive(long seed) {
        return new Simulation(new AdaptivePolicy(() -> Integer.MAX_VALUE, line -> {}), seed);
    }

    private static void forSeeds(String name, int seeds, Property property) {
        List<String> failures = new ArrayList<>();
        for (long seed = 0; seed < (long) seeds * MULTIPLE; seed++) {
            String failure = property.check(seed, new SplittableRandom(~seed));
            if (failure != null) {
                failures.add("\nseed " + seed + ": " + failure);
            }
        }
        if (MULTIPLE > 1) {
            System.out.println(name + ": " + failures.size() + " of " + seeds * MULTIPLE + " failed" + failures);
        }
        assertThat(failures).isEmpty();
    }

    /** Uniform on a logarithmic scale. */
    private static double between(SplittableRandom random, double least, double most) {
        return least * Math.pow(most / least, random.nextDouble());
    }
}

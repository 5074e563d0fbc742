package io.fairpool.benchmarks.experiments;

import io.fairpool.benchmarks.harness.Bench;
import io.fairpool.benchmarks.harness.Figure;
import io.fairpool.benchmarks.harness.Jmh;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.harness.Ranking;
import io.fairpool.benchmarks.harness.Results;
import io.fairpool.benchmarks.jmh.Cycles;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.report.Charts;
import io.fairpool.benchmarks.report.Goal;
import io.fairpool.benchmarks.report.Picture;
import io.fairpool.benchmarks.report.PoolTable;
import io.fairpool.benchmarks.report.Report;
import io.fairpool.benchmarks.report.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.knowm.xchart.CategoryChart;

/** Borrow and close, on the do-nothing driver. */
final class Borrow implements Experiment {
    private static final String ONE = "1 thread";
    private static final String TWO = "2 threads";
    private static final String CROWD = "16 threads on 4 connections";
    private static final Ranking FASTEST = Ranking.highest(Jmh.RATE);

    @Override
    public String name() {
        return "borrow";
    }

    @Override
    public void measure(Bench bench) throws InterruptedException {
        bench.contest(3, ONE, FASTEST, bench.jmh(new Jmh(Cycles.class, "borrow", 1, Map.of())));
        bench.contest(3, TWO, FASTEST, bench.jmh(new Jmh(Cycles.class, "borrow", 2, Map.of())));
        bench.contest(3, CROWD, FASTEST, bench.jmh(new Jmh(Cycles.class, "borrow", 16, Map.of("size", "4"))));
    }

    @Override
    public void report(Measurement measurement, Report report) {
        Results one = measurement.results(ONE);
        report.table(
                "borrow",
                new PoolTable(measurement)
                        .figure("1 thread, M/s", ONE, Jmh.RATE)
                        .costOfEach(ONE)
                        .figure("2 threads, M/s", TWO, Jmh.RATE)
                        .figure("16 threads on 4, M/s", CROWD, Jmh.RATE));
        var panels = new ArrayList<CategoryChart>();
        for (String variant : List.of(ONE, CROWD)) {
            panels.addAll(Charts.bars(variant, measurement.results(variant), Jmh.RATE));
        }
        report.chart("borrow", new Picture("Borrow and close: millions a second (higher is better)", 2, 260, panels));

        for (String variant : List.of(ONE, TWO, CROWD)) {
            String work = "Borrow and close, " + variant;
            Results results = measurement.results(variant);
            boolean crowded = variant.equals(CROWD);
            report.target(Target.againstBestPeer(work, results, FASTEST, Goal.atLeast(crowded ? 0.8 : 1)));
            report.target(Target.againstHikari(work, results, FASTEST, Goal.atLeast(crowded ? 2 : 3)));
        }
        // JMH's own allocations add a fraction of a byte.
        Figure bytes = one.figure(Pool.FAIRPOOL, Jmh.BYTES).rounded();
        report.target(new Target("Borrow and close, " + ONE, "bytes allocated", Goal.atMost(64), bytes, one));
    }
}

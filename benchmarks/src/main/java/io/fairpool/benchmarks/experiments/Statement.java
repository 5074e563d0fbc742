package io.fairpool.benchmarks.experiments;

import io.fairpool.benchmarks.harness.Bench;
import io.fairpool.benchmarks.harness.Jmh;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.harness.Ranking;
import io.fairpool.benchmarks.harness.Results;
import io.fairpool.benchmarks.jmh.Cycles;
import io.fairpool.benchmarks.report.Goal;
import io.fairpool.benchmarks.report.PoolTable;
import io.fairpool.benchmarks.report.Report;
import io.fairpool.benchmarks.report.Target;
import java.util.Map;

/** Borrow, prepare, execute, read and close, on the do-nothing driver. */
final class Statement implements Experiment {
    private static final String CYCLE = "1 thread";
    private static final Ranking FASTEST = Ranking.highest(Jmh.RATE);

    @Override
    public String name() {
        return "statement";
    }

    @Override
    public void measure(Bench bench) throws InterruptedException {
        bench.contest(3, CYCLE, FASTEST, bench.jmh(new Jmh(Cycles.class, "statement", 1, Map.of())));
    }

    @Override
    public void report(Measurement measurement, Report report) {
        Results results = measurement.results(CYCLE);
        report.table(
                "statement",
                new PoolTable(measurement).figure("M/s", CYCLE, Jmh.RATE).costOfEach(CYCLE));
        report.target(
                Target.againstBestPeer("Borrow, prepare, execute, read, close", results, FASTEST, Goal.atLeast(1.2)));
    }
}

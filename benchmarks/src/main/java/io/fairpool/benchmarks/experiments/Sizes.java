package io.fairpool.benchmarks.experiments;

import io.fairpool.api.Sizing;
import io.fairpool.benchmarks.harness.Bench;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.harness.Sample;
import io.fairpool.benchmarks.harness.Workload;
import io.fairpool.benchmarks.load.Crowd;
import io.fairpool.benchmarks.load.Rows;
import io.fairpool.benchmarks.load.Saturation;
import io.fairpool.benchmarks.load.Work;
import io.fairpool.benchmarks.pools.OpenPool;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.pools.Settings;
import io.fairpool.benchmarks.report.Picture;
import io.fairpool.benchmarks.report.Report;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.knowm.xchart.XYChart;

/** Whether adaptive sizing finds the throughput of the best fixed size, on real PostgreSQL. */
public final class Sizes implements Experiment, Workload {
    static final String FIXED = "fixed sizes";
    static final String ADAPTIVE = "adaptive";
    static final List<Integer> HIKARI_SIZES = List.of(10, 200);

    private static final int THREADS = 200;

    @Override
    public String name() {
        return "sizing";
    }

    @Override
    public void measure(Bench bench) throws IOException, InterruptedException {
        Bench.Turn turn = bench.forked(Sizes.class, bench.databaseUrl()).limitedTo(Duration.ofMinutes(3));
        for (SizingLoad load : SizingLoad.values()) {
            bench.once(load.variant(FIXED), List.of(Pool.FAIRPOOL, Pool.HIKARI), turn);
            bench.once(load.variant(ADAPTIVE), List.of(Pool.FAIRPOOL), turn);
        }
    }

    @Override
    public Sample run(Job job) throws Exception {
        SizingLoad load = SizingLoad.of(job.variant());
        try (Rows rows = Rows.create(job.url(), 100)) {
            if (job.variant().equals(load.variant(ADAPTIVE))) {
                return adaptive(job, load.work(rows));
            }
            return sweep(job, load.work(rows), job.pool() == Pool.HIKARI ? HIKARI_SIZES : load.sweep);
        }
    }

    /**
     * One JVM for all sizes, so that each is measured on code as warm as the adaptive pool's is after it settles. The
     * sizes take turns, or the best of them would be whichever ran while the machine was quietest.
     */
    private static Sample sweep(Job job, Work work, List<Integer> sizes) throws Exception {
        var sample = new Sample();
        long warmUp = 6_000;
        for (int round = 0; round < 3; round++) {
            for (int size : sizes) {
                try (OpenPool pool = job.pool().open(Settings.fixed(job.url(), size))) {
                    var load = new Saturation(pool, Crowd.PLATFORM, THREADS, work);
                    load.warmUp(job.effort().millis(warmUp));
                    sample.add(rateAt(size), load.rateOver(job.effort().millis(1_000)));
                    load.stop();
                    sample.add(failuresAt(size), (double) load.failures());
                }
                warmUp = 700;
            }
        }
        return sample;
    }

    private static Sample adaptive(Job job, Work work) throws Exception {
        try (var source = Pool.fairpool(Settings.fixed(job.url(), THREADS).withMinSize(1))) {
            source.setSizing(Sizing.ADAPTIVE);
            var load =
                    new Saturation(new OpenPool(source::getConnection, source::close), Crowd.PLATFORM, THREADS, work);
            load.warmUp(job.effort().millis(45_000));
            var sample = new Sample();
            // Long readings, so that the cost of trying other sizes is in them.
            for (int reading = 0; reading < 3; reading++) {
                double[] rates = new double[5];
                for (int i = 0; i < rates.length; i++) {
                    rates[i] = load.rateOver(job.effort().millis(1_000));
                    sample.add("limit", source.snapshot().limit());
                }
                sample.add("rate", Arrays.stream(rates).average().orElseThrow());
            }
            load.stop();
            return sample.add("failures", (double) load.failures());
        }
    }

    static String rateAt(int size) {
        return "rate at " + size;
    }

    static String failuresAt(int size) {
        return "failures at " + size;
    }

    @Override
    public void report(Measurement measurement, Report report) {
        var panels = new ArrayList<XYChart>();
        for (SizingLoad load : SizingLoad.values()) {
            var curve = new SizingCurve(
                    load, measurement.results(load.variant(FIXED)), measurement.results(load.variant(ADAPTIVE)));
            report.table("sizing-" + load.name().toLowerCase(Locale.ROOT), curve.table());
            report.target(curve.target());
            curve.chart().ifPresent(panels::add);
        }
        report.chart(
                "sizing",
                new Picture("200 threads on PostgreSQL: loans a second against the size of the pool", 2, 340, panels));
    }
}

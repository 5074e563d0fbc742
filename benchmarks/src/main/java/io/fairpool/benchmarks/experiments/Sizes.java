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
import java.util.List;
import java.util.Locale;
import org.knowm.xchart.XYChart;

/** Whether adaptive sizing finds the throughput of the best fixed size, on real PostgreSQL. */
public final class Sizes implements Experiment, Workload {
    static final List<Integer> HIKARI_SIZES = List.of(10, 200);

    private static final int THREADS = 200;
    private static final int ROUNDS = 3;
    private static final int LEAD_IN_MILLIS = 700;

    @Override
    public String name() {
        return "sizing";
    }

    @Override
    public void measure(Bench bench) throws IOException, InterruptedException {
        Bench.Turn turn = bench.forked(Sizes.class, bench.databaseUrl()).limitedTo(Duration.ofMinutes(4));
        for (SizingLoad load : SizingLoad.values()) {
            bench.once(load.words, List.of(Pool.FAIRPOOL, Pool.HIKARI), turn);
        }
    }

    @Override
    public Sample run(Job job) throws Exception {
        SizingLoad load = SizingLoad.of(job.variant());
        try (Rows rows = Rows.create(job.url(), 100)) {
            return job.pool() == Pool.HIKARI
                    ? hikari(job, load.work(rows))
                    : fairpool(job, load.work(rows), load.sweep);
        }
    }

    private static Sample hikari(Job job, Work work) throws Exception {
        var sample = new Sample();
        for (int round = 0; round < ROUNDS; round++) {
            sweep(job, work, HIKARI_SIZES, round == 0 ? 6_000 : LEAD_IN_MILLIS, sample);
        }
        return sample;
    }

    /** The adaptive pool and the fixed sizes take turns, so that a change in the machine's speed falls on all alike. */
    private static Sample fairpool(Job job, Work work, List<Integer> sizes) throws Exception {
        var sample = new Sample();
        try (var adaptive = Pool.fairpool(Settings.fixed(job.url(), THREADS).withMinSize(1))) {
            adaptive.setSizing(Sizing.ADAPTIVE);
            var pool = new OpenPool(adaptive::getConnection, adaptive::close);
            for (int round = 0; round < ROUNDS; round++) {
                var load = new Saturation(pool, Crowd.PLATFORM, THREADS, work);
                load.warmUp(job.effort().millis(round == 0 ? 45_000 : LEAD_IN_MILLIS));
                // A long reading, so that the cost of trying other sizes is in it.
                sample.add("rate", load.rateOver(job.effort().millis(5_000)));
                sample.add("limit", adaptive.snapshot().limit());
                load.stop();
                sample.add("failures", (double) load.failures());
                sweep(job, work, sizes, LEAD_IN_MILLIS, sample);
            }
        }
        return sample;
    }

    /** Adds one reading at each fixed size. */
    private static void sweep(Job job, Work work, List<Integer> sizes, long warmUpMillis, Sample sample)
            throws Exception {
        for (int size : sizes) {
            try (OpenPool pool = job.pool().open(Settings.fixed(job.url(), size))) {
                var load = new Saturation(pool, Crowd.PLATFORM, THREADS, work);
                load.warmUp(job.effort().millis(warmUpMillis));
                sample.add(rateAt(size), load.rateOver(job.effort().millis(1_000)));
                load.stop();
                sample.add(failuresAt(size), (double) load.failures());
            }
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
            var curve = new SizingCurve(load, measurement.results(load.words));
            report.table("sizing-" + load.name().toLowerCase(Locale.ROOT), curve.table());
            report.target(curve.target());
            curve.chart().ifPresent(panels::add);
        }
        report.chart(
                "sizing",
                new Picture("200 threads on PostgreSQL: loans a second against the size of the pool", 2, 340, panels));
    }
}

package io.fairpool.benchmarks.experiments;

import static io.fairpool.benchmarks.application.ReplicaReads.ALONE;
import static io.fairpool.benchmarks.application.ReplicaReads.DISTANT;
import static io.fairpool.benchmarks.application.ReplicaReads.FAIRPOOL;
import static io.fairpool.benchmarks.application.ReplicaReads.LAZY_PROXY;
import static io.fairpool.benchmarks.application.ReplicaReads.PGPOOL;

import io.fairpool.benchmarks.application.ReplicaReads;
import io.fairpool.benchmarks.harness.Bench;
import io.fairpool.benchmarks.harness.Figure;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.harness.ReplicaSet;
import io.fairpool.benchmarks.harness.Results;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.report.Goal;
import io.fairpool.benchmarks.report.Numbers;
import io.fairpool.benchmarks.report.PoolTable;
import io.fairpool.benchmarks.report.Report;
import io.fairpool.benchmarks.report.Table;
import io.fairpool.benchmarks.report.Target;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Where reads go on a primary with two standbys, how many are stale, and what freshness costs. */
public final class Replicas implements Experiment {
    @Override
    public String name() {
        return "replicas";
    }

    @Override
    public void measure(Bench bench) throws IOException, InterruptedException {
        try (var servers = new ReplicaSet()) {
            for (String variant : List.of(FAIRPOOL, ALONE, DISTANT, LAZY_PROXY)) {
                bench.once(variant, List.of(pool(variant)), bench.forked(ReplicaReads.class, servers.urls()));
            }
            try {
                String pgpool = servers.startPgpool(bench.folder().resolve("pgpool.log"));
                bench.once(
                        PGPOOL, List.of(Pool.HIKARI), bench.forked(ReplicaReads.class, servers.urls() + " " + pgpool));
            } catch (IOException e) {
                bench.skip(PGPOOL, Pool.HIKARI, e.getMessage());
            }
        }
    }

    private static Pool pool(String variant) {
        return variant.startsWith(FAIRPOOL) ? Pool.FAIRPOOL : Pool.HIKARI;
    }

    @Override
    public void report(Measurement measurement, Report report) {
        var table = new Table(List.of(
                "Set-up",
                "Quiet: reads/s",
                "% on replicas",
                "500 writes/s: reads/s",
                "% on replicas",
                "Stale",
                "20 ms reads/s",
                "Stale"));
        for (String variant : List.of(FAIRPOOL, ALONE, LAZY_PROXY, PGPOOL)) {
            var cells = new ArrayList<>(List.of(variant));
            for (String metric : List.of(
                    "quiet rate",
                    "quiet share",
                    "writes rate",
                    "writes share",
                    "writes stale",
                    "slow rate",
                    "slow stale")) {
                cells.add(Numbers.withRange(measurement.results(variant).figure(pool(variant), metric)));
            }
            table.add(cells);
        }
        report.table(name(), table.markdown() + PoolTable.failures(measurement.trials()));

        Results near = measurement.results(FAIRPOOL);
        Results distant = measurement.results(DISTANT);
        Figure gain = near.figure(Pool.FAIRPOOL, "slow rate")
                .over(measurement.results(ALONE).figure(Pool.FAIRPOOL, "slow rate"));
        report.target(target(near, "quiet share", "% of reads on them, quiet primary", Goal.atLeast(95)));
        report.target(target(near, "writes share", "the same at 500 writes/s", Goal.atLeast(95)));
        report.target(target(near, "writes stale", "stale reads", Goal.atMost(0)));
        report.target(new Target("Replicas", "slow reads ÷ the primary alone", Goal.atLeast(1.8), gain, near));
        report.target(target(distant, "wait", "median wait with the lag, in round trips", Goal.atMost(4)));
        report.target(target(distant, "lenient wait", "the same under `replicaStaleness=1s`", Goal.atMost(0.25)));
        report.target(target(distant, "samples", "samples for each round trip, 32 readers", Goal.atMost(1)));
        report.target(target(distant, "idle samples", "samples while idle", Goal.atMost(0)));
    }

    private static Target target(Results results, String metric, String measure, Goal goal) {
        return new Target("Replicas", measure, goal, results.figure(Pool.FAIRPOOL, metric), results);
    }
}

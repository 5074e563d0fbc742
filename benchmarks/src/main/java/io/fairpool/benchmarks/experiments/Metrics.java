package io.fairpool.benchmarks.experiments;

import io.fairpool.benchmarks.harness.Bench;
import io.fairpool.benchmarks.harness.Jmh;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.harness.Ranking;
import io.fairpool.benchmarks.harness.Results;
import io.fairpool.benchmarks.jmh.Metered;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.report.Goal;
import io.fairpool.benchmarks.report.PoolTable;
import io.fairpool.benchmarks.report.Report;
import io.fairpool.benchmarks.report.Target;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Borrow and close with metrics on, beside HikariCP with the same kind of registry. */
final class Metrics implements Experiment {
    private static final List<String> REGISTRIES = List.of("Dropwizard", "Micrometer");

    @Override
    public String name() {
        return "metrics";
    }

    @Override
    public void measure(Bench bench) throws InterruptedException {
        for (String registry : REGISTRIES) {
            var benchmark = new Jmh(Metered.class, "borrow", 1, Map.of("registry", registry.toUpperCase(Locale.ROOT)));
            bench.repeat(3, registry, List.of(Pool.FAIRPOOL, Pool.HIKARI), bench.jmh(benchmark));
        }
    }

    @Override
    public void report(Measurement measurement, Report report) {
        var table = new PoolTable(measurement);
        for (String registry : REGISTRIES) {
            Results results = measurement.results(registry);
            table.figure(registry + ", M/s", registry, Jmh.RATE)
                    .plain(
                            registry + ", bytes each",
                            pool -> Math.rint(results.figure(pool, Jmh.BYTES).median()));
            report.target(Target.againstHikari(
                    "Borrow and close with " + registry, results, Ranking.highest(Jmh.RATE), Goal.atLeast(1.2)));
        }
        report.table("metrics", table);
    }
}

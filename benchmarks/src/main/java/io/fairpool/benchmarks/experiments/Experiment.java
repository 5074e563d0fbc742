package io.fairpool.benchmarks.experiments;

import io.fairpool.benchmarks.harness.Bench;
import io.fairpool.benchmarks.harness.Database;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.report.Report;
import java.io.IOException;
import java.util.List;

/** A question, how it is measured, and how the answer is shown. Showing needs only the stored results. */
public interface Experiment {
    static List<Experiment> all() {
        return List.of(
                new Application(Database.MYSQL),
                new Application(Database.MARIADB),
                new Application(Database.POSTGRESQL),
                new Views(),
                new Handles(),
                new Sessions(),
                new Replicas(),
                new Borrow(),
                new Statement(),
                new Metrics(),
                new SelectOne(),
                new Waits(),
                new Large(),
                new Timeouts(),
                new Futures(),
                new Memory(),
                new Idle(),
                new Tenants(),
                new TenantsOnPostgres(),
                new Opens(),
                new Lookups(),
                new Mixed(),
                new Queries(),
                new Spike(),
                new Restart(),
                new Sizes());
    }

    /** As {@code --only} takes it. */
    String name();

    void measure(Bench bench) throws IOException, InterruptedException;

    void report(Measurement measurement, Report report);
}

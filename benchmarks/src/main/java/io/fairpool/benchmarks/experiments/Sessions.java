package io.fairpool.benchmarks.experiments;

import static io.fairpool.benchmarks.application.Arena.RATE;
import static io.fairpool.benchmarks.application.Arena.TRIPS;
import static io.fairpool.benchmarks.application.SessionLoans.LOGINS;
import static io.fairpool.benchmarks.application.SessionLoans.PLAN_USES;

import io.fairpool.benchmarks.application.SessionLoan;
import io.fairpool.benchmarks.application.SessionLoans;
import io.fairpool.benchmarks.harness.Bench;
import io.fairpool.benchmarks.harness.Database;
import io.fairpool.benchmarks.harness.Figure;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.harness.Results;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.report.Goal;
import io.fairpool.benchmarks.report.Numbers;
import io.fairpool.benchmarks.report.PoolTable;
import io.fairpool.benchmarks.report.Report;
import io.fairpool.benchmarks.report.Table;
import io.fairpool.benchmarks.report.Target;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** What a clean session costs a loan that leaves no state, and one that does. */
final class Sessions implements Experiment {
    private static final List<Pool> POOLS = List.of(Pool.FAIRPOOL, Pool.HIKARI, Pool.HIKARI_RESET);

    @Override
    public String name() {
        return "sessions";
    }

    @Override
    public void measure(Bench bench) throws InterruptedException {
        for (Database database : Database.values()) {
            try {
                bench.together(database.label(), POOLS, SessionLoans.class, bench.databaseUrl(database));
            } catch (IOException noServer) {
                bench.skip(database.label(), Pool.HIKARI, noServer.getMessage());
            }
        }
    }

    @Override
    public void report(Measurement measurement, Report report) {
        var table = new Table(row("Loan", POOLS.stream().map(Pool::label)));
        for (Database database : Database.values()) {
            for (SessionLoan loan : SessionLoan.on(database)) {
                String work = loan.variant(database);
                Results results = measurement.results(work);
                table.add(row(work, POOLS.stream().map(pool -> cell(results, pool))));
                targets(work, loan, database, results).forEach(report::target);
            }
        }
        report.table(name(), table.markdown() + PoolTable.failures(measurement.trials()));
    }

    private static List<String> row(String heading, Stream<String> cells) {
        return Stream.concat(Stream.of(heading), cells).toList();
    }

    private static String cell(Results results, Pool pool) {
        return "%s (%s, %s)"
                .formatted(Stream.of(RATE, TRIPS, LOGINS)
                        .map(metric ->
                                Numbers.format(results.figure(pool, metric).median()))
                        .toArray());
    }

    private static List<Target> targets(String work, SessionLoan loan, Database database, Results results) {
        Figure ours = results.figure(Pool.FAIRPOOL, TRIPS);
        double plain = results.figure(Pool.HIKARI, TRIPS).median();
        var more = new Figure(ours.median() - plain, ours.low() - plain, ours.high() - plain);
        var trips = new Target(work, "round trips − HikariCP's", Goal.atMost(loan.isDirty() ? 1 : 0), more, results);
        if (!loan.isDirty()) {
            return List.of(trips);
        }
        return database == Database.POSTGRESQL
                ? List.of(trips, own(work, PLAN_USES, Goal.atLeast(2), results))
                : List.of(own(work, LOGINS, Goal.atMost(0), results));
    }

    private static Target own(String work, String metric, Goal goal, Results results) {
        return new Target(work, metric, goal, results.figure(Pool.FAIRPOOL, metric), results);
    }
}

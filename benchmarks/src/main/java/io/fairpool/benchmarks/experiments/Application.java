package io.fairpool.benchmarks.experiments;

import static io.fairpool.benchmarks.application.Arena.RATE;
import static io.fairpool.benchmarks.application.Arena.TRIPS;

import io.fairpool.benchmarks.application.Request;
import io.fairpool.benchmarks.application.Requests;
import io.fairpool.benchmarks.harness.Bench;
import io.fairpool.benchmarks.harness.Database;
import io.fairpool.benchmarks.harness.Figure;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.harness.Results;
import io.fairpool.benchmarks.harness.Trial;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.report.Charts;
import io.fairpool.benchmarks.report.Goal;
import io.fairpool.benchmarks.report.Numbers;
import io.fairpool.benchmarks.report.Picture;
import io.fairpool.benchmarks.report.PoolTable;
import io.fairpool.benchmarks.report.Report;
import io.fairpool.benchmarks.report.Table;
import io.fairpool.benchmarks.report.Target;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.knowm.xchart.CategoryChart;

/** Spring transactions over Hibernate on one kind of server: round trips for each request, and requests a second. */
public final class Application implements Experiment {
    private final Database database;

    Application(Database database) {
        this.database = database;
    }

    @Override
    public String name() {
        return "application-" + database.id();
    }

    @Override
    public void measure(Bench bench) throws InterruptedException {
        var pools = new ArrayList<>(List.of(Pool.FAIRPOOL, Pool.HIKARI, Pool.HIKARI_TUNED, Pool.AGROAL));
        if (database == Database.POSTGRESQL) {
            // The others' default isolation is REPEATABLE READ, at which the setting does nothing.
            pools.add(Pool.DEFER_BEGIN);
        }
        try {
            bench.together(database.label(), pools, Requests.class, bench.databaseUrl(database));
        } catch (IOException noServer) {
            bench.skip(database.label(), Pool.HIKARI, noServer.getMessage());
        }
    }

    @Override
    public void report(Measurement measurement, Report report) {
        report.table(name(), summary(measurement));
        report.table(name() + "-rates", rates(measurement));
        List<Request> charted = switch (database) {
            case MYSQL -> List.of(Request.READ, Request.MIXED);
            case MARIADB -> List.of(Request.READ);
            case POSTGRESQL -> List.of(Request.READ, Request.SERIALIZABLE);
        };
        for (Request request : charted) {
            String title = database.label() + ", " + request.label();
            chart(report, Charts.bars(title, measurement.results(Requests.variant(request, 1)), RATE));
        }
        targets(measurement).forEach(report::target);
    }

    /** Adds panels to the one chart that the application's experiments share. */
    static void chart(Report report, List<CategoryChart> panels) {
        String title = "Requests a second: Spring and Hibernate, 1 ms from the server (higher is better)";
        report.chart("application", new Picture(title, 2, 220, panels));
    }

    /** A cell has the median rate at the last delay, and the round trips in brackets. */
    private String summary(Measurement measurement) {
        List<Pool> pools = new Results(measurement.trials()).finishers();
        var table = new Table(row(database.label(), pools, Pool::label));
        for (Request request : Request.values()) {
            variants(measurement)
                    .filter(variant -> variant.startsWith(request.label() + ", "))
                    .reduce((earlier, later) -> later)
                    .map(measurement::results)
                    .ifPresent(results -> table.add(row(request.label(), pools, pool -> cell(results, pool))));
        }
        return table.markdown() + PoolTable.failures(measurement.trials());
    }

    private static String cell(Results results, Pool pool) {
        return "%s (%s)"
                .formatted(
                        Numbers.format(results.figure(pool, RATE).median()),
                        Numbers.format(trips(results, pool).median()));
    }

    private static String rates(Measurement measurement) {
        List<Pool> pools = new Results(measurement.trials()).finishers();
        var table = new Table(row("Requests a second", pools, Pool::label));
        variants(measurement)
                .forEach(variant -> table.add(row(
                        variant,
                        pools,
                        pool -> Numbers.withRange(measurement.results(variant).figure(pool, RATE)))));
        return table.markdown();
    }

    private static Stream<String> variants(Measurement measurement) {
        return measurement.trials().stream()
                .filter(trial -> !trial.failed())
                .map(Trial::variant)
                .distinct();
    }

    private static List<String> row(String heading, List<Pool> pools, Function<Pool, String> cell) {
        return Stream.concat(Stream.of(heading), pools.stream().map(cell)).toList();
    }

    /** To one decimal: a pool that changes between kinds of request pays once for each turn. */
    private static Figure trips(Results results, Pool pool) {
        Figure exact = results.figure(pool, TRIPS);
        return new Figure(tenths(exact.median()), tenths(exact.low()), tenths(exact.high()));
    }

    private static double tenths(double value) {
        return Math.rint(value * 10) / 10;
    }

    /** Round trips have no targets here: tests hold their exact counts. */
    private List<Target> targets(Measurement run) {
        if (database == Database.POSTGRESQL) {
            return List.of(
                    rateTarget(run, Request.READ, Pool.DEFER_BEGIN, Pool.HIKARI_TUNED, 1.5),
                    rateTarget(run, Request.EMPTY, Pool.FAIRPOOL, Pool.HIKARI, 1));
        }
        return List.of(
                rateTarget(run, Request.READ, Pool.FAIRPOOL, Pool.HIKARI, 2.5),
                rateTarget(run, Request.READ, Pool.FAIRPOOL, Pool.HIKARI_TUNED, 1.7));
    }

    private Target rateTarget(Measurement run, Request request, Pool ours, Pool peer, double least) {
        Results results = run.results(Requests.variant(request, 1));
        Figure ratio = results.figure(ours, RATE).over(results.figure(peer, RATE));
        return new Target(work(request, ours), "rate ÷ " + peer.label(), Goal.atLeast(least), ratio, results);
    }

    private String work(Request request, Pool ours) {
        return database.label() + ", " + request.label() + (ours == Pool.DEFER_BEGIN ? ", `deferBegin`" : "");
    }
}

package io.fairpool.benchmarks.experiments;

import io.fairpool.benchmarks.harness.Figure;
import io.fairpool.benchmarks.harness.Results;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.report.Charts;
import io.fairpool.benchmarks.report.Goal;
import io.fairpool.benchmarks.report.Numbers;
import io.fairpool.benchmarks.report.PoolTable;
import io.fairpool.benchmarks.report.Table;
import io.fairpool.benchmarks.report.Target;
import java.awt.Color;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.knowm.xchart.XYChart;
import org.knowm.xchart.XYSeries;
import org.knowm.xchart.style.markers.Marker;
import org.knowm.xchart.style.markers.SeriesMarkers;

/** Throughput against size for one load, with the point that adaptive sizing found. */
record SizingCurve(SizingLoad load, Results results) {
    String table() {
        var table = new Table(List.of("Pool", "Size", "Loans a second", "% of the best fixed size", "Failures"));
        load.sweep.forEach(size -> table.add(fixedRow(Pool.FAIRPOOL, size)));
        table.add(row("**Fairpool, adaptive**", Numbers.withRange(found("limit")), found("rate"), found("failures")));
        Sizes.HIKARI_SIZES.forEach(size -> table.add(fixedRow(Pool.HIKARI, size)));
        return table.markdown() + PoolTable.failures(results.trials());
    }

    Target target() {
        return new Target(
                "`sizing=adaptive`, 200 threads, " + load.words,
                "rate ÷ that at the best fixed size",
                Goal.atLeast(0.95),
                found("rate").over(best()),
                results);
    }

    Optional<XYChart> chart() {
        if (best().isMissing()) {
            return Optional.empty();
        }
        XYChart chart = Charts.plot(load.words);
        chart.setXAxisTitle("connections");
        chart.getStyler().setMarkerSize(9).setLegendVisible(true);
        // Doubling steps, since the peak is at a few connections for one load and at many for the other.
        chart.getStyler()
                .setXAxisMin(0.0)
                .setXAxisMax(8.0)
                .setXAxisTickMarkSpacingHint(40)
                .setxAxisTickLabelsFormattingFunction(power -> Numbers.format(Math.pow(2, power)));
        Charts.line(chart, "Fairpool, fixed", Charts.BLUE, powers(load.sweep), rates(Pool.FAIRPOOL, load.sweep))
                .setMarker(SeriesMarkers.CIRCLE);
        if (results.jvms(Pool.HIKARI) > 0) {
            points(
                    chart,
                    "HikariCP",
                    Charts.GREY,
                    SeriesMarkers.SQUARE,
                    powers(Sizes.HIKARI_SIZES),
                    rates(Pool.HIKARI, Sizes.HIKARI_SIZES));
        }
        if (!found("rate").isMissing()) {
            points(
                    chart,
                    "Fairpool, adaptive",
                    Charts.RED,
                    SeriesMarkers.DIAMOND,
                    powers(List.of(found("limit").median())),
                    List.of(found("rate").median()));
        }
        return Optional.of(chart);
    }

    private static void points(
            XYChart chart, String name, Color colour, Marker marker, List<Double> x, List<Double> y) {
        Charts.line(chart, name, colour, x, y)
                .setXYSeriesRenderStyle(XYSeries.XYSeriesRenderStyle.Scatter)
                .setMarker(marker);
    }

    private static List<Double> powers(List<? extends Number> sizes) {
        return sizes.stream()
                .map(size -> Math.log(size.doubleValue()) / Math.log(2))
                .toList();
    }

    private List<Double> rates(Pool pool, List<Integer> sizes) {
        return sizes.stream()
                .map(size -> results.figure(pool, Sizes.rateAt(size)).median())
                .toList();
    }

    private List<String> fixedRow(Pool pool, int size) {
        return row(
                pool.label(),
                String.valueOf(size),
                results.figure(pool, Sizes.rateAt(size)),
                results.figure(pool, Sizes.failuresAt(size)));
    }

    private List<String> row(String pool, String size, Figure rate, Figure failures) {
        return List.of(
                pool,
                size,
                Numbers.withRange(rate),
                Numbers.format(Math.floor(100 * rate.over(best()).median())),
                Numbers.withRange(failures));
    }

    private Figure best() {
        return load.sweep.stream()
                .map(size -> results.figure(Pool.FAIRPOOL, Sizes.rateAt(size)))
                .max(Comparator.comparingDouble(Figure::median))
                .orElseThrow();
    }

    private Figure found(String metric) {
        return results.figure(Pool.FAIRPOOL, metric);
    }
}

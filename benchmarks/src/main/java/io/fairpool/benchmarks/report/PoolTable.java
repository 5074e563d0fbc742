package io.fairpool.benchmarks.report;

import io.fairpool.benchmarks.harness.Figure;
import io.fairpool.benchmarks.harness.Jmh;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.harness.Results;
import io.fairpool.benchmarks.harness.Trial;
import io.fairpool.benchmarks.pools.Pool;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A table with a row for each pool, and under it the trials that gave no result. */
public final class PoolTable {
    private final Measurement measurement;
    private final Set<String> variants = new LinkedHashSet<>();
    private final Map<String, Function<Pool, String>> columns = new LinkedHashMap<>();

    public PoolTable(Measurement measurement) {
        this.measurement = measurement;
    }

    /** A column of medians with their ranges. */
    public PoolTable figure(String heading, String variant, String metric) {
        Results results = measurement.results(variant);
        return computed(heading, variant, pool -> results.figure(pool, metric));
    }

    public PoolTable computed(String heading, String variant, Function<Pool, Figure> figure) {
        variants.add(variant);
        columns.put(heading, pool -> Numbers.withRange(figure.apply(pool)));
        return this;
    }

    /** A column of medians alone. */
    public PoolTable plain(String heading, Function<Pool, Double> value) {
        columns.put(heading, pool -> Numbers.format(value.apply(pool)));
        return this;
    }

    /** Two columns: the time and the allocation of one operation of a single-threaded JMH variant. */
    public PoolTable costOfEach(String variant) {
        Results results = measurement.results(variant);
        return plain("ns each", pool -> 1_000 / results.figure(pool, Jmh.RATE).median())
                .plain(
                        "Bytes each",
                        pool -> Math.rint(results.figure(pool, Jmh.BYTES).median()));
    }

    String markdown() {
        List<Trial> trials = measurement.trials().stream()
                .filter(trial -> variants.contains(trial.variant()))
                .toList();
        var headings = new ArrayList<>(List.of("Pool"));
        headings.addAll(columns.keySet());
        headings.add("JVMs");
        var table = new Table(headings);
        for (Pool pool : new Results(trials).pools()) {
            var cells = new ArrayList<>(List.of(pool.label()));
            columns.values().forEach(column -> cells.add(column.apply(pool)));
            cells.add(jvms(pool));
            table.add(cells);
        }
        return table.markdown() + failures(trials);
    }

    /** One count for each variant, unless they all agree. */
    private String jvms(Pool pool) {
        List<String> counts = variants.stream()
                .map(variant -> String.valueOf(measurement.results(variant).jvms(pool)))
                .toList();
        return Set.copyOf(counts).size() == 1 ? counts.get(0) : String.join(", ", counts);
    }

    /** A list to append to a table; empty if nothing failed. */
    public static String failures(List<Trial> trials) {
        String list = trials.stream()
                .filter(Trial::failed)
                .map(trial -> "\n- %s, %s: %s".formatted(trial.pool().label(), trial.variant(), trial.failure()))
                .collect(Collectors.joining());
        return list.isEmpty() ? "" : "\n" + list;
    }
}

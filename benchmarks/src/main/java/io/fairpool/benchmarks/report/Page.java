package io.fairpool.benchmarks.report;

import io.fairpool.benchmarks.harness.Measurement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes the manual's page, by filling a template's {@code {{name}}} with tables and its {@code {{name.svg}}} with
 * charts. A second file gets every table and chart, so that no result goes unpublished.
 */
public final class Page {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{([\\w.-]+)}}");
    private static final String DRAFT =
            "> **Draft.** These figures come from a short run, and are not fit to quote.\n\n";

    private final Report report;
    private final List<Measurement> measurements;

    public Page(Report report, List<Measurement> measurements) {
        this.report = report;
        this.measurements = measurements;
    }

    /** Writes {@code docs/benchmarks.md}, its charts and {@code benchmarks/results.md} under {@code root}. */
    public Path write(String template, Path root, boolean draft) throws IOException {
        Path charts = Files.createDirectories(root.resolve("docs/charts"));
        for (var chart : report.charts.entrySet()) {
            Files.writeString(charts.resolve(chart.getKey() + ".svg"), Svg.of(chart.getValue()));
        }
        String notice = draft ? DRAFT : "";
        Files.writeString(
                Files.createDirectories(root.resolve("benchmarks")).resolve("results.md"), notice + allResults());
        return Files.writeString(root.resolve("docs/benchmarks.md"), notice + fill(template));
    }

    private String fill(String template) {
        var blocks = new LinkedHashMap<>(report.tables);
        report.charts.keySet().forEach(name -> blocks.put(name + ".svg", image(name, "charts")));
        blocks.put("targets", report.missedTargetsAsText());

        return PLACEHOLDER
                .matcher(template)
                .replaceAll(match -> Matcher.quoteReplacement(blocks.getOrDefault(match.group(1), "_Not measured._")));
    }

    private String allResults() {
        var text = new StringBuilder("""
                <!-- Written by benchmarks/run. -->
                # All results

                The [methods](README.md) say how each was measured. A figure is a median, with its
                range in brackets. M/s is millions of operations a second, and "JVMs" counts a pool's runs.
                """);
        text.append("\n## Targets\n\n%s\n".formatted(report.targetsAsText()));
        report.tables.forEach((name, table) -> text.append("\n## %s\n\n%s\n".formatted(name, table)));
        text.append("\n## Charts\n");
        report.charts.keySet().forEach(name -> text.append("\n%s\n".formatted(image(name, "../docs/charts"))));
        text.append("\n## Environment\n\n%s\n".formatted(environment(measurements)));
        return text.append("\n## Runs\n\n%s\n".formatted(runs(measurements))).toString();
    }

    private String image(String name, String folder) {
        return "![%s](%s/%s.svg)".formatted(report.charts.get(name).description(), folder, name);
    }

    /** Experiments that were measured apart may disagree; then every value is shown. */
    private static String environment(List<Measurement> measurements) {
        var facts = new LinkedHashMap<String, Set<String>>();
        for (Measurement measurement : measurements) {
            measurement
                    .environment()
                    .forEach((name, value) -> facts.computeIfAbsent(name, unused -> new LinkedHashSet<>())
                            .add(value));
        }
        var table = new Table(List.of("Part", "Used"));
        facts.forEach((name, values) -> table.add(List.of(name, String.join("; **and** ", values))));
        return table.markdown();
    }

    private static String runs(List<Measurement> measurements) {
        var table = new Table(List.of("Experiment", "Seconds", "Date", "Commit"));
        for (Measurement run : measurements) {
            table.add(List.of("`" + run.experiment() + "`", String.valueOf(run.seconds()), run.date(), run.commit()));
        }
        return table.markdown();
    }
}

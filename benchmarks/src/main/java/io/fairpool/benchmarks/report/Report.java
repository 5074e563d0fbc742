package io.fairpool.benchmarks.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the experiments have to say: tables and charts under the names that the page's template uses, and targets. */
public final class Report {
    final Map<String, String> tables = new LinkedHashMap<>();
    final Map<String, Picture> charts = new LinkedHashMap<>();
    final List<Target> targets = new ArrayList<>();

    public void table(String name, PoolTable table) {
        table(name, table.markdown());
    }

    public void table(String name, String markdown) {
        tables.put(name, markdown);
    }

    /** Adds the panels to any picture of that name. Leaves out a picture without panels. */
    public void chart(String name, Picture picture) {
        if (!picture.panels().isEmpty()) {
            charts.merge(name, picture, Picture::and);
        }
    }

    public void target(Target target) {
        targets.add(target);
    }

    /** Every table under its name, for the console. */
    public String tablesAsText() {
        var text = new StringBuilder();
        tables.forEach((name, table) -> text.append("\n%s\n%s\n".formatted(name, table)));
        return text.toString();
    }

    public String targetsAsText() {
        return targetsAsText(targets);
    }

    String missedTargetsAsText() {
        return targetsAsText(targets.stream().filter(target -> !target.isMet()).toList());
    }

    private String targetsAsText(List<Target> shown) {
        if (targets.isEmpty()) {
            return "No targets.";
        }
        var table = new Table(Target.HEADINGS);
        String above = "";
        for (Target target : shown) {
            var cells = new ArrayList<>(target.cells());
            if (target.work().equals(above)) {
                cells.set(0, "");
            }
            table.add(cells);
            above = target.work();
        }
        long met = targets.stream().filter(Target::isMet).count();
        return "%s of %s targets are met.\n\n%s".formatted(met, targets.size(), table.markdown());
    }
}

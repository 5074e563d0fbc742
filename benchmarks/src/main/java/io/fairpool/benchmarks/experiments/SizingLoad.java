package io.fairpool.benchmarks.experiments;

import io.fairpool.benchmarks.load.Rows;
import io.fairpool.benchmarks.load.Work;
import java.util.List;

/** A load for 200 threads whose best pool size is to be found, and the fixed sizes that are tried for it. */
enum SizingLoad {
    CONTENDED("contended row", List.of(1, 2, 3, 4, 8, 16, 64, 200)),
    THINKING("think time", List.of(8, 16, 32, 48, 64, 100, 150, 200));

    final String words;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    final List<Integer> sweep;

    SizingLoad(String words, List<Integer> sweep) {
        this.words = words;
        this.sweep = sweep;
    }

    static SizingLoad of(String variant) {
        return variant.equals(CONTENDED.words) ? CONTENDED : THINKING;
    }

    Work work(Rows rows) {
        return switch (this) {
            case CONTENDED ->
                connection -> {
                    connection.setAutoCommit(false);
                    rows.updateFirst().on(connection);
                    rows.lookup(1).on(connection);
                    connection.commit();
                    connection.setAutoCommit(true);
                };
            case THINKING ->
                connection -> {
                    rows.lookup(1).on(connection);
                    Thread.sleep(5);
                    rows.lookup(2).on(connection);
                };
        };
    }
}

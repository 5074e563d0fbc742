package io.fairpool.internal.runtime;

import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Lengths of time as messages show them, and as JDBC takes them. */
public final class Spans {
    private Spans() {}

    public static int millis(long nanos) {
        return roundUp(nanos, 1_000_000);
    }

    /** Capped, because drivers multiply this by 1000 in an int. */
    public static int seconds(long nanos) {
        return Math.min(roundUp(nanos, 1_000_000_000), Integer.MAX_VALUE / 1000);
    }

    /** Rounds up, because to JDBC 0 means no limit. */
    private static int roundUp(long nanos, long unit) {
        return (int) Math.min(Integer.MAX_VALUE, -Math.floorDiv(-nanos, unit));
    }

    public static String text(long nanos) {
        long millis = TimeUnit.NANOSECONDS.toMillis(nanos);
        return millis < 10_000 ? millis + " ms" : String.format(Locale.ROOT, "%.1f s", millis / 1000.0);
    }
}

package io.fairpool.internal.dialect;

import io.fairpool.internal.runtime.Spans;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * A driver property that limits how long a login may take.
 *
 * @param unit seconds or milliseconds
 * @param outlivesLogin the property is really the connection's network timeout, which the pool must lift afterwards
 */
public record LoginTimeout(String property, TimeUnit unit, boolean outlivesLogin) {
    /** The most that SQL Server's driver accepts. It stands for "no limit" on every driver. */
    private static final int MAX_SECONDS = 65_535;

    public static int seconds(long nanos) {
        return Math.min(Spans.seconds(nanos), MAX_SECONDS);
    }

    public String value(long nanos) {
        return Integer.toString(
                unit == TimeUnit.SECONDS ? seconds(nanos) : Math.min(Spans.millis(nanos), MAX_SECONDS * 1000));
    }

    /** The user's own value is left alone. */
    public boolean isSetIn(String url, Map<String, Object> properties) {
        return isSetIn(property, url, properties);
    }

    /** Whether the user has given that driver property a value. */
    public static boolean isSetIn(String property, String url, Map<String, Object> properties) {
        return url.toLowerCase(Locale.ROOT).contains(property.toLowerCase(Locale.ROOT) + "=")
                || properties.keySet().stream().anyMatch(property::equalsIgnoreCase);
    }
}

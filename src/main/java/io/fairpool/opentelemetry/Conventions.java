package io.fairpool.opentelemetry;

import java.util.List;

/**
 * What differs between two generations of OpenTelemetry's semantic conventions for connection pools.
 *
 * @param count the name, after the prefix, of the metric for connections by state
 * @param plural what follows the word in a unit such as <code>{connection}</code>
 */
record Conventions(
        String prefix,
        String count,
        String poolAttribute,
        String stateAttribute,
        String plural,
        String timeUnit,
        double nanosPerUnit,
        List<Double> buckets) {

    static final Conventions CURRENT = new Conventions(
            "db.client.connection.",
            "count",
            "db.client.connection.pool.name",
            "db.client.connection.state",
            "",
            "s",
            1e9,
            List.of(0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0, 10.0));

    /** The SDK's default buckets suit milliseconds. */
    static final Conventions LEGACY =
            new Conventions("db.client.connections.", "usage", "pool.name", "state", "s", "ms", 1e6, List.of());

    String unitOf(String metric) {
        String thing = switch (metric) {
            case "timeouts" -> "timeout";
            case "pending_requests" -> "request";
            default -> "connection";
        };
        return "{" + thing + plural + "}";
    }
}

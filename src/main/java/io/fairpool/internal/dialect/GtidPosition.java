package io.fairpool.internal.dialect;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The transactions that a server of the MySQL family has, as ranges of GTIDs. A replica is a read-only server. */
final class GtidPosition extends Position {
    private static final String MYSQL = """
            SELECT @@server_uuid, @@global.read_only, DATABASE(), @@global.gtid_mode = 'ON', @@global.gtid_executed""";

    /** A replica logs a transaction before it shows it, so its binary log would claim too much. */
    private static final String MARIADB = """
            SELECT CONCAT_WS(':', @@hostname, @@port, @@global.server_id), @@global.read_only NOT IN ('0', 'OFF'),
            DATABASE(), @@log_bin OR @@global.gtid_slave_pos <> '',
            IF(@@global.read_only IN ('0', 'OFF'), @@global.gtid_binlog_pos, @@global.gtid_slave_pos)""";

    /** On MySQL the source is a server and a tag. On MariaDB it is a domain, and the server that last wrote to it. */
    private record Range(String source, long first, long last) {}

    private final boolean mariaDb;
    private final List<Range> ranges = new ArrayList<>();

    private GtidPosition(List<String> row, boolean mariaDb) {
        super(row);
        this.mariaDb = mariaDb;
        for (String item : row.get(4).split("[,\\s]+", -1)) {
            if (mariaDb && !item.isEmpty()) {
                int end = item.lastIndexOf('-');
                ranges.add(new Range(item.substring(0, end), 1, Long.parseLong(item.substring(end + 1))));
            } else {
                addRanges(item.split(":", -1));
            }
        }
    }

    private void addRanges(String[] parts) {
        String source = parts[0];
        for (int i = 1; i < parts.length; i++) {
            if (Character.isDigit(parts[i].charAt(0))) {
                String[] ends = parts[i].split("-", 2);
                ranges.add(new Range(source, Long.parseLong(ends[0]), Long.parseLong(ends[ends.length - 1])));
            } else {
                source = parts[0] + ":" + parts[i];
            }
        }
    }

    static Position of(DriverSession session) throws SQLException {
        boolean mariaDb =
                session.connection.getMetaData().getDatabaseProductVersion().contains("MariaDB");
        List<String> row =
                session.queryOutsideTransaction(mariaDb ? MARIADB : MYSQL).get(0);
        if (!row.get(3).equals("1")) {
            throw unreported(mariaDb ? "log_bin is off" : "gtid_mode is not ON", null);
        }
        return new GtidPosition(row, mariaDb);
    }

    @Override
    @Nullable
    String divergence(Position other) {
        var primary = (GtidPosition) other;
        if (!isReplica) {
            return "its read_only is off, so it is no replica, or has been promoted";
        }
        // On MariaDB this is also false after a failover, until the new primary's first write has arrived.
        boolean related = primary.ranges.stream().anyMatch(range -> hasFromSource(range, own -> true));
        return related ? null : "its GTIDs come from none of the servers that the primary's do";
    }

    @Override
    public boolean covers(Position other) {
        var primary = (GtidPosition) other;
        return primary.ranges.stream()
                .allMatch(range -> hasFromSource(range, own -> own.first <= range.first && own.last >= range.last));
    }

    /** MySQL's sources are unique, so another cluster shows as a {@link #divergence}. MariaDB's are often all 0-1. */
    @Override
    public boolean isAheadOf(Position other) {
        var primary = (GtidPosition) other;
        return mariaDb && primary.ranges.stream().anyMatch(range -> hasFromSource(range, own -> own.last > range.last));
    }

    private boolean hasFromSource(Range of, Predicate<Range> condition) {
        return ranges.stream().anyMatch(own -> own.source.equals(of.source) && condition.test(own));
    }
}

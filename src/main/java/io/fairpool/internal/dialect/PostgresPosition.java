package io.fairpool.internal.dialect;

import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place in PostgreSQL's log. The primary's is where it inserts, as an asynchronous commit returns before it is written.
 * That includes log which a quiet primary will not send for many seconds, so a standby has also caught up once it has seen
 * the end of every transaction up to the last that ended on the primary.
 */
final class PostgresPosition extends Position {
    /** A standby's control file names a new timeline late, and only some users may ask its receiver. */
    private static final String QUERY = """
            SELECT EXTRACT(epoch FROM pg_catalog.pg_postmaster_start_time()), standby::int, pg_catalog.current_database(),
            (pg_catalog.pg_control_system()).system_identifier, pg_catalog.txid_current_snapshot(),
            CASE WHEN standby THEN pg_catalog.pg_last_wal_replay_lsn()
              ELSE pg_catalog.pg_current_wal_insert_lsn() END - '0/0'::pg_catalog.pg_lsn,
            CASE WHEN standby THEN GREATEST((pg_catalog.pg_control_recovery()).min_recovery_end_timeline,
                (pg_catalog.pg_stat_get_wal_receiver()).received_tli)
              ELSE ('x' || pg_catalog.left(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_insert_lsn()), 8))
                ::bit(32)::int END
            FROM pg_catalog.pg_is_in_recovery() AS standby""";

    private final String cluster;
    private final String snapshot;
    private final long xmin;
    private final long xmax;
    private final long lsn;
    private final String timeline;

    private PostgresPosition(List<String> row) {
        super(row);
        cluster = row.get(3);
        snapshot = row.get(4);
        String[] parts = snapshot.split(":", 3);
        xmin = Long.parseLong(parts[0]);
        xmax = Long.parseLong(parts[1]);
        lsn = Long.parseLong(row.get(5));
        timeline = row.get(6);
    }

    static Position of(DriverSession session) throws SQLException {
        List<String> row = session.queryOutsideTransaction(QUERY).get(0);
        if (row.contains("")) {
            throw unreported("it shows no place in its log", null);
        }
        return new PostgresPosition(row);
    }

    @Override
    @Nullable
    String divergence(Position other) {
        var primary = (PostgresPosition) other;
        if (!cluster.equals(primary.cluster)) {
            return "it belongs to another cluster";
        }
        if (!isReplica) {
            return "it is no standby, or has been promoted";
        }
        return timeline.equals(primary.timeline)
                ? null
                : "it is on timeline " + timeline + ", and the primary on " + primary.timeline;
    }

    @Override
    public boolean covers(Position other) {
        var primary = (PostgresPosition) other;
        return lsn >= primary.lsn || xmin >= primary.xmax;
    }

    @Override
    public boolean isAheadOf(Position laterPrimary) {
        return lsn > ((PostgresPosition) laterPrimary).lsn;
    }

    /** Each commit changes the snapshot. */
    @Override
    public Position orEarlier(Position earlier) {
        return server.equals(earlier.server) && snapshot.equals(((PostgresPosition) earlier).snapshot) ? earlier : this;
    }
}

package io.fairpool.internal.dialect;

import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which server a connection has reached, and which commits that server showed when it was asked. Immutable. */
public abstract class Position {
    /** Differs between any two servers that one URL can lead to. */
    public final String server;

    public final boolean isReplica;
    private final String database;

    /** The row starts with the server, 1 for a replica, and the database. */
    Position(List<String> row) {
        server = row.get(0);
        isReplica = row.get(1).equals("1");
        database = row.get(2);
    }

    /** Asks the server, in one round trip. No transaction may be open. */
    public static Position of(DriverSession session, Flavour flavour) throws SQLException {
        try {
            return switch (flavour) {
                case POSTGRES -> PostgresPosition.of(session);
                case MYSQL -> GtidPosition.of(session);
                case OTHER -> throw unreported("it is not PostgreSQL, MySQL or MariaDB", null);
            };
        } catch (SQLException e) {
            throw e instanceof SQLFeatureNotSupportedException || !OwnSql.isRefusal(e)
                    ? e
                    : unreported(String.valueOf(e.getMessage()), e);
        }
    }

    static SQLException unreported(String why, @Nullable SQLException cause) {
        return new SQLFeatureNotSupportedException(
                "replicaUrls needs each server to report its position, and this one cannot: " + why, "0A000", cause);
    }

    /** Why this server is no replica of that primary; null if nothing says so. */
    public final @Nullable String mismatch(Position primary) {
        if (!database.equals(primary.database)) {
            return "its database is '" + database + "', and the primary's is '" + primary.database + "'";
        }
        return getClass().equals(primary.getClass()) ? divergence(primary) : "it is another kind of server";
    }

    abstract @Nullable String divergence(Position primary);

    /** Whether this replica shows every commit that the primary did. It has no {@link #mismatch}. */
    public abstract boolean covers(Position primary);

    /** Whether this replica had more than the primary had later, which shows that it follows another server. */
    public abstract boolean isAheadOf(Position laterPrimary);

    /** The easier to reach of two positions of the primary, if they stand for the same commits; otherwise this one. */
    public Position orEarlier(Position earlier) {
        return this;
    }
}

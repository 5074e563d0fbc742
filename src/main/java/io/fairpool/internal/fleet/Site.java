package io.fairpool.internal.fleet;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The server and database of one control connection. Advisory locks belong to one database, so one {@code fleetName} in
 * several databases is several budgets. Only a JVM with pools in two of them can notice, by comparing their sites.
 *
 * <p>Sites also differ briefly after a restart or failover, when one pool has rejoined and another has yet to find its
 * control connection dead. So two servers count only if the earlier one still answers after the later was joined.
 */
final class Site {
    private static final String WHERE_AM_I = """
            SELECT current_database(), concat_ws(':', host(inet_server_addr()), current_setting('port')),
                   date_part('epoch', pg_postmaster_start_time())
            """;

    /** The sites of every fleet, in the order of joining. The class's monitor guards it and {@link #reported}. */
    private static final List<Site> JOINED = new ArrayList<>();

    private final String fleet;
    private final String pool;
    private final String database;
    private final String address;

    /** Identifies the server, which can have many addresses. */
    private final double serverStart;

    private boolean reported;

    Site(String fleet, String pool, Connection connection) throws SQLException {
        this.fleet = fleet;
        this.pool = pool;
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(WHERE_AM_I)) {
            row.next();
            database = row.getString(1);
            address = row.getString(2);
            serverStart = row.getDouble(3);
        }
    }

    static synchronized void add(Site site) {
        site.reported = site.inFleet().stream().anyMatch(other -> other.reported);
        JOINED.add(site);
    }

    static synchronized void remove(Site site) {
        JOINED.remove(site);
    }

    /** A site of the same fleet that cannot share a budget with this one, provided that this one answers afterwards. */
    static synchronized @Nullable Site apartFrom(Site site) {
        boolean later = false;
        for (Site other : site.inFleet()) {
            if (!other.database.equals(site.database) || (later && other.serverStart != site.serverStart)) {
                return other;
            }
            later |= other == site;
        }
        return null;
    }

    /** True once for each fleet, for as long as any of its pools is joined. */
    static synchronized boolean firstToReport(Site site) {
        boolean first = !site.reported;
        site.inFleet().forEach(other -> other.reported = true);
        return first;
    }

    private List<Site> inFleet() {
        return JOINED.stream().filter(other -> other.fleet.equals(fleet)).toList();
    }

    @Override
    public String toString() {
        return pool + " in database " + database + " at " + address;
    }
}

package io.fairpool.internal.fleet;

import static io.fairpool.internal.settings.SettingsTable.DRIVER_PROPERTIES;
import static io.fairpool.internal.settings.SettingsTable.INIT_SQL;
import static io.fairpool.internal.settings.SettingsTable.RESET_SQL;
import static io.fairpool.internal.settings.SettingsTable.URL;
import static io.fairpool.internal.settings.SettingsTable.VALIDATION_SQL;

import io.fairpool.internal.dialect.VendorApi;
import io.fairpool.internal.settings.Setting;
import io.fairpool.internal.settings.Settings;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Statement;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Refuses the servers, proxies and settings with which a fleet could not keep to its budget. */
final class Refusals {
    /** The first version with idle_session_timeout, without which a frozen JVM would keep its demand for ever. */
    private static final int OLDEST_POSTGRES = 14;

    private static final String PGPOOL_PROBE =
            "SHOW pool_version /* Fairpool looks for Pgpool-II: an error is the good answer */";
    private static final String UNKNOWN_PARAMETER = "42704";
    /** Group 1 matches a string, so that a comment marker inside one starts no comment. */
    private static final Pattern COMMENT = Pattern.compile("('[^']*+')|--[^\\r\\n]*|(?s:/\\*.*?\\*/)");

    private static final Pattern UNLOCKS = Pattern.compile("(?i)\\bdiscard\\s+all\\b|\\bpg_advisory_unlock_all\\b");
    private static final Pattern SEVERAL_HOSTS = Pattern.compile("//[^/?]*,");

    private Refusals() {}

    static SQLException refusal(String reason) {
        return new SQLNonTransientConnectionException("fleetName cannot be used here: " + reason, "08004");
    }

    static void requireSafeSettings(Settings settings) {
        for (Setting<String> setting : List.of(RESET_SQL, INIT_SQL, VALIDATION_SQL)) {
            String sql = settings.isSet(setting) ? settings.get(setting) : "";
            Matcher unlocks = UNLOCKS.matcher(COMMENT.matcher(sql).replaceAll("$1 "));
            if (unlocks.find()) {
                throw new IllegalArgumentException(setting + " cannot contain "
                        + unlocks.group().replaceAll("\\s+", " ")
                        + " beside fleetName, because it drops the advisory lock that counts a connection. To reset a"
                        + " session, use CLOSE ALL; RESET ALL; UNLISTEN *; DISCARD TEMP; DISCARD SEQUENCES");
            }
        }
        if (settings.isSet(URL)
                && SEVERAL_HOSTS.matcher(settings.get(URL)).find()
                && driverIsTold(settings, "loadBalanceHosts", "true")
                && !driverIsTold(settings, "targetServerType", "primary|master")) {
            throw new IllegalArgumentException("fleetName needs all of a pool's connections on one server, but"
                    + " loadBalanceHosts spreads them over several. Add targetServerType=primary, or use a pool for"
                    + " each server");
        }
    }

    private static boolean driverIsTold(Settings settings, String key, String values) {
        String value = "(?i:" + values + ")";
        return settings.get(URL).matches(".*[?&]" + key + "=" + value + "(&.*)?")
                || String.valueOf(settings.get(DRIVER_PROPERTIES).get(key)).matches(value);
    }

    static void requirePostgres(DatabaseMetaData server) throws SQLException {
        String product = server.getDatabaseProductName();
        if (!"PostgreSQL".equals(product) || server.getDatabaseMajorVersion() < OLDEST_POSTGRES) {
            throw refusal("a fleet needs PostgreSQL " + OLDEST_POSTGRES + " or later, and the server is " + product
                    + " " + server.getDatabaseProductVersion());
        }
    }

    /** Returns the id of the server process that is this connection's alone. */
    static int requireOwnServerProcess(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT version(), pg_backend_pid()")) {
            row.next();
            String version = row.getString(1);
            if (!version.startsWith("PostgreSQL") || version.contains("-YB-")) {
                throw refusal(
                        "a fleet needs PostgreSQL's own advisory locks and pg_locks, and the server is " + version);
            }
            int pid = row.getInt(2);
            // A pooling proxy has no process id to report at login, so it makes one up.
            if (!Integer.valueOf(pid).equals(VendorApi.invoke(pgjdbc(connection).target(), "getBackendPID"))) {
                throw refusal("a proxy such as PgBouncer stands before the server, and can pass a server connection"
                        + " and its advisory locks from one client to another. Connect to PostgreSQL itself, or leave"
                        + " the cap to the proxy");
            }
            return pid;
        } catch (ReflectiveOperationException e) {
            throw notPgjdbc(connection);
        }
    }

    /**
     * Detects Pgpool-II by one of its own commands, which it answers only in the simple query protocol. JDBC cannot ask
     * for that protocol, hence the reflection. PostgreSQL logs the command as an error, so call this seldom.
     */
    static void requireNoPgpool(Connection connection) throws SQLException {
        VendorApi driver = pgjdbc(connection);
        try (Statement statement = connection.createStatement()) {
            Object own = statement.unwrap(driver.load("org.postgresql.core.BaseStatement"));
            Field simple = driver.load("org.postgresql.core.QueryExecutor").getField("QUERY_EXECUTE_AS_SIMPLE");
            VendorApi.invoke(own, "executeWithFlags", PGPOOL_PROBE, simple.getInt(null));
        } catch (ReflectiveOperationException e) {
            throw notPgjdbc(connection);
        } catch (SQLException answer) {
            if (UNKNOWN_PARAMETER.equals(answer.getSQLState())) {
                return;
            }
            throw answer;
        }
        throw refusal("Pgpool-II stands before the server, and keeps server connections open after the fleet has"
                + " closed them. Connect to PostgreSQL itself, or leave the cap to the proxy");
    }

    private static VendorApi pgjdbc(Connection connection) throws SQLException {
        VendorApi driver = VendorApi.of(connection, "org.postgresql.PGConnection");
        if (driver == null) {
            throw notPgjdbc(connection);
        }
        return driver;
    }

    private static SQLException notPgjdbc(Connection connection) {
        return refusal("only the org.postgresql driver can tell a server from a proxy that shares its connections, and"
                + " the driver's connection is a " + connection.getClass().getName());
    }
}

package io.fairpool.testing;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A real PostgreSQL server on loopback. Log in as {@link #USER}, with any password or none.
 *
 * <pre>{@code
 * try (var database = Postgres.newDatabase()) { ... }                 // most tests: on the shared server
 * try (var server = Postgres.start("max_connections=5")) { ... }      // to stop, crash or configure one
 * try (var primary = Postgres.start(); var standby = primary.startStandby()) { ... }
 * }</pre>
 */
public final class Postgres implements AutoCloseable {
    public static final String USER = "postgres";

    private static final AtomicInteger DATABASES = new AtomicInteger();
    private static Postgres shared;

    private final PostgresInstall install = PostgresInstall.get();
    private final Path folder;
    private final String host;
    private final int port;

    private Postgres(Path folder, String host, int port, String... settings) {
        this.folder = folder;
        this.host = host;
        this.port = port;
        configure("listen_addresses=" + host, "port=" + port, "unix_socket_directories=");
        configure(settings);
        install.start(folder);
    }

    /** An empty database on the server that the whole JVM shares, which allows 300 connections. Roles are shared. */
    public static Database newDatabase() {
        return shared().createDatabase();
    }

    private static synchronized Postgres shared() {
        if (shared == null) {
            shared = start();
        }
        return shared;
    }

    /** A server of the caller's own. Each setting is {@code name=value}, with no quotes. */
    public static Postgres start(String... settings) {
        return startAt("127.0.0.1", Programs.freePort(), settings);
    }

    /** The same, on a given loopback address, such as 127.0.0.2, and {@linkplain Programs#freePort port}. */
    public static Postgres startAt(String host, int port, String... settings) {
        Path folder = PostgresInstall.get().newFolder();
        configure(folder, "max_connections=300", "shared_buffers=16MB", "fsync=off", "autovacuum=off");
        return new Postgres(folder, host, port, settings);
    }

    /** A streaming standby of this server, which restarts to be copied: call it before connecting. */
    public Postgres startStandby() {
        stop();
        Path copy = install.copy(folder);
        restart();
        append(copy.resolve("standby.signal"), "");
        return new Postgres(
                copy, host, Programs.freePort(), "primary_conninfo=host=" + host + " port=" + port + " user=" + USER);
    }

    /** Makes this standby a primary, and waits for that. Its connections stay open. */
    public void promote() {
        database().execute("SELECT pg_promote()");
    }

    /** A fast shutdown: open connections get 57P01. */
    public void stop() {
        install.stop(folder, "fast");
    }

    /** An immediate shutdown: open connections get 08006, and the next start recovers. */
    public void crash() {
        install.stop(folder, "immediate");
    }

    /** Stops it if it runs, then starts it on the same port and data, with these settings added. */
    public void restart(String... settings) {
        stop();
        configure(settings);
        install.start(folder);
    }

    public String host() {
        return host;
    }

    public int port() {
        return port;
    }

    /** The URL of {@link #database}. It has no parameters. */
    public String url() {
        return database().url();
    }

    /** The database "postgres", which every server has. */
    public Database database() {
        return new Database("postgres");
    }

    public Database createDatabase() {
        var created = new Database("test" + DATABASES.incrementAndGet());
        database().execute("CREATE DATABASE " + created.name);
        return created;
    }

    @Override
    public void close() {
        crash();
        PostgresInstall.delete(folder);
    }

    private void configure(String... settings) {
        configure(folder, settings);
    }

    private static void configure(Path folder, String... settings) {
        for (String setting : settings) {
            String[] parts = setting.split("=", 2);
            append(folder.resolve("postgresql.conf"), parts[0] + " = " + quote(parts[1]) + "\n");
        }
    }

    private static String quote(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    private static void append(Path file, String text) {
        try {
            Files.writeString(file, text, CREATE, APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One database. Each helper runs on a connection of its own, and throws nothing checked. */
    public final class Database implements AutoCloseable {
        private static final String ADMIN = "test-admin";
        private static final String BACKENDS = " FROM pg_stat_activity WHERE datname = current_database()"
                + " AND backend_type = 'client backend' AND application_name <> '" + ADMIN + "'";

        private final String name;

        private Database(String name) {
            this.name = name;
        }

        public String name() {
            return name;
        }

        public int port() {
            return port;
        }

        /** It has no parameters, so append {@code ?ApplicationName=...} or others at will. */
        public String url() {
            return urlAt(port);
        }

        /** The URL through a {@link Relay} or proxy on that port. */
        public String urlAt(int otherPort) {
            return "jdbc:postgresql://" + host + ":" + otherPort + "/" + name;
        }

        /** An unpooled superuser connection, which {@link #backends} does not count. */
        public Connection connect() throws SQLException {
            // Told the version, pgjdbc names the session at login. Otherwise it is briefly taken for a pool's.
            String options = "?sslmode=disable&assumeMinServerVersion=10&ApplicationName=" + ADMIN;
            return DriverManager.getConnection(url() + options, USER, "");
        }

        /** Runs and commits each statement. */
        public void execute(String... statements) {
            try (Connection connection = connect();
                    Statement statement = connection.createStatement()) {
                for (String sql : statements) {
                    statement.execute(sql);
                }
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }

        /** The first column of every row, as text. */
        public List<String> column(String sql, Object... parameters) {
            try (Connection connection = connect();
                    PreparedStatement statement = connection.prepareStatement(sql)) {
                for (int i = 0; i < parameters.length; i++) {
                    statement.setObject(i + 1, parameters[i]);
                }
                List<String> values = new ArrayList<>();
                try (ResultSet rows = statement.executeQuery()) {
                    while (rows.next()) {
                        values.add(rows.getString(1));
                    }
                }
                return values;
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }

        /** The first value of the first row, as text. */
        public String text(String sql, Object... parameters) {
            return column(sql, parameters).get(0);
        }

        public int number(String sql, Object... parameters) {
            return Integer.parseInt(text(sql, parameters));
        }

        /** Adds a role to the server that must give this password. All other roles are trusted. */
        public void createUser(String user, String password) {
            execute(text("SELECT format('CREATE USER %I PASSWORD %L IN ROLE needs_password', ?, ?)", user, password));
        }

        /** How many clients are connected to this database. */
        public int backends() {
            return backendStates().size();
        }

        public int backends(String applicationName) {
            return number("SELECT count(*)" + BACKENDS + " AND application_name = ?", applicationName);
        }

        /** One per client: "idle", "active", "idle in transaction" and so on. */
        public List<String> backendStates() {
            return column("SELECT state" + BACKENDS);
        }

        /** Ends every client's backend, and waits until they are gone. The clients get 57P01. */
        public void terminateBackends() {
            // Signalled together first, since waiting for one takes 100 ms.
            column("SELECT pg_terminate_backend(pid, 10000) FROM unnest(?::int[]) pid", signalBackends());
        }

        private String signalBackends() {
            return text("SELECT coalesce(array_agg(pid) FILTER (WHERE pg_terminate_backend(pid)), '{}')" + BACKENDS);
        }

        /** Drops it, whoever is connected. */
        @Override
        public void close() {
            database().execute("DROP DATABASE " + name + " WITH (FORCE)");
        }
    }
}

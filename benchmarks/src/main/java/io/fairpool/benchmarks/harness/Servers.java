package io.fairpool.benchmarks.harness;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The servers of a run: the user's, or local ones that start when they are first needed. */
public final class Servers implements AutoCloseable {
    private final Map<Database, String> urls = new EnumMap<>(Database.class);
    private final Map<Database, Closeable> started = new EnumMap<>(Database.class);

    /** Takes the user's URLs, at most one for each kind of database. */
    public Servers(List<String> given) {
        given.forEach(url -> urls.put(Database.of(url).orElseThrow(), url));
    }

    String postgresUrl() throws IOException {
        if (!urls.containsKey(Database.POSTGRESQL)) {
            // The sizing experiment keeps two pools of 200 open.
            EmbeddedPostgres embedded = EmbeddedPostgres.builder()
                    .setServerConfig("max_connections", "500")
                    .start();
            started.put(Database.POSTGRESQL, embedded);
            urls.put(Database.POSTGRESQL, embedded.getJdbcUrl("postgres", "postgres"));
        }
        return urls.get(Database.POSTGRESQL);
    }

    /** Throws if there is neither a URL nor a program to start, or if the program fails. */
    String url(Database database, Path log) throws IOException, InterruptedException {
        if (database == Database.POSTGRESQL) {
            return postgresUrl();
        }
        if (!urls.containsKey(database)) {
            Optional<Path> program = MySqlServer.find(database);
            if (program.isEmpty()) {
                throw new IOException("not measured, since " + database.label() + " is not installed");
            }
            MySqlServer server = MySqlServer.start(database, program.get(), log);
            started.put(database, server);
            urls.put(database, server.url());
        }
        return urls.get(database);
    }

    /** Says what each server that has been given or needed is, without its address. */
    public Map<String, String> describe() throws SQLException {
        var facts = new LinkedHashMap<String, String>();
        for (var server : urls.entrySet()) {
            try (Connection connection = DriverManager.getConnection(server.getValue())) {
                String kind = started.containsKey(server.getKey())
                        ? "on the same machine: loopback TCP, no TLS, no password, no flush at commit"
                        : "at a given URL";
                facts.put(server.getKey().label(), connection.getMetaData().getDatabaseProductVersion() + ", " + kind);
            }
        }
        return facts;
    }

    @Override
    public void close() throws IOException {
        for (Closeable server : started.values()) {
            server.close();
        }
    }
}

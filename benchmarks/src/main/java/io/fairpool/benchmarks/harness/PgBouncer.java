package io.fairpool.benchmarks.harness;

import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.UUID;
import org.postgresql.Driver;

/** A PgBouncer on loopback, in front of the run's server. */
public final class PgBouncer implements AutoCloseable {
    private final Process process;
    private final Path folder;
    private final String url;

    private PgBouncer(Process process, Path folder, String url) {
        this.process = process;
        this.folder = folder;
        this.url = url;
    }

    public static Optional<Path> find() {
        return Programs.named("pgbouncer").findFirst();
    }

    /** Each of {@code further} is a line of its configuration. Without any, it is in session mode. */
    public static PgBouncer start(Path program, String serverUrl, Path log, String... further)
            throws IOException, InterruptedException {
        return startForUsers(program, serverUrl, log, "", further);
    }

    /** The same, with lines for its file of users beside that of the URL's. */
    public static PgBouncer startForUsers(Path program, String serverUrl, Path log, String moreUsers, String... further)
            throws IOException, InterruptedException {
        Properties server = Driver.parseURL(serverUrl, null);
        String user = server.getProperty("user", System.getProperty("user.name"));
        String password = server.getProperty("password", "");
        // The alias is as secret as the password: any local client that knows it is let in.
        String alias = UUID.randomUUID().toString().replace("-", "");
        int port = Programs.freePort();
        // A temporary directory is its owner's alone.
        Path folder = Files.createTempDirectory("pgbouncer");
        Path users = Files.writeString(
                folder.resolve("users"), quoted(user, "\"") + " " + quoted(password, "\"") + "\n" + moreUsers + "\n");
        Path settings = Files.writeString(folder.resolve("pgbouncer.ini"), """
                [databases]
                %s = host=%s port=%s dbname=%s
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %s
                unix_socket_dir =
                auth_type = trust
                auth_file = %s
                ignore_startup_parameters = extra_float_digits
                log_connections = 0
                log_disconnections = 0
                %s
                """.formatted(
                        alias,
                        server.getProperty("PGHOST"),
                        server.getProperty("PGPORT"),
                        quoted(server.getProperty("PGDBNAME"), "'"),
                        port,
                        users,
                        String.join("\n", further)));

        var command = new ArrayList<>(List.of(program.toString(), settings.toString()));
        if (System.getProperty("user.name").equals("root")) {
            // It refuses to run as root.
            command.addAll(1, List.of("-u", "nobody"));
            var nobody = folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody");
            Files.setOwner(folder, nobody);
        }
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        var bouncer = new PgBouncer(
                process,
                folder,
                "jdbc:postgresql://127.0.0.1:" + port + "/" + alias + "?user="
                        + URLEncoder.encode(user, StandardCharsets.UTF_8));
        try {
            Programs.awaitLogin(process, bouncer.url + "&socketTimeout=2", Duration.ofSeconds(2));
            return bouncer;
        } catch (SQLException e) {
            bouncer.close();
            throw new IOException("PgBouncer did not start: " + e.getMessage(), e);
        }
    }

    public String url() {
        return url;
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly();
        Files.delete(folder.resolve("users"));
        Files.delete(folder.resolve("pgbouncer.ini"));
        Files.delete(folder);
    }

    private static String quoted(String text, String quote) {
        return quote + text.replace(quote, quote + quote) + quote;
    }
}

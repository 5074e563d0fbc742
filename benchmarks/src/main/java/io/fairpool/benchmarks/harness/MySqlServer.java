package io.fairpool.benchmarks.harness;

import java.io.Closeable;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.springframework.util.FileSystemUtils;

/** An installed MySQL or MariaDB on a loopback port, with its files in a temporary folder. */
final class MySqlServer implements Closeable {
    private final Process process;
    private final Path folder;
    private final String url;

    private MySqlServer(Process process, Path folder, String url) {
        this.process = process;
        this.folder = folder;
        this.url = url;
        // A run that is interrupted must not leave a server that lets anyone in.
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    }

    /** MariaDB installs a {@code mysqld} too, beside its {@code mariadbd}. */
    static Optional<Path> find(Database database) {
        return database == Database.MARIADB
                ? Programs.named("mariadbd").findFirst()
                : Programs.named("mysqld")
                        .filter(program -> !Files.exists(program.resolveSibling("mariadbd")))
                        .findFirst();
    }

    static MySqlServer start(Database database, Path program, Path log) throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory(database.id());
        int port = Programs.freePort();
        Files.deleteIfExists(log);
        var command = new ArrayList<>(List.of(
                program.toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + Files.createDirectory(folder.resolve("data")),
                "--socket=" + folder.resolve("socket"),
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--skip-log-bin",
                "--innodb-flush-log-at-trx-commit=0"));
        if (database == Database.MYSQL) {
            // The X plugin would listen on every address.
            command.add("--mysqlx=OFF");
            var initialize = new ArrayList<>(command);
            initialize.add("--initialize-insecure");
            run(initialize, log).waitFor();
        } else {
            // Stored procedures need the system tables.
            String installer = Programs.named("mariadb-install-db")
                    .findFirst()
                    .orElseThrow(() -> new IOException("not measured, since mariadb-install-db is not installed"))
                    .toString();
            run(List.of(installer, "--no-defaults", "--datadir=" + folder.resolve("data")), log)
                    .waitFor();
            command.addAll(List.of("--skip-grant-tables", "--skip-name-resolve"));
        }
        String url = "jdbc:%s://127.0.0.1:%s/bench?user=root&createDatabaseIfNotExist=true&sslMode=%s"
                .formatted(database.id(), port, database == Database.MYSQL ? "DISABLED" : "disable");
        var server = new MySqlServer(run(command, log), folder, url);
        try {
            Programs.awaitLogin(server.process, url, Duration.ofMinutes(1));
            return server;
        } catch (SQLException e) {
            server.close();
            throw new IOException(database.label() + " did not start; see " + log.getFileName(), e);
        }
    }

    String url() {
        return url;
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        FileSystemUtils.deleteRecursively(folder);
    }

    private static Process run(List<String> command, Path log) throws IOException {
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(log.toFile()))
                .start();
    }
}

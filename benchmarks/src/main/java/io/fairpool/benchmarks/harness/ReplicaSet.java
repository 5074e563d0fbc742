package io.fairpool.benchmarks.harness;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.springframework.util.FileSystemUtils;

/** A PostgreSQL primary and two streaming standbys on loopback, and on demand a Pgpool-II in front of them. */
public final class ReplicaSet implements AutoCloseable {
    private final Path folder;
    private final List<EmbeddedPostgres> servers = new ArrayList<>();
    private Process pgpool;

    public ReplicaSet() throws IOException {
        folder = Files.createTempDirectory("replicas");
        try {
            Path primary = folder.resolve("primary");
            int port = Programs.freePort();
            start(primary, port).close();
            List<Path> standbys = List.of(standby(primary, "one", port), standby(primary, "two", port));
            servers.add(start(primary, port));
            for (Path standby : standbys) {
                servers.add(start(standby, Programs.freePort()));
            }
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** The embedded binaries have no pg_basebackup, so this copies a primary that is stopped. */
    private Path standby(Path primary, String name, int port) throws IOException {
        Path copy = folder.resolve(name);
        try (var files = Files.walk(primary)) {
            for (Path file : files.toList()) {
                Files.copy(file, copy.resolve(primary.relativize(file)), StandardCopyOption.COPY_ATTRIBUTES);
            }
        }
        Files.createFile(copy.resolve("standby.signal"));
        Files.writeString(
                copy.resolve("postgresql.auto.conf"),
                "primary_conninfo = 'host=127.0.0.1 port=" + port + " user=postgres'\n");
        return copy;
    }

    private static EmbeddedPostgres start(Path data, int port) throws IOException {
        return EmbeddedPostgres.builder()
                .setDataDirectory(data)
                .setCleanDataDirectory(false)
                .setServerConfig("synchronous_commit", "on")
                .setPGStartupWait(Duration.ofMinutes(1))
                .setPort(port)
                .start();
    }

    /** With spaces between them, the primary's first. */
    public String urls() {
        return String.join(
                " ", servers.stream().map(server -> url(server.getPort())).toList());
    }

    private static String url(int port) {
        return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=postgres&sslmode=disable";
    }

    /** Returns its URL. It balances each read between the standbys. The exception's message is fit for the page. */
    public String startPgpool(Path log) throws IOException, InterruptedException {
        Path program = Programs.named("pgpool")
                .findFirst()
                .orElseThrow(() -> new IOException("not measured, since Pgpool-II is not installed"));
        int port = Programs.freePort();
        var settings = new StringBuilder("""
                backend_clustering_mode = 'streaming_replication'
                load_balance_mode = on
                statement_level_load_balance = on
                write_function_list = 'nextval,setval'
                sr_check_period = 0
                sr_check_user = 'postgres'
                listen_addresses = '127.0.0.1'
                port = %1$s
                pcp_listen_addresses = '127.0.0.1'
                pcp_port = %2$s
                pool_passwd = ''
                num_init_children = 16
                socket_dir = '%3$s'
                pcp_socket_dir = '%3$s'
                logdir = '%3$s'
                pid_file_name = '%3$s/pid'
                """.formatted(port, Programs.freePort(), folder));
        for (int i = 0; i < servers.size(); i++) {
            settings.append("backend_hostname%1$s = '127.0.0.1'\nbackend_port%1$s = %2$s\nbackend_weight%1$s = %3$s\n"
                    .formatted(i, servers.get(i).getPort(), Math.min(i, 1)));
        }
        pgpool = new ProcessBuilder(
                        program.toString(),
                        "-n",
                        "-f",
                        Files.writeString(folder.resolve("pgpool.conf"), settings)
                                .toString(),
                        "-F",
                        Files.createFile(folder.resolve("pcp.conf")).toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            Programs.awaitLogin(pgpool, url(port) + "&socketTimeout=5", Duration.ofSeconds(15));
        } catch (SQLException e) {
            throw new IOException("Pgpool-II did not start: " + e.getMessage(), e);
        }
        return url(port);
    }

    @Override
    public void close() throws IOException {
        if (pgpool != null) {
            // Politely first, so that it frees its shared memory.
            List<ProcessHandle> children = pgpool.descendants().toList();
            pgpool.destroy();
            pgpool.onExit().completeOnTimeout(pgpool, 5, TimeUnit.SECONDS).join();
            children.forEach(ProcessHandle::destroyForcibly);
            pgpool.destroyForcibly();
        }
        for (EmbeddedPostgres server : servers) {
            server.close();
        }
        FileSystemUtils.deleteRecursively(folder);
    }
}

package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.testing.Postgres;
import io.fairpool.testing.Programs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** An installed server that runs in the foreground, on a loopback port, with its files in a temporary folder. */
public final class Daemon implements AutoCloseable {
    public static final String PASSWORD = "secret";

    private final Process process;
    private final int port;

    private Daemon(Path folder, int port, List<String> command) throws IOException {
        this.port = port;
        Path log = folder.resolve("log");
        process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            await().atMost(Duration.ofMinutes(1))
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> !process.isAlive() || listens());
            assertThat(process.isAlive())
                    .as("%s runs. Its log:%n%s", command, Files.readString(log))
                    .isTrue();
        } catch (Throwable e) {
            close();
            throw e;
        }
    }

    /** It has the empty database "shop", and lets anyone in. */
    static Daemon mariaDb(Path folder) throws IOException {
        return mariaDb(folder, List.of("--skip-grant-tables"));
    }

    /** It also has its grant tables, and lets root in without a password. */
    static Daemon mariaDbWithUsers(Path folder, String... options) throws IOException {
        run(
                folder,
                Programs.require("mariadb-install-db").toString(),
                "--no-defaults",
                "--datadir=" + folder.resolve("data"),
                "--auth-root-authentication-method=normal",
                "--skip-test-db",
                "--innodb-log-file-size=4M",
                "--debug-no-sync");
        return mariaDb(folder, List.of(options));
    }

    /** Oracle's MySQL, whose {@code mysqld} the property {@code fairpool.mysqld} names. Root needs no password. */
    static Daemon mySql(Path folder, String... options) throws IOException {
        int port = Programs.freePort();
        List<String> command = new ArrayList<>(List.of(
                Programs.requireNamedBy("fairpool.mysqld").toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + folder.resolve("data"),
                "--innodb-redo-log-capacity=8M",
                "--innodb-doublewrite=OFF",
                "--innodb-flush-method=nosync"));
        run(
                folder,
                Stream.concat(command.stream(), Stream.of("--initialize-insecure"))
                        .toArray(String[]::new));
        command.addAll(List.of(
                "--socket=socket",
                "--mysqlx=OFF",
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--innodb-flush-log-at-trx-commit=0",
                "--sync-binlog=0",
                "--log-bin-trust-function-creators=ON"));
        command.addAll(List.of(options));
        return new Daemon(folder, port, command);
    }

    private static void run(Path folder, String... command) throws IOException {
        Path log = folder.resolve("install.log");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        assertThat(process.onExit().join().exitValue())
                .as(Files.readString(log))
                .isZero();
    }

    private static Daemon mariaDb(Path folder, List<String> options) throws IOException {
        String program = Programs.require("mariadbd").toString();
        int port = Programs.freePort();
        Files.createDirectories(folder.resolve("data/shop"));
        List<String> command = new ArrayList<>(List.of(
                program,
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + folder.resolve("data"),
                "--socket=socket",
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--skip-name-resolve",
                "--innodb-buffer-pool-size=16M",
                "--innodb-log-file-size=4M",
                "--innodb-file-per-table=0",
                "--debug-no-sync",
                "--innodb-flush-method=nosync",
                "--innodb-flush-log-at-trx-commit=0"));
        command.addAll(options);
        return new Daemon(folder, port, command);
    }

    /** It asks for {@link #PASSWORD}. Each setting is a line of its configuration. */
    public static Daemon pgBouncer(Path folder, int serverPort, String... settings) throws IOException {
        String program = Programs.require("pgbouncer").toString();
        int port = Programs.freePort();
        Files.writeString(folder.resolve("users"), "\"%s\" \"%s\"\n".formatted(Postgres.USER, PASSWORD));
        Files.writeString(
                folder.resolve("pgbouncer.ini"), """
                [databases]
                * = host=127.0.0.1 port=%d
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = md5
                auth_file = users
                %s
                """.formatted(serverPort, port, String.join("\n", settings)));
        // It refuses to run as root, and in a user namespace of its own it is not root.
        List<String> command = new ArrayList<>(Programs.isRoot() ? List.of("unshare", "-U") : List.of());
        command.addAll(List.of(program, "pgbouncer.ini"));
        return new Daemon(folder, port, command);
    }

    public static Daemon pgpool(Path folder, int serverPort, int clients) throws IOException {
        String program = Programs.require("pgpool").toString();
        int port = Programs.freePort();
        Path noUsers = Files.createFile(folder.resolve("pcp.conf"));
        Path settings = Files.writeString(
                folder.resolve("pgpool.conf"), """
                backend_clustering_mode = 'streaming_replication'
                backend_hostname0 = '127.0.0.1'
                backend_port0 = %1$d
                backend_flag0 = 'DISALLOW_TO_FAILOVER|ALWAYS_PRIMARY'
                failover_on_backend_error = off
                sr_check_period = 0
                listen_addresses = '127.0.0.1'
                port = %2$d
                pcp_listen_addresses = '127.0.0.1'
                pcp_port = %3$d
                pool_passwd = ''
                num_init_children = %5$d
                socket_dir = '%4$s'
                pcp_socket_dir = '%4$s'
                logdir = '%4$s'
                pid_file_name = '%4$s/pid'
                """.formatted(serverPort, port, Programs.freePort(), folder, clients));
        return new Daemon(folder, port, List.of(program, "-n", "-f", settings.toString(), "-F", noUsers.toString()));
    }

    public int port() {
        return port;
    }

    private boolean listens() {
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException notYet) {
            return false;
        }
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        // Politely first, so that Pgpool-II frees its shared memory.
        List<ProcessHandle> children = process.descendants().toList();
        process.destroy();
        process.onExit().completeOnTimeout(process, 10, TimeUnit.SECONDS).join();
        children.forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }
}

package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;

/** Skipped unless MariaDB is installed where Debian puts it. */
class MariaDbIT extends SessionUsers {
    private static final Path PROGRAM = Path.of("/usr/sbin/mariadbd");

    private static Process server;
    private static String url;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException, InterruptedException {
        assumeTrue(Files.isExecutable(PROGRAM), "MariaDB is not installed");
        int port;
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        // Flyway reads the system tables, which this creates.
        Process install = new ProcessBuilder(
                        "mariadb-install-db",
                        "--no-defaults",
                        "--datadir=" + folder.resolve("data"),
                        "--auth-root-authentication-method=normal",
                        "--innodb-log-file-size=4M")
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("install.log").toFile())
                .start();
        assertThat(install.waitFor()).isZero();
        Files.createDirectories(folder.resolve("data/shop"));
        server = new ProcessBuilder(
                        PROGRAM.toString(),
                        "--no-defaults",
                        "--user=" + System.getProperty("user.name"),
                        "--datadir=" + folder.resolve("data"),
                        "--socket=socket",
                        "--bind-address=127.0.0.1",
                        "--port=" + port,
                        "--innodb-log-file-size=4M",
                        "--innodb-flush-log-at-trx-commit=0")
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
        url = "jdbc:mariadb://127.0.0.1:" + port + "/shop?user=root&sslMode=disable";
        await().atMost(Scenarios.PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() -> DriverManager.getConnection(url).close());
    }

    @AfterAll
    static void stop() {
        if (server != null) {
            server.destroyForcibly().onExit().join();
        }
    }

    @Override
    String url() {
        return url;
    }

    @Override
    String family() {
        return "mariadb";
    }

    /** Flyway names its lock after the hash code of its history table's quoted name. */
    @Override
    String flywayLocks() {
        return "SELECT 1 - IS_FREE_LOCK('Flyway-" + "`flown`.`flyway_schema_history`".hashCode() + "')";
    }

    @Nested
    class Comparison extends BesideHikari {
        @Override
        String url(String database) {
            return url.replace("/shop?", "/" + database + "?allowMultiQueries=true&");
        }

        @Override
        boolean isPostgres() {
            return false;
        }
    }
}

package io.fairpool.testing;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** Helps tests that run a server of their own. */
public final class Programs {
    private Programs() {}

    /**
     * Finds an installed program on the PATH or in an sbin folder. If it is missing the test is skipped, or fails under
     * {@code -Dfairpool.requireServers=true}.
     */
    public static Path require(String name) {
        return Stream.concat(
                        Arrays.stream(System.getenv("PATH").split(File.pathSeparator)),
                        Stream.of("/usr/local/sbin", "/usr/sbin", "/sbin"))
                .map(folder -> new File(folder, name))
                .filter(file -> file.isFile() && file.canExecute())
                .map(File::toPath)
                .findFirst()
                .orElseGet(() -> missing(name + " is not installed"));
    }

    /** The same for a program whose path is a system property. */
    public static Path requireNamedBy(String property) {
        String path = System.getProperty(property, "");
        return path.isEmpty() ? missing(property + " is not set") : Path.of(path);
    }

    private static Path missing(String reason) {
        if (Boolean.getBoolean("fairpool.requireServers")) {
            throw new AssertionError(reason + ", and fairpool.requireServers is set");
        }
        return Assumptions.abort(reason);
    }

    /** Most servers refuse to run as root. */
    public static boolean isRoot() {
        return System.getProperty("user.name").equals("root");
    }

    /** A free loopback port below the ephemeral range, so that no client socket takes it while its server restarts. */
    public static int freePort() {
        IOException last = null;
        for (int attempt = 0; attempt < 100; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(15_000, 32_000);
            try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException taken) {
                last = taken;
            }
        }
        throw new IllegalStateException("No free port", last);
    }
}

package io.fairpool.benchmarks.application;

import io.fairpool.benchmarks.harness.Database;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A TCP relay on loopback that counts round trips and lengthens them. A round trip begins when a client speaks after
 * its server has, so commands that a driver pipelines count, and wait, once.
 */
public final class Relay implements AutoCloseable {
    private static final Pattern ADDRESS =
            Pattern.compile("jdbc:\\w+://(?<address>(?<host>[\\w.-]+|\\[[^]]+])(?::(?<port>\\d+))?)(?=[/?]|$)");

    private final InetSocketAddress server;
    private final ServerSocket listener;
    private final String url;
    private final LongAdder roundTrips = new LongAdder();
    private final LongAdder logins = new LongAdder();
    private volatile long delayNanos;

    public Relay(String serverUrl) throws IOException {
        Matcher parts = ADDRESS.matcher(serverUrl);
        if (!parts.lookingAt()) {
            throw new IllegalArgumentException("The relay needs a URL that names one host");
        }
        int port = parts.group("port") == null
                ? Database.of(serverUrl).orElseThrow().defaultPort()
                : Integer.parseInt(parts.group("port"));
        server = new InetSocketAddress(parts.group("host"), port);
        listener = new ServerSocket(0, 500, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        url = serverUrl.substring(0, parts.start("address")) + "127.0.0.1:" + listener.getLocalPort()
                + serverUrl.substring(parts.end());
        spawn(this::acceptAll);
    }

    /** The server's URL, with the relay's address. */
    public String url() {
        return url;
    }

    void delay(double millis) {
        delayNanos = Math.round(millis * 1e6);
    }

    public long roundTrips() {
        return roundTrips.sum();
    }

    long logins() {
        return logins.sum();
    }

    /** Connections that are open end when their clients close them. */
    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void acceptAll() throws IOException {
        while (true) {
            Socket client = listener.accept();
            logins.increment();
            spawn(() -> link(client));
        }
    }

    private void link(Socket client) throws IOException {
        try (client;
                var upstream = new Socket(server.getAddress(), server.getPort())) {
            client.setTcpNoDelay(true);
            upstream.setTcpNoDelay(true);
            var serverSpokeLast = new AtomicBoolean(true);
            spawn(() -> pump(upstream, client, () -> serverSpokeLast.set(true)));
            pump(client, upstream, () -> {
                if (serverSpokeLast.getAndSet(false)) {
                    roundTrips.increment();
                    LockSupport.parkNanos(delayNanos);
                }
            });
        }
    }

    private static void pump(Socket from, Socket to, Runnable beforeEachWrite) throws IOException {
        try (InputStream in = from.getInputStream();
                OutputStream out = to.getOutputStream()) {
            byte[] buffer = new byte[16_384];
            for (int count; (count = in.read(buffer)) >= 0; ) {
                beforeEachWrite.run();
                out.write(buffer, 0, count);
            }
        }
    }

    private static void spawn(SocketTask task) {
        var thread = new Thread(
                () -> {
                    try {
                        task.run();
                    } catch (IOException closed) {
                        // Every task ends this way. A client whose link broke reports that itself.
                    }
                },
                "relay");
        thread.setDaemon(true);
        thread.start();
    }

    private interface SocketTask {
        void run() throws IOException;
    }
}

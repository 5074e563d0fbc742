package io.fairpool.testing;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A TCP relay in front of a loopback port, which plays a bad network.
 *
 * <pre>{@code
 * try (var relay = new Relay(database.port())) {
 *     pool.setUrl(database.urlAt(relay.port()));
 *     relay.freeze();
 * }
 * }</pre>
 */
public final class Relay implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final ServerSocket listener;
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final AtomicInteger accepted = new AtomicInteger();
    private final AtomicInteger roundTrips = new AtomicInteger();
    private volatile int targetPort;
    private volatile Duration loginDelay = Duration.ZERO;
    private boolean frozen;

    private final AtomicReference<Trap> trap = new AtomicReference<>();

    private record Trap(String text, boolean atAnswer, Runnable action) {}

    public Relay(int targetPort) {
        this.targetPort = targetPort;
        try {
            listener = new ServerSocket(0, 500, LOOPBACK);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        spawn(this::acceptAll);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Forwards nothing and closes nothing. New connections are accepted, and hear nothing either. */
    public synchronized void freeze() {
        frozen = true;
    }

    /** Ends a freeze. What was held back is delivered. */
    public synchronized void heal() {
        frozen = false;
        notifyAll();
    }

    /** Serves new connections, while all that exist stay silent for ever, as behind a firewall that forgot them. */
    public synchronized void healLeavingOldSocketsDead() {
        links.forEach(link -> link.dead = true);
        heal();
    }

    /** Each new connection waits this long before it reaches the server. */
    public void delayLogins(Duration delay) {
        loginDelay = delay;
    }

    /** New connections go to this port, as if the server's name had moved. */
    public void redirect(int port) {
        targetPort = port;
    }

    /** Closes both ends of every connection. */
    public void dropConnections() {
        List.copyOf(links).forEach(Link::close); // A copy, since a client may reconnect at once.
    }

    /** Runs the action once: before the next request with that text is passed on, or else before its answer is. */
    public void intercept(String text, boolean atAnswer, Runnable action) {
        trap.set(new Trap(text, atAnswer, action));
    }

    /** Connections accepted so far. */
    public int accepted() {
        return accepted.get();
    }

    /** How often a client has begun to speak after its server: take the difference of two readings. */
    public int roundTrips() {
        return roundTrips.get();
    }

    @Override
    public void close() {
        closeQuietly(listener);
        dropConnections();
    }

    private void acceptAll() {
        try {
            while (true) {
                var link = new Link(listener.accept());
                links.add(link);
                accepted.incrementAndGet();
                spawn(link::run);
            }
        } catch (IOException closed) {
            dropConnections();
        }
    }

    private static void spawn(Runnable task) {
        var thread = new Thread(task, "relay");
        thread.setDaemon(true);
        thread.start();
    }

    private static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException ignored) {
            // It is of no more use either way.
        }
    }

    /** One client's connection. The relay's monitor guards {@code dead} and {@code closed}. */
    private final class Link {
        private final Socket client;
        private final Socket server = new Socket();
        private final AtomicBoolean clientSpokeLast = new AtomicBoolean();
        private final AtomicReference<Runnable> beforeAnswer = new AtomicReference<>();
        private boolean dead;
        private boolean closed;

        Link(Socket client) {
            this.client = client;
        }

        void run() {
            try {
                int port = targetPort;
                awaitPassage(loginDelay);
                server.connect(new InetSocketAddress(LOOPBACK, port));
                server.setTcpNoDelay(true);
                client.setTcpNoDelay(true);
            } catch (IOException refused) {
                close();
                return;
            }
            spawn(() -> pump(server, client, false));
            pump(client, server, true);
        }

        private void pump(Socket from, Socket to, boolean fromClient) {
            byte[] buffer = new byte[16_384];
            try {
                for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
                    if (!clientSpokeLast.getAndSet(fromClient) && fromClient) {
                        roundTrips.incrementAndGet();
                    }
                    Runnable action = fromClient ? spring(buffer, count) : beforeAnswer.getAndSet(null);
                    if (action != null) {
                        action.run();
                    }
                    awaitPassage(Duration.ZERO);
                    to.getOutputStream().write(buffer, 0, count);
                }
            } catch (IOException ignored) {
                // A reset is passed on like an orderly close.
            }
            awaitPassage(Duration.ZERO);
            close();
        }

        /** Returns what has to run before this request is passed on, if anything. */
        private Runnable spring(byte[] request, int count) {
            Trap set = trap.get();
            if (set == null
                    || !new String(request, 0, count, StandardCharsets.ISO_8859_1).contains(set.text)
                    || !trap.compareAndSet(set, null)) {
                return null;
            }
            beforeAnswer.set(set.atAnswer ? set.action : null);
            return set.atAnswer ? null : set.action;
        }

        private void awaitPassage(Duration delay) {
            long end = System.nanoTime() + delay.toNanos();
            synchronized (Relay.this) {
                try {
                    while (!closed && (frozen || dead || end - System.nanoTime() > 0)) {
                        long left = frozen || dead ? Long.MAX_VALUE : end - System.nanoTime();
                        TimeUnit.NANOSECONDS.timedWait(Relay.this, left);
                    }
                } catch (InterruptedException e) {
                    close();
                }
            }
        }

        void close() {
            List.of(client, server).forEach(Relay::closeQuietly);
            links.remove(this);
            synchronized (Relay.this) {
                closed = true;
                Relay.this.notifyAll();
            }
        }
    }
}

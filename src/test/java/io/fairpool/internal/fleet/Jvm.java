package io.fairpool.internal.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fairpool.testing.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Another JVM, which runs pools and load on command. */
final class Jvm implements AutoCloseable {
    static final String ANSWER = "answer: ";

    private final Process process;
    private final Writer commands;
    private final BufferedReader answers;
    private final List<Pool> pools = new ArrayList<>();

    Jvm() {
        this(worker());
    }

    /** A JVM in which that jar takes the place of this build's classes. */
    static Jvm running(Path jar) {
        return new Jvm(worker().preferring(jar));
    }

    private static ChildJvm worker() {
        return new ChildJvm(
                FleetWorker.class, "-Xmx128m", "-Dfairpool.log=" + System.getProperty("fairpool.log", "OFF"));
    }

    private Jvm(ChildJvm worker) {
        process = worker.start();
        commands = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    /** Starts a pool of the fleet "shop", whose connections carry the name as their application's. */
    Pool open(String name, String url, int budget, String... settings) {
        var words = new ArrayList<>(List.of("open", name, url, Integer.toString(budget), "username=" + Backends.ROLE));
        words.addAll(List.of(settings));
        var pool = new Pool(name);
        ask(words.toArray(String[]::new));
        pools.add(pool);
        return pool;
    }

    boolean runsFromJar() {
        return ask("fromJar") == 1;
    }

    long fleetCpuNanos() {
        return ask("fleetCpu");
    }

    void closePools() {
        List.copyOf(pools).forEach(Pool::close);
    }

    /** As {@code kill -9} does. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }

    private long ask(String... words) {
        try {
            commands.write(String.join("\t", words) + "\n");
            commands.flush();
            for (String line = answers.readLine(); line != null; line = answers.readLine()) {
                if (line.startsWith(ANSWER)) {
                    return Long.parseLong(line.substring(ANSWER.length()));
                }
                System.out.println(line);
            }
            throw new IllegalStateException("The JVM has ended");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    final class Pool {
        final String name;

        private Pool(String name) {
            this.name = name;
        }

        Pool load(int threads) {
            return load(threads, "SELECT pg_sleep(0.02)");
        }

        Pool load(int threads, String sql) {
            ask("load", name, Integer.toString(threads), sql);
            return this;
        }

        long served() {
            return ask("served", name);
        }

        long failed() {
            return ask("failed", name);
        }

        void close() {
            pools.remove(this);
            ask("close", name);
        }
    }
}

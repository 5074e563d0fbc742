package io.fairpool.internal.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fairpool.PooledDataSource;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** The program of a {@link Jvm}: it answers each line of tab-separated words with one line, and ends with its input. */
final class FleetWorker {
    private final Map<String, Application> applications = new HashMap<>();

    public static void main(String[] args) throws Exception {
        DriverManager.getDrivers(); // Slow, so all JVMs do it side by side rather than each in its first command.
        var worker = new FleetWorker();
        var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {
            try {
                System.out.println(Jvm.ANSWER + worker.obey(line.split("\t", -1)));
            } catch (SQLException | RuntimeException e) {
                System.out.println(Jvm.ANSWER + e);
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private long obey(String[] words) throws SQLException {
        return switch (words[0]) {
            case "open" ->
                open(words[1], words[2], Integer.parseInt(words[3]), Arrays.copyOfRange(words, 4, words.length));
            case "load" -> applications.get(words[1]).load(Integer.parseInt(words[2]), words[3]);
            case "served" -> applications.get(words[1]).served.get();
            case "failed" -> applications.get(words[1]).failed.get();
            case "close" -> applications.remove(words[1]).close();
            case "fromJar" ->
                PooledDataSource.class
                                .getResource("PooledDataSource.class")
                                .getProtocol()
                                .equals("jar")
                        ? 1
                        : 0;
            case "fleetCpu" -> fleetCpuNanos();
            default -> throw new IllegalArgumentException(words[0]);
        };
    }

    private long open(String name, String url, int budget, String[] settings) throws SQLException {
        var pool = PooledDataSource.fromProperties(Fleets.properties(name, url, budget, settings));
        applications.put(name, new Application(pool));
        pool.start();
        return 0;
    }

    private static long fleetCpuNanos() {
        var threads = ManagementFactory.getThreadMXBean();
        return Arrays.stream(threads.dumpAllThreads(false, false, 0))
                .filter(thread -> thread.getThreadName().endsWith("fleet"))
                .mapToLong(thread -> threads.getThreadCpuTime(thread.getThreadId()))
                .sum();
    }

    private static final class Application {
        final AtomicLong served = new AtomicLong();
        final AtomicLong failed = new AtomicLong();
        private final AtomicLong currentLoad = new AtomicLong();
        private final PooledDataSource pool;

        Application(PooledDataSource pool) {
            this.pool = pool;
        }

        /** Replaces the load with this many threads, each running the SQL on one loan after another. */
        long load(int threads, String sql) {
            long load = currentLoad.incrementAndGet();
            for (int i = 0; i < threads; i++) {
                new Thread(() -> {
                            while (currentLoad.get() == load) {
                                request(sql);
                            }
                        })
                        .start();
            }
            return 0;
        }

        private void request(String sql) {
            try (Connection connection = pool.getConnection();
                    Statement statement = connection.createStatement()) {
                statement.execute(sql);
                served.incrementAndGet();
            } catch (SQLException e) {
                failed.incrementAndGet();
            }
        }

        long close() {
            currentLoad.incrementAndGet();
            pool.close();
            return 0;
        }
    }
}

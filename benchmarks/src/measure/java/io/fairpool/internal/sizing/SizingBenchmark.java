package io.fairpool.internal.sizing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.api.PoolListener;
import io.fairpool.api.Sizing;
import io.fairpool.testing.Postgres;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Prints the figures of docs/sizing.md: adaptive sizing against fixed sizes on PostgreSQL. Run
 * {@code mvn -q test -Pmeasure -Dtest=SizingBenchmark}. {@code -Druns=N} sets the number of runs.
 *
 * <p>In each run a new adaptive pool has 20 s to settle. Then it takes turns with a fixed pool at each size, so that a
 * change in the machine's speed falls on all alike.
 */
@Timeout(value = 30, unit = MINUTES)
class SizingBenchmark {
    private static final int THREADS = 150;
    private static final int MAX_SIZE = 100;
    private static final List<Integer> SIZES = List.of(2, 4, 8, 16, MAX_SIZE);
    private static final int ROUNDS = 12;
    private static final int SETTLING_MILLIS = 20_000;

    /** A turn starts with no loan in progress, which would count against the larger pools. */
    private static final int LEAD_IN_MILLIS = 80;

    private interface Work {
        void on(Connection connection) throws SQLException;
    }

    @Test
    void cpuBound() throws Exception {
        measure("CPU-bound", connection -> execute(connection, "SELECT sum(n) FROM generate_series(1, 5000 + ?) n"));
    }

    @Test
    void contendedRows() throws Exception {
        measure("four contended rows", SizingBenchmark::updateARow);
    }

    @ParameterizedTest
    @CsvSource({"350, 0.2, 2000", "700, 0.1, 1000", "350, 0.2, 250"})
    void stepInRandomArrivals(int perSecond, double querySeconds, int timeoutMillis) throws Exception {
        try (Postgres.Database database = Postgres.newDatabase()) {
            for (Sizing sizing : List.of(Sizing.FIXED, Sizing.ADAPTIVE)) {
                var contender = new Contender(database, sizing, MAX_SIZE);
                contender.pool.setMinSize(1);
                contender.pool.setAcquireTimeout(Duration.ofMillis(timeoutMillis));
                contender.pool.start();
                Work sleep = connection -> execute(connection, "SELECT ?, pg_sleep(" + querySeconds + ")");
                ExecutorService threads = Executors.newCachedThreadPool();
                var random = new SplittableRandom(1);
                long start = System.nanoTime();
                for (double at = 0; at < 20; at += random.nextExponential() / (at < 5 ? 20 : perSecond)) {
                    NANOSECONDS.sleep(start + (long) (at * 1e9) - System.nanoTime());
                    threads.execute(() -> contender.request(sleep));
                }
                threads.shutdown();
                await().until(threads::isTerminated);
                System.out.printf(
                        "step to %d/s, %d ms timeout, %s: %d served, %d failed, %d logins, %d moves%n",
                        perSecond,
                        timeoutMillis,
                        sizing,
                        contender.completed.sum(),
                        contender.failed.sum(),
                        contender.logins.get(),
                        contender.pool.snapshot().limitChanges().size());
                contender.pool.close();
            }
        }
    }

    @Test
    void lockedTable() throws Exception {
        try (Postgres.Database database = Postgres.newDatabase();
                Connection locker = database.connect();
                Statement statement = locker.createStatement()) {
            createCounters(database);
            var adaptive = new Contender(database, Sizing.ADAPTIVE, MAX_SIZE);
            adaptive.pool.setAcquireTimeout(Duration.ofSeconds(2));
            var crowd = new Crowd(SizingBenchmark::updateARow);
            crowd.rate(adaptive, 2 * SETTLING_MILLIS);
            System.out.println("before the lock: " + adaptive.pool.snapshot() + ", logins " + adaptive.logins);
            locker.setAutoCommit(false);
            statement.execute("LOCK TABLE counters");
            crowd.rate(adaptive, 5_000);
            System.out.println("after 5 s of lock: " + adaptive.pool.snapshot() + ", logins " + adaptive.logins);
            locker.commit();
            crowd.rate(adaptive, 3_000);
            System.out.println("3 s after the lock: " + adaptive.pool.snapshot() + ", logins " + adaptive.logins);
            crowd.threads.shutdownNow();
            adaptive.pool.close();
        }
    }

    private static void createCounters(Postgres.Database database) {
        database.execute(
                "CREATE TABLE counters (id int PRIMARY KEY, amount int)",
                "INSERT INTO counters SELECT n, 0 FROM generate_series(0, 3) n");
    }

    private static void updateARow(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        execute(connection, "UPDATE counters SET amount = amount + 1 WHERE id = ?");
        execute(connection, "SELECT amount FROM counters WHERE id = ?");
        connection.commit();
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setInt(1, ThreadLocalRandom.current().nextInt(4));
            statement.execute();
        }
    }

    private static void measure(String name, Work work) throws Exception {
        try (Postgres server = Postgres.start()) {
            var runs = new ArrayList<double[]>();
            for (int run = 0; run < Integer.getInteger("runs", 5); run++) {
                try (Postgres.Database database = server.createDatabase()) {
                    createCounters(database);
                    runs.add(run(name, database, work));
                }
            }
            // The fastest size of a single run is partly the luckiest, so the best size is taken from all of them.
            int best = IntStream.rangeClosed(1, SIZES.size())
                    .boxed()
                    .max(Comparator.comparingDouble(
                            i -> runs.stream().mapToDouble(rates -> rates[i]).sum()))
                    .orElseThrow();
            System.out.printf(
                    "%s: %s%% of the best fixed size, %d%n",
                    name,
                    runs.stream()
                            .map(rates -> (int) (100 * rates[0] / rates[best]))
                            .toList(),
                    SIZES.get(best - 1));
        }
    }

    /** Returns the rates of the adaptive pool and then of each fixed size. */
    private static double[] run(String name, Postgres.Database database, Work work) throws Exception {
        var adaptive = new Contender(database, Sizing.ADAPTIVE, MAX_SIZE);
        var contenders = new ArrayList<>(List.of(adaptive));
        SIZES.forEach(size -> contenders.add(new Contender(database, Sizing.FIXED, size)));
        var crowd = new Crowd(work);
        try {
            for (Contender fixed : contenders.subList(1, contenders.size())) {
                fixed.pool.start();
                await().until(() -> fixed.pool.snapshot().total() == fixed.pool.getMaxSize());
            }
            crowd.rate(adaptive, SETTLING_MILLIS);
            int logins = adaptive.logins.get();
            double[] rates = new double[contenders.size()];
            int[] limits = new int[ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                for (int i = 0; i < rates.length; i++) {
                    rates[i] += crowd.rate(contenders.get(i), i == 0 ? 600 : 200) / ROUNDS;
                }
                limits[round] = adaptive.pool.snapshot().limit();
            }
            long[] fixed = Arrays.stream(rates).skip(1).mapToLong(Math::round).toArray();
            System.out.printf(
                    "%s: %.0f%% of this run's fastest; %.0f/s at limits %s, after %d logins and with %d more; %d failed;"
                            + " fixed %s: %s%n",
                    name,
                    100 * rates[0] / Arrays.stream(fixed).max().orElseThrow(),
                    rates[0],
                    Arrays.stream(limits).distinct().boxed().toList(),
                    logins,
                    adaptive.logins.get() - logins,
                    adaptive.failed.sum(),
                    SIZES,
                    Arrays.toString(fixed));
            return rates;
        } finally {
            crowd.threads.shutdownNow();
            contenders.forEach(contender -> contender.pool.close());
        }
    }

    private static final class Contender {
        final PooledDataSource pool = new PooledDataSource();
        final AtomicInteger logins = new AtomicInteger();
        final AtomicInteger callers = new AtomicInteger();
        final LongAdder completed = new LongAdder();
        final LongAdder failed = new LongAdder();

        Contender(Postgres.Database database, Sizing sizing, int maxSize) {
            pool.setUrl(database.url());
            pool.setUsername(Postgres.USER);
            pool.setSizing(sizing);
            pool.setMaxSize(maxSize);
            pool.addListener(new PoolListener() {
                @Override
                public void onConnect(long nanos) {
                    logins.incrementAndGet();
                }
            });
        }

        void request(Work work) {
            try (Connection connection = pool.getConnection()) {
                work.on(connection);
                completed.increment();
            } catch (SQLException e) {
                failed.increment();
            }
        }
    }

    /** Threads that all borrow from one pool at a time. */
    private static final class Crowd {
        final ExecutorService threads = Executors.newCachedThreadPool();
        private final CompletableFuture<Void> started = new CompletableFuture<>();
        private volatile Contender current;

        Crowd(Work work) {
            for (int i = 0; i < THREADS; i++) {
                threads.execute(() -> repeat(work));
            }
        }

        double rate(Contender next, long millis) throws InterruptedException {
            Contender previous = current;
            current = next;
            started.complete(null);
            while (previous != null && previous != next && previous.callers.get() > 0) {
                MILLISECONDS.sleep(5);
            }
            MILLISECONDS.sleep(LEAD_IN_MILLIS);
            long start = System.nanoTime();
            long before = next.completed.sum();
            MILLISECONDS.sleep(millis);
            return 1e9 * (next.completed.sum() - before) / (System.nanoTime() - start);
        }

        private void repeat(Work work) {
            started.join();
            while (!threads.isShutdown()) {
                Contender contender = current;
                contender.callers.incrementAndGet();
                contender.request(work);
                contender.callers.decrementAndGet();
            }
        }
    }
}

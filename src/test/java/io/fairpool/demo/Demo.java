package io.fairpool.demo;

import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.Snapshot;
import com.codahale.metrics.Timer;
import io.fairpool.PooledDataSource;
import io.fairpool.api.Pooling;
import io.fairpool.testing.Postgres;
import java.io.PrintStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.Formatter;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Shows what the pool saves, how evenly it shares, and what transaction pooling adds: {@code mvn -q -Pdemo [-Durl=jdbc:...]}. */
public final class Demo {
    private static final int CONNECTIONS = 8;
    private static final int THREADS = 64;

    /** Ends a series of opens early on a distant server, so that the demo stays under a minute. */
    private static final Duration OPENS_LIMIT = Duration.ofSeconds(20);

    private final String url;
    private final PrintStream out;
    private final MetricRegistry metrics = new MetricRegistry();
    private final Formatter table = new Formatter(Locale.ROOT);

    Demo(String url, PrintStream out) {
        this.url = url;
        this.out = out;
    }

    public static void main(String[] arguments) throws InterruptedException {
        String url = System.getProperty("url", "").strip();
        boolean embedded = url.isEmpty();
        if (embedded) {
            System.out.println("Starting an embedded PostgreSQL (to use your own server, add -Durl=jdbc:...)");
            url = Postgres.newDatabase().url() + "?user=" + Postgres.USER;
        }
        try {
            new Demo(url, System.out).run(1_000, Duration.ofSeconds(8));
            if (embedded) {
                Tour.run(System.out);
            }
        } catch (SQLException | ExecutionException e) {
            System.err.println("\nThe demo failed: " + e.getMessage());
            System.err.println("A URL looks like this: -Durl='jdbc:postgresql://localhost/shop?user=ann&password=...'");
            System.exit(1);
        }
    }

    void run(int opens, Duration loadTime) throws SQLException, InterruptedException, ExecutionException {
        heading("Open and close");
        row("without the pool", timeOpens("without the pool", opens, () -> DriverManager.getConnection(url)));
        try (PooledDataSource pool = startPool("opens", Pooling.SESSION)) {
            row("with the pool", timeOpens("with the pool", opens, pool::getConnection));
        }

        heading("SELECT 1, " + THREADS + " threads on " + CONNECTIONS);
        try (PooledDataSource pool = startPool("load", Pooling.SESSION)) {
            out.printf(Locale.ROOT, "Querying from %d threads through %d connections ", THREADS, CONNECTIONS);
            saturate(loadTime, () -> query(pool));
            Timer loans = metrics.timer("load.pool.lease");
            row("wait for a connection", metrics.timer("load.pool.acquire"));
            row("hold it", loans);
            table.format("%n%,.0f queries a second%n", loans.getCount() * 1e9 / loadTime.toNanos());
        }
        heading("Query, then a 50 ms call");
        for (Pooling pooling : Pooling.values()) {
            String name = pooling.name().toLowerCase(Locale.ROOT);
            try (PooledDataSource pool = startPool(name, pooling)) {
                Timer requests = metrics.timer(name + " requests");
                out.printf("Keeping the Connection open during a slow call, with pooling=%s ", name);
                saturate(loadTime.dividedBy(3), () -> requests.time(() -> queryThenCall(pool)));
                row("pooling=" + name, requests);
            }
        }
        out.print(table);
    }

    private PooledDataSource startPool(String name, Pooling pooling) throws SQLException {
        var pool = new PooledDataSource();
        pool.setName(name);
        pool.setUrl(url);
        pool.setMaxSize(CONNECTIONS);
        pool.setPooling(pooling);
        pool.setMetricRegistry(metrics);
        pool.start();
        return pool;
    }

    private Timer timeOpens(String how, int count, Opener opener) throws SQLException {
        out.printf(Locale.ROOT, "Opening and closing %,d connections %s ", count, how);
        Timer timer = metrics.timer(how);
        long end = System.nanoTime() + OPENS_LIMIT.toNanos();
        for (int done = 1; done <= count && end - System.nanoTime() > 0; done++) {
            long start = System.nanoTime();
            opener.open().close();
            timer.update(System.nanoTime() - start, TimeUnit.NANOSECONDS);
            if (done % 50 == 0) {
                showProgress();
            }
        }
        out.println();
        return timer;
    }

    private void saturate(Duration time, Callable<?> request) throws InterruptedException, ExecutionException {
        long end = System.nanoTime() + time.toNanos();
        Callable<Void> client = () -> {
            while (end - System.nanoTime() > 0) {
                request.call();
            }
            return null;
        };
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        var clients = Collections.nCopies(THREADS, client).stream()
                .map(threads::submit)
                .toList();
        threads.shutdown();
        while (!threads.awaitTermination(400, TimeUnit.MILLISECONDS)) {
            showProgress();
        }
        out.println();
        for (Future<Void> finished : clients) {
            finished.get();
        }
    }

    private static boolean query(PooledDataSource pool) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return query(connection);
        }
    }

    /** As a request does under Spring's open-in-view, when it calls another service. */
    private static boolean queryThenCall(PooledDataSource pool) throws SQLException, InterruptedException {
        try (Connection connection = pool.getConnection()) {
            boolean found = query(connection);
            Thread.sleep(50);
            return found;
        }
    }

    private static boolean query(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT 1")) {
            return row.next();
        }
    }

    private void showProgress() {
        out.print('.');
        out.flush();
    }

    private void heading(String title) {
        table.format("%n%-28s %9s %10s %10s %10s %10s%n", title, "count", "mean ms", "median ms", "p95 ms", "p99 ms");
    }

    private void row(String label, Timer timer) {
        Snapshot nanos = timer.getSnapshot();
        table.format(
                "  %-26s %,9d %10.4f %10.4f %10.4f %10.4f%n",
                label,
                timer.getCount(),
                nanos.getMean() / 1e6,
                nanos.getMedian() / 1e6,
                nanos.get95thPercentile() / 1e6,
                nanos.get99thPercentile() / 1e6);
    }

    private interface Opener {
        Connection open() throws SQLException;
    }
}

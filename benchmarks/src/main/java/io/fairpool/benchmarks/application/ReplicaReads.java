package io.fairpool.benchmarks.application;

import com.zaxxer.hikari.HikariDataSource;
import io.fairpool.PooledDataSource;
import io.fairpool.benchmarks.harness.Sample;
import io.fairpool.benchmarks.harness.Workload;
import io.fairpool.benchmarks.load.Crowd;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.pools.Settings;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * Read-only transactions on a primary and two standbys, beside a writer outside the pool. A read is stale if it misses a
 * commit that had returned before it began. The job's URL lists the primary, the standbys and any Pgpool-II.
 */
public final class ReplicaReads implements Workload {
    public static final String FAIRPOOL = "Fairpool";
    public static final String ALONE = "Fairpool, the primary alone";
    public static final String LAZY_PROXY = "Two HikariCP pools, lazy proxy";
    public static final String PGPOOL = "HikariCP, Pgpool-II";

    /** Fairpool through relays that make a round trip last 2 ms. */
    public static final String DISTANT = "Fairpool, distant servers";

    private static final int CONNECTIONS = 4;
    private static final String READ = "SELECT n, inet_server_port() FROM counter";

    private final AtomicLong committed = new AtomicLong();
    private final Sample sample = new Sample();
    private final LongAdder reads = new LongAdder();
    private final LongAdder onReplicas = new LongAdder();
    private final LongAdder stale = new LongAdder();
    private List<String> urls;
    private Duration time;

    @Override
    public Sample run(Job job) throws Exception {
        urls = List.of(job.url().split(" "));
        time = job.effort().millis(3_000);
        try (Connection writer = DriverManager.getConnection(urls.get(0));
                Statement statement = writer.createStatement()) {
            statement.execute("CREATE TABLE IF NOT EXISTS counter AS SELECT 0::bigint AS n");
            committed.set(increment(statement));
            Thread.sleep(200); // The peers would not wait for the table.
            if (job.variant().equals(DISTANT)) {
                measureWaits(statement);
                return sample;
            }
            DataSource source = open(job.variant());
            load("warm-up", source, READ, CONNECTIONS);
            load("quiet", source, READ, CONNECTIONS);
            Crowd writes = write(statement);
            load("writes", source, READ, CONNECTIONS);
            load("slow", source, READ + ", pg_sleep(0.02)", 6 * CONNECTIONS);
            writes.stop();
        }
        return sample;
    }

    private DataSource open(String variant) {
        if (variant.equals(PGPOOL)) {
            return hikari(urls.get(3), 2 * CONNECTIONS);
        } else if (variant.equals(LAZY_PROXY)) {
            String both = urls.get(1).replace("/postgres?", "," + urls.get(2).split("/", -1)[2] + "/postgres?");
            var proxy = new LazyConnectionDataSourceProxy(hikari(urls.get(0), CONNECTIONS));
            proxy.setReadOnlyDataSource(hikari(both + "&loadBalanceHosts=true", 2 * CONNECTIONS));
            return proxy;
        }
        return fairpool(urls.get(0), variant.equals(ALONE) ? List.of() : urls.subList(1, 3));
    }

    private static HikariDataSource hikari(String url, int size) {
        return Pool.hikari(Settings.fixed(url, size));
    }

    private static PooledDataSource fairpool(String primary, List<String> replicas) {
        PooledDataSource pool = Pool.fairpool(Settings.fixed(primary, CONNECTIONS));
        pool.setReplicaUrls(replicas);
        return pool;
    }

    /** 500 commits a second. */
    private Crowd write(Statement statement) {
        var due = new AtomicLong(System.nanoTime());
        return Crowd.start(Crowd.PLATFORM, 1, () -> {
            committed.set(increment(statement));
            LockSupport.parkNanos(due.addAndGet(2_000_000) - System.nanoTime());
            return true;
        });
    }

    private static long increment(Statement statement) throws SQLException {
        try (ResultSet row = statement.executeQuery("UPDATE counter SET n = n + 1 RETURNING n")) {
            row.next();
            return row.getLong(1);
        }
    }

    /** Returns how many nanoseconds it ran. */
    private long load(String name, DataSource source, String sql, int threads) throws Exception {
        List.of(reads, onReplicas, stale).forEach(LongAdder::reset);
        long start = System.nanoTime();
        Crowd readers = Crowd.start(Crowd.PLATFORM, threads, () -> read(source, sql) >= 0);
        Thread.sleep(time.toMillis());
        readers.stop();
        long took = System.nanoTime() - start;
        sample.add(name + " rate", reads.sum() * 1e9 / took)
                .add(name + " share", 100.0 * onReplicas.sum() / reads.sum())
                .add(name + " stale", (double) stale.sum());
        return took;
    }

    /** Returns the nanoseconds until it had its row. */
    private long read(DataSource source, String sql) throws SQLException {
        long least = committed.get();
        long start = System.nanoTime();
        try (Connection connection = source.getConnection()) {
            connection.setReadOnly(true);
            connection.setAutoCommit(false);
            long took;
            try (PreparedStatement statement = connection.prepareStatement(sql);
                    ResultSet row = statement.executeQuery()) {
                row.next();
                took = System.nanoTime() - start;
                reads.increment();
                stale.add(row.getLong(1) < least ? 1 : 0);
                onReplicas.add(urls.get(0).contains(":" + row.getInt(2) + "/") ? 0 : 1);
            }
            connection.commit();
            return took;
        }
    }

    /** Waits are in round trips, beyond the one that the read itself takes. They include the lag. */
    private void measureWaits(Statement writer) throws Exception {
        try (var primary = new Relay(urls.get(0));
                var standby = new Relay(urls.get(1));
                PooledDataSource exact = fairpool(primary.url(), List.of(standby.url()));
                PooledDataSource lenient = fairpool(primary.url(), List.of(standby.url()));
                Connection plain = DriverManager.getConnection(standby.url())) {
            lenient.setReplicaStaleness(Duration.ofSeconds(1));
            load("warm-up", exact, READ, CONNECTIONS);
            primary.delay(2);
            standby.delay(2);
            Crowd writes = write(writer);
            double[] medians = medianReads(new SingleConnectionDataSource(plain, true), exact, lenient);
            double roundTrip = medians[0];
            sample.add("wait", medians[1] / roundTrip - 1).add("lenient wait", medians[2] / roundTrip - 1);
            long before = primary.roundTrips();
            long took = load("many", exact, READ, 8 * CONNECTIONS);
            // A read that the primary served cost it two trips.
            long samples = primary.roundTrips() - before - 2 * (reads.sum() - onReplicas.sum());
            sample.add("samples", samples / (took / roundTrip));
            writes.stop();
            Thread.sleep(200);
            before = primary.roundTrips();
            Thread.sleep(time.toMillis());
            sample.add("idle samples", (double) (primary.roundTrips() - before));
        }
    }

    /** The sources take turns, so that the machine's noise falls on all alike. */
    private double[] medianReads(DataSource... sources) throws SQLException {
        int count = (int) Math.max(20, time.toMillis() / 10);
        long[][] times = new long[sources.length][count];
        for (int i = 0; i < count; i++) {
            for (int source = 0; source < sources.length; source++) {
                times[source][i] = read(sources[source], READ);
            }
        }
        return Arrays.stream(times)
                .mapToDouble(each -> (double) Arrays.stream(each).sorted().toArray()[count / 2])
                .toArray();
    }
}

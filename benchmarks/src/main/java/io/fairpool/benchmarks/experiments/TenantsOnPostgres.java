package io.fairpool.benchmarks.experiments;

import io.fairpool.PooledDataSource;
import io.fairpool.api.Tenant;
import io.fairpool.benchmarks.application.Relay;
import io.fairpool.benchmarks.harness.Bench;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.harness.PgBouncer;
import io.fairpool.benchmarks.harness.Sample;
import io.fairpool.benchmarks.harness.Workload;
import io.fairpool.benchmarks.load.Arrivals;
import io.fairpool.benchmarks.load.Work;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.pools.Settings;
import io.fairpool.benchmarks.pools.TenantPools;
import io.fairpool.benchmarks.report.PoolTable;
import io.fairpool.benchmarks.report.Report;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Tenants on a real server, beside PgBouncer. It makes users for the run, and drops them. */
public final class TenantsOnPostgres implements Experiment, Workload {
    private static final String LOGINS = "100 logins, 100 requests a second";
    private static final String ROWS = "a row-security read";

    private static final int USERS = 100;
    private static final int SIZE = 20;
    private static final String USER = "fairpool_tenant";

    @Override
    public String name() {
        return "tenants-postgresql";
    }

    @Override
    public void measure(Bench bench) throws IOException, InterruptedException {
        String url = bench.databaseUrl();
        String password = UUID.randomUUID().toString();
        try (Connection admin = DriverManager.getConnection(url)) {
            execute(admin, forEachUser("CREATE USER %s PASSWORD '" + password + "';"));
            try {
                bench.once(LOGINS, List.of(Pool.FAIRPOOL, Pool.HIKARI), turn(bench, url, url, password));
                measureBouncer(bench, url, password);
                bench.once(ROWS, List.of(Pool.FAIRPOOL), turn(bench, url, url, password));
            } finally {
                execute(admin, forEachUser("DROP USER %s;"));
            }
        } catch (SQLException e) {
            bench.skip(LOGINS, Pool.FAIRPOOL, "not measured: " + Bench.reason(e));
        }
    }

    private static void measureBouncer(Bench bench, String url, String password) throws InterruptedException {
        Optional<Path> program = PgBouncer.find();
        if (program.isEmpty()) {
            bench.skip(LOGINS, Pool.PGBOUNCER, "not measured, since PgBouncer is not installed");
            return;
        }
        try (var bouncer = PgBouncer.startForUsers(
                program.get(),
                url,
                bench.folder().resolve("pgbouncer.log"),
                forEachUser("\"%s\" \"" + password + "\""),
                "pool_mode = transaction",
                "max_client_conn = 1000",
                "max_db_connections = " + SIZE)) {
            bench.once(LOGINS, List.of(Pool.PGBOUNCER), turn(bench, url, bouncer.url(), password));
        } catch (IOException e) {
            bench.skip(LOGINS, Pool.PGBOUNCER, e.getMessage());
        }
    }

    private static Bench.Turn turn(Bench bench, String serverUrl, String poolUrl, String password) {
        return bench.forked(TenantsOnPostgres.class, String.join("\n", serverUrl, poolUrl, password));
    }

    private static String forEachUser(String line) {
        return IntStream.range(0, USERS).mapToObj(i -> line.formatted(USER + i)).collect(Collectors.joining("\n"));
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (var statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    @Override
    public Sample run(Job job) throws Exception {
        String[] given = job.url().split("\n", -1);
        return job.variant().equals(ROWS) ? roundTrips(given[0]) : logins(job, given[0], given[1], given[2]);
    }

    /** PgBouncer makes its clients wait at the query, so for all pools the wait is a request's time beyond its 5 ms. */
    private static Sample logins(Job job, String serverUrl, String poolUrl, String password) throws Exception {
        String url = poolUrl.replaceAll("(?<=[?&])(user|password)=[^&]*", "prepareThreshold=0");
        Settings settings = Settings.fixed(url, SIZE).withTimeout(Duration.ofSeconds(2));
        Work work = Work.sql("SELECT pg_sleep(0.005)");
        try (Connection admin = DriverManager.getConnection(serverUrl);
                var pools = new TenantPools(job.pool(), settings, password)) {
            Arrivals.Request request = tenant -> {
                long asked = System.nanoTime();
                try (Connection connection = pools.borrow(USER + tenant)) {
                    work.on(connection);
                    return (System.nanoTime() - asked) / 1e6 - 5;
                }
            };
            request.serve(0);
            return Arrivals.run(USERS, 100, job.effort().millis(6_000), request, () -> {
                try (var statement = admin.createStatement();
                        ResultSet count = statement.executeQuery(
                                "SELECT count(*) FROM pg_stat_activity WHERE usename LIKE '" + USER + "%'")) {
                    count.next();
                    return count.getInt(1);
                }
            });
        }
    }

    /** The policy itself costs no trip, so the query only reads what a policy would. */
    private static Sample roundTrips(String url) throws Exception {
        int reads = 200;
        Work read = Work.sql("SELECT current_setting('app.tenant')");
        try (var relay = new Relay(url);
                PooledDataSource pool = Pool.fairpool(Settings.fixed(relay.url(), 1))) {
            long before = 0;
            for (int i = -1; i < reads; i++) {
                before = i == 0 ? relay.roundTrips() : before;
                Tenant tenant = Tenant.named("t" + i).withRole(USER + (i & 7)).withSetting("app.tenant", "" + i);
                try (Connection connection = pool.forTenant(tenant).getConnection()) {
                    connection.setAutoCommit(false);
                    read.on(connection);
                    connection.commit();
                }
            }
            return new Sample().add("trips", (double) (relay.roundTrips() - before) / reads);
        }
    }

    @Override
    public void report(Measurement measurement, Report report) {
        report.table(
                name(),
                new PoolTable(measurement)
                        .figure("Most connections", LOGINS, "connections")
                        .figure("Median wait, ms", LOGINS, "median")
                        .figure("p99 wait, ms", LOGINS, "p99")
                        .figure("Timeouts", LOGINS, "timeouts"));
        Tenants.target(report, measurement, ROWS, "trips", "round trips", 3);
    }
}

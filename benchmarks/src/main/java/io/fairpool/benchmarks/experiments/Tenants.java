package io.fairpool.benchmarks.experiments;

import io.fairpool.benchmarks.harness.Bench;
import io.fairpool.benchmarks.harness.Measurement;
import io.fairpool.benchmarks.harness.Results;
import io.fairpool.benchmarks.harness.Sample;
import io.fairpool.benchmarks.harness.Workload;
import io.fairpool.benchmarks.load.Arrivals;
import io.fairpool.benchmarks.load.Crowd;
import io.fairpool.benchmarks.load.Heap;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.pools.Settings;
import io.fairpool.benchmarks.pools.TenantPools;
import io.fairpool.benchmarks.report.Goal;
import io.fairpool.benchmarks.report.PoolTable;
import io.fairpool.benchmarks.report.Report;
import io.fairpool.benchmarks.report.Target;
import io.fairpool.benchmarks.stub.StubDriver;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Many logins on 20 connections of the stub driver, with loans of 5 ms and logins of 25. */
public final class Tenants implements Experiment, Workload {
    private static final String SKEWED = "500 logins, 1,000 requests a second";
    private static final String BUSY = "10 busy logins";
    private static final String QUIET = "a quiet login beside 200 waiters";
    private static final String ONCE = "100,000 logins that came once";

    private static final int SIZE = 20;
    private static final int LOAN_MILLIS = 5;
    private static final int LOGIN_MILLIS = 25;

    /** The pools' shared workers end after 10 s without work. */
    private static final long WORKERS_END_MILLIS = 10_500;

    @Override
    public String name() {
        return "tenants";
    }

    @Override
    public void measure(Bench bench) throws InterruptedException {
        String url = StubDriver.urlConnectingIn(Duration.ofMillis(LOGIN_MILLIS));
        for (String variant : List.of(SKEWED, BUSY, QUIET)) {
            bench.once(variant, List.of(Pool.FAIRPOOL, Pool.HIKARI), bench.forked(Tenants.class, url));
        }
        bench.once(
                ONCE,
                List.of(Pool.FAIRPOOL),
                bench.forked(Tenants.class, StubDriver.URL).limitedTo(Duration.ofMinutes(2)));
    }

    @Override
    public Sample run(Job job) throws Exception {
        Settings settings = Settings.fixed(job.url(), SIZE).withTimeout(Duration.ofSeconds(2));
        try (var pools = new TenantPools(job.pool(), settings, "secret")) {
            return switch (job.variant()) {
                case SKEWED -> skewed(job, pools);
                case BUSY -> busy(job, pools);
                case QUIET -> quiet(job, pools);
                default -> once(job, pools);
            };
        }
    }

    /** Returns the wait in milliseconds. */
    @SuppressWarnings("try")
    private static double request(TenantPools pools, String user) throws SQLException, InterruptedException {
        long asked = System.nanoTime();
        try (Connection held = pools.borrow(user)) {
            double waited = (System.nanoTime() - asked) / 1e6;
            Thread.sleep(LOAN_MILLIS);
            return waited;
        }
    }

    private static Sample skewed(Job job, TenantPools pools) throws Exception {
        // The load leaves little time to spare, so a backlog from loading classes would last through the run.
        request(pools, "user0");
        Arrivals.Request request = tenant -> request(pools, "user" + tenant);
        Arrivals.run(500, 400, job.effort().millis(2_000), request, () -> 0);
        return Arrivals.run(500, 1_000, job.effort().millis(8_000), request, StubDriver::openConnections);
    }

    private static Sample busy(Job job, TenantPools pools) throws Exception {
        AtomicInteger loans = new AtomicInteger();
        Crowd crowd = Crowd.start(Crowd.PLATFORM, 100, () -> {
            request(pools, "user" + ThreadLocalRandom.current().nextInt(10));
            return loans.incrementAndGet() > 0;
        });
        Thread.sleep(job.effort().count(1_000));
        int loansBefore = loans.get();
        int loginsBefore = StubDriver.logins();
        Thread.sleep(job.effort().count(3_000));
        double logins = 100.0 * (StubDriver.logins() - loginsBefore) / Math.max(1, loans.get() - loansBefore);
        int connections = StubDriver.openConnections();
        crowd.stop();
        return new Sample().add("logins", logins).add("connections", connections);
    }

    /** Each quiet request is a new login, and comes when the busy one has all the places again. */
    private static Sample quiet(Job job, TenantPools pools) throws Exception {
        request(pools, "busy");
        Crowd crowd = Crowd.start(Crowd.PLATFORM, SIZE + 200, () -> {
            try {
                request(pools, "busy");
            } catch (SQLTransientConnectionException starved) {
                // A pool that lets callers overtake may time one of these out. Only the quiet login is measured.
            }
            return true;
        });
        Thread.sleep(job.effort().count(1_000));
        Sample sample = new Sample();
        for (int i = job.effort().count(15); i > 0; i--) {
            sample.add("wait", request(pools, "quiet" + i));
            Thread.sleep(4 * LOGIN_MILLIS);
        }
        crowd.stop();
        return sample;
    }

    private static Sample once(Job job, TenantPools pools) throws Exception {
        visit(pools, 0, 100);
        double before = nanosPerBorrow(job, pools);
        long heap = Heap.liveBytes();
        visit(pools, 100, job.effort().count(100_000));
        long idleFrom = System.currentTimeMillis();
        double after = nanosPerBorrow(job, pools);
        Thread.sleep(Math.max(0, idleFrom + job.effort().count(WORKERS_END_MILLIS) - System.currentTimeMillis()));
        long workers = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().contains("worker"))
                .count();
        return new Sample()
                .add("heap", (Heap.liveBytes() - heap) / 1024.0)
                .add("threads", (double) workers)
                .add("cost", after / before);
    }

    private static void visit(TenantPools pools, int from, int to) throws Exception {
        AtomicInteger next = new AtomicInteger(from);
        Crowd.start(Crowd.PLATFORM, 16, () -> {
                    pools.borrow("user" + next.getAndIncrement()).close();
                    return next.get() < to;
                })
                .join();
    }

    /** The best of several rounds, of a login that has a connection. */
    private static double nanosPerBorrow(Job job, TenantPools pools) throws SQLException {
        int borrows = job.effort().count(200_000);
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 6; round++) {
            long start = System.nanoTime();
            for (int i = 0; i < borrows; i++) {
                pools.borrow("regular").close();
            }
            best = Math.min(best, System.nanoTime() - start);
        }
        return (double) best / borrows;
    }

    @Override
    public void report(Measurement measurement, Report report) {
        report.table(
                name(),
                new PoolTable(measurement)
                        .figure("500 logins: connections", SKEWED, "connections")
                        .figure("p99 wait, ms", SKEWED, "p99")
                        .figure("Timeouts", SKEWED, "timeouts")
                        .figure("10 busy: connections", BUSY, "connections")
                        .figure("Logins in 100 loans", BUSY, "logins")
                        .figure("Quiet tenant's wait, ms", QUIET, "wait"));
        target(report, measurement, SKEWED, "timeouts", "timeouts", 0);
        target(report, measurement, SKEWED, "p99", "p99 wait, ms", 150);
        target(report, measurement, BUSY, "logins", "logins in 100 loans", 1);
        target(report, measurement, QUIET, "wait", "wait, ms", 2 * LOAN_MILLIS + LOGIN_MILLIS);
        target(report, measurement, ONCE, "heap", "kB of heap left", 1_000);
        target(report, measurement, ONCE, "threads", "worker threads left", 0);
        target(report, measurement, ONCE, "cost", "borrow's cost ÷ that after 100", 2);
    }

    static void target(
            Report report, Measurement measurement, String variant, String metric, String measure, int most) {
        Results results = measurement.results(variant);
        report.target(new Target(variant, measure, Goal.atMost(most), results.figure(Pool.FAIRPOOL, metric), results));
    }
}

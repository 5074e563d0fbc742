package io.fairpool.internal.fleet;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.internal.fleet.Jvm.Pool;
import io.fairpool.internal.fleet.LockLayout.Lock;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.Relay;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Prints the figures of docs/scaling-out.md. It needs a quiet machine: run
 * {@code mvn -q test -Pmeasure -Dtest=FleetMeasurement}.
 */
class FleetMeasurement {
    private static final int RUNS = 5;
    private static final String LONG_QUERY = "SELECT pg_sleep(600)";

    private static double secondsUntil(Runnable event, Callable<Boolean> outcome) {
        long start = System.nanoTime();
        event.run();
        await().until(outcome);
        return (System.nanoTime() - start) / 1e9;
    }

    private static void printRange(String what, List<Double> seconds) {
        var sorted = seconds.stream().sorted().toList();
        System.out.printf(
                "%s: median %.2f s, worst %.2f s%n",
                what, sorted.get(sorted.size() / 2), sorted.get(sorted.size() - 1));
    }

    @Test
    void twoPoolsOnABudgetOf24() {
        List<Double> half = new ArrayList<>();
        List<Double> fromIdle = new ArrayList<>();
        List<Double> killed = new ArrayList<>();
        List<Double> restarted = new ArrayList<>();
        try (var server = Postgres.start();
                var backends = Backends.withRole(server.database());
                var first = new Jvm()) {
            Pool a = first.open("a", server.url(), 24).load(30);
            for (int run = 0; run < RUNS; run++) {
                try (var second = new Jvm()) {
                    Pool b = second.open("b", server.url(), 24);
                    await().until(() -> backends.pooled(a, b).equals(List.of(23, 1)));
                    Callable<Boolean> even = () -> backends.pooled(a, b).equals(List.of(12, 12));
                    half.add(secondsUntil(() -> b.load(30), even));
                    fromIdle.add(secondsUntil(
                            () -> b.load(0), () -> backends.pooled(a).equals(List.of(23))));

                    b.load(30);
                    server.crash();
                    await().until(() -> backends.total() == 0);
                    server.restart();
                    restarted.add(secondsUntil(() -> {}, even));

                    b.load(30, LONG_QUERY);
                    String sleepers = "SELECT count(*) FROM pg_stat_activity WHERE query = ?";
                    await().until(() -> server.database().number(sleepers, LONG_QUERY) == 12);
                    killed.add(
                            secondsUntil(second::kill, () -> backends.pooled(a).equals(List.of(24))));
                }
            }
            printRange("A second busy pool has its half", half);
            printRange("A busy pool has the slots of one gone idle", fromIdle);
            printRange("A busy pool has the slots of a JVM killed in long queries", killed);
            printRange("Both have their halves after a crashed server is back", restarted);
            System.out.printf("Most backends at once: %d%n", backends.peak());
            assertThat(backends.peak()).isEqualTo(24 + 2);
            assertThat(Stream.of(half, killed).flatMap(List::stream)).allMatch(seconds -> seconds < 2);
        }
    }

    @Test
    void aPoolThatIsCutOffLosesItsDemandButNotItsSlots() throws SQLException {
        try (var database = Postgres.newDatabase();
                var relay = new Relay(database.port());
                var fleets = new Fleets()) {
            ToIntFunction<Integer> count = kind -> database.number("SELECT count(*) FROM " + Fleets.locks(kind));
            fleets.pool("silent", database.urlAt(relay.port()), 3).start();

            double lapsed = secondsUntil(relay::freeze, () -> count.applyAsInt(LockLayout.DEMAND) == 0);
            fleets.pool("other", database.url(), 3, "minSize=3").start();
            await().until(() -> count.applyAsInt(LockLayout.SLOT) == 3);
            assertThat(count.applyAsInt(LockLayout.TICKET)).isEqualTo(2);
            double back =
                    secondsUntil(relay::healLeavingOldSocketsDead, () -> count.applyAsInt(LockLayout.DEMAND) == 2);
            System.out.printf(
                    "A pool that is cut off loses its demand in %.1f s, and rejoins in %.1f s%n", lapsed, back);
        }
    }

    @Test
    void fiftyPoolsOnABudgetOf200() throws InterruptedException {
        var jvms = Stream.generate(Jvm::new).limit(5).toList();
        try (var server = Postgres.start();
                var backends = Backends.withRole(server.database(), Duration.ofMillis(20))) {
            Pool[] pools = IntStream.range(0, 50)
                    .mapToObj(i -> jvms.get(i % 5).open("pool" + i, server.url(), 200))
                    .toArray(Pool[]::new);
            Thread.sleep(3_000);
            printCost("50 idle pools", server, jvms);

            String query = "SELECT pg_sleep(0.2)";
            Pool[] early = Arrays.copyOf(pools, 49);
            double filled = secondsUntil(
                    () -> Stream.of(early).forEach(pool -> pool.load(8, query)),
                    () -> backends.total() == 250
                            && backends.pooled(early).stream().allMatch(size -> size >= 4));
            double last = secondsUntil(
                    () -> pools[49].load(8, query),
                    () -> backends.pooled(pools).stream().allMatch(size -> size == 4));
            System.out.printf(
                    "49 pools turn busy and have their shares in %.2f s; then the last in %.2f s%n", filled, last);

            Thread.sleep(5_000);
            int seen = backends.everSeen();
            printCost("50 busy pools", server, jvms);
            System.out.printf(
                    "Connects meanwhile: %d. Most backends at once: %d%n", backends.everSeen() - seen, backends.peak());
            assertThat(backends.peak()).isEqualTo(200 + 50);
            assertThat(Stream.of(pools).mapToLong(Pool::failed).sum()).isZero();
        } finally {
            jvms.forEach(Jvm::close);
        }
    }

    private static void printCost(String what, Postgres server, List<Jvm> jvms) throws InterruptedException {
        var controls = server.database().column("SELECT pid FROM " + Fleets.locks(LockLayout.MEMBER));
        long start = System.nanoTime();
        long onServer = -cpuNanos(controls);
        long inJvms = -jvms.stream().mapToLong(Jvm::fleetCpuNanos).sum();
        Thread.sleep(10_000);
        onServer += cpuNanos(controls);
        inJvms += jvms.stream().mapToLong(Jvm::fleetCpuNanos).sum();
        double percent = (System.nanoTime() - start) / 100.0;
        System.out.printf(
                "%s: %.1f%% of a core on the server, %.2f%% for each pool's thread%n",
                what, onServer / percent, inJvms / percent / controls.size());
    }

    private static long cpuNanos(List<String> pids) {
        return pids.stream()
                .map(pid -> ProcessHandle.of(Long.parseLong(pid)).orElseThrow())
                .mapToLong(process ->
                        process.info().totalCpuDuration().orElseThrow().toNanos())
                .sum();
    }

    /** One session stands in for a whole fleet, by holding as many locks as its pools and slots would. */
    @Test
    void aCensusOfALargerFleet() throws SQLException {
        try (var server = Postgres.start()) {
            for (int[] fleet : new int[][] {{10, 500}, {50, 200}, {100, 500}, {200, 1_000}, {1_000, 3_000}}) {
                var control = new ControlConnection(server.database().connect(), LockLayout.of("shop"), 1);
                control.join("shop", "measurement", false);
                int locks = 3 * fleet[0] + 2 * fleet[1];
                control.change(
                        IntStream.range(1, locks)
                                .mapToObj(i -> new Lock(LockLayout.KINDS - 1, i))
                                .toList(),
                        List.of());
                var process = List.of(Integer.toString(control.pid()));
                int censuses = 1_000_000 / locks;
                long cpu = -cpuNanos(process);
                for (int i = 0; i < censuses; i++) {
                    control.census();
                }
                double millis = (cpu + cpuNanos(process)) / 1e6 / censuses;
                long pace = NANOSECONDS.toMillis(Planner.pace(fleet[0]));
                System.out.printf(
                        "%d pools, %d slots: a census takes the server %.2f ms; one a pool every %d ms is %.0f%% of a core%n",
                        fleet[0], fleet[1], millis, pace, 100 * millis * fleet[0] / pace);
                control.close();
            }
        }
    }
}

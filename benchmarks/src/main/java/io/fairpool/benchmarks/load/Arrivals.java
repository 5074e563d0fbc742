package io.fairpool.benchmarks.load;

import io.fairpool.benchmarks.harness.Sample;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Requests that arrive at random, however slowly earlier ones are served. The nth tenant sends 1/n of the first's. */
public final class Arrivals {
    private Arrivals() {}

    /** One request. */
    public interface Request {
        /** Returns how long it waited, in milliseconds. */
        double serve(int tenant) throws SQLException, InterruptedException;
    }

    /** The first quarter warms up. A request that fails counts with the time that it took to. */
    public static Sample run(
            int tenants, int perSecond, Duration length, Request request, Callable<Integer> connections)
            throws Exception {
        double[] upTo = new double[tenants];
        Arrays.setAll(upTo, rank -> 1.0 / (rank + 1));
        Arrays.parallelPrefix(upTo, Double::sum);
        Random random = new Random(1);
        Queue<Double> waits = new ConcurrentLinkedQueue<>();
        AtomicInteger failures = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        Crowd watcher = Crowd.start(Crowd.PLATFORM, 1, () -> {
            most.accumulateAndGet(connections.call(), Math::max);
            Thread.sleep(50);
            return true;
        });
        ExecutorService threads = Executors.newCachedThreadPool();
        long start = System.nanoTime();
        for (long at = 0; at < length.toNanos(); at += (long) (random.nextExponential() * 1e9 / perSecond)) {
            while (System.nanoTime() - start < at) {
                LockSupport.parkNanos(start + at - System.nanoTime());
            }
            int tenant = -1 - Arrays.binarySearch(upTo, random.nextDouble() * upTo[tenants - 1]);
            boolean counts = at > length.toNanos() / 4;
            threads.execute(() -> {
                long asked = System.nanoTime();
                double waited;
                try {
                    waited = request.serve(tenant);
                } catch (Exception e) {
                    waited = (System.nanoTime() - asked) / 1e6;
                    failures.incrementAndGet();
                }
                if (counts) {
                    waits.add(waited);
                }
            });
        }
        threads.shutdown();
        threads.awaitTermination(1, TimeUnit.MINUTES);
        watcher.stop();
        double[] sorted = waits.stream().mapToDouble(wait -> wait).sorted().toArray();
        return new Sample()
                .add("median", sorted[sorted.length / 2])
                .add("p99", sorted[sorted.length * 99 / 100])
                .add("timeouts", failures.get())
                .add("connections", most.get());
    }
}

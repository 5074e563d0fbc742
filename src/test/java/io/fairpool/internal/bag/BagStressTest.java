package io.fairpool.internal.bag;

import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.internal.runtime.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Real parking, which the model checker cannot judge. */
class BagStressTest {
    private static final int THREADS = 3;
    private static final int ROUNDS = 15_000;
    private static final long LOST = TimeUnit.SECONDS.toNanos(10);

    /** The barrier ends each round, so no later release can make up for a lost wake-up. */
    @Test
    void noWakeUpIsLost() throws Exception {
        Clock clock = Clock.SYSTEM;
        ConcurrentBag<String> bag = new ConcurrentBag<>(clock, () -> {});
        Seat<String> only = ConcurrentBag.newSeat("key", clock.nanos(), clock.nanos() + Clock.FOREVER);
        bag.add(only);
        bag.offer(only, System.nanoTime());
        CyclicBarrier round = new CyclicBarrier(THREADS);
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try {
            List<Future<?>> results = new ArrayList<>();
            for (int t = 0; t < THREADS; t++) {
                results.add(threads.submit(() -> {
                    for (int i = 0; i < ROUNDS; i++) {
                        round.await(2 * LOST, TimeUnit.NANOSECONDS);
                        Seat<String> seat = borrow(bag, clock);
                        if (i % 2 == 0) {
                            Thread.yield();
                        }
                        assertThat(bag.releaseUnused(seat, seat.loan())).isTrue();
                    }
                    return null;
                }));
            }
            for (Future<?> result : results) {
                result.get();
            }
        } finally {
            threads.shutdownNow();
        }
        assertThat(only.completedLoans()).isEqualTo((long) THREADS * ROUNDS);
    }

    private static Seat<String> borrow(ConcurrentBag<String> bag, Clock clock) {
        long start = clock.nanos();
        Seat<String> seat = bag.tryBorrow(start);
        if (seat != null) {
            return seat;
        }
        Waiter<String> waiter = new Waiter<>(Thread.currentThread(), start, 0);
        bag.join(waiter, Integer.MAX_VALUE);
        bag.await(waiter, start + LOST);
        assertThat(clock.nanos() - start).as("nanoseconds until the wake-up").isLessThan(LOST);
        return bag.leave(waiter);
    }
}

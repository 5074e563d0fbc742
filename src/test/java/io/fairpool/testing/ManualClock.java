package io.fairpool.testing;

import static org.awaitility.Awaitility.await;

import io.fairpool.internal.runtime.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * A clock that moves only when told to.
 *
 * <p>No wake-up is lost: a sleeper signs in before it reads the time, and {@link #advance} moves the time before it
 * looks for sleepers, so at least one of the two sees the other.
 */
public final class ManualClock extends Clock {
    // Negative, as System.nanoTime may be, so that code which takes 0 for "long ago" is found out.
    private final AtomicLong now = new AtomicLong(-Duration.ofDays(365).toNanos());
    private final Map<Thread, Long> deadlines = new ConcurrentHashMap<>();

    private final Set<Thread> schedulers = ConcurrentHashMap.newKeySet();
    private final Set<Thread> woken = ConcurrentHashMap.newKeySet();
    private volatile Consumer<Thread> afterUnpark = thread -> {};

    /** Runs this on each thread that has just woken another, so that a test can hold it up at that point. */
    public void afterUnpark(Consumer<Thread> action) {
        afterUnpark = action;
    }

    /** Moves the time, and wakes those whose deadline has come. It does not wait for them to act. */
    public void advance(Duration time) {
        long reading = now.addAndGet(time.toNanos());
        deadlines.forEach((thread, deadline) -> {
            if (deadline - reading <= 0) {
                LockSupport.unpark(thread);
            }
        });
    }

    /** How many threads sleep on this clock until a time that is still to come. */
    public int sleepers() {
        return (int) deadlines.values().stream()
                .filter(deadline -> deadline - nanos() > 0)
                .count();
    }

    /** Waits until the pools' scheduler has done all that is due, and returns how long it then means to sleep. */
    public Duration awaitScheduler() {
        return await("a sleeping scheduler").until(this::schedulersSleep, Objects::nonNull);
    }

    /** Whether a scheduler has yet to act on the present time. */
    public boolean isSchedulerBusy() {
        return schedulers.stream().anyMatch(Thread::isAlive) && schedulersSleep() == null;
    }

    private Duration schedulersSleep() {
        Duration shortest = null;
        for (Thread thread : schedulers) {
            boolean wasWoken = woken.contains(thread); // First: a thread leaves the sleepers before it leaves these.
            Long deadline = deadlines.get(thread);
            if (thread.isAlive() && (wasWoken || deadline == null || deadline - nanos() <= 0)) {
                return null;
            }
            Duration sleep = deadline == null ? null : Duration.ofNanos(deadline - nanos());
            shortest = shortest == null || (sleep != null && sleep.compareTo(shortest) < 0) ? sleep : shortest;
        }
        return shortest;
    }

    /** Lets time pass in steps of 50 ms, each of which the scheduler sees. */
    public void pass(Duration time) {
        for (long left = time.toMillis(); left > 0; left -= 50) {
            awaitScheduler();
            advance(Duration.ofMillis(Math.min(50, left)));
        }
        awaitScheduler();
    }

    @Override
    public void unpark(Thread thread) {
        woken.add(thread);
        super.unpark(thread);
        afterUnpark.accept(thread);
    }

    @Override
    public long nanos() {
        return now.get();
    }

    @Override
    public void parkUntil(long deadline) {
        if (Thread.currentThread().getName().equals("fairpool-scheduler")) {
            schedulers.add(Thread.currentThread());
        }
        deadlines.put(Thread.currentThread(), deadline);
        if (deadline - nanos() > 0 && !woken.contains(Thread.currentThread())) {
            LockSupport.park(this);
        }
        deadlines.remove(Thread.currentThread());
        woken.remove(Thread.currentThread());
    }
}

package io.fairpool.internal.keeper;

import io.fairpool.internal.runtime.Clock;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/**
 * Where the keeper publishes its {@link Status}, and other threads read it or wait for it to change.
 *
 * <p>No change is missed: a watcher registers before it reads the status, and the keeper writes the status before it
 * unparks the watchers.
 */
public final class StatusBoard {
    private final Queue<Thread> watchers = new ConcurrentLinkedQueue<>();
    private final Runnable wakeKeeper;

    private volatile Status status;
    private volatile long passesBegun;

    StatusBoard(Status first, Runnable wakeKeeper) {
        this.status = first;
        this.wakeKeeper = wakeKeeper;
    }

    public Status current() {
        return status;
    }

    /** Waits, by that clock, until the condition holds of a status whose pass began after this call. */
    public boolean await(Predicate<Status> condition, Clock clock, long deadline) throws InterruptedException {
        long lastPassBeforeCall = passesBegun;
        watchers.add(Thread.currentThread());
        try {
            wakeKeeper.run();
            while (true) {
                Status seen = status;
                if ((seen.pass() > lastPassBeforeCall || seen.ended()) && condition.test(seen)) {
                    return true;
                }
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                if (seen.ended() || clock.nanos() - deadline >= 0) {
                    return false;
                }
                clock.parkUntil(deadline);
            }
        } finally {
            watchers.remove(Thread.currentThread());
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The keeper is the only writer.
    long beginPass() {
        return ++passesBegun;
    }

    void publish(Status next) {
        status = next;
        if (!watchers.isEmpty()) {
            watchers.forEach(LockSupport::unpark);
        }
    }
}

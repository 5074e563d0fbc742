package io.fairpool.internal.bag;

import io.fairpool.internal.runtime.Clock;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A place in the queue of a {@link ConcurrentBag}, for a thread that parks or for a callback.
 *
 * <p>It is settled once, by a CAS that a grant, the waiter's own leaving and the bag's closing race for. Only the
 * thread that took it off the queue can grant it, so the grant's fields have one writer, and they count only if that
 * thread then wins the CAS.
 */
public class Waiter<T> {
    private final @Nullable Thread thread;
    private final long since;
    private final long timeout;
    private final AtomicBoolean settled = new AtomicBoolean();

    private @Nullable Seat<T> seat;
    private long loan;
    private volatile @Nullable Door door;

    /** Keeps a waiter from the queue for a time, and then has it join. */
    public interface Door {
        /** Returns true if the waiter has not joined, and now never will. Otherwise its joining is complete. */
        boolean leaveBeforeQueue();
    }

    /**
     * Makes a waiter that is in no queue yet.
     *
     * @param thread the one to unpark; null in a subclass that overrides {@link #wake}
     * @param timeout how long its caller will wait, without retries. The bag only reports it
     */
    public Waiter(@Nullable Thread thread, long since, long timeout) {
        this.thread = thread;
        this.since = since;
        this.timeout = timeout;
    }

    /** Called once another party has settled it, perhaps inside a release. It must neither block nor throw. */
    protected void wake(Clock clock) {
        if (thread != null && thread != Thread.currentThread()) {
            clock.unpark(thread);
        }
    }

    public final void waitBehind(Door closed) {
        door = closed;
    }

    final boolean leaveBeforeQueue() {
        Door behind = door;
        return behind != null && behind.leaveBeforeQueue();
    }

    @Nullable
    Thread thread() {
        return thread;
    }

    public final long since() {
        return since;
    }

    public final long timeout() {
        return timeout;
    }

    public final boolean isSettled() {
        return settled.get();
    }

    /** Settles it with a loan, or with null to send it away. */
    final boolean grant(@Nullable Seat<T> granted, long grantedLoan) {
        seat = granted;
        loan = grantedLoan;
        return settled.compareAndSet(false, true);
    }

    final boolean withdraw() {
        return settled.compareAndSet(false, true);
    }

    /** Starts the loan that was granted, on the current thread. Call it only after failing to withdraw. */
    final @Nullable Seat<T> accept(long now) {
        if (seat != null) {
            seat.stamp(loan, now);
        }
        return seat;
    }
}

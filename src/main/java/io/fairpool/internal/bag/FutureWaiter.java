package io.fairpool.internal.bag;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A waiter that completes a future with its loan.
 *
 * <p>It is open until one party claims it with a CAS, and only that party leaves the queue. They are:
 *
 * <ul>
 *   <li>{@link #deliver}, once a seat has been granted. It runs on the thread that completes the future, so an executor
 *       that drops the task loses nothing. If the future was completed meanwhile, it ends the loan.
 *   <li>{@link #giveUp}, at the deadline or when the caller completes the future. It passes on a granted seat.
 * </ul>
 */
public abstract class FutureWaiter<T, L extends AutoCloseable> extends Waiter<T> {
    public final CompletableFuture<L> future = new LeavesFirst();

    private final ConcurrentBag<T> bag;
    private final AtomicBoolean claimed = new AtomicBoolean();

    protected FutureWaiter(ConcurrentBag<T> bag, long since, long timeout) {
        super(null, since, timeout);
        this.bag = bag;
    }

    /** Leaves the queue before any of the caller's stages runs. A stage of our own could not: the newest runs first. */
    private final class LeavesFirst extends CompletableFuture<L> {
        @Override
        public boolean complete(L value) {
            endWait();
            return super.complete(value);
        }

        @Override
        public boolean completeExceptionally(Throwable failure) {
            Objects.requireNonNull(failure, "failure");
            endWait();
            return super.completeExceptionally(failure);
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            endWait();
            return super.cancel(mayInterruptIfRunning);
        }
    }

    /** Called when the future completes, perhaps more than once. A full heap may cut it short. */
    protected void onCompletion() {}

    /** Turns the seat into a loan. If it throws, it must have released the seat. */
    protected abstract L begin(Seat<T> seat) throws Exception;

    /** Makes the rarer completions, such as {@code completeAsync}, end the wait too. Call it before joining the queue. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public final void leaveOnCompletion() {
        // Not whenComplete, which would wrap each failure in a new exception for a stage that nobody reads.
        future.handle((loan, failure) -> {
            endWait();
            return true;
        });
    }

    private void endWait() {
        giveUp();
        try {
            onCompletion();
        } catch (OutOfMemoryError ignored) {
            // The future must still complete, or the loan that it was about to get would reach nobody.
        }
    }

    /** Runs the future's dependent stages on the current thread. */
    public final void deliver() {
        if (!claimed.compareAndSet(false, true)) {
            return;
        }
        try {
            L loan = begin(Objects.requireNonNull(bag.leave(this)));
            if (!future.complete(loan)) {
                loan.close();
            }
        } catch (Throwable e) {
            future.completeExceptionally(e);
        }
    }

    /** Leaves the queue; false if another party has claimed the waiter. */
    public final boolean giveUp() {
        boolean won = claimed.compareAndSet(false, true);
        if (won) {
            bag.abandon(this);
        }
        return won;
    }

    public final boolean isClaimed() {
        return claimed.get();
    }
}

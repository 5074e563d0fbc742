package io.fairpool.internal.pool;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.PoolListener;
import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Waiter;
import io.fairpool.internal.keeper.Entry;
import io.fairpool.internal.keeper.Keeper;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.settings.LiveSettings;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What threads and futures share in their wait: the rule for joining the queue, and the errors that end a wait. */
final class Admission {
    private static final int MAX_CALLERS_ON_FAILURE = 4;

    private final String poolName;
    private final ConcurrentBag<Entry> bag;
    private final Keeper keeper;
    private final Lifecycle lifecycle;
    private final Inspector inspector;
    private final Listeners listeners;
    private final Supplier<LiveSettings> live;

    private volatile @Nullable SharedTimeout sharedTimeout;

    private record SharedTimeout(Finding finding, long millis, AcquireTimeoutException exception) {}

    /** Guarded by the monitor. */
    private int callersOnFailure;

    Admission(
            String poolName,
            ConcurrentBag<Entry> bag,
            Keeper keeper,
            Lifecycle lifecycle,
            Inspector inspector,
            Listeners listeners,
            Supplier<LiveSettings> live) {
        this.poolName = poolName;
        this.bag = bag;
        this.keeper = keeper;
        this.lifecycle = lifecycle;
        this.inspector = inspector;
        this.listeners = listeners;
        this.live = live;
    }

    /** Puts the waiter in the queue, or in its tenant's line before that. It must then leave the bag, unless this throws. */
    @SuppressWarnings("ThreadPriorityCheck") // The yield only makes a needless refusal rarer.
    void join(Waiter<Entry> waiter, Turns.@Nullable Turn turn) throws SQLException {
        endDormancy();
        if (turn != null && waitsInLine(waiter, turn)) {
            return;
        }
        if (!bag.join(waiter, maxWaiting())) {
            Thread.yield(); // During a hand-off its receiver counts twice: as waiting, and as having a loan.
            if (!bag.join(waiter, maxWaiting())) {
                keeper.waiterRefused();
                throw refusal(waiter, turn);
            }
        }
        endDormancy(); // Again, in case the pool turned dormant and found the queue still empty.
        keeper.waiterArrived(waiter.timeout());
    }

    private boolean waitsInLine(Waiter<Entry> waiter, Turns.Turn turn) throws SQLException {
        Runnable join = () -> {
            bag.join(waiter, Integer.MAX_VALUE);
            keeper.waiterArrived(waiter.timeout());
        };
        Turns.Way way = turn.await(waiter, join, live.get().maxWaiters(), unlent() - bag.waiting());
        if (way == Turns.Way.REFUSED) {
            throw refusal(waiter, turn);
        }
        return way == Turns.Way.WAIT_IN_LINE;
    }

    private SQLException refusal(Waiter<Entry> waiter, Turns.@Nullable Turn turn) {
        return bag.isClosed() ? closedError() : timeout(forCaller(inspector.explainRefusal(waiter.since()), turn), 0);
    }

    private void endDormancy() {
        if (lifecycle.demanded()) {
            keeper.wake();
        }
    }

    /** The longest queue allowed: {@code maxWaiters}, plus those who wait only for a connect or a check. */
    private int maxWaiting() {
        int maxWaiters = live.get().maxWaiters();
        if (maxWaiters == Integer.MAX_VALUE) {
            return maxWaiters;
        }
        return (int) Math.min(Integer.MAX_VALUE, (long) maxWaiters + unlent());
    }

    /** How many more loans the limit allows, on idle connections or on new ones. */
    int unlent() {
        return Math.max(0, inspector.limit(keeper.board().current()) - bag.onLoan());
    }

    /** The same, if the policies were to raise the limit as far as they may. */
    int unlentAtMaxSize() {
        return lifecycle.outOfService() != null ? 0 : live.get().maxSize() - bag.onLoan();
    }

    /** Call it while the waiter is still in the queue, where it may be part of a deadlock. */
    Finding explain(long waitingSince, Turns.@Nullable Turn turn) {
        return forCaller(inspector.explainTimeout(waitingSince), turn);
    }

    private static Finding forCaller(Finding finding, Turns.@Nullable Turn turn) {
        return turn == null ? finding : TenantFindings.forCaller(finding, turn);
    }

    void retrying() {
        listeners.tell(PoolListener::onRetry);
    }

    AcquireTimeoutException timeout(Finding finding, long waited) {
        return reported(finding.after(waited));
    }

    /**
     * For futures, whose exception has no caller's frames to show. Those that waited equally long, to the millisecond,
     * share one, as making it is most of the cost of a timeout.
     */
    @SuppressWarnings("ReferenceEquality") // Callers who give up together are given the very same finding.
    AcquireTimeoutException sharedTimeout(Finding finding, long waited) {
        SharedTimeout last = sharedTimeout;
        long millis = TimeUnit.NANOSECONDS.toMillis(waited);
        if (last == null || last.finding() != finding || last.millis() != millis) {
            last = new SharedTimeout(finding, millis, finding.after(waited));
            sharedTimeout = last;
        }
        return reported(last.exception());
    }

    private AcquireTimeoutException reported(AcquireTimeoutException timeout) {
        listeners.tell(listener -> listener.onTimeout(timeout));
        return timeout;
    }

    SQLException interruptedError() {
        return new SQLException(
                poolName + ": the wait for a connection was interrupted", "08001", new InterruptedException());
    }

    /** What callers get once the pool has ended. */
    SQLException closedError() {
        SQLException failure = keeper.board().current().startFailure();
        return failure == null ? Pool.closedError(poolName) : withCallersFrames(failure);
    }

    /**
     * The driver's error was thrown on a worker, and callers catch it by its class, so it is not wrapped. Its stack
     * goes on with the first caller's frames, and the next few callers' are attached to it.
     */
    private synchronized SQLException withCallersFrames(SQLException failure) {
        if (callersOnFailure < MAX_CALLERS_ON_FAILURE) {
            Exception here = new Exception("A further caller was waiting here");
            if (callersOnFailure++ == 0) {
                failure.setStackTrace(Stream.of(failure.getStackTrace(), here.getStackTrace())
                        .flatMap(Arrays::stream)
                        .toArray(StackTraceElement[]::new));
            } else {
                failure.addSuppressed(here);
            }
        }
        return failure;
    }
}

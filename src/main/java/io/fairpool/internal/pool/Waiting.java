package io.fairpool.internal.pool;

import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.bag.Waiter;
import io.fairpool.internal.keeper.Entries;
import io.fairpool.internal.keeper.Entry;
import io.fairpool.internal.keeper.StatusBoard;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.settings.LiveSettings;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The wait of a thread that found no seat free. It never calls the driver, so nothing keeps it past its deadline. */
final class Waiting {
    /** A keeper that has finished no pass in this time, or by a waiter's deadline, counts as stuck. */
    private static final long STUCK_AFTER = TimeUnit.SECONDS.toNanos(1);

    /** However short a waiter's timeout is, the keeper has this much real time before it counts as stuck. */
    private static final long MIN_STUCK_AFTER = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long a caller with a timeout of zero waits for a check or a connect. */
    private static final long GRACE = TimeUnit.MILLISECONDS.toNanos(100);

    /** How often a caller who could go elsewhere thinks again. */
    private static final long SECOND_THOUGHTS = TimeUnit.MILLISECONDS.toNanos(50);

    private final Entries entries;
    private final ConcurrentBag<Entry> bag;
    private final Clock clock;
    private final StatusBoard board;
    private final Admission admission;
    private final Supplier<LiveSettings> live;

    Waiting(Entries entries, Clock clock, StatusBoard board, Admission admission, Supplier<LiveSettings> live) {
        this.entries = entries;
        this.bag = entries.bag;
        this.clock = clock;
        this.board = board;
        this.admission = admission;
        this.live = live;
    }

    /** A null timeout stands for the pool's own, with its retries. */
    Seat<Entry> await(long since, @Nullable Long timeout, Turns.@Nullable Turn turn) throws SQLException {
        LiveSettings current = live.get();
        return timeout == null
                ? await(since, current.acquireTimeout(), current.acquireRetries(), turn)
                : await(since, Math.min(timeout, Clock.FOREVER), 0, turn);
    }

    /**
     * A caller who will not wait, being interrupted or out of time, still waits for the check of an idle connection.
     * Otherwise its answer would depend on how long ago that connection was used. One who is out of time also waits
     * briefly for the pool to grow, which it does only for callers whom the keeper has seen.
     */
    private Seat<Entry> await(long since, long timeout, int retries, Turns.@Nullable Turn turn) throws SQLException {
        boolean interrupted = Thread.currentThread().isInterrupted();
        if (timeout > 0 && !interrupted) {
            return queue(since, timeout, retries, turn);
        }
        int available = interrupted ? Math.min(admission.unlent(), entries.idle()) : admission.unlentAtMaxSize();
        if (available <= bag.waiting() || (turn != null && turn.isAtOwnLimit())) {
            return queue(since, Math.max(0, timeout), 0, turn);
        }
        Thread.interrupted();
        try {
            long forCheck = Math.min(timeout, live.get().validationTimeout());
            return queue(since, timeout > 0 ? forCheck : GRACE, 0, turn);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** See {@link Pool#lendWhile}. */
    @Nullable
    Seat<Entry> awaitWhile(
            long since, @Nullable Long ownTimeout, BooleanSupplier worthWaiting, Turns.@Nullable Turn turn)
            throws SQLException {
        long timeout = ownTimeout == null ? live.get().longestWait() : Math.min(Math.max(0, ownTimeout), Clock.FOREVER);
        Waiter<Entry> waiter = new Waiter<>(Thread.currentThread(), since, timeout);
        admission.join(waiter, turn);
        Finding finding = null;
        try {
            while (!bag.await(waiter, clock.nanos() + Math.min(SECOND_THOUGHTS, since + timeout - clock.nanos()))
                    && !isInterrupted()
                    && admission.unlent() == 0
                    && worthWaiting.getAsBoolean()) {
                if (clock.nanos() - since >= timeout) {
                    finding = admission.explain(since, turn);
                    break;
                }
            }
        } catch (RuntimeException | Error e) {
            bag.abandon(waiter);
            throw e;
        }
        Seat<Entry> seat = bag.leave(waiter);
        if (seat == null && finding != null) {
            throw admission.timeout(finding, clock.nanos() - since);
        }
        return seat;
    }

    private Seat<Entry> queue(long since, long timeout, int retries, Turns.@Nullable Turn turn) throws SQLException {
        Waiter<Entry> waiter = new Waiter<>(Thread.currentThread(), since, timeout);
        long lastPass = board.current().pass();
        admission.join(waiter, turn);
        Finding finding = null;
        try {
            if (!isServed(waiter, timeout, retries, lastPass) && !isInterrupted()) {
                finding = admission.explain(since, turn);
            }
        } catch (RuntimeException | Error e) {
            bag.abandon(waiter);
            throw e;
        }
        Seat<Entry> seat = bag.leave(waiter);
        if (seat != null) {
            return seat;
        }
        if (bag.isClosed()) {
            throw admission.closedError();
        }
        throw finding != null ? admission.timeout(finding, clock.nanos() - since) : admission.interruptedError();
    }

    private boolean isServed(Waiter<Entry> waiter, long timeout, int retries, long lastPass) {
        long realStart = System.nanoTime();
        if (bag.await(waiter, waiter.since() + Math.min(timeout, STUCK_AFTER))) {
            return true;
        }
        if (board.current().pass() == lastPass
                && System.nanoTime() - realStart >= Math.max(MIN_STUCK_AFTER, Math.min(timeout, STUCK_AFTER) / 2)) {
            entries.lendUnchecked();
        }
        long deadline = waiter.since() + timeout;
        for (int retry = 0; !bag.await(waiter, deadline); retry++) {
            if (retry == retries || isInterrupted()) {
                return false;
            }
            admission.retrying();
            deadline += timeout;
        }
        return true;
    }

    private static boolean isInterrupted() {
        return Thread.currentThread().isInterrupted();
    }
}

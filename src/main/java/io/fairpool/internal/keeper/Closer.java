package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.runtime.DriverCall;
import io.fairpool.internal.runtime.DriverCalls;
import io.fairpool.internal.runtime.Events;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Throttle;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.settings.LiveSettings;
import java.util.Iterator;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Takes REMOVED connections out of the bag, and destroys them on the workers.
 *
 * <p>Such a connection counts against the limit until every call on it has returned, or until it is abandoned: at
 * {@code validationTimeout}, or once its close is slow and a waiter needs the room. A slow close gets an abort from a
 * second thread.
 */
final class Closer {
    private final ConcurrentBag<Entry> bag;
    private final Log log;
    private final Events events;
    private final DriverCalls<Close> closes;
    // Unlike an ArrayDeque, this queue stays intact if an add runs out of memory.
    private final Queue<Entry> unstarted = new ConcurrentLinkedQueue<>();
    private final Throttle hungLog = new Throttle();

    private long loansOfRemoved;

    Closer(
            ConcurrentBag<Entry> bag,
            Workers workers,
            DriverCalls.Cap cap,
            Log log,
            Events events,
            Runnable wakeKeeper) {
        this.bag = bag;
        this.log = log;
        this.events = events;
        closes = new DriverCalls<>(workers, cap, wakeKeeper);
    }

    private final class Close extends DriverCall {
        final Entry entry;
        final @Nullable DriverCall hungCheck;

        Close(Entry entry) {
            this.entry = entry;
            hungCheck = entry.notes.check;
        }

        @Override
        protected void run() {
            Loan user = entry.user;
            boolean busy = user != null && user.isInCall();
            CloseReason reason = entry.closeReason();
            // A revoked connection is aborted, except at shutdown, when it is healthy and can roll back first.
            boolean broken =
                    reason == CloseReason.FAILED_CHECK || (entry.wasRevoked() && reason != CloseReason.SHUTDOWN);
            try {
                if (user != null && busy && !entry.session.cancel()) {
                    user.cancelStatements();
                }
            } finally {
                entry.session.destroy(busy || broken);
            }
        }

        @Override
        protected void abort() {
            entry.session.abort();
        }

        @Override
        public boolean hasReturned() {
            return super.hasReturned() && (hungCheck == null || hungCheck.hasReturned());
        }

        @Override
        protected void onTimeout(Pass pass) {
            if (hungLog.admits(pass.now)) {
                log.warn("A driver call on {} has not returned; the pool goes on without it", entry);
            }
        }
    }

    void review(Pass pass) {
        closes.review(pass);
        closes.forEach(close -> {
            if (close.isSlow()) {
                closes.abort(close);
            }
        });
    }

    /** Takes the REMOVED connections out of the bag. Each step can be repeated if a later one runs out of memory. */
    void collect() {
        for (Seat<Entry> seat : bag.seats()) {
            if (!seat.isRemoved()) {
                continue;
            }
            Entry entry = seat.item();
            if (!entry.notes.closing) {
                unstarted.add(entry);
                entry.notes.closing = true;
            }
            bag.remove(seat);
            loansOfRemoved += seat.completedLoans();
            CloseReason reason = entry.closeReason();
            log.debug("Closing {}: {}", entry, reason);
            events.announce(listener -> listener.onConnectionClose(reason));
        }
    }

    /**
     * Starts as many closes as there is room for. A revoked loan's starts at once, as its session may hold locks.
     *
     * @param waiters callers whom these closes may be holding up
     */
    void start(Pass pass, LiveSettings settings, int waiters) {
        for (Iterator<Entry> queue = unstarted.iterator(); queue.hasNext(); ) {
            Entry next = queue.next();
            boolean urgent = closes.running() < waiters || next.wasRevoked();
            if (!urgent && !closes.hasRoomInBackground()) {
                continue;
            }
            Close close = new Close(next);
            boolean hangsAlready = close.hungCheck != null && !close.hungCheck.hasReturned();
            long slowAfter = hangsAlready ? 0 : Math.max(settings.slowAfter(), 2 * closes.usual());
            if (!closes.start(close, pass, slowAfter, settings.validationTimeout())) {
                pass.againIn(Workers.RETRY);
                return;
            }
            queue.remove();
        }
    }

    boolean abandonSlow() {
        return closes.abandonSlow();
    }

    void abortAll() {
        closes.forEach(closes::abort);
    }

    /** The connections that have left the bag and still count against the limit. */
    int counted() {
        return unstarted.size() + closes.running() + closes.slow();
    }

    boolean isHanging() {
        return closes.slow() > 0;
    }

    boolean isIdle() {
        return unstarted.isEmpty() && closes.isEmpty();
    }

    long loansOfRemoved() {
        return loansOfRemoved;
    }
}

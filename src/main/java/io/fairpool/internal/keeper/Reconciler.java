package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.settings.LiveSettings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;

/**
 * Compares the connections that are wanted with those that exist, and starts checks, connects and closes. It keeps no
 * plan: every pass starts from the facts, so a pass too many, or one cut short, is harmless.
 *
 * <p>Invariant: a connect starts only while the connections in the bag, those being closed and those being opened are
 * together fewer than the limit. Abandoned calls are not counted.
 */
final class Reconciler {
    private final Entries entries;
    private final ConcurrentBag<Entry> bag;
    private final Clock clock;
    private final Ageing ageing;
    private final Connector connector;
    private final Checker checker;
    private final Share share;

    Reconciler(Entries entries, Clock clock, Ageing ageing, Connector connector, Checker checker, Share share) {
        this.entries = entries;
        this.bag = entries.bag;
        this.clock = clock;
        this.ageing = ageing;
        this.connector = connector;
        this.checker = checker;
        this.share = share;
    }

    void discardRetired() {
        for (Seat<Entry> seat : bag.seats()) {
            Entry entry = seat.item();
            if (entry.isRetiring()) {
                entry.discardIfFree(entry.closeReason());
            }
        }
    }

    /**
     * Closes the connections beyond {@code keep}, and bars from loans the others that are beyond {@code limit}. It picks
     * free ones. If too few are free it bars every connection, and later passes pick the first that come back.
     */
    void trimTo(int limit, int keep) {
        List<Entry> staying = bag.size() > limit ? entries.staying() : List.of();
        int toClose = staying.size() - keep;
        int toTake = staying.size() - limit;
        if (toTake <= 0) {
            entries.lift(Entry.OVER_LIMIT);
            return;
        }
        List<Entry> inUse = new ArrayList<>();
        List<Entry> inOrder = Ageing.longestUnusedFirst(staying);
        inOrder.sort(Comparator.comparing(entry -> !entry.notes.setAside));
        for (Entry entry : inOrder) {
            entry.notes.setAside = false;
            if (toTake > 0) {
                entry.seat.bar(Entry.OVER_LIMIT);
                if (toClose > 0 && entry.discardIfFree(CloseReason.SURPLUS)) {
                    toClose--;
                    toTake--;
                    continue;
                }
                entry.notes.setAside = toTake > toClose && !entry.seat.isOnLoan();
            }
            if (entry.notes.setAside) {
                toTake--;
            } else {
                inUse.add(entry);
            }
        }
        if (toTake == 0 && inUse.stream().anyMatch(entry -> entry.seat.isBarred(Entry.OVER_LIMIT))) {
            inUse.forEach(entry -> entry.seat.lift(Entry.OVER_LIMIT));
            bag.serveWaiters();
        }
    }

    /** Checks the free connections that are suspect, or due for a keepalive. */
    void checkIdle(Pass pass, LiveSettings settings) {
        for (Seat<Entry> seat : bag.seats()) {
            long keepaliveAt = seat.knownGoodAt() + ageing.staggered(settings.keepaliveInterval(), seat.item());
            if (seat.isFree()
                    && !seat.item().isRetiring()
                    && (seat.isBarred(Entry.SUSPECT) || pass.reached(keepaliveAt))) {
                checker.start(seat.item(), pass, settings, connector.usual(), false);
            }
        }
    }

    /**
     * Makes free connections lendable for the waiters, by ending their rest or checking them. Returns how many waiters
     * that leaves unserved.
     */
    int reviveForWaiters(Pass pass, LiveSettings settings) {
        int unserved = bag.waiting() - checker.promising();
        if (unserved <= 0) {
            return 0;
        }
        // A fresh reading: a waiter may have passed over a connection that fell due for a check after the pass began.
        long now = clock.nanos();
        List<Entry> notReady = new ArrayList<>();
        boolean anyLendable = false;
        for (Entry entry : entries.staying()) {
            if (bag.isLendable(entry.seat, now)) {
                unserved--;
                anyLendable = true;
            } else if (entry.seat.isFree() && entry.seat.isBarred(Entry.WANTED)) {
                unserved--; // In a moment it is either lent or closed.
            } else if (entry.seat.isFree() && !entry.seat.isBarred(Entry.OVER_LIMIT)) {
                notReady.add(entry);
            }
        }
        notReady = Ageing.longestUnusedFirst(notReady);
        for (int i = notReady.size() - 1; i >= 0 && unserved > 0; i--) {
            Entry entry = notReady.get(i);
            entry.seat.lift(Entry.RESTING);
            if (bag.isLendable(entry.seat, now)) {
                anyLendable = true;
            } else {
                checker.start(entry, pass, settings, connector.usual(), true);
            }
            unserved -= checker.isHanging() ? 0 : 1;
        }
        if (anyLendable) {
            bag.serveWaiters();
        }
        return Math.max(0, Math.min(unserved, bag.waiting()));
    }

    /**
     * Starts the connects that waiters, {@code minSize} and {@code minIdle} call for.
     *
     * @param waiters callers who depend on a connect
     */
    void grow(Pass pass, LiveSettings settings, int limit, int waiters, Supplier<Connector.Receiver> receivers) {
        int forSpares = settings.minIdle() == 0 ? 0 : settings.minIdle() + bag.onLoan() + bag.waiting() - bag.size();
        int wanted = Math.min(limit, Math.max(waiters, Math.max(forSpares, settings.minSize() - bag.size())));
        // Checks may be slow because the server is overloaded. Then logins are too, and more of them would add to it.
        boolean oneAtATime = checker.anySlow(connector::isRecent);
        while (connector.running() < wanted && connector.mayStart(pass, settings, waiters, oneAtATime)) {
            if (share.taken() < limit) {
                if (!share.mayOpen() || !connector.start(pass, settings, waiters, receivers.get())) {
                    return;
                }
            } else if (connector.running() >= waiters || !share.abandonSlowCall(pass)) {
                return;
            }
        }
    }

    /**
     * Puts a new connection, already in the bag and HELD, to use, however late it has come, if there is room for it.
     */
    void admit(Entry entry, Pass pass, int limit) {
        int others = -1;
        for (Seat<Entry> seat : bag.seats()) {
            others += seat.isRemoved() ? 0 : 1;
        }
        if (others < limit || (others == limit && checker.giveUpAbandoned(pass))) {
            bag.offer(entry.seat, pass.now);
        } else {
            entry.discard(CloseReason.SURPLUS);
        }
    }
}

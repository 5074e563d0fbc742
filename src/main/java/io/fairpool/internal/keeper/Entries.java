package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Events;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A pool's connections, and what any thread may do to them. Borrowers and the keeper meet here and nowhere else.
 *
 * <p>The keeper stops looking at an unused pool. It sets {@code unwatched} and then looks for loans once more; a
 * borrower takes a seat and then reads {@code unwatched}. So one of them sees the other.
 */
public final class Entries {
    public final ConcurrentBag<Entry> bag;
    public final Tracing tracing;

    private final Clock clock;
    private final Events events;
    private final Runnable wakeKeeper;

    /**
     * Raised before the connections are retired, and read again after one is added, so that no connect in progress
     * slips past a renewal.
     */
    private final AtomicInteger generation = new AtomicInteger();

    private volatile boolean unwatched;
    private volatile long lookedAt;
    private volatile boolean sparesAll;

    public Entries(Clock clock, Events events, Runnable wakeKeeper) {
        this.clock = clock;
        this.events = events;
        this.wakeKeeper = wakeKeeper;
        bag = new ConcurrentBag<>(clock, wakeKeeper);
        lookedAt = clock.nanos();
        tracing = new Tracing(lookedAt);
    }

    public int generation() {
        return generation.get();
    }

    /** The connections that are not on their way out. */
    public List<Entry> staying() {
        List<Entry> staying = new ArrayList<>(bag.size());
        for (Seat<Entry> seat : bag.seats()) {
            if (!seat.item().isRetiring()) {
                staying.add(seat.item());
            }
        }
        return staying;
    }

    /** How many of those are not on loan. */
    public int idle() {
        int idle = 0;
        for (Seat<Entry> seat : bag.seats()) {
            idle += seat.isOnLoan() || seat.item().isRetiring() ? 0 : 1;
        }
        return idle;
    }

    /** The loans in progress, longest first. */
    public List<Holding> holdings() {
        List<Holding> holdings = new ArrayList<>();
        IdentityHashMap<Thread, Boolean> waits = new IdentityHashMap<>(); // The scheduler runs no user's hashCode.
        for (Seat<Entry> seat : bag.seats()) {
            Seat.Loan loan = seat.currentLoan();
            if (loan != null) {
                holdings.add(new Holding(seat.item(), loan, false));
                waits.put(loan.holder(), false);
            }
        }
        if (!holdings.isEmpty()) {
            bag.forEachWaitingThread(thread -> waits.replace(thread, true));
        }
        // The loan must still be in progress, or its holder has merely returned it and joined the queue since.
        holdings.replaceAll(held -> new Holding(
                held.entry(),
                held.loan(),
                waits.getOrDefault(held.loan().holder(), false)
                        && held.entry().seat.isInProgress(held.loan().id())));
        holdings.sort(
                (one, other) -> Long.signum(one.loan().since() - other.loan().since()));
        return holdings;
    }

    public boolean anyBarred(int bar) {
        for (Seat<Entry> seat : bag.seats()) {
            if (seat.isBarred(bar)) {
                return true;
            }
        }
        return false;
    }

    /** Lifts that bar from every connection, and serves the waiters. */
    public void lift(int bar) {
        if (anyBarred(bar)) {
            for (Seat<Entry> seat : bag.seats()) {
                seat.lift(bar);
            }
            bag.serveWaiters();
        }
    }

    /** No connection that is open, or being opened, is lent again. */
    public void retireAll(CloseReason reason) {
        generation.incrementAndGet();
        retireIf(entry -> true, reason);
    }

    /**
     * Closes the connections that match: idle ones now, borrowed ones when they come back. Returns whether any of them
     * was not on its way out already.
     */
    public boolean retireIf(Predicate<Entry> condition, CloseReason reason) {
        boolean any = false;
        for (Seat<Entry> seat : bag.seats()) {
            if (!seat.item().isRetiring() && condition.test(seat.item())) {
                seat.item().retire(reason);
                any = true;
            }
        }
        wakeKeeper.run();
        return any;
    }

    /** No connection is lent again until it has passed a check. */
    public void suspectAll() {
        for (Seat<Entry> seat : bag.seats()) {
            seat.bar(Entry.SUSPECT);
        }
        wakeKeeper.run();
    }

    /**
     * Ends the loan and has the connection destroyed; false if the loan had ended.
     *
     * @param because completes "... is closed: " in the borrower's next error
     */
    public boolean revoke(Entry entry, long loan, CloseReason reason, String because, @Nullable Throwable cause) {
        boolean revoked = entry.revoke(loan, reason, because, cause);
        wakeKeeper.run();
        if (revoked) {
            Runnable turn = entry.turn;
            if (turn != null) {
                turn.run();
            }
            long lease = clock.nanos() - entry.seat.lentAt();
            events.announce(listener -> listener.onRelease(lease));
        }
        return revoked;
    }

    /** Turns the exemption from {@code maxLoanTime} on or off for new loans. Loans that have it keep it. */
    public void spareNewLoans(boolean spare) {
        if (sparesAll && !spare) {
            for (Seat<Entry> seat : bag.seats()) {
                seat.item().marks.spare(seat.loanInProgress());
            }
        }
        sparesAll = spare;
    }

    /** Reads in the opposite order to that in which {@link #spareNewLoans} writes, so that no loan is missed. */
    public boolean isSpared(Entry entry, long loan) {
        return sparesAll || entry.marks.isSpared(loan);
    }

    /** Gives free connections to waiters without the checks that are due, for when the keeper cannot run them. */
    public void lendUnchecked() {
        for (Seat<Entry> seat : bag.seats()) {
            if (bag.waiting() > 0 && !seat.isBarred(Entry.RETIRING | Entry.OVER_LIMIT) && seat.hold()) {
                seat.lift(Entry.SUSPECT | Entry.RESTING | Entry.WANTED);
                bag.offer(seat, clock.nanos());
            }
        }
    }

    /** For a borrower that has just taken a seat. */
    public void loanBegan() {
        if (unwatched) {
            wakeKeeper.run();
        }
    }

    /** For the keeper. After turning this off, it must look for loans once more. */
    public void setWatched(boolean watched) {
        if (unwatched == watched) {
            unwatched = !watched;
        }
    }

    /** When the keeper last looked at the loans. */
    public long lookedAt() {
        return lookedAt;
    }

    public void setLookedAt(long now) {
        lookedAt = now;
    }

    /** The earliest time at which that loan can have entered its present state, running or idle. */
    public long stateSince(Entry entry, Seat.Loan loan, int activity) {
        long lastLook = lookedAt; // Read first: the keeper writes it after the sighting.
        Sighting seen = entry.sighting;
        if (seen != null && seen.stillHolds(loan.id(), activity)) {
            return seen.since();
        }
        return lastLook - loan.since() > 0 ? lastLook : loan.since();
    }
}

package io.fairpool.internal.bag;

import io.fairpool.internal.runtime.Clock;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lends items to borrowers in arrival order. Borrowers take and release {@link Seat}s; one background task, the keeper,
 * adds and removes them, and so bounds the bag. A seat is lent only while it is <i>fit</i>: it has no bar (see {@link
 * Seat}), has not expired, and was known good within the last {@code trust} nanoseconds.
 *
 * <p><b>Order.</b> A borrower may claim a seat itself only if it saw nobody waiting. Otherwise it counts itself in
 * {@code waiting}, joins the queue and parks. Seats reach waiters already claimed, oldest first, so a woken waiter has
 * no race left to lose. A waiter is counted from before it is queued until after it is settled.
 *
 * <p><b>No lost wake-up.</b> A releaser frees its seat and then reads {@code waiting}; a joiner raises {@code waiting}
 * and then looks for free seats. So one of them sees the other. Looking means scanning the bag, and {@code mayHaveFree}
 * saves a saturated bag that scan. The first waiter sets the flag, as does whoever leaves a seat free while others
 * wait, and each then serves the queue. It is cleared only before a scan, which sets it again if it saw any free seat.
 *
 * <p><b>Leaving.</b> A timeout or interrupt races a hand-off on the {@link Waiter}. If the hand-off wins the waiter
 * keeps the seat; if it loses the seat goes to the next in line.
 */
public final class ConcurrentBag<T> {
    private static final int HOMES = 256;

    /** Longer than a framework's transaction with no statement, and shorter than any round trip. */
    private static final long SHORT_LOAN_NANOS = 10_000;

    private static final int MIN_SWEEP = 64;

    static {
        Rehearsal.run();
    }

    private final Clock clock;
    private final Runnable unfitSeatIsFree;
    private final Queue<Waiter<T>> queue = new ConcurrentLinkedQueue<>();
    private final AtomicInteger waiting = new AtomicInteger();
    private final AtomicInteger withdrawnSinceSweep = new AtomicInteger();

    /** Where threads, by id, last found a seat. Only a hint, so races on it are harmless. */
    private final int[] homes = new int[HOMES];

    private volatile Seat<T>[] seats = noSeats();
    private volatile long trust = Clock.FOREVER;
    private volatile boolean mayHaveFree;
    private volatile boolean closed;

    /**
     * Makes an empty bag.
     *
     * @param unfitSeatIsFree tells the keeper of a free seat that it has barred, or that a waiter had to pass over
     */
    public ConcurrentBag(Clock clock, Runnable unfitSeatIsFree) {
        this.clock = clock;
        this.unfitSeatIsFree = unfitSeatIsFree;
    }

    /** Lends a seat at once, unless someone is waiting or none is fit. */
    public @Nullable Seat<T> tryBorrow(long now) {
        if (waiting.get() != 0) {
            return null;
        }
        int thread = (int) Thread.currentThread().getId() & (HOMES - 1);
        int home = homes[thread];
        Seat<T>[] all = seats;
        return home < all.length && take(all[home], now) ? all[home] : borrowElsewhere(all, thread, now);
    }

    private @Nullable Seat<T> borrowElsewhere(Seat<T>[] all, int thread, long now) {
        int index = homes[thread];
        for (int left = all.length; left > 0; left--) {
            index = index + 1 < all.length ? index + 1 : 0;
            if (take(all[index], now)) {
                homes[thread] = index;
                return all[index];
            }
        }
        return null;
    }

    private boolean take(Seat<T> seat, long now) {
        long loan = seat.claim(now, trust);
        if (loan == Seat.NO_LOAN) {
            return false;
        }
        seat.stamp(loan, now);
        return true;
    }

    /** Queues the waiter, unless that many wait already. It must then {@link #leave}, once. */
    public boolean join(Waiter<T> waiter, int maxWaiting) {
        int ahead;
        do {
            ahead = waiting.get();
            if (ahead >= maxWaiting) {
                return false;
            }
        } while (!waiting.compareAndSet(ahead, ahead + 1));
        if (ahead == 0) {
            mayHaveFree = true;
        }
        try {
            queue.add(waiter);
        } catch (OutOfMemoryError e) {
            abandon(waiter);
            serveFromFreeSeats(); // Waiters behind us rely on our scan for free seats.
            throw e;
        }
        if (closed) {
            dismissWaiters();
        }
        serveFromFreeSeats();
        return true;
    }

    /** Parks until the waiter is served or dismissed (true), or the deadline or an interrupt comes (false). */
    public boolean await(Waiter<T> waiter, long deadline) {
        while (!waiter.isSettled()) {
            if (Thread.currentThread().isInterrupted() || clock.nanos() - deadline >= 0) {
                return false;
            }
            clock.parkUntil(deadline);
        }
        return true;
    }

    /** Ends the wait, with the seat that was handed over, even at the last instant, or else null. */
    public @Nullable Seat<T> leave(Waiter<T> waiter) {
        if (waiter.leaveBeforeQueue()) {
            return null;
        }
        if (waiter.isSettled() || !waiter.withdraw()) {
            return waiter.accept(clock.nanos());
        }
        dropWithdrawn(waiting.decrementAndGet());
        return null;
    }

    /** Ends the wait, and passes on the seat if one was handed over. */
    public void abandon(Waiter<T> waiter) {
        Seat<T> seat = leave(waiter);
        if (seat != null) {
            releaseUnused(seat, seat.loan());
        }
    }

    /** Most waiters leave from the front. The others are swept out in bulk, so that leaving is O(1) on average. */
    private void dropWithdrawn(int stillWaiting) {
        for (Iterator<Waiter<T>> front = queue.iterator();
                front.hasNext() && front.next().isSettled(); ) {
            front.remove();
        }
        if (withdrawnSinceSweep.incrementAndGet() > stillWaiting + MIN_SWEEP) {
            withdrawnSinceSweep.set(0);
            queue.removeIf(Waiter::isSettled);
        }
    }

    /** Ends a loan that was never used; false if it was used, or has ended. */
    public boolean releaseUnused(Seat<T> seat, long loan) {
        if (!seat.freeUnused(loan)) {
            return false;
        }
        freed(seat);
        return true;
    }

    /** Completes {@link Seat#beginReturn}; false if the seat was seized meanwhile. */
    public boolean finishReturn(Seat<T> seat, long loan) {
        if (!seat.freeReturned(loan)) {
            return false;
        }
        freed(seat);
        return true;
    }

    private void freed(Seat<T> seat) {
        if (waiting.get() != 0) {
            passOn(seat);
        }
        if (seat.isBarred()) {
            unfitSeatIsFree.run();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // The yield is for speed alone.
    private void passOn(Seat<T> seat) {
        long now = clock.nanos();
        boolean shortLoan = now - seat.lentAt() < SHORT_LOAN_NANOS;
        long loan = seat.claim(now, trust);
        if (loan == Seat.NO_LOAN || !handOver(seat, loan)) {
            serveWaiters();
        }
        // After a very short loan this thread would queue again before the receiver has run, and every loan
        // would cost a context switch. Yielding lets the queue drain. After a longer loan it would gain nothing.
        if (shortLoan) {
            Thread.yield();
        }
    }

    /** Gives a claimed seat to the oldest waiter. With none, it frees the seat, and the caller must serve again. */
    private boolean handOver(Seat<T> seat, long loan) {
        for (Waiter<T> waiter = queue.poll(); waiter != null; waiter = queue.poll()) {
            if (settle(waiter, seat, loan)) {
                return true;
            }
        }
        putBack(seat, loan);
        return false;
    }

    private void putBack(Seat<T> seat, long loan) {
        seat.unclaim(loan);
        mayHaveFree = true;
        if (seat.isBarred()) {
            unfitSeatIsFree.run();
        }
    }

    private boolean settle(Waiter<T> waiter, @Nullable Seat<T> seat, long loan) {
        if (!waiter.grant(seat, loan)) {
            return false;
        }
        waiting.decrementAndGet();
        waiter.wake(clock);
        return true;
    }

    /** Hands whatever is free and fit to the oldest waiters. */
    public void serveWaiters() {
        mayHaveFree = true;
        serveFromFreeSeats();
    }

    private void serveFromFreeSeats() {
        boolean again = true;
        while (again && mayHaveFree && !queue.isEmpty()) {
            mayHaveFree = false;
            again = serveOne();
        }
    }

    private boolean serveOne() {
        long now = clock.nanos();
        boolean passedOver = false;
        for (Seat<T> seat : seats) {
            // If the seat is freed just after this test, its releaser passes it on.
            if (seat.isFree()) {
                long loan = seat.claim(now, trust);
                if (loan != Seat.NO_LOAN) {
                    mayHaveFree = true;
                    handOver(seat, loan);
                    return true;
                }
                passedOver |= seat.isFree() && !seat.isBarred(Seat.FIRM_BAR);
            }
        }
        if (passedOver) {
            mayHaveFree = true;
            unfitSeatIsFree.run();
        }
        return false;
    }

    /** Makes a HELD seat that is in no bag yet. */
    public static <T> Seat<T> newSeat(T item, long now, long expiresAt) {
        return new Seat.Padded<>(item, now, expiresAt);
    }

    /** Adds a HELD seat, to be offered next. For the keeper alone. */
    public void add(Seat<T> seat) {
        Seat<T>[] grown = Arrays.copyOf(seats, seats.length + 1);
        grown[grown.length - 1] = seat;
        seats = grown;
    }

    /** Puts a HELD seat to use, found good at that time. The oldest waiter gets it, however short the trust is. */
    public void offer(Seat<T> seat, long goodAt) {
        long loan = seat.claimHeld(goodAt);
        if (loan == Seat.NO_LOAN) {
            return;
        }
        if (seat.isBarred()) {
            putBack(seat, loan);
        } else if (handOver(seat, loan)) {
            return;
        }
        serveFromFreeSeats();
    }

    /** Drops a REMOVED seat. For the keeper alone. */
    public void remove(Seat<T> seat) {
        Seat<T>[] all = seats;
        int index = Arrays.asList(all).indexOf(seat);
        Seat<T>[] rest = Arrays.copyOf(all, all.length - 1);
        System.arraycopy(all, index + 1, rest, index, rest.length - index);
        seats = rest;
    }

    /** Sets how long a seat stays fit after it was last known good; with 0 only {@link #offer} lends. */
    public void trustFor(long nanos) {
        trust = nanos == 0 ? Long.MIN_VALUE : nanos;
    }

    public boolean isLendable(Seat<T> seat, long now) {
        return seat.isFree() && seat.isFit(now, trust);
    }

    /** Sends present and future waiters away empty-handed. */
    public void close() {
        closed = true;
        dismissWaiters();
    }

    public boolean isClosed() {
        return closed;
    }

    private void dismissWaiters() {
        for (Waiter<T> waiter = queue.poll(); waiter != null; waiter = queue.poll()) {
            settle(waiter, null, Seat.NO_LOAN);
        }
    }

    /** The seats as they are now; later additions and removals do not show. */
    public List<Seat<T>> seats() {
        return Collections.unmodifiableList(Arrays.asList(seats));
    }

    public int size() {
        return seats.length;
    }

    public int onLoan() {
        int count = 0;
        for (Seat<T> seat : seats) {
            count += seat.isOnLoan() ? 1 : 0;
        }
        return count;
    }

    public int waiting() {
        return waiting.get();
    }

    /**
     * How pressing the queue is. Times are nanoseconds.
     *
     * @param oldestWait 0 if nobody waits
     * @param shortestTimeout {@link Clock#FOREVER} if nobody waits
     * @param mostSpent the largest share of its own timeout that any waiter has waited
     */
    public record Urgency(long oldestWait, long shortestTimeout, double mostSpent) {}

    public Urgency urgency(long now) {
        long oldestWait = 0;
        long shortestTimeout = Clock.FOREVER;
        double mostSpent = 0;
        for (Waiter<T> waiter : queue) {
            if (!waiter.isSettled()) {
                long waited = now - waiter.since();
                oldestWait = Math.max(oldestWait, waited);
                shortestTimeout = Math.min(shortestTimeout, waiter.timeout());
                mostSpent = Math.max(mostSpent, (double) waited / Math.max(1, waiter.timeout()));
            }
        }
        return new Urgency(oldestWait, shortestTimeout, mostSpent);
    }

    public void forEachWaitingThread(Consumer<Thread> action) {
        for (Waiter<T> waiter : queue) {
            Thread thread = waiter.thread();
            if (thread != null && !waiter.isSettled()) {
                action.accept(thread);
            }
        }
    }

    @SuppressWarnings("unchecked") // It is empty.
    private static <T> Seat<T>[] noSeats() {
        return (Seat<T>[]) new Seat<?>[0];
    }
}

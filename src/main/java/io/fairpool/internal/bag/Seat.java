package io.fairpool.internal.bag;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One item of a {@link ConcurrentBag}, and who has it.
 *
 * <p>One word holds the state and the number of the latest loan. Every change of owner is a CAS on it.
 *
 * <pre>
 *   FREE -> LENT -> FREE                        a loan that never used the item
 *           LENT -> USED -> RETURNING -> FREE   one that did, and must be cleaned up after
 *   FREE -> HELD -> FREE, LENT or REMOVED       the keeper works on the item; seats start HELD
 *   LENT, USED or RETURNING -> REMOVED          any thread takes a loan back by force
 * </pre>
 *
 * <p>A loan's id is the word's value while it is LENT. No later value equals it, so the CAS that ends a loan also
 * defeats a second close, and any other call that still uses that id.
 *
 * <p>The borrower stamps its time and thread after winning the word, so for an instant a lent seat shows those of the
 * loan before. {@link #currentLoan} detects that, and reports nothing. A return leaves the thread in place, to stay one
 * CAS, and the keeper clears it later.
 *
 * <p>A <i>bar</i> is a bit in {@code bars} that keeps the seat from its next loan, such as "needs a check". Whoever
 * sets one then reads the word, and whoever frees the seat then reads the bars, so one of the two sees a barred seat
 * that is free.
 */
public abstract class Seat<T> extends LeadingPadding {
    private static final long FREE = 0b000;
    private static final long LENT = 0b001;
    private static final long USED_BIT = 0b010;
    private static final long USED = LENT | USED_BIT;
    private static final long RETURNING = 0b100 | USED_BIT;
    private static final long HELD = 0b101;
    private static final long REMOVED = 0b111;
    private static final long STATE = 0b111;
    private static final long ONE_LOAN = STATE + 1;

    /** A bar that the keeper will not lift for a waiter, so a waiter who finds it does not wake the keeper. */
    public static final int FIRM_BAR = 1 << 30;

    /** Names no loan. */
    public static final long NO_LOAN = 0;

    private static final VarHandle WORD;
    private static final VarHandle BARS;
    private static final VarHandle STAMPED;
    private static final VarHandle HOLDER;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            WORD = lookup.findVarHandle(Seat.class, "word", long.class);
            BARS = lookup.findVarHandle(Seat.class, "bars", int.class);
            STAMPED = lookup.findVarHandle(Seat.class, "stamped", long.class);
            HOLDER = lookup.findVarHandle(Seat.class, "holder", Thread.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private final T item;
    private volatile long word = HELD;
    private volatile int bars;
    private volatile long expiresAt;
    private volatile long confirmedAt;

    // Written by the seat's owner alone, and published by its next write of stamped or word. But see forgetHolder.
    private long knownGoodAt;
    private long lentAt;
    private @Nullable Thread holder;
    private long stamped = NO_LOAN;

    /** A loan as seen from outside. */
    public record Loan(long id, Thread holder, long since) {
        // Written out, because JDK 17 caches the generated ones and so keeps a record's class loader alive.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Loan that && id == that.id && holder == that.holder && since == that.since;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(since);
        }
    }

    Seat(T item, long now, long expiresAt) {
        this.item = item;
        this.knownGoodAt = now;
        this.confirmedAt = now;
        this.lentAt = now;
        this.expiresAt = expiresAt;
    }

    /** Makes a seat that is in no bag and is on loan, for a handle that needs a life of its own. Seizing it ends that. */
    public static <T> Seat<T> lentAlone(T item) {
        Seat<T> seat = new Padded<>(item, 0, 0);
        seat.stamp(seat.claimHeld(0), 0);
        return seat;
    }

    public final T item() {
        return item;
    }

    /** The loan just won; for the thread that won it. */
    public final long loan() {
        return stamped;
    }

    public final boolean isOpen(long loan) {
        return (word & ~USED_BIT) == loan;
    }

    public final boolean isOpenAndUsed(long loan) {
        return word == (loan | USED_BIT);
    }

    /** Returns true to the one caller that turns an open, unused loan into a used one. */
    public final boolean markUsed(long loan) {
        return WORD.compareAndSet(this, loan, loan | USED_BIT);
    }

    /** Ends a used loan, for exactly one caller, who must then finish the return or seize the seat. */
    public final boolean beginReturn(long loan) {
        return (loan & STATE) == LENT && WORD.compareAndSet(this, in(USED, loan), in(RETURNING, loan));
    }

    /**
     * An id under which the loan counts as open and used for as long as it is being returned. The return hook uses it.
     */
    public static long whileReturning(long loan) {
        return in(RETURNING, loan) & ~USED_BIT;
    }

    /** Takes that loan back, whatever its stage, and leaves the seat REMOVED. */
    public final boolean seize(long loan) {
        for (long seen = word; isOnLoan(seen) && in(LENT, seen) == in(LENT, loan); seen = word) {
            if (WORD.compareAndSet(this, seen, in(REMOVED, seen))) {
                return true;
            }
        }
        return false;
    }

    /** Takes a free seat for the keeper, barred or not. */
    public final boolean hold() {
        return move(FREE, HELD);
    }

    /** Gives a HELD seat up for good; false if it is not HELD. */
    public final boolean markRemoved() {
        return move(HELD, REMOVED);
    }

    public final boolean isRemoved() {
        return (word & STATE) == REMOVED;
    }

    public final boolean isFree() {
        return (word & STATE) == FREE;
    }

    public final boolean isOnLoan() {
        return isOnLoan(word);
    }

    /** The loan in progress at any stage, or {@link #NO_LOAN}. */
    public final long loanInProgress() {
        long seen = word;
        return isOnLoan(seen) ? in(LENT, seen) : NO_LOAN;
    }

    public final boolean isInProgress(long loan) {
        return loanInProgress() == in(LENT, loan);
    }

    /** The loan that is being returned, or {@link #NO_LOAN}. */
    public final long loanBeingReturned() {
        long seen = word;
        return (seen & STATE) == RETURNING ? in(LENT, seen) : NO_LOAN;
    }

    public final @Nullable Loan currentLoan() {
        long loan = (long) STAMPED.getAcquire(this);
        Thread thread = holder;
        long since = lentAt;
        VarHandle.acquireFence();
        return thread != null && loanInProgress() == loan ? new Loan(loan, thread, since) : null;
    }

    /**
     * Lets go of the last borrower's thread, and so of its class loader. That thread may be borrowing again just now, and
     * have found itself stamped already. The word has then changed, so it is put back, unless another has stamped since.
     */
    public final void forgetHolder() {
        long seen = word;
        Thread last = holder;
        if (last != null && !isOnLoan(seen) && HOLDER.compareAndSet(this, last, (Thread) null) && word != seen) {
            HOLDER.compareAndSet(this, (Thread) null, last);
        }
    }

    public final long completedLoans() {
        long seen = word;
        return seen / ONE_LOAN - (isOnLoan(seen) ? 1 : 0);
    }

    /** When the latest loan began, or the seat was added. */
    public final long lentAt() {
        return lentAt;
    }

    /** When the item was last added, checked, lent or confirmed. */
    public final long knownGoodAt() {
        long confirmed = confirmedAt;
        return confirmed - knownGoodAt > 0 ? confirmed : knownGoodAt;
    }

    /** Notes that the item was seen to work at that time, during a loan. For the keeper alone. */
    public final void confirm(long time) {
        if (time - confirmedAt > 0) {
            confirmedAt = time;
        }
    }

    public final void expireAt(long time) {
        if (expiresAt != time) {
            expiresAt = time;
        }
    }

    /** Keeps the seat from further loans until the reason, a bit of the keeper's choice, is lifted. */
    public final void bar(int reason) {
        BARS.getAndBitwiseOr(this, reason);
    }

    /** Lifts those bars; call {@link ConcurrentBag#serveWaiters} afterwards. */
    public final void lift(int reasons) {
        BARS.getAndBitwiseAnd(this, ~reasons);
    }

    public final boolean isBarred(int reasons) {
        return (bars & reasons) != 0;
    }

    final boolean isBarred() {
        return bars != 0;
    }

    final boolean isFit(long now, long trust) {
        return bars == 0 && (now - knownGoodAt < trust || now - confirmedAt < trust) && now - expiresAt < 0;
    }

    /** Returns the new loan, or {@link #NO_LOAN} unless the seat is free and fit. */
    final long claim(long now, long trust) {
        long seen = word;
        long loan = seen + ONE_LOAN + LENT;
        return (seen & STATE) == FREE && isFit(now, trust) && WORD.compareAndSet(this, seen, loan) ? loan : NO_LOAN;
    }

    /** Turns a HELD seat, just found good, into a loan; {@link #NO_LOAN} if it was removed meanwhile. */
    final long claimHeld(long now) {
        long seen = word;
        long loan = in(LENT, seen) + ONE_LOAN;
        knownGoodAt = now;
        return (seen & STATE) == HELD && WORD.compareAndSet(this, seen, loan) ? loan : NO_LOAN;
    }

    /** Undoes a claim that no borrower has seen. */
    final void unclaim(long loan) {
        WORD.compareAndSet(this, loan, in(FREE, loan) - ONE_LOAN);
    }

    final void stamp(long loan, long now) {
        Thread thread = Thread.currentThread();
        if (holder != thread) { // Storing a reference costs a collector barrier.
            holder = thread;
        }
        lentAt = now;
        knownGoodAt = now;
        STAMPED.setRelease(this, loan);
    }

    final boolean freeUnused(long loan) {
        return (loan & STATE) == LENT && WORD.compareAndSet(this, loan, in(FREE, loan));
    }

    final boolean freeReturned(long loan) {
        return WORD.compareAndSet(this, in(RETURNING, loan), in(FREE, loan));
    }

    private boolean move(long from, long to) {
        long seen = word;
        return (seen & STATE) == from && WORD.compareAndSet(this, seen, in(to, seen));
    }

    private static boolean isOnLoan(long word) {
        long state = word & STATE;
        return state == LENT || state == USED || state == RETURNING;
    }

    private static long in(long state, long word) {
        return (word & ~STATE) | state;
    }

    /** Pads the end of a seat, as {@link LeadingPadding} pads its start, against false sharing. */
    @SuppressWarnings("unused")
    static final class Padded<T> extends Seat<T> {
        private long p0, p1, p2, p3, p4, p5, p6, p7;

        Padded(T item, long now, long expiresAt) {
            super(item, now, expiresAt);
        }
    }
}

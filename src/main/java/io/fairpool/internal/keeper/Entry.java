package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.handle.Lender;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.session.Session;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One pooled connection and its whole state; docs/architecture.md has the diagram.
 *
 * <p>Its {@link Seat} says who owns the connection, and has the bars: flags that keep it from further loans. A
 * connection leaves the pool in one way: its seat becomes REMOVED, by {@link #discard} or {@link #revoke}, and the
 * keeper's next pass finds it so and closes it. Neither method allocates, so a full heap cannot strand a connection
 * half-way.
 */
public final class Entry {
    /** Bar: close the connection as soon as it is free. Any thread sets it, and it is never lifted. */
    public static final int RETIRING = 1;
    /** Bar: check the connection before its next loan. Any thread sets it. */
    public static final int SUSPECT = 2;
    /** Bar: the keeper holds the connection out of use, to learn whether the load needs it. */
    public static final int RESTING = 4;
    /** Bar: another login needs a place, and gets that of the first such connection that comes back. */
    public static final int WANTED = 8;
    /** Bar: the pool is over its limit, and the keeper closes or sets aside the first connections that come back. */
    public static final int OVER_LIMIT = Seat.FIRM_BAR;

    public final Seat<Entry> seat;
    public final Session session;
    public final Origin origin;
    public final Lender lender;
    public final KeeperNotes notes = new KeeperNotes();
    public final LoanMarks marks = new LoanMarks();

    /** The loan, once it is used. Not volatile: the atomic increment that begins a call publishes it. */
    public @Nullable Loan user;

    /** Ends the turn of the loan's tenant. It does not block, and a second run does nothing. */
    public volatile @Nullable Runnable turn;

    private final AtomicReference<@Nullable BorrowSite> borrowSite = new AtomicReference<>();

    /** What the keeper last saw a loan doing. */
    public volatile @Nullable Sighting sighting;

    private volatile CloseReason closeReason = CloseReason.SURPLUS;

    // Why the pool took a loan back. Guarded by the monitor, as is the seizure, so the borrower always finds them.
    private long revokedLoan = Seat.NO_LOAN;
    private String revokedBecause = "";
    private @Nullable Throwable revokedBy;

    /**
     * Makes a HELD entry that is not in the bag yet.
     *
     * @param lenders makes the borrower's side of the connection
     */
    public Entry(Session session, Origin origin, Function<Entry, Lender> lenders) {
        this.session = session;
        this.origin = origin;
        seat = ConcurrentBag.newSeat(this, origin.openedAt(), origin.openedAt() + Clock.FOREVER);
        lender = lenders.apply(this);
    }

    /** Has the connection closed once it is free, for the first reason given. The caller wakes the keeper. */
    public void retire(CloseReason reason) {
        if (!isRetiring()) {
            closeReason = reason;
            seat.bar(RETIRING);
        }
    }

    public boolean isRetiring() {
        return seat.isBarred(RETIRING);
    }

    public synchronized CloseReason closeReason() {
        return closeReason;
    }

    /** For the keeper: removes a HELD connection. Returns false if it is no longer HELD, and then it retires. */
    public boolean discard(CloseReason reason) {
        retire(reason);
        boolean removed = seat.markRemoved();
        if (removed) {
            closeReason = reason;
        }
        return removed;
    }

    public boolean discardIfFree(CloseReason reason) {
        return seat.hold() && discard(reason);
    }

    /** Ends that loan, at any stage, and removes the connection from the pool; false if the loan had ended. */
    synchronized boolean revoke(long loan, CloseReason reason, String because, @Nullable Throwable cause) {
        if (!seat.isInProgress(loan)) {
            return false;
        }
        retire(reason);
        if (!seat.seize(loan)) {
            return false;
        }
        closeReason = reason;
        revokedLoan = loan;
        revokedBecause = because;
        revokedBy = cause;
        return true;
    }

    public synchronized boolean wasRevoked(long loan) {
        return revokedLoan == loan;
    }

    /** Whether a loan was taken back, so that a borrower may have left the connection in any state. */
    public synchronized boolean wasRevoked() {
        return revokedLoan != Seat.NO_LOAN;
    }

    /** The error for a call on a loan that has ended. Making it can block, so that is done outside the monitor. */
    public SQLException closedError(long loan) {
        return wasRevoked(loan)
                ? new SQLException(this + " is closed: " + revokedBecause, "08003", revokedBy)
                : new SQLException(this + " is closed: it was returned to the pool", "08003");
    }

    public void noteBorrowSite(BorrowSite site) {
        borrowSite.set(site);
    }

    /** Where that loan was borrowed, if that was recorded. */
    public @Nullable BorrowSite borrowSiteOf(long loan) {
        BorrowSite site = borrowSite.get();
        return site != null && site.loan() == loan ? site : null;
    }

    /** A stack keeps its classes alive, which may be those of an application that has since been undeployed. */
    public void forgetEndedBorrowSite() {
        BorrowSite site = borrowSite.get();
        if (site != null && !seat.isInProgress(site.loan())) {
            borrowSite.compareAndSet(site, null);
        }
    }

    /** Whether a borrower is inside a call that may work on the server. */
    public boolean isInCall() {
        Loan loan = user;
        return loan != null && loan.isInCall();
    }

    /** A number that changes when a borrower's statement is answered, or a call begins or ends. */
    public int activity() {
        return 2 * session.statementsAnswered() + (isInCall() ? 1 : 0);
    }

    /** Whatever the driver threw, as an error that shows no secret. */
    public SQLException presentable(Throwable thrown) {
        return origin.secrets().presentable(thrown);
    }

    @Override
    public String toString() {
        return origin.poolName() + " connection " + origin.number();
    }
}

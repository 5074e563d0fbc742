package io.fairpool.internal.xa;

import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.logical.Lender;
import io.fairpool.internal.logical.LogicalConnection;
import io.fairpool.internal.physical.PhysicalConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The handles that share one transaction's loan. Each has a seat of its own, so that it and its statements can be
 * closed alone, and is otherwise an ordinary handle on the same connection.
 *
 * <p>{@link #closeAll} may race with any call, as a manager rolls back from its own thread. It ends each handle and
 * then looks for calls in progress, and a call announces itself and then looks at its handle. So either the call is
 * refused, or it is reported. The monitor guards the fields, and is never held in the driver.
 */
final class Sharers {
    private final LogicalConnection loan;
    private final List<Sharer> open = new ArrayList<>();
    private boolean closed;
    private boolean noCallInProgress = true;
    private @Nullable SQLException lostBecause;

    Sharers(LogicalConnection loan) {
        this.loan = loan;
    }

    synchronized Connection newHandle() throws SQLException {
        if (loan.hasEnded()) {
            closeAll();
        }
        if (closed) {
            throw whyClosed();
        }
        Sharer sharer = new Sharer();
        open.add(sharer);
        return sharer.handle;
    }

    /** Refuses all further calls. Returns false if one is still in progress, so that the connection is not safe to use. */
    synchronized boolean closeAll() {
        if (!closed && loan.hasEnded()) {
            lostBecause = loan.lender().closedError(loan.id());
        }
        closed = true;
        for (Sharer sharer : open) {
            noCallInProgress &= sharer.seat.loanBeingReturned() == Seat.NO_LOAN;
            sharer.seat.seize(sharer.id);
            noCallInProgress &= !sharer.handle.isInCall();
        }
        if (noCallInProgress && !loan.hasEnded()) {
            loan.lender().firstUse(loan);
        }
        return noCallInProgress;
    }

    /** Closes the statements that were left open. Call it after {@link #closeAll}, when the list no longer grows. */
    void closeStatements() throws SQLException {
        List<Sharer> left;
        synchronized (this) {
            left = List.copyOf(open);
        }
        for (Sharer sharer : left) {
            sharer.handle.closeChildren();
        }
    }

    private SQLException whyClosed() {
        return lostBecause != null
                ? new SQLException(lostBecause.getMessage(), "08003", lostBecause.getCause())
                : new SQLException(
                        loan.lender() + " is closed: its JTA transaction has ended, perhaps by a timeout", "08003");
    }

    private final class Sharer implements Lender {
        final Seat<String> seat = Seat.lentAlone("");
        final long id = seat.loan();
        final LogicalConnection handle = new LogicalConnection(this, seat, id);

        @Override
        public PhysicalConnection physical() {
            return loan.lender().physical();
        }

        /** The pool reports on, and cancels, the calls of the newest handle. */
        @Override
        public void firstUse(LogicalConnection used) {
            synchronized (Sharers.this) {
                if (!closed && !loan.hasEnded()) {
                    loan.lender().firstUse(used);
                }
            }
        }

        @Override
        public boolean releaseUnused(long ignored) {
            return false;
        }

        @Override
        public void releaseUsed(long ignored, LogicalConnection closing) {
            synchronized (Sharers.this) {
                seat.markUsed(id);
                if (!seat.beginReturn(id)) {
                    return;
                }
            }
            try {
                if (closing.isInCall()) {
                    abort(id);
                } else {
                    closing.closeChildren();
                }
            } catch (SQLException | RuntimeException e) {
                abort(id);
            } finally {
                synchronized (Sharers.this) {
                    open.remove(this);
                }
            }
        }

        @Override
        public void abort(long ignored) {
            loan.lender().abort(loan.id());
            closeAll();
        }

        @Override
        public SQLException failed(long ignored, SQLException error) {
            SQLException shown = loan.lender().failed(loan.id(), error);
            if (loan.hasEnded()) {
                closeAll();
            }
            return shown;
        }

        @Override
        public void failedUnchecked(long ignored, Throwable error) {
            loan.lender().failedUnchecked(loan.id(), error);
        }

        @Override
        public SQLException closedError(long ignored) {
            synchronized (Sharers.this) {
                return closed
                        ? whyClosed()
                        : new SQLException(this + " is closed: close() was called on this handle", "08003");
            }
        }

        @Override
        public long validationTimeoutNanos() {
            return loan.lender().validationTimeoutNanos();
        }

        @Override
        public String toString() {
            return loan.lender().toString();
        }
    }
}

package io.fairpool.internal.pool;

import io.fairpool.api.CloseReason;
import io.fairpool.api.PoolListener;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.handle.Lender;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.keeper.Entries;
import io.fairpool.internal.keeper.Entry;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.session.Notices;
import io.fairpool.internal.session.Session;
import java.sql.SQLException;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The pool as the handles on one connection see it: how their loans end, and where their errors go.
 *
 * <p>A loan is released, and the connection goes back into the bag; or it is revoked, by any thread and at any stage,
 * and the connection is destroyed. Each is a CAS on the seat's word, so exactly one happens.
 */
final class EntryLender implements Lender {
    private static final long NOT_MEASURED = Long.MIN_VALUE;

    private final Entry entry;
    private final Entries entries;
    private final Errors errors;
    private final Clock clock;
    private final Listeners listeners;
    private final Notices notices;
    private final LongSupplier validationTimeout;

    EntryLender(
            Entry entry,
            Entries entries,
            Errors errors,
            Clock clock,
            Listeners listeners,
            Notices notices,
            LongSupplier validationTimeout) {
        this.entry = entry;
        this.entries = entries;
        this.errors = errors;
        this.clock = clock;
        this.listeners = listeners;
        this.notices = notices;
        this.validationTimeout = validationTimeout;
    }

    @Override
    public Session session() {
        return entry.session;
    }

    @Override
    public Seat<?> seat() {
        return entry.seat;
    }

    @Override
    public void firstUse(Loan loan) {
        entry.user = loan;
    }

    @Override
    public boolean releaseUnused(long loan) {
        long lease = lease();
        if (!entries.bag.releaseUnused(entry.seat, loan)) {
            return false;
        }
        released(lease);
        return true;
    }

    @Override
    public void release(Loan loan, @Nullable JdbcWork hook, boolean resetSqlIsDue) {
        if (!entry.seat.beginReturn(loan.id)) {
            return;
        }
        if (loan.isInCall()) {
            entries.revoke(entry, loan.id, CloseReason.EVICTED, "another thread closed it during a call", null);
        } else if (clean(loan, hook, resetSqlIsDue)) {
            entry.user = null;
            Runnable turn = entry.turn;
            if (turn != null) {
                entry.turn = null;
            }
            long lease = lease();
            boolean returned = entries.bag.finishReturn(entry.seat, loan.id);
            if (turn != null) {
                turn.run(); // Only now, or the tenant's next caller would find its connection still taken.
            }
            if (returned) {
                released(lease);
            }
        }
    }

    /** Measure first: releasing lets the next borrower overwrite {@code lentAt}, and may yield the CPU. */
    private long lease() {
        return listeners.any() ? clock.nanos() - entry.seat.lentAt() : NOT_MEASURED;
    }

    private void released(long lease) {
        if (lease != NOT_MEASURED) {
            listeners.tell(PoolListener::onRelease, lease);
        }
    }

    private boolean clean(Loan loan, @Nullable JdbcWork hook, boolean resetSqlIsDue) {
        // On a virtual thread, I/O with the interrupt flag set would close the socket.
        boolean interrupted = Thread.interrupted();
        try {
            loan.closeChildren();
            if (!entry.session.clean(validationTimeoutNanos(), hook, resetSqlIsDue, notices)) {
                entry.retire(CloseReason.EVICTED);
            }
            return true;
        } catch (Throwable e) {
            errors.cleaningFailed(entry, loan.id, e);
            return false;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public void abort(long loan, @Nullable Throwable hookFailure) {
        if (hookFailure == null) {
            entries.revoke(entry, loan, CloseReason.EVICTED, "it was aborted", null);
        } else {
            entries.revoke(entry, loan, CloseReason.FAILED_RESET, "a hook failed", hookFailure);
        }
    }

    @Override
    public void evict(long loan) {
        entries.retireIf(each -> each.equals(entry) && entry.seat.isInProgress(loan), CloseReason.EVICTED);
    }

    @Override
    public void markLongLived(long loan) {
        entry.marks.markLongLived(loan);
    }

    @Override
    public void failed(long loan, Throwable error) {
        if (error instanceof SQLException sqlError) {
            errors.failed(entry, loan, sqlError);
        } else {
            errors.failedUnchecked(entry, loan, error);
        }
    }

    @Override
    public SQLException closedError(long loan) {
        return entry.closedError(loan);
    }

    @Override
    public long validationTimeoutNanos() {
        return validationTimeout.getAsLong();
    }

    @Override
    public String toString() {
        return entry.toString();
    }
}

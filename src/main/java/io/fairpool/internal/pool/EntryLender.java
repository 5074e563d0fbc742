package io.fairpool.internal.pool;

import io.fairpool.api.CloseReason;
import io.fairpool.api.ConnectionHook;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.entry.Entries;
import io.fairpool.internal.entry.Entry;
import io.fairpool.internal.logical.Lender;
import io.fairpool.internal.logical.LogicalConnection;
import io.fairpool.internal.physical.PhysicalConnection;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Listeners;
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

    final Entry entry;
    private final Entries entries;
    private final Errors errors;
    private final Clock clock;
    private final Listeners listeners;
    private final @Nullable ConnectionHook returnHook;
    private final LongSupplier validationTimeout;

    EntryLender(
            Entry entry,
            Entries entries,
            Errors errors,
            Clock clock,
            Listeners listeners,
            @Nullable ConnectionHook returnHook,
            LongSupplier validationTimeout) {
        this.entry = entry;
        this.entries = entries;
        this.errors = errors;
        this.clock = clock;
        this.listeners = listeners;
        this.returnHook = returnHook;
        this.validationTimeout = validationTimeout;
    }

    boolean belongsTo(Entries pool) {
        return entries.equals(pool);
    }

    @Override
    public PhysicalConnection physical() {
        return entry.physical;
    }

    @Override
    public void firstUse(LogicalConnection handle) {
        entry.user = handle;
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
    public void releaseUsed(long loan, LogicalConnection handle) {
        if (!entry.seat.beginReturn(loan)) {
            return;
        }
        if (handle.isInCall()) {
            entries.revoke(entry, loan, CloseReason.EVICTED, "another thread closed it during a call", null);
        } else if (clean(loan, handle)) {
            entry.user = null;
            long lease = lease();
            if (entries.bag.finishReturn(entry.seat, loan)) {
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
            listeners.tell(listener -> listener.onRelease(lease));
        }
    }

    private boolean clean(long loan, LogicalConnection handle) {
        // On a virtual thread, I/O with the interrupt flag set would close the socket.
        boolean interrupted = Thread.interrupted();
        try {
            handle.closeChildren();
            entry.physical.clean(validationTimeoutNanos(), returnHook == null ? null : withOwnHandle(returnHook, loan));
            return true;
        } catch (Throwable e) {
            errors.cleaningFailed(entry, loan, e);
            return false;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** The borrower's handle is closed by now, so the hook gets one of its own. */
    private PhysicalConnection.Work withOwnHandle(ConnectionHook hook, long loan) {
        return () -> {
            LogicalConnection handle = new LogicalConnection(this, entry.seat, Seat.whileReturning(loan));
            hook.apply(handle);
            handle.closeChildren();
        };
    }

    @Override
    public void abort(long loan) {
        entries.revoke(entry, loan, CloseReason.EVICTED, "it was aborted", null);
    }

    @Override
    public SQLException failed(long loan, SQLException error) {
        errors.failed(entry, loan, error);
        return error;
    }

    @Override
    public void failedUnchecked(long loan, Throwable error) {
        errors.failedUnchecked(entry, loan, error);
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

package io.fairpool.internal.pool;

import io.fairpool.api.CloseReason;
import io.fairpool.api.ConnectionHook;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.entry.BorrowSite;
import io.fairpool.internal.entry.Entries;
import io.fairpool.internal.entry.Entry;
import io.fairpool.internal.logical.LogicalConnection;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The start of a loan, once it has a seat: its handle, its listeners and its hook. */
final class Loans {
    private final Entries entries;
    private final Clock clock;
    private final Listeners listeners;
    private final @Nullable ConnectionHook borrowHook;
    private final boolean hasReturnHook;
    private final boolean autoCommit;

    Loans(Settings settings, Entries entries, Clock clock, Listeners listeners) {
        this.entries = entries;
        this.clock = clock;
        this.listeners = listeners;
        borrowHook = settings.find(SettingsTable.BORROW_HOOK);
        hasReturnHook = settings.isSet(SettingsTable.RETURN_HOOK);
        autoCommit = settings.get(SettingsTable.AUTO_COMMIT);
    }

    /** Whether beginning a loan runs the user's SQL. */
    boolean mayBlock() {
        return borrowHook != null;
    }

    /** If this throws, the loan has ended. */
    LogicalConnection begin(Seat<Entry> seat, long askedAt) throws SQLException {
        Entry entry = seat.item();
        long loan = seat.loan();
        LogicalConnection handle;
        try {
            handle = new LogicalConnection(entry.lender, seat, loan);
            entries.loanBegan();
            if (entries.tracing.admitsBorrow()) {
                entry.noteBorrowSite(new BorrowSite(loan));
            }
            if (listeners.any()) {
                announce(askedAt);
            }
        } catch (Throwable e) {
            entries.bag.releaseUnused(seat, loan);
            throw e;
        }
        if (borrowHook != null || hasReturnHook) {
            prepareHooks(entry, loan, handle);
        }
        return handle;
    }

    private void announce(long askedAt) {
        long waited = clock.nanos() - askedAt;
        listeners.tell(listener -> listener.onAcquire(waited));
    }

    private void prepareHooks(Entry entry, long loan, LogicalConnection handle) throws SQLException {
        try {
            if (hasReturnHook) {
                handle.use(); // Only a used loan is cleaned up after.
            }
            if (borrowHook != null) {
                if (!autoCommit) {
                    handle.setAutoCommit(true);
                }
                borrowHook.apply(handle);
                if (!autoCommit) {
                    handle.setAutoCommit(false);
                }
            }
        } catch (Throwable e) {
            entries.revoke(entry, loan, CloseReason.FAILED_RESET, "the borrow hook failed", e);
            throw e;
        }
    }
}

package io.fairpool.internal.pool;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.dialect.Verdict;
import io.fairpool.internal.keeper.Entries;
import io.fairpool.internal.keeper.Entry;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Throttle;
import java.sql.SQLException;

/**
 * Acts on what the driver throws during loans. One connection's failure can have all the others checked or replaced.
 */
final class Errors {
    private final Entries entries;
    private final Clock clock;
    private final Log log;
    private final Demotions demotions = new Demotions();
    private final Throttle brokenLog = new Throttle();
    private final Throttle cleaningLog = new Throttle();

    Errors(Entries entries, Clock clock, Log log) {
        this.entries = entries;
        this.clock = clock;
        this.log = log;
    }

    /** Acts before the borrower hears of the error and can borrow again. */
    void failed(Entry entry, long loan, SQLException error) {
        Verdict verdict = entry.session.judge(error);
        // After the loan has ended, an error comes from the pool's own abort.
        if (verdict == Verdict.HARMLESS || !entry.seat.isInProgress(loan)) {
            return;
        }
        // Not a switch, whose table would be allocated by the first error, perhaps on a full heap.
        if (verdict == Verdict.FATAL) {
            broken(entry, loan, error);
        } else if (verdict == Verdict.DEMOTED) {
            demoted(entry, error);
        } else {
            if (verdict == Verdict.FAILED_OVER) {
                entry.retire(CloseReason.FAILOVER);
            }
            entries.suspectAll();
        }
    }

    private void broken(Entry entry, long loan, SQLException error) {
        entries.suspectAll();
        SQLException shown = entry.presentable(error);
        if (entries.revoke(entry, loan, CloseReason.BROKEN, "it failed with: " + shown.getMessage(), shown)
                && brokenLog.admits(clock.nanos())) {
            log.warn(
                    "{} is broken (SQLState {}: {}). It is replaced, and the others are checked before their next loan",
                    entry,
                    shown.getSQLState(),
                    shown.getMessage());
        }
    }

    private void demoted(Entry entry, SQLException error) {
        if (!entry.isRetiring() && demotions.callsForRenewal(clock.nanos())) {
            entries.retireAll(CloseReason.FAILOVER);
            log.warn(
                    "{} refused a write ({}), as a demoted primary would. All connections are replaced",
                    entry,
                    entry.presentable(error).getMessage());
        }
    }

    /**
     * An Error may have left the driver in the middle of an exchange with the server. An exception is usually the
     * caller's mistake, such as a wrong parameter index, and costs only a check.
     */
    void failedUnchecked(Entry entry, long loan, Throwable thrown) {
        if (thrown instanceof Error) {
            entries.revoke(entry, loan, CloseReason.BROKEN, "the driver threw an Error", null);
        } else if (entry.seat.isInProgress(loan)) {
            entry.seat.bar(Entry.SUSPECT);
        }
    }

    void cleaningFailed(Entry entry, long loan, Throwable thrown) {
        SQLException shown = null;
        boolean revoked;
        try {
            if (thrown instanceof SQLException error) {
                failed(entry, loan, error);
            }
            shown = entry.presentable(thrown);
        } finally {
            revoked = entries.revoke(entry, loan, CloseReason.FAILED_RESET, "it could not be cleaned", shown);
        }
        if (revoked && cleaningLog.admits(clock.nanos())) {
            log.warn("{} could not be cleaned after its loan, and is replaced", entry, shown);
        }
    }
}

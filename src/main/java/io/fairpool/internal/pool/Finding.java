package io.fairpool.internal.pool;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.AcquireTimeoutException.Reason;
import io.fairpool.internal.runtime.Spans;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Why callers get no connection, as found at one time.
 *
 * @param needsBorrowSites the text would say more if the pool recorded where connections are borrowed
 */
public record Finding(
        long at,
        Reason reason,
        String text,
        Snapshot snapshot,
        @Nullable SQLException cause,
        boolean needsBorrowSites) {

    /** With the completed snapshot, and a line for each of its replicas. */
    public Finding completed(UnaryOperator<Snapshot> complete) {
        Snapshot whole = complete.apply(snapshot);
        StringBuilder more = new StringBuilder(text);
        whole.replicas().forEach(replica -> more.append("\nReplica ").append(replica));
        if (!whole.reads().isEmpty()) {
            more.append("\nReads so far: ").append(whole.reads().toString().toLowerCase(Locale.ROOT));
        }
        return new Finding(at, reason, more.toString(), whole, cause, needsBorrowSites);
    }

    public AcquireTimeoutException after(long waitedNanos) {
        String outcome = reason == Reason.TOO_MANY_WAITERS
                ? " refused to queue another caller ("
                : " had no connection to lend after " + Spans.text(waitedNanos) + " (";
        return new AcquireTimeoutException(
                snapshot.name() + outcome + snapshot.counts() + "). " + text,
                reason,
                Duration.ofNanos(waitedNanos),
                snapshot,
                cause);
    }
}

package io.fairpool.internal.pool;

import io.fairpool.api.PoolSnapshot;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One loan in a snapshot.
 *
 * @param nested the code that borrowed it is known to be still running, and waiting for another connection
 * @param maskedSql its current or last SQL, without literals
 * @param processId 0 if unknown
 */
public record LoanReport(
        long id,
        boolean longLived,
        String threadName,
        Duration age,
        boolean waitingForAnother,
        boolean nested,
        List<StackTraceElement> stack,
        List<StackTraceElement> borrowedAt,
        @Nullable String maskedSql,
        State state,
        Duration stateAge,
        long processId)
        implements PoolSnapshot.Loan, Serializable {

    @Override
    public Optional<String> sql() {
        return Optional.ofNullable(maskedSql);
    }

    @Override
    public OptionalLong serverProcessId() {
        return processId == 0 ? OptionalLong.empty() : OptionalLong.of(processId);
    }

    @Override
    public String toString() {
        return "loan " + id + ": " + LoanListing.describe(this);
    }
}

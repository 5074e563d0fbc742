package io.fairpool.internal.keeper;

import io.fairpool.api.FleetSnapshot;
import io.fairpool.api.LimitChange;
import io.fairpool.internal.runtime.Failure;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the keeper knew at the end of one pass. It is all that other threads read of the keeper.
 *
 * @param pass counts up from 1; 0 before the first pass and in the middle of one
 * @param limitedByPolicy a policy holds the limit below what the settings allow
 * @param starting the start still depends on a connect
 * @param startFailure why the start failed, after which the pool is finished
 * @param empty no connection is open or being opened
 * @param ended no further pass will run
 */
public record Status(
        long pass,
        Limiting limit,
        boolean limitedByPolicy,
        Connects connects,
        Checks checks,
        boolean starting,
        @Nullable SQLException startFailure,
        boolean empty,
        boolean ended) {

    /**
     * The limit in force, what set it, and its latest moves.
     *
     * @param advisedSize 0 if there is no advice
     */
    public record Limiting(
            int value,
            LimitChange.Reason reason,
            List<LimitChange> changes,
            int advisedSize,
            @Nullable FleetSnapshot fleet) {}

    /**
     * The state of connecting.
     *
     * @param last the failure of the last connect, unless one has succeeded since
     * @param failing that failure is current: the pool is still trying
     * @param atCap no further connect that hangs can be abandoned
     */
    public record Connects(int inProgress, @Nullable Failure last, boolean failing, boolean hanging, boolean atCap) {
        public @Nullable SQLException failure() {
            return last == null ? null : last.get();
        }
    }

    /**
     * The state of checks and closes.
     *
     * @param last the failure of the last check, unless one has passed since
     * @param atCap no further check or close that hangs can be abandoned
     */
    public record Checks(@Nullable Failure last, long failedAt, boolean hanging, boolean atCap) {
        public @Nullable SQLException failure() {
            return last == null ? null : last.get();
        }
    }
}

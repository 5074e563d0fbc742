package io.fairpool.internal.keeper;

import io.fairpool.api.FleetSnapshot;
import io.fairpool.api.LimitChange;
import java.util.Optional;
import java.util.OptionalInt;

/** Has a say in the pool's limit, which is the lowest that any policy allows and at most {@code maxSize}. */
@FunctionalInterface
public interface LimitPolicy {
    /**
     * Runs on the scheduler's thread, so it must not block. It is called at least when {@code askAgainIn} elapses,
     * when a queue forms, and when a caller joins the queue with the shortest timeout so far.
     */
    Allowance allow(Demand demand);

    /** The size that the policy would choose, if it only advises and can tell. */
    default OptionalInt advisedSize() {
        return OptionalInt.empty();
    }

    /** The fleet that the policy speaks for, as last seen. */
    default Optional<FleetSnapshot> fleet() {
        return Optional.empty();
    }

    /**
     * A policy's answer.
     *
     * @param limit the most connections that may be on loan
     * @param keep the most that may stay open, at least {@code limit}; those beyond the limit are not lent
     * @param reason why the limit is what it is
     * @param askAgainIn nanoseconds; keep it long while nobody waits, so that an idle pool stays idle
     */
    record Allowance(int limit, int keep, LimitChange.Reason reason, long askAgainIn) {
        public Allowance(int limit, LimitChange.Reason reason, long askAgainIn) {
            this(limit, limit, reason, askAgainIn);
        }
    }
}

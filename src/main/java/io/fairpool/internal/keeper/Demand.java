package io.fairpool.internal.keeper;

/**
 * What a {@link LimitPolicy} sees of the pool. Times are nanoseconds.
 *
 * @param now the clock's reading
 * @param limit the limit in force, after every policy has had its say
 * @param total connections that are idle or on loan; it trails a moving limit
 * @param active connections on loan
 * @param inDriver loans whose holder is inside a call to the driver
 * @param waiting callers in the queue
 * @param refused callers turned away by {@code maxWaiters} since the policy was last asked
 * @param nested loans whose holder is in the queue for another connection
 * @param completedLoans loans ended since the start
 * @param oldestWait how long the first in the queue has waited, or 0
 * @param timeoutSpent the largest share of its own timeout that a caller in the queue has waited
 * @param timeout the shortest in the queue, without retries, or {@code acquireTimeout} while nobody waits
 * @param connectsFail the last connect failed, and the pool is still trying
 */
public record Demand(
        long now,
        int minSize,
        int maxSize,
        int limit,
        int total,
        int active,
        int inDriver,
        int waiting,
        int refused,
        int nested,
        long completedLoans,
        long oldestWait,
        double timeoutSpent,
        long timeout,
        boolean connectsFail) {}

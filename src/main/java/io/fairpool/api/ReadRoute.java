package io.fairpool.api;

/**
 * Where a pool with {@code replicaUrls} sent a read-only transaction: to a replica, or for one of the other reasons to
 * the primary. Later releases may add reasons.
 */
public enum ReadRoute {
    /** A replica was fresh enough. */
    REPLICA,
    /** No replica caught up within {@code replicaWait}. */
    LAGGING,
    /** No replica could be used at all; {@link PoolSnapshot.Replica#problem} says why. */
    UNAVAILABLE,
    /** The transaction is serializable. */
    SERIALIZABLE,
    /** Its first statement writes, locks or leaves state, or may. */
    STATEMENT,
    /** Its {@code Connection} already had a session on the primary, and kept it. */
    PINNED
}

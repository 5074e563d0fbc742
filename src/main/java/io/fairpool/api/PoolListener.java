package io.fairpool.api;

import java.sql.SQLException;

/**
 * Hears what a pool does. Methods are called from many threads at once, borrowers' included, so they must be quick
 * and thread-safe. What they throw is logged and otherwise ignored.
 */
public interface PoolListener {
    /**
     * A connection was lent. Called on the borrower's thread.
     *
     * @param waitNanos how long the caller waited; 0 if a connection was free
     */
    default void onAcquire(long waitNanos) {}

    /**
     * A loan ended, however it ended.
     *
     * @param leaseNanos how long it lasted
     */
    default void onRelease(long leaseNanos) {}

    /** A caller waited for {@code acquireTimeout} and, under {@code acquireRetries}, waits again. */
    default void onRetry() {}

    /**
     * A caller is about to be told that there is no connection. Called on that caller's thread.
     *
     * @param timeout what the caller gets
     */
    default void onTimeout(AcquireTimeoutException timeout) {}

    /**
     * A physical connection was opened.
     *
     * @param connectNanos how long it took, set-up included
     */
    default void onConnect(long connectNanos) {}

    /**
     * A connect failed or outlasted {@code openTimeout}.
     *
     * @param failure the error, with secrets removed
     */
    default void onConnectFailure(SQLException failure) {}

    /**
     * A physical connection is being closed.
     *
     * @param reason why
     */
    default void onConnectionClose(CloseReason reason) {}

    /**
     * The pool's limit moved.
     *
     * @param change the move and its reason
     */
    default void onLimitChange(LimitChange change) {}

    /**
     * A loan has outlasted {@code leakThreshold}. Called once for that loan.
     *
     * @param ageNanos how long it has lasted
     */
    default void onLeak(long ageNanos) {}

    /**
     * Under {@link Pooling#TRANSACTION}, a borrower's connection keeps its session until it is closed. Called once for
     * it, on the borrower's thread.
     *
     * @param cause the first thing that needed the session
     */
    default void onPin(PinCause cause) {}

    /**
     * A loan left state in its session, which {@code cleanSession} now removes. Called on the returning thread.
     *
     * @param cause the first thing that left state
     */
    default void onReset(PinCause cause) {}

    /**
     * In a pool with replicas, a read-only transaction was given its server. Called on the borrower's thread.
     *
     * @param route where it went, and why
     */
    default void onRead(ReadRoute route) {}

    /** The pool was closed. Called once. */
    default void onShutdown() {}
}

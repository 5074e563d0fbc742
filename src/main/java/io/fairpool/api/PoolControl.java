package io.fairpool.api;

import java.sql.Connection;
import java.time.Duration;
import java.util.Optional;

/**
 * Watches and operates a pool. {@code dataSource.unwrap(PoolControl.class)} finds it behind a framework's proxy. None
 * of these methods starts the pool. The pool implements this; later releases may add methods.
 */
public interface PoolControl {
    /** {@return the pool's state, read without borrowing or blocking} */
    PoolSnapshot snapshot();

    /**
     * Says why a borrower would have to wait now, without joining the queue. It suits a health check.
     *
     * @return what a timeout would say; empty if a connection is idle, or the pool has room for another and no sign
     *     that opening it would fail
     */
    default Optional<AcquireTimeoutException> diagnose() {
        return Optional.empty();
    }

    /** {@return whether the pool has been closed} */
    boolean isClosed();

    /** Replaces every connection: idle ones now, borrowed ones when they come back. */
    void renew();

    /**
     * Replaces one connection when its borrower closes it.
     *
     * @param connection a connection on loan from this pool; one that is closed already is ignored
     * @throws IllegalArgumentException if the connection is not from this pool
     */
    void evict(Connection connection);

    /**
     * Ends a loan by force, as {@code maxLoanTime} would: its statement is stopped, its work is rolled back, and its
     * connection is replaced. The borrower's next call fails.
     *
     * @param id the loan's {@link PoolSnapshot.Loan#id()}
     * @return false if this pool has no such loan, as when it has ended
     */
    default boolean revoke(long id) {
        return false;
    }

    /**
     * Exempts one loan from {@code maxLoanTime}, {@code leakThreshold} and the metric {@code oldest.loan}, as suits a
     * connection that listens for notifications. It can still be revoked. Under {@link Pooling#TRANSACTION} this holds
     * for each loan that the connection takes.
     *
     * @param connection a connection on loan from this pool; one that is closed already is ignored
     * @throws IllegalArgumentException if the connection is not from this pool
     */
    default void markLongLived(Connection connection) {}

    /** Holds borrowers back, up to their deadline, and closes each connection as soon as it is idle. */
    void suspend();

    /**
     * Suspends the pool and waits until no connection is open or being opened.
     *
     * @param timeout the longest wait
     * @return false if a connection was still open at the timeout; the pool stays suspended
     * @throws InterruptedException if the wait was interrupted
     */
    boolean suspend(Duration timeout) throws InterruptedException;

    /** Undoes {@link #suspend()}. */
    void resume();

    /**
     * Adds a listener, before or after the start.
     *
     * @param listener the listener
     */
    void addListener(PoolListener listener);

    /**
     * Removes a listener.
     *
     * @param listener the listener; one that was not added is ignored
     */
    void removeListener(PoolListener listener);
}

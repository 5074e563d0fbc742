package io.fairpool.api;

import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * No connection could be lent by the caller's deadline, or {@code maxWaiters} refused the wait. The SQLState is 08001
 * and the vendor code 0. The cause is the driver's error, while one is current.
 */
public final class AcquireTimeoutException extends SQLTransientConnectionException {
    private static final long serialVersionUID = 1L;

    /** What kept the connection from the caller. Later releases may add reasons. */
    public enum Reason {
        /** Every connection that the limit allows is on loan. */
        ALL_LENT,
        /** Every connection is on loan to code that is still running and is itself waiting for another. */
        NESTED_BORROW_DEADLOCK,
        /** Connects are failing. */
        CONNECT_FAILING,
        /** Connects have not answered. */
        CONNECT_HANGING,
        /** Checks of open connections are failing. */
        CHECK_FAILING,
        /** Checks or closes of open connections have not answered. */
        CHECK_HANGING,
        /** The pool is suspended. */
        SUSPENDED,
        /** The fleet's budget leaves this pool no connection. */
        NO_FLEET_SHARE,
        /** {@code maxWaiters} callers were already waiting. */
        TOO_MANY_WAITERS,
        /** The caller's {@link Tenant} has all the loans that its maximum allows. */
        TENANT_LIMIT
    }

    /** What kept the connection from the caller. */
    private final Reason reason;

    /** How long the caller waited. */
    private final Duration waited;

    /** The pool's state. */
    @SuppressWarnings("serial") // The pool's snapshots are serializable.
    private final PoolSnapshot snapshot;

    /**
     * Makes the exception. This is for the pool, not for applications.
     *
     * @param message the facts in words
     * @param reason what kept the connection from the caller
     * @param waited how long the caller waited
     * @param snapshot the pool's state
     * @param cause the driver's current error, if any
     */
    public AcquireTimeoutException(
            String message, Reason reason, Duration waited, PoolSnapshot snapshot, @Nullable Throwable cause) {
        super(message, "08001", 0, cause);
        this.reason = reason;
        this.waited = waited;
        this.snapshot = snapshot;
    }

    /** {@return what kept the connection from the caller} */
    public Reason reason() {
        return reason;
    }

    /** {@return how long the caller waited} */
    public Duration waited() {
        return waited;
    }

    /** {@return the pool's state when the wait ended} */
    public PoolSnapshot snapshot() {
        return snapshot;
    }
}

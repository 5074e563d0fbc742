package io.fairpool.api;

/** Why the pool closed a physical connection. Later releases may add reasons. */
public enum CloseReason {
    /** It reached {@code maxLifetime}. */
    LIFETIME,
    /** It was not needed for {@code idleTimeout}. */
    IDLE,
    /** The pool's limit fell or left no room for it, or another login needed its place. */
    SURPLUS,
    /** A call on it failed in a way that leaves it dead or untrustworthy. */
    BROKEN,
    /** Its check failed or hung. */
    FAILED_CHECK,
    /** Cleaning it after a loan, or a hook, failed or hung. */
    FAILED_RESET,
    /** Its server stopped being the primary, or the driver moved it to another server. */
    FAILOVER,
    /** It was evicted or aborted, or closed by another thread in the middle of a call. */
    EVICTED,
    /** The pool was renewed. */
    RENEWED,
    /** Its loan outlasted {@code maxLoanTime}, or was revoked. */
    LOAN_EXPIRED,
    /** The pool was suspended. */
    SUSPENDED,
    /** The pool was closed. */
    SHUTDOWN
}

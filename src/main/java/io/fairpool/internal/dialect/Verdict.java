package io.fairpool.internal.dialect;

/** What an error says about the connection that threw it, from least to most serious. */
public enum Verdict {
    /** Only the statement failed. */
    HARMLESS,
    /** It may be a proxy's way of reporting a dead server, so every connection is worth a check. */
    DOUBTFUL,
    /** The server rejected a write as read-only, though the connection was not set so: it is no longer the primary. */
    DEMOTED,
    /** The driver moved the connection to another server. It works, but not in the state that the pool set up. */
    FAILED_OVER,
    /** The connection is dead, and the pool's others may be. */
    FATAL
}

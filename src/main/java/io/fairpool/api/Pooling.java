package io.fairpool.api;

/** How long a borrower's {@code Connection} holds a physical connection. Later releases may add modes. */
public enum Pooling {
    /** From {@code getConnection} to {@code close}. */
    SESSION,
    /** From the first statement to the end of the transaction, unless a {@link PinCause} keeps it longer. */
    TRANSACTION
}

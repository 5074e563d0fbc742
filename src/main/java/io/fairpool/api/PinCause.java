package io.fairpool.api;

/**
 * What tied a loan to its session. Under {@link Pooling#TRANSACTION} the {@code Connection} then keeps that session until
 * it is closed. In every mode the session is reset afterwards, if the cause leaves state. Later releases may add causes.
 */
public enum PinCause {
    /** {@code SET}, {@code RESET}, {@code USE}, {@code set_config} and the like. */
    SETTING,
    /** A temporary table or view that outlives its transaction. */
    TEMPORARY_TABLE,
    /** An advisory or named lock, or MySQL's {@code LOCK TABLES}. */
    SESSION_LOCK,
    /** MySQL's {@code @name}. */
    USER_VARIABLE,
    /** {@code PREPARE}, {@code EXECUTE} or {@code DEALLOCATE} typed as SQL. */
    PREPARE,
    /** {@code LISTEN} or {@code UNLISTEN}. */
    LISTEN,
    /** A cursor {@code WITH HOLD}, or MySQL's {@code HANDLER}. */
    CURSOR,
    /** {@code CALL}, {@code DO} or a block, any of which can run any statement. */
    PROCEDURE,
    /** The statement asks which session it runs in, and the answer must stay true. */
    SESSION_ID,
    /** The pool does not know the statement. */
    UNKNOWN_SQL,
    /** The borrower took one of the driver's own objects. */
    UNWRAP,
    /** A {@code Blob} or {@code Clob}, which may read and write through the session. */
    LARGE_OBJECT,
    /** The database is not of the PostgreSQL or MySQL family. */
    UNKNOWN_DATABASE,
    /** A function or trigger that left state, or may have. */
    FUNCTION
}

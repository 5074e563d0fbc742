package io.fairpool.internal.sql;

import io.fairpool.api.PinCause;
import org.jspecify.annotations.Nullable;

/**
 * What a text of SQL may do to its session. {@link #isPlainRead} and {@link #endsTransaction} are true only when
 * certain; every other answer is true when in doubt. What a view, trigger or user's function does inside is not seen.
 */
public final class Effects {
    static final int CHANGES_SETTINGS = 1;
    static final int OPENS_TRANSACTION = 1 << 1;
    static final int CONTROLS_TRANSACTION = 1 << 2;
    static final int WRITES = 1 << 3;
    static final int READS_OUTCOME = 1 << 4;
    static final int READS_KEY = 1 << 5;
    static final int NEEDS_TRANSACTION = 1 << 6;

    /** The text holds something other than one bare COMMIT or ROLLBACK. */
    static final int NOT_JUST_AN_END = 1 << 7;

    static final int GENERATES_KEY = 1 << 8;
    static final int READS_SEQUENCE = 1 << 9;

    static final int INSERTS = WRITES | GENERATES_KEY;

    /** Everything that a statement may do if its body cannot be seen, as a procedure's cannot. */
    static final int OPAQUE = CHANGES_SETTINGS | CONTROLS_TRANSACTION | INSERTS | NEEDS_TRANSACTION | NOT_JUST_AN_END;

    /** For work whose SQL is not known. */
    public static final Effects UNKNOWN = new Effects(OPAQUE, PinCause.UNKNOWN_SQL);

    private final int flags;
    private final @Nullable PinCause pin;

    Effects(int flags, @Nullable PinCause pin) {
        this.flags = flags;
        this.pin = pin;
    }

    /** The effects of running both, as in a batch. */
    public Effects and(Effects other) {
        return new Effects(flags | other.flags, pin != null ? pin : other.pin);
    }

    /** Why the session must stay with its borrower afterwards; null if nothing outlives the transaction. */
    public @Nullable PinCause pin() {
        return pin;
    }

    /** It may change auto-commit, read-only, isolation, the schema or the catalog, if only for one transaction. */
    public boolean changesSettings() {
        return has(CHANGES_SETTINGS);
    }

    /** It contains {@code BEGIN}, {@code START}, {@code SAVEPOINT} or {@code AND CHAIN}. */
    public boolean opensTransaction() {
        return has(OPENS_TRANSACTION);
    }

    /** It may open or end a transaction, directly or inside a procedure. MySQL's implicit commits are not counted. */
    public boolean controlsTransaction() {
        return has(CONTROLS_TRANSACTION);
    }

    /** It is one {@code COMMIT} or {@code ROLLBACK} of the whole transaction, and nothing else. */
    public boolean endsTransaction() {
        return has(CONTROLS_TRANSACTION) && !has(NOT_JUST_AN_END);
    }

    /** It may change data or draw from a sequence, and so leave history that a later statement reads. */
    public boolean writes() {
        return has(WRITES);
    }

    /** It may insert a row or draw from a sequence, and so leave a key that a later statement reads. */
    public boolean generatesKey() {
        return has(GENERATES_KEY);
    }

    /** It reads the key that an earlier text generated, as {@code lastval()} and {@code LAST_INSERT_ID()} do. */
    public boolean readsKey() {
        return has(READS_KEY);
    }

    /** It reads the value last drawn from one of MariaDB's sequences, which no SQL makes a session forget. */
    public boolean readsSequence() {
        return has(READS_SEQUENCE);
    }

    /** It reads how an earlier text ended, as {@code ROW_COUNT()} and {@code SHOW WARNINGS} do. */
    public boolean readsOutcome() {
        return has(READS_OUTCOME);
    }

    /** It is one query that, at READ COMMITTED, gives the same answer inside a transaction and outside. */
    public boolean isPlainRead() {
        return !has(NEEDS_TRANSACTION);
    }

    private boolean has(int flag) {
        return (flags & flag) != 0;
    }
}

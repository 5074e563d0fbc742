package io.fairpool.internal.dialect;

import io.fairpool.api.PinCause;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a text of SQL may do to its session. {@link #isPlainRead}, {@link #endsTransaction}, {@link #commits} and {@link
 * #onlySetsState} are true only when certain; every other answer is true when in doubt. What a view, trigger or user's
 * function does inside is not seen.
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
    static final int READS_OWN_KEY = 1 << 10;
    static final int COMMITS = 1 << 11;
    static final int SEVERAL_STATEMENTS = 1 << 12;

    /** It begins transactions by itself, or cannot run inside one. */
    static final int OWNS_TRANSACTIONS = 1 << 13;

    /** It changes the session's default isolation. */
    static final int CHANGES_ISOLATION = 1 << 14;

    /** It changes what names resolve to, if only for one transaction. */
    static final int CHANGES_PATH = 1 << 15;

    /** It leaves state that {@link #names} does not list. */
    static final int UNNAMED = 1 << 16;

    /** It leaves state that no reset removes. */
    static final int IRREVERSIBLE = 1 << 17;

    static final int TAKES_LOCK = 1 << 18;
    static final int LOCK_IS_PARAMETER = 1 << 19;
    static final int LOCK_IS_COMPUTED = 1 << 20;

    /** It runs code that the scanner cannot see. */
    static final int HIDES_CODE = 1 << 21;

    static final int SETS_STATE = 1 << 22;
    static final int DOES_WORK = 1 << 23;

    /** It may create, replace or drop a function. */
    static final int DEFINES = 1 << 24;

    /** It certainly writes, or asks for what a replica refuses or only pretends to give, such as a lock. */
    static final int NEEDS_PRIMARY = 1 << 30;

    static final int INSERTS = WRITES | GENERATES_KEY;

    /** Everything that a statement may do if its body cannot be seen, as a procedure's cannot. */
    static final int OPAQUE = CHANGES_SETTINGS
            | CONTROLS_TRANSACTION
            | OWNS_TRANSACTIONS
            | INSERTS
            | NEEDS_TRANSACTION
            | NOT_JUST_AN_END
            | UNNAMED
            | HIDES_CODE;

    /** More names than this are not listed, so that a huge script costs no more memory than a short one. */
    static final int MAX_NAMES = 64;

    /** For an empty batch. */
    public static final Effects NONE =
            new Effects(NEEDS_TRANSACTION | NOT_JUST_AN_END, null, 0, Set.of(), Set.of(), Set.of());

    /** For work whose SQL is not known. */
    public static final Effects UNKNOWN = of(OPAQUE | DOES_WORK, PinCause.UNKNOWN_SQL);

    /** For whatever a borrower does with one of the driver's own objects. */
    public static final Effects UNWRAP = of(OPAQUE | DOES_WORK, PinCause.UNWRAP);

    public static final Effects LARGE_OBJECT = of(DOES_WORK, PinCause.LARGE_OBJECT);

    /** For a function or trigger that may have left state. */
    static final Effects FUNCTION = of(UNNAMED | HIDES_CODE | DOES_WORK, PinCause.FUNCTION);

    private final int flags;
    private final @Nullable PinCause pin;
    private final int causes;

    /** On PostgreSQL the settings that it changes for the session; on MySQL the statements that undo it. */
    final Set<String> names;

    /** The names before a parenthesis that the scanner does not know. */
    final Set<String> functions;

    /** The names of MySQL's locks that it takes, where they are literals. */
    final Set<String> locks;

    Effects(
            int flags,
            @Nullable PinCause pin,
            int causes,
            Set<String> names,
            Set<String> functions,
            Set<String> locks) {
        boolean tooMany = names.size() > MAX_NAMES || functions.size() > MAX_NAMES || locks.size() > MAX_NAMES;
        this.flags = flags | (tooMany ? UNNAMED | HIDES_CODE | LOCK_IS_COMPUTED : 0);
        this.pin = pin == null && tooMany ? PinCause.UNKNOWN_SQL : pin;
        this.causes = causes | (tooMany ? bit(PinCause.UNKNOWN_SQL) : 0);
        this.names = tooMany ? Set.of() : Set.copyOf(names);
        this.functions = tooMany ? Set.of() : Set.copyOf(functions);
        this.locks = tooMany ? Set.of() : Set.copyOf(locks);
    }

    private static Effects of(int flags, PinCause cause) {
        return new Effects(flags, cause, bit(cause), Set.of(), Set.of(), Set.of());
    }

    @SuppressWarnings("EnumOrdinal") // The bits never leave the JVM.
    static int bit(PinCause cause) {
        return 1 << cause.ordinal();
    }

    /** The effects of this or the other, or of both in any order. */
    public Effects and(Effects other) {
        return with(other, other.flags);
    }

    /** The effects of running this and then the other, as a batch does. */
    public Effects then(Effects next) {
        boolean keyIsOwn = generatesKey() && next.has(READS_KEY);
        int nextFlags = keyIsOwn ? (next.flags & ~READS_KEY) | READS_OWN_KEY : next.flags;
        int owns = next.has(CONTROLS_TRANSACTION) || has(CONTROLS_TRANSACTION) ? OWNS_TRANSACTIONS : 0;
        return with(next, (nextFlags & ~READS_OUTCOME) | SEVERAL_STATEMENTS | NOT_JUST_AN_END | owns);
    }

    private Effects with(Effects other, int otherFlags) {
        return new Effects(
                flags | otherFlags,
                pin != null ? pin : other.pin,
                causes | other.causes,
                union(names, other.names),
                union(functions, other.functions),
                union(locks, other.locks));
    }

    private static Set<String> union(Set<String> one, Set<String> other) {
        if (one.containsAll(other)) {
            return one;
        }
        Set<String> both = new HashSet<>(one);
        both.addAll(other);
        return both;
    }

    /** Why the session must stay with its borrower afterwards; null if nothing outlives the transaction. */
    public @Nullable PinCause pin() {
        return pin;
    }

    boolean hasCause(PinCause cause) {
        return (causes & bit(cause)) != 0;
    }

    /** Whether a cause other than these leaves something behind. A session's id and a large object leave nothing. */
    boolean leavesStateBeyond(int ignoredCauses) {
        return (causes & ~(ignoredCauses | bit(PinCause.SESSION_ID) | bit(PinCause.LARGE_OBJECT))) != 0;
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

    /** It is one {@code COMMIT}, and nothing else. */
    public boolean commits() {
        return has(COMMITS) && endsTransaction();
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

    /** It reads the last key after an insert of its own, which may or may not have generated one. */
    public boolean readsOwnKey() {
        return has(READS_OWN_KEY);
    }

    /** It reads the value last drawn from one of MariaDB's sequences, which no SQL makes a session forget. */
    public boolean readsSequence() {
        return has(READS_SEQUENCE);
    }

    /** It reads how an earlier text ended, as {@code ROW_COUNT()} and {@code SHOW WARNINGS} do. */
    public boolean readsOutcome() {
        return has(READS_OUTCOME);
    }

    /** It takes an advisory or named lock that outlives its transaction. */
    public boolean takesLock() {
        return has(TAKES_LOCK);
    }

    /** It certainly leaves state in the session. */
    public boolean setsState() {
        return has(SETS_STATE);
    }

    /** It leaves state, and has no other purpose. */
    boolean onlySetsState() {
        return has(SETS_STATE) && !has(DOES_WORK);
    }

    /** It changes settings of the session, and does nothing else. */
    public boolean onlyChangesSettings() {
        return onlySetsState() && !leavesStateBeyond(bit(PinCause.SETTING)) && functions.isEmpty();
    }

    /** It is one query that, at READ COMMITTED, gives the same answer inside a transaction and outside. */
    public boolean isPlainRead() {
        return !has(NEEDS_TRANSACTION);
    }

    /** Whether any of these flags is set. */
    boolean has(int anyOf) {
        return (flags & anyOf) != 0;
    }
}

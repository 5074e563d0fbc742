package io.fairpool.internal.dialect;

import io.fairpool.api.PinCause;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one mark of a dirty session: what the present loan did that may outlive its transactions. It pins a handle to its
 * connection, and decides whether the return resets the session. Used by one thread at a time.
 */
public final class Dirt {
    private final ServerFacts facts;

    /** The sum of all that dirtied the session; null while it is clean. */
    private @Nullable Effects sum;

    private @Nullable String firstSql;

    /** Functions that were called, and that the catalog has yet to be asked about. */
    private @Nullable Set<String> unjudged;

    /** State may have been left that the borrower did not ask for, as by a trigger. That calls for a reset, but no pin. */
    private boolean suspected;

    private boolean didWork;

    /** The locks that statements named, and those of them that the borrower's last statement did. */
    Set<String> lockNames = Set.of();

    Set<String> lastLockNames = Set.of();

    /** The borrower's last statement, if it may have taken a lock. */
    @Nullable
    Effects lastLocking;

    public Dirt(ServerFacts facts) {
        this.facts = facts;
    }

    /**
     * A statement is about to run.
     *
     * @param parameters its text parameters, if it takes a lock
     * @param ofBorrower false for the return hook's, which leaves the borrower's last statement the last
     */
    public void note(Effects effects, @Nullable String sql, Collection<String> parameters, boolean ofBorrower) {
        // A loan that sets the same thing twice is putting it back, and so does not rely on the leak.
        boolean repeats = sum != null && !Collections.disjoint(sum.names, effects.names);
        boolean lockedEarlier = sum != null && sum.takesLock();
        boolean callsCode = !effects.functions.isEmpty() && (!facts.asksCatalog || noteFunctions(effects, sql));
        if (effects.pin() != null) {
            add(effects, sql);
        }
        Set<String> locks = effects.takesLock() ? union(effects.locks, parameters) : Set.of();
        lockNames = union(lockNames, locks);
        if (ofBorrower && !effects.endsTransaction()) {
            didWork |= repeats || !effects.onlySetsState();
            // After a typed lock, code that runs last must not make that lock look like its own.
            boolean mayLock = effects.takesLock() || (!lockedEarlier && (callsCode || effects.has(Effects.HIDES_CODE)));
            lastLocking = mayLock ? effects : null;
            lastLockNames = locks;
        }
        if (effects.has(Effects.DEFINES)) {
            facts.functions.forget();
        }
    }

    /** Lets the catalog decide whether the statement's functions dirty the session. False if it has cleared them all. */
    boolean noteFunctions(Effects effects, @Nullable String sql) {
        boolean callsCode = false;
        for (String name : effects.functions) {
            Boolean stateless = facts.functions.isStateless(name);
            callsCode |= !Boolean.TRUE.equals(stateless);
            if (Boolean.FALSE.equals(stateless) || (unjudged != null && unjudged.size() > Effects.MAX_NAMES)) {
                add(Effects.FUNCTION, sql);
            } else if (stateless == null) {
                unjudged = unjudged == null ? new HashSet<>() : unjudged;
                unjudged.add(name);
                firstSql = firstSql == null ? sql : firstSql;
            }
        }
        return callsCode;
    }

    private static Set<String> union(Set<String> names, Collection<String> more) {
        if (more.isEmpty() || names.size() > Effects.MAX_NAMES) {
            return names;
        }
        Set<String> all = new HashSet<>(names);
        all.addAll(more);
        return all;
    }

    public void add(Effects effects, @Nullable String sql) {
        firstSql = sum == null ? sql : firstSql;
        sum = sum == null ? effects : sum.and(effects);
    }

    /** The server reports that a statement changed the session. */
    void reported(Effects statement, @Nullable String sql) {
        // A SET, or a SET TRANSACTION, explains the report, unless a trigger or function may have run too.
        boolean explained = statement.pin() != null || statement.controlsTransaction();
        if (!explained || statement.writes() || !statement.functions.isEmpty()) {
            add(Effects.FUNCTION, sql);
        }
    }

    public void suspect() {
        suspected = true;
    }

    /** The loan may use the state that it sets, so it is not taken to {@linkplain #reliesOnLeak rely on the leak}. */
    public void noteWork() {
        didWork = true;
    }

    /** What has run so far was a hook's: it causes no warning, and none of its locks is kept. */
    public void excuse() {
        didWork = true;
        lastLocking = null;
        lastLockNames = Set.of();
    }

    /** Whether {@link #judgeFunctions} has to ask the server. */
    public boolean hasUnjudgedFunctions() {
        return unjudged != null;
    }

    /** Asks the catalog about the functions that were called. No transaction may be open. */
    public void judgeFunctions(DriverSession session) throws SQLException {
        Set<String> names = unjudged;
        unjudged = null;
        if (names != null && !facts.functions.areStateless(names, session)) {
            add(Effects.FUNCTION, firstSql);
        }
    }

    /** Whether code that the scanner cannot see into may have changed any setting. */
    boolean mayHideChanges() {
        return unjudged != null || (sum != null && sum.has(Effects.UNNAMED));
    }

    /** The first thing that tied the loan to its session; null if nothing has. */
    public @Nullable PinCause pinCause() {
        return sum == null ? null : sum.pin();
    }

    /** The first thing that left state. */
    public PinCause resetCause() {
        PinCause first = pinCause();
        Effects all = effects();
        return Stream.concat(Stream.ofNullable(first), Stream.of(PinCause.values()))
                .filter(cause -> all.hasCause(cause) && cause != PinCause.SESSION_ID && cause != PinCause.LARGE_OBJECT)
                .findFirst()
                .orElse(PinCause.FUNCTION);
    }

    /** The statement behind {@link #pinCause}, with its literals. */
    public @Nullable String firstSql() {
        return firstSql;
    }

    /** Whether there is nothing for the return to look at. */
    public boolean isEmpty() {
        return sum == null && unjudged == null && !suspected;
    }

    public boolean needsReset() {
        return suspected || (sum != null && sum.leavesStateBeyond(0));
    }

    /** All that has to be undone. */
    public Effects effects() {
        return sum == null ? Effects.FUNCTION : suspected ? sum.and(Effects.FUNCTION) : sum;
    }

    /** Whether the loan did nothing but set state, which it can only have meant for a later one. */
    public boolean reliesOnLeak() {
        return sum != null && !didWork;
    }

    public void clear() {
        didWork = false;
        if (!isEmpty() || firstSql != null || lastLocking != null) {
            sum = null;
            firstSql = null;
            unjudged = null;
            suspected = false;
            lastLocking = null;
            lockNames = Set.of();
            lastLockNames = Set.of();
        }
    }
}

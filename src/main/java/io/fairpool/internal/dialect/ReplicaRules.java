package io.fairpool.internal.dialect;

import java.util.Set;

/** Which SQL may run on a replica. Any thread may use it. */
public final class ReplicaRules {
    /** Besides those that the scanner knows to leave state or to write. */
    private static final Set<String> FUNCTIONS = Set.of(
            "pg_advisory_xact_lock",
            "pg_advisory_xact_lock_shared",
            "pg_try_advisory_xact_lock",
            "pg_try_advisory_xact_lock_shared",
            "pg_notify",
            "pg_current_xact_id",
            "txid_current",
            "pg_current_wal_lsn",
            "is_free_lock",
            "is_used_lock");

    private final SqlScanner scanner;
    private final ServerFacts facts;

    /** From any session on the primary, whose pool learns what its functions do. */
    public ReplicaRules(DriverSession primary, Flavour flavour) {
        scanner = SqlScanner.of(flavour);
        facts = primary.facts;
    }

    /** Judges one word of a statement by its neighbours. */
    static boolean needsPrimary(String verb, String previous, String word, String next) {
        return switch (word) {
            case "update", "share" -> previous.equals("for") || previous.equals("key") || next.equals("mode");
            case "serializable", "write" -> verb.equals("set");
            default -> next.equals("(") && FUNCTIONS.contains(word);
        };
    }

    public SqlScanner scanner() {
        return scanner;
    }

    /** Whether a transaction that starts with this belongs on the primary. It does when in doubt. */
    public boolean prefersPrimary(Effects first, boolean autoCommit) {
        return isRefused(first)
                || first.pin() != null
                || first.has(Effects.WRITES | Effects.READS_KEY)
                || (autoCommit && first.opensTransaction()) // The next statement might be routed elsewhere.
                || (facts.asksCatalog
                        && !first.functions.stream()
                                .allMatch(name -> Boolean.TRUE.equals(facts.functions.isStateless(name))));
    }

    /** Whether it would lock, write or leave state, or begin a transaction whose freshness nobody has checked. */
    public static boolean isRefused(Effects effects) {
        return effects.has(Effects.NEEDS_PRIMARY | Effects.OWNS_TRANSACTIONS) || effects.leavesStateBeyond(0);
    }
}

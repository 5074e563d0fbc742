package io.fairpool.internal.sql;

import static io.fairpool.internal.sql.Effects.CHANGES_SETTINGS;
import static io.fairpool.internal.sql.Effects.CONTROLS_TRANSACTION;
import static io.fairpool.internal.sql.Effects.INSERTS;
import static io.fairpool.internal.sql.Effects.NEEDS_TRANSACTION;
import static io.fairpool.internal.sql.Effects.OPENS_TRANSACTION;
import static io.fairpool.internal.sql.Effects.READS_SEQUENCE;
import static io.fairpool.internal.sql.Effects.WRITES;

import io.fairpool.api.PinCause;
import java.util.Set;

/** The rules of MySQL and MariaDB. */
final class MySqlAnalysis extends Analysis {
    private static final Set<String> KEY_VARIABLES = Set.of("identity", "last_insert_id", "insert_id");
    private static final Set<String> OUTCOME_VARIABLES = Set.of("warning_count", "error_count", "last_gtid");

    MySqlAnalysis(Lexer lexer) {
        super(lexer, Flavour.MYSQL);
    }

    @Override
    void verb() {
        switch (verb) {
            case "set", "use" -> {
                if (verb.equals("set") && next.equals("transaction")) {
                    // It lasts until the next commit or rollback, as a transaction does.
                    add(CHANGES_SETTINGS | OPENS_TRANSACTION | CONTROLS_TRANSACTION);
                } else {
                    pin(PinCause.SETTING);
                }
            }
            case "lock", "unlock" -> {
                add(CONTROLS_TRANSACTION);
                pin(PinCause.SESSION_LOCK);
            }
            case "handler" -> pin(PinCause.CURSOR);
            case "get" -> readsOutcome();
            case "describe", "desc" -> add(NEEDS_TRANSACTION);
            case "replace", "load" -> add(INSERTS);
            case "rename", "analyze", "optimize" -> add(WRITES);
            default -> opaque(PinCause.UNKNOWN_SQL);
        }
    }

    @Override
    void token(String token) {
        if (verb.equals("begin") && !token.equals("work")) {
            opaque(PinCause.PROCEDURE); // MariaDB's BEGIN NOT ATOMIC opens a block.
        }
        if (previous.equals("@") || isScope(beforePrevious)) {
            when(KEY_VARIABLES.contains(token), this::readsKey);
            when(OUTCOME_VARIABLES.contains(token), this::readsOutcome);
        }
        switch (token) {
            case "@" -> {
                add(NEEDS_TRANSACTION);
                if (!previous.equals("@") && !next.equals("@")) {
                    pin(PinCause.USER_VARIABLE);
                }
            }
            case "temporary" -> {
                if (previous.equals("create") || previous.equals("replace")) {
                    pin(PinCause.TEMPORARY_TABLE);
                }
            }
            case "database", "schema" -> {
                if (previous.equals("drop") || previous.equals("replace")) {
                    pin(PinCause.SETTING); // Dropping the current database leaves the session with none.
                }
            }
            case "warnings", "errors", "profile", "profiles" -> when(verb.equals("show"), this::readsOutcome);
            case "value" -> {
                when(previous.equals("next"), this::generatesKey);
                when(previous.equals("previous"), this::readsSequence);
            }
            // Counts as a write, because it leaves a row count that a later FOUND_ROWS() reads.
            case "sql_calc_found_rows" -> add(WRITES);
            case "nextval" -> generatesKey();
            case "currval" -> when(previous.equals("."), this::readsSequence);
            case ")" -> when(beforePrevious.equals("last_insert_id") && previous.equals("("), this::readsKey);
            case "performance_schema", "utc_timestamp", "utc_date", "utc_time" -> add(NEEDS_TRANSACTION);
            default -> {}
        }
        // With an argument, LAST_INSERT_ID stores a value.
        when(beforePrevious.equals("last_insert_id") && previous.equals("(") && !token.equals(")"), this::generatesKey);
    }

    private void readsSequence() {
        readsKey();
        add(READS_SEQUENCE);
    }

    private static boolean isScope(String token) {
        return token.equals("session") || token.equals("local");
    }

    @Override
    boolean function(String name) {
        switch (name) {
            case "get_lock", "release_lock", "release_all_locks" -> pin(PinCause.SESSION_LOCK);
            case "connection_id" -> pin(PinCause.SESSION_ID);
            case "nextval", "setval" -> generatesKey();
            case "row_count", "found_rows" -> readsOutcome();
            case "lastval" -> readsSequence();
            case "last_insert_id" -> add(NEEDS_TRANSACTION);
            default -> {
                return false;
            }
        }
        return true;
    }

    private static void when(boolean condition, Runnable effect) {
        if (condition) {
            effect.run();
        }
    }
}

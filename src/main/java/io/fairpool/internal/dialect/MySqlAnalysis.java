package io.fairpool.internal.dialect;

import static io.fairpool.internal.dialect.Effects.CHANGES_SETTINGS;
import static io.fairpool.internal.dialect.Effects.CONTROLS_TRANSACTION;
import static io.fairpool.internal.dialect.Effects.INSERTS;
import static io.fairpool.internal.dialect.Effects.LOCK_IS_COMPUTED;
import static io.fairpool.internal.dialect.Effects.LOCK_IS_PARAMETER;
import static io.fairpool.internal.dialect.Effects.NEEDS_TRANSACTION;
import static io.fairpool.internal.dialect.Effects.OPENS_TRANSACTION;
import static io.fairpool.internal.dialect.Effects.READS_SEQUENCE;
import static io.fairpool.internal.dialect.Effects.TAKES_LOCK;
import static io.fairpool.internal.dialect.Effects.UNNAMED;
import static io.fairpool.internal.dialect.Effects.WRITES;

import io.fairpool.api.PinCause;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rules of MySQL and MariaDB. */
final class MySqlAnalysis extends Analysis {
    private static final Set<String> KEY_VARIABLES = Set.of("identity", "last_insert_id", "insert_id");
    private static final Set<String> OUTCOME_VARIABLES = Set.of("warning_count", "error_count", "last_gtid");
    private static final Set<String> BEFORE_TABLE_NAME = Set.of("table", "sequence", "if", "not", "exists");

    /** The statement that undoes this one, up to the part of its last name that has been read. */
    private @Nullable String undo;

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
                } else if (next.equals("statement")) {
                    opaque(PinCause.SETTING); // MariaDB's SET STATEMENT ... FOR precedes any statement.
                } else {
                    setsState = !next.matches("global|persist|persist_only|password|default");
                    pin(PinCause.SETTING);
                }
            }
            case "lock", "unlock" -> {
                add(CONTROLS_TRANSACTION | (next.equals("instance") ? UNNAMED : 0));
                setsState = verb.equals("lock");
                collect(names, "UNLOCK TABLES");
                pin(PinCause.SESSION_LOCK);
            }
            case "handler" -> {
                add(UNNAMED);
                pin(PinCause.CURSOR);
            }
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
            when(KEY_VARIABLES.contains(nameOf(token)), this::readsKey);
            when(OUTCOME_VARIABLES.contains(nameOf(token)), this::readsOutcome);
        }
        if (verb.equals("prepare") && beforePrevious.isEmpty()) {
            undo = "DEALLOCATE PREPARE ";
        }
        if (undo != null && !BEFORE_TABLE_NAME.contains(token)) {
            readNameToUndo(undo, token);
        }
        if (isArgumentOf("get_lock")) {
            readLockName(token);
        }
        if (isArgumentOf("last_insert_id")) {
            // With an argument, LAST_INSERT_ID stores a value.
            when(token.equals(")"), this::readsKey);
            when(!token.equals(")"), this::generatesKey);
        }
        switch (token) {
            case "@" -> {
                add(NEEDS_TRANSACTION);
                if (!previous.equals("@") && !next.equals("@")) {
                    undo = "SET @";
                    pin(PinCause.USER_VARIABLE);
                }
            }
            case "temporary" -> {
                if (previous.equals("create") || (previous.equals("replace") && beforePrevious.equals("or"))) {
                    undo = "DROP TEMPORARY TABLE IF EXISTS ";
                    setsState = true;
                    pin(PinCause.TEMPORARY_TABLE);
                }
            }
            case "database", "schema" -> {
                if (previous.equals("drop") || previous.equals("replace")) {
                    pin(PinCause.SETTING); // Dropping the current database leaves the session with none.
                }
            }
            case "warnings", "errors", "profile", "profiles" ->
                when(previous.equals("show") || (verb.equals("show") && previous.equals(")")), this::readsOutcome);
            case "value" -> {
                when(previous.equals("next"), this::generatesKey);
                when(previous.equals("previous"), this::readsSequence);
            }
            // Counts as a write, because it leaves a row count that a later FOUND_ROWS() reads.
            case "sql_calc_found_rows" -> add(WRITES);
            case "nextval" -> when(previous.equals("."), this::generatesKey);
            case "currval" -> when(previous.equals("."), this::readsSequence);
            case "performance_schema", "utc_timestamp", "utc_date", "utc_time" -> add(NEEDS_TRANSACTION);
            default -> {}
        }
    }

    private void readNameToUndo(String soFar, String token) {
        String sql = soFar + typed();
        undo = token.equals(".") || next.equals(".") ? sql : null;
        if (token.equals(LITERAL) || typed().isEmpty()) {
            add(UNNAMED);
        } else if (undo == null) {
            collect(names, sql.startsWith("SET") ? sql + " = NULL" : sql);
        }
    }

    private void readLockName(String token) {
        String name = plainArgument();
        if (name != null) {
            collect(locks, name);
        } else {
            add(token.equals("?") && next.equals(",") ? LOCK_IS_PARAMETER : LOCK_IS_COMPUTED);
        }
    }

    @Override
    void endOfStatement() {
        if (undo != null) {
            add(UNNAMED);
            undo = null;
        }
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
            case "get_lock" -> {
                add(TAKES_LOCK);
                pin(PinCause.SESSION_LOCK);
            }
            case "release_lock", "release_all_locks" -> pin(PinCause.SESSION_LOCK);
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

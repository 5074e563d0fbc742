package io.fairpool.internal.dialect;

import static io.fairpool.internal.dialect.Effects.CHANGES_ISOLATION;
import static io.fairpool.internal.dialect.Effects.CHANGES_PATH;
import static io.fairpool.internal.dialect.Effects.CHANGES_SETTINGS;
import static io.fairpool.internal.dialect.Effects.COMMITS;
import static io.fairpool.internal.dialect.Effects.CONTROLS_TRANSACTION;
import static io.fairpool.internal.dialect.Effects.INSERTS;
import static io.fairpool.internal.dialect.Effects.IRREVERSIBLE;
import static io.fairpool.internal.dialect.Effects.NEEDS_TRANSACTION;
import static io.fairpool.internal.dialect.Effects.OWNS_TRANSACTIONS;
import static io.fairpool.internal.dialect.Effects.TAKES_LOCK;
import static io.fairpool.internal.dialect.Effects.UNNAMED;
import static io.fairpool.internal.dialect.Effects.WRITES;

import io.fairpool.api.PinCause;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's rules. */
final class PostgresAnalysis extends Analysis {
    private static final Set<String> SET_FOR_ONE_TRANSACTION = Set.of("local", "transaction", "constraints");
    private static final Set<String> BEFORE_TEMPORARY = Set.of("create", "replace", "local", "global");

    /** What cannot be created, altered or dropped inside a transaction. */
    private static final Set<String> UNTRANSACTIONAL = Set.of("database", "tablespace", "system", "subscription");

    /** As a timestamp, each of these strings is counted from the start of the transaction. */
    private static final Pattern RELATIVE_TIME = Pattern.compile("\\b(now|today|tomorrow|yesterday)\\b");

    private static final int LONGEST_TIMESTAMP = 64;
    private static final int NO_CALL = Integer.MIN_VALUE;

    private boolean createsTemporary;
    private int depth;

    /** The depth of parentheses around an open call of set_config. */
    private int setConfigDepth = NO_CALL;

    private @Nullable String setConfigName;

    /** The name after SET or RESET, while it is being read. */
    private @Nullable String setting;

    private boolean settingIsLocal;

    PostgresAnalysis(Lexer lexer) {
        super(lexer, Flavour.POSTGRES);
    }

    @Override
    void verb() {
        switch (verb) {
            case "set", "reset" -> {
                add(CHANGES_SETTINGS);
                setting = "";
                settingIsLocal = false;
            }
            case "discard" -> {
                changes("all", false);
                add(OWNS_TRANSACTIONS);
            }
            case "listen", "unlisten" -> {
                setsState = verb.equals("listen");
                pin(PinCause.LISTEN);
            }
            case "end" -> add(CONTROLS_TRANSACTION | COMMITS);
            case "abort" -> add(CONTROLS_TRANSACTION);
            case "declare", "fetch", "move", "close", "lock" -> add(NEEDS_TRANSACTION);
            case "copy" -> add(INSERTS);
            case "notify", "comment", "analyze", "refresh" -> add(WRITES);
            case "vacuum", "reindex", "cluster" -> add(WRITES | OWNS_TRANSACTIONS);
            case "load" -> irreversible();
            default -> opaque(PinCause.UNKNOWN_SQL);
        }
    }

    @Override
    boolean isEnd() {
        return super.isEnd() || verb.equals("end") || verb.equals("abort");
    }

    @Override
    void token(String token) {
        if (setting != null) {
            readSettingName(setting, token);
        }
        if (isArgumentOf("set_config")) {
            String name = plainArgument();
            setConfigName = name == null ? null : name.toLowerCase(Locale.ROOT);
        }
        if (beforePrevious.isEmpty() && UNTRANSACTIONAL.contains(token) && verb.matches("create|alter|drop")) {
            add(OWNS_TRANSACTIONS);
        }
        switch (token) {
            case "(" -> depth++;
            case ")" -> closeParenthesis();
            case "temp", "temporary" ->
                createsTemporary |= BEFORE_TEMPORARY.contains(previous)
                        || (previous.equals("into") && !beforePrevious.matches("insert|merge"));
            case "drop" -> createsTemporary &= !(previous.equals("commit") && beforePrevious.equals("on"));
            case "hold" -> pinIf(previous.equals("with") && verb.equals("declare"), PinCause.CURSOR);
            case "concurrently" -> add(verb.equals("refresh") ? 0 : OWNS_TRANSACTIONS);
            case "from" -> setsState &= !verb.equals("select");
            case "execute" -> {
                if (verb.equals("explain") || (previous.equals("as") && verb.equals("create"))) {
                    opaque(PinCause.PREPARE);
                }
            }
            default -> systemName(nameOf(token));
        }
    }

    private void systemName(String name) {
        if (name.startsWith("pg_")) {
            add(NEEDS_TRANSACTION); // The system's views show the transaction itself.
            pinIf(name.startsWith("pg_temp"), PinCause.TEMPORARY_TABLE);
            if (name.equals("pg_settings") && !verb.equals("select")) {
                changes("all", false);
            }
        }
    }

    private void readSettingName(String soFar, String token) {
        boolean isWhole = !token.equals(".") && !next.equals("."); // SET local.name = 1 is no SET LOCAL.
        if (beforePrevious.isEmpty() && isWhole && SET_FOR_ONE_TRANSACTION.contains(token)) {
            settingIsLocal = true;
            setting = token.equals("local") ? "" : null;
        } else if (!(beforePrevious.isEmpty() && isWhole && token.equals("session"))) {
            setting = isWhole ? null : soFar + nameOf(token);
            if (isWhole) {
                changes(soFar + nameOf(token), settingIsLocal);
                setsState = verb.equals("set") && !settingIsLocal && !next.equals("none");
            }
        }
    }

    /** The statement changes a setting, whose name is null if it is computed. */
    private void changes(@Nullable String typedName, boolean local) {
        String name = switch (String.valueOf(typedName)) {
            case "time" -> "timezone";
            case "schema" -> "search_path";
            default -> String.valueOf(typedName);
        };
        boolean all = name.equals("all");
        if (all || name.matches("search_path|role|authorization|session_authorization")) {
            add(CHANGES_PATH);
        }
        // SET LOCAL SESSION CHARACTERISTICS is accepted, but is too rare to reason about.
        if (local && !name.equals("session")) {
            return;
        }
        pin(PinCause.SETTING);
        if (all || name.matches("session|characteristics|default_transaction_isolation")) {
            add(CHANGES_ISOLATION);
        }
        if (!namesOneSetting(name)) {
            add(UNNAMED);
        }
        collect(names, all ? "search_path" : name);
    }

    /** False for the words of SET's other forms, and for "null", which stands for a computed name. */
    static boolean namesOneSetting(String name) {
        return name.matches("[a-z0-9_.]+")
                && !name.matches("null|all|session|characteristics|authorization|names|xml|transaction");
    }

    private void closeParenthesis() {
        if (--depth == setConfigDepth) {
            boolean local = previous.equals("true") && beforePrevious.equals(",");
            changes(setConfigName, local);
            setsState |= !local && verb.equals("select");
            setConfigDepth = NO_CALL;
        }
    }

    @Override
    boolean function(String name) {
        switch (name) {
            case "set_config" -> {
                add(CHANGES_SETTINGS);
                if (setConfigDepth != NO_CALL) {
                    changes("all", false);
                }
                setConfigDepth = depth;
            }
            case "setseed",
                    "dblink_connect",
                    "dblink_connect_u",
                    "pg_backup_start",
                    "pg_start_backup",
                    "pg_create_physical_replication_slot",
                    "pg_create_logical_replication_slot",
                    "pg_copy_physical_replication_slot",
                    "pg_copy_logical_replication_slot",
                    "pg_replication_origin_session_setup" -> irreversible();
            case "pg_advisory_lock",
                    "pg_advisory_lock_shared",
                    "pg_try_advisory_lock",
                    "pg_try_advisory_lock_shared" -> {
                add(TAKES_LOCK);
                pin(PinCause.SESSION_LOCK);
            }
            case "pg_advisory_unlock", "pg_advisory_unlock_shared", "pg_advisory_unlock_all" ->
                pin(PinCause.SESSION_LOCK);
            case "pg_backend_pid" -> pin(PinCause.SESSION_ID);
            case "nextval", "setval" -> generatesKey();
            case "lastval", "currval" -> readsKey();
            // These run the SQL that they are given as a string.
            case "query_to_xml", "query_to_xml_and_xmlschema", "ts_stat", "ts_rewrite" -> opaque(PinCause.PROCEDURE);
            default -> {
                return false;
            }
        }
        return true;
    }

    private void irreversible() {
        add(IRREVERSIBLE | UNNAMED);
        pin(PinCause.SETTING);
    }

    @Override
    void string() {
        if (lexer.end() - lexer.start() <= LONGEST_TIMESTAMP
                && RELATIVE_TIME.matcher(lexer.text()).find()) {
            add(NEEDS_TRANSACTION);
        }
    }

    @Override
    void endOfStatement() {
        pinIf(createsTemporary, PinCause.TEMPORARY_TABLE);
        setsState |= createsTemporary;
        if (setConfigDepth != NO_CALL || setting != null) {
            changes("all", false);
        }
        createsTemporary = false;
        setConfigDepth = NO_CALL;
        setting = null;
        depth = 0;
    }

    private void pinIf(boolean condition, PinCause cause) {
        if (condition) {
            pin(cause);
        }
    }
}

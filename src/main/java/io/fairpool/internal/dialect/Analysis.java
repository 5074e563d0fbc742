package io.fairpool.internal.dialect;

import static io.fairpool.internal.dialect.Effects.CHANGES_SETTINGS;
import static io.fairpool.internal.dialect.Effects.COMMITS;
import static io.fairpool.internal.dialect.Effects.CONTROLS_TRANSACTION;
import static io.fairpool.internal.dialect.Effects.DEFINES;
import static io.fairpool.internal.dialect.Effects.DOES_WORK;
import static io.fairpool.internal.dialect.Effects.GENERATES_KEY;
import static io.fairpool.internal.dialect.Effects.INSERTS;
import static io.fairpool.internal.dialect.Effects.LOCK_IS_COMPUTED;
import static io.fairpool.internal.dialect.Effects.MAX_NAMES;
import static io.fairpool.internal.dialect.Effects.NEEDS_PRIMARY;
import static io.fairpool.internal.dialect.Effects.NEEDS_TRANSACTION;
import static io.fairpool.internal.dialect.Effects.NOT_JUST_AN_END;
import static io.fairpool.internal.dialect.Effects.OPAQUE;
import static io.fairpool.internal.dialect.Effects.OPENS_TRANSACTION;
import static io.fairpool.internal.dialect.Effects.OWNS_TRANSACTIONS;
import static io.fairpool.internal.dialect.Effects.READS_KEY;
import static io.fairpool.internal.dialect.Effects.READS_OUTCOME;
import static io.fairpool.internal.dialect.Effects.READS_OWN_KEY;
import static io.fairpool.internal.dialect.Effects.READS_SEQUENCE;
import static io.fairpool.internal.dialect.Effects.SETS_STATE;
import static io.fairpool.internal.dialect.Effects.SEVERAL_STATEMENTS;
import static io.fairpool.internal.dialect.Effects.TAKES_LOCK;
import static io.fairpool.internal.dialect.Effects.WRITES;
import static io.fairpool.internal.dialect.Effects.bit;

import io.fairpool.api.PinCause;
import io.fairpool.internal.dialect.Lexer.Token;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a text, which gathers its effects. A statement is judged by its first word, and then each token by its
 * neighbours. This class has the rules that all databases share, and a subclass adds those of its flavour.
 */
abstract class Analysis {
    /** Stands for any string or number, so that no literal is taken for a keyword. */
    static final String LITERAL = "'";

    /** Stands before a quoted name, so that it is not taken for a keyword or a symbol. */
    private static final String QUOTED = "\"";

    private static final int LONGEST_NAME = 200;

    /** What a definition does not do by mentioning it. */
    private static final int ONLY_WHEN_RUN =
            READS_KEY | READS_OWN_KEY | READS_SEQUENCE | READS_OUTCOME | TAKES_LOCK | LOCK_IS_COMPUTED;

    final Lexer lexer;
    private final Flavour flavour;

    /** The statement's first word. */
    String verb = "";

    /** The tokens around the one being judged, in lower case; empty beyond the ends of the text. */
    String beforePrevious = "";

    String previous = "";
    String next = "";

    /** The present statement exists only to leave state. */
    boolean setsState;

    final Set<String> names = new HashSet<>();
    final Set<String> locks = new HashSet<>();
    private final Set<String> functions = new HashSet<>();

    private Token nextToken = Token.END;
    private int tokenStart;
    private int tokenEnd;
    private int flags;
    private @Nullable PinCause pin;
    private int causes;
    private int statements;

    /** The text has generated a key by this point, so a later read of the last key needs no earlier statement. */
    private boolean hasOwnKey;

    private Place place = Place.RUNS;

    /** Whether the tokens being read run now, or are stored for later. */
    private enum Place {
        RUNS,
        DEFINITION,
        /** A table's definition, which may go on to fill the table. */
        TABLE,
        /** A definition's block of statements, which is taken to last to the end of the text. */
        BLOCK
    }

    Analysis(Lexer lexer, Flavour flavour) {
        this.lexer = lexer;
        this.flavour = flavour;
    }

    /** Judges a statement by its first word, which is none of those that all databases share. */
    abstract void verb();

    /** Judges a word, quoted name or symbol after the first. */
    abstract void token(String token);

    /** Judges a name before a parenthesis; false if it is not one of the flavour's special functions. */
    abstract boolean function(String name);

    /** Sees a string, which is the lexer's present token. */
    void string() {}

    void endOfStatement() {}

    final Effects read() {
        advance();
        while (nextToken != Token.END) {
            if (atSemicolon()) {
                advance();
            } else {
                statements++;
                readStatement();
            }
        }
        if (statements != 1) {
            add(NOT_JUST_AN_END | SEVERAL_STATEMENTS | ((flags & CONTROLS_TRANSACTION) != 0 ? OWNS_TRANSACTIONS : 0));
        }
        if (lexer.isObscure()) {
            opaque(PinCause.UNKNOWN_SQL);
        }
        return new Effects(flags, pin, causes, names, functions, locks);
    }

    private void readStatement() {
        while (nextToken == Token.SYMBOL && next.equals("(")) {
            advance();
        }
        verb = next;
        beforePrevious = "";
        previous = verb;
        setsState = false;
        if (place != Place.BLOCK) {
            place = verb.equals("create") || verb.equals("alter") ? Place.DEFINITION : Place.RUNS;
        }
        advance();
        judgeVerb();
        flags |= (flags & WRITES) != 0 || verb.equals("lock") ? NEEDS_PRIMARY : 0;
        while (nextToken != Token.END && !atSemicolon()) {
            String token = next;
            Token kind = nextToken;
            tokenStart = lexer.start();
            tokenEnd = lexer.end();
            advance();
            judge(token, kind);
            beforePrevious = previous;
            previous = token;
        }
        endOfStatement();
        flags |= setsState ? SETS_STATE : DOES_WORK;
        hasOwnKey |= (flags & GENERATES_KEY) != 0;
    }

    private boolean atSemicolon() {
        return nextToken == Token.SYMBOL && next.equals(";");
    }

    private void advance() {
        nextToken = lexer.next();
        if (nextToken == Token.STRING) {
            string();
        }
        next = switch (nextToken) {
            case STRING, NUMBER -> LITERAL;
            case QUOTED -> QUOTED + lexer.text();
            default -> lexer.text();
        };
    }

    /** The token as a name, whether it was quoted or not. */
    static String nameOf(String token) {
        return token.startsWith(QUOTED) ? token.substring(1) : token;
    }

    /** The token being judged as it was typed; empty if it is too long for a name. */
    final String typed() {
        return tokenEnd - tokenStart <= LONGEST_NAME ? lexer.slice(tokenStart, tokenEnd) : "";
    }

    /** The token being judged, if it is a whole argument and a string with nothing to unescape; otherwise null. */
    final @Nullable String plainArgument() {
        String typed = typed();
        return next.equals(",") && typed.matches("'[^'\\\\]*'") ? typed.substring(1, typed.length() - 1) : null;
    }

    /** Whether the token being judged starts the first argument of that function. */
    final boolean isArgumentOf(String function) {
        return previous.equals("(") && nameOf(beforePrevious).equals(function);
    }

    private void judgeVerb() {
        if (!isEnd()) {
            flags |= NOT_JUST_AN_END;
        }
        switch (verb) {
            case "select", "with", "values", "table" -> {}
            case "insert", "merge" -> add(INSERTS);
            case "update", "delete", "truncate", "grant", "revoke" -> add(WRITES);
            case "create", "alter", "drop" -> add(WRITES | DEFINES);
            case "begin", "start" -> add(OPENS_TRANSACTION | CONTROLS_TRANSACTION | OWNS_TRANSACTIONS);
            case "savepoint" -> add(OPENS_TRANSACTION | CONTROLS_TRANSACTION);
            case "commit" -> add(CONTROLS_TRANSACTION | COMMITS);
            case "rollback" -> add(CONTROLS_TRANSACTION);
            case "release", "show", "explain" -> add(NEEDS_TRANSACTION);
            case "call", "do", "{" -> opaque(PinCause.PROCEDURE);
            case "execute" -> opaque(PinCause.PREPARE);
            case "prepare", "deallocate" -> prepares();
            default -> verb();
        }
    }

    private void prepares() {
        if (next.equals("transaction")) {
            add(CONTROLS_TRANSACTION | OWNS_TRANSACTIONS);
        }
        setsState = verb.equals("prepare") && !next.equals("transaction");
        pin(PinCause.PREPARE);
    }

    /** Whether the statement's verb ends a transaction. */
    boolean isEnd() {
        return verb.equals("commit") || verb.equals("rollback");
    }

    private void judge(String token, Token kind) {
        if (isEnd() && !token.equals("work") && !token.equals("transaction")) {
            boolean chains = token.equals("chain");
            add(NOT_JUST_AN_END | (chains ? OPENS_TRANSACTION : 0));
            add(chains || token.equals("prepared") ? OWNS_TRANSACTIONS : 0);
        }
        // INSERT INTO t (a) names a table.
        if ((kind == Token.WORD || kind == Token.QUOTED) && next.equals("(") && !previous.equals("into")) {
            call(nameOf(token), kind == Token.WORD && !previous.equals("."));
        }
        if (kind == Token.WORD || kind == Token.QUOTED) {
            flags |= ReplicaRules.needsPrimary(verb, previous, nameOf(token), next) ? NEEDS_PRIMARY : 0;
        }
        if (kind == Token.WORD) {
            keyword(token);
            place = placeAfter(token);
        }
        token(token);
    }

    private Place placeAfter(String word) {
        return switch (word) {
            case "table", "materialized" -> place == Place.DEFINITION ? Place.TABLE : place;
            case "begin" -> place == Place.DEFINITION ? Place.BLOCK : place;
            case "as", "select", "add", "using" -> place == Place.TABLE ? Place.RUNS : place;
            default -> place;
        };
    }

    private void call(String name, boolean isBareWord) {
        if (function(name) || (isBareWord && PureWords.contains(name, flavour))) {
            return;
        }
        add(NEEDS_TRANSACTION);
        boolean namesOnly = previous.equals("function") || previous.equals("procedure");
        if (!namesOnly && !(isBareWord && PureWords.isStateless(name))) {
            collect(functions, name);
        }
    }

    /** One more than {@link Effects#MAX_NAMES} shows that there are too many. */
    static void collect(Set<String> into, String name) {
        if (into.size() <= MAX_NAMES) {
            into.add(name.length() > 2 * LONGEST_NAME ? name.substring(0, 2 * LONGEST_NAME) : name);
        }
    }

    private void keyword(String word) {
        switch (word) {
            case "insert", "merge" -> add(INSERTS);
            case "delete", "into" -> add(WRITES);
            case "returning" -> hasOwnKey |= (flags & GENERATES_KEY) != 0;
            case "update" -> add(previous.equals("for") || previous.equals("key") ? NEEDS_TRANSACTION : WRITES);
            case "share",
                    "current_timestamp",
                    "current_date",
                    "current_time",
                    "localtimestamp",
                    "localtime",
                    "information_schema" -> add(NEEDS_TRANSACTION);
            default -> {}
        }
    }

    /** Notes effects. Any effect at all makes the text more than a plain read. */
    final void add(int effects) {
        flags |= (place == Place.RUNS ? effects : effects & ~ONLY_WHEN_RUN) | NEEDS_TRANSACTION;
    }

    /** The statement draws from a sequence, or stores a key in another way. */
    final void generatesKey() {
        add(INSERTS);
        hasOwnKey = true;
    }

    final void readsKey() {
        add(hasOwnKey ? READS_OWN_KEY : READS_KEY);
    }

    final void readsOutcome() {
        add(statements > 1 ? 0 : READS_OUTCOME);
    }

    final void pin(PinCause cause) {
        add(cause == PinCause.SETTING ? CHANGES_SETTINGS : 0);
        causes |= bit(cause);
        if (pin == null) {
            pin = cause;
        }
    }

    final void opaque(PinCause cause) {
        add(OPAQUE);
        pin(cause);
    }
}

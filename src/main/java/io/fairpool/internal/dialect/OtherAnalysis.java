package io.fairpool.internal.dialect;

import static io.fairpool.internal.dialect.Effects.CHANGES_SETTINGS;
import static io.fairpool.internal.dialect.Effects.CONTROLS_TRANSACTION;
import static io.fairpool.internal.dialect.Effects.OPENS_TRANSACTION;

import io.fairpool.api.PinCause;

/** The rules for an unknown database. Some, such as SQL Server, need no semicolon between two statements. */
final class OtherAnalysis extends Analysis {
    /** An UPDATE has been read whose own SET is still to come. */
    private boolean awaitsSet;

    OtherAnalysis(Lexer lexer) {
        super(lexer, Flavour.OTHER);
        pin(PinCause.UNKNOWN_SQL);
    }

    @Override
    void verb() {
        setsState =
                verb.equals("use") || (verb.equals("set") && !next.matches("transaction|local|constraints|autocommit"));
        opaque(PinCause.UNKNOWN_SQL);
    }

    @Override
    void token(String token) {
        awaitsSet |= beforePrevious.isEmpty() && verb.equals("update");
        setsState |= (token.startsWith("temp") && token.matches("temp|temporary") && previous.matches("create|local"))
                || (token.equals("session") && verb.equals("alter") && beforePrevious.isEmpty());
        switch (token) {
            case "update" -> awaitsSet = !previous.equals("for");
            case "set" -> {
                if (!awaitsSet) {
                    add(CHANGES_SETTINGS);
                }
                awaitsSet = false;
            }
            case "use", "exec", "execute", "call" -> opaque(PinCause.UNKNOWN_SQL);
            case "session" -> add(previous.equals("alter") ? CHANGES_SETTINGS : 0);
            case "tran", "transaction" -> {
                if (previous.equals("begin")) {
                    add(OPENS_TRANSACTION | CONTROLS_TRANSACTION);
                }
            }
            default -> {}
        }
    }

    @Override
    boolean function(String name) {
        if (name.equals("set_config")) {
            add(CHANGES_SETTINGS); // Many databases speak PostgreSQL's SQL through a driver of their own.
        }
        return true; // No catalog is asked here, and no statement is a plain read anyway.
    }

    @Override
    void endOfStatement() {
        awaitsSet = false;
    }
}

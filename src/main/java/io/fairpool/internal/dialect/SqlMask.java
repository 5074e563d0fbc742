package io.fairpool.internal.dialect;

import io.fairpool.internal.dialect.Lexer.Escapes;
import io.fairpool.internal.dialect.Lexer.Token;
import java.util.regex.Pattern;

/**
 * Makes a statement safe for a log or an error message: its shape, with none of its data. It shows only what every
 * database of the flavour reads as SQL, and stops at the first doubt.
 */
public final class SqlMask {
    private static final String CUT = "...";

    /** Literals and comments shrink, so more is read than is shown, but never more than this many times as much. */
    private static final int READ_AHEAD = 10;

    private static final Pattern JDBC_ESCAPE =
            Pattern.compile("(?i)\\{ ?(?:\\? ?= ?call |call |fn |oj |limit |(?:d|t|ts|escape) ?')");

    private final String sql;
    private final Flavour flavour;
    private final Lexer lexer;
    private final StringBuilder shown = new StringBuilder();
    private int beforeFirstQuote = Integer.MAX_VALUE;
    private boolean strayQuote;
    private boolean inDefinition;

    private SqlMask(String sql, Flavour flavour) {
        this.sql = sql;
        this.flavour = flavour;
        lexer = new Lexer(sql, flavour, Escapes.NOWHERE);
    }

    /**
     * Puts {@code ?} for each string and number, drops comments, and joins the lines. Its cost depends on {@code
     * maxLength}, and not on the length of the statement.
     *
     * @param flavour {@link Flavour#OTHER} if unknown, which also masks names in double quotes
     * @param maxLength the most characters to return, at least 3; a text that was cut ends in {@code ...}
     */
    public static String mask(String sql, Flavour flavour, int maxLength) {
        boolean whole = sql.length() <= READ_AHEAD * maxLength;
        SqlMask mask = new SqlMask(whole ? sql : sql.substring(0, READ_AHEAD * maxLength), flavour);
        boolean complete = mask.read();
        if (mask.strayQuote || (whole && mask.endsInsideAQuote())) {
            // Any of its quotes may be the stray one, after which data would pass for SQL.
            mask.shown.setLength(Math.min(mask.shown.length(), mask.beforeFirstQuote));
        }
        return whole && complete && mask.shown.length() <= maxLength ? mask.shown.toString() : mask.cut(maxLength);
    }

    /** Returns false if it stopped at a doubt. */
    private boolean read() {
        Token previous = Token.END;
        int previousEnd = 0;
        for (Token token = lexer.next(); token != Token.END; token = lexer.next()) {
            boolean adjacent = lexer.start() == previousEnd;
            previousEnd = lexer.end();
            if (!adjacent && !shown.isEmpty()) {
                shown.append(' ');
            }
            boolean quoted = token == Token.STRING || token == Token.QUOTED;
            if (quoted) {
                beforeFirstQuote = Math.min(beforeFirstQuote, shown.length());
            }
            boolean joined = adjacent && token == Token.WORD;
            // As in 'O'Brien', where the application did not escape a quote.
            strayQuote = joined && (previous == Token.STRING || previous == Token.QUOTED);
            if (lexer.isObscure()
                    || lexer.dependsOnEscapes()
                    || lexer.isUnterminated()
                    || strayQuote
                    || mayOpenData(token)) {
                return false;
            }
            boolean mayBeString = flavour != Flavour.POSTGRES && sql.charAt(lexer.start()) == '"';
            if (token == Token.STRING || token == Token.NUMBER || mayBeString) {
                shown.append('?');
            } else if (!joined || previous != Token.NUMBER) { // Not the rest of 0xCAFE.
                for (int i = lexer.start(); i < lexer.end(); i++) {
                    shown.append(printable(sql.charAt(i)));
                }
            }
            previous = token;
        }
        return true;
    }

    private boolean endsInsideAQuote() {
        Token token = lexer.next();
        while (token != Token.END) {
            token = lexer.next();
        }
        return lexer.isUnterminated();
    }

    /** Whether some database may read what follows as a literal, a comment or a password, where the lexer does not. */
    private boolean mayOpenData(Token token) {
        return switch (sql.charAt(lexer.start())) {
            // Dollar quotes differ in their tags, and MySQL has them round a stored program's body.
            case '$' -> flavour != Flavour.POSTGRES;
            // A comment to MySQL's relatives, and a date to Access.
            case '#' -> flavour == Flavour.OTHER;
            // A comment to Informix.
            case '{' ->
                flavour == Flavour.OTHER
                        && !JDBC_ESCAPE
                                .matcher(sql)
                                .region(lexer.start(), sql.length())
                                .lookingAt();
            default -> token == Token.WORD && mayOpenData(lexer.text());
        };
    }

    private boolean mayOpenData(String word) {
        inDefinition |=
                word.equals("create") || word.equals("alter") || word.equals("modify") || word.equals("connect");
        boolean barePassword = word.equals("identified")
                || (flavour == Flavour.OTHER && inDefinition && (word.equals("password") || word.equals("using")));
        return barePassword || word.contains("$$") || !word.codePoints().allMatch(SqlMask::belongsInAName);
    }

    /** The lexer takes all beyond ASCII for letters, even the curly quotes of pasted text. */
    private static boolean belongsInAName(int c) {
        return c < 0x80 || (Character.isUnicodeIdentifierPart(c) && !Character.isIdentifierIgnorable(c));
    }

    private static char printable(char c) {
        return switch (Character.getType(c)) {
            case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR -> ' ';
            default -> c;
        };
    }

    private String cut(int maxLength) {
        int length = Math.min(shown.length(), Math.max(0, maxLength - CUT.length()));
        if (length > 0 && Character.isHighSurrogate(shown.charAt(length - 1))) {
            length--;
        }
        return shown.substring(0, length) + CUT;
    }
}

package io.fairpool.internal.dialect;

/** Cuts SQL into tokens in one pass, and skips space and comments. */
final class Lexer {
    enum Token {
        WORD,
        /** A quoted name. Outside PostgreSQL, one in double quotes may also be a string. */
        QUOTED,
        STRING,
        NUMBER,
        /** Any other single character. */
        SYMBOL,
        END
    }

    /** Where a backslash escapes a quote. That depends on server settings, which the scanner cannot see. */
    enum Escapes {
        NOWHERE,
        IN_SINGLE_QUOTES,
        IN_BOTH_QUOTES
    }

    private final String sql;
    private final Flavour flavour;
    private final Escapes escapes;
    private Token token = Token.END;
    private int start;
    private int at;
    private int bracketEnd;
    private boolean inEscapeString;
    private boolean dependsOnEscapes;
    private boolean unterminated;
    private boolean obscure;

    Lexer(String sql, Flavour flavour, Escapes escapes) {
        this.sql = sql;
        this.flavour = flavour;
        this.escapes = escapes;
    }

    Token next() {
        skipSpaceAndComments();
        start = at;
        token = at < sql.length() ? read(sql.charAt(at)) : Token.END;
        inEscapeString &= token == Token.STRING; // PostgreSQL joins adjacent strings, and the first one sets the rules.
        return token;
    }

    int start() {
        return start;
    }

    int end() {
        return at;
    }

    /**
     * The token without its quotes, and with A to Z in lower case, as servers fold keywords. {@code toLowerCase} would
     * take quadratic time on some other letters.
     */
    String text() {
        boolean quoted = (token == Token.QUOTED || token == Token.STRING) && at - start > 1;
        int from = quoted ? start + 1 : start;
        char[] text = new char[(quoted ? at - 1 : at) - from];
        for (int i = 0; i < text.length; i++) {
            char c = sql.charAt(from + i);
            text[i] = c >= 'A' && c <= 'Z' ? (char) (c | ' ') : c;
        }
        return new String(text);
    }

    String slice(int from, int to) {
        return sql.substring(from, to);
    }

    /** Whether a quote so far would end elsewhere under other {@link Escapes}. */
    boolean dependsOnEscapes() {
        return dependsOnEscapes;
    }

    /** Whether the text ended inside a quote or a comment. */
    boolean isUnterminated() {
        return unterminated;
    }

    /** Whether the text so far has a form that servers read in more than one way. */
    boolean isObscure() {
        return obscure;
    }

    private Token read(char first) {
        // To BigQuery and Spanner, three quotes open a string in which a single one is text.
        obscure |= flavour == Flavour.OTHER && isQuote(first) && peek(1) == first && peek(2) == first;
        if (first == '\'') {
            skipQuoted(inEscapeString || escapes != Escapes.NOWHERE, !inEscapeString);
            return Token.STRING;
        }
        if (first == '"' || (first == '`' && flavour != Flavour.POSTGRES)) {
            boolean mayBeString = first == '"' && flavour != Flavour.POSTGRES;
            skipQuoted(mayBeString && escapes == Escapes.IN_BOTH_QUOTES, mayBeString);
            if (first == '`' && flavour == Flavour.OTHER) {
                noteDisputed(start + 1, at - 1);
            }
            return Token.QUOTED;
        }
        if (first == '[' && flavour != Flavour.POSTGRES && at >= bracketEnd) {
            noteBrackets();
        }
        if (first == '$' && flavour != Flavour.MYSQL) {
            return readDollar();
        }
        if (isDigit(first)) {
            skipNumber();
            return Token.NUMBER;
        }
        if (isLetter(first) || first == '$') {
            return readWord();
        }
        at++;
        return Token.SYMBOL;
    }

    private Token readWord() {
        do {
            at++;
        } while (isLetter(peek(0)) || isDigit(peek(0)) || peek(0) == '$');
        if (flavour == Flavour.POSTGRES && peek(0) == '\'' && is("e")) {
            inEscapeString = true;
            start = at;
            return read('\'');
        }
        // U&"..." can spell any name in escapes, and Oracle's q'[...]' can hold a bare quote.
        obscure |= peek(0) == '&' && peek(1) == '"' && is("u");
        obscure |= flavour != Flavour.POSTGRES && peek(0) == '\'' && (is("q") || is("nq"));
        return Token.WORD;
    }

    /** Brackets hold a subscript, or else a name, in which {@code ]]} is a bracket. MariaDB has a mode for those. */
    private void noteBrackets() {
        int close = sql.indexOf(']', at);
        while (close >= 0 && sql.startsWith("]]", close)) {
            close = sql.indexOf(']', close + 2);
        }
        bracketEnd = close < 0 ? sql.length() : close;
        noteDisputed(at + 1, bracketEnd);
    }

    /**
     * For the inside of a quote or comment that only some databases have. The others read it as SQL, and reach its end
     * in step with this lexer unless something in it opens a quote or comment of theirs.
     */
    private void noteDisputed(int from, int to) {
        for (int i = from; i < to && !obscure; i++) {
            char c = sql.charAt(i);
            obscure = isQuote(c)
                    || "[{#\\".indexOf(c) >= 0
                    || (c == '$' && !isLetter(sql.charAt(i - 1)))
                    || sql.startsWith("--", i)
                    || sql.startsWith("/*", i)
                    || sql.startsWith("//", i);
        }
    }

    private boolean is(String word) {
        return at - start == word.length() && sql.regionMatches(true, start, word, 0, word.length());
    }

    /** Stops before letters, because servers read {@code 1.0FOR UPDATE} as three tokens. */
    private void skipNumber() {
        while (isDigit(peek(0)) || peek(0) == '.' || ((peek(0) | ' ') == 'e' && isDigit(peek(1)))) {
            at++;
        }
    }

    private void skipQuoted(boolean backslashEscapes, boolean serverDecides) {
        char quote = sql.charAt(at++);
        while (at < sql.length()) {
            char next = sql.charAt(at++);
            if (next == '\\' && (peek(0) == quote || peek(0) == '\\')) {
                dependsOnEscapes |= serverDecides && peek(0) == quote;
                if (backslashEscapes || peek(0) == '\\') {
                    at++;
                }
            } else if (next == quote) {
                if (peek(0) != quote) {
                    return;
                }
                at++;
            }
        }
        unterminated = true;
    }

    private Token readDollar() {
        int length = 1;
        while (isLetter(peek(length)) || (length > 1 && isDigit(peek(length)))) {
            length++;
        }
        if (peek(length) != '$') {
            at++;
            return Token.SYMBOL;
        }
        // A tag holds no dollar sign, so a failed comparison ends by the next one and the search stays linear.
        int close = sql.indexOf('$', at + length + 1);
        while (close >= 0 && !sql.regionMatches(close, sql, at, length + 1)) {
            close = sql.indexOf('$', close + 1);
        }
        unterminated |= close < 0;
        if (flavour == Flavour.OTHER) {
            noteDisputed(at + length + 1, close);
        }
        at = close < 0 ? sql.length() : close + length + 1;
        return Token.STRING;
    }

    private void skipSpaceAndComments() {
        while (at < sql.length()) {
            char next = sql.charAt(at);
            if (next <= ' ') {
                at++;
            } else if (next == '/' && peek(1) == '*') {
                skipBlockComment();
            } else if (opensLineComment(next)) {
                skipLine();
            } else {
                return;
            }
        }
    }

    private boolean opensLineComment(char first) {
        return switch (first) {
            case '-' -> peek(1) == '-' && (flavour != Flavour.MYSQL || peek(2) <= ' ' || peek(2) == '\u007f');
            // Elsewhere than on MySQL, #name is a temporary table.
            case '#' ->
                flavour == Flavour.MYSQL || (flavour == Flavour.OTHER && (token == Token.END || peek(1) <= ' '));
            case '/' -> flavour == Flavour.OTHER && peek(1) == '/';
            default -> false;
        };
    }

    private void skipLine() {
        int from = at + (peek(0) == '#' ? 1 : 2);
        boolean commentEverywhere = peek(0) == '-' && peek(2) <= ' ';
        while (at < sql.length() && peek(0) != '\n' && (peek(0) != '\r' || flavour != Flavour.POSTGRES)) {
            char c = sql.charAt(at++);
            // Databases differ on whether these end a line.
            obscure |= flavour == Flavour.OTHER
                    && (c == '\r' ? peek(0) != '\n' : c == '\u0085' || c == '\u2028' || c == '\u2029');
        }
        if (flavour == Flavour.OTHER && !commentEverywhere) {
            noteDisputed(from, at);
        }
    }

    private void skipBlockComment() {
        at += 2;
        if (flavour != Flavour.POSTGRES && (peek(0) == '!' || (peek(0) == 'M' && peek(1) == '!'))) {
            obscure = true; // MySQL runs what follows, or skips it, depending on its version.
            return;
        }
        int depth = 1;
        while (depth > 0 && at < sql.length()) {
            if (peek(0) == '*' && peek(1) == '/') {
                depth--;
                at += 2;
            } else if (peek(0) == '/' && peek(1) == '*' && flavour != Flavour.MYSQL) {
                obscure |= flavour == Flavour.OTHER; // Only some databases nest comments.
                depth++;
                at += 2;
            } else {
                at++;
            }
        }
        unterminated |= depth > 0;
    }

    private char peek(int ahead) {
        return at + ahead < sql.length() ? sql.charAt(at + ahead) : '\0';
    }

    private static boolean isQuote(char c) {
        return c == '\'' || c == '"' || c == '`';
    }

    private static boolean isLetter(char c) {
        return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || c >= 0x80;
    }

    private static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }
}

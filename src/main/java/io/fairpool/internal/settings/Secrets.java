package io.fairpool.internal.settings;

import io.fairpool.api.Credentials;
import io.fairpool.internal.runtime.Text;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The secrets that a pool was given, and their removal from text and errors. Immutable.
 *
 * <p>A secret is hidden wherever it stands and in any case, since drivers fold the case of what they quote. The one
 * exception is a short plain word or number inside a longer one: hiding the password "postgres" in "postgresql" would
 * spoil the message and give the password away.
 */
public final class Secrets {
    public static final Secrets NONE = new Secrets(Set.of());

    private static final String MASK = "***";
    private static final int LONGEST_PLAIN_WORD = 8;
    private static final int LONGEST_QUOTE = 80;

    /** LOGDATA is Teradata's, and dbCryptConfig is Firebird's. */
    private static final Pattern SECRET_KEY = Pattern.compile("passw|pwd|passphrase|passcode|secret|privatekey"
            + "|(pass|token|key|credentials?|jwt|authorization|logdata|cryptconfig)\\d*$|^(pin|otp|sig)$");

    /** Such a key says where a secret is kept or how it is read, as secretsManagerRegion does. */
    private static final Pattern ABOUT_A_SECRET =
            Pattern.compile("(region|endpoint|encoding|provider|callback|class|timeout)$");

    private final Set<String> values;

    private Secrets(Set<String> values) {
        this.values = values;
    }

    public static Secrets of(@Nullable String url, Map<String, ?> driverProperties) {
        return NONE.and("url", url).and("driverProperties", driverProperties);
    }

    /** These secrets and the password of credentials, such as a provider's. */
    public Secrets and(Credentials credentials) {
        return and("credentials", credentials);
    }

    /** These secrets and any that a key and its value hold. */
    public Secrets and(String key, @Nullable Object value) {
        Set<String> all = new HashSet<>(values);
        collect(key, value, all);
        all.removeIf(String::isBlank);
        return all.size() == values.size() ? this : new Secrets(Set.copyOf(all));
    }

    /** The text with each secret masked. */
    public String redact(String text) {
        // Mark every match before masking any, so that no part of two overlapping secrets stays visible.
        BitSet hidden = new BitSet();
        for (String secret : values) {
            for (int at = 0; at + secret.length() <= text.length(); at++) {
                if (text.regionMatches(true, at, secret, 0, secret.length()) && !isInsideWord(text, at, secret)) {
                    hidden.set(at, at + secret.length());
                }
            }
        }
        if (hidden.isEmpty()) {
            return text;
        }
        StringBuilder redacted = new StringBuilder();
        int shown = 0;
        for (int at = hidden.nextSetBit(0); at >= 0; at = hidden.nextSetBit(shown)) {
            redacted.append(text, shown, at).append(MASK);
            shown = hidden.nextClearBit(at);
        }
        return redacted.append(text, shown, text.length()).toString();
    }

    /** The error itself if neither it nor any error linked to it quotes a secret, and otherwise a redacted copy. */
    public SQLException redact(SQLException error) {
        return isEmpty() ? error : RedactedErrors.redact(error, this);
    }

    /** Whatever a driver or a provider threw, as an {@code SQLException} that shows none of these secrets. */
    public SQLException presentable(Throwable thrown) {
        return redact(thrown instanceof SQLException sql ? sql : new SQLException(thrown.toString(), "08001", thrown));
    }

    @Override
    public String toString() {
        return "Secrets[" + MASK + "]";
    }

    public boolean isEmpty() {
        return values.isEmpty();
    }

    /** Quotes a user's text for an error message: on one line, short, and with every secret in it masked. */
    public String quote(String text) {
        String shown = and("", text).redact(Text.trim(text)).replaceAll("\\p{Cntrl}", " ");
        return '"' + (shown.length() > LONGEST_QUOTE ? shown.substring(0, LONGEST_QUOTE) + "..." : shown) + '"';
    }

    public static boolean isSecretKey(String key) {
        String folded = Text.fold(key);
        return (SECRET_KEY.matcher(folded).find()
                        && !ABOUT_A_SECRET.matcher(folded).find())
                || isMisspeltPassword(folded);
    }

    private static boolean isMisspeltPassword(String key) {
        return Math.abs(key.length() - "password".length()) <= 2 && Text.distance(key, "password") <= 2;
    }

    private static void collect(String key, @Nullable Object value, Set<String> found) {
        if (value instanceof Credentials credentials) {
            if (credentials.password() != null) {
                found.add(credentials.password());
            }
        } else if (value instanceof Map<?, ?> map) {
            map.forEach((name, item) -> collect(String.valueOf(name), item, found));
        } else if (value instanceof Collection<?> items) {
            items.forEach(item -> collect(key, item, found));
        } else if (value instanceof char[] chars) {
            collect(key, new String(chars), found);
        } else if (value instanceof CharSequence || value instanceof Number) {
            String text = value.toString();
            if (isSecretKey(key) && !isSwitch(text)) {
                found.add(text);
            }
            UrlSecrets.collect(text, found);
        }
    }

    /** Whether the value is true or false, which is no secret even under a key such as allowCleartextPasswords. */
    static boolean isSwitch(String value) {
        return value.equalsIgnoreCase("true") || value.equalsIgnoreCase("false");
    }

    private static boolean isInsideWord(String text, int start, String secret) {
        boolean letters = secret.chars().allMatch(Character::isLetter);
        if (secret.length() > LONGEST_PLAIN_WORD || !(letters || secret.chars().allMatch(Character::isDigit))) {
            return false;
        }
        boolean afterEscape = start >= 3 && text.charAt(start - 3) == '%';
        return (!afterEscape && continuesWord(text, start - 1, letters))
                || continuesWord(text, start + secret.length(), letters);
    }

    private static boolean continuesWord(String text, int at, boolean letters) {
        if (at < 0 || at >= text.length()) {
            return false;
        }
        char next = text.charAt(at);
        return letters ? Character.isLetter(next) || next == '_' : Character.isDigit(next);
    }
}

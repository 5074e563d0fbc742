package io.fairpool.internal.settings;

import io.fairpool.internal.runtime.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits settings given as one string: {@code maxSize=20; initSql='SET a = 1; SET b = ''x'''}. It needs no backslash,
 * double quote or comma, which annotations and containers give meanings of their own. Errors give an entry's
 * number and not its text, which may be the tail of an unquoted password.
 */
final class SettingsString {
    private static final Pattern ENTRY = Pattern.compile("(?<key>[^=;\\r\\n]*+)"
            + "(?:=(?:\\h*+'(?<quoted>(?:[^']++|'')*+)'\\h*+|(?<plain>[^;\\r\\n]*+)))?(?:[;\\r\\n]|\\z)");
    private static final String QUOTE = "put a value that holds a semicolon in single quotes";

    private SettingsString() {}

    static List<Map.Entry<String, Object>> split(String text, Mistakes mistakes) {
        List<Map.Entry<String, Object>> entries = new ArrayList<>();
        boolean afterSecret = false;
        int number = 0;
        for (Matcher entry = ENTRY.matcher(text); entry.find(); ) {
            String key = Text.trim(entry.group("key"));
            String quoted = entry.group("quoted");
            String plain = entry.group("plain");
            if (key.isEmpty() && quoted == null && plain == null) {
                continue;
            }
            String where = "entry " + ++number + " of settings";
            Limits.checkKeyCount(number, "entries in settings");
            Limits.checkKey(key);
            if (quoted == null && plain == null) {
                mistakes.add(where + " is not key=value; " + QUOTE);
            } else if (afterSecret && !Keys.isKnown(key)) {
                mistakes.add(where + " is not a setting, and could be part of the secret before it; " + QUOTE);
            } else if (quoted != null) {
                entries.add(Map.entry(key, quoted.replace("''", "'")));
                afterSecret = false;
            } else {
                boolean secret = Secrets.isSecretKey(key);
                if (Text.trim(plain).startsWith("'")) {
                    mistakes.add(where + " must end with its closing quote; write a quote inside it twice");
                } else if (secret && !plain.equals(Text.trim(plain))) {
                    mistakes.add(
                            where + " is a secret with space around it; remove the space, or keep it in single quotes");
                } else {
                    entries.add(Map.entry(key, plain));
                }
                afterSecret = secret || !Secrets.of(plain, Map.of()).isEmpty();
            }
        }
        return entries;
    }
}

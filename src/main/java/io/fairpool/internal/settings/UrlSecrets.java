package io.fairpool.internal.settings;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the secrets in a text that may be a URL, in each spelling that a driver might quote. Each candidate costs a pass
 * over the text, so their number is capped, and a text that has more is secret as a whole.
 */
final class UrlSecrets {
    private static final int MAX_CANDIDATES = 32;
    private static final int LONGEST_LIKELY_SECRET = 100;

    private static final Pattern KEY = Pattern.compile("(?<![\\w.-])([\\w.-]++)\\h*+=");

    /** SQL Server's braces, and quotes, let a value hold the separator. */
    private static final Pattern WRAPPED = Pattern.compile("\\h*(?:\\{((?:[^}]++|}})*+)}|\"([^\"]*)\"|'([^']*)')");

    /**
     * What stands before the password in {@code //user:password@host}, also for a later host of a list, and in Oracle's
     * {@code user/password@host}. Digits are a port, not a password, if a parameter or another host's colon comes
     * before the next {@code @}.
     */
    private static final Pattern USER_INFO = Pattern.compile("(?i)(?://|,)[^/:?;,\\[(]*+:"
            + "(?!\\d++(?:,[^@:]{0,255}+:|[/?;,][^@=]{0,255}+=))"
            + "|:oracle:\\w++:[^/@]{1,255}+/");

    private final String url;
    private final Set<String> found = new HashSet<>();
    private int candidates;

    private UrlSecrets(String url) {
        this.url = url;
    }

    static void collect(String url, Set<String> found) {
        UrlSecrets search = new UrlSecrets(url);
        search.collectParameters();
        search.collectUserInfo();
        if (search.candidates > MAX_CANDIDATES) {
            search.found.removeIf(secret -> secret.length() > LONGEST_LIKELY_SECRET);
            found.add(url);
        }
        found.addAll(search.found);
    }

    private void collectParameters() {
        for (Matcher key = KEY.matcher(url); key.find(); ) {
            if (Secrets.isSecretKey(key.group(1))) {
                if (++candidates > MAX_CANDIDATES) {
                    return;
                }
                collectValue(url.substring(key.end()), endOfValue(key.start()));
            }
        }
    }

    /** What comes before the key tells the URL's syntax, and so the pattern that ends the value. */
    private String endOfValue(int keyStart) {
        String before = url.substring(0, keyStart).stripTrailing();
        return switch (before.isEmpty() ? ';' : before.charAt(before.length() - 1)) {
            case '?', '&' -> "&";
            case '(', ',', '/' -> "[,)]";
            default -> ";";
        };
    }

    private void collectValue(String rest, String end) {
        String value = rest.split(end, 2)[0];
        if (!Secrets.isSwitch(value)) {
            addSpellings(value);
        }
        if (value.endsWith("\\")) {
            // To H2 a backslash escapes the separator, and the value goes on.
            String escaped = rest.split("(?<!\\\\)" + end, 2)[0];
            found.add(escaped);
            found.add(escaped.replaceAll("\\\\(.)", "$1"));
        }
        Matcher wrapped = WRAPPED.matcher(rest);
        if (wrapped.lookingAt()) {
            String whole = wrapped.group().strip();
            String inside = whole.substring(1, whole.length() - 1);
            found.add(whole);
            found.add(inside);
            found.add(inside.replace("}}", "}"));
        }
    }

    private void collectUserInfo() {
        Matcher user = USER_INFO.matcher(url).region(0, url.lastIndexOf('@') + 1);
        while (user.find()) {
            // A password may itself hold an @, so each one may be its end.
            for (int at = url.indexOf('@', user.end()); at >= 0; at = url.indexOf('@', at + 1)) {
                if (++candidates > MAX_CANDIDATES) {
                    return;
                }
                String password = url.substring(user.end(), at);
                addSpellings(password);
                found.add(password.replaceAll("^\"|\"$", ""));
            }
        }
    }

    private void addSpellings(String raw) {
        found.add(raw);
        found.add(raw.strip());
        try {
            found.add(URLDecoder.decode(raw, StandardCharsets.UTF_8));
            found.add(URLDecoder.decode(raw.replace("+", "%2B"), StandardCharsets.UTF_8));
        } catch (IllegalArgumentException notEncoded) {
            // A bare percent sign: the raw form is the only one.
        }
    }
}

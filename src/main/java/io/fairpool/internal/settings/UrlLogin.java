package io.fairpool.internal.settings;

import io.fairpool.api.Credentials;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The URL and properties for one login with given credentials. Many drivers let a user or password in the URL
 * override the properties, so one that differs from the given value is removed from the URL. If the given value is null
 * or empty, as frameworks pass an absent one, the URL's stays.
 */
public final class UrlLogin {
    private static final String USER = "user";
    private static final String PASSWORD = "password";

    /** Where {@code //user:password@host} can stand, once for each host of a list. */
    private static final Pattern HOSTS = Pattern.compile("[\\w:+.-]++//(.*?)(?:[/?#]|;[^;=@]*+=|$)");

    private static final Pattern USER_INFO = Pattern.compile("(?<=[/,\\[])([^,@:()\\[\\]=]*+)(?::([^,]*))?@");
    private static final Pattern ORACLE_USER_INFO =
            Pattern.compile("(?<=:oracle:\\w{1,8}:)([^/@]*+)/(\"[^\"]*+\"|[^@]*+)(?=@)");

    /** Each syntax has its own separator, and the others' may be part of a value. */
    private static final Pattern KEY = Pattern.compile("([?&;:(,/])\\h*+([\\w.-]++)\\h*+=");

    private static final Pattern QUERY_VALUE = Pattern.compile("[^&]*+(&?)");
    private static final Pattern LIST_VALUE = Pattern.compile("[^,()?]*+(,?)");
    private static final Pattern BRACED_VALUE = Pattern.compile("(?:\\h*+\\{(?:[^}]++|}})*+})?[^;]*+(;?)");
    private static final Pattern ESCAPED_VALUE = Pattern.compile("(?:[^;\\\\]++|\\\\.?)*+(;?)");

    private final Credentials given;
    private final StringBuilder url;
    private final Map<String, String> properties = new HashMap<>();

    private UrlLogin(String url, Credentials given) {
        this.url = new StringBuilder(url);
        this.given = given;
        if (given.username() != null) {
            properties.put(USER, given.username());
        }
        if (given.password() != null) {
            properties.put(PASSWORD, given.password());
        }
    }

    /** Throws if the URL's hosts need different users or passwords beside those given. */
    public static UrlLogin of(String url, Credentials given) throws SQLException {
        UrlLogin login = new UrlLogin(url, given);
        login.removeParameters(login.removeUserInfo());
        return login;
    }

    public String url() {
        return url.toString();
    }

    /** {@code user} and {@code password} where they are known, and any other name that the URL had for them. */
    public Map<String, String> properties() {
        return properties;
    }

    /** Returns where the search for parameters can begin. */
    private int removeUserInfo() throws SQLException {
        String original = url.toString();
        Matcher hosts = HOSTS.matcher(original);
        boolean oracle = !hosts.lookingAt();
        Matcher info = oracle
                ? ORACLE_USER_INFO.matcher(original)
                : USER_INFO
                        .matcher(original)
                        .region(hosts.start(1), hosts.end(1))
                        .useTransparentBounds(true);
        int end = 0;
        while (info.find()) {
            int removed = original.length() - url.length();
            if (differs(info.group(1), given.username()) || differs(info.group(2), given.password())) {
                url.delete(info.start() - removed, info.end() - removed);
                keep(USER, info.group(1), given.username(), oracle);
                keep(PASSWORD, info.group(2), given.password(), oracle);
            }
            end = info.end() - (original.length() - url.length());
        }
        return end;
    }

    /** A user and a password leave the URL together, so the one that was not given becomes a property. */
    private void keep(String key, @Nullable String inUrl, @Nullable String givenValue, boolean oracle)
            throws SQLException {
        if (inUrl == null || inUrl.isEmpty() || !isAbsent(givenValue)) {
            return;
        }
        String value = oracle ? inUrl : decode(inUrl);
        String earlier = properties.put(key, value);
        if (!isAbsent(earlier) && !value.equals(earlier)) {
            throw new SQLNonTransientConnectionException(
                    "The url has a different " + key + " for each host. Give the pool both a username and a password,"
                            + " or neither",
                    "08001");
        }
    }

    private void removeParameters(int from) {
        int at = from;
        for (Matcher key = KEY.matcher(url); key.find(at); ) {
            int opener = key.start();
            at = key.end();
            Pattern syntax = valueSyntax(url.charAt(opener));
            Matcher value = syntax == null ? null : syntax.matcher(url).region(at, url.length());
            if (value == null || !value.lookingAt()) {
                continue;
            }
            String name = key.group(2);
            String wanted = givenAs(name);
            at = value.start(1);
            if (wanted != null && differs(url.substring(key.end(), at), wanted)) {
                if (!name.equalsIgnoreCase(USER) && !name.equalsIgnoreCase(PASSWORD)) {
                    properties.put(name, wanted);
                }
                remove(opener, value.end(), value.end() > at);
                at = Math.min(opener, url.length());
            }
        }
    }

    /** Null if that character opens no parameter in this kind of URL, as in a file's path. */
    private @Nullable Pattern valueSyntax(char opener) {
        return switch (opener) {
            case '?', '&' -> QUERY_VALUE;
            case ';' -> url.indexOf(":h2:") >= 0 ? ESCAPED_VALUE : BRACED_VALUE;
            case ':' -> url.indexOf("://") >= 0 ? BRACED_VALUE : null;
            case '/' -> url.indexOf(":teradata:") >= 0 ? LIST_VALUE : null;
            default -> LIST_VALUE;
        };
    }

    /** Removes a parameter. Its leading delimiter stays if another parameter follows, or as Db2's final semicolon. */
    private void remove(int opener, int end, boolean endsInSeparator) {
        char first = url.charAt(opener);
        boolean inOwnParentheses = first == '(' && end < url.length() && url.charAt(end) == ')';
        boolean keepsOpener = endsInSeparator && (end < url.length() || first == ';');
        url.delete(keepsOpener ? opener + 1 : opener, inOwnParentheses ? end + 1 : end);
    }

    private @Nullable String givenAs(String parameter) {
        return switch (parameter.toLowerCase(Locale.ROOT)) {
            case USER, "username", "uid" -> given.username();
            case PASSWORD, "pwd" -> given.password();
            default -> null;
        };
    }

    /** Equal texts may still differ once the driver has undone the URL's escapes. */
    private static boolean differs(@Nullable String inUrl, @Nullable String givenValue) {
        return inUrl != null
                && !isAbsent(givenValue)
                && (!inUrl.equals(givenValue) || inUrl.chars().anyMatch(c -> "%+{\\".indexOf(c) >= 0));
    }

    private static boolean isAbsent(@Nullable String value) {
        return value == null || value.isEmpty();
    }

    private static String decode(String text) {
        try {
            return URLDecoder.decode(text, StandardCharsets.UTF_8);
        } catch (IllegalArgumentException notEncoded) {
            return text;
        }
    }
}

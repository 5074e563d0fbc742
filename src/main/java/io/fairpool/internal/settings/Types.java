package io.fairpool.internal.settings;

import io.fairpool.internal.runtime.Text;
import io.fairpool.internal.settings.Type.InvalidValue;
import java.math.BigDecimal;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The types of the settings. */
final class Types {
    private static final Pattern ERROR_CODE = Pattern.compile("[0-9A-Z]{5}|-?\\d{1,10}");
    private static final Pattern CLASS = Pattern.compile("[\\p{javaJavaIdentifierPart}.]+");
    private static final Pattern BETWEEN_URLS = Pattern.compile("[\\h\\v]*+[,;][\\h\\v]*+(?=jdbc:)|[\\h\\v]++|,$");
    private static final Duration ONE_MILLISECOND = Duration.ofMillis(1);

    private static final Map<String, Integer> ISOLATION_LEVELS = Map.of(
            "TRANSACTION_NONE", Connection.TRANSACTION_NONE,
            "TRANSACTION_READ_UNCOMMITTED", Connection.TRANSACTION_READ_UNCOMMITTED,
            "TRANSACTION_READ_COMMITTED", Connection.TRANSACTION_READ_COMMITTED,
            "TRANSACTION_REPEATABLE_READ", Connection.TRANSACTION_REPEATABLE_READ,
            "TRANSACTION_SERIALIZABLE", Connection.TRANSACTION_SERIALIZABLE,
            "TRANSACTION_SQL_SERVER_SNAPSHOT_ISOLATION_LEVEL", 4096);

    static final Type<String> TEXT = Type.confidential("text", value -> emptyToNull(text(value)));

    /** Not every driver's URL starts with jdbc:, but none starts with a quote. */
    static final Type<String> URL = TEXT.where("a JDBC URL", url -> !Text.startsWithQuote(url));

    static final Type<List<String>> URLS =
            Type.confidential("a list of JDBC URLs, as text with white space between them", Types::urls);

    /** Unlike other text it may be empty, as H2's default user is. */
    static final Type<String> USERNAME = Type.confidential("text", Types::text);

    static final Type<String> PASSWORD = Type.confidential("text", Types::verbatim);

    static final Type<String> CLASS_NAME = Type.of("a class name", Types::className);

    static final Type<Boolean> BOOLEAN = Type.of("true or false", value -> switch (Text.fold(text(value))) {
        case "true", "yes", "on" -> true;
        case "false", "no", "off" -> false;
        default ->
            switch (text(value)) {
                case "1" -> true;
                case "0" -> false;
                default -> throw new InvalidValue();
            };
    });

    static final Type<Duration> ANY_DURATION = Type.of("a duration", Types::duration);

    static final Type<Duration> DURATION = ANY_DURATION.where("a duration of 0 or more", d -> !d.isNegative());

    static final Type<Duration> POSITIVE_DURATION =
            ANY_DURATION.where("a duration above 0", d -> !d.isNegative() && !d.isZero());

    /** JDBC takes a network timeout as an int of milliseconds. */
    static final Type<Duration> JDBC_MILLISECONDS = ANY_DURATION.where(
            "whole milliseconds from 0 to 24 days", d -> isWithinDays(d, 24) && d.toNanosPart() % 1_000_000 == 0);

    /** JDBC takes a query timeout as an int of seconds, which some drivers turn into an int of milliseconds. */
    static final Type<Duration> JDBC_SECONDS = ANY_DURATION.where(
            "whole seconds from 0 to 24 days, such as 30s", d -> isWithinDays(d, 24) && d.toNanosPart() == 0);

    /** HikariCP starts without a connection at 0 and below, and makes one attempt at 1. */
    static final Type<Duration> HIKARI_START_TIMEOUT = ANY_DURATION.then(
            "a duration",
            d -> d.isNegative() || d.isZero()
                    ? ONE_MILLISECOND.negated()
                    : d.equals(ONE_MILLISECOND) ? Duration.ZERO : d);

    static final Type<Integer> COUNT_OR_UNLIMITED = Type.<Integer>of(
                    "", value -> Text.fold(text(value)).equals("unlimited") ? Integer.MAX_VALUE : integer(value))
            .where("a whole number of 0 or more, or unlimited", n -> n >= 0);

    static final Type<Integer> ISOLATION = Type.of(
            "read-uncommitted (1), read-committed (2), repeatable-read (4) or serializable (8)", Types::isolation);

    static final Type<Set<String>> ERROR_CODES = Type.of(
                    "a list of five-character SQLStates and whole-number vendor codes", Types::errorCodes)
            .limitedTo(Limits.VALUE_LENGTH);

    static final Type<Set<String>> FUNCTION_NAMES = Type.of(
                    "a list of function names without a schema, in which * stands for any text", Types::functionNames)
            .limitedTo(Limits.VALUE_LENGTH);

    static final Type<Map<String, Object>> PROPERTIES =
            Type.confidential("a Map or Properties; as text, write each as driver.<name>=<value>", Types::properties);

    private Types() {}

    static Type<Integer> integer(int min, int max) {
        return Type.<Integer>of("", Types::integer)
                .where("a whole number from " + min + " to " + max, n -> n >= min && n <= max);
    }

    static <E extends Enum<E>> Type<E> oneOf(Class<E> type) {
        E[] constants = type.getEnumConstants();
        String names = Arrays.stream(constants)
                .map(constant -> constant.name().toLowerCase(Locale.ROOT))
                .collect(Collectors.joining(", "));
        return Type.of(
                "one of " + names,
                value -> Arrays.stream(constants)
                        .filter(constant -> Text.fold(constant.name()).equals(Text.fold(text(value))))
                        .findFirst()
                        .orElseThrow(InvalidValue::new));
    }

    /** An object that text cannot stand for. */
    static <T> Type<T> object(Class<T> type, String advice) {
        return Type.confidential("a " + type.getName() + " object (" + advice + ")", value -> {
            if (!type.isInstance(value)) {
                throw new InvalidValue();
            }
            return type.cast(value);
        });
    }

    /** An object, or the name of a class to make one from. */
    static <T> Type<T> implementation(Class<T> type) {
        return Type.of("an " + type.getName() + " or the name of a class that implements it", value -> {
            if (type.isInstance(value)) {
                return type.cast(value);
            }
            String name = className(value);
            return name == null ? null : instantiate(name, type);
        });
    }

    static @Nullable String isolationName(@Nullable Integer level) {
        return ISOLATION_LEVELS.entrySet().stream()
                .filter(entry -> entry.getValue().equals(level))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null);
    }

    /** All that a Properties holds, its defaults and its object values included, in the order of the keys. */
    static Map<String, Object> entries(Properties properties) {
        Limits.checkKeyCount(properties.size(), "keys");
        Map<String, Object> entries = new TreeMap<>();
        properties.stringPropertyNames().forEach(key -> entries.put(key, properties.getProperty(key)));
        properties.forEach((key, value) -> entries.put(key.toString(), value));
        if (properties.keySet().stream().allMatch(String.class::isInstance)) {
            for (Object key : Collections.list(properties.propertyNames())) {
                if (!entries.containsKey(key.toString())) {
                    throw new IllegalArgumentException(key
                            + " is an object among the defaults of a Properties, where it cannot be read:"
                            + " put it in the Properties itself");
                }
            }
        }
        return entries;
    }

    private static String verbatim(Object value) {
        if (value instanceof char[] chars) {
            return new String(chars);
        }
        // YAML and JSON readers hand over numbers and booleans where text was meant.
        if (value instanceof CharSequence
                || value instanceof Number
                || value instanceof Boolean
                || value instanceof Enum<?>) {
            return value.toString();
        }
        throw new InvalidValue();
    }

    private static String text(Object value) {
        return Text.trim(verbatim(value));
    }

    private static @Nullable String emptyToNull(String text) {
        return text.isEmpty() ? null : text;
    }

    private static @Nullable String className(Object value) {
        String name = value instanceof Class<?> type ? type.getName() : emptyToNull(text(value));
        if (name != null && !CLASS.matcher(name).matches()) {
            throw new InvalidValue();
        }
        return name;
    }

    private static long wholeNumber(Object value) {
        try {
            return value instanceof Number
                    ? new BigDecimal(value.toString()).longValueExact()
                    : Long.parseLong(text(value));
        } catch (NumberFormatException | ArithmeticException e) {
            throw new InvalidValue();
        }
    }

    private static Integer integer(Object value) {
        long number = wholeNumber(value);
        if (number != (int) number) {
            throw new InvalidValue();
        }
        return (int) number;
    }

    private static Duration duration(Object value) {
        if (value instanceof Duration duration) {
            return duration;
        }
        return value instanceof Number ? Duration.ofMillis(wholeNumber(value)) : Durations.parse(text(value));
    }

    private static boolean isWithinDays(Duration duration, int days) {
        return !duration.isNegative() && duration.compareTo(Duration.ofDays(days)) <= 0;
    }

    private static @Nullable Integer isolation(Object value) {
        String text = text(value);
        if (text.isEmpty()) {
            return null;
        }
        for (Map.Entry<String, Integer> level : ISOLATION_LEVELS.entrySet()) {
            String name = Text.fold(level.getKey());
            if (name.equals(Text.fold(text))
                    || name.equals("transaction" + Text.fold(text))
                    || text.equals(level.getValue().toString())) {
                return level.getValue();
            }
        }
        throw new InvalidValue();
    }

    /** The items of a collection, or of a text with commas, semicolons or space between them. */
    private static List<String> items(Object value) {
        String list = value instanceof Collection<?> items
                ? items.stream().map(String::valueOf).collect(Collectors.joining(","))
                : text(value);
        return Pattern.compile("[,;\\h\\v]+")
                .splitAsStream(list)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** A comma or a semicolon separates URLs only where the next one starts. */
    private static List<String> urls(Object value) {
        List<String> urls = new ArrayList<>();
        Collection<?> texts = value instanceof Collection<?> items ? items : List.of(value);
        for (Object item : texts) {
            String text = item == null ? "" : text(item);
            Limits.checkLength("replicaUrls", text, Limits.VALUE_LENGTH);
            if (text.isEmpty() && value instanceof Collection<?>) {
                throw new InvalidValue("number " + (urls.size() + 1) + " is blank");
            }
            for (String url : text.isEmpty() ? new String[0] : BETWEEN_URLS.split(text)) {
                // Only its place is shown: it may be the rest of a password that has a space in it.
                if (!url.matches("jdbc:[\\w-]+:.+")) {
                    throw new InvalidValue("number " + (urls.size() + 1) + " does not start like jdbc:postgresql://");
                }
                urls.add(url);
            }
        }
        return List.copyOf(urls);
    }

    private static Set<String> functionNames(Object value) {
        Set<String> names = new TreeSet<>();
        for (String item : items(value)) {
            String name = item.endsWith("()") ? item.substring(0, item.length() - 2) : item;
            if (!name.matches("[\\p{L}\\p{N}_$*]+")) {
                throw new InvalidValue();
            }
            names.add(name.toLowerCase(Locale.ROOT));
        }
        return Collections.unmodifiableSet(names);
    }

    private static Set<String> errorCodes(Object value) {
        Set<String> codes = new TreeSet<>();
        for (String item : items(value)) {
            String code = item.toUpperCase(Locale.ROOT);
            if (ERROR_CODE.matcher(code).matches()) {
                codes.add(code);
            } else {
                throw new InvalidValue(
                        value instanceof Collection<?> && code.length() <= Limits.SHORT_VALUE_LENGTH
                                ? Secrets.NONE.quote(code) + " is neither"
                                : "");
            }
        }
        return Collections.unmodifiableSet(codes);
    }

    private static Map<String, Object> properties(Object value) {
        if (!(value instanceof Map<?, ?> map)) {
            throw new InvalidValue();
        }
        Limits.checkKeyCount(map.size(), "driver properties");
        Map<String, Object> copy = new LinkedHashMap<>();
        Map<?, ?> source = map instanceof Properties properties ? entries(properties) : map;
        source.forEach((key, item) -> {
            if (item != null) {
                String name = String.valueOf(key);
                Limits.checkKey(name);
                Limits.checkLength("driver." + name, item, Limits.VALUE_LENGTH);
                copy.put(name, item);
            }
        });
        return Collections.unmodifiableMap(copy);
    }

    private static <T> T instantiate(String name, Class<T> type) {
        try {
            Class<?> found = load(name);
            if (!type.isAssignableFrom(found)) {
                throw new InvalidValue("that class does not implement it");
            }
            return type.cast(found.getConstructor().newInstance());
        } catch (ClassNotFoundException e) {
            throw new InvalidValue("no such class was found");
        } catch (ReflectiveOperationException | LinkageError e) {
            // Only the type: what a credentials provider throws may quote a secret that the pool does not know.
            Throwable cause = e.getCause();
            throw new InvalidValue(
                    cause == null
                            ? "the class must be public, with a public constructor that takes no arguments"
                            : "making it threw " + cause.getClass().getName());
        }
    }

    static Class<?> load(String name) throws ClassNotFoundException {
        try {
            return Class.forName(name, false, Thread.currentThread().getContextClassLoader());
        } catch (ClassNotFoundException e) {
            return Class.forName(name, false, Types.class.getClassLoader());
        }
    }
}

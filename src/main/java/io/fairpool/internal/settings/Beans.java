package io.fairpool.internal.settings;

import io.fairpool.internal.runtime.Text;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sets and reads JavaBean properties on a vendor's DataSource, without java.desktop's Introspector. */
public final class Beans {
    private Beans() {}

    /** The text of that property, whatever the case of its name; empty if it has none or cannot be read. */
    public static String text(Object target, String property) {
        try {
            for (Method method : target.getClass().getMethods()) {
                if (method.getParameterCount() == 0
                        && method.getName().equalsIgnoreCase("get" + property)
                        && method.invoke(target) instanceof String text) {
                    return text;
                }
            }
            return "";
        } catch (ReflectiveOperationException | LinkageError unreadable) {
            return "";
        }
    }

    /**
     * Calls the property's setter, whatever the case of its name. Text is converted to the setter's type.
     *
     * @throws IllegalArgumentException naming the property but never showing the value
     */
    public static void set(Object target, String property, Object value) {
        String where = "the property " + property + " of " + target.getClass().getName();
        // Reflection lists methods in no fixed order. Prefer an overload that takes the value as it is, then one whose
        // name matches in case.
        List<Method> setters = Arrays.stream(target.getClass().getMethods())
                .filter(method ->
                        method.getParameterCount() == 1 && method.getName().equalsIgnoreCase("set" + property))
                .sorted(Comparator.comparing(
                                (Method method) -> !parameterType(method).isInstance(value))
                        .thenComparing(method ->
                                !method.getName().endsWith(property.substring(Math.min(1, property.length()))))
                        .thenComparing(Method::toString))
                .toList();
        if (setters.isEmpty()) {
            throw new IllegalArgumentException(target.getClass().getName() + " has no property " + property);
        }
        for (Method setter : setters) {
            Object argument = convert(value, parameterType(setter));
            if (argument != null) {
                invoke(target, setter, argument, where, Secrets.NONE.and("password", value));
                return;
            }
        }
        throw new IllegalArgumentException(where + " takes a value of type "
                + setters.get(0).getParameterTypes()[0].getSimpleName() + ", which the given one is not");
    }

    private static void invoke(Object target, Method setter, Object argument, String where, Secrets value) {
        try {
            setter.trySetAccessible();
            setter.invoke(target, argument);
        } catch (InvocationTargetException e) {
            // The cause may quote the value, so only its masked text is passed on.
            throw new IllegalArgumentException(
                    where + " refused its value: " + value.redact(String.valueOf(e.getCause())));
        } catch (IllegalAccessException e) {
            throw new IllegalArgumentException(where + " is not accessible", e);
        }
    }

    private static Class<?> parameterType(Method setter) {
        return boxed(setter.getParameterTypes()[0]);
    }

    private static Class<?> boxed(Class<?> type) {
        return MethodType.methodType(type).wrap().returnType();
    }

    /** Null if the value cannot be one of the type. */
    private static @Nullable Object convert(Object value, Class<?> type) {
        if (type.isInstance(value)) {
            return value;
        }
        if (!(value instanceof CharSequence || value instanceof Number || value instanceof Boolean)) {
            return null;
        }
        try {
            return parse(value.toString(), type);
        } catch (IllegalArgumentException invalid) {
            return null;
        }
    }

    private static @Nullable Object parse(String text, Class<?> type) {
        String trimmed = Text.trim(text);
        if (type == String.class) {
            return text;
        } else if (type == char[].class) {
            return text.toCharArray();
        } else if (type == Boolean.class) {
            return Types.BOOLEAN.read("", trimmed, Secrets.NONE);
        } else if (type == Duration.class) {
            return Types.ANY_DURATION.read("", trimmed, Secrets.NONE);
        } else if (type == Integer.class) {
            return Integer.valueOf(trimmed);
        } else if (type == Long.class) {
            return Long.valueOf(trimmed);
        } else if (type == Short.class) {
            return Short.valueOf(trimmed);
        } else if (type == Double.class) {
            return Double.valueOf(trimmed);
        } else if (type == Float.class) {
            return Float.valueOf(trimmed);
        } else if (type.isEnum()) {
            return Arrays.stream(type.getEnumConstants())
                    .filter(constant -> Text.fold(((Enum<?>) constant).name()).equals(Text.fold(text)))
                    .findFirst()
                    .orElse(null);
        }
        return type.isArray() ? parseArray(text, type.getComponentType()) : instanceOf(trimmed, type);
    }

    /** As in HikariCP, text for any other type names a class to make an instance of. */
    private static @Nullable Object instanceOf(String className, Class<?> type) {
        try {
            return Types.load(className).asSubclass(type).getConstructor().newInstance();
        } catch (ReflectiveOperationException | ClassCastException invalid) {
            return null;
        }
    }

    private static @Nullable Object parseArray(String text, Class<?> itemType) {
        String[] items = text.isEmpty() ? new String[0] : text.split("(?<!\\\\),", -1);
        Object array = Array.newInstance(itemType, items.length);
        for (int i = 0; i < items.length; i++) {
            Object item = parse(Text.trim(items[i]).replace("\\,", ","), boxed(itemType));
            if (item == null) {
                return null;
            }
            Array.set(array, i, item);
        }
        return array;
    }
}

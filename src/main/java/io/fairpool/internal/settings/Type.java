package io.fairpool.internal.settings;

import io.fairpool.internal.runtime.Text;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** How a setting's value is read from text or an object, and which values it may have. */
final class Type<T> {
    /** Thrown by a conversion. Its message, if any, adds to the range and never quotes the value. */
    static final class InvalidValue extends RuntimeException {
        private static final long serialVersionUID = 1L;

        InvalidValue() {
            this("");
        }

        InvalidValue(String detail) {
            super(detail);
        }
    }

    private final String range;
    private final Function<Object, @Nullable T> conversion;
    private final boolean showsValue;
    private final int maxLength;

    private Type(String range, Function<Object, @Nullable T> conversion, boolean showsValue, int maxLength) {
        this.maxLength = maxLength;
        this.range = range;
        this.conversion = conversion;
        this.showsValue = showsValue;
    }

    /**
     * Makes a type. {@code range} completes "... must be " in an error, and the conversion gives null for "not set".
     */
    static <T> Type<T> of(String range, Function<Object, @Nullable T> conversion) {
        return new Type<>(range, conversion, true, Limits.SHORT_VALUE_LENGTH);
    }

    /** A type whose refusals never show the value, because it may be or hold a secret. */
    static <T> Type<T> confidential(String range, Function<Object, @Nullable T> conversion) {
        return new Type<>(range, conversion, false, Limits.VALUE_LENGTH);
    }

    Type<T> where(String narrowerRange, Predicate<T> allowed) {
        return then(narrowerRange, value -> {
            if (!allowed.test(value)) {
                throw new InvalidValue();
            }
            return value;
        });
    }

    Type<T> then(String newRange, UnaryOperator<T> next) {
        return new Type<>(
                newRange,
                given -> {
                    T value = conversion.apply(given);
                    return value == null ? null : next.apply(value);
                },
                showsValue,
                maxLength);
    }

    Type<T> limitedTo(int characters) {
        return new Type<>(range, conversion, showsValue, characters);
    }

    @Nullable
    T read(String key, @Nullable Object value, Secrets secrets) {
        if (value == null) {
            return null;
        }
        Limits.checkLength(key, value, maxLength);
        try {
            return conversion.apply(value);
        } catch (InvalidValue invalid) {
            boolean quoted = value instanceof CharSequence && Text.startsWithQuote(value.toString());
            String detail = quoted ? "remove the quotes" : String.valueOf(invalid.getMessage());
            throw new IllegalArgumentException(
                    key + " must be " + range + found(value, secrets) + (detail.isEmpty() ? "" : ": " + detail));
        }
    }

    private String found(Object value, Secrets secrets) {
        if (value instanceof CharSequence text) {
            return showsValue && text.length() <= Limits.SHORT_VALUE_LENGTH
                    ? ", but is " + secrets.quote(value.toString())
                    : "";
        }
        if (showsValue && value instanceof Duration duration) {
            return ", but is " + Durations.format(duration);
        }
        if (showsValue && (value instanceof Number || value instanceof Boolean)) {
            return ", but is " + value;
        }
        return ", but is a " + value.getClass().getName();
    }
}

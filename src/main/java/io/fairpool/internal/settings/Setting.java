package io.fairpool.internal.settings;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One row of {@link SettingsTable}. */
public final class Setting<T> {
    /**
     * What the manual and an IDE say of a setting, in Markdown.
     *
     * @param defaultRule how the default is worked out, if it is no constant
     */
    record Description(
            Topic topic, String meaning, @Nullable String defaultRule) {}

    private final int index;
    private final String name;
    private final Type<T> type;
    private final Map<String, Type<T>> aliases;
    private final Function<Settings, @Nullable T> fallback;
    private final boolean live;
    private final Description description;

    Setting(
            int index,
            String name,
            Type<T> type,
            Map<String, Type<T>> aliases,
            Function<Settings, @Nullable T> fallback,
            boolean live,
            Description description) {
        this.index = index;
        this.name = name;
        this.type = type;
        this.aliases = aliases;
        this.fallback = fallback;
        this.live = live;
        this.description = description;
    }

    public String name() {
        return name;
    }

    public List<String> aliases() {
        return List.copyOf(aliases.keySet());
    }

    /** Whether it can change after the start. */
    public boolean isLive() {
        return live;
    }

    /**
     * Reads text or an object that was given under this setting's name or one of its aliases.
     *
     * @return null if the value means "not set"
     * @throws IllegalArgumentException with the key, the value and the range
     */
    public @Nullable T read(String key, @Nullable Object value) {
        return typeUnder(key).read(key, value, Secrets.NONE);
    }

    /** An alias can have a type of its own, because a value keeps the meaning that it has in HikariCP. */
    Type<T> typeUnder(String spelling) {
        return aliases.getOrDefault(spelling, type);
    }

    Description description() {
        return description;
    }

    int index() {
        return index;
    }

    @Nullable
    T defaultIn(Settings settings) {
        return fallback.apply(settings);
    }

    @Override
    public String toString() {
        return name;
    }
}

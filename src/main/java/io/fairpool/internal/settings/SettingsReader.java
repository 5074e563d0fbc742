package io.fairpool.internal.settings;

import static io.fairpool.internal.settings.SettingsTable.CREDENTIALS;
import static io.fairpool.internal.settings.SettingsTable.DRIVER_PROPERTIES;

import io.fairpool.api.ConnectionHook;
import io.fairpool.api.Credentials;
import io.fairpool.api.CredentialsProvider;
import io.fairpool.internal.runtime.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies keys and values, as users spell them, to settings: all of them, or none and a list of every mistake. */
public final class SettingsReader {
    private static final Logger LOG = LoggerFactory.getLogger(SettingsReader.class);

    private static final int MAX_NESTING = 3;

    /** The key that first gave a setting its value, to detect a second spelling that disagrees. */
    private record Assignment(String key, @Nullable Object value) {}

    private final Mistakes mistakes = new Mistakes();
    private final Map<String, Object> driverProperties = new LinkedHashMap<>();
    private final Map<String, Assignment> assignments = new HashMap<>();
    private Settings settings;
    private Secrets secrets;

    private SettingsReader(Settings base) {
        settings = base;
        secrets = base.secrets();
    }

    /**
     * The base with the properties applied.
     *
     * @throws IllegalArgumentException listing every mistake
     */
    public static Settings apply(Settings base, Properties properties) {
        return new SettingsReader(base).readAll(Types.entries(properties));
    }

    private Settings readAll(Map<String, Object> given) {
        List<Map.Entry<String, Object>> entries = new ArrayList<>();
        given.forEach((key, value) -> expand(key, value, 0, entries));
        // Any value may hold a secret that another one repeats, so all are searched before a message is written.
        entries.forEach(entry -> secrets = secrets.and(entry.getKey(), entry.getValue()));
        entries.forEach(entry -> mistakes.attempt(() -> read(Text.trim(entry.getKey()), entry.getValue())));
        if (!driverProperties.isEmpty()) {
            mistakes.attempt(() -> settings = settings.withDriverProperties(driverProperties));
        }
        if (mistakes.any()) {
            Rules.addContradictions(settings, mistakes);
        }
        mistakes.throwIfAny();
        return settings;
    }

    /** Adds an entry, or the entries that a {@code settings} string holds. A breach of a limit ends the reading. */
    private void expand(String key, Object value, int depth, List<Map.Entry<String, Object>> entries) {
        Limits.checkKey(key);
        Limits.checkLength(Keys.isKnown(key) ? key : "a value", value, Limits.VALUE_LENGTH);
        if (!Keys.SETTINGS.equals(Keys.spelling(key))) {
            entries.add(Map.entry(key, value));
            Limits.checkKeyCount(entries.size(), "keys");
        } else if (depth == MAX_NESTING) {
            mistakes.add("settings is nested in itself more than " + MAX_NESTING + " times");
        } else if (value instanceof CharSequence text) {
            SettingsString.split(text.toString(), mistakes)
                    .forEach(entry -> expand(entry.getKey(), entry.getValue(), depth + 1, entries));
        } else {
            mistakes.add(key + " must be text, but is a " + value.getClass().getName());
        }
    }

    private void read(String key, Object value) {
        String property = Keys.driverProperty(key);
        String spelling = Keys.spelling(key);
        if (property != null) {
            boolean trim = value instanceof String && !Secrets.isSecretKey(property);
            setDriverProperty(key, property, trim ? Text.trim(value.toString()) : value);
        } else if (spelling == null) {
            mistakes.add(Keys.refusal(key, !"".equals(value), secrets));
        } else if (spelling.equals(Keys.USERNAME) || spelling.equals(Keys.USER)) {
            setUsername(key, Types.USERNAME.read(key, value, secrets));
        } else if (spelling.equals(Keys.PASSWORD)) {
            setPassword(key, Types.PASSWORD.read(key, value, secrets));
        } else if (Keys.NEEDLESS.containsKey(spelling)) {
            Types.BOOLEAN.read(key, value, secrets);
            LOG.info("{} has no effect, because {}", spelling, Keys.NEEDLESS.get(spelling));
        } else {
            set(Objects.requireNonNull(Keys.setting(spelling)), spelling, key, value);
        }
    }

    private <T> void set(Setting<T> setting, String spelling, String key, Object given) {
        T current = settings.find(setting);
        // A class name that is given again means the object already made from it, and so is no change.
        boolean sameClass = (current instanceof ConnectionHook || current instanceof CredentialsProvider)
                && given instanceof String name
                && Text.trim(name).equals(current.getClass().getName());
        T value = setting.typeUnder(spelling).read(key, sameClass ? current : given, secrets);
        if (setting.equals(CREDENTIALS) && value instanceof Credentials credentials) {
            setUsername(key, credentials.username());
            setPassword(key, credentials.password());
        } else if (setting.equals(DRIVER_PROPERTIES) && value instanceof Map<?, ?> properties) {
            properties.forEach((property, item) -> setDriverProperty(key, property.toString(), item));
        } else {
            noteAssignment(setting.name(), key, value);
            settings = settings.with(setting, value);
        }
    }

    private void setUsername(String key, @Nullable String username) {
        noteAssignment(Keys.USERNAME, key, username);
        settings = settings.withUsername(username);
    }

    private void setPassword(String key, @Nullable String password) {
        noteAssignment(Keys.PASSWORD, key, password);
        settings = settings.withPassword(password);
    }

    private void setDriverProperty(String key, String property, Object value) {
        noteAssignment("the driver's " + property, key, value);
        driverProperties.put(property, value);
    }

    private void noteAssignment(String target, String key, @Nullable Object value) {
        Assignment earlier = assignments.putIfAbsent(target, new Assignment(key, value));
        if (earlier != null && !Objects.equals(earlier.value(), value)) {
            throw new IllegalArgumentException(
                    earlier.key() + " and " + key + " both set " + target + ", and they disagree: keep one");
        }
    }
}

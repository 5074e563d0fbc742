package io.fairpool.internal.settings;

import static io.fairpool.internal.settings.SettingsTable.CREDENTIALS;
import static io.fairpool.internal.settings.SettingsTable.DRIVER_PROPERTIES;
import static io.fairpool.internal.settings.SettingsTable.NAME;
import static io.fairpool.internal.settings.SettingsTable.TRANSACTION_ISOLATION;
import static io.fairpool.internal.settings.SettingsTable.URL;

import io.fairpool.api.Credentials;
import io.fairpool.internal.runtime.Clock;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A pool's settings at one moment. Immutable. Each value is within its range; {@link #check} compares them. */
public final class Settings {
    private static final Logger LOG = LoggerFactory.getLogger(Settings.class);
    private static final Duration FOREVER = Duration.ofNanos(Clock.FOREVER);
    private static final AtomicInteger POOLS = new AtomicInteger();

    private final String generatedName;
    private final @Nullable Object[] given;

    /** Found on first use, so that a run of setters does not search every value each time. A race only repeats the work. */
    private @Nullable Secrets secrets;

    private Settings(String generatedName, @Nullable Object[] given) {
        this.generatedName = generatedName;
        this.given = given;
    }

    /** Settings with nothing set, for a new pool: each call takes the next {@code fairpool-N}. */
    public static Settings defaults() {
        return new Settings(
                "fairpool-" + POOLS.incrementAndGet(),
                new Object[SettingsTable.all().size()]);
    }

    /** The value in force of a setting that has a default or is known to be set. */
    public <T> T get(Setting<T> setting) {
        T value = find(setting);
        if (value == null) {
            throw new IllegalStateException(setting + " is not set");
        }
        return value;
    }

    /** The value in force, or null if the setting is not set and has no default. */
    public <T> @Nullable T find(Setting<T> setting) {
        @SuppressWarnings("unchecked") // Only with() fills the array, and it reads each value by its setting's type.
        T value = (T) given[setting.index()];
        return value != null ? value : setting.defaultIn(this);
    }

    public boolean isSet(Setting<?> setting) {
        return given[setting.index()] != null;
    }

    /** The duration in force, saturated at {@link Clock#FOREVER} either way. */
    public long nanos(Setting<Duration> setting) {
        Duration duration = get(setting);
        if (duration.compareTo(FOREVER) > 0) {
            return Clock.FOREVER;
        }
        return duration.isNegative() && duration.plus(FOREVER).isNegative() ? -Clock.FOREVER : duration.toNanos();
    }

    /** Like {@link #nanos}, for a setting that 0 turns off. */
    public long nanosOrForever(Setting<Duration> setting) {
        long nanos = nanos(setting);
        return nanos == 0 ? Clock.FOREVER : nanos;
    }

    /** The name of the isolation level's JDBC constant, if one is set. */
    public @Nullable String isolationName() {
        return Types.isolationName(find(TRANSACTION_ISOLATION));
    }

    public Secrets secrets() {
        Secrets found = secrets;
        if (found == null) {
            found = Secrets.of(find(URL), get(DRIVER_PROPERTIES))
                    .and(get(CREDENTIALS))
                    .and("replicaUrls", get(SettingsTable.REPLICA_URLS));
            secrets = found;
        }
        return found;
    }

    /** The credentials for one new login, still to be fetched. */
    public LoginCredentials loginCredentials() {
        return new LoginCredentials(get(CREDENTIALS), find(SettingsTable.CREDENTIALS_PROVIDER), secrets());
    }

    /**
     * A copy with one value changed; null brings the default back.
     *
     * @throws IllegalArgumentException if the value is out of range
     */
    public <T> Settings with(Setting<T> setting, @Nullable T value) {
        @Nullable Object[] next = given.clone();
        next[setting.index()] = setting.read(setting.name(), value);
        return new Settings(generatedName, next);
    }

    public Settings withUsername(@Nullable String username) {
        String clean = Types.USERNAME.read("username", username, Secrets.NONE);
        return with(CREDENTIALS, new Credentials(clean, get(CREDENTIALS).password()));
    }

    public Settings withPassword(@Nullable String password) {
        return with(
                CREDENTIALS,
                new Credentials(get(CREDENTIALS).username(), Types.PASSWORD.read("password", password, Secrets.NONE)));
    }

    /** A copy with these added to the driver properties. */
    public Settings withDriverProperties(Map<?, ?> more) {
        Map<String, Object> all = new LinkedHashMap<>(get(DRIVER_PROPERTIES));
        all.putAll(Objects.requireNonNull(DRIVER_PROPERTIES.read(DRIVER_PROPERTIES.name(), more)));
        return with(DRIVER_PROPERTIES, all);
    }

    /**
     * Checks that a pool can run on these settings.
     *
     * @throws IllegalArgumentException listing every mistake
     */
    public void check() {
        Rules.check(this);
    }

    /**
     * Checks that a running pool can change from these settings to the next.
     *
     * @throws IllegalStateException if a setting that is not live differs
     * @throws IllegalArgumentException if the next settings contradict each other
     */
    public void checkChangeTo(Settings next) {
        List<String> frozen = SettingsTable.all().stream()
                .filter(setting -> !setting.isLive() && !Objects.equals(find(setting), next.find(setting)))
                .map(Setting::name)
                .toList();
        if (!frozen.isEmpty()) {
            throw new IllegalStateException(
                    describe(NAME) + ": " + String.join(", ", frozen) + " cannot change after the pool has started");
        }
        next.check();
    }

    /** Warns of each valid setting that has no effect beside the others. */
    public void logIneffective() {
        for (String warning : Rules.ineffective(this)) {
            LOG.warn("{}: {}", describe(NAME), warning);
        }
    }

    /** The values in force, without secrets. */
    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", "[", "]");
        for (Setting<?> setting : SettingsTable.all()) {
            if (find(setting) != null) {
                text.add(setting + "=" + describe(setting));
            }
        }
        return text.toString();
    }

    String generatedName() {
        return generatedName;
    }

    /** The value in force as a user would type it. An object shows only its class: its toString may hold anything. */
    String describe(Setting<?> setting) {
        Object value = get(setting);
        if (value instanceof Duration duration) {
            return Durations.format(duration);
        } else if (value instanceof Number || value instanceof Boolean || value instanceof Collection<?>) {
            return value.equals(Integer.MAX_VALUE)
                    ? "unlimited"
                    : value instanceof List<?> ? secrets().redact(value.toString()) : value.toString();
        } else if (value instanceof Enum<?> constant) {
            return constant.name().toLowerCase(Locale.ROOT);
        } else if (value instanceof Map<?, ?> map) {
            return secrets().redact(map.keySet().toString());
        } else if (value instanceof String || value instanceof Credentials) {
            return secrets().redact(value.toString());
        }
        return value.getClass().getName();
    }
}

package io.fairpool.hibernate;

import io.fairpool.PooledDataSource;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a session factory's settings into the pool's. */
final class HibernateSettings {
    private static final Logger LOG = LoggerFactory.getLogger(HibernateSettings.class);

    private static final String JAVAX = "javax.persistence.jdbc.";
    private static final String JAKARTA = "jakarta.persistence.jdbc.";
    private static final String CONNECTION = "hibernate.connection.";
    private static final List<String> OWN_PREFIXES = List.of("hibernate.hikari.", "hibernate.fairpool.");
    private static final String DISABLES_AUTO_COMMIT = "provider_disables_autocommit";

    /** Maps keys under {@code hibernate.connection} to the pool's. Keys that no table lists go to the driver. */
    private static final Map<String, String> CONNECTION_KEYS = Map.of(
            "url", "url",
            "username", "username",
            "password", "password",
            "driver_class", "driverClassName",
            "autocommit", "autoCommit",
            "isolation", "transactionIsolation",
            "init_sql", "initSql");

    private static final String POOL_SIZE = "pool_size";
    private static final String MIN_POOL_SIZE = "min_pool_size";

    private static final Set<String> READ_BY_HIBERNATE =
            Set.of("provider_class", DISABLES_AUTO_COMMIT, "handling_mode", "acquisition_mode", "release_mode");

    private static final Set<String> FOR_OTHER_PROVIDERS =
            Set.of("datasource", "initial_pool_size", "pool_validation_interval", "creator_factory_class");

    private static final Map<String, String> JPA_KEYS =
            Map.of("url", "url", "user", "username", "password", "password", "driver", "driverClassName");

    private final Map<String, Object> settings;

    HibernateSettings(Map<String, Object> settings) {
        this.settings = settings;
    }

    /** Each source overrides those before it. */
    void applyTo(PooledDataSource pool) {
        boolean promisedNoAutoCommit = Boolean.parseBoolean(
                String.valueOf(settings.get(CONNECTION + DISABLES_AUTO_COMMIT)).strip());
        if (promisedNoAutoCommit) {
            pool.setAutoCommit(false);
        }
        apply(pool, JAVAX, jpaSettings(JAVAX));
        apply(pool, CONNECTION, connectionSettings());
        apply(pool, JAKARTA, jpaSettings(JAKARTA));
        for (String prefix : OWN_PREFIXES) {
            apply(pool, prefix, under(prefix));
        }
        applySizes(pool);
        if (promisedNoAutoCommit && pool.isAutoCommit()) {
            throw new IllegalArgumentException(CONNECTION + DISABLES_AUTO_COMMIT
                    + " is true, and so is autoCommit: every statement would commit itself. Remove one of them");
        }
    }

    private Properties connectionSettings() {
        var result = new Properties();
        under(CONNECTION).forEach((key, value) -> {
            if (CONNECTION_KEYS.containsKey(key)) {
                result.put(CONNECTION_KEYS.get(key), value);
            } else if (key.equals("login_timeout")) {
                result.put("openTimeout", value.toString().strip() + "s");
            } else if (FOR_OTHER_PROVIDERS.contains(key)) {
                LOG.warn("{}{} has no effect, because it is for another connection provider", CONNECTION, key);
            } else if (!READ_BY_HIBERNATE.contains(key) && !key.equals(POOL_SIZE) && !key.equals(MIN_POOL_SIZE)) {
                result.put("driver." + key, value);
            }
        });
        return result;
    }

    /**
     * Hibernate's sizes are often left over from its built-in pool, and do not stop HikariCP's provider from starting. So
     * one that is out of range, or contradicts the pool's own keys, is ignored with a warning.
     */
    private void applySizes(PooledDataSource pool) {
        boolean hasMin = isOverridden("minSize");
        boolean hasMax = isOverridden("maxSize") || isOverridden("maximumPoolSize");
        if (!hasMax) {
            int least = Math.max(1, Math.max(pool.getMinIdle(), hasMin ? pool.getMinSize() : 0));
            hasMax = applySize(POOL_SIZE, least, Integer.MAX_VALUE, pool::setMaxSize);
        }
        if (!hasMin) {
            applySize(MIN_POOL_SIZE, 0, hasMax ? pool.getMaxSize() : Integer.MAX_VALUE, pool::setMinSize);
        }
    }

    private boolean applySize(String key, int least, int most, IntConsumer setter) {
        Object value = settings.get(CONNECTION + key);
        if (value == null) {
            return false;
        }
        String text = value.toString().strip();
        if (text.matches("\\d{1,9}") && Integer.parseInt(text) >= least && Integer.parseInt(text) <= most) {
            try {
                setter.accept(Integer.parseInt(text));
                return true;
            } catch (IllegalArgumentException tooLarge) {
                LOG.warn("{}{} is ignored: {}", CONNECTION, key, tooLarge.getMessage());
                return false;
            }
        }
        String range = most == Integer.MAX_VALUE ? "at least " + least : "at most " + most;
        LOG.warn("{}{} is ignored: with the pool's other settings it must be a number, {}", CONNECTION, key, range);
        return false;
    }

    /** Whether the pool's own keys give the setting, by its name or inside a {@code settings} string. */
    private boolean isOverridden(String name) {
        return OWN_PREFIXES.stream()
                .flatMap(prefix -> under(prefix).entrySet().stream())
                .flatMap(own -> letters(own.getKey()).equals("settings")
                        ? Stream.of(own.getValue().toString().split("[=;'\\r\\n]"))
                        : Stream.of(own.getKey().toString()))
                .anyMatch(key -> letters(key).equals(letters(name)));
    }

    private static String letters(Object text) {
        return text.toString().toLowerCase(Locale.ROOT).replaceAll("[^a-z]", "");
    }

    private Properties jpaSettings(String prefix) {
        var result = new Properties();
        under(prefix).forEach((key, value) -> {
            if (JPA_KEYS.containsKey(key)) {
                result.put(JPA_KEYS.get(key), value);
            }
        });
        return result;
    }

    /** The settings whose keys have the prefix, without it. */
    private Properties under(String prefix) {
        var result = new Properties();
        settings.forEach((key, value) -> {
            if (key.startsWith(prefix) && value != null) {
                result.put(key.substring(prefix.length()), value);
            }
        });
        return result;
    }

    private static void apply(PooledDataSource pool, String prefix, Properties properties) {
        try {
            pool.configure(properties);
        } catch (IllegalArgumentException mistake) {
            throw new IllegalArgumentException("in " + prefix + "*: " + mistake.getMessage(), mistake);
        }
    }
}

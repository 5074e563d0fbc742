package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import org.springframework.core.env.Environment;

/**
 * Reads {@code spring.datasource.fairpool.*}. Boot finds the values and the pool parses them, so that they mean what
 * they mean anywhere else and all mistakes are reported at once.
 */
final class FairpoolKeys {
    static final String PREFIX = "spring.datasource.fairpool";

    private static final String HIKARI_METRICS = "hikari-metrics";

    private FairpoolKeys() {}

    static boolean hikariMetrics(Environment environment) {
        return new Prefix(environment, PREFIX)
                .get(HIKARI_METRICS, Boolean.class)
                .orElse(true);
    }

    static void apply(Environment environment, PooledDataSource pool) {
        var keys = new Prefix(environment, PREFIX);
        // The adapter's own two switches are no settings of the pool.
        keys.get("enabled", Boolean.class);
        keys.get(HIKARI_METRICS, Boolean.class);

        var settings = new Properties();
        settersOf(PooledDataSource.class).forEach((key, type) -> {
            var value = type == Set.class
                    ? keys.list(key).map(items -> String.join(",", items))
                    : keys.get(key, String.class);
            // Boot would split a text at its commas, which a URL may hold.
            if (type == List.class && value.isEmpty()) {
                keys.list(key).ifPresent(items -> settings.put(key, items));
            }
            value.ifPresent(text -> settings.put(key, text));
        });
        // Driver properties, and mistakes. The environment turns DRIVER_PROPERTIES_X into driver.properties.x.
        keys.unread()
                .forEach((key, value) ->
                        settings.put(key.replaceFirst("^driver\\.properties\\.", "driver."), value.get()));
        // What YAML leaves when every entry below the key is commented out.
        settings.remove("driver", "");
        settings.remove("driver-properties", "");
        try {
            pool.configure(settings);
        } catch (IllegalArgumentException mistakes) {
            throw new IllegalArgumentException("Under " + PREFIX + ": " + mistakes.getMessage(), mistakes);
        }
    }

    /** The type that each setter takes, by its key. */
    static Map<String, Class<?>> settersOf(Class<?> bean) {
        Map<String, Class<?>> setters = new TreeMap<>();
        for (Method method : bean.getMethods()) {
            if (method.getName().startsWith("set") && method.getParameterCount() == 1) {
                setters.put(Prefix.dashed(method.getName().substring("set".length())), method.getParameterTypes()[0]);
            }
        }
        return setters;
    }
}

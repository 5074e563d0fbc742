package io.fairpool.internal.settings;

import io.fairpool.internal.runtime.Text;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The keys that text may use, however they are spelt, and what to say about the others. */
final class Keys {
    static final String USERNAME = "username";
    static final String USER = "user";
    static final String PASSWORD = "password";
    static final String SETTINGS = "settings";

    /** HikariCP's switches that Fairpool has no need of, with the reason. */
    static final Map<String, String> NEEDLESS = Map.of(
            "allowPoolSuspension", "a pool can always be suspended",
            "isolateInternalQueries", "the pool's own queries never share a borrower's transaction");

    private static final String USE_ERROR_LISTS = "list SQLStates or vendor codes in fatalErrors and harmlessErrors";
    private static final String USE_SNAPSHOT = "remove it, and build a health check on snapshot() or getConnection()";
    private static final String OWN_THREADS = "remove it; the pool runs its own daemon threads";

    /** HikariCP's keys that cannot mean the same here, with what to do. */
    private static final Map<String, String> UNSUPPORTED = Map.of(
            "dataSourceJNDI", "look the DataSource up yourself and set it as dataSource",
            "exceptionOverride", USE_ERROR_LISTS,
            "exceptionOverrideClassName", USE_ERROR_LISTS,
            "metricsTrackerFactory", "set metricRegistry, use io.fairpool.micrometer, or add a PoolListener",
            "healthCheckRegistry", USE_SNAPSHOT,
            "healthCheckProperties", USE_SNAPSHOT,
            "threadFactory", OWN_THREADS,
            "scheduledExecutor", OWN_THREADS);

    private static final Set<String> DRIVER_PREFIXES =
            Set.of("driver", "driverproperties", "datasource", "datasourceproperties");

    private static final Map<String, String> SPELLINGS = new LinkedHashMap<>();
    private static final Map<String, Setting<?>> SETTINGS_BY_SPELLING = new LinkedHashMap<>();

    static {
        for (Setting<?> setting : SettingsTable.all()) {
            SETTINGS_BY_SPELLING.put(setting.name(), setting);
            setting.aliases().forEach(alias -> SETTINGS_BY_SPELLING.put(alias, setting));
        }
        List.of(SETTINGS_BY_SPELLING.keySet(), List.of(USERNAME, USER, PASSWORD, SETTINGS), NEEDLESS.keySet())
                .forEach(names -> names.forEach(name -> SPELLINGS.put(Text.fold(name), name)));
    }

    private Keys() {}

    /** The name or alias that a key stands for, as the table spells it. */
    static @Nullable String spelling(String key) {
        return SPELLINGS.get(Text.fold(key));
    }

    static @Nullable Setting<?> setting(String spelling) {
        return SETTINGS_BY_SPELLING.get(spelling);
    }

    /** The driver property that a key such as {@code driver.sslmode} names, with its case kept. */
    static @Nullable String driverProperty(String key) {
        int dot = key.indexOf('.');
        if (dot < 0 || !DRIVER_PREFIXES.contains(Text.fold(key.substring(0, dot)))) {
            return null;
        }
        String property = Text.trim(key.substring(dot + 1));
        return property.isEmpty() ? null : property;
    }

    static boolean isKnown(String key) {
        return spelling(key) != null || driverProperty(key) != null;
    }

    /** Why a key is refused. It never shows the value, which under a misspelt key may be a password. */
    static String refusal(String key, boolean hasValue, Secrets secrets) {
        String folded = Text.fold(key);
        for (Map.Entry<String, String> unsupported : UNSUPPORTED.entrySet()) {
            String name = Text.fold(unsupported.getKey());
            if (folded.equals(name) || folded.startsWith(name + ".")) {
                return key + " is a HikariCP setting that Fairpool does not have: " + unsupported.getValue();
            }
        }
        // A framework's prefix, as in spring.datasource.url, is no part of the name.
        String name = folded.substring(folded.lastIndexOf('.') + 1);
        Map.Entry<String, String> nearest = SPELLINGS.entrySet().stream()
                .min(Comparator.comparingInt(known -> Text.distance(name, known.getKey())))
                .orElseThrow();
        boolean close = Text.distance(name, nearest.getKey()) <= 2;
        if (!hasValue && !close) {
            return "a key with no value is not a setting (it is not shown, because it could be a stray password)";
        }
        return secrets.quote(key) + " is not a setting; the nearest is " + nearest.getValue()
                + (close ? "" : " (write a driver's property as driver.<name>)");
    }
}

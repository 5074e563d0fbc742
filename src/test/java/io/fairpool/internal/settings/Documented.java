package io.fairpool.internal.settings;

import io.fairpool.PooledDataSource;
import io.fairpool.api.Credentials;
import io.fairpool.internal.settings.Setting.Description;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * A key as the generated files show it.
 *
 * @param defaultValue as a user would type it; null if there is none, or if it follows a rule
 */
record Documented(String name, List<String> aliases, String defaultValue, boolean live, Description description) {
    /** The table's rows, with the two keys that are views of {@code credentials}. */
    static List<Documented> all() {
        Settings defaults = Settings.defaults();
        List<Documented> all = new ArrayList<>();
        for (Setting<?> setting : SettingsTable.all()) {
            if (setting.equals(SettingsTable.CREDENTIALS)) {
                all.add(credential(Keys.USERNAME, List.of(Keys.USER), "The user for new connections."));
                all.add(credential(Keys.PASSWORD, List.of(), "The password for new connections."));
            }
            boolean constant = setting.description().defaultRule() == null && !isEmpty(defaults.find(setting));
            String defaultValue = constant ? defaults.describe(setting) : null;
            all.add(new Documented(
                    setting.name(), setting.aliases(), defaultValue, setting.isLive(), setting.description()));
        }
        return all;
    }

    /** The type of the bean property. */
    Class<?> type() {
        return Arrays.stream(PooledDataSource.class.getMethods())
                .filter(method -> method.getName().equalsIgnoreCase("set" + name))
                .findFirst()
                .orElseThrow()
                .getParameterTypes()[0];
    }

    private static Documented credential(String name, List<String> aliases, String meaning) {
        var description = new Description(Topic.CONNECTING, meaning, null);
        return new Documented(name, aliases, null, SettingsTable.CREDENTIALS.isLive(), description);
    }

    private static boolean isEmpty(Object value) {
        return value == null
                || value instanceof Collection<?>
                || value instanceof Map<?, ?>
                || value instanceof Credentials;
    }
}

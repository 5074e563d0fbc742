package io.fairpool;

import static io.fairpool.internal.settings.SettingsTable.DRIVER_PROPERTIES;
import static io.fairpool.internal.settings.SettingsTable.FLEET_BUDGET;
import static io.fairpool.internal.settings.SettingsTable.TRANSACTION_ISOLATION;

import io.fairpool.internal.settings.Setting;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsFile;
import io.fairpool.internal.settings.SettingsReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a pool, as JavaBean properties. They are safe to use from any thread. Use them through {@link
 * PooledDataSource}: this type only holds them.
 *
 * <p>A getter gives the value in force, before the start too. A setter takes null to mean the default, never starts
 * the pool, and throws {@link IllegalArgumentException} for a value out of range. Settings are checked against each
 * other at the start, so the order of the calls does not matter.
 *
 * <p>After the start, a setting marked <i>Live</i> can change, and is checked against the others at once. Any other
 * setter then throws {@link IllegalStateException}, unless the value is unchanged.
 */
@SuppressWarnings("InvalidParam") // It takes the names of other settings for misspelt parameters.
public abstract class PoolProperties {
    /** Held by every change, so that the start sees all of one or none of it. */
    final ReentrantLock lock = new ReentrantLock();

    private volatile Settings settings = Settings.defaults();

    PoolProperties() {}

    /**
     * Applies settings as one unit. Keys are the property names, HikariCP's names, or {@code driver.<name>} for a
     * driver's property; they ignore case, hyphens and underscores. Values are text or objects. The defaults of the
     * {@code Properties} count too.
     *
     * @param properties the settings to change; the others keep their values
     * @throws IllegalArgumentException listing every mistake; nothing has changed
     * @throws IllegalStateException if the pool has started and a setting that is not live would change
     */
    public void configure(Properties properties) {
        change(current -> SettingsReader.apply(current, properties));
    }

    /**
     * Applies any settings given as one string, for containers that cannot pass a {@code Duration}. Entries are
     * {@code key=value}, as for {@link #configure}, with semicolons or line breaks between them. A value that holds a
     * semicolon goes in single quotes, inside which a quote is written twice.
     *
     * @param settings such as {@code maxSize=20; acquireTimeout=2s; initSql='SET a = 1; SET b = 2'}
     */
    public void setSettings(@Nullable String settings) {
        if (settings != null) {
            Properties properties = new Properties();
            properties.setProperty("settings", settings);
            configure(properties);
        }
    }

    /**
     * Checks the settings against each other, as the start does. It opens and tests no connection.
     *
     * @throws IllegalArgumentException listing every mistake
     */
    public void validate() {
        settings.check();
    }

    /** {@return the user} */
    public @Nullable String getUsername() {
        return getCredentials().username();
    }

    /**
     * Sets the user for new connections. By default the URL or the driver decides. Live.
     *
     * @param username the user
     */
    public void setUsername(@Nullable String username) {
        change(current -> current.withUsername(username));
    }

    /** {@return the user} */
    public @Nullable String getUser() {
        return getUsername();
    }

    /**
     * Sets {@code username}, under the name that Jakarta EE containers use.
     *
     * @param user the user
     */
    public void setUser(@Nullable String user) {
        setUsername(user);
    }

    /** {@return the password itself, which frameworks copy} */
    public @Nullable String getPassword() {
        return getCredentials().password();
    }

    /**
     * Sets the password for new connections. It is never trimmed. By default the URL or the driver decides. Live.
     *
     * @param password the password
     */
    public void setPassword(@Nullable String password) {
        change(current -> current.withPassword(password));
    }

    /** {@return a copy of the driver's properties; a change to it also changes the pool's} */
    public Properties getDriverProperties() {
        return new DriverPropertiesView(
                settings.get(DRIVER_PROPERTIES), this::addDriverProperty, this::removeDriverProperty);
    }

    private void removeDriverProperty(String name) {
        change(current -> {
            Map<String, Object> rest = new LinkedHashMap<>(current.get(DRIVER_PROPERTIES));
            rest.remove(name);
            return current.with(DRIVER_PROPERTIES, rest);
        });
    }

    /**
     * Replaces the properties that are passed to the driver, or set on the {@code dataSourceClassName} bean. Values
     * may be objects. Default: none.
     *
     * @param driverProperties the properties, which are copied
     */
    public void setDriverProperties(@Nullable Properties driverProperties) {
        set(DRIVER_PROPERTIES, DRIVER_PROPERTIES.name(), driverProperties);
    }

    /**
     * Adds one property for the driver.
     *
     * @param name the property, as the driver spells it
     * @param value text or an object
     */
    public void addDriverProperty(String name, Object value) {
        change(current -> current.withDriverProperties(Map.of(name, value)));
    }

    /** {@return the name of the isolation level's JDBC constant, if one was set} */
    public @Nullable String getTransactionIsolation() {
        return settings.isolationName();
    }

    /**
     * Sets the isolation level that a loan starts with. Default: the driver's.
     *
     * @param transactionIsolation such as {@code TRANSACTION_READ_COMMITTED}, {@code read-committed} or {@code 2}
     */
    public void setTransactionIsolation(@Nullable String transactionIsolation) {
        set(TRANSACTION_ISOLATION, TRANSACTION_ISOLATION.name(), transactionIsolation);
    }

    /** {@return the fleet's most connections, or 0 with no fleet} */
    public int getFleetBudget() {
        return settings.isSet(FLEET_BUDGET) ? settings.get(FLEET_BUDGET) : 0;
    }

    /**
     * Sets the most connections that all pools with this {@code fleetName} hold together. Default: none.
     *
     * @param fleetBudget 1 to 10,000, or 0 for none
     */
    public void setFleetBudget(int fleetBudget) {
        set(FLEET_BUDGET, fleetBudget == 0 ? null : fleetBudget);
    }

    // GENERATED: properties

    final Settings settings() {
        return settings;
    }

    /** Called under the lock. */
    abstract boolean isStarted();

    /** Called under the lock after each accepted change, before the start too. */
    abstract void settingsChanged(Settings next);

    static Properties read(Path file) throws IOException {
        return SettingsFile.read(file);
    }

    /** Sets a value that was given under one of the setting's names, which a refusal then uses. */
    final <T> void set(Setting<T> setting, String key, @Nullable Object value) {
        set(setting, setting.read(key, value));
    }

    final void change(UnaryOperator<Settings> edit) {
        lock.lock();
        try {
            Settings next = edit.apply(settings);
            if (isStarted()) {
                settings.checkChangeTo(next);
            }
            settings = next;
            settingsChanged(next);
        } finally {
            lock.unlock();
        }
    }

    private <T> void set(Setting<T> setting, @Nullable T value) {
        change(current -> current.with(setting, value));
    }
}

package io.fairpool;

import static io.fairpool.internal.settings.SettingsTable.CREDENTIALS_PROVIDER;
import static io.fairpool.internal.settings.SettingsTable.MIN_IDLE;
import static io.fairpool.internal.settings.SettingsTable.START_TIMEOUT;

import io.fairpool.api.CredentialsProvider;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * HikariCP's names for the settings, with the types and meanings that they have there. They are bean properties
 * because frameworks bind setters and drop an unknown key without a word.
 */
public abstract class HikariProperties extends PoolProperties {
    HikariProperties() {}

    /** {@return {@code minIdle} if it is set, and otherwise {@code minSize}} */
    public int getMinimumIdle() {
        return settings().isSet(MIN_IDLE) ? getMinIdle() : getMinSize();
    }

    /**
     * Sets {@code minIdle}, which is also the default of {@code minSize}.
     *
     * @param minimumIdle 0 to {@code maxSize}
     */
    public void setMinimumIdle(int minimumIdle) {
        set(MIN_IDLE, "minimumIdle", minimumIdle);
    }

    /** {@return {@code startTimeout} in milliseconds: 1 for one attempt, -1 to start without a connection} */
    public long getInitializationFailTimeout() {
        return getStartTimeout().isZero() ? 1 : millis(getStartTimeout());
    }

    /**
     * Sets {@code startTimeout}.
     *
     * @param initializationFailTimeout milliseconds to keep trying; 1 makes one attempt; 0 or less starts without a connection
     */
    public void setInitializationFailTimeout(long initializationFailTimeout) {
        set(START_TIMEOUT, "initializationFailTimeout", initializationFailTimeout);
    }

    /** {@return the class of the {@code credentialsProvider}, if there is one} */
    public @Nullable String getCredentialsProviderClassName() {
        return className(getCredentialsProvider());
    }

    /**
     * Sets {@code credentialsProvider} to a new object of a class.
     *
     * @param credentialsProviderClassName a public class that implements {@link CredentialsProvider}, with a public constructor that takes no arguments
     */
    public void setCredentialsProviderClassName(@Nullable String credentialsProviderClassName) {
        set(CREDENTIALS_PROVIDER, "credentialsProviderClassName", credentialsProviderClassName);
    }

    /** {@return {@code driverProperties}} */
    public Properties getDataSourceProperties() {
        return getDriverProperties();
    }

    /**
     * Adds to {@code driverProperties}, keeping those already there.
     *
     * @param dataSourceProperties the properties, which are copied
     */
    public void setDataSourceProperties(@Nullable Properties dataSourceProperties) {
        change(current -> current.withDriverProperties(dataSourceProperties == null ? Map.of() : dataSourceProperties));
    }

    /**
     * Adds one of the {@code driverProperties}.
     *
     * @param name the property, as the driver spells it
     * @param value text or an object
     */
    public void addDataSourceProperty(String name, Object value) {
        addDriverProperty(name, value);
    }

    // GENERATED: aliases

    /** Any negative time is -1, and a fraction of a millisecond does not become the 0 that means "off". */
    private static long millis(Duration duration) {
        if (duration.isNegative()) {
            return -1;
        }
        return duration.isZero() ? 0 : Math.max(1, TimeUnit.MILLISECONDS.convert(duration));
    }

    private static @Nullable String className(@Nullable Object object) {
        return object == null ? null : object.getClass().getName();
    }
}

package io.fairpool.internal.session;

import io.fairpool.api.Credentials;
import io.fairpool.internal.dialect.Dialect;
import io.fairpool.internal.dialect.Dialects;
import io.fairpool.internal.dialect.LoginTimeout;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import io.fairpool.internal.settings.UrlLogin;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Connects through a {@link Driver}. A login is limited by the driver's own property, never by the JVM-wide timeout. */
final class DriverSource implements ConnectionSource {
    private final Settings settings;
    private final String url;
    private final Map<String, Object> driverProperties;
    private final @Nullable Dialect dialect;
    private final @Nullable LoginTimeout loginTimeout;
    private volatile @Nullable Driver driver;

    DriverSource(Settings settings) {
        this.settings = settings;
        url = Objects.requireNonNull(settings.find(SettingsTable.URL));
        driverProperties = settings.get(SettingsTable.DRIVER_PROPERTIES);
        dialect = Dialects.ofUrl(url);
        LoginTimeout timeout = dialect == null ? null : dialect.loginTimeout(url);
        loginTimeout = timeout == null || timeout.isSetIn(url, driverProperties) ? null : timeout;
    }

    @Override
    public @Nullable Dialect dialect() {
        return dialect;
    }

    @Override
    public boolean leavesNetworkTimeout() {
        return loginTimeout != null && loginTimeout.outlivesLogin();
    }

    @Override
    public Connection connect(Credentials credentials, long loginBoundNanos) throws SQLException {
        Properties properties = new Properties();
        if (dialect != null) {
            dialect.driverProperties().forEach((key, value) -> {
                if (!LoginTimeout.isSetIn(key, url, driverProperties)) {
                    properties.put(key, value);
                }
            });
        }
        // Most drivers read with getProperty, which skips whatever is not text.
        driverProperties.forEach((key, value) ->
                properties.put(key, value instanceof Number || value instanceof Boolean ? value.toString() : value));
        UrlLogin login = UrlLogin.of(url, credentials);
        // Some drivers ignore the case of a key, and would pick either of two.
        properties
                .keySet()
                .removeIf(key -> login.properties().keySet().stream().anyMatch(key.toString()::equalsIgnoreCase));
        properties.putAll(login.properties());
        if (credentials.username() != null) {
            properties.replace("username", credentials.username()); // Some drivers read this key instead.
        }
        if (loginTimeout != null) {
            properties.put(loginTimeout.property(), loginTimeout.value(loginBoundNanos));
        }
        Driver found = driver;
        if (found == null) {
            String className = settings.find(SettingsTable.DRIVER_CLASS_NAME);
            driver = found = className == null ? driverForUrl() : driverNamed(className);
        }
        Connection connection = found.connect(login.url(), properties);
        if (connection == null) {
            throw ConnectionSource.misconfigured("The driver does not accept the url " + shownUrl(), null);
        }
        return connection;
    }

    /** Prefers the registered instance, which the application may have set up, as it does a tracing driver. */
    private static Driver driverNamed(String className) throws SQLException {
        Driver registered = registered(className);
        if (registered == null) {
            ConnectionSource.load(className, Driver.class); // A driver registers itself when it is loaded.
            registered = registered(className);
        }
        return registered != null ? registered : ConnectionSource.instantiate(className, Driver.class);
    }

    private static @Nullable Driver registered(String className) {
        return DriverManager.drivers()
                .filter(candidate -> candidate.getClass().getName().equals(className))
                .findFirst()
                .orElse(null);
    }

    private Driver driverForUrl() throws SQLException {
        try {
            return DriverManager.getDriver(url);
        } catch (SQLException notRegistered) {
            // DriverManager looks for drivers once per JVM, and so misses those of a web application.
            for (Driver candidate : ServiceLoader.load(Driver.class)) {
                if (candidate.acceptsURL(url)) {
                    return candidate;
                }
            }
            throw ConnectionSource.misconfigured(
                    "No JDBC driver accepts the url " + shownUrl() + ". Check the url, and that the driver's jar is on"
                            + " the class path",
                    notRegistered);
        }
    }

    private String shownUrl() {
        return settings.secrets().redact(url);
    }
}

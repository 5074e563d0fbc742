package io.fairpool.internal.session;

import io.fairpool.api.Credentials;
import io.fairpool.internal.dialect.Dialect;
import io.fairpool.internal.dialect.Dialects;
import io.fairpool.internal.dialect.LoginTimeout;
import io.fairpool.internal.settings.Beans;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import io.fairpool.internal.settings.UrlLogin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import javax.sql.CommonDataSource;
import javax.sql.DataSource;
import javax.sql.XADataSource;
import org.jspecify.annotations.Nullable;

/**
 * Connects through a vendor's {@link DataSource} or {@link XADataSource}: the user's object, or one made from a class
 * name. All connects share it, so its logins are limited once, to the {@code openTimeout} of the start.
 */
final class VendorSource implements ConnectionSource {
    private final @Nullable CommonDataSource given;
    private final boolean xa;
    private final String className;
    private final String url;
    private final Map<String, Object> properties;
    private final long loginBoundNanos;
    private final @Nullable Dialect dialect;

    /** For the drivers whose data source ignores {@code setLoginTimeout}, or leaves a thread behind when it expires. */
    private final @Nullable LoginTimeout socketTimeout;

    private volatile @Nullable Prepared prepared;

    private record Prepared(String url, CommonDataSource source) {}

    VendorSource(Settings settings, Object sourceOrClassName) {
        xa = SettingsTable.isXa(settings);
        given = sourceOrClassName instanceof CommonDataSource source ? source : null;
        className = given != null ? given.getClass().getName() : (String) sourceOrClassName;
        properties = given != null ? Map.of() : settings.get(SettingsTable.DRIVER_PROPERTIES);
        loginBoundNanos = settings.nanosOrForever(SettingsTable.OPEN_TIMEOUT);
        url = Objects.requireNonNullElse(property("url"), "");
        Dialect ofVendor = Dialects.ofClass(className);
        dialect = ofVendor != null ? ofVendor : Dialects.ofUrl(url);
        // The user's object may have other users, whose queries a socket timeout would cut short.
        LoginTimeout timeout = ofVendor == null || given != null ? null : ofVendor.loginTimeout(url);
        socketTimeout =
                timeout != null && timeout.outlivesLogin() && !timeout.isSetIn(url, properties) ? timeout : null;
    }

    @Override
    public @Nullable Dialect dialect() {
        return dialect;
    }

    @Override
    public boolean leavesNetworkTimeout() {
        return socketTimeout != null;
    }

    @Override
    public Connection connect(Credentials credentials, long ignoredBoundNanos) throws SQLException {
        UrlLogin login = UrlLogin.of(url, credentials);
        CommonDataSource source = preparedFor(login.url());
        if (given != null) {
            refuseIfItsUrlWouldWin(given, credentials);
        }
        // JDBC takes the user and the password together, so the one that the pool lacks comes from the properties.
        String user = login.properties().getOrDefault("user", property("user", "username"));
        String password = login.properties().getOrDefault("password", property("password"));
        boolean hasPassword =
                credentials.password() != null && !credentials.password().isEmpty();
        if (user == null && hasPassword) {
            String own = Beans.text(source, "user");
            user = own.isEmpty() ? null : own;
        }
        boolean asConfigured = user == null
                ? login.url().equals(url)
                : credentials.username() == null && credentials.password() == null;
        if (xa && source instanceof XADataSource vendor) {
            return XaBacked.open(asConfigured ? vendor.getXAConnection() : vendor.getXAConnection(user, password));
        }
        DataSource vendor = (DataSource) source;
        Connection connection = asConfigured ? vendor.getConnection() : vendor.getConnection(user, password);
        if (connection == null) {
            throw ConnectionSource.misconfigured("The data source returned null", null);
        }
        return connection;
    }

    /** The pool must not change the user's object. A driver's own prefers its arguments to the URL's parameters. */
    private void refuseIfItsUrlWouldWin(CommonDataSource source, Credentials credentials) throws SQLException {
        String own = Beans.text(source, "url");
        String binding = dialect == null ? own : own.split("[?;]", 2)[0];
        if (!UrlLogin.of(binding, credentials).url().equals(binding)) {
            throw ConnectionSource.misconfigured(
                    "The url of the " + className + " has another user or password than the pool was given, and the"
                            + " driver may prefer it. Take it out of that url",
                    null);
        }
    }

    /** Makes another data source if these credentials need other parts of the URL taken out than the last did. */
    private CommonDataSource preparedFor(String loginUrl) throws SQLException {
        Prepared last = prepared;
        if (last == null || !last.url().equals(loginUrl)) {
            prepared = last = new Prepared(loginUrl, prepare(loginUrl));
        }
        return last.source();
    }

    private CommonDataSource prepare(String loginUrl) throws SQLException {
        CommonDataSource source = given != null ? given : instantiate();
        properties.forEach((name, value) -> Beans.set(source, name, name.equalsIgnoreCase("url") ? loginUrl : value));
        Dialect ofVendor = given != null ? null : Dialects.ofClass(className);
        if (ofVendor != null) {
            ofVendor.driverProperties().forEach((name, value) -> {
                if (!LoginTimeout.isSetIn(name, Objects.requireNonNullElse(property("url"), ""), properties)) {
                    Beans.set(source, name, value);
                }
            });
        }
        if (socketTimeout != null) {
            Beans.set(source, socketTimeout.property(), socketTimeout.value(loginBoundNanos));
        } else {
            limitLogins(source);
        }
        return source;
    }

    private CommonDataSource instantiate() throws SQLException {
        Class<? extends CommonDataSource> wanted = xa ? XADataSource.class : DataSource.class;
        Class<?> type = ConnectionSource.load(className, Object.class);
        if (!wanted.isAssignableFrom(type) && (xa ? DataSource.class : XADataSource.class).isAssignableFrom(type)) {
            throw ConnectionSource.misconfigured(
                    xa
                            ? className
                                    + " is not an XA data source. Name the driver's XA class, or give this one as dataSourceClassName"
                            : className
                                    + " is an XA data source. Give it as xaDataSourceClassName, not dataSourceClassName",
                    null);
        }
        return ConnectionSource.instantiate(className, wanted);
    }

    private void limitLogins(CommonDataSource source) {
        try {
            // The user's own limit stays. A new data source may report its driver's default instead of 0.
            if (given != null ? source.getLoginTimeout() == 0 : !hasOwnLimit()) {
                source.setLoginTimeout(LoginTimeout.seconds(loginBoundNanos));
            }
        } catch (SQLException | RuntimeException | AbstractMethodError unsupported) {
            // Spring's data sources, for one, have no login timeout. The pool abandons a login that hangs.
        }
    }

    private boolean hasOwnLimit() {
        return property("loginTimeout", "connectTimeout") != null;
    }

    private @Nullable String property(String... names) {
        for (String name : names) {
            for (Map.Entry<String, Object> property : properties.entrySet()) {
                if (property.getKey().equalsIgnoreCase(name)) {
                    Object value = property.getValue();
                    return value instanceof char[] chars ? new String(chars) : value.toString();
                }
            }
        }
        return null;
    }
}

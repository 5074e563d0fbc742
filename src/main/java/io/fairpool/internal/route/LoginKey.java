package io.fairpool.internal.route;

import static io.fairpool.internal.settings.SettingsTable.CATALOG;
import static io.fairpool.internal.settings.SettingsTable.CONNECT_BACKOFF;
import static io.fairpool.internal.settings.SettingsTable.CREDENTIALS;
import static io.fairpool.internal.settings.SettingsTable.CREDENTIALS_PROVIDER;
import static io.fairpool.internal.settings.SettingsTable.DRIVER_PROPERTIES;
import static io.fairpool.internal.settings.SettingsTable.LOGIN_BACKOFF;
import static io.fairpool.internal.settings.SettingsTable.MIN_IDLE;
import static io.fairpool.internal.settings.SettingsTable.MIN_SIZE;
import static io.fairpool.internal.settings.SettingsTable.REPLICA_URLS;
import static io.fairpool.internal.settings.SettingsTable.SCHEMA;
import static io.fairpool.internal.settings.SettingsTable.START_TIMEOUT;
import static io.fairpool.internal.settings.SettingsTable.URL;

import io.fairpool.api.Credentials;
import io.fairpool.api.Tenant;
import io.fairpool.internal.dialect.Dialect;
import io.fairpool.internal.dialect.Dialects;
import io.fairpool.internal.dialect.Flavour;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.UrlLogin;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a tenant's login differs from the pool's. Connections are shared only between equal keys. */
final class LoginKey {
    /** Differs from whatever a URL holds, so that {@link UrlLogin} takes that out. */
    private static final Credentials NOBODY = new Credentials("\0", "\0");

    // Null for the pool's.
    final @Nullable String url;
    private final @Nullable Credentials credentials;

    private LoginKey(@Nullable String url, @Nullable Credentials credentials) {
        this.url = url;
        this.credentials = credentials;
    }

    /** Null if the tenant logs in as the pool does. */
    static @Nullable LoginKey of(Tenant tenant, Settings pool) {
        String url = tenant.url().filter(own -> !own.equals(pool.find(URL))).orElse(null);
        Credentials credentials = tenant.credentials().orElse(null);
        boolean asPool =
                credentials == null || (credentials.equals(pool.get(CREDENTIALS)) && !pool.isSet(CREDENTIALS_PROVIDER));
        return url == null && asPool ? null : new LoginKey(url, credentials);
    }

    /** Whether the two differ in the password alone. */
    boolean isSameUser(LoginKey other) {
        return credentials != null
                && other.credentials != null
                && Objects.equals(url, other.url)
                && Objects.equals(credentials.username(), other.credentials.username())
                && !equals(other);
    }

    /** The settings of this login's pool, which keeps no spare connection, and fails its callers if it cannot log in. */
    Settings settings(Settings pool) throws SQLException {
        Settings own = pool.with(MIN_SIZE, 0).with(MIN_IDLE, 0).with(START_TIMEOUT, Duration.ZERO);
        own = own.with(REPLICA_URLS, null); // Or its server would have to report a position.
        if (!pool.isSet(LOGIN_BACKOFF)) {
            own = own.with(LOGIN_BACKOFF, pool.get(CONNECT_BACKOFF)); // Somebody is waiting for the refusal.
        }
        if (url != null) {
            // The pool's catalog and schema must not replace those that the URL names.
            own = own.with(URL, url).with(CATALOG, null).with(SCHEMA, namesSchema(url) ? null : pool.find(SCHEMA));
        }
        if (credentials == null && (url == null || withoutLogin(url).equals(url))) {
            return own;
        }
        // No part of the pool's own login may fill in for one that the tenant leaves empty.
        Map<String, Object> properties = new LinkedHashMap<>();
        for (Map.Entry<String, Object> property : pool.get(DRIVER_PROPERTIES).entrySet()) {
            if (property.getKey().equalsIgnoreCase("url")) {
                properties.put(
                        property.getKey(), withoutLogin(property.getValue().toString()));
            } else if (!property.getKey().matches("(?i)user(name)?|password")) {
                properties.put(property.getKey(), property.getValue());
            }
        }
        if (url == null && pool.isSet(URL)) {
            own = own.with(URL, withoutLogin(pool.get(URL)));
        }
        return own.with(DRIVER_PROPERTIES, properties)
                .with(CREDENTIALS, credentials)
                .with(CREDENTIALS_PROVIDER, null);
    }

    /** On MySQL a schema is a database. */
    private static boolean namesSchema(String url) {
        Dialect dialect = Dialects.ofUrl(url);
        return (dialect != null && dialect.flavour() == Flavour.MYSQL) || url.matches("(?i).*(schema=|search_path).*");
    }

    private static String withoutLogin(String url) throws SQLException {
        return UrlLogin.of(url, NOBODY).url();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LoginKey that
                && Objects.equals(url, that.url)
                && Objects.equals(credentials, that.credentials);
    }

    @Override
    public int hashCode() {
        return Objects.hash(url, credentials);
    }
}

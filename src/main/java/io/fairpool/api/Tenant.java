package io.fairpool.api;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * On whose behalf a connection is borrowed. Immutable, and cheap to make for each request.
 *
 * <pre>{@code
 * Tenant acme = Tenant.named("acme").withRole("reader").withSetting("app.tenant", "7");
 * }</pre>
 *
 * <p>Tenants that differ from the pool <i>by session</i> (schema, role, settings) share its connections. One that differs
 * <i>by login</i> (URL, credentials) has connections of its own, within the pool's {@code maxSize}. A tenant may do both.
 *
 * <p>A method that is given an empty name, or text with a NUL character, throws {@link IllegalArgumentException}.
 */
public final class Tenant {
    private static final Pattern SETTING_NAME = Pattern.compile("(?=.{1,63}$)[A-Za-z_]\\w*+(\\.[A-Za-z_]\\w*+)*+");

    private final String name;
    private final @Nullable String url;
    private final @Nullable Credentials credentials;
    private final @Nullable String schema;
    private final @Nullable String role;
    private final Map<String, String> settings;
    private final int maxSize;

    private Tenant(
            String name,
            @Nullable String url,
            @Nullable Credentials credentials,
            @Nullable String schema,
            @Nullable String role,
            Map<String, String> settings,
            int maxSize) {
        this.name = name;
        this.url = url;
        this.credentials = credentials;
        this.schema = schema;
        this.role = role;
        this.settings = settings;
        this.maxSize = maxSize;
    }

    /**
     * Makes a tenant that does not yet differ from the pool.
     *
     * @param name shown in snapshots and errors. Tenants with the same name and login share one queue and one maximum
     * @return the tenant
     */
    public static Tenant named(String name) {
        return new Tenant(filled("name", name), null, null, null, null, Map.of(), 0);
    }

    /**
     * {@return a copy that connects to another database} It logs in with its own credentials, or else with those in this
     * URL, or else with the pool's settings for them. Those in the pool's own URL are not used.
     *
     * @param url a JDBC URL for the pool's driver
     */
    public Tenant withUrl(String url) {
        return new Tenant(name, filled("url", url), credentials, schema, role, settings, maxSize);
    }

    /**
     * {@return a copy that logs in as another user}
     *
     * @param username the user
     * @param password the password; empty for none
     */
    public Tenant withCredentials(String username, String password) {
        var login = new Credentials(filled("username", username), text("password", password));
        return new Tenant(name, url, login, schema, role, settings, maxSize);
    }

    /**
     * {@return a copy whose loans use that schema}
     *
     * @param schema the whole search path on PostgreSQL, and the database on MySQL and MariaDB
     */
    public Tenant withSchema(String schema) {
        return new Tenant(name, url, credentials, filled("schema", schema), role, settings, maxSize);
    }

    /**
     * {@return a copy whose loans run under that role}
     *
     * @param role one that the login has been granted
     */
    public Tenant withRole(String role) {
        return new Tenant(name, url, credentials, schema, filled("role", role), settings, maxSize);
    }

    /**
     * {@return a copy whose loans have that setting too} On MySQL and MariaDB it is a user variable.
     *
     * @param name up to 63 letters, digits, underscores and dots, such as {@code app.tenant}. Its case does not matter
     * @param value any text
     */
    public Tenant withSetting(String name, String value) {
        if (!SETTING_NAME.matcher(name).matches()) {
            throw new IllegalArgumentException(
                    "A tenant's setting needs a name such as app.tenant, of up to 63 letters, digits, underscores and dots");
        }
        Map<String, String> more = new TreeMap<>(settings);
        more.put(name.toLowerCase(Locale.ROOT), text("setting", value));
        return new Tenant(this.name, url, credentials, schema, role, Collections.unmodifiableMap(more), maxSize);
    }

    /**
     * {@return a copy with a maximum of its own, in place of {@code tenantMaxSize}}
     *
     * @param maxSize the most connections that it may have on loan, at least 1
     */
    public Tenant withMaxSize(int maxSize) {
        if (maxSize < 1) {
            throw new IllegalArgumentException("A tenant's maxSize must be at least 1, but is " + maxSize);
        }
        return new Tenant(name, url, credentials, schema, role, settings, maxSize);
    }

    /** An empty name would mean the pool's own to a driver or a server. */
    private static String filled(String what, String value) {
        if (text(what, value).isBlank()) {
            throw new IllegalArgumentException("A tenant's " + what + " must not be empty");
        }
        return value;
    }

    private static String text(String what, String value) {
        if (Objects.requireNonNull(value, what).indexOf('\0') >= 0) {
            throw new IllegalArgumentException("A tenant's " + what + " must not contain a NUL character");
        }
        return value;
    }

    /** {@return its name} */
    public String name() {
        return name;
    }

    /** {@return its own URL, if it has one} */
    public Optional<String> url() {
        return Optional.ofNullable(url);
    }

    /** {@return its own credentials, if it has any} */
    public Optional<Credentials> credentials() {
        return Optional.ofNullable(credentials);
    }

    /** {@return its own schema, if it has one} */
    public Optional<String> schema() {
        return Optional.ofNullable(schema);
    }

    /** {@return its own role, if it has one} */
    public Optional<String> role() {
        return Optional.ofNullable(role);
    }

    /** {@return its settings, by their names in lower case} */
    public Map<String, String> settings() {
        return settings;
    }

    /** {@return its own maximum, if it has one} */
    public OptionalInt maxSize() {
        return maxSize == 0 ? OptionalInt.empty() : OptionalInt.of(maxSize);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Tenant that
                && name.equals(that.name)
                && Objects.equals(url, that.url)
                && Objects.equals(credentials, that.credentials)
                && Objects.equals(schema, that.schema)
                && Objects.equals(role, that.role)
                && settings.equals(that.settings)
                && maxSize == that.maxSize;
    }

    @Override
    public int hashCode() {
        return Objects.hash(name, url, credentials, schema, role, settings, maxSize);
    }

    /** Hides the password, and the URL and the settings' values, which may hold secrets too. */
    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", "Tenant[", "]").add(name);
        url().ifPresent(hidden -> text.add("url=***"));
        credentials().ifPresent(login -> text.add("username=" + login.username()));
        schema().ifPresent(value -> text.add("schema=" + value));
        role().ifPresent(value -> text.add("role=" + value));
        settings.keySet().forEach(setting -> text.add(setting + "=***"));
        maxSize().ifPresent(most -> text.add("maxSize=" + most));
        return text.toString();
    }
}

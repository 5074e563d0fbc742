package io.fairpool;

import static io.fairpool.internal.settings.SettingsTable.ACQUIRE_RETRIES;
import static io.fairpool.internal.settings.SettingsTable.ACQUIRE_TIMEOUT;
import static io.fairpool.internal.settings.SettingsTable.AUTO_COMMIT;
import static io.fairpool.internal.settings.SettingsTable.BORROW_HOOK;
import static io.fairpool.internal.settings.SettingsTable.CATALOG;
import static io.fairpool.internal.settings.SettingsTable.CONNECT_BACKOFF;
import static io.fairpool.internal.settings.SettingsTable.CREDENTIALS;
import static io.fairpool.internal.settings.SettingsTable.CREDENTIALS_PROVIDER;
import static io.fairpool.internal.settings.SettingsTable.DATA_SOURCE;
import static io.fairpool.internal.settings.SettingsTable.DATA_SOURCE_CLASS_NAME;
import static io.fairpool.internal.settings.SettingsTable.DEFER_BEGIN;
import static io.fairpool.internal.settings.SettingsTable.DEFER_SETTINGS;
import static io.fairpool.internal.settings.SettingsTable.DRIVER_CLASS_NAME;
import static io.fairpool.internal.settings.SettingsTable.DRIVER_PROPERTIES;
import static io.fairpool.internal.settings.SettingsTable.FATAL_ERRORS;
import static io.fairpool.internal.settings.SettingsTable.FLEET_BUDGET;
import static io.fairpool.internal.settings.SettingsTable.FLEET_NAME;
import static io.fairpool.internal.settings.SettingsTable.FLEET_RESERVE;
import static io.fairpool.internal.settings.SettingsTable.HARMLESS_ERRORS;
import static io.fairpool.internal.settings.SettingsTable.IDLE_TIMEOUT;
import static io.fairpool.internal.settings.SettingsTable.INIT_SQL;
import static io.fairpool.internal.settings.SettingsTable.JMX;
import static io.fairpool.internal.settings.SettingsTable.KEEPALIVE_INTERVAL;
import static io.fairpool.internal.settings.SettingsTable.LEAK_THRESHOLD;
import static io.fairpool.internal.settings.SettingsTable.LOGIN_BACKOFF;
import static io.fairpool.internal.settings.SettingsTable.MAX_CONCURRENT_CONNECTS;
import static io.fairpool.internal.settings.SettingsTable.MAX_CONNECT_BACKOFF;
import static io.fairpool.internal.settings.SettingsTable.MAX_LIFETIME;
import static io.fairpool.internal.settings.SettingsTable.MAX_LOAN_TIME;
import static io.fairpool.internal.settings.SettingsTable.MAX_SIZE;
import static io.fairpool.internal.settings.SettingsTable.MAX_WAITERS;
import static io.fairpool.internal.settings.SettingsTable.METRIC_REGISTRY;
import static io.fairpool.internal.settings.SettingsTable.MIN_IDLE;
import static io.fairpool.internal.settings.SettingsTable.MIN_SIZE;
import static io.fairpool.internal.settings.SettingsTable.NAME;
import static io.fairpool.internal.settings.SettingsTable.NETWORK_TIMEOUT;
import static io.fairpool.internal.settings.SettingsTable.OPEN_HOOK;
import static io.fairpool.internal.settings.SettingsTable.OPEN_TIMEOUT;
import static io.fairpool.internal.settings.SettingsTable.OVERFLOW_AFTER;
import static io.fairpool.internal.settings.SettingsTable.POOLING;
import static io.fairpool.internal.settings.SettingsTable.QUERY_TIMEOUT;
import static io.fairpool.internal.settings.SettingsTable.READ_ONLY;
import static io.fairpool.internal.settings.SettingsTable.REQUEST_BOUNDARIES;
import static io.fairpool.internal.settings.SettingsTable.RESET_SQL;
import static io.fairpool.internal.settings.SettingsTable.RETURN_HOOK;
import static io.fairpool.internal.settings.SettingsTable.SCHEMA;
import static io.fairpool.internal.settings.SettingsTable.SHUTDOWN_TIMEOUT;
import static io.fairpool.internal.settings.SettingsTable.SIZING;
import static io.fairpool.internal.settings.SettingsTable.START_TIMEOUT;
import static io.fairpool.internal.settings.SettingsTable.TRANSACTION_ISOLATION;
import static io.fairpool.internal.settings.SettingsTable.URL;
import static io.fairpool.internal.settings.SettingsTable.VALIDATE_AFTER;
import static io.fairpool.internal.settings.SettingsTable.VALIDATION_SQL;
import static io.fairpool.internal.settings.SettingsTable.VALIDATION_TIMEOUT;

import com.codahale.metrics.MetricRegistry;
import io.fairpool.api.ConnectionHook;
import io.fairpool.api.Credentials;
import io.fairpool.api.CredentialsProvider;
import io.fairpool.api.Pooling;
import io.fairpool.api.Sizing;
import io.fairpool.internal.settings.Setting;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsFile;
import io.fairpool.internal.settings.SettingsReader;
import io.fairpool.internal.settings.SettingsTable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import javax.sql.XADataSource;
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

    /** {@return the JDBC URL, with any password that it holds} */
    public @Nullable String getUrl() {
        return settings.find(URL);
    }

    /**
     * Sets the JDBC URL. The pool needs this, a {@code dataSource} or a {@code dataSourceClassName}.
     *
     * @param url the URL
     */
    public void setUrl(@Nullable String url) {
        set(URL, url);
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

    /** {@return the user and the password} */
    public Credentials getCredentials() {
        return settings.get(CREDENTIALS);
    }

    /**
     * Sets the user and the password as one unit, so that no connect sees half of a change. Live.
     *
     * @param credentials the pair
     */
    public void setCredentials(@Nullable Credentials credentials) {
        set(CREDENTIALS, credentials);
    }

    /** {@return the source of credentials, if any} */
    public @Nullable CredentialsProvider getCredentialsProvider() {
        return settings.find(CREDENTIALS_PROVIDER);
    }

    /**
     * Sets a source that is asked for credentials at each connect, in place of {@code username} and {@code password}.
     * Default: none. Live.
     *
     * @param credentialsProvider the source
     */
    public void setCredentialsProvider(@Nullable CredentialsProvider credentialsProvider) {
        set(CREDENTIALS_PROVIDER, credentialsProvider);
    }

    /** {@return the driver's class, if one was named} */
    public @Nullable String getDriverClassName() {
        return settings.find(DRIVER_CLASS_NAME);
    }

    /**
     * Names the JDBC driver's class. By default it is found from the URL.
     *
     * @param driverClassName the class name
     */
    public void setDriverClassName(@Nullable String driverClassName) {
        set(DRIVER_CLASS_NAME, driverClassName);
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

    /** {@return the vendor's data source, if one was given} */
    public @Nullable DataSource getDataSource() {
        return settings.find(DATA_SOURCE);
    }

    /**
     * Sets a vendor's data source to open connections with. It wins over {@code dataSourceClassName} and {@code url}.
     * Default: none.
     *
     * @param dataSource the data source
     */
    public void setDataSource(@Nullable DataSource dataSource) {
        set(DATA_SOURCE, dataSource);
    }

    /** {@return the class of the vendor's data source, if one was named} */
    public @Nullable String getDataSourceClassName() {
        return settings.find(DATA_SOURCE_CLASS_NAME);
    }

    /**
     * Names a vendor's data source class, which the pool makes and gives the driver properties. It wins over {@code
     * url}. Default: none.
     *
     * @param dataSourceClassName the class name
     */
    public void setDataSourceClassName(@Nullable String dataSourceClassName) {
        set(DATA_SOURCE_CLASS_NAME, dataSourceClassName);
    }

    /** {@return the vendor's XA data source, if one was given} */
    public @Nullable XADataSource getXaDataSource() {
        return settings.find(SettingsTable.XA_DATA_SOURCE);
    }

    /**
     * Sets a vendor's XA data source to open connections with, so that {@code io.fairpool.jta.JtaDataSource} can enlist
     * them. It wins over every other source. Default: none.
     *
     * @param xaDataSource the data source
     */
    public void setXaDataSource(@Nullable XADataSource xaDataSource) {
        set(SettingsTable.XA_DATA_SOURCE, xaDataSource);
    }

    /** {@return the class of the vendor's XA data source, if one was named} */
    public @Nullable String getXaDataSourceClassName() {
        return settings.find(SettingsTable.XA_DATA_SOURCE_CLASS_NAME);
    }

    /**
     * Names a vendor's XA data source class, which the pool makes and gives the driver properties. It wins over every
     * source but {@code xaDataSource}. Default: none.
     *
     * @param xaDataSourceClassName the class name
     */
    public void setXaDataSourceClassName(@Nullable String xaDataSourceClassName) {
        set(SettingsTable.XA_DATA_SOURCE_CLASS_NAME, xaDataSourceClassName);
    }

    /** {@return the pool's name} */
    public String getName() {
        return settings.get(NAME);
    }

    /**
     * Names the pool in logs, messages, threads and metrics. Default: {@code fairpool-N}.
     *
     * @param name the name
     */
    public void setName(@Nullable String name) {
        set(NAME, name);
    }

    /** {@return the most connections} */
    public int getMaxSize() {
        return settings.get(MAX_SIZE);
    }

    /**
     * Sets the most connections. Default: 10, or {@code minSize} or {@code minIdle} if that is more. Live.
     *
     * @param maxSize 1 to 10,000
     */
    public void setMaxSize(int maxSize) {
        set(MAX_SIZE, maxSize);
    }

    /** {@return the connections kept open} */
    public int getMinSize() {
        return settings.get(MIN_SIZE);
    }

    /**
     * Sets how many connections are kept open, lent or not. Default: {@code minIdle} if that is set; otherwise 1 with
     * self-sizing or a fleet; otherwise {@code maxSize}. Live.
     *
     * @param minSize 0 to {@code maxSize}
     */
    public void setMinSize(int minSize) {
        set(MIN_SIZE, minSize);
    }

    /** {@return the spare connections opened ahead of demand} */
    public int getMinIdle() {
        return settings.get(MIN_IDLE);
    }

    /**
     * Sets how many spare connections are opened ahead of demand, within {@code maxSize}. Default: 0. Live.
     *
     * @param minIdle 0 to {@code maxSize}
     */
    public void setMinIdle(int minIdle) {
        set(MIN_IDLE, minIdle);
    }

    /** {@return how long an unneeded connection is kept} */
    public Duration getIdleTimeout() {
        return settings.get(IDLE_TIMEOUT);
    }

    /**
     * Sets how long a connection above {@code minSize} may go unneeded before it is closed. Default: 10 minutes. Live.
     *
     * @param idleTimeout the time; 0 keeps it
     */
    public void setIdleTimeout(@Nullable Duration idleTimeout) {
        set(IDLE_TIMEOUT, idleTimeout);
    }

    /** {@return the greatest age of a connection} */
    public Duration getMaxLifetime() {
        return settings.get(MAX_LIFETIME);
    }

    /**
     * Sets the age by which a connection is replaced; one on loan is replaced on its return. Default: 30 minutes.
     * Live.
     *
     * @param maxLifetime the age; 0 is unlimited
     */
    public void setMaxLifetime(@Nullable Duration maxLifetime) {
        set(MAX_LIFETIME, maxLifetime);
    }

    /** {@return how often an idle connection is checked} */
    public Duration getKeepaliveInterval() {
        return settings.get(KEEPALIVE_INTERVAL);
    }

    /**
     * Sets how often an idle connection is checked, which keeps it alive through firewalls. Default: 2 minutes. Live.
     *
     * @param keepaliveInterval the interval; 0 is never
     */
    public void setKeepaliveInterval(@Nullable Duration keepaliveInterval) {
        set(KEEPALIVE_INTERVAL, keepaliveInterval);
    }

    /** {@return how long a caller waits for a connection} */
    public Duration getAcquireTimeout() {
        return settings.get(ACQUIRE_TIMEOUT);
    }

    /**
     * Sets how long {@code getConnection} waits. Default: 30 seconds. Live.
     *
     * @param acquireTimeout the time; 0 waits for ever
     */
    public void setAcquireTimeout(@Nullable Duration acquireTimeout) {
        set(ACQUIRE_TIMEOUT, acquireTimeout);
    }

    /** {@return the further waits after a timeout} */
    public int getAcquireRetries() {
        return settings.get(ACQUIRE_RETRIES);
    }

    /**
     * Sets how many further waits of {@code acquireTimeout} a caller makes, keeping its place in the queue. Default:
     * 0. Live.
     *
     * @param acquireRetries 0 or more
     */
    public void setAcquireRetries(int acquireRetries) {
        set(ACQUIRE_RETRIES, acquireRetries);
    }

    /** {@return the most callers that may wait} */
    public int getMaxWaiters() {
        return settings.get(MAX_WAITERS);
    }

    /**
     * Sets the most callers that may wait; more are refused at once. Default: unlimited, which is {@code
     * Integer.MAX_VALUE}. Live.
     *
     * @param maxWaiters the number; 0 never queues for a busy connection
     */
    public void setMaxWaiters(int maxWaiters) {
        set(MAX_WAITERS, maxWaiters);
    }

    /** {@return the time allowed for one connect} */
    public Duration getOpenTimeout() {
        return settings.get(OPEN_TIMEOUT);
    }

    /**
     * Sets the time allowed for one connect, which the pool enforces whatever the driver does. Default: 30 seconds.
     * Live.
     *
     * @param openTimeout the time; 0 is unlimited
     */
    public void setOpenTimeout(@Nullable Duration openTimeout) {
        set(OPEN_TIMEOUT, openTimeout);
    }

    /** {@return the first pause after a failed connect} */
    public Duration getConnectBackoff() {
        return settings.get(CONNECT_BACKOFF);
    }

    /**
     * Sets the first pause after a failed connect; it doubles with each failure. Default: 50 ms, or {@code
     * maxConnectBackoff} if that is less. Live.
     *
     * @param connectBackoff above 0
     */
    public void setConnectBackoff(@Nullable Duration connectBackoff) {
        set(CONNECT_BACKOFF, connectBackoff);
    }

    /** {@return the longest pause between connects while callers wait} */
    public Duration getMaxConnectBackoff() {
        return settings.get(MAX_CONNECT_BACKOFF);
    }

    /**
     * Sets the longest pause between failing connects while callers wait; with nobody waiting it grows up to 20 times
     * longer. Default: 500 ms, or {@code connectBackoff} if that is more. Live.
     *
     * @param maxConnectBackoff at least {@code connectBackoff}
     */
    public void setMaxConnectBackoff(@Nullable Duration maxConnectBackoff) {
        set(MAX_CONNECT_BACKOFF, maxConnectBackoff);
    }

    /** {@return the first pause after refused credentials} */
    public Duration getLoginBackoff() {
        return settings.get(LOGIN_BACKOFF);
    }

    /**
     * Sets the first pause after the server refuses the credentials. It doubles, and changed credentials end it.
     * Default: 5 seconds. Live.
     *
     * @param loginBackoff above 0
     */
    public void setLoginBackoff(@Nullable Duration loginBackoff) {
        set(LOGIN_BACKOFF, loginBackoff);
    }

    /** {@return the most connects at once} */
    public int getMaxConcurrentConnects() {
        return settings.get(MAX_CONCURRENT_CONNECTS);
    }

    /**
     * Sets the most connects that run at once. Default: 8. Live.
     *
     * @param maxConcurrentConnects 1 to 10,000
     */
    public void setMaxConcurrentConnects(int maxConcurrentConnects) {
        set(MAX_CONCURRENT_CONNECTS, maxConcurrentConnects);
    }

    /** {@return how long the start tries to connect} */
    public Duration getStartTimeout() {
        return settings.get(START_TIMEOUT);
    }

    /**
     * Sets how long the start keeps trying for its first connection. Default: 0.
     *
     * @param startTimeout the time; 0 makes one attempt, and a negative one starts without a connection
     */
    public void setStartTimeout(@Nullable Duration startTimeout) {
        set(START_TIMEOUT, startTimeout);
    }

    /** {@return how long closing the pool waits for borrowers} */
    public Duration getShutdownTimeout() {
        return settings.get(SHUTDOWN_TIMEOUT);
    }

    /**
     * Sets how long closing the pool lets borrowers finish before their connections are aborted. Default: 5 seconds.
     * Live.
     *
     * @param shutdownTimeout the time; 0 does not wait
     */
    public void setShutdownTimeout(@Nullable Duration shutdownTimeout) {
        set(SHUTDOWN_TIMEOUT, shutdownTimeout);
    }

    /** {@return how long a connection counts as good without a check} */
    public Duration getValidateAfter() {
        return settings.get(VALIDATE_AFTER);
    }

    /**
     * Sets how long after it was last known good a connection is lent without a check. Default: 500 ms. Live.
     *
     * @param validateAfter the time; 0 checks every loan
     */
    public void setValidateAfter(@Nullable Duration validateAfter) {
        set(VALIDATE_AFTER, validateAfter);
    }

    /** {@return the time allowed for one check, clean-up or close} */
    public Duration getValidationTimeout() {
        return settings.get(VALIDATION_TIMEOUT);
    }

    /**
     * Sets the time allowed for one check, clean-up or close. Default: 5 seconds. Live.
     *
     * @param validationTimeout above 0
     */
    public void setValidationTimeout(@Nullable Duration validationTimeout) {
        set(VALIDATION_TIMEOUT, validationTimeout);
    }

    /** {@return the SQL that checks a connection, if any} */
    public @Nullable String getValidationSql() {
        return settings.find(VALIDATION_SQL);
    }

    /**
     * Sets the SQL that checks a connection. By default the driver's {@code isValid} does.
     *
     * @param validationSql the SQL
     */
    public void setValidationSql(@Nullable String validationSql) {
        set(VALIDATION_SQL, validationSql);
    }

    /** {@return the SQL run on each new connection, if any} */
    public @Nullable String getInitSql() {
        return settings.find(INIT_SQL);
    }

    /**
     * Sets SQL that is run and committed on each new connection before its first loan, and again after each {@code resetSql}. Default:
     * none.
     *
     * @param initSql the SQL
     */
    public void setInitSql(@Nullable String initSql) {
        set(INIT_SQL, initSql);
    }

    /** {@return the SQL run on each return, if any} */
    public @Nullable String getResetSql() {
        return settings.find(RESET_SQL);
    }

    /**
     * Sets SQL that is run when a used connection comes back, followed by the configured state, {@code initSql} and
     * the open hook. Default: none.
     *
     * @param resetSql the SQL, such as {@code DISCARD ALL}
     */
    public void setResetSql(@Nullable String resetSql) {
        set(RESET_SQL, resetSql);
    }

    /** {@return whether a loan starts with auto-commit on} */
    public boolean isAutoCommit() {
        return settings.get(AUTO_COMMIT);
    }

    /**
     * Sets whether a loan starts with auto-commit on. Default: true.
     *
     * @param autoCommit the mode
     */
    public void setAutoCommit(boolean autoCommit) {
        set(AUTO_COMMIT, autoCommit);
    }

    /** {@return whether a loan starts read-only} */
    public boolean isReadOnly() {
        return settings.get(READ_ONLY);
    }

    /**
     * Sets whether a loan starts read-only. Default: false.
     *
     * @param readOnly the mode
     */
    public void setReadOnly(boolean readOnly) {
        set(READ_ONLY, readOnly);
    }

    /** {@return how long a borrower's connection holds a physical one} */
    public Pooling getPooling() {
        return settings.get(POOLING);
    }

    /**
     * With {@link Pooling#TRANSACTION}, a borrower takes a physical connection at its first statement and gives it back
     * when its transaction ends. For PostgreSQL, MySQL and MariaDB. The default is {@link Pooling#SESSION}.
     *
     * @param pooling the mode
     */
    public void setPooling(@Nullable Pooling pooling) {
        set(POOLING, pooling);
    }

    /** {@return whether changes of auto-commit, read-only and isolation wait until a statement needs them} */
    public boolean isDeferSettings() {
        return settings.get(DEFER_SETTINGS);
    }

    /**
     * Holds back changes of auto-commit, read-only and isolation until a statement needs them, which saves round
     * trips. On by default.
     *
     * @param deferSettings false to pass each call to the driver at once
     */
    public void setDeferSettings(boolean deferSettings) {
        set(DEFER_SETTINGS, deferSettings);
    }

    /** {@return whether a read-only transaction begins only at a statement that needs one} */
    public boolean isDeferBegin() {
        return settings.get(DEFER_BEGIN);
    }

    /**
     * Runs the plain reads that open a read-only, READ COMMITTED transaction under auto-commit, which saves its
     * commit. For PostgreSQL, MySQL and MariaDB. Off by default.
     *
     * @param deferBegin whether to do so
     */
    public void setDeferBegin(boolean deferBegin) {
        set(DEFER_BEGIN, deferBegin);
    }

    /** {@return whether the driver is told where each loan begins and ends} */
    public boolean isRequestBoundaries() {
        return settings.get(REQUEST_BOUNDARIES);
    }

    /**
     * Sets whether the driver's {@code beginRequest} and {@code endRequest} are called round each loan that uses it, as
     * Oracle's Application Continuity needs. Default: false.
     *
     * @param requestBoundaries whether to call them
     */
    public void setRequestBoundaries(boolean requestBoundaries) {
        set(REQUEST_BOUNDARIES, requestBoundaries);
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

    /** {@return the catalog, if one was set} */
    public @Nullable String getCatalog() {
        return settings.find(CATALOG);
    }

    /**
     * Sets the catalog that a loan starts with. Default: the driver's.
     *
     * @param catalog the catalog
     */
    public void setCatalog(@Nullable String catalog) {
        set(CATALOG, catalog);
    }

    /** {@return the schema, if one was set} */
    public @Nullable String getSchema() {
        return settings.find(SCHEMA);
    }

    /**
     * Sets the schema that a loan starts with. Default: the driver's.
     *
     * @param schema the schema
     */
    public void setSchema(@Nullable String schema) {
        set(SCHEMA, schema);
    }

    /** {@return the network timeout, if one was set} */
    public @Nullable Duration getNetworkTimeout() {
        return settings.find(NETWORK_TIMEOUT);
    }

    /**
     * Sets how long the driver waits for the server to answer during a loan. Default: the driver's.
     *
     * @param networkTimeout whole milliseconds up to 24 days; 0 is unlimited
     */
    public void setNetworkTimeout(@Nullable Duration networkTimeout) {
        set(NETWORK_TIMEOUT, networkTimeout);
    }

    /** {@return the query timeout, if one was set} */
    public @Nullable Duration getQueryTimeout() {
        return settings.find(QUERY_TIMEOUT);
    }

    /**
     * Sets the query timeout that each new statement starts with. Default: the driver's.
     *
     * @param queryTimeout whole seconds up to 24 days; 0 is unlimited
     */
    public void setQueryTimeout(@Nullable Duration queryTimeout) {
        set(QUERY_TIMEOUT, queryTimeout);
    }

    /** {@return the errors that always destroy a connection} */
    public Set<String> getFatalErrors() {
        return settings.get(FATAL_ERRORS);
    }

    /**
     * Lists errors that always destroy their connection. Default: none.
     *
     * @param fatalErrors SQLStates or vendor codes
     */
    public void setFatalErrors(@Nullable Set<String> fatalErrors) {
        set(FATAL_ERRORS, fatalErrors);
    }

    /** {@return the errors that never destroy a connection} */
    public Set<String> getHarmlessErrors() {
        return settings.get(HARMLESS_ERRORS);
    }

    /**
     * Lists errors that never destroy their connection. Default: none.
     *
     * @param harmlessErrors SQLStates or vendor codes
     */
    public void setHarmlessErrors(@Nullable Set<String> harmlessErrors) {
        set(HARMLESS_ERRORS, harmlessErrors);
    }

    /** {@return the length of loan that is reported as a leak} */
    public Duration getLeakThreshold() {
        return settings.get(LEAK_THRESHOLD);
    }

    /**
     * Sets the length of loan at which the pool warns, with the borrower's stack. Default: 0. Live.
     *
     * @param leakThreshold the time; 0 is off
     */
    public void setLeakThreshold(@Nullable Duration leakThreshold) {
        set(LEAK_THRESHOLD, leakThreshold);
    }

    /** {@return the length of loan that is ended by force} */
    public Duration getMaxLoanTime() {
        return settings.get(MAX_LOAN_TIME);
    }

    /**
     * Sets the length of loan at which the pool takes the connection back by force. Default: 0. Live.
     *
     * @param maxLoanTime the time; 0 is off
     */
    public void setMaxLoanTime(@Nullable Duration maxLoanTime) {
        set(MAX_LOAN_TIME, maxLoanTime);
    }

    /** {@return the Dropwizard registry, if any} */
    public @Nullable MetricRegistry getMetricRegistry() {
        return settings.find(METRIC_REGISTRY);
    }

    /**
     * Sets the Dropwizard registry that gets the pool's metrics. Default: none.
     *
     * @param metricRegistry the registry
     */
    public void setMetricRegistry(@Nullable MetricRegistry metricRegistry) {
        set(METRIC_REGISTRY, metricRegistry);
    }

    /** {@return whether the pool is registered in JMX} */
    public boolean isJmx() {
        return settings.get(JMX);
    }

    /**
     * Sets whether the pool is registered in JMX. Default: false.
     *
     * @param jmx true to register it
     */
    public void setJmx(boolean jmx) {
        set(JMX, jmx);
    }

    /** {@return how the pool chooses its limit} */
    public Sizing getSizing() {
        return settings.get(SIZING);
    }

    /**
     * Sets how the pool chooses its limit between {@code minSize} and {@code maxSize}. Default: {@code FIXED}.
     *
     * @param sizing the policy
     */
    public void setSizing(@Nullable Sizing sizing) {
        set(SIZING, sizing);
    }

    /** {@return the wait that makes an overflowing pool grow} */
    public Duration getOverflowAfter() {
        return settings.get(OVERFLOW_AFTER);
    }

    /**
     * Sets how long the oldest waiter may wait, under {@code OVERFLOW} sizing, before the pool grows. Default: 100 ms.
     * Live.
     *
     * @param overflowAfter 0 or more
     */
    public void setOverflowAfter(@Nullable Duration overflowAfter) {
        set(OVERFLOW_AFTER, overflowAfter);
    }

    /** {@return the fleet, if any} */
    public @Nullable String getFleetName() {
        return settings.find(FLEET_NAME);
    }

    /**
     * Names the fleet of pools that share one {@code fleetBudget}. Set both or neither. Default: none.
     *
     * @param fleetName the fleet's name
     */
    public void setFleetName(@Nullable String fleetName) {
        set(FLEET_NAME, fleetName);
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

    /** {@return the slots of the budget that are kept for pools with no connection} */
    public int getFleetReserve() {
        return settings.get(FLEET_RESERVE);
    }

    /**
     * Keeps slots of {@code fleetBudget} for pools that have no connection, so that a leak in one pool cannot stop
     * another from starting. The fleet follows the largest value of any pool. Default: 0.
     *
     * @param fleetReserve less than {@code fleetBudget}
     */
    public void setFleetReserve(int fleetReserve) {
        set(FLEET_RESERVE, fleetReserve);
    }

    /** {@return the work done on each new connection, if any} */
    public @Nullable ConnectionHook getOpenHook() {
        return settings.find(OPEN_HOOK);
    }

    /**
     * Sets work to do on each new connection, before its first loan, and again after each {@code resetSql}. Default:
     * none.
     *
     * @param openHook the work
     */
    public void setOpenHook(@Nullable ConnectionHook openHook) {
        set(OPEN_HOOK, openHook);
    }

    /** {@return the work done at the start of each loan, if any} */
    public @Nullable ConnectionHook getBorrowHook() {
        return settings.find(BORROW_HOOK);
    }

    /**
     * Sets work to do at the start of each loan, on the borrower's thread. Default: none.
     *
     * @param borrowHook the work
     */
    public void setBorrowHook(@Nullable ConnectionHook borrowHook) {
        set(BORROW_HOOK, borrowHook);
    }

    /** {@return the work done at the end of each loan, if any} */
    public @Nullable ConnectionHook getReturnHook() {
        return settings.find(RETURN_HOOK);
    }

    /**
     * Sets work to do at the end of each loan. Default: none.
     *
     * @param returnHook the work
     */
    public void setReturnHook(@Nullable ConnectionHook returnHook) {
        set(RETURN_HOOK, returnHook);
    }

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

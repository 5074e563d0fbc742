package io.fairpool.internal.settings;

import static io.fairpool.internal.settings.Topic.CONNECTING;
import static io.fairpool.internal.settings.Topic.HEALTH;
import static io.fairpool.internal.settings.Topic.LOAN;
import static io.fairpool.internal.settings.Topic.MONITORING;
import static io.fairpool.internal.settings.Topic.REPLICAS;
import static io.fairpool.internal.settings.Topic.SIZE;
import static io.fairpool.internal.settings.Topic.WAITING;
import static io.fairpool.internal.settings.Types.BOOLEAN;
import static io.fairpool.internal.settings.Types.CLASS_NAME;
import static io.fairpool.internal.settings.Types.DURATION;
import static io.fairpool.internal.settings.Types.POSITIVE_DURATION;
import static io.fairpool.internal.settings.Types.TEXT;

import com.codahale.metrics.MetricRegistry;
import io.fairpool.api.ConnectionHook;
import io.fairpool.api.Credentials;
import io.fairpool.api.CredentialsProvider;
import io.fairpool.api.Pooling;
import io.fairpool.api.Sizing;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import javax.sql.DataSource;
import javax.sql.XADataSource;
import org.jspecify.annotations.Nullable;

/**
 * Every setting: its name, aliases, type and range, default, meaning, and whether it is live (can change after the
 * start). The build generates the bean properties from this source, so a row's name and meaning must be literals. After
 * a change, write the tables of docs/settings.md and Spring's metadata: {@code mvn test -Dtest=GeneratedFilesTest
 * -Dfairpool.regenerate}.
 */
public final class SettingsTable {
    /** The most connections that any setting can ask for. */
    public static final int MOST_CONNECTIONS = 10_000;

    private static final List<Setting<?>> ROWS = new ArrayList<>();

    public static final Setting<String> URL = row(CONNECTING, "url", Types.URL)
            .alias("jdbcUrl")
            .fixed("The JDBC URL. The pool needs this, `dataSource` or `dataSourceClassName`.");
    public static final Setting<String> DRIVER_CLASS_NAME =
            row(CONNECTING, "driverClassName", CLASS_NAME).fixed("The driver's class, where the URL does not find it.");
    public static final Setting<Map<String, Object>> DRIVER_PROPERTIES = row(
                    CONNECTING, "driverProperties", Types.PROPERTIES)
            .alias("dataSourceProperties")
            .orElse(Map.of())
            .fixed("Passed to the driver. As keys: `driver.<name>` or `dataSource.<name>`, with the name's case kept.");
    public static final Setting<DataSource> DATA_SOURCE = row(
                    CONNECTING, "dataSource", Types.object(DataSource.class, "as text, use dataSourceClassName or url"))
            .fixed("A vendor's `DataSource` object in place of the driver. Wins over `dataSourceClassName` and `url`.");
    public static final Setting<String> DATA_SOURCE_CLASS_NAME = row(CONNECTING, "dataSourceClassName", CLASS_NAME)
            .fixed(
                    "A vendor's `DataSource` class, which gets the driver properties as bean properties. Wins over `url`.");

    public static final Setting<XADataSource> XA_DATA_SOURCE = row(
                    CONNECTING, "xaDataSource", Types.object(XADataSource.class, "as text, use xaDataSourceClassName"))
            .fixed("A vendor's `XADataSource` object, for [JTA](jta.md). Wins over all other sources.");
    public static final Setting<String> XA_DATA_SOURCE_CLASS_NAME = row(CONNECTING, "xaDataSourceClassName", CLASS_NAME)
            .fixed("A vendor's `XADataSource` class, set up like `dataSourceClassName`.");

    /** The ways to name a vendor's data source. The first that is set wins. */
    private static final List<Setting<?>> VENDOR_SOURCES =
            List.of(XA_DATA_SOURCE, XA_DATA_SOURCE_CLASS_NAME, DATA_SOURCE, DATA_SOURCE_CLASS_NAME);

    /** The keys {@code username} and {@code password} are views of this one unit. */
    public static final Setting<Credentials> CREDENTIALS = row(
                    CONNECTING, "credentials", Types.object(Credentials.class, "as text, use username and password"))
            .orElse(new Credentials(null, null))
            .live("A `Credentials` object: the user and the password as one unit.");

    public static final Setting<CredentialsProvider> CREDENTIALS_PROVIDER = row(
                    CONNECTING, "credentialsProvider", Types.implementation(CredentialsProvider.class))
            .alias("credentialsProviderClassName")
            .live("Asked for credentials at each connect.");

    /** It is shown everywhere, and people name pools after their URL, so it is kept with its own secrets masked. */
    public static final Setting<String> NAME = row(
                    MONITORING,
                    "name",
                    TEXT.limitedTo(Limits.SHORT_VALUE_LENGTH)
                            .then("text", name -> Secrets.NONE.and("name", name).redact(name)))
            .alias("poolName")
            .derived(Settings::generatedName, "`fairpool-N`")
            .fixed("The pool's name in logs, messages and metrics.");

    public static final Setting<Integer> MAX_SIZE = row(SIZE, "maxSize", Types.integer(1, MOST_CONNECTIONS))
            .alias("maximumPoolSize")
            .derived(SettingsTable::defaultMaxSize, "10, or `minSize` or `minIdle` if that is more")
            .live("Most connections, 1 to 10,000.");
    public static final Setting<Integer> MIN_SIZE = row(SIZE, "minSize", Types.integer(0, MOST_CONNECTIONS))
            .derived(
                    SettingsTable::defaultMinSize,
                    "`minIdle` if that is set; otherwise 1 with self-sizing or a fleet; otherwise `maxSize`")
            .live("Connections kept open, lent or not.");
    public static final Setting<Integer> MIN_IDLE = row(SIZE, "minIdle", Types.integer(0, MOST_CONNECTIONS))
            .alias("minimumIdle")
            .orElse(0)
            .live("Spare connections opened ahead of demand, within `maxSize`.");
    public static final Setting<Integer> TENANT_MAX_SIZE = row(
                    SIZE, "tenantMaxSize", Types.integer(1, MOST_CONNECTIONS))
            .derived(settings -> settings.get(MAX_SIZE), "`maxSize`")
            .live("Most connections that one [tenant](tenants.md) may have on loan.");
    public static final Setting<Duration> IDLE_TIMEOUT = row(SIZE, "idleTimeout", DURATION)
            .orElse(Duration.ofMinutes(10))
            .live("A connection above `minSize` is closed when unneeded this long. 0 is never.");
    public static final Setting<Duration> MAX_LIFETIME = row(SIZE, "maxLifetime", DURATION)
            .orElse(Duration.ofMinutes(30))
            .live("Age by which a connection is replaced. 0 is unlimited.");
    public static final Setting<Duration> KEEPALIVE_INTERVAL = row(HEALTH, "keepaliveInterval", DURATION)
            .alias("keepaliveTime")
            .orElse(Duration.ofMinutes(2))
            .live("How often an idle connection is checked. 0 is never.");

    public static final Setting<Duration> ACQUIRE_TIMEOUT = row(WAITING, "acquireTimeout", DURATION)
            .alias("connectionTimeout")
            .orElse(Duration.ofSeconds(30))
            .live("How long `getConnection` waits. 0 waits for ever.");
    public static final Setting<Integer> ACQUIRE_RETRIES = row(
                    WAITING, "acquireRetries", Types.integer(0, Integer.MAX_VALUE))
            .orElse(0)
            .live("Further waits of `acquireTimeout`, keeping the place in the queue.");

    /** {@link Integer#MAX_VALUE} is unlimited. */
    public static final Setting<Integer> MAX_WAITERS = row(WAITING, "maxWaiters", Types.COUNT_OR_UNLIMITED)
            .orElse(Integer.MAX_VALUE)
            .live("Most callers that may wait; more are refused at once. 0 never queues for a busy connection.");

    public static final Setting<Duration> OPEN_TIMEOUT = row(CONNECTING, "openTimeout", DURATION)
            .orElse(Duration.ofSeconds(30))
            .live("Time allowed for one connect. 0 is unlimited.");
    public static final Setting<Duration> CONNECT_BACKOFF = row(CONNECTING, "connectBackoff", POSITIVE_DURATION)
            .derived(SettingsTable::defaultConnectBackoff, "50ms, or `maxConnectBackoff` if that is less")
            .live("First pause after a failed connect; it doubles. Above 0.");
    public static final Setting<Duration> MAX_CONNECT_BACKOFF = row(CONNECTING, "maxConnectBackoff", POSITIVE_DURATION)
            .derived(SettingsTable::defaultMaxConnectBackoff, "500ms, or `connectBackoff` if that is more")
            .live(
                    "Longest pause between failing connects while callers wait; up to 20 times longer while nobody does.");
    public static final Setting<Duration> LOGIN_BACKOFF = row(CONNECTING, "loginBackoff", POSITIVE_DURATION)
            .orElse(Duration.ofSeconds(5))
            .live("First pause after refused credentials; it doubles, and changed credentials end it. Above 0.");
    public static final Setting<Integer> MAX_CONCURRENT_CONNECTS = row(
                    CONNECTING, "maxConcurrentConnects", Types.integer(1, MOST_CONNECTIONS))
            .orElse(8)
            .live("Most connects at once, 1 to 10,000.");

    /** Zero is one attempt; a negative one starts without a connection. */
    public static final Setting<Duration> START_TIMEOUT = row(CONNECTING, "startTimeout", Types.ANY_DURATION)
            .alias("initializationFailTimeout", Types.HIKARI_START_TIMEOUT)
            .orElse(Duration.ZERO)
            .fixed(
                    "How long the start tries to connect. 0 is one attempt; a negative time starts without a connection.");

    public static final Setting<Duration> SHUTDOWN_TIMEOUT = row(CONNECTING, "shutdownTimeout", DURATION)
            .orElse(Duration.ofSeconds(5))
            .live("How long `close` lets borrowers finish before it aborts their connections.");

    public static final Setting<Duration> VALIDATE_AFTER = row(HEALTH, "validateAfter", DURATION)
            .orElse(Duration.ofMillis(500))
            .live("A connection last known good longer ago is checked before its loan. 0 checks every loan.");
    public static final Setting<Duration> VALIDATION_TIMEOUT = row(HEALTH, "validationTimeout", POSITIVE_DURATION)
            .orElse(Duration.ofSeconds(5))
            .live("Time allowed for one check, clean-up or close. Above 0.");
    public static final Setting<String> VALIDATION_SQL = row(HEALTH, "validationSql", TEXT)
            .alias("connectionTestQuery")
            .fixed("SQL that checks a connection, in place of the driver's `isValid`.");
    public static final Setting<String> INIT_SQL = row(LOAN, "initSql", TEXT)
            .alias("connectionInitSql")
            .fixed("SQL that is run and committed before a connection's first loan.");
    public static final Setting<String> RESET_SQL = row(LOAN, "resetSql", TEXT)
            .fixed(
                    "SQL that is run when a used connection comes back, followed by the configured state, `initSql` and the `openHook`.");

    public static final Setting<Boolean> CLEAN_SESSION = row(LOAN, "cleanSession", BOOLEAN)
            .orElse(true)
            .fixed("[Resets a session](clean-session.md) in which a loan's SQL has left state.");
    public static final Setting<Set<String>> STATELESS_FUNCTIONS = row(LOAN, "statelessFunctions", Types.FUNCTION_NAMES)
            .orElse(Set.of())
            .fixed("Functions that leave no state in a session, such as `uuid_generate_*, audit`.");
    public static final Setting<Boolean> AUTO_COMMIT =
            row(LOAN, "autoCommit", BOOLEAN).orElse(true).fixed("Whether a loan starts with auto-commit on.");
    public static final Setting<Boolean> READ_ONLY = row(LOAN, "readOnly", BOOLEAN)
            .orElse(false)
            .fixed("Whether a loan starts read-only. By default pgjdbc enforces it only while auto-commit is off.");
    public static final Setting<Integer> TRANSACTION_ISOLATION = row(LOAN, "transactionIsolation", Types.ISOLATION)
            .fixed("The isolation level, such as `read-committed`, `TRANSACTION_READ_COMMITTED` or `2`.");
    public static final Setting<String> CATALOG =
            row(LOAN, "catalog", TEXT).fixed("The catalog that a loan starts with.");
    public static final Setting<String> SCHEMA = row(LOAN, "schema", TEXT).fixed("The schema that a loan starts with.");
    public static final Setting<Duration> NETWORK_TIMEOUT = row(LOAN, "networkTimeout", Types.JDBC_MILLISECONDS)
            .fixed("How long the driver waits for the server. Whole milliseconds, up to 24 days. 0 is unlimited.");
    public static final Setting<Duration> QUERY_TIMEOUT = row(LOAN, "queryTimeout", Types.JDBC_SECONDS)
            .fixed("Each new statement's timeout. Whole seconds, up to 24 days. 0 is unlimited.");

    public static final Setting<Pooling> POOLING = row(LOAN, "pooling", Types.oneOf(Pooling.class))
            .orElse(Pooling.SESSION)
            .fixed(
                    "With [`transaction`](transaction-pooling.md), a borrower holds a connection only during a transaction.");
    public static final Setting<Boolean> DEFER_SETTINGS = row(LOAN, "deferSettings", BOOLEAN)
            .orElse(true)
            .fixed("[Holds back](round-trips.md) auto-commit, read-only and isolation until a statement needs them.");
    public static final Setting<Boolean> DEFER_BEGIN = row(LOAN, "deferBegin", BOOLEAN)
            .orElse(false)
            .fixed("Runs a read-only transaction's [plain reads](round-trips.md#deferbegin) under auto-commit.");
    public static final Setting<Boolean> REQUEST_BOUNDARIES = row(LOAN, "requestBoundaries", BOOLEAN)
            .orElse(false)
            .fixed("Calls the driver's `beginRequest` and `endRequest` round each loan that uses it.");

    public static final Setting<Set<String>> FATAL_ERRORS = row(HEALTH, "fatalErrors", Types.ERROR_CODES)
            .orElse(Set.of())
            .fixed("SQLStates or vendor codes that always destroy their connection, such as `57014, 1290`.");
    public static final Setting<Set<String>> HARMLESS_ERRORS = row(HEALTH, "harmlessErrors", Types.ERROR_CODES)
            .orElse(Set.of())
            .fixed(
                    "SQLStates or vendor codes that never destroy their connection. Both lists override the [built-in verdicts](guarantees.md#what-happens-when).");
    public static final Setting<Duration> LEAK_THRESHOLD = row(HEALTH, "leakThreshold", DURATION)
            .alias("leakDetectionThreshold")
            .orElse(Duration.ZERO)
            .live("A longer loan is logged with the borrower's stack. 0 is off.");
    public static final Setting<Duration> MAX_LOAN_TIME = row(HEALTH, "maxLoanTime", DURATION)
            .orElse(Duration.ZERO)
            .live("A longer loan is ended by force. 0 is off.");
    public static final Setting<MetricRegistry> METRIC_REGISTRY = row(
                    MONITORING,
                    "metricRegistry",
                    Types.object(MetricRegistry.class, "for Micrometer, see io.fairpool.micrometer"))
            .fixed("A Dropwizard `MetricRegistry` object.");
    public static final Setting<Boolean> JMX = row(MONITORING, "jmx", BOOLEAN)
            .alias("registerMbeans")
            .orElse(false)
            .fixed("Registers the pool in JMX.");

    public static final Setting<Sizing> SIZING = row(SIZE, "sizing", Types.oneOf(Sizing.class))
            .orElse(Sizing.FIXED)
            .fixed(
                    "[How the limit moves](sizing.md) between `minSize` and `maxSize`: `fixed`, `overflow`, `adaptive` or `advise`.");
    public static final Setting<Duration> OVERFLOW_AFTER = row(SIZE, "overflowAfter", DURATION)
            .orElse(Duration.ofMillis(100))
            .live("Under `overflow`, how long the oldest waiter may wait before the pool grows.");
    public static final Setting<String> FLEET_NAME = row(SIZE, "fleetName", TEXT)
            .fixed("Pools with the same name [share one `fleetBudget`](scaling-out.md). Set both or neither.");
    public static final Setting<Integer> FLEET_BUDGET = row(SIZE, "fleetBudget", Types.integer(1, MOST_CONNECTIONS))
            .fixed("Most connections of the whole fleet, 1 to 10,000.");
    public static final Setting<Integer> FLEET_RESERVE = row(SIZE, "fleetReserve", Types.integer(0, MOST_CONNECTIONS))
            .orElse(0)
            .fixed("Slots of `fleetBudget` kept for pools that have no connection.");

    public static final Setting<ConnectionHook> OPEN_HOOK = row(
                    LOAN, "openHook", Types.implementation(ConnectionHook.class))
            .fixed("A `ConnectionHook` for each new connection, and again after each reset.");
    public static final Setting<ConnectionHook> BORROW_HOOK = row(
                    LOAN, "borrowHook", Types.implementation(ConnectionHook.class))
            .fixed("A `ConnectionHook` that runs once for each `getConnection`.");
    public static final Setting<ConnectionHook> RETURN_HOOK = row(
                    LOAN, "returnHook", Types.implementation(ConnectionHook.class))
            .fixed("A `ConnectionHook` that runs once for each `close`.");

    public static final Setting<List<String>> REPLICA_URLS = row(REPLICAS, "replicaUrls", Types.URLS)
            .orElse(List.of())
            .fixed("The JDBC URLs of [replicas](replicas.md) for read-only work, with white space between them.");
    public static final Setting<Integer> REPLICA_MAX_SIZE = row(
                    REPLICAS, "replicaMaxSize", Types.integer(1, MOST_CONNECTIONS))
            .derived(settings -> settings.get(MAX_SIZE), "`maxSize`")
            .live("Most connections to each replica, 1 to 10,000.");
    public static final Setting<Duration> REPLICA_WAIT = row(REPLICAS, "replicaWait", DURATION)
            .orElse(Duration.ofMillis(50))
            .fixed("How long a read waits for a replica to catch up, before it uses the primary.");
    public static final Setting<Duration> REPLICA_STALENESS = row(REPLICAS, "replicaStaleness", DURATION)
            .orElse(Duration.ZERO)
            .fixed("A read may miss commits this recent, except its own thread's and connection's.");

    private SettingsTable() {}

    /** Every setting, in the order of the table. */
    public static List<Setting<?>> all() {
        return Collections.unmodifiableList(ROWS);
    }

    /** The setting that names the vendor's data source in use, or null if the pool uses a driver. */
    public static @Nullable Setting<?> vendorSource(Settings settings) {
        return VENDOR_SOURCES.stream().filter(settings::isSet).findFirst().orElse(null);
    }

    public static boolean hasReplicas(Settings settings) {
        return !settings.get(REPLICA_URLS).isEmpty();
    }

    public static boolean isXa(Settings settings) {
        return settings.isSet(XA_DATA_SOURCE) || settings.isSet(XA_DATA_SOURCE_CLASS_NAME);
    }

    // These defaults follow the settings that were given, so that a default never contradicts one of them.

    private static Integer defaultMaxSize(Settings settings) {
        int minSize = settings.isSet(MIN_SIZE) ? settings.get(MIN_SIZE) : 0;
        return Math.max(10, Math.max(minSize, settings.get(MIN_IDLE)));
    }

    private static Integer defaultMinSize(Settings settings) {
        if (settings.isSet(MIN_IDLE)) {
            return settings.get(MIN_IDLE);
        }
        return movesItsLimit(settings) || settings.isSet(FLEET_NAME) ? 1 : settings.get(MAX_SIZE);
    }

    public static boolean movesItsLimit(Settings settings) {
        return settings.get(SIZING) != Sizing.FIXED && settings.get(SIZING) != Sizing.ADVISE;
    }

    private static Duration defaultConnectBackoff(Settings settings) {
        Duration usual = Duration.ofMillis(50);
        return settings.isSet(MAX_CONNECT_BACKOFF)
                ? Collections.min(List.of(usual, settings.get(MAX_CONNECT_BACKOFF)))
                : usual;
    }

    private static Duration defaultMaxConnectBackoff(Settings settings) {
        Duration usual = Duration.ofMillis(500);
        return settings.isSet(CONNECT_BACKOFF) ? Collections.max(List.of(usual, settings.get(CONNECT_BACKOFF))) : usual;
    }

    private static <T> Row<T> row(Topic topic, String name, Type<T> type) {
        return new Row<>(topic, name, type);
    }

    private static final class Row<T> {
        private final Topic topic;
        private final String name;
        private final Type<T> type;
        private final Map<String, Type<T>> aliases = new LinkedHashMap<>();
        private Function<Settings, @Nullable T> fallback = settings -> null;
        private @Nullable String defaultRule;

        Row(Topic topic, String name, Type<T> type) {
            this.topic = topic;
            this.name = name;
            this.type = type;
        }

        Row<T> alias(String alias) {
            return alias(alias, type);
        }

        Row<T> alias(String alias, Type<T> typeUnderAlias) {
            aliases.put(alias, typeUnderAlias);
            return this;
        }

        Row<T> orElse(T value) {
            fallback = settings -> value;
            return this;
        }

        Row<T> derived(Function<Settings, @Nullable T> rule, String inWords) {
            fallback = rule;
            defaultRule = inWords;
            return this;
        }

        Setting<T> live(String meaning) {
            return add(true, meaning);
        }

        Setting<T> fixed(String meaning) {
            return add(false, meaning);
        }

        private Setting<T> add(boolean live, String meaning) {
            var description = new Setting.Description(topic, meaning, defaultRule);
            Setting<T> setting = new Setting<>(ROWS.size(), name, type, aliases, fallback, live, description);
            ROWS.add(setting);
            return setting;
        }
    }
}

package io.fairpool;

import static io.fairpool.SettingsSpellingTest.URL;
import static io.fairpool.SettingsSpellingTest.pool;
import static io.fairpool.SettingsSpellingTest.properties;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.codahale.metrics.MetricRegistry;
import io.fairpool.api.Credentials;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import io.fairpool.testing.Logs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Defaults, HikariCP's names, and which changes a running pool takes. */
class SettingsBeanTest {
    /** The bean without a pool behind it, which records the changes that a pool would be told of. */
    private static final class Bean extends HikariProperties {
        final List<Settings> changes = new ArrayList<>();
        boolean started;

        static Bean started(String settings) {
            Bean bean = new Bean();
            bean.setUrl(URL);
            bean.setSettings(settings);
            bean.started = true;
            bean.changes.clear();
            return bean;
        }

        @Override
        boolean isStarted() {
            return started;
        }

        @Override
        void settingsChanged(Settings next) {
            assertThat(lock.isHeldByCurrentThread()).isTrue();
            changes.add(next);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "maxSize=3,3,3",
        "minSize=25,25,25",
        "minIdle=25,25,25",
        "minIdle=2,2,10",
        "minIdle=0,0,10",
        "minIdle=2;minSize=5,5,10",
        "sizing=adaptive,1,10",
        "sizing=overflow;minIdle=2,2,10",
        "fleetName=a;fleetBudget=5,1,10"
    })
    void defaultSizesGiveWayToWhatWasSet(String settings, int minSize, int maxSize) {
        PooledDataSource pool = pool("settings", settings);
        assertThat(List.of(pool.getMinSize(), pool.getMaxSize())).containsExactly(minSize, maxSize);
    }

    @Test
    void defaultBackoffsGiveWayToWhatWasSet() {
        assertThat(pool("connectBackoff", "2s").getMaxConnectBackoff()).isEqualTo(Duration.ofSeconds(2));
        assertThat(pool("maxConnectBackoff", "5ms").getConnectBackoff()).isEqualTo(Duration.ofMillis(5));
    }

    @Test
    void eachPoolKeepsAGeneratedNameOfItsOwn() {
        PooledDataSource pool = new PooledDataSource();
        String name = pool.getName();
        pool.setName("orders");
        pool.setName(null);

        assertThat(pool.getName())
                .isEqualTo(name)
                .matches("fairpool-\\d+")
                .isNotEqualTo(new PooledDataSource().getName());
    }

    @Test
    void beforeTheStartTheOrderOfSettersDoesNotMatter() {
        PooledDataSource pool = pool("maxSize", "2");
        pool.setMinSize(20);
        pool.setMaxSize(30);

        assertThat(List.of(pool.getMinSize(), pool.getMaxSize())).containsExactly(20, 30);
    }

    @Test
    void afterTheStartAUnitOfLiveSettingsIsOneChange() {
        Bean bean = Bean.started("maxSize=2");

        bean.configure(properties("minSize", "20", "maxSize", "30", "user", "b", "password", "c"));

        assertThat(bean.changes).singleElement().satisfies(next -> {
            assertThat(next.get(SettingsTable.MIN_SIZE)).isEqualTo(20);
            assertThat(next.get(SettingsTable.CREDENTIALS)).isEqualTo(new Credentials("b", "c"));
        });
    }

    @Test
    void afterTheStartAContradictionIsRefusedAtOnce() {
        Bean bean = Bean.started("maxSize=2");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> bean.setMinSize(3))
                .withMessageContaining("maxSize (2)");

        assertThat(bean.getMinSize()).isEqualTo(2);
        assertThat(bean.changes).isEmpty();
    }

    @Test
    void afterTheStartOtherSettingsMayOnlyBeRepeated() {
        String same = "schema=shop; driver.a=b; openHook=" + SettingsSpellingTest.Hook.class.getName();
        Bean bean = Bean.started(same);
        bean.setSettings(same);
        bean.setJdbcUrl(URL);
        bean.setAutoCommit(true);

        assertThatIllegalStateException()
                .isThrownBy(() -> bean.setSettings("schema=other; maxSize=3; driver.a=c"))
                .withMessageEndingWith("driverProperties, schema cannot change after the pool has started");
        assertThat(bean.getMaxSize()).isEqualTo(10);
        assertThat(bean.getSchema()).isEqualTo("shop");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            idleTimeout=1s                          | idleTimeout has no effect, because minSize equals maxSize (10)
            sizing=adaptive; minSize=10             | sizing has no effect
            overflowAfter=1s                        | overflowAfter has no effect
            acquireRetries=1; acquireTimeout=0      | acquireRetries has no effect
            keepaliveInterval=1h                    | keepaliveInterval has no effect, because maxLifetime (30m) comes first
            leakThreshold=2s; maxLoanTime=1s        | leakThreshold has no effect
            dataSourceClassName=com.example.Source  | url has no effect, because dataSourceClassName is set
            """)
    void aSettingWithNoEffectIsLoggedAndNotRefused(String settings, String warning) {
        try (Logs logs = new Logs()) {
            pool("name", "orders", "settings", settings).settings().logIneffective();

            assertThat(logs.warnings())
                    .filteredOn(line -> line.startsWith("orders: "))
                    .singleElement()
                    .asString()
                    .contains(warning);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "maxLifetime=20s",
                "idleTimeout=0",
                "idleTimeout=1s; minIdle=1",
                "keepaliveTime=1h; maxLifetime=0"
            })
    void defaultsAndSettingsThatWorkAreNotLogged(String settings) {
        try (Logs logs = new Logs()) {
            pool("name", "orders", "settings", settings).settings().logIneffective();

            assertThat(logs.warnings()).noneMatch(line -> line.startsWith("orders: "));
        }
    }

    @Test
    void driverPropertiesBesideAReadyDataSourceAreLogged() {
        try (Logs logs = new Logs()) {
            pool("name", "orders", "dataSource", new JdbcDataSource(), "driver.a", "b")
                    .settings()
                    .logIneffective();

            assertThat(logs.warnings()).contains("orders: driverProperties has no effect, because dataSource is set");
        }
    }

    @Test
    void hugeDurationsAreSaturated() {
        Settings settings = pool(
                        "maxLifetime",
                        Long.MAX_VALUE,
                        "startTimeout",
                        Long.MIN_VALUE,
                        "idleTimeout",
                        0,
                        "validateAfter",
                        1)
                .settings();

        assertThat(settings.nanos(SettingsTable.MAX_LIFETIME)).isEqualTo(Long.MAX_VALUE / 4);
        assertThat(settings.nanos(SettingsTable.START_TIMEOUT)).isEqualTo(-(Long.MAX_VALUE / 4));
        assertThat(settings.nanos(SettingsTable.IDLE_TIMEOUT)).isZero();
        assertThat(settings.nanosOrForever(SettingsTable.IDLE_TIMEOUT)).isEqualTo(Long.MAX_VALUE / 4);
        assertThat(settings.nanosOrForever(SettingsTable.VALIDATE_AFTER)).isEqualTo(1_000_000);
    }

    @ParameterizedTest
    @CsvSource({"-5,-1,-1", "0,-1,-1", "1,0,1", "3000,3000,3000"})
    void initializationFailTimeoutKeepsItsMeaning(long given, long startTimeout, long readBack) {
        PooledDataSource bean = new PooledDataSource();
        bean.setInitializationFailTimeout(given);

        assertThat(bean.getStartTimeout()).isEqualTo(Duration.ofMillis(startTimeout));
        assertThat(bean.getInitializationFailTimeout()).isEqualTo(readBack);
        assertThat(pool("initialization-fail-timeout", "" + given).getStartTimeout())
                .isEqualTo(bean.getStartTimeout());
    }

    @Test
    void everyWayOfAddingDataSourcePropertiesAddsUp() {
        PooledDataSource pool = new PooledDataSource();
        pool.addDataSourceProperty("a", 1);
        pool.setDataSourceProperties(properties("b", "2"));
        pool.getDataSourceProperties().setProperty("c", "3");
        pool.configure(properties("dataSource.d", "4"));
        assertThat(pool.getDriverProperties()).isEqualTo(Map.of("a", 1, "b", "2", "c", "3", "d", "4"));

        pool.setDriverProperties(properties("e", "5"));
        assertThat(pool.getDriverProperties()).isEqualTo(Map.of("e", "5"));
    }

    @Test
    void hikariCpsKeysAreAcceptedWhereTheyCanMeanTheSame() {
        PooledDataSource pool = pool(
                "connectionTimeout",
                "250",
                "validationTimeout",
                "300",
                "idleTimeout",
                "10000",
                "maxLifetime",
                "30000",
                "keepaliveTime",
                "20s",
                "leakDetectionThreshold",
                "2000",
                "initializationFailTimeout",
                "1",
                "maximumPoolSize",
                "8",
                "minimumIdle",
                "2",
                "jdbcUrl",
                URL,
                "driverClassName",
                "a.Driver",
                "dataSourceClassName",
                "a.Source",
                "dataSource",
                new JdbcDataSource(),
                "dataSourceProperties",
                properties("a", "b"),
                "username",
                "app",
                "password",
                "pw",
                "credentials",
                new Credentials("app", "pw"),
                "credentialsProvider",
                SettingsSpellingTest.Vault.class,
                "credentialsProviderClassName",
                SettingsSpellingTest.Vault.class.getName(),
                "autoCommit",
                "false",
                "readOnly",
                "true",
                "transactionIsolation",
                "TRANSACTION_SERIALIZABLE",
                "catalog",
                "c",
                "schema",
                "s",
                "connectionInitSql",
                "SET x",
                "connectionTestQuery",
                "SELECT 1",
                "isolateInternalQueries",
                "true",
                "poolName",
                "orders",
                "registerMbeans",
                "true",
                "allowPoolSuspension",
                "true",
                "metricRegistry",
                new MetricRegistry());

        assertThat(pool.settings().toString())
                .contains(
                        "acquireTimeout=250ms",
                        "keepaliveInterval=20s",
                        "leakThreshold=2s",
                        "startTimeout=0",
                        "maxSize=8",
                        "minSize=2",
                        "minIdle=2",
                        "initSql=SET x",
                        "validationSql=SELECT 1",
                        "name=orders",
                        "jmx=true");
    }

    @ParameterizedTest
    @CsvSource({
        "dataSourceJNDI,set it as dataSource", "exceptionOverride,fatalErrors",
                "exception-override-class-name,fatalErrors",
        "metricsTrackerFactory,metricRegistry", "healthCheckRegistry,snapshot()", "healthCheckProperties,snapshot()",
        "healthCheckProperties.expected99thPercentileMs,snapshot()", "threadFactory,remove it",
                "scheduledExecutor,remove it"
    })
    void hikariCpsOtherKeysAreRefusedWithWhatToDo(String key, String advice) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pool(key, "x"))
                .withMessageContainingAll(key, "HikariCP", advice);
    }
}

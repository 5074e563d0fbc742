package io.fairpool.hibernate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.codahale.metrics.MetricRegistry;
import io.fairpool.PooledDataSource;
import io.fairpool.api.PoolControl;
import io.fairpool.testing.Logs;
import io.fairpool.testing.StubDatabase;
import io.fairpool.testing.StubDriver;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import javax.sql.DataSource;
import org.hibernate.engine.jdbc.connections.spi.ConnectionProvider;
import org.hibernate.service.UnknownUnwrapTypeException;
import org.hibernate.service.spi.ServiceException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PooledConnectionProviderTest {
    private final StubDatabase database = new StubDatabase();
    private final PooledConnectionProvider provider = new PooledConnectionProvider();
    private final PooledDataSource pool = provider.unwrap(PooledDataSource.class);

    @AfterEach
    void stop() {
        provider.stop();
        database.close();
    }

    @Test
    void hibernatesConnectionSettingsReachThePool() {
        database.requireLogin("clerk", " sesame ");

        configure(Map.of(
                "hibernate.connection.username", "clerk",
                "hibernate.connection.password", " sesame ",
                "hibernate.connection.driver_class", StubDriver.class.getName(),
                "hibernate.connection.pool_size", 7,
                "hibernate.connection.min_pool_size", "2",
                "hibernate.connection.autocommit", false,
                "hibernate.connection.isolation", Connection.TRANSACTION_SERIALIZABLE,
                "hibernate.connection.init_sql", "SET a = 1",
                "hibernate.connection.login_timeout", " 9 "));

        assertThat(pool.getDriverClassName()).isEqualTo(StubDriver.class.getName());
        assertThat(pool.getMaxSize()).isEqualTo(7);
        assertThat(pool.getMinSize()).isEqualTo(2);
        assertThat(pool.isAutoCommit()).isFalse();
        assertThat(pool.getTransactionIsolation()).isEqualTo("TRANSACTION_SERIALIZABLE");
        assertThat(pool.getInitSql()).isEqualTo("SET a = 1");
        assertThat(pool.getOpenTimeout()).isEqualTo(Duration.ofSeconds(9));
        assertThat(pool.getDriverProperties()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "jakarta.persistence.jdbc., hibernate.connection.url, hibernate.connection.username",
        "jakarta.persistence.jdbc., javax.persistence.jdbc.url, javax.persistence.jdbc.user",
        "javax.persistence.jdbc., unrelated.url, unrelated.user"
    })
    void jakartaSettingsWinOverOlderOnes(String prefix, String olderUrl, String olderUser) {
        configure(Map.ofEntries(
                Map.entry(olderUrl, "jdbc:stub:elsewhere"),
                Map.entry(olderUser, "other"),
                Map.entry(prefix + "url", database.url()),
                Map.entry(prefix + "user", "clerk"),
                Map.entry(prefix + "password", "sesame"),
                Map.entry(prefix + "driver", StubDriver.class.getName())));

        assertThat(pool.getUrl()).isEqualTo(database.url());
        assertThat(pool.getUsername()).isEqualTo("clerk");
        assertThat(pool.getPassword()).isEqualTo("sesame");
        assertThat(pool.getDriverClassName()).isEqualTo(StubDriver.class.getName());
    }

    @Test
    void fairpoolsKeysWinOverHikarisWhichWinOverHibernates() {
        configure(Map.of(
                "hibernate.connection.pool_size", "2",
                "hibernate.hikari.maximumPoolSize", "3",
                "hibernate.hikari.connectionTimeout", "4000",
                "hibernate.fairpool.acquire_timeout", "5s"));

        assertThat(pool.getMaxSize()).isEqualTo(3);
        assertThat(pool.getAcquireTimeout()).isEqualTo(Duration.ofSeconds(5));
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 10", "10001, 0, 10", "2, 5, 10", "2, 12, 12"})
    void aLeftoverPoolSizeThatCannotHoldIsIgnoredWithAWarning(int poolSize, int minimumIdle, int maxSize) {
        try (var logs = new Logs()) {
            configure(Map.of("hibernate.connection.pool_size", poolSize, "hibernate.hikari.minimumIdle", minimumIdle));

            assertThat(pool.getMaxSize()).isEqualTo(maxSize);
            assertThat(logs.warnings()).anyMatch(line -> line.contains("hibernate.connection.pool_size is ignored"));
        }
    }

    @ParameterizedTest
    @CsvSource({"hibernate.hikari.maximum-pool-size, 3", "hibernate.fairpool.settings, max_size=3"})
    void aLeftoverPoolSizeGivesWayToThePoolsOwnMaximum(String key, String value) {
        configure(Map.of("hibernate.connection.pool_size", 0, "hibernate.connection.min_pool_size", 5, key, value));

        assertThat(pool.getMaxSize()).isEqualTo(3);
    }

    @Test
    void aPoolSizeAppliesBesideSettingsThatOnlyResembleTheMaximum() {
        configure(Map.of("hibernate.connection.pool_size", 7, "hibernate.fairpool.settings", "driver.cacheMaxSize=3"));

        assertThat(pool.getMaxSize()).isEqualTo(7);
    }

    @Test
    void theLogGetsThePoolsValuesButNoSecret() {
        try (var logs = new Logs()) {
            configure(Map.of(
                    "hibernate.connection.url",
                    "jdbc:h2:mem:hibernate;PASSWORD=sesame",
                    "hibernate.fairpool.maxSize",
                    3));

            assertThat(logs.text()).contains("jdbc:h2:mem:hibernate;PASSWORD=***, with 3 to 3 connections");
        }
    }

    @Test
    void otherConnectionKeysGoToTheDriverUnlessTheyAreHibernates() {
        try (var logs = new Logs()) {
            configure(Map.of(
                    "hibernate.connection.ApplicationName", "shop",
                    "hibernate.connection.provider_class", PooledConnectionProvider.class,
                    "hibernate.connection.handling_mode", "DELAYED_ACQUISITION_AND_HOLD",
                    "hibernate.connection.initial_pool_size", "5",
                    "hibernate.show_sql", "true"));

            assertThat(pool.getDriverProperties()).isEqualTo(Map.of("ApplicationName", "shop"));
            assertThat(logs.warnings()).singleElement().asString().contains("hibernate.connection.initial_pool_size");
        }
    }

    @Test
    void aValueMayBeAnObjectOrNull() {
        var registry = new MetricRegistry();
        var settings = new HashMap<String, Object>();
        settings.put("hibernate.fairpool.metricRegistry", registry);
        settings.put("hibernate.connection.password", null);

        configure(settings);

        assertThat(registry.getNames()).isNotEmpty();
    }

    @Test
    void thePromiseThatAutoCommitIsOffIsKept() throws SQLException {
        configure(Map.of("hibernate.connection.provider_disables_autocommit", "TRUE "));

        Connection connection = provider.getConnection();
        assertThat(connection.getAutoCommit()).isFalse();
        provider.closeConnection(connection);
        assertThat(pool.snapshot().active()).isZero();
    }

    @Test
    void aSettingThatBreaksThatPromiseIsRefused() {
        assertThatThrownBy(() -> configure(Map.of(
                        "hibernate.connection.provider_disables_autocommit",
                        true,
                        "hibernate.hikari.autoCommit",
                        "true")))
                .hasMessageContainingAll("provider_disables_autocommit", "autoCommit");
    }

    @Test
    void aMistakeIsNamedWithItsPrefix() {
        assertThatThrownBy(() -> configure(Map.of("hibernate.fairpool.maxSise", "3")))
                .isInstanceOf(ServiceException.class)
                .hasMessageContainingAll("hibernate.fairpool.", "maxSise", "maxSize");
    }

    @Test
    void aFailedStartGivesTheDriversErrorAndClosesThePool() {
        database.on("connect").fail("08001");

        assertThatThrownBy(() -> configure(Map.of()))
                .isInstanceOf(ServiceException.class)
                .hasCauseInstanceOf(SQLException.class);
        assertThat(pool.isClosed()).isTrue();
    }

    @Test
    void itUnwrapsToItselfOrThePoolAndNothingElse() {
        assertThat(provider.unwrap(ConnectionProvider.class)).isSameAs(provider);
        assertThat(provider.unwrap(DataSource.class)).isSameAs(pool);
        assertThat(provider.unwrap(PoolControl.class)).isSameAs(pool);
        assertThatThrownBy(() -> provider.unwrap(String.class)).isInstanceOf(UnknownUnwrapTypeException.class);
    }

    private void configure(Map<String, ?> settings) {
        var all = new HashMap<String, Object>();
        all.put("hibernate.connection.url", database.url());
        all.putAll(settings);
        provider.configure(all);
    }
}

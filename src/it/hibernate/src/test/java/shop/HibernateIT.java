package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fairpool.PooledDataSource;
import io.fairpool.api.AcquireTimeoutException;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Persistence;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.hibernate.SessionFactory;
import org.hibernate.exception.JDBCConnectionException;
import org.hibernate.service.UnknownUnwrapTypeException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class HibernateIT extends Scenarios {
    private EntityManagerFactory shop;

    @BeforeAll
    void openShop() {
        shop = open("shop", Map.of());
    }

    @AfterAll
    void closeShop() {
        shop.close();
    }

    @Override
    String ask(String request) throws Exception {
        return Ledger.answer(ledgerOf(shop), request);
    }

    @Test
    void withoutItsSettingTheProviderIsNotChosen() {
        try (var factory = open("no-provider", Map.of())) {
            assertThatThrownBy(() -> HibernateLedger.poolOf(factory)).isInstanceOf(UnknownUnwrapTypeException.class);
        }
    }

    @Test
    void closingTheFactoryClosesThePool() {
        PooledDataSource pool;
        try (var factory = open("shop", Map.of())) {
            pool = HibernateLedger.poolOf(factory);
            assertThat(pool.isClosed()).isFalse();
        }

        assertThat(pool.isClosed()).isTrue();
        awaitFullPool();
    }

    @Test
    void aMisspeltSettingStopsTheStart() {
        assertThatThrownBy(() -> open("shop", Map.of("hibernate.fairpool.maxSise", "3")))
                .rootCause()
                .hasMessageContainingAll("maxSise", "maxSize");
    }

    @Test
    void aWrongPasswordStopsTheStartWithTheServersError() {
        assertThatThrownBy(() -> open("shop", Map.of("jakarta.persistence.jdbc.password", "not-the-password")))
                .hasStackTraceContaining("password authentication failed");
    }

    @Test
    void aRollbackWorksWhenHibernateLeavesAutoCommitToThePool() throws Exception {
        try (var factory = open("shop", Map.of("hibernate.connection.provider_disables_autocommit", "true"))) {
            ledgerOf(factory).nest("outer", "inner");
        }

        assertThat(postgres.entries()).containsExactly("inner");
    }

    @Test
    void hibernatesIsolationSettingReachesTheServer() {
        try (var factory = open("shop", Map.of("hibernate.connection.isolation", "REPEATABLE_READ"))) {
            assertThat(ledgerOf(factory).ordinaryMode()).isEqualTo("repeatable read, read-only off");
        }
    }

    @Test
    void aTimeoutIsAConnectionFailureToHibernate() {
        try (var factory = open("shop", Map.of("hibernate.fairpool.maxSize", "1"))) {
            HibernateLedger.poolOf(factory).setAcquireTimeout(Duration.ofMillis(200));

            assertThatThrownBy(() -> ledgerOf(factory).nest("outer", "inner"))
                    .isInstanceOf(JDBCConnectionException.class)
                    .hasCauseInstanceOf(AcquireTimeoutException.class);
        }
    }

    private EntityManagerFactory open(String unit, Map<String, String> overrides) {
        var settings = new HashMap<String, String>();
        settings.put("jakarta.persistence.jdbc.url", postgres.url());
        settings.put("jakarta.persistence.jdbc.password", Postgres.PASSWORD);
        settings.putAll(overrides);
        return Persistence.createEntityManagerFactory(unit, settings);
    }

    private static HibernateLedger ledgerOf(EntityManagerFactory factory) {
        return new HibernateLedger(factory.unwrap(SessionFactory.class));
    }
}

package io.fairpool.spring;

import static io.fairpool.spring.Contexts.withFairpool;
import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.PooledDataSource;
import io.fairpool.testing.Logs;
import io.fairpool.testing.StubDatabase;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.util.Set;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.autoconfigure.ConfigurationPropertiesRebinderAutoConfiguration;
import org.springframework.cloud.autoconfigure.RefreshAutoConfiguration;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.cloud.context.scope.refresh.RefreshScope;
import org.springframework.context.ConfigurableApplicationContext;

class CloudRefreshTest {
    @AutoClose
    private final StubDatabase database = new StubDatabase().requireLogin("ann", "one");

    @AutoClose
    private final Logs logs = new Logs();

    private final ApplicationContextRunner runner = withFairpool(
                    "spring.datasource.url=" + database.url(),
                    "spring.datasource.driver-class-name=io.fairpool.testing.StubDriver",
                    "spring.datasource.username=ann",
                    "spring.datasource.password=one",
                    "spring.datasource.hikari.pool-name=shop",
                    "spring.datasource.hikari.maximum-pool-size=1")
            .withConfiguration(AutoConfigurations.of(
                    RefreshAutoConfiguration.class, ConfigurationPropertiesRebinderAutoConfiguration.class));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "extra-refreshable=com.zaxxer.hikari.HikariDataSource",
                "extraRefreshable[0]=com.zaxxer.hikari.HikariDataSource",
                "refreshable=a.B, com.zaxxer.hikari.HikariDataSource",
                "extra-refreshable=io.fairpool.PooledDataSource"
            })
    void aRefreshablePoolIsRebuiltWithTheNewUserAndKeepsItsMeters(String setting) {
        runner.withPropertyValues("spring.cloud.refresh." + setting).run(context -> {
            var registry = new SimpleMeterRegistry();
            context.getBean(MeterBinder.class).bindTo(registry);
            DataSource injected = context.getBean(DataSource.class);
            injected.getConnection().close();

            refreshWithAnotherUser(context);

            assertThat(injected.unwrap(PooledDataSource.class).getUsername()).isEqualTo("bob");
            try (Connection connection = injected.getConnection()) {
                assertThat(connection.isValid(1)).isTrue();
                assertThat(database.live()).isOne();
                assertThat(registry.get("hikaricp.connections.active")
                                .tag("pool", "shop")
                                .gauge()
                                .value())
                        .isOne();
            }
            assertThat(logs.warnings()).isEmpty();
        });
    }

    @Test
    void anyOtherPoolIsLeftAlone() {
        runner.withPropertyValues("spring.cloud.refresh.extra-refreshable=a.B").run(context -> {
            var pool = context.getBean(PooledDataSource.class);
            pool.start();

            refreshWithAnotherUser(context);

            assertThat(pool.getUsername()).isEqualTo("ann");
            assertThat(pool.isClosed()).isFalse();
        });
    }

    /** What Spring Cloud's refresher does once it has read the new properties. */
    private void refreshWithAnotherUser(ConfigurableApplicationContext context) {
        database.requireLogin("bob", "two");
        TestPropertyValues.of("spring.datasource.username=bob", "spring.datasource.password=two")
                .applyTo(context);
        context.publishEvent(new EnvironmentChangeEvent(Set.of("spring.datasource.username")));
        context.getBean(RefreshScope.class).refreshAll();
    }
}

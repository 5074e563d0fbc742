package io.fairpool.spring;

import static io.fairpool.spring.Contexts.variables;
import static io.fairpool.spring.Contexts.withFairpool;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.PooledDataSource;
import io.fairpool.api.Sizing;
import io.fairpool.testing.Logs;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.jdbc.JdbcConnectionDetails;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.io.ByteArrayResource;

class FairpoolKeysTest {
    @Test
    void readsTheExampleInTheDocs() throws Exception {
        withYaml("""
                spring:
                  datasource:
                    url: jdbc:postgresql://localhost/shop
                    fairpool:
                      max-size: 20
                      acquire-timeout: 2s
                      driver-properties:
                        ApplicationName: shop
                """)
                .run(context -> assertThat(context.getBean(PooledDataSource.class))
                        .extracting("maxSize", "acquireTimeout", "driverProperties")
                        .containsExactly(20, Duration.ofSeconds(2), Map.of("ApplicationName", "shop")));
    }

    @Test
    void readsYamlAsPeopleWriteIt() throws Exception {
        withYaml("""
                size: 7
                spring.datasource.fairpool:
                  maxSize: ${size}
                  min_size: 2
                  acquire-timeout: 0.4 s
                  max-lifetime: 20000
                  sizing: adaptive
                  auto-commit: off
                  hikari-metrics: false
                  fatal-errors: [XX000, "53300"]
                  harmless-errors: 08P01, 57014
                  driver:
                    ApplicationName: shop
                  driver-properties:
                    oracle.jdbc.ReadTimeout: 5
                    "[v$session.program]": till
                """).run(context -> {
            var pool = context.getBean(PooledDataSource.class);
            assertThat(pool.getMaxSize()).isEqualTo(7);
            assertThat(pool.getMinSize()).isEqualTo(2);
            assertThat(pool.getAcquireTimeout()).isEqualTo(Duration.ofMillis(400));
            assertThat(pool.getMaxLifetime()).isEqualTo(Duration.ofSeconds(20));
            assertThat(pool.getSizing()).isEqualTo(Sizing.ADAPTIVE);
            assertThat(pool.isAutoCommit()).isFalse();
            assertThat(pool.getFatalErrors()).containsOnly("XX000", "53300");
            assertThat(pool.getHarmlessErrors()).containsOnly("08P01", "57014");
            assertThat(pool.getDriverProperties())
                    .isEqualTo(Map.of(
                            "ApplicationName", "shop", "oracle.jdbc.ReadTimeout", "5", "v$session.program", "till"));
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"%s %s", "[\"%s\", \"%s\"]"})
    void keepsTheCommasOfAReplicasUrl(String form) throws Exception {
        String[] urls = {"jdbc:h2:tcp://127.0.0.1:1,127.0.0.1:2/shop", "jdbc:h2:mem:other"};
        withYaml("spring.datasource.fairpool.replica-urls: " + form.formatted(urls[0], urls[1]))
                .run(context -> assertThat(
                                context.getBean(PooledDataSource.class).getReplicaUrls())
                        .containsExactly(urls));
    }

    @Test
    void acceptsBlocksWhoseEntriesAreCommentedOut() throws Exception {
        withYaml("""
                spring.datasource.fairpool:
                  fatal-errors: []
                  driver:
                    # sslmode: require
                  driver-properties:
                    # sslmode: require
                """)
                .run(context -> assertThat(
                                context.getBean(PooledDataSource.class).getDriverProperties())
                        .isEmpty());
    }

    @ParameterizedTest
    @ValueSource(strings = {"SPRING_DATASOURCE_FAIRPOOL_MAXSIZE", "SPRING_DATASOURCE_FAIRPOOL_MAX_SIZE"})
    void letsAnEnvironmentVariableOverrideAFile(String variable) {
        withFairpool("spring.datasource.fairpool.maxSize=3")
                .withInitializer(variables(Map.of(variable, "20")))
                .run(context -> assertThat(
                                context.getBean(PooledDataSource.class).getMaxSize())
                        .isEqualTo(20));
    }

    @Test
    void tellsTheDriversClassFromItsPropertiesInTheEnvironment() {
        withFairpool()
                .withInitializer(variables(Map.of(
                        "SPRING_DATASOURCE_FAIRPOOL_DRIVER_CLASS_NAME", "org.postgresql.Driver",
                        "SPRING_DATASOURCE_FAIRPOOL_DRIVER_SSLMODE", "require",
                        "SPRING_DATASOURCE_FAIRPOOL_DRIVER_PROPERTIES_SSLCERT", "a.crt")))
                .run(context -> {
                    var pool = context.getBean(PooledDataSource.class);
                    assertThat(pool.getDriverClassName()).isEqualTo("org.postgresql.Driver");
                    assertThat(pool.getDriverProperties()).isEqualTo(Map.of("sslmode", "require", "sslcert", "a.crt"));
                });
    }

    @Test
    void stopsTheStartListingEveryMistakeAndNoSecret() {
        withFairpool(
                        "spring.datasource.fairpool.max-sise=5",
                        "spring.datasource.fairpool.pasword=hunter2",
                        "spring.datasource.fairpool.acquire-timeout=soon")
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll(
                                "spring.datasource.fairpool",
                                "max-sise",
                                "maxSize",
                                "pasword",
                                "acquire-timeout",
                                "soon")
                        .hasMessageNotContaining("hunter2"));
    }

    @Test
    void stopsTheStartForAMisspeltEnvironmentVariable() {
        withFairpool()
                .withInitializer(variables(Map.of("SPRING_DATASOURCE_FAIRPOOL_MAXSISE", "5")))
                .run(context -> assertThat(context).getFailure().hasMessageContaining("maxsise"));
    }

    @Test
    void stopsTheStartForAListWhereOneValueBelongs() {
        withFairpool("spring.datasource.fairpool.init-sql[0]=SET a = 1")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("init-sql"));
    }

    @Test
    void namesThePoolAfterTheDataSource() {
        withFairpool("spring.datasource.name=orders")
                .run(context -> assertThat(
                                context.getBean(PooledDataSource.class).getName())
                        .isEqualTo("orders"));
    }

    @Test
    void overridesTheUrlAndLoginOfTheDataSource() {
        withFairpool("spring.datasource.fairpool.url=jdbc:h2:mem:own", "spring.datasource.hikari.username=ann")
                .run(context -> assertThat(context.getBean(PooledDataSource.class))
                        .extracting(PooledDataSource::getUrl, PooledDataSource::getUsername)
                        .containsExactly("jdbc:h2:mem:own", "ann"));
    }

    @Test
    void neverOverridesAServiceConnection() {
        record Details(String getJdbcUrl, String getUsername, String getPassword) implements JdbcConnectionDetails {}
        withFairpool(
                        "spring.datasource.fairpool.url=jdbc:h2:mem:production",
                        "spring.datasource.fairpool.password=production",
                        "spring.datasource.hikari.username=production",
                        "spring.datasource.hikari.driver-class-name=org.postgresql.Driver")
                .withBean(JdbcConnectionDetails.class, () -> new Details("jdbc:h2:mem:test", "tester", "secret"))
                .run(context -> assertThat(context.getBean(PooledDataSource.class))
                        .extracting("url", "username", "password", "driverClassName")
                        .containsExactly("jdbc:h2:mem:test", "tester", "secret", "org.h2.Driver"));
    }

    @Test
    void warnsOfKeysLeftForAnotherPool() {
        try (var logs = new Logs()) {
            withFairpool("spring.datasource.tomcat.max-active=50")
                    .run(context -> assertThat(logs.warnings())
                            .singleElement()
                            .asString()
                            .contains("max-active", "spring.datasource.tomcat"));
        }
    }

    private static ApplicationContextRunner withYaml(String yaml) throws Exception {
        var source = new YamlPropertySourceLoader()
                .load("yaml", new ByteArrayResource(yaml.getBytes(UTF_8)))
                .get(0);
        return withFairpool()
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addLast(source));
    }
}

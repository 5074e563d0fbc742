package io.fairpool.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.testing.ManualClock;
import io.fairpool.testing.StubDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.env.EnvironmentPostProcessorApplicationListener;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.datasource.DelegatingDataSource;

class StartupLoansTest {
    private final ManualClock clock = new ManualClock();

    @AutoClose
    private final StubDatabase database = new StubDatabase();

    @AutoClose
    private final PooledDataSource pool = TestPools.on(database, 2, clock);

    private final CompletableFuture<Connection> migration = new CompletableFuture<>();

    @Test
    void maxLoanTimeSparesAMigrationAndNotARequest() {
        var application = new SpringApplication(Empty.class);
        application.setBannerMode(Banner.Mode.OFF);
        application.setWebApplicationType(WebApplicationType.NONE);
        // Some of the other listeners would change the logging of the whole test run.
        application.setListeners(application.getListeners().stream()
                .filter(EnvironmentPostProcessorApplicationListener.class::isInstance)
                .toList());
        application.addInitializers((GenericApplicationContext context) -> declareBeans(context));

        try (var context = application.run()) {
            assertThat(context.isRunning()).isTrue();
            assertOnlyTheMigrationIsSpared();
        }
    }

    @Test
    void soItDoesInAContextThatNoApplicationRuns() {
        try (var context = new GenericApplicationContext()) {
            new FairpoolInitializer().initialize(context);
            declareBeans(context);
            context.refresh();

            assertOnlyTheMigrationIsSpared();
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class Empty {}

    private void declareBeans(GenericApplicationContext context) {
        pool.setSettings("maxLoanTime=1s; validateAfter=1d; shutdownTimeout=0");
        context.registerBean("dataSource", DataSource.class, () -> new DelegatingDataSource(pool));
        context.registerBean(
                "migrator", Object.class, () -> migration.complete(borrow()), bean -> bean.setDependsOn("dataSource"));
    }

    private void assertOnlyTheMigrationIsSpared() {
        Connection request = borrow();
        await().untilAsserted(() -> {
            clock.pass(Duration.ofSeconds(1));
            assertThat(request.isClosed()).isTrue();
            assertThat(migration.join().isClosed()).isFalse();
        });
    }

    private Connection borrow() {
        try {
            return pool.getConnection();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}

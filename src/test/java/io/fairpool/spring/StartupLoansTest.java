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
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.datasource.DelegatingDataSource;

class StartupLoansTest {
    private final ManualClock clock = new ManualClock();

    @AutoClose
    private final StubDatabase database = new StubDatabase();

    @AutoClose
    private final PooledDataSource pool = TestPools.on(database, 2, clock);

    @Test
    void maxLoanTimeSparesAMigrationAndNotARequest() {
        pool.setMaxLoanTime(Duration.ofSeconds(1));
        pool.setValidateAfter(Duration.ofDays(1));
        pool.setShutdownTimeout(Duration.ZERO);
        var migration = new CompletableFuture<Connection>();

        new ApplicationContextRunner()
                .withInitializer(new FairpoolInitializer())
                .withBean("dataSource", DataSource.class, () -> new DelegatingDataSource(pool))
                .withBean(
                        "migrator",
                        Object.class,
                        () -> migration.complete(borrow()),
                        bean -> bean.setDependsOn("dataSource"))
                .run(context -> {
                    Connection request = borrow();
                    await().until(() -> {
                        clock.pass(Duration.ofSeconds(1));
                        return request.isClosed();
                    });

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

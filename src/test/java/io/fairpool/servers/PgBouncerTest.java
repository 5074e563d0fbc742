package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.testing.Logs;
import io.fairpool.testing.Postgres;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class PgBouncerTest {
    private static final List<AutoCloseable> STARTED = new ArrayList<>();
    private static Target sessionMode;
    private static Target transactionMode;

    @BeforeAll
    static void start(@TempDir Path one, @TempDir Path other) throws IOException {
        sessionMode = start(one, "", "pool_mode = session");
        transactionMode = start(other, "?prepareThreshold=0", "pool_mode = transaction");
    }

    private static Target start(Path folder, String parameters, String... settings) throws IOException {
        Postgres.Database database = Postgres.newDatabase();
        STARTED.add(database);
        Daemon proxy = Daemon.pgBouncer(folder, database.port(), settings);
        STARTED.add(0, proxy);
        return Target.postgres(database, database.urlAt(proxy.port()) + parameters);
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable started : STARTED) {
            started.close();
        }
    }

    @Nested
    class InSessionMode extends ConformanceSuite {
        InSessionMode() {
            super(sessionMode);
        }
    }

    @Nested
    class InTransactionMode extends ConformanceSuite {
        InTransactionMode() {
            super(transactionMode);
        }
    }

    @Test
    void inTransactionModeManyConnectionsShareOneOfTheServers(@TempDir Path folder) throws Exception {
        Target oneServerConnection =
                start(folder, "?prepareThreshold=0", "pool_mode = transaction", "default_pool_size = 1");
        try (PooledDataSource pool = oneServerConnection.pool(4)) {
            var transactions = new TransactionTemplate(new DataSourceTransactionManager(pool));
            var jdbc = new JdbcTemplate(pool);
            Callable<Integer> request = () -> transactions.execute(
                    status -> jdbc.queryForObject("SELECT pg_backend_pid() + ?", Integer.class, 0));

            assertThat(Background.together(40, request).stream().distinct()).hasSize(1);
        }
    }

    @Test
    void aWrongPasswordCountsAsARefusedLoginInSpiteOfItsGenericState() throws SQLException {
        try (PooledDataSource pool = sessionMode.pool(1);
                var logs = new Logs()) {
            pool.start();
            pool.setPassword("wrong");
            pool.renew();

            await().untilAsserted(() -> assertThat(logs.warnings()).isNotEmpty());
            logs.awaitWarning("was refused a login");
        }
    }
}

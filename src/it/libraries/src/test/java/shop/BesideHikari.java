package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import com.zaxxer.hikari.HikariDataSource;
import io.fairpool.PooledDataSource;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import liquibase.Liquibase;
import liquibase.database.jvm.JdbcConnection;
import liquibase.resource.ClassLoaderResourceAccessor;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Each library works on HikariCP and in both pooling modes, each time in a new database, with the same results. */
abstract class BesideHikari {
    private static final AtomicInteger DATABASES = new AtomicInteger();

    private final Logger log = (Logger) LoggerFactory.getLogger("io.fairpool");
    private final List<String> warnings = new CopyOnWriteArrayList<>();
    private final AppenderBase<ILoggingEvent> listener = new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
            if (event.getLevel().isGreaterOrEqual(Level.WARN)) {
                warnings.add(event.getFormattedMessage());
            }
        }
    };

    interface Use {
        /** The name is that of the database, and no other use has it. */
        List<?> on(DataSource pool, String name) throws Exception;
    }

    abstract String url(String database);

    abstract boolean isPostgres();

    @BeforeEach
    void listen() {
        listener.start();
        log.addAppender(listener);
    }

    @AfterEach
    void stopListening() {
        log.detachAppender(listener);
    }

    /** Returns the results that all three agree on. */
    private List<Object> compare(int connections, Use use) throws Exception {
        List<Object> expected;
        try (var hikari = new HikariDataSource()) {
            String name = newDatabase();
            hikari.setJdbcUrl(url(name));
            hikari.setMaximumPoolSize(connections);
            expected = List.copyOf(use.on(hikari, name));
        }
        for (String pooling : List.of("session", "transaction")) {
            try (var pool = new PooledDataSource()) {
                String name = newDatabase();
                pool.setUrl(url(name));
                pool.setSettings("maxSize=" + connections + "; pooling=" + pooling);

                assertThat(use.on(pool, name)).as(pooling).isEqualTo(expected);
                assertThat(pool.snapshot().active()).as(pooling).isZero();
            }
        }
        assertThat(warnings).isEmpty();
        return expected;
    }

    private String newDatabase() {
        String name = "run" + DATABASES.incrementAndGet();
        new JdbcTemplate(new DriverManagerDataSource(url(isPostgres() ? "postgres" : "shop")))
                .execute("CREATE DATABASE " + name);
        return name;
    }

    @Test
    void aWarningThatIsNeededWouldBeSeenHere() {
        try (var pool = new PooledDataSource()) {
            pool.setUrl(url(newDatabase()));
            new JdbcTemplate(pool).execute(isPostgres() ? "SET work_mem = '5MB'" : "SET @tenant = 1");

            await().until(() -> !warnings.isEmpty());
        }
    }

    @Test
    void flyway() throws Exception {
        assertThat(compare(3, (pool, name) -> {
                    Flyway flyway = Flyway.configure()
                            .dataSource(pool)
                            .schemas(name + "_flown")
                            .cleanDisabled(false)
                            .load();
                    int first = flyway.migrate().migrationsExecuted;
                    int again = flyway.migrate().migrationsExecuted;
                    flyway.validate();
                    var ids = new JdbcTemplate(pool)
                            .queryForList("SELECT id FROM " + name + "_flown.migrated", Integer.class);
                    flyway.repair();
                    flyway.clean();
                    return List.of(first, again, ids, flyway.info().pending().length);
                }))
                .containsExactly(2, 0, List.of(7), 2);
    }

    @Test
    @SuppressWarnings("deprecation") // As Spring Boot calls it.
    void liquibase() throws Exception {
        assertThat(compare(3, (pool, name) -> {
                    for (int start = 0; start < 2; start++) {
                        try (Connection connection = pool.getConnection();
                                var liquibase = new Liquibase(
                                        "db/changelog.sql",
                                        new ClassLoaderResourceAccessor(),
                                        new JdbcConnection(connection))) {
                            liquibase.update("");
                        }
                    }
                    var jdbc = new JdbcTemplate(pool);
                    return List.of(
                            jdbc.queryForList("SELECT id FROM changed", Integer.class),
                            jdbc.queryForObject("SELECT LOCKED FROM DATABASECHANGELOGLOCK", Boolean.class));
                }))
                .containsExactly(List.of(8), false);
    }

    @Test
    void quartz() throws Exception {
        assertThat(compare(4, (pool, name) -> QuartzJobs.run(pool, name, isPostgres())))
                .containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
    }

    @Test
    void jooqAndItsMultisetsNeedNoFurtherLogin() throws Exception {
        assertThat(compare(1, (pool, name) -> JooqQueries.run(pool, isPostgres())))
                .endsWith("sessions: 1");
    }

    @ParameterizedTest
    @EnumSource
    void hibernateShowsEachTenantItsOwnRows(HibernateTenants.Separation separation) throws Exception {
        assertThat(compare(3, (pool, name) -> new HibernateTenants(pool, name, isPostgres(), separation).run()))
                .containsExactly("a saw [a]", "b saw [b]");
    }
}

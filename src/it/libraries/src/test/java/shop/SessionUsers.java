package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Lob;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import liquibase.Liquibase;
import liquibase.database.jvm.JdbcConnection;
import liquibase.resource.ClassLoaderResourceAccessor;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.callback.BaseCallback;
import org.flywaydb.core.api.callback.Context;
import org.flywaydb.core.api.callback.Event;
import org.hibernate.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Libraries that rely on their session, on one server. Where a test calls {@code pool.renew()}, a handle that has wrongly
 * given its connection back finds another session afterwards.
 */
abstract class SessionUsers {
    final PooledDataSource pool = new PooledDataSource();
    final JdbcTemplate jdbc = new JdbcTemplate(pool);

    abstract String url();

    /** The family of the server, for MyBatis: "postgres" or "mariadb". */
    abstract String family();

    /** Counts the sessions that hold Flyway's lock. */
    abstract String flywayLocks();

    @BeforeEach
    void configure() {
        var settings = new Properties();
        settings.putAll(Map.of("url", url(), "maxSize", "6", "pooling", "transaction", "deferBegin", "true"));
        pool.configure(settings);
    }

    @AfterEach
    void nothingIsLeftOnLoan() {
        try (pool) {
            assertThat(pool.snapshot().active()).isZero();
        }
    }

    @Test
    void twoFlywaysTakeTurnsUnderASessionLock() {
        List<Integer> locksSeen = new ArrayList<>();
        var watcher = new BaseCallback() {
            @Override
            public void handle(Event event, Context context) {
                if (event == Event.BEFORE_EACH_MIGRATE) {
                    pool.renew();
                    locksSeen.add(jdbc.queryForObject(flywayLocks(), Integer.class));
                }
            }
        };
        var settings = Flyway.configure()
                .configuration(Map.of("flyway.postgresql.transactional.lock", "false"))
                .dataSource(pool)
                .schemas("flown")
                .baselineVersion("0")
                .callbacks(watcher);
        settings.load().baseline();
        settings.group(true);
        var migrations = Stream.of(settings.load(), settings.load())
                .map(flyway -> CompletableFuture.supplyAsync(flyway::migrate, task -> new Thread(task).start()))
                .toList();

        assertThat(migrations.stream().mapToInt(migration -> migration.join().migrationsExecuted))
                .containsExactlyInAnyOrder(0, 2);
        assertThat(locksSeen).containsExactly(1, 1);
        assertThat(jdbc.queryForList("SELECT id FROM flown.migrated", Integer.class))
                .containsExactly(7);
        await().until(() -> jdbc.queryForObject(flywayLocks(), Integer.class) == 0);
    }

    @Test
    @SuppressWarnings("deprecation") // As Spring Boot calls it.
    void liquibaseKeepsItsSessionAndFreesItsLock() throws Exception {
        try (Connection connection = pool.getConnection();
                var liquibase = new Liquibase(
                        "db/changelog.sql", new ClassLoaderResourceAccessor(), new JdbcConnection(connection))) {
            liquibase.update(1, "");
            pool.renew();
            liquibase.update("");
        }

        assertThat(jdbc.queryForList("SELECT id FROM changed", Integer.class)).containsExactly(8);
        assertThat(jdbc.queryForObject("SELECT LOCKED FROM DATABASECHANGELOGLOCK", Boolean.class))
                .isFalse();
    }

    @Entity(name = "Basket")
    static class Basket {
        @Id
        @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;

        @ElementCollection
        List<String> goods = new ArrayList<>();
    }

    @Entity(name = "Picture")
    static class Picture {
        @Id
        int id;

        @Lob
        Blob bytes;
    }

    @Test
    void hibernateUnderOpenInViewHoldsAConnectionOnlyWhileItWorks() {
        try (EntityManagerFactory factory = hibernate();
                EntityManager view = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(view));
            var writing = new TransactionTemplate(new JpaTransactionManager(factory));
            var reading = new TransactionTemplate(writing.getTransactionManager());
            reading.setReadOnly(true);

            var saved = new Basket();
            saved.goods.add("tea");
            writing.executeWithoutResult(status -> view.persist(saved));
            view.clear();
            assertThat(saved.id).as("the generated key").isEqualTo(1);
            assertThat(pool.snapshot().active()).isZero();

            Basket found = reading.execute(status -> view.find(Basket.class, saved.id));
            assertThat(pool.snapshot().active()).isZero();
            pool.renew();
            assertThat(found.goods).as("loaded lazily, after the transaction").containsExactly("tea");
            assertThat(pool.snapshot().active()).isZero();

            writing.executeWithoutResult(status -> IntStream.range(0, 20).forEach(i -> view.persist(new Basket())));
            long streamed = reading.execute(status -> {
                try (var cursor = view.createQuery("from Basket", Basket.class)
                        .setHint("org.hibernate.fetchSize", 2)
                        .getResultStream()) {
                    return cursor.mapToLong(basket -> basket.id).sum();
                }
            });
            assertThat(streamed).isEqualTo(21 * 22 / 2);
            assertThat(pool.snapshot().active()).isZero();

            var picture = new Picture();
            picture.bytes = view.unwrap(Session.class).getLobHelper().createBlob(new byte[] {1, 2, 3});
            writing.executeWithoutResult(status -> view.persist(picture));
            view.clear();
            byte[] loaded = reading.execute(status -> read(view.find(Picture.class, 0).bytes));
            assertThat(loaded).containsExactly(1, 2, 3);
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }

    private EntityManagerFactory hibernate() {
        var bean = new LocalContainerEntityManagerFactoryBean();
        bean.setDataSource(pool);
        bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        bean.setManagedTypes(PersistenceManagedTypes.of(Basket.class.getName(), Picture.class.getName()));
        bean.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create"));
        bean.afterPropertiesSet();
        return bean.getObject();
    }

    private static byte[] read(Blob blob) {
        try (var stream = blob.getBinaryStream()) {
            return stream.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    static class Note {
        long id;
        String text;
    }

    interface Notes {
        @Insert("INSERT INTO note (text) VALUES (#{text})")
        @SelectKey(
                databaseId = "postgres",
                statement = "SELECT lastval()",
                keyProperty = "id",
                before = false,
                resultType = long.class)
        @SelectKey(
                databaseId = "mariadb",
                statement = "SELECT LAST_INSERT_ID()",
                keyProperty = "id",
                before = false,
                resultType = long.class)
        void add(Note note);

        @Select("SELECT text FROM note WHERE id = #{id}")
        String text(long id);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void myBatisSelectsItsOwnKeyAmongOtherWriters(boolean autoCommit) {
        jdbc.execute("CREATE TABLE IF NOT EXISTS note (id serial, text varchar(20))");
        var configuration = new Configuration(new Environment("shop", new JdbcTransactionFactory(), pool));
        configuration.setDatabaseId(family());
        configuration.addMapper(Notes.class);
        var sessions = new SqlSessionFactoryBuilder().build(configuration);

        IntStream.range(0, 16)
                .mapToObj(writer -> CompletableFuture.runAsync(
                        () -> {
                            try (SqlSession session = sessions.openSession(autoCommit)) {
                                for (int i = 0; i < 10; i++) {
                                    var note = new Note();
                                    note.text = writer + "." + i;
                                    session.getMapper(Notes.class).add(note);
                                    session.commit();
                                    assertThat(session.getMapper(Notes.class).text(note.id))
                                            .isEqualTo(note.text);
                                }
                            }
                        },
                        task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }
}

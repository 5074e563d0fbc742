package io.fairpool.servers;

import static io.fairpool.servers.Sql.assertFails;
import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.PooledDataSource;
import io.fairpool.testing.Postgres;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two pools whose connections all take turns on one server session, behind PgBouncer's transaction mode. */
class SharedSessionTest {
    private static final String VIEW = "SELECT current_setting('transaction_isolation') || ' ' || current_schema";

    @AutoClose
    private static Postgres.Database database;

    @AutoClose
    private Daemon proxy;

    @AutoClose
    private PooledDataSource pool;

    @AutoClose
    private PooledDataSource neighbour;

    @BeforeAll
    static void createTables() {
        database = Postgres.newDatabase();
        database.execute("CREATE SCHEMA a", "CREATE TABLE a.items (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
    }

    private void start(Path folder, String... settings) throws IOException {
        proxy = Daemon.pgBouncer(folder, database.port(), settings);
        Target target = Target.postgres(database, database.urlAt(proxy.port()) + "?prepareThreshold=0");
        pool = target.pool(2);
        neighbour = target.pool(1);
    }

    private void share(Path folder) throws IOException {
        start(folder, "pool_mode = transaction", "default_pool_size = 1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "pooling=transaction", "deferSettings=false", "driver.autosave=always"})
    void eachConnectionHasItsOwnIsolationAndSchema(String settings, @TempDir Path folder) throws Exception {
        share(folder);
        pool.setSettings("schema=public; " + settings);
        for (boolean autoCommit : new boolean[] {false, true, false}) {
            try (Connection one = pool.getConnection();
                    Connection other = pool.getConnection()) {
                one.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                one.setAutoCommit(autoCommit);
                one.setSchema("a");
                for (int transaction = 0; transaction < 2; transaction++) {
                    assertThat(text(one, VIEW)).isEqualTo("serializable a");
                    assertThat(one.getSchema()).isEqualTo("a");
                    if (!autoCommit) {
                        one.commit();
                    }
                    assertThat(text(other, VIEW)).isEqualTo("read committed public");
                    assertThat(text(neighbour, VIEW)).isEqualTo("read committed public");
                }
            }
            assertThat(text(neighbour, VIEW)).isEqualTo("read committed public");
        }
    }

    @Test
    void eachPoolHasItsOwnSettings(@TempDir Path folder) throws Exception {
        share(folder);
        pool.setSettings("schema=a; transactionIsolation=serializable");
        for (int loan = 0; loan < 2; loan++) {
            assertThat(text(pool, VIEW)).isEqualTo("serializable a");
            assertThat(text(neighbour, VIEW)).isEqualTo("read committed public");
        }
    }

    @Test
    void aStatementUnderAutoCommitStillCommitsOrFailsByItself(@TempDir Path folder) throws Exception {
        share(folder);
        pool.setSettings("schema=a");
        try (Connection connection = pool.getConnection()) {
            execute(connection, "INSERT INTO items VALUES (1)");
            assertFails("23505", () -> execute(connection, "INSERT INTO items VALUES (1)"));
            assertFails("22012", () -> execute(connection, "SELECT 1 / 0"));
            assertThat(text(neighbour, "SELECT count(*) FROM a.items")).isEqualTo("1");
            execute(connection, "VACUUM items", "DELETE FROM items");
        }
        assertThat(text(neighbour, VIEW)).isEqualTo("read committed public");
    }

    @Test
    void aResetUndoesTheLoansSettingsAndHarmsNoOtherClient(@TempDir Path folder) throws Exception {
        share(folder);
        neighbour.setCleanSession(false);
        execute(
                neighbour,
                "SET lock_timeout = '7s'",
                "CREATE TEMP TABLE theirs AS SELECT 1",
                "SELECT pg_advisory_lock(1)");
        execute(pool, "SET statement_timeout = '9s'", "SET search_path = a", "SELECT 1");
        execute(pool, "CREATE TEMP TABLE ours (a int)", "LISTEN news", "SELECT pg_advisory_lock(2)", "SELECT 1");
        assertThat(text(
                        neighbour,
                        "SELECT concat_ws(' ', current_setting('statement_timeout'), current_schema,"
                                + " current_setting('lock_timeout'), to_regclass('theirs'))"))
                .isEqualTo("0 public 7s theirs");
        assertThat(database.text("SELECT pg_try_advisory_xact_lock(1)")).isEqualTo("f");
    }

    @Test
    void aNamedSettingIsUndoneAlsoBesideCodeThatThePoolCannotSeeInto(@TempDir Path folder) throws Exception {
        share(folder);
        pool.setMaxSize(1);
        database.execute("CREATE FUNCTION public.busy() RETURNS int VOLATILE RETURN 1");
        execute(pool, "SET search_path = a", "SELECT public.busy()");
        assertThat(text(neighbour, VIEW)).isEqualTo("read committed public");
    }

    @Test
    void inSessionModeALockThatIsReleasedOrIsToStayCostsNoLogin(@TempDir Path folder) throws Exception {
        start(folder, "pool_mode = session");
        try (var subject =
                new Subject(Target.postgres(database, database.urlAt(proxy.port())), Subject.Binding.SESSION, "")) {
            execute(subject.source, "SELECT pg_advisory_lock(3)", "SELECT pg_advisory_unlock(3)");
            execute(subject.source, "SET lock_timeout = '7s'", "SELECT pg_advisory_lock(4)");
            assertThat(text(subject.source, "SELECT current_setting('lock_timeout') || pg_advisory_unlock(4)"))
                    .isEqualTo("0true");
            assertThat(subject.logins).hasValue(1);

            execute(subject.source, "SELECT pg_advisory_lock(5)", "SELECT 1");
            assertThat(text(subject.source, "SELECT pg_advisory_unlock(5)")).isEqualTo("f");
        }
    }

    @Test
    void inSessionModeTheNextLoanIsClean(@TempDir Path folder) throws Exception {
        start(folder, "pool_mode = session");
        pool.setMaxSize(1);
        String first = text(pool, "SELECT pg_backend_pid()");
        execute(pool, "SET ROLE pg_monitor", "SET app.tenant = 'ann'", "SELECT 1");
        assertThat(text(pool, "SELECT pg_backend_pid() || current_user || current_setting('app.tenant')"))
                .isEqualTo(first + "postgres");
        execute(pool, "CREATE TEMP TABLE scratch (a int)", "SELECT 1");
        assertThat(text(pool, "SELECT to_regclass('scratch')")).isNull();
    }
}

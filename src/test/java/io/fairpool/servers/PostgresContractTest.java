package io.fairpool.servers;

import static io.fairpool.servers.Sql.column;
import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.api.PinCause;
import io.fairpool.servers.Subject.Binding;
import io.fairpool.testing.ManualClock;
import io.fairpool.testing.Postgres;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

class PostgresContractTest extends ContractSuite {
    @AutoClose
    private static Postgres.Database database;

    @BeforeAll
    static void createTables() {
        database = Postgres.newDatabase();
        database.execute(
                "CREATE EXTENSION pg_trgm",
                "CREATE TABLE items (id serial, note text)",
                "CREATE SCHEMA other",
                "CREATE TABLE shapes AS SELECT 1 AS size",
                "CREATE TABLE other.shapes AS SELECT 'big' AS size",
                "CREATE FUNCTION set_tenant(text) RETURNS text LANGUAGE sql AS $$ SELECT set_config('app.tenant', $1, false) $$",
                "CREATE FUNCTION sly(text) RETURNS text STABLE RETURN set_config('app.tenant', $1, false)",
                "CREATE FUNCTION go_to(text) RETURNS text LANGUAGE sql AS $$ SELECT set_config('search_path', $1, false) $$",
                "CREATE PROCEDURE set_tenant_too(text) LANGUAGE sql AS $$ SELECT set_tenant($1) $$",
                "CREATE FUNCTION calm() RETURNS int STABLE RETURN 1",
                "CREATE FUNCTION busy() RETURNS int VOLATILE RETURN 1");
    }

    PostgresContractTest() throws SQLException {
        super(Target.at(Dialect.POSTGRES, database.url() + "?sslmode=disable", Postgres.USER, ""), Phrases.POSTGRES);
    }

    @Override
    String lock(String name) {
        return "SELECT pg_advisory_lock(" + name + ")";
    }

    @Override
    String unlock(String name) {
        return "SELECT pg_advisory_unlock(" + name + ")";
    }

    @Override
    boolean isLocked(String name) throws SQLException {
        return text(outside, "SELECT pg_try_advisory_xact_lock(" + name + ")").equals("f");
    }

    @Override
    String setVariable(String value) {
        return "SET app.tenant = '" + value + "'";
    }

    @Override
    String readVariable() {
        return "SELECT coalesce(current_setting('app.tenant', true), '')";
    }

    @Override
    Map<String, String> leftovers() {
        String locks = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()";
        var all = new LinkedHashMap<String, String>();
        all.put("SET ROLE pg_monitor", "SELECT current_user");
        all.put("SET SESSION AUTHORIZATION pg_monitor", "SELECT session_user");
        all.put("SET search_path = other", "SELECT size FROM shapes");
        all.put("SET application_name = 'other'", "SHOW application_name");
        all.put("SET default_transaction_read_only = on", "SHOW transaction_read_only");
        all.put("SELECT set_config('app.tenant', '7', false)", readVariable());
        all.put("SELECT set_tenant('a')", readVariable());
        all.put("SELECT sly('a')", readVariable());
        all.put("CALL set_tenant_too('a')", readVariable());
        all.put("SELECT set_limit(0.9)", "SELECT show_limit()");
        all.put("SELECT pg_advisory_lock_shared(5, -6)", locks);
        all.put("DO 'BEGIN PERFORM pg_advisory_lock(-5); END'", locks);
        all.put("DECLARE c CURSOR WITH HOLD FOR SELECT 1", "SELECT name FROM pg_cursors WHERE is_holdable");
        all.put("LISTEN news", "SELECT pg_listening_channels()");
        all.put("PREPARE \"My plan\" AS SELECT 1", "SELECT name FROM pg_prepared_statements WHERE from_sql");
        all.put("CREATE TEMP TABLE shapes AS SELECT 2 AS size", "SELECT size FROM shapes");
        return all;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            SELECT pg_backup_start('x', true)                               | SELECT pg_backup_start('y', true) IS NULL
            SELECT pg_create_physical_replication_slot('mine', false, true) | SELECT count(*) FROM pg_replication_slots WHERE active_pid = pg_backend_pid()
            """)
    void stateThatNoResetRemovesCostsTheConnection(String sql, String view) throws Exception {
        try (Subject subject = subject(Binding.TRANSACTION, "")) {
            execute(subject.source, sql);
            assertThat(text(subject.source, view)).isIn("f", "0");
            assertThat(subject.logins).hasValueGreaterThan(1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "resetSql=DISCARD ALL"})
    void aQueuedNotificationDoesNotReachTheNextLoan(String settings) throws Exception {
        try (Subject subject = subject(Binding.TRANSACTION, settings)) {
            execute(subject.source, "LISTEN news", "NOTIFY news");
            try (Connection next = subject.source.getConnection()) {
                assertThat(next.unwrap(PGConnection.class).getNotifications()).isEmpty();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "resetSql=DISCARD ALL", "resetSql=RESET ALL; cleanSession=false"})
    void aUrlsReadOnlyModeOutlivesAReset(String settings) throws Exception {
        try (Subject subject =
                subject(Binding.SESSION, "driver.readOnly=true; driver.readOnlyMode=always; " + settings)) {
            for (String sql : List.of("SELECT 1", "DISCARD ALL", "RESET ALL")) {
                execute(subject.source, sql);
                assertThat(text(subject.source, "SHOW transaction_read_only"))
                        .as(sql)
                        .isEqualTo("on");
            }
        }
    }

    /** Each way gives the prepared query a table with another type of column. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "setSchema",
                "setSchema in a transaction",
                "SET search_path = other",
                "SET LOCAL search_path = other",
                "SELECT set_config('search_path', 'other', false)",
                "SELECT go_to('other')",
                "CREATE TEMP TABLE shapes AS SELECT 'big' AS size"
            })
    void aPlanMadeUnderOneLoansSchemaDoesNotFailTheNext(String way) throws Exception {
        try (Subject subject = subject(Binding.SESSION, "schema=public")) {
            for (int round = 0; round < 3; round++) {
                try (Connection connection = subject.source.getConnection()) {
                    connection.setAutoCommit(way.equals("setSchema"));
                    if (way.startsWith("setSchema")) {
                        connection.setSchema("other");
                    } else {
                        execute(connection, way);
                    }
                    assertThat(readOften(connection)).isEqualTo("big");
                    connection.setAutoCommit(true);
                }
                subject.transaction(
                        true, connection -> assertThat(readOften(connection)).isEqualTo("1"));
            }
        }
    }

    private static String readOften(Connection connection) throws SQLException {
        String size = null;
        for (int i = 0; i < 7; i++) {
            try (PreparedStatement statement = connection.prepareStatement("SELECT size FROM shapes");
                    ResultSet row = statement.executeQuery()) {
                row.next();
                size = row.getString(1);
            }
        }
        return size;
    }

    @Test
    void aResetKeepsTheDriversPreparedStatements() throws Exception {
        String prepared = "SELECT prepare_time FROM pg_prepared_statements WHERE statement = 'SELECT size FROM shapes'";
        try (Subject subject = subject(Binding.SESSION, "")) {
            Set<String> times = new HashSet<>();
            for (int loan = 0; loan < 5; loan++) {
                try (Connection connection = subject.source.getConnection()) {
                    execute(connection, loan % 2 == 0 ? setVariable("ann") : "SELECT set_tenant('bob')");
                    readOften(connection);
                    times.addAll(loan > 0 ? column(connection, prepared) : List.of());
                }
            }
            assertThat(times).hasSize(1);
        }
    }

    @Test
    void aResetCostsNoLoginWhereTheSetUpPreparesAStatement() throws Exception {
        try (Subject subject = subject(Binding.SESSION, "initSql=PREPARE own AS SELECT 7")) {
            execute(subject.source, setVariable("ann"), "SELECT 1");
            assertThat(text(subject.source, "EXECUTE own")).isEqualTo("7");
            assertThat(subject.logins).hasValue(1);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TABLE lines (item int DEFAULT currval('items_id_seq'))",
                "CREATE VIEW newest AS SELECT lastval()",
                "CREATE FUNCTION newest() RETURNS int8 BEGIN ATOMIC SELECT 1; SELECT lastval(); END"
            })
    void aDefinitionIsNotTakenToRunItsBody(String definition) throws Exception {
        try (Subject subject = subject(Binding.SESSION, "")) {
            execute(subject.source, "INSERT INTO items (note) VALUES ('first')");
            execute(subject.source, definition);
            Sql.assertFails("55000", () -> execute(subject.source, "CREATE TABLE copied AS SELECT lastval()"));
        }
    }

    @Test
    void onlyFunctionsThatMayLeaveStateCauseAReset() throws Exception {
        try (Subject subject = subject(Binding.TRANSACTION, "statelessFunctions=Set_Ten*, show_limit()")) {
            execute(subject.source, "SELECT calm(), clock_timestamp(), txid_current(), set_tenant('listed')");
            execute(subject.source, "SELECT 1 FROM (VALUES (1)) AS no_function(a)");
            assertThat(subject.resets).isEmpty();
            execute(subject.source, "SELECT busy()");
            assertThat(subject.resets).containsExactly(PinCause.FUNCTION);
        }
    }

    @Test
    void aFunctionThatSomeoneElseReplacesIsJudgedAgainInTime() throws SQLException {
        var clock = new ManualClock();
        database.execute("CREATE FUNCTION fickle() RETURNS text STABLE RETURN ''");
        try (PooledDataSource pool = TestPools.on(database.url() + "?user=postgres", 1, clock)) {
            pool.setValidateAfter(Duration.ofHours(1));
            execute(pool, "SELECT fickle()");
            database.execute("CREATE OR REPLACE FUNCTION fickle() RETURNS text RETURN set_tenant('late')");
            clock.advance(Duration.ofSeconds(31));
            execute(pool, "SELECT fickle()");
            assertThat(text(pool, readVariable())).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void thePoolsOwnSqlNeverComesFirstInATransaction(boolean keyIsRead) throws Exception {
        try (Subject subject = subject(Binding.TRANSACTION, "autoCommit=false");
                Connection handle = subject.source.getConnection()) {
            handle.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            for (int round = 0; round < 3; round++) {
                execute(
                        handle,
                        "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; INSERT INTO items (note) VALUES (calm())");
                assertThat(text(handle, keyIsRead ? "SELECT lastval() > 0" : "SELECT true"))
                        .isEqualTo("t");
                assertThat(text(handle, "SHOW transaction_isolation")).isEqualTo("serializable");
                handle.commit();
                subject.transaction(true, other -> execute(other, "INSERT INTO items (note) VALUES ('other')"));
            }
        }
    }

    @Test
    void whatIsAskedForOrToldHoldsAfterAReloadAndOtherwiseTheNewDefaultDoes() throws Exception {
        try (Postgres server = Postgres.start("default_transaction_isolation=serializable");
                PooledDataSource pool = TestPools.on(server.database(), 1)) {
            var spring = new TransactionTemplate(new DataSourceTransactionManager(pool));
            spring.setIsolationLevel(TransactionDefinition.ISOLATION_SERIALIZABLE);
            var jdbc = new JdbcTemplate(pool);
            String show = "SHOW transaction_isolation";
            spring.executeWithoutResult(status -> jdbc.execute(show));
            try (Connection connection = pool.getConnection()) {
                connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                execute(connection, show);
            }
            server.database()
                    .execute(
                            "ALTER SYSTEM SET default_transaction_isolation = 'read committed'",
                            "SELECT pg_reload_conf()");
            await().until(() -> text(pool, show).equals("read committed"));
            for (int round = 0; round < 2; round++) {
                assertThat(spring.<String>execute(status -> jdbc.queryForObject(show, String.class)))
                        .isEqualTo("serializable");
            }
            try (Connection connection = pool.getConnection()) {
                assertThat(connection.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_READ_COMMITTED);
            }
        }
    }

    @Test
    void aServerThatRefusesTheResetGetsAPlainerOne() throws Exception {
        try (Postgres.Database strict = Postgres.newDatabase()) {
            strict.execute("CREATE USER modest", "REVOKE SELECT ON pg_prepared_statements FROM PUBLIC");
            try (var subject =
                    new Subject(Target.at(Dialect.POSTGRES, strict.url(), "modest", ""), Binding.SESSION, "")) {
                for (int round = 0; round < 2; round++) {
                    execute(subject.source, "PREPARE p AS SELECT 1", setVariable("ann"), "SELECT 1");
                    assertThat(text(subject.source, readVariable())).isEmpty();
                }
                assertThat(text(subject.source, "SHOW application_name")).isEqualTo("PostgreSQL JDBC Driver");
                assertThat(subject.logins).hasValue(1);
            }
        }
    }

    @Test
    void aFleetsConnectionKeepsItsSlotThroughAReset() throws Exception {
        try (Subject subject = subject(Binding.TRANSACTION, "fleetName=clean; fleetBudget=2")) {
            String own = "SELECT concat(classid, ' ', objid, ' ', current_setting('tcp_keepalives_idle'))"
                    + " FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()";
            List<String> slot;
            try (Connection connection = subject.source.getConnection()) {
                slot = column(connection, own);
                execute(connection, lock("9"), "SELECT set_tenant('ann')", "SELECT 1");
            }
            try (Connection connection = subject.source.getConnection()) {
                assertThat(column(connection, own)).hasSize(1).isEqualTo(slot);
            }
            assertThat(subject.logins).hasValue(1);
        }
    }

    @Test
    void aWrapperThatSplitsReadsFromWritesDoesNotReplayAnEarlierLoansSchema() throws Exception {
        try (Postgres writer = Postgres.start();
                Postgres reader = Postgres.start()) {
            List.of(writer, reader).forEach(server -> server.database().execute("CREATE SCHEMA other"));
            String url =
                    "jdbc:aws-wrapper:postgresql://127.0.0.1:%d,127.0.0.1:%d/postgres?wrapperDialect=pg&wrapperPlugins=readWriteSplitting&singleWriterConnectionString=true"
                            .formatted(writer.port(), reader.port());
            try (PooledDataSource pool = TestPools.onPostgres(url, 1)) {
                for (boolean onReader : new boolean[] {false, false, true, true}) {
                    try (Connection connection = pool.getConnection()) {
                        connection.setReadOnly(onReader);
                        connection.setSchema("other");
                        execute(connection, "SELECT 1");
                    }
                    try (Connection connection = pool.getConnection()) {
                        connection.setReadOnly(true);
                        assertThat(text(connection, "SELECT current_schema || inet_server_port()"))
                                .isEqualTo("public" + reader.port());
                    }
                }
            }
        }
    }

    @Test
    void rowsOfMetaDataThatTheBorrowerDroppedAreNotKept() throws Exception {
        try (Subject subject = subject(Binding.SESSION, "");
                Connection connection = subject.source.getConnection()) {
            var rows = new WeakReference<>(
                    connection.getMetaData().getSchemas().unwrap(org.postgresql.jdbc.PgResultSet.class));
            await().until(() -> {
                System.gc();
                return rows.refersTo(null);
            });
        }
    }
}

package io.fairpool.servers;

import static io.fairpool.servers.Sql.assertFails;
import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.api.Pooling;
import io.fairpool.api.Sizing;
import io.fairpool.api.Tenant;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.Relay;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

class TenantsOnPostgresTest {
    private static final String WHO = "SELECT current_user || '/' || coalesce(current_schema(), '') || '/'"
            + " || coalesce(current_setting('app.tenant', true), '')";
    private static final String PLAIN = "postgres/public/";
    private static final Tenant A = tenant(0);
    private static final String AS_A = "tenant0/s0/0";

    private static Postgres.Database database;
    private static Daemon proxy;
    private static Path folder;

    private static Tenant tenant(int number) {
        return Tenant.named("t" + number)
                .withRole("tenant" + number)
                .withSchema("s" + number)
                .withSetting("app.tenant", "" + number);
    }

    @BeforeAll
    static void start(@TempDir Path temporary) {
        folder = temporary;
        database = Postgres.newDatabase();
        database.execute(
                "CREATE TABLE shared (tenant text)",
                "ALTER TABLE shared ENABLE ROW LEVEL SECURITY",
                "CREATE POLICY own ON shared USING (tenant = current_setting('app.tenant', true))",
                "CREATE TABLE keyed (id int PRIMARY KEY)",
                "GRANT ALL ON shared, keyed TO PUBLIC",
                "CREATE PROCEDURE commits() LANGUAGE plpgsql AS 'BEGIN COMMIT; END'");
        for (int i = 0; i < 4; i++) {
            database.createUser("tenant" + i, "password" + i);
            database.execute("""
                    CREATE SCHEMA s# AUTHORIZATION tenant#; INSERT INTO shared VALUES ('#');
                    CREATE TABLE s#.own AS SELECT '#'::%s AS tenant; GRANT ALL ON s#.own TO tenant#;
                    CREATE TYPE s#.mood AS ENUM ('glad')
                    """.formatted(i == 1 ? "int" : "text").replace("#", "" + i));
        }
    }

    @AfterAll
    static void stop() {
        if (proxy != null) {
            proxy.close();
        }
        database.close();
    }

    /** Behind the proxy all clients share two of the server's sessions. */
    private static PooledDataSource pool(boolean proxied, int maxSize) throws IOException {
        if (!proxied) {
            return TestPools.on(database, maxSize);
        }
        if (proxy == null) {
            proxy = Daemon.pgBouncer(folder, database.port(), "pool_mode = transaction", "default_pool_size = 2");
        }
        PooledDataSource pool = TestPools.onPostgres(database.urlAt(proxy.port()) + "?prepareThreshold=0", maxSize);
        pool.setPassword(Daemon.PASSWORD);
        return pool;
    }

    @ParameterizedTest
    @CsvSource({"false,SESSION", "false,TRANSACTION", "true,SESSION", "true,TRANSACTION"})
    void theValuesHoldThroughEveryKindOfTransactionAndEndWithTheLoan(boolean proxied, Pooling pooling)
            throws Exception {
        try (PooledDataSource pool = pool(proxied, 1)) {
            pool.setPooling(pooling);
            text(pool.forTenant(tenant(1)), WHO);
            try (Connection connection = pool.forTenant(A).getConnection()) {
                connection.setAutoCommit(false);
                execute(connection, "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE");
                assertThat(text(connection, WHO)).isEqualTo(AS_A);
                connection.rollback();
                assertThat(text(connection, WHO)).isEqualTo(AS_A);
                assertFails("22012", () -> text(connection, "SELECT 1 / 0"));
                execute(connection, "ROLLBACK AND CHAIN");
                assertThat(text(connection, WHO)).isEqualTo(AS_A);
                execute(connection, "COMMIT AND CHAIN");
                assertThat(text(connection, WHO)).isEqualTo(AS_A);
                connection.setAutoCommit(true);
                assertThat(text(connection, WHO)).isEqualTo(AS_A);
                assertThat(connection.getSchema()).isEqualTo("s0");
                execute(connection, "BEGIN");
                assertThat(text(connection, WHO)).isEqualTo(AS_A);
                execute(connection, "ROLLBACK", "DO 'BEGIN ASSERT current_user = ''tenant0''; END'");
                assertThat(text(connection, WHO)).isEqualTo(AS_A);
            }
            assertThat(text(pool, WHO)).isEqualTo(PLAIN);
            text(pool.forTenant(A), WHO);
            assertThat(text(pool.forTenant(Tenant.named("b").withSchema("s1")), WHO))
                    .isEqualTo("postgres/s1/");
            assertThat(text(pool.forTenant(Tenant.named("bare")), WHO)).isEqualTo(PLAIN);
            text(pool.forTenant(A), WHO);
            try (Connection plain = pool.getConnectionAsync().get()) {
                assertThat(text(plain, WHO)).isEqualTo(PLAIN);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void valuesStayText(boolean proxied) throws Exception {
        String odd = "x'\"; RESET ROLE; -- \\ {fn now()} ? $1 é, public";
        database.execute(database.text("SELECT format('CREATE SCHEMA IF NOT EXISTS %I', ?)", odd));
        try (PooledDataSource pool = pool(proxied, 1)) {
            Tenant tenant = Tenant.named(odd).withSchema(odd).withSetting("app.tenant", odd);
            assertThat(text(pool.forTenant(tenant), WHO)).isEqualTo("postgres/" + odd + "/" + odd);
            Tenant withTwo = Tenant.named("two").withSetting("search_path", "s0, public");
            assertThat(text(pool.forTenant(withTwo), "SELECT current_schemas(false)"))
                    .isEqualTo("{s0,public}");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTenantThatCannotBeAppliedGetsAnErrorAndCostsNoConnection(boolean proxied) throws Exception {
        try (PooledDataSource pool = pool(proxied, 1)) {
            pool.setAutoCommit(false);
            text(pool.forTenant(A), WHO);
            int backends = database.number(
                    "SELECT max(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND application_name <> 'test-admin'");
            assertFails("22023", () -> text(pool.forTenant(tenant(1).withRole("nobody")), WHO));
            assertFails("42704", () -> text(pool.forTenant(tenant(1).withSetting("no_such", "1")), WHO));
            for (Tenant refused : List.of(
                    A.withRole("none"),
                    A.withSchema("$user"),
                    A.withSchema("s".repeat(64)),
                    A.withSetting("ROLE", "x"))) {
                assertFails("0A000", () -> pool.forTenant(refused).getConnection());
            }
            assertThat(text(pool, WHO)).isEqualTo(PLAIN);
            assertThat(database.number("SELECT count(*) FROM pg_stat_activity WHERE pid = ?", backends))
                    .isOne();
        }
    }

    @Test
    void behindAProxyWorkThatCannotBeCoveredIsRefused() throws Exception {
        try (PooledDataSource pool = pool(true, 2);
                Connection connection = pool.forTenant(A).getConnection()) {
            assertFails("0A000", () -> execute(connection, "COMMIT; SELECT * FROM public.shared"));
            assertFails("0A000", () -> connection.unwrap(PGConnection.class));
            assertFails("2D000", () -> execute(connection, "CALL public.commits()"));

            execute(connection, "SELECT 1; SELECT 2");
            assertThat(text(connection, WHO)).isEqualTo(AS_A);
            assertThat(text(pool, WHO)).as("another client, during the loan").isEqualTo(PLAIN);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"commit()", "rollback()", "COMMIT"})
    void behindAProxyATransactionThatBeginsUnseenIsCoveredToo(String end) throws Exception {
        try (PooledDataSource pool = pool(true, 1);
                Connection connection = pool.forTenant(A).getConnection()) {
            connection.setAutoCommit(false);
            Statement driversOwn = connection
                    .createArrayOf("int4", new Integer[] {1})
                    .getResultSet()
                    .getStatement();
            text(connection, WHO);
            switch (end) {
                case "commit()" -> connection.commit();
                case "rollback()" -> connection.rollback();
                default -> execute(connection, end);
            }

            driversOwn.execute("SELECT 1");

            assertThat(text(connection, WHO)).isEqualTo(AS_A);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theDriversSearchForATablesKeyBeginsATransactionLikeAnyOther(boolean proxied) throws Exception {
        try (PooledDataSource pool = pool(proxied, 1);
                Connection connection = pool.forTenant(A).getConnection()) {
            connection.setAutoCommit(false);
            connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            ResultSet rows = connection
                    .createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_UPDATABLE)
                    .executeQuery("SELECT id FROM public.keyed");
            connection.commit();

            rows.moveToInsertRow();

            assertThat(text(connection, "SHOW transaction_isolation")).isEqualTo("serializable");
            assertThat(text(connection, WHO)).isEqualTo(AS_A);
        }
    }

    @Test
    void behindAProxyAStreamBecomesALargeObjectOfTheTenants() throws Exception {
        try (PooledDataSource pool = pool(true, 1);
                Connection connection = pool.forTenant(A).getConnection();
                PreparedStatement owner = connection.prepareStatement(
                        "SELECT lomowner::regrole || '/' || current_user FROM pg_largeobject_metadata WHERE oid = ?")) {
            connection.setAutoCommit(false);
            for (int i = 0; i < 2; i++) {
                owner.setObject(1, new ByteArrayInputStream(new byte[1]), Types.BLOB);
                ResultSet rows = owner.executeQuery();
                assertThat(rows.next()).isTrue();
                assertThat(rows.getString(1)).isEqualTo("tenant0/tenant0");
                connection.commit();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTypesNameMeansTheTypeInTheTenantsSchema(boolean proxied) throws Exception {
        try (PooledDataSource pool = pool(proxied, 1)) {
            for (int i : List.of(0, 1, 0)) {
                try (Connection connection = pool.forTenant(tenant(i)).getConnection();
                        PreparedStatement query = connection.prepareStatement("SELECT 'glad'::mood = ANY (?)")) {
                    query.setArray(1, connection.createArrayOf("mood", new String[] {"glad"}));
                    assertThat(query.execute()).isTrue();
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void setSchemaLastsForItsLoanAndNullMeansTheTenants(boolean proxied) throws Exception {
        try (PooledDataSource pool = pool(proxied, 1)) {
            pool.setSchema("s3");
            DataSource tenant = pool.forTenant(Tenant.named("a").withSchema("s0"));
            try (Connection connection = tenant.getConnection()) {
                assertThat(connection.getSchema()).isEqualTo("s0");
                connection.setSchema("s1");
                assertThat(text(connection, "SELECT * FROM own")).isEqualTo("1");
                connection.setSchema(null);
                assertThat(text(connection, "SELECT * FROM own")).isEqualTo("0");
                connection.setSchema("s2");
                text(connection, "SELECT 1");
            }
            assertThat(text(tenant, "SELECT * FROM own")).isEqualTo("0");
            assertThat(text(pool, "SELECT * FROM own")).isEqualTo("3");
        }
    }

    @Test
    void undoingATenantBringsBackWhatTheSetUpHadSet() throws Exception {
        try (PooledDataSource pool = pool(false, 1)) {
            pool.setInitSql("SET ROLE tenant3; SET app.tenant = 'nobody'; SET search_path = s3, public");
            for (String leftover : List.of("SELECT 1", "SET work_mem = '5MB'", "SELECT 1")) {
                execute(pool.forTenant(tenant(1)), "SELECT 1");
                execute(pool.forTenant(A), leftover);
                assertThat(text(pool, WHO + " || current_schemas(false)::text"))
                        .isEqualTo("tenant3/s3/nobody{s3,public}");
            }
        }
    }

    @Test
    void hooksRunAsTheTenantAndThePoolsOwnSqlAsThePool() throws Exception {
        List<String> seen = new CopyOnWriteArrayList<>();
        String onlyAsPool = "SELECT count(*) FROM pg_authid";
        for (boolean resets : List.of(false, true)) {
            try (PooledDataSource pool = pool(false, 1)) {
                pool.setOpenHook(connection -> seen.add("open"));
                pool.setBorrowHook(connection -> seen.add(text(connection, WHO)));
                pool.setReturnHook(connection -> seen.add(text(connection, WHO)));
                pool.setResetSql(resets ? onlyAsPool : null);
                pool.setValidationSql(onlyAsPool);
                pool.setValidateAfter(Duration.ZERO);

                String backend = text(pool.forTenant(A), "SELECT pg_backend_pid()");

                assertThat(text(pool, "SELECT pg_backend_pid()")).isEqualTo(backend);
                assertThat(seen).filteredOn(what -> !what.equals("open")).containsExactly(AS_A, AS_A, PLAIN, PLAIN);
                seen.clear();
            }
        }
    }

    /** The column's type differs between the schemas, which fails a plan that was kept. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theDriversCachedPlansFollowTheSchema(boolean byRole) throws Exception {
        database.execute(
                "CREATE SCHEMA IF NOT EXISTS tenant1 AUTHORIZATION tenant1",
                "CREATE OR REPLACE VIEW tenant1.own AS TABLE s1.own; GRANT ALL ON tenant1.own TO tenant1",
                "CREATE OR REPLACE VIEW public.own AS TABLE s0.own");
        Tenant tenant = byRole
                ? Tenant.named("a").withRole("tenant1")
                : Tenant.named("a").withSchema("s1");
        try (PooledDataSource pool = TestPools.onPostgres(database.url() + "?prepareThreshold=1", 1)) {
            pool.setAutoCommit(false);
            for (int i = 0; i < 6; i++) {
                try (Connection connection = (i % 2 == 0 ? pool : pool.forTenant(tenant)).getConnection();
                        PreparedStatement query = connection.prepareStatement("SELECT * FROM own");
                        ResultSet rows = query.executeQuery()) {
                    assertThat(rows.next()).isTrue();
                    assertThat(rows.getString(1)).isEqualTo("" + i % 2);
                }
            }
        }
    }

    @Test
    void aRowSecurityReadCostsThreeRoundTrips() throws Exception {
        try (Relay relay = new Relay(database.port());
                PooledDataSource pool = TestPools.onPostgres(database.urlAt(relay.port()), 1)) {
            pool.setValidateAfter(Duration.ofMinutes(1));
            pool.start();
            int before = relay.roundTrips();
            for (int i = 0; i < 12; i++) {
                try (Connection connection = pool.forTenant(tenant(i % 4)).getConnection()) {
                    connection.setAutoCommit(false);
                    assertThat(Sql.column(connection, "SELECT * FROM public.shared"))
                            .containsExactly("" + i % 4);
                    connection.commit();
                    connection.setAutoCommit(true);
                }
            }
            assertThat(relay.roundTrips() - before).isEqualTo(3 * 12);
        }
    }

    @Test
    void aFleetAndSizingServeTenantsBySession() throws Exception {
        try (PooledDataSource pool = pool(false, 2)) {
            pool.setFleetName("tenants");
            pool.setFleetBudget(4);
            pool.setSizing(Sizing.ADAPTIVE);
            execute(pool.forTenant(A), "SET work_mem = '5MB'");
            assertThat(text(pool.forTenant(A), WHO)).isEqualTo(AS_A);
            assertThat(text(pool, WHO)).isEqualTo(PLAIN);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLoginIsTheTenantsOwnWhateverTheUrlSays(Pooling pooling) throws Exception {
        try (PooledDataSource pool = TestPools.onPostgres(database.url() + "?user=tenant0&password=password0", 2)) {
            pool.setUsername(null);
            pool.setPooling(pooling);
            assertThat(text(pool, "SELECT session_user")).isEqualTo("tenant0");
            try (Connection connection = pool.getConnection("tenant1", "password1")) {
                assertThat(text(connection, "SELECT session_user")).isEqualTo("tenant1");
                assertFails("28P01", () -> pool.getConnection("tenant1", "password0"));
                assertThatThrownBy(() -> pool.getConnection("tenant0", "")).isInstanceOf(SQLException.class);

                // Under transaction pooling this handle outlives its login's pool.
                text(pool.forTenant(Tenant.named("x").withCredentials("tenant2", "password2")), WHO);
                text(pool.forTenant(Tenant.named("y").withCredentials("tenant3", "password3")), WHO);
                assertThat(text(connection, "SELECT session_user")).isEqualTo("tenant1");
            }
        }
    }

    @Test
    void thePoolsSchemaYieldsToOneInATenantsUrl() throws Exception {
        try (PooledDataSource pool = pool(false, 2)) {
            pool.setSchema("s3");
            Tenant withSchema = Tenant.named("a").withUrl(database.url() + "?currentSchema=s0");
            Tenant without = Tenant.named("b").withUrl(database.url() + "?ssl=false");

            assertThat(text(pool.forTenant(withSchema), "TABLE own")).isEqualTo("0");
            assertThat(text(pool.forTenant(without), "TABLE own")).isEqualTo("3");
        }
    }

    @Test
    void aDroppedDatabaseFailsOnlyItsOwnTenant() throws Exception {
        try (PooledDataSource pool = pool(false, 2)) {
            pool.setAcquireTimeout(Duration.ofMillis(300));
            pool.setValidateAfter(Duration.ZERO);
            DataSource dropped;
            try (Postgres.Database own = Postgres.newDatabase()) {
                dropped = pool.forTenant(Tenant.named("own").withUrl(own.url()));
                assertThat(text(dropped, "SELECT current_database()")).isEqualTo(own.name());
            }
            assertThatThrownBy(dropped::getConnection).hasMessageContaining("does not exist");
            pool.setAcquireTimeout(Duration.ofSeconds(30));
            assertThat(Sql.askAll(pool, WHO)).containsOnly(PLAIN);
        }
    }

    @ParameterizedTest
    @CsvSource({"false,SESSION", "false,TRANSACTION", "true,SESSION", "true,TRANSACTION"})
    void everyRowReadIsTheReadersOwn(boolean proxied, Pooling pooling) throws Exception {
        List<Isolation.Reader> readers = new ArrayList<>();
        String both =
                "SELECT tenant::text FROM own UNION SELECT tenant FROM public.shared UNION SELECT right(current_user, 1)";
        readers.add(new Isolation.Reader(null, WHO, PLAIN));
        for (int i = 0; i < 4; i++) {
            readers.add(new Isolation.Reader(tenant(i), both, "" + i));
        }
        readers.add(new Isolation.Reader(Tenant.named("schema").withSchema("s2").withMaxSize(1), WHO, "postgres/s2/"));
        if (!proxied) {
            readers.add(new Isolation.Reader(tenant(3).withCredentials("tenant3", "password3"), both, "3"));
        }
        try (PooledDataSource pool = pool(proxied, 3)) {
            pool.setPooling(pooling);
            Isolation.check(
                    pool,
                    readers,
                    proxied ? "SELECT 1" : "SET work_mem = '5MB'",
                    () -> database.column("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                            + " WHERE datname = current_database() AND application_name <> 'test-admin' LIMIT 1"));
        }
    }
}

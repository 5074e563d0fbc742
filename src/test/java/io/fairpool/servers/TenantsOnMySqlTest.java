package io.fairpool.servers;

import static io.fairpool.servers.Sql.assertFails;
import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fairpool.PooledDataSource;
import io.fairpool.api.PinCause;
import io.fairpool.api.PoolListener;
import io.fairpool.api.Pooling;
import io.fairpool.api.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TenantsOnMySqlTest {
    private static final String WHO = "SELECT CONCAT_WS('/', DATABASE(), @app.tenant,"
            + " NULLIF(SUBSTRING_INDEX(REPLACE(CURRENT_ROLE(), '`', ''), '@', 1), 'NONE'))";
    private static final Set<MySql> READY = EnumSet.noneOf(MySql.class);

    private static Tenant tenant(int number) {
        return Tenant.named("t" + number)
                .withRole("role" + number)
                .withSchema("tenant" + number)
                .withSetting("app.tenant", "" + number);
    }

    /** Its user reaches a tenant's database only through that tenant's role. */
    private static PooledDataSource pool(MySql server, String driver, String parameters, int maxSize)
            throws SQLException {
        if (READY.add(server)) {
            server.execute(
                    "CREATE DATABASE tenants",
                    "CREATE USER hosting@'127.0.0.1' IDENTIFIED BY 'hosting-secret'",
                    "GRANT ALL ON tenants.* TO hosting@'127.0.0.1'");
            for (int i = 0; i < 3; i++) {
                server.execute(
                        ("CREATE DATABASE tenant#;CREATE TABLE tenant#.own AS SELECT '#' AS tenant;CREATE ROLE role#;"
                                        + "GRANT ALL ON tenant#.* TO role#;GRANT role# TO hosting@'127.0.0.1'")
                                .replace("#", "" + i)
                                .split(";"));
            }
        }
        PooledDataSource pool = new PooledDataSource();
        pool.setUrl(server.url(driver, "tenants") + parameters);
        pool.setUsername("hosting");
        pool.setPassword("hosting-secret");
        pool.setMaxSize(maxSize);
        return pool;
    }

    @ParameterizedTest
    @CsvSource({
        "MARIADB,mariadb,''",
        "MARIADB,mariadb,&useCatalogTerm=SCHEMA",
        "MARIADB,mysql,''",
        "MYSQL,mysql,&useLocalSessionState=true",
        "MYSQL,mysql,&databaseTerm=SCHEMA",
        "MYSQL,mysql,&trackSessionState=false"
    })
    void theValuesHoldForTheirLoanAndForNoOther(MySql server, String driver, String parameters) throws SQLException {
        try (PooledDataSource pool = pool(server, driver, parameters, 1)) {
            String id = text(pool, "SELECT CONNECTION_ID()");
            for (String leftover : List.of("DO 1", "SET @other = 1", "USE tenants", "DO 1")) {
                try (Connection connection = pool.forTenant(tenant(0)).getConnection()) {
                    connection.setAutoCommit(false);
                    assertThat(text(connection, "SELECT * FROM own")).isEqualTo("0");
                    connection.rollback();
                    assertThat(text(connection, WHO)).isEqualTo("tenant0/0/role0");
                    execute(connection, leftover);
                }
                assertThat(text(pool.forTenant(tenant(0)), WHO)).isEqualTo("tenant0/0/role0");
            }
            assertThat(text(pool.forTenant(tenant(1)), WHO)).isEqualTo("tenant1/1/role1");
            assertThat(text(pool, WHO)).isEqualTo("tenants");
            assertThatThrownBy(() -> text(pool, "SELECT * FROM tenant1.own")).hasMessageContaining("denied");

            String odd = "x'\\\"; {fn now()} ? é";
            assertThat(text(pool.forTenant(Tenant.named("odd").withSetting("app.tenant", odd)), "SELECT @app.tenant"))
                    .isEqualTo(odd);
            for (Tenant bad : List.of(
                    tenant(1).withSchema("tenant2"),
                    tenant(1).withRole("nobody"),
                    tenant(1).withSchema("`tenant1`"))) {
                assertThatThrownBy(pool.forTenant(bad)::getConnection).isInstanceOf(SQLException.class);
                assertThat(text(pool, WHO)).isEqualTo("tenants");
            }
            assertThat(text(pool, "SELECT CONNECTION_ID()")).isEqualTo(id);
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB,mariadb", "MYSQL,mysql"})
    void theServersReportOfATenantsValuesIsNotTakenForTheBorrowers(MySql server, String driver) throws SQLException {
        try (PooledDataSource pool = pool(server, driver, "", 1)) {
            List<PinCause> causes = new CopyOnWriteArrayList<>();
            pool.setPooling(Pooling.TRANSACTION);
            pool.addListener(new PoolListener() {
                @Override
                public void onPin(PinCause cause) {
                    causes.add(cause);
                }
            });
            try (Connection one = pool.forTenant(tenant(0)).getConnection();
                    Connection other = pool.forTenant(tenant(1)).getConnection()) {
                for (int i = 0; i < 4; i++) {
                    assertThat(text(i % 2 == 0 ? one : other, "SELECT * FROM own"))
                            .isEqualTo("" + i % 2);
                    assertThat(causes).isEmpty();
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB,mariadb", "MYSQL,mysql"})
    void undoingATenantBringsBackWhatTheSetUpHadSet(MySql server, String driver) throws SQLException {
        try (PooledDataSource pool = pool(server, driver, "", 1)) {
            pool.setInitSql("SET @app.tenant = 'nobody'");
            for (String leftover : List.of("SELECT 1", "SET @other = 1", "SELECT 1")) {
                assertThat(text(pool.forTenant(tenant(1)), WHO)).isEqualTo("tenant1/1/role1");
                execute(pool.forTenant(tenant(0)), leftover);
                assertThat(text(pool, WHO)).isEqualTo("tenants/nobody");
            }
        }
    }

    @Test
    void thePoolsSchemaDoesNotReplaceTheDatabaseInATenantsUrl() throws SQLException {
        try (PooledDataSource pool = pool(MySql.MARIADB, "mariadb", "&useCatalogTerm=SCHEMA", 1)) {
            pool.setSchema("tenants");
            Tenant tenant = Tenant.named("a")
                    .withUrl(MySql.MARIADB.url("mariadb", "tenant1") + "&useCatalogTerm=SCHEMA")
                    .withCredentials("root", "");
            assertThat(text(pool.forTenant(tenant), "SELECT DATABASE()")).isEqualTo("tenant1");
        }
    }

    @Test
    void aSchemaNeedsADatabaseToGoBackTo() throws SQLException {
        try (PooledDataSource pool = pool(MySql.MARIADB, "mariadb", "", 1)) {
            pool.setUrl(MySql.MARIADB.url("mariadb", ""));
            assertFails("0A000", pool.forTenant(tenant(0))::getConnection);
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB,mariadb,TRANSACTION", "MYSQL,mysql,SESSION"})
    void everyRowReadIsTheReadersOwn(MySql server, String driver, Pooling pooling) throws Exception {
        try (PooledDataSource pool = pool(server, driver, "&useServerPrepStmts=true&cachePrepStmts=true", 3)) {
            pool.setPooling(pooling);
            String own = "SELECT tenant FROM own";
            Isolation.check(
                    pool,
                    List.of(
                            new Isolation.Reader(null, WHO, "tenants"),
                            new Isolation.Reader(tenant(0), own, "0"),
                            new Isolation.Reader(tenant(1), own, "1"),
                            new Isolation.Reader(tenant(2), WHO, "tenant2/2/role2"),
                            new Isolation.Reader(
                                    Tenant.named("root")
                                            .withCredentials("root", "")
                                            .withSchema("tenant2"),
                                    own,
                                    "2")),
                    "SET @other = 1",
                    () -> {
                        for (String id : server.column(
                                "SELECT id FROM information_schema.processlist WHERE user = 'hosting' LIMIT 1")) {
                            try {
                                server.execute("KILL " + id);
                            } catch (SQLException goneAlready) {
                                // Another thread was quicker.
                            }
                        }
                        return null;
                    });
        }
    }
}

package io.fairpool.internal.fleet;

import static io.fairpool.internal.fleet.Fleets.ask;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fairpool.servers.Daemon;
import io.fairpool.testing.Postgres;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a fleet could not keep its cap, the start fails and says why. */
class FleetRefusalTest extends FleetFixture {
    private void assertRefused(String url, String reason, String... settings) {
        assertThatThrownBy(fleets.pool("a", url, 2, settings)::start)
                .isInstanceOf(SQLNonTransientConnectionException.class)
                .hasMessageContaining("fleetName cannot be used here")
                .hasMessageContaining(reason);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "resetSql=DISCARD ALL",
                "resetSql=reset all;discard\n\tAll;",
                "resetSql=DISCARD /* really */ ALL",
                "resetSql=DO $$ BEGIN PERFORM pg_catalog.pg_advisory_unlock_all(); END $$",
                "resetSql=SELECT '--', pg_advisory_unlock_all()",
                "initSql=DISCARD ALL",
                "validationSql=SELECT pg_advisory_unlock_all()"
            })
    void sqlThatWouldDropTheSlotLock(String setting) {
        assertThatIllegalArgumentException()
                .isThrownBy(fleets.pool("a", database.url(), 2, setting)::start)
                .withMessageContaining(setting.split("=", 2)[0] + " cannot contain")
                .withMessageContaining("drops the advisory lock");
    }

    @Test
    void butNotSqlThatOnlyMentionsItInAComment() throws SQLException {
        assertThat(ask(fleets.pool("a", database.url(), 2, "resetSql=DISCARD TEMP -- not DISCARD ALL"), "SELECT 1"))
                .isEqualTo("1");
    }

    @Test
    void aUrlThatSpreadsConnectionsOverServers() throws SQLException {
        String host = "127.0.0.1:" + database.port();
        String url = "jdbc:postgresql://" + host + "," + host + "/" + database.name();

        assertThatIllegalArgumentException()
                .isThrownBy(fleets.pool("a", url + "?loadBalanceHosts=true", 2)::start)
                .withMessageContaining("loadBalanceHosts");
        assertThatIllegalArgumentException()
                .isThrownBy(fleets.pool("b", url, 2, "driver.loadBalanceHosts=TRUE")::start)
                .withMessageContaining("loadBalanceHosts");
        fleets.pool("c", url + "?loadBalanceHosts=true&targetServerType=primary", 2)
                .start();
    }

    @ParameterizedTest
    @ValueSource(strings = {"session", "transaction"})
    void pgBouncer(String mode, @TempDir Path folder) throws Exception {
        assertRefusedThrough(
                Daemon.pgBouncer(folder, database.port(), "pool_mode = " + mode), "a proxy such as PgBouncer");
    }

    @Test
    void pgpool(@TempDir Path folder) throws Exception {
        assertRefusedThrough(Daemon.pgpool(folder, database.port(), 4), "Pgpool-II");
    }

    private void assertRefusedThrough(Daemon proxy, String reason) {
        String url = database.urlAt(proxy.port());
        try {
            await().ignoreExceptionsInstanceOf(SQLException.class).until(() -> {
                try (Connection connection = DriverManager.getConnection(url, Postgres.USER, Daemon.PASSWORD)) {
                    return connection.isValid(10);
                }
            });

            assertRefused(url, reason, "password=" + Daemon.PASSWORD);
            assertThat(database.number("SELECT count(*) " + ControlConnection.FLEET_LOCKS))
                    .isZero();
        } finally {
            fleets.close(); // Pgpool-II waits for its clients.
            proxy.close();
        }
    }

    @Test
    void anotherDatabaseProduct() {
        assertRefused("jdbc:h2:mem:fleet", "needs PostgreSQL 14 or later, and the server is H2");
    }

    @Test
    void aServerThatSaysItIsYugabyteDb() {
        database.execute("CREATE FUNCTION version() RETURNS text RETURN 'PostgreSQL 15.12-YB-2025.1.0.0-b0'");

        assertRefused(database.url(), "15.12-YB-2025", "driver.currentSchema=public,pg_catalog");
        await().until(() -> database.backends() == 0);
    }

    @Test
    void aDriverThatCannotTellAProxyFromAServer() {
        assertRefused(database.url().replace("postgresql", "yugabytedb"), "only the org.postgresql driver");
    }

    @Test
    void keysThatAnotherProgramHolds() throws SQLException {
        try (Connection other = database.connect()) {
            ask(other, "SELECT pg_advisory_lock(" + LockLayout.of("shop").base() + ", " + (1 << 24 | 2) + ")");

            assertRefused(database.url(), "Another program holds it");
        }
    }

    @Test
    void aRoleThatMayNotReadTheLocks() {
        String role = "fleet_" + database.name();
        database.execute("CREATE USER " + role, "REVOKE SELECT ON pg_locks FROM PUBLIC");

        assertThatThrownBy(fleets.pool("a", database.url(), 2, "username=" + role)::start)
                .hasMessageContaining("permission denied for view pg_locks");
    }
}

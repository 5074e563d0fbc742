package io.fairpool.internal.fleet;

import static io.fairpool.TestPools.borrow;
import static io.fairpool.internal.fleet.Fleets.ask;
import static io.fairpool.internal.fleet.Fleets.locks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.codahale.metrics.MetricRegistry;
import io.fairpool.PooledDataSource;
import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.FleetSnapshot;
import io.fairpool.testing.Logs;
import io.fairpool.testing.Postgres;
import java.io.ByteArrayOutputStream;
import java.io.ObjectOutputStream;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What an operator can set and see of a fleet, on a real server. */
class FleetOperationsTest extends FleetFixture {
    private static Throwable timeoutOf(PooledDataSource pool) {
        return catchThrowableOfType(AcquireTimeoutException.class, () -> pool.getConnection(Duration.ofMillis(300)));
    }

    private static List<String> names(PooledDataSource pool) {
        return pool.snapshot().fleet().stream()
                .flatMap(fleet -> fleet.members().stream())
                .map(FleetSnapshot.Member::name)
                .toList();
    }

    @Test
    void theReserveLetsPoolsStartAndServeBesideALeak() throws SQLException {
        var leaking = pool("leaking", 6, "fleetReserve=2");
        borrow(leaking, 4);
        assertThat(timeoutOf(leaking)).hasMessageContaining("fleetReserve keeps 2");

        var first = pool("first", 6, "fleetReserve=2");
        var second = pool("second", 6);
        assertThat(ask(first, "SELECT 1")).isEqualTo("1");
        assertThat(ask(second, "SELECT 2")).isEqualTo("2");

        first.close();
        assertThat(ask(pool("repaired", 6), "SELECT 3")).isEqualTo("3");
        assertThat(leaking.snapshot().total()).isEqualTo(4);
    }

    @Test
    void aPoolThatCannotStartNamesTheHolder() throws Exception {
        borrow(pool("leaking", 3), 3);
        var healthy = pool("healthy", 3, "acquireTimeout=500ms", "openTimeout=2s");

        var timeout = catchThrowableOfType(AcquireTimeoutException.class, healthy::start);

        assertThat(timeout.reason()).isEqualTo(AcquireTimeoutException.Reason.NO_FLEET_SHARE);
        assertThat(timeout.getMessage()).contains("Slots held: 3 by leaking (postgres at 127.0.0.1, pid ");
        try (var out = new ObjectOutputStream(new ByteArrayOutputStream())) {
            out.writeObject(timeout);
        }
    }

    @Test
    void theLogTheTimeoutAndTheGaugesSayWhoseBudgetIsInForce() throws SQLException {
        var metrics = new MetricRegistry();
        var right = pool("right", 20);
        var typo = pool("typo", 2);
        right.setMetricRegistry(metrics);
        typo.setMetricRegistry(metrics);
        try (var logs = new Logs()) {
            borrow(right, 1);
            typo.start();
            logs.awaitWarning("All follow the smallest, 2, which is that of typo (");
        }

        assertThat(timeoutOf(right)).hasMessageContaining("That is the fleetBudget of typo (");
        await().untilAsserted(() -> assertThat(List.of("right.budget", "right.lowest", "typo.lowest"))
                .map(name -> gauge(metrics, name))
                .containsExactly(2, 0, 1));
        typo.close();
        await().until(() -> gauge(metrics, "right.budget").equals(20));
        assertThat(right.snapshot().fleet().orElseThrow().budgetSetBy()).isEmpty();
    }

    private static Object gauge(MetricRegistry metrics, String poolAndName) {
        String[] parts = poolAndName.split("\\.", 2);
        return metrics.getGauges((name, metric) -> name.contains(parts[0]) && name.endsWith("fleet." + parts[1]))
                .values()
                .iterator()
                .next()
                .getValue();
    }

    @Test
    void aPoolsNameStaysTextAndJoinsItsApplicationsName() throws SQLException {
        var odd = pool("it's; --é", 4, "driver.ApplicationName=billing");
        odd.start();

        await().untilAsserted(
                        () -> assertThat(names(odd)).singleElement().asString().startsWith("it's; --? of billing ("));
        assertThat(ask(odd, "SHOW application_name")).isEqualTo("billing");
    }

    @Test
    void slotsWhosePoolHasNoControlConnectionAreNamedToo() throws SQLException {
        try (var stray = database.connect()) {
            ask(stray, "SELECT set_config('application_name', 'frozen', false)");
            ask(stray, "SELECT pg_advisory_lock(" + (LockLayout.of("shop").base() + LockLayout.SLOT) + ", 0)");
            var pool = pool("a", 4);
            pool.start();

            await().until(() -> pool.snapshot().fleet().isPresent());
            await().untilAsserted(() -> assertThat(
                            pool.snapshot().fleet().orElseThrow().toString())
                    .contains("1 by frozen (postgres at 127.0.0.1, no control connection)"));
        }
    }

    @Test
    void theFleetWorksWithoutNamesIfTheServerHidesThem() throws SQLException {
        Backends.withRole(database).close();
        database.execute("REVOKE SELECT ON pg_stat_activity FROM PUBLIC");
        var pool = pool("a", 4, "username=" + Backends.ROLE);

        borrow(pool, 4);

        assertThat(names(pool)).singleElement().asString().startsWith("a pool (pid ");
    }

    @Test
    void oneNameOverSeveralDatabasesIsWarnedOfOnce() throws SQLException {
        try (var logs = new Logs();
                var other = Postgres.newDatabase();
                var more = new Fleets()) {
            var first = pool("first", 4);
            borrow(first, 2);
            borrow(pool("second", 4), 1);
            database.column("SELECT pg_terminate_backend(pid, 10000) FROM " + locks(LockLayout.MEMBER));
            await().until(() -> logs.messages().stream()
                            .filter(line -> line.contains("is back in"))
                            .count()
                    == 2);
            assertThat(logs.text()).doesNotContain("spans several databases");

            more.pool("third", other.url(), 4).start();
            logs.awaitWarning("spans several databases");
            borrow(more.pool("fourth", other.url(), 4), 2);

            assertThat(logs.warnings())
                    .filteredOn(warning -> warning.contains("spans several databases"))
                    .singleElement()
                    .asString()
                    .contains(database.name(), other.name());
        }
    }

    @Test
    void aReserveAsLargeAsTheBudgetIsRefused() {
        assertThatThrownBy(() -> pool("a", 4, "fleetReserve=4").start())
                .hasMessageContaining("fleetReserve (4) is part of fleetBudget (4)");
    }
}

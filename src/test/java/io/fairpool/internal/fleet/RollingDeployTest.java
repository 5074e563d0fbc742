package io.fairpool.internal.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.fairpool.api.FleetSnapshot;
import io.fairpool.internal.fleet.Jvm.Pool;
import io.fairpool.testing.Postgres;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Pools of this build and of the released jar, {@code -Dfairpool.releasedJar}, in one fleet on a real server. */
class RollingDeployTest {
    private static final int BUDGET = 12;
    private static final int BUSY = 16;

    private static Jvm released;
    private static Jvm current;

    private final Postgres.Database database = Postgres.newDatabase();
    private final Backends backends = Backends.withRole(database);

    @BeforeAll
    static void startJvms() {
        String jar = System.getProperty("fairpool.releasedJar", "");
        assumeTrue(!jar.isEmpty(), "fairpool.releasedJar is not set");
        assertThat(Path.of(jar)).as("fairpool.releasedJar").isRegularFile();
        released = Jvm.running(Path.of(jar));
        current = new Jvm();
    }

    @AfterEach
    void closePools() {
        released.closePools();
        current.closePools();
        backends.close();
        database.close();
    }

    @AfterAll
    static void killJvms() {
        if (released != null) {
            released.close();
            current.close();
        }
    }

    private void awaitSplit(List<Integer> split, Pool... pools) {
        await().untilAsserted(() -> assertThat(backends.pooled(pools)).isEqualTo(split));
    }

    private void stop(Pool pool) {
        await().until(() -> pool.served() > 0);
        assertThat(pool.failed()).isZero();
        pool.close();
        awaitSplit(List.of(-1), pool);
    }

    @Test
    void theOtherJvmReallyRunsTheRelease() {
        assertThat(released.runsFromJar()).isTrue();
        assertThat(current.runsFromJar()).isFalse();
    }

    @Test
    void theBudgetIsSharedEvenlyThroughAnUpgradeAndARollback() {
        Pool old1 = released.open("old1", database.url(), BUDGET).load(BUSY);
        Pool old2 = released.open("old2", database.url(), BUDGET).load(BUSY);
        awaitSplit(List.of(6, 6), old1, old2);

        Pool new1 = current.open("new1", database.url(), BUDGET).load(BUSY);
        awaitSplit(List.of(4, 4, 4), old1, old2, new1);
        stop(old1);
        Pool new2 = current.open("new2", database.url(), BUDGET).load(BUSY);
        awaitSplit(List.of(4, 4, 4), old2, new1, new2);
        stop(old2);
        awaitSplit(List.of(6, 6), new1, new2);

        Pool back = released.open("back", database.url(), BUDGET).load(BUSY);
        awaitSplit(List.of(4, 4, 4), new1, new2, back);
        stop(new1);
        stop(new2);
        awaitSplit(List.of(BUDGET), back);

        assertThat(back.failed()).isZero();
        assertThat(backends.peak()).isEqualTo(BUDGET + 3);
    }

    @Test
    void eachHonoursTheOthersReserve() {
        Pool old =
                released.open("old", database.url(), BUDGET, "fleetReserve=2").load(BUSY);
        Pool without = current.open("without", database.url(), BUDGET).load(BUSY);
        awaitSplit(List.of(5, 5), old, without);

        Pool larger =
                current.open("larger", database.url(), BUDGET, "fleetReserve=6").load(BUSY);

        awaitSplit(List.of(2, 2, 2), old, without, larger);
    }

    @Test
    void eachFollowsTheOthersSmallerBudget() {
        Pool old = released.open("old", database.url(), BUDGET).load(BUSY);
        Pool lower = current.open("lower", database.url(), 4).load(BUSY);
        awaitSplit(List.of(2, 2), old, lower);
        stop(lower);

        Pool higher = current.open("higher", database.url(), 2 * BUDGET).load(BUSY);
        awaitSplit(List.of(6, 6), old, higher);
        assertThat(backends.peak()).isEqualTo(BUDGET + 2);
    }

    @Test
    void aReleasedPoolIsNamed() throws SQLException {
        released.open("old", database.url(), 4, "minSize=3");
        try (var fleets = new Fleets()) {
            var pool = fleets.pool("new", database.url(), BUDGET);
            pool.start();

            await().untilAsserted(() -> assertThat(pool.snapshot().fleet().flatMap(FleetSnapshot::budgetSetBy))
                    .hasValueSatisfying(old -> {
                        assertThat(old.name()).startsWith("old (fleet at 127.0.0.1, pid ");
                        assertThat(old.slots()).isEqualTo(3);
                    }));
        }
    }
}

package io.fairpool.internal.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.internal.fleet.Jvm.Pool;
import io.fairpool.testing.Postgres;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Pools in separate JVMs, judged by the server's count. */
class FleetAcrossJvmsTest {
    private static final int BUDGET = 12;
    private static final int BUSY = 16;

    private static Jvm first;
    private static Jvm second;
    private static Jvm third;

    private final Postgres.Database database = Postgres.newDatabase();
    private final Backends backends = Backends.withRole(database);

    @BeforeAll
    static void startJvms() {
        first = new Jvm();
        second = new Jvm();
        third = new Jvm();
    }

    @AfterEach
    void closePools() {
        Stream.of(first, second, third).forEach(Jvm::closePools);
        backends.close();
        database.close();
    }

    @AfterAll
    static void killJvms() {
        Stream.of(first, second, third).forEach(Jvm::close);
    }

    private static void awaitSplit(Backends backends, List<Integer> split, Pool... pools) {
        await().untilAsserted(() -> assertThat(backends.pooled(pools)).isEqualTo(split));
    }

    private static void awaitService(Pool... pools) {
        for (Pool pool : pools) {
            long served = pool.served();
            await().until(() -> pool.served() > served + 2 * BUSY);
        }
    }

    private static void assertNoConnects(Backends backends) {
        int before = backends.everSeen();
        await().during(Duration.ofMillis(1500)).until(() -> backends.everSeen() == before);
    }

    @Test
    void connectionsMoveToWhereTheDemandIsAndThenStay() {
        Pool a = first.open("a", database.url(), BUDGET);
        Pool b = second.open("b", database.url(), BUDGET);
        Pool c = third.open("c", database.url(), BUDGET, "minSize=2");

        a.load(BUSY);
        awaitSplit(backends, List.of(9, 1, 2), a, b, c);
        b.load(BUSY);
        awaitSplit(backends, List.of(5, 5, 2), a, b, c);
        assertNoConnects(backends);
        a.load(0);
        awaitSplit(backends, List.of(1, 9, 2), a, b, c);

        assertThat(backends.peak()).isEqualTo(BUDGET + 3);
        assertThat(List.of(a.failed(), b.failed())).containsOnly(0L);
    }

    @Test
    void theSlotsOfAKilledJvmReturnEvenFromTheMiddleOfLongQueries() {
        Pool survivor = first.open("survivor", database.url(), BUDGET).load(BUSY);
        awaitSplit(backends, List.of(BUDGET), survivor);
        Pool victim = third.open("victim", database.url(), BUDGET).load(BUSY, "SELECT pg_sleep(600)");
        await().until(() ->
                database.number("SELECT count(*) FROM pg_stat_activity WHERE query LIKE '%sleep(600)'") == 6);

        third.kill();
        third = new Jvm();

        awaitSplit(backends, List.of(BUDGET, -1), survivor, victim);
        assertThat(backends.peak()).isEqualTo(BUDGET + 2);
    }

    @Test
    void moreBusyPoolsThanSlotsTakeTurns() {
        var jvms = List.of(first, second, third);
        var pools = IntStream.range(0, 4)
                .mapToObj(i -> jvms.get(i % 3)
                        .open("pool" + i, database.url(), 2, "startTimeout=-1")
                        .load(2))
                .toList();

        for (int round = 0; round < 2; round++) {
            var before = pools.stream().map(Pool::served).toList();
            await().pollInterval(Duration.ofMillis(50))
                    .until(() ->
                            IntStream.range(0, 4).allMatch(i -> pools.get(i).served() > before.get(i)));
        }

        assertThat(backends.peak()).isEqualTo(2 + 4);
        assertThat(pools).map(Pool::failed).containsOnly(0L);
    }

    @Test
    void renewingConnectionsAllTheTimeStaysWithinTheCap() {
        Pool a = first.open("a", database.url(), 4, "maxLifetime=100ms").load(4);
        Pool b = second.open("b", database.url(), 4, "maxLifetime=100ms").load(4);

        await().until(() -> backends.everSeen() > 40);

        assertThat(backends.peak()).isEqualTo(4 + 2);
        assertThat(List.of(a.failed(), b.failed())).containsOnly(0L);
    }

    @Test
    void aLostControlConnectionIsReplacedAndBorrowersNoticeNothing() {
        Pool a = first.open("a", database.url(), BUDGET).load(BUSY);
        Pool b = second.open("b", database.url(), BUDGET).load(BUSY);
        awaitSplit(backends, List.of(6, 6), a, b);
        String controls = "SELECT pid FROM " + Fleets.locks(LockLayout.MEMBER);
        var killed = database.column(controls);
        int seen = backends.everSeen();

        database.column("SELECT pg_terminate_backend(pid) FROM (" + controls + ") controls");

        await().untilAsserted(
                        () -> assertThat(database.column(controls)).hasSize(2).doesNotContainAnyElementsOf(killed));
        awaitService(a, b);
        assertThat(backends.everSeen()).isEqualTo(seen + 2);
        b.load(0);
        awaitSplit(backends, List.of(11, 1), a, b);
        assertThat(backends.peak()).isEqualTo(BUDGET + 2);
        assertThat(List.of(a.failed(), b.failed())).containsOnly(0L);
    }

    @Test
    void theFleetFormsAgainAfterACrashAndAfterAFailover() {
        try (var primary = Postgres.start();
                var onPrimary = Backends.withRole(primary.database());
                var standby = primary.startStandby();
                var onStandby = new Backends(standby.database())) {
            String url = "jdbc:postgresql://127.0.0.1:" + primary.port() + ",127.0.0.1:" + standby.port()
                    + "/postgres?targetServerType=primary&hostRecheckSeconds=0";
            Pool a = first.open("a", url, BUDGET).load(BUSY);
            Pool b = second.open("b", url, BUDGET).load(BUSY);
            awaitSplit(onPrimary, List.of(6, 6), a, b);

            primary.crash();
            await().until(() -> onPrimary.total() == 0);
            primary.restart();
            awaitSplit(onPrimary, List.of(6, 6), a, b);
            awaitService(a, b);

            primary.crash();
            standby.promote();
            awaitSplit(onStandby, List.of(6, 6), a, b);
            awaitService(a, b);
            a.close();
            b.close();

            assertThat(List.of(onPrimary.peak(), onStandby.peak())).containsOnly(BUDGET + 2);
        }
    }
}

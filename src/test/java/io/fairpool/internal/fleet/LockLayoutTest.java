package io.fairpool.internal.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.internal.fleet.Census.Row;
import io.fairpool.internal.fleet.LockLayout.Lock;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Guards a stored format: pools of earlier releases write these very numbers. Add to these tests; do not change them. */
class LockLayoutTest {
    private static Row row(int pid, int kind, int value) {
        return new Row(pid, new Lock(kind, value));
    }

    @Test
    void theBaseKeyComesFromTheName() {
        assertThat(LockLayout.of("shop").base()).isEqualTo(-1830104592);
        assertThat(LockLayout.of("Shop").base()).isEqualTo(-123290224);
        assertThat(LockLayout.of("caf\u00e9 '\u20ac'").base()).isEqualTo(-556054400);
    }

    @Test
    void version1IsWrittenAsDocumented() {
        var shop = LockLayout.of("shop");
        var locks = List.of(
                LockLayout.member(500),
                LockLayout.slot(7),
                LockLayout.ticket(7),
                LockLayout.demand(40, 3),
                LockLayout.place(-5));

        assertThat(locks)
                .map(lock -> shop.key(lock) + ", " + lock.value() + (lock.shared() ? " shared" : " exclusive"))
                .containsExactly(
                        "-1830104592, 16777716 shared",
                        "-1830104591, 7 exclusive",
                        "-1830104590, 7 exclusive",
                        "-1830104589, 2621443 shared",
                        "-1830104588, -5 shared");
    }

    @Test
    void version1IsReadAsDocumented() {
        var census = new Census(
                Integer.MIN_VALUE + 100,
                List.of(
                        row(10, 0, 16777716),
                        row(10, 3, 65536),
                        row(20, 0, 16777616),
                        row(20, 2, 0),
                        row(20, 2, 7),
                        row(20, 3, 2621441),
                        row(20, 4, Integer.MAX_VALUE - 99),
                        row(21, 1, 7),
                        row(99, 1, 8)));

        assertThat(census.queue())
                .containsExactly(new Standing(20, 40, 2, 1, 200), new Standing(10, 1, 0, 0, Standing.IDLE));
        assertThat(census.budgets()).containsExactly(400, 500);
        assertThat(census.occupied()).containsExactlyInAnyOrder(0, 7, 8);
        assertThat(census.holderOf(7)).isEqualTo(21);
        assertThat(census.holderOf(0)).isEqualTo(Census.NOBODY);
    }

    @Test
    void aLockAndItsReplacementReadAsTheGreaterDemandAndTheEarlierPlace() {
        var census = new Census(
                1000,
                List.of(row(10, 0, 16777716), row(10, 3, 65536), row(10, 3, 196608), row(10, 4, 900), row(10, 4, 100)));

        assertThat(census.queue()).containsExactly(new Standing(10, 3, 0, 0, 900));
    }

    @Test
    void theReserveIsKindFiveAndAPoolThatLacksItHasNone() {
        assertThat(LockLayout.reserve(3)).isEqualTo(new Lock(5, 3)).matches(Lock::shared);

        var census = new Census(
                0,
                List.of(
                        row(10, 0, 16777716),
                        row(10, 3, 65536),
                        row(10, 5, 3),
                        row(20, 0, 16777716),
                        row(20, 3, 65536),
                        row(30, 0, 16777716)));

        assertThat(census.pools())
                .map(pool -> pool.standing().pid() + ": " + pool.reserve())
                .containsExactlyInAnyOrder("10: 3", "20: 0", "30: 0");
    }

    @Test
    void kindsThatALaterReleaseAddsAreIgnored() {
        var census = new Census(0, List.of(row(10, 0, 16777716), row(10, 6, 3), row(11, 15, 4)));

        assertThat(census.queue()).containsExactly(new Standing(10, 0, 0, 0, Standing.IDLE));
        assertThat(census.occupied()).isEmpty();
    }

    @Test
    void aLaterReleaseThatAlsoWritesVersion1IsAMemberLikeAnyOther() {
        var census = new Census(
                1000, List.of(row(10, 0, 2 << 24 | 500), row(10, 0, 16777716), row(10, 3, 196608), row(10, 4, 900)));

        assertThat(census.queue()).containsExactly(new Standing(10, 3, 0, 0, 100));
        assertThat(census.otherVersions()).isEmpty();
    }

    @Test
    void ofAnotherVersionOnlyTheBudgetAndTheSlotsCount() {
        var census = new Census(
                0,
                List.of(row(10, 0, 2 << 24 | 3), row(10, 2, 0), row(10, 3, -1), row(11, 1, 1), row(20, 0, 16777716)));

        var plan = new Planner<>().step(census, 20, new Planner.Wish(500, 0, 100, true), 0);

        assertThat(census.otherVersions()).containsExactly(2);
        assertThat(plan.budget()).isEqualTo(3);
        assertThat(plan.lock()).filteredOn(lock -> lock.kind() == 2).containsExactly(new Lock(2, 2));
    }
}

package io.fairpool.internal.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.internal.fleet.SimulatedFleet.Pool;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;

/** The protocol in simulated time. Each repetition has a seed of its own. */
class FleetSimulationTest {
    private static SimulatedFleet fleet(RepetitionInfo seed) {
        return new SimulatedFleet(seed.getCurrentRepetition(), 10);
    }

    @RepeatedTest(5)
    void aBusyPoolGetsAllThatOthersDoNotNeedAndASecondGetsHalf(RepetitionInfo seed) {
        var fleet = fleet(seed);
        fleet.add(25, 100);
        Pool second = fleet.add(25, 0);
        fleet.add(25, 0).minSize = 1;
        fleet.run(1_000);
        assertThat(fleet.sizes()).containsExactly(24, 0, 1);

        second.need = 100;
        fleet.run(1_000);
        assertThat(fleet.sizes()).containsExactly(12, 12, 1);
        assertThat(fleet.peakBackends).isEqualTo(25);
    }

    @RepeatedTest(5)
    void steadyLoadMovesNothingEvenIfTheBudgetDoesNotDivide(RepetitionInfo seed) {
        var fleet = fleet(seed);
        IntStream.range(0, 3).forEach(i -> fleet.add(25, 100));
        fleet.run(2_000);
        int connects = fleet.connects;

        fleet.run(30_000);

        assertThat(fleet.sizes()).containsExactlyInAnyOrder(9, 8, 8);
        assertThat(fleet.connects).isEqualTo(connects);
    }

    @RepeatedTest(5)
    void idleConnectionsStayUntilAnotherPoolWantsThem(RepetitionInfo seed) {
        var fleet = fleet(seed);
        Pool first = fleet.add(20, 10);
        Pool second = fleet.add(20, 10);
        Pool third = fleet.add(20, 0);
        fleet.run(1_000);
        first.need = 0;
        second.need = 0;
        fleet.run(5_000);
        assertThat(fleet.sizes()).containsExactly(10, 10, 0);

        third.need = 4;
        fleet.run(1_000);
        assertThat(fleet.sizes()).containsExactly(8, 8, 4);
    }

    @RepeatedTest(5)
    void moreBusyPoolsThanSlotsTakeEqualTurns(RepetitionInfo seed) {
        var fleet = fleet(seed);
        IntStream.range(0, 10).forEach(i -> fleet.add(3, 5));
        fleet.run(60_000);

        assertThat(fleet.peakBackends).isEqualTo(3);
        double mean =
                fleet.pools.stream().mapToLong(pool -> pool.served).average().orElseThrow();
        assertThat(fleet.pools).allSatisfy(pool -> {
            assertThat(pool.longestWait).isLessThan(5_000);
            assertThat(pool.served / mean).isBetween(0.8, 1.2);
        });
    }

    @RepeatedTest(5)
    void turnsSurviveTheServersClockBeingSetBack(RepetitionInfo seed) {
        var fleet = fleet(seed);
        IntStream.range(0, 6).forEach(i -> fleet.add(2, 1));
        fleet.run(5_000);
        fleet.serverClock -= 3_600_000;
        fleet.run(30_000);

        assertThat(fleet.pools).allSatisfy(pool -> assertThat(pool.longestWait).isLessThan(8_000));
    }

    @RepeatedTest(5)
    void aLoginSlowerThanATurnStillServes(RepetitionInfo seed) {
        var fleet = fleet(seed);
        IntStream.range(0, 3).forEach(i -> fleet.add(1, 1).loginMillis = 2_000);
        fleet.run(30_000);

        assertThat(fleet.pools).allSatisfy(pool -> assertThat(pool.longestWait).isLessThan(10_000));
    }

    @RepeatedTest(5)
    void idlePoolsBeyondTheBudgetDoNotTakeTurnsAndMakeWayForABusyOne(RepetitionInfo seed) {
        var fleet = fleet(seed);
        IntStream.range(0, 8).forEach(i -> fleet.add(3, 0).minSize = 1);
        fleet.run(2_000);
        int connects = fleet.connects;
        fleet.run(20_000);
        assertThat(fleet.connects).isEqualTo(connects);

        Pool busy = fleet.add(3, 1);
        fleet.run(1_000);
        assertThat(busy.size()).isEqualTo(1);
    }

    @RepeatedTest(5)
    void whatIsLeftBesideEndlessLoansIsSharedFairly(RepetitionInfo seed) {
        var fleet = fleet(seed);
        fleet.add(24, 20).loanMillis = 3_600_000;
        fleet.add(24, 4);
        fleet.run(1_000);
        fleet.add(24, 4);
        fleet.run(4_000);

        assertThat(fleet.sizes()).containsExactly(20, 2, 2);
    }

    @RepeatedTest(5)
    void whatIsLeftBesideAFrozenPoolIsSharedFairly(RepetitionInfo seed) {
        var fleet = fleet(seed);
        Pool frozen = fleet.add(24, 20);
        fleet.add(24, 4);
        fleet.run(1_000);
        frozen.freeze();
        fleet.add(24, 4);
        fleet.run(1_000);

        assertThat(fleet.sizes()).containsExactly(20, 2, 2);
        assertThat(fleet.peakBackends).isEqualTo(24);
    }

    @RepeatedTest(5)
    void poolsFollowTheSmallestBudgetWhileItsPoolIsThere(RepetitionInfo seed) {
        var fleet = fleet(seed);
        fleet.add(24, 100);
        fleet.add(24, 100);
        fleet.run(1_000);
        Pool modest = fleet.add(9, 100);
        fleet.run(2_000);
        assertThat(fleet.sizes()).containsExactly(3, 3, 3);
        assertThat(fleet.pools).allMatch(pool -> pool.budgetInForce == 9);

        fleet.peakBackends = 0;
        Pool late = fleet.add(24, 100);
        fleet.run(2_000);
        assertThat(late.size()).isEqualTo(2);
        assertThat(fleet.peakBackends).isEqualTo(9);

        modest.kill();
        fleet.run(2_000);
        assertThat(fleet.sizes()).containsExactly(8, 8, 8);
    }

    @RepeatedTest(5)
    void losingAControlConnectionMovesNothing(RepetitionInfo seed) {
        var fleet = fleet(seed);
        IntStream.range(0, 3).forEach(i -> fleet.add(24, 100));
        fleet.run(2_000);
        int connects = fleet.connects;

        fleet.pools.forEach(pool -> pool.loseControl(fleet.random.nextInt(2_000)));
        fleet.run(5_000);

        assertThat(fleet.sizes()).containsExactly(8, 8, 8);
        assertThat(fleet.connects).isEqualTo(connects);
    }

    @RepeatedTest(5)
    void aConnectionThatDropsItsLockIsReplacedWithinTheCap(RepetitionInfo seed) {
        var fleet = fleet(seed);
        Pool careless = fleet.add(4, 2);
        careless.loanMillis = 1_500;
        fleet.add(4, 100);
        fleet.run(2_000);

        var unlocked = careless.connections.get(0);
        unlocked.dropSlotLock();
        fleet.run(3_000);

        assertThat(careless.connections).hasSize(2).doesNotContain(unlocked);
        assertThat(fleet.peakBackends).isEqualTo(4);
    }

    @RepeatedTest(20)
    void theCapHoldsThroughRandomLoadAndFaultsAndThenTheSharesAreFair(RepetitionInfo seed) {
        var fleet = fleet(seed);
        var random = fleet.random;
        int budget = 1 + random.nextInt(30);
        IntStream.range(0, 2 + random.nextInt(10)).forEach(i -> fleet.add(budget, random.nextInt(20)));
        for (int event = 0; event < 100; event++) {
            Pool pool = fleet.pools.get(random.nextInt(fleet.pools.size()));
            switch (random.nextInt(6)) {
                case 0 -> {
                    pool.kill();
                    fleet.add(budget, random.nextInt(20));
                }
                case 1 -> {
                    // A connect that outlives its ticket is the documented gap in the cap.
                    if (!pool.connecting()) {
                        pool.loseControl(random.nextInt(1_000));
                    }
                }
                case 2 -> pool.loanMillis = random.nextInt(3_000);
                default -> pool.need = random.nextInt(20);
            }
            fleet.run(random.nextInt(400));
        }
        for (Pool pool : fleet.pools) {
            pool.loanMillis = 10;
            pool.need = 100;
        }
        fleet.run(5_000);

        assertThat(fleet.peakBackends).isEqualTo(budget);
        int even = budget / fleet.pools.size();
        assertThat(fleet.sizes()).allSatisfy(size -> assertThat(size).isBetween(even, even + 1));
    }

    private static Pool leaking(SimulatedFleet fleet, int budget, int reserve) {
        Pool pool = fleet.add(budget, 100);
        pool.reserve = reserve;
        pool.loanMillis = 3_600_000;
        return pool;
    }

    @RepeatedTest(5)
    void theReserveGivesEachNewPoolOneSlotBesideALeakWhateverItsOwnSetting(RepetitionInfo seed) {
        var fleet = fleet(seed);
        leaking(fleet, 12, 3);
        fleet.run(1_000);
        assertThat(fleet.sizes()).containsExactly(9);

        for (int i = 0; i < 3; i++) {
            Pool next = leaking(fleet, 12, i);
            fleet.run(500);
            assertThat(next.size()).isEqualTo(1);
            fleet.run(4_000);
        }
        assertThat(fleet.sizes()).containsExactly(9, 1, 1, 1);
    }

    @RepeatedTest(5)
    void theReserveFillsAgainWhenLoansEnd(RepetitionInfo seed) {
        var fleet = fleet(seed);
        Pool first = fleet.add(12, 100);
        first.reserve = 2;
        fleet.run(1_000);
        fleet.add(12, 100);
        fleet.run(1_000);
        assertThat(fleet.sizes()).containsExactly(5, 5);

        first.need = 0;
        int connects = fleet.connects;
        fleet.run(10_000);
        assertThat(fleet.sizes()).containsExactly(0, 10);
        assertThat(fleet.connects).isEqualTo(connects + 5);
    }

    @RepeatedTest(5)
    void morePoolsThanTheReserveHoldsTakeTurnsAtIt(RepetitionInfo seed) {
        var fleet = fleet(seed);
        leaking(fleet, 6, 1);
        fleet.run(1_000);
        var late = IntStream.range(0, 3).mapToObj(i -> fleet.add(6, 2)).toList();
        fleet.run(30_000);

        assertThat(late).allSatisfy(pool -> assertThat(pool.longestWait).isLessThan(8_000));
        assertThat(fleet.peakBackends).isEqualTo(6);
    }

    @RepeatedTest(5)
    void aLoweredBudgetLeavesNoPoolWithoutASlotForTheReservesSake(RepetitionInfo seed) {
        var fleet = fleet(seed);
        fleet.add(20, 100).reserve = 5;
        fleet.add(2, 100);
        fleet.run(2_000);

        assertThat(fleet.sizes()).containsExactly(1, 1);
    }

    @RepeatedTest(20)
    void poolsThatRaceAndLeakTakeOnlyTheirFirstSlotsFromTheReserve(RepetitionInfo seed) {
        var fleet = fleet(seed);
        var random = fleet.random;
        int reserve = 1 + random.nextInt(4);
        int budget = reserve + 8 + random.nextInt(30);
        IntStream.range(0, 2 + random.nextInt(6)).forEach(i -> leaking(fleet, budget, reserve).need = 1);
        fleet.run(1_000);
        for (int event = 0; event < 200; event++) {
            fleet.pools.get(random.nextInt(fleet.pools.size())).need += random.nextInt(3);
            fleet.run(random.nextInt(40));
        }
        fleet.run(5_000);

        assertThat(fleet.peakBackends).isEqualTo(budget - reserve);
    }

    @Test
    void aThousandPoolsShareEvenlyAndSettle() {
        var fleet = new SimulatedFleet(1, 250);
        IntStream.range(0, 1_000).forEach(i -> fleet.add(3_000, 10));
        fleet.run(30_000);
        assertThat(Set.copyOf(fleet.sizes())).containsOnly(3);

        int connects = fleet.connects;
        int censuses = fleet.censuses;
        fleet.run(10_000);
        assertThat(fleet.connects).isEqualTo(connects);
        assertThat((fleet.censuses - censuses) / 10).as("censuses a second").isBetween(180, 220);
        assertThat(fleet.peakBackends).isEqualTo(3_000);
        assertThat(fleet.largestCensus).isEqualTo(3 * 1_000 + 2 * 3_000);
    }

    @Test
    void aThousandPoolsTakeTurnsAtFiveHundredSlots() {
        var fleet = new SimulatedFleet(1, 500);
        IntStream.range(0, 1_000).forEach(i -> fleet.add(500, 10));
        fleet.run(70_000);

        assertThat(fleet.peakBackends).isEqualTo(500);
        assertThat(fleet.pools.stream()
                        .mapToLong(pool -> pool.longestWait)
                        .max()
                        .orElseThrow())
                .isLessThan(55_000);
    }
}

package io.fairpool.internal.sizing;

import static io.fairpool.api.LimitChange.Reason.OPERATOR;
import static io.fairpool.api.LimitChange.Reason.RESCUE;
import static io.fairpool.api.LimitChange.Reason.STALL;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Particular cases of adaptive sizing, in simulated time. {@link AdaptivePropertiesTest} has the random ones. */
class AdaptivePolicyTest {
    private final List<String> log = new ArrayList<>();
    private final Simulation pool = new Simulation(new AdaptivePolicy(this::maxWaiters, log::add), 1);

    private int maxWaiters() {
        return pool.maxWaiters;
    }

    private void settleAt(int peak) {
        pool.curve = Curve.peakingAt(peak);
        assertThat(pool.run(90).shareOfPeak(30)).isGreaterThan(0.9);
    }

    @ParameterizedTest
    @CsvSource({"350, 0.2, 2", "700, 0.1, 1"})
    void servesAStepInTheLoadAsAFixedPoolDoes(double arrivals, double loan, double timeout) {
        pool.threads = 0;
        pool.noise = 0;
        pool.loan = loan;
        pool.acquireTimeout = timeout;
        pool.arrivals = 20;
        pool.run(10).arrivals = arrivals;
        assertThat(pool.run(600).timeouts).isZero();
        assertThat(pool.logins).isLessThanOrEqualTo(100);
        assertThat(pool.moves).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"0.001, 60", "0.02, 600", "0.2, 6000", "1, 30000"})
    void comesDownFromACollapse(double loan, double seconds) {
        pool.curve = Curve.peakingAt(4);
        pool.loan = loan;
        assertThat(pool.run(seconds).shareOfPeak(seconds)).isGreaterThan(0.9);
    }

    @Test
    void findsThePeakEvenIfMaxSizeHasRoomForEveryThread() {
        pool.threads = 40;
        settleAt(4);
    }

    /** Every size beside this peak loses much, and noise makes the trials long. */
    @Test
    void seldomRepeatsATrialThatCostsMuch() {
        double share = LongStream.range(0, 20)
                .mapToDouble(seed -> {
                    var sharp = new Simulation(new AdaptivePolicy(this::maxWaiters, log::add), seed);
                    sharp.curve = n -> n == 1 ? 1 : 3.0 / n + 0.1;
                    sharp.maxSize = 10;
                    sharp.loan = 0.001;
                    return sharp.run(10).shareOfPeak(20);
                })
                .average()
                .orElseThrow();
        assertThat(share).isGreaterThan(0.97);
    }

    @Test
    void takesNoSeriesOfBacklogsForALastingOne() {
        pool.threads = 0;
        pool.loan = 0.05;
        for (int i = 0; i < 30; i++) {
            pool.burst(6_000).run(40);
        }
        assertThat(pool.moves).hasSize(1);
    }

    @Test
    void findsAPeakAtOneConnection() {
        pool.curve = n -> 1 / Math.sqrt(n);
        pool.minSize = 0;
        pool.loan = 0.001;
        assertThat(pool.run(120).shareOfPeak(120)).isGreaterThan(0.9);
    }

    @ParameterizedTest
    @CsvSource({"60, 4", "4, 60", "17, 60", "60, 17", "17, 4"})
    void followsAPeakThatMoves(int from, int to) {
        settleAt(from);
        pool.curve = Curve.peakingAt(to);
        assertThat(pool.run(240).shareOfPeak(30)).isGreaterThan(0.9);
    }

    @Test
    void findsNewRoomThatDoesNotShowAtThePresentSize() {
        pool.curve = n -> n <= 12 ? n : 144.0 / n;
        pool.loan = 0.05;
        pool.run(300).curve = Curve.flatFrom(50);
        assertThat(pool.run(300).shareOfPeak(30)).isGreaterThan(0.9);
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 17})
    void usesAtMostTwiceWhatIsNeededOnACurveThatLevelsOff(int knee) {
        pool.curve = Curve.flatFrom(knee);
        pool.loan = 0.05;
        pool.noise = 0.05;
        assertThat(pool.run(300).meanLimit(120)).isLessThan(2 * knee);
    }

    @Test
    void logsOnlyLastingChangesWithTheirEvidence() {
        settleAt(17);
        pool.run(600);
        assertThat(log)
                .hasSizeLessThan(4)
                .first()
                .asString()
                .matches(
                        "settles at a limit of \\d\\d: \\d+ busy completed .* loans a second, .* 100 busy completed .*");
    }

    @Test
    void opensNothingForALockedTableAndSaysWhy() {
        settleAt(17);
        int logins = pool.logins;
        pool.acquireTimeout = 2;
        pool.quorum = Integer.MAX_VALUE;
        pool.run(5).quorum = 0;
        assertThat(log).last().asString().contains("no loan has ended for", "waiting for the server");
        assertThat(pool.run(1).shareOfPeak(20)).isGreaterThan(0.9);
        assertThat(pool.logins).isEqualTo(logins);
    }

    @Test
    void opensFewConnectionsForALockedTableOnAServerThatHadRoom() {
        lightTraffic();
        pool.quorum = Integer.MAX_VALUE;
        assertThat(pool.run(5).total).isLessThan(25);
        assertThat(pool.reasons()).endsWith(STALL);
        pool.quorum = 0;
        assertThat(pool.run(5).limit).isEqualTo(100);
        assertThat(pool.timeouts).isZero();
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.25, 2, 30})
    void servesLongQueriesThatLookLikeALockedTableInTime(double timeout) {
        pool.acquireTimeout = timeout;
        lightTraffic();
        pool.arrivals = 0;
        pool.loan = 100;
        for (int i = 0; i < 20; i++) {
            pool.burst(4).run(0.03);
        }
        assertThat(pool.run(10).total).isEqualTo(80);
        assertThat(pool.timeouts).isZero();
    }

    @Test
    void doesNotDelayLongQueriesThatFollowAPause() {
        lightTraffic();
        pool.arrivals = 0;
        pool.run(1).loan = 100;
        assertThat(pool.burst(80).run(0.5).total).isEqualTo(80);
    }

    private void lightTraffic() {
        pool.threads = 0;
        pool.arrivals = 100;
        pool.run(30);
    }

    @Test
    void makesRoomAtOnceBesideABatchJobAndTakesItBackAfterwards() {
        pool.threads = 30;
        settleAt(4);
        pool.acquireTimeout = 1;
        pool.batchJobs = 20;
        assertThat(pool.run(120).shareOfPeak(60)).isGreaterThan(0.8);
        assertThat(pool.timeouts).isZero();
        assertThat(log).anyMatch(line -> line.contains("the holders are not waiting for the server"));
        pool.batchJobs = 0;
        assertThat(pool.run(90).shareOfPeak(60)).isGreaterThan(0.9);
    }

    @Test
    void givesUpItsSizeForNestedBorrows() {
        pool.threads = 30;
        settleAt(4);
        pool.acquireTimeout = 0.25;
        pool.nestedShare = 1;
        assertThat(pool.run(120).timeouts).isZero();
        assertThat(pool.reasons()).endsWith(RESCUE);
    }

    @Test
    void givesUpItsSizeWhenOtherWorkComes() {
        pool.threads = 30;
        settleAt(4);
        pool.curve = Curve.UNLIMITED;
        pool.threads = 0;
        pool.arrivals = 350;
        pool.loan = 0.2;
        pool.acquireTimeout = 10;
        assertThat(pool.run(60).timeouts).isZero();
        assertThat(log).last().asString().contains("the load has changed");
    }

    @Test
    void refusesNobodyWhomAFixedPoolLetsIn() {
        pool.threads = 0;
        pool.noise = 0;
        pool.maxWaiters = 10;
        pool.minSize = 8;
        pool.login = 0.001;
        pool.loan = 0.1;
        for (int i = 0; i < 2000; i++) {
            pool.burst(8).run(0.01);
        }
        assertThat(pool.refusals).isZero();
    }

    @Test
    void keepsItsSizeThroughAnOutage() {
        settleAt(17);
        pool.down = true;
        int moves = pool.run(1).moves.size();
        assertThat(pool.run(120).moves).hasSize(moves);
        pool.down = false;
        assertThat(pool.run(1).shareOfPeak(10)).isGreaterThan(0.9);
    }

    @Test
    void asksForNoReadingOfAnIdlePool() {
        settleAt(17);
        pool.threads = 0;
        int calls = pool.run(10).calls;
        assertThat(pool.run(100).calls - calls).isEqualTo(1);
    }

    @Test
    void obeysSizesThatChange() {
        settleAt(17);
        pool.minSize = 60;
        assertThat(pool.run(0.01).reasons()).endsWith(OPERATOR);
        pool.run(10).minSize = 0;
        pool.maxSize = 2;
        assertThat(pool.run(10).limit).isEqualTo(2);
        pool.maxSize = 100;
        assertThat(pool.run(60).shareOfPeak(20)).isGreaterThan(0.9);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void doesNotAdoptALimitThatAnotherPolicySets(int share) {
        pool.curve = Curve.peakingAt(60);
        pool.otherLimit = share;
        pool.run(300).otherLimit = 100;
        assertThat(pool.run(1).shareOfPeak(20)).isGreaterThan(0.9);
    }

    @Test
    void usesWhatAServerAllowsThatRefusesMoreConnections() {
        pool.loan = 0.05;
        pool.serverLimit = 40;
        assertThat(pool.run(60).shareOfPeak(300)).isGreaterThan(0.38);
    }
}

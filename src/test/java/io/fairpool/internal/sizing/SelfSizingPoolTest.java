package io.fairpool.internal.sizing;

import static io.fairpool.api.LimitChange.Reason.PRESSURE;
import static io.fairpool.api.LimitChange.Reason.PROBE;
import static io.fairpool.api.LimitChange.Reason.RELIEF;
import static io.fairpool.api.LimitChange.Reason.SETTLED;
import static io.fairpool.internal.sizing.Curve.UNLIMITED;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import io.fairpool.api.Sizing;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Logs;
import io.fairpool.testing.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Both policies in a real pool, in real time. */
class SelfSizingPoolTest {
    @Test
    void adaptiveSettlesNearThePeakAndHoldsItsLimitInAStall() {
        Instant start = Instant.now();
        try (var logs = new Logs();
                var load = new LoadedPool(Sizing.ADAPTIVE, n -> n <= 6 ? n : 6 * Math.sqrt(6.0 / n))) {
            load.pool.setMaxSize(40);
            load.repeat(60, load::query);
            await().atMost(Duration.ofSeconds(70))
                    .untilAsserted(
                            () -> assertThat(logs.atLeast(Level.INFO)).anyMatch(line -> line.contains("settles at")));
            await().until(() -> load.limit() <= 16 && load.database.live() < 40);

            assertThat(load.pool.snapshot().limitChanges())
                    .allSatisfy(move -> assertThat(move.time()).isBetween(start, Instant.now()));
            assertThat(load.reasons()).contains(PROBE, SETTLED);

            Rig lock = load.database.on("execute").block();
            await().until(() -> logs.atLeast(Level.INFO).stream().anyMatch(line -> line.contains("no loan has ended")));
            assertThat(load.database.live()).isLessThan(40);
            lock.release();
            assertThat(load.failures).isEmpty();
        }
    }

    @Test
    void adviseBehavesAsFixedAndReportsASizeOnceItHasSeenTwoLevelsOfLoad() throws SQLException {
        try (var logs = new Logs();
                var load = new LoadedPool(Sizing.ADVISE, n -> n <= 5 ? n : 25.0 / n)) {
            load.pool.setMaxSize(10);
            load.pool.start();
            await().until(() -> load.pool.snapshot().total() == 10);

            load.repeat(5, load::query);
            await().until(() -> logs.atLeast(Level.INFO).stream().anyMatch(line -> line.contains("cannot advise")));
            assertThat(load.pool.snapshot().advisedSize()).isEmpty();

            load.repeat(20, load::query);
            await().untilAsserted(() ->
                    assertThat(load.pool.snapshot().advisedSize().orElse(0)).isBetween(3, 6));
            assertThat(load.changes).isEmpty();
            assertThat(logs.warnings()).noneMatch(line -> line.contains("sizing"));
        }
    }

    @Test
    void overflowGrowsUnderPressureAndClosesTheExtraConnectionsAfterwards() throws SQLException {
        try (var load = new LoadedPool(Sizing.OVERFLOW, UNLIMITED)) {
            load.pool.setMinSize(2);
            load.pool.setOverflowAfter(Duration.ofMillis(10));
            load.pool.start();
            await().until(() -> load.limit() == 2);

            load.repeat(60, load::query);
            await().until(() -> load.database.live() >= 16);
            load.stop();

            await().until(() -> load.database.live() == 2);
            await().untilAsserted(() -> assertThat(load.reasons()).containsSubsequence(PRESSURE, RELIEF));
            assertThat(load.failures).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"OVERFLOW", "ADAPTIVE"})
    void nestedBorrowsDoNotDeadlock(Sizing sizing) {
        try (var load = new LoadedPool(sizing, UNLIMITED)) {
            load.pool.setMinSize(0);
            load.repeat(40, () -> {
                try (Connection outer = load.pool.getConnection()) {
                    outer.clearWarnings();
                    load.query();
                }
            });
            await().until(() -> load.completed.get() >= 200);
            assertThat(load.failures).isEmpty();
        }
    }

    @Test
    void aBatchJobThatHoldsEveryConnectionKeepsNobodyOutOfAnOverflowingPool() throws SQLException {
        try (var load = new LoadedPool(Sizing.OVERFLOW, UNLIMITED)) {
            List<Connection> batch = new ArrayList<>();
            do {
                batch.add(load.pool.getConnection());
            } while (batch.size() < load.limit());

            Borrower.on(load.pool).connection().close();

            await().untilAsserted(() -> assertThat(load.reasons()).contains(PRESSURE));
            for (Connection connection : batch) {
                connection.close();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"OVERFLOW", "ADAPTIVE"})
    void loansThatWaitOnEachOtherAllGetAConnection(Sizing sizing) throws InterruptedException {
        try (var load = new LoadedPool(sizing, UNLIMITED)) {
            var everyone = new CountDownLatch(30);
            load.repeat(30, () -> {
                try (Connection connection = load.pool.getConnection()) {
                    connection.clearWarnings();
                    everyone.countDown();
                    everyone.await();
                }
            });
            assertThat(everyone.await(20, SECONDS)).isTrue();
            assertThat(load.failures).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"OVERFLOW", "ADAPTIVE"})
    void nobodyIsRefusedBelowMaxSizeIfCallersMayNotQueue(Sizing sizing) throws SQLException {
        try (var load = new LoadedPool(sizing, UNLIMITED)) {
            load.pool.setMaxWaiters(0);
            List<Connection> held = new ArrayList<>();
            while (held.size() < 20) {
                held.add(load.pool.getConnection());
            }
            assertThat(load.limit()).isEqualTo(LoadedPool.MAX_SIZE);
            for (Connection connection : held) {
                connection.close();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"OVERFLOW", "ADAPTIVE"})
    void anOutageDoesNotMoveTheLimit(Sizing sizing) throws SQLException {
        try (var load = new LoadedPool(sizing, UNLIMITED)) {
            load.pool.setOverflowAfter(Duration.ofMillis(200));
            load.pool.setMaxConnectBackoff(Duration.ofMillis(100));
            Connection only = load.pool.getConnection();
            int limit = load.limit();
            Rig refusing = load.database.on("connect").fail("08001");
            only.abort(Runnable::run);
            await().until(() -> load.pool.snapshot().total() == 0);

            load.repeat(50, load::query);
            refusing.awaitHits(refusing.hits() + 10);
            assertThat(load.limit()).isEqualTo(limit);

            refusing.release();
            await().until(() -> load.completed.get() >= 50);
            assertThat(load.failures).isEmpty();
        }
    }
}

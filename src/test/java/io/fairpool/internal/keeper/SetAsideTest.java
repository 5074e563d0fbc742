package io.fairpool.internal.keeper;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.CloseReason;
import io.fairpool.api.LimitChange.Reason;
import io.fairpool.internal.keeper.LimitPolicy.Allowance;
import io.fairpool.internal.pool.Lifecycle;
import io.fairpool.internal.route.Router;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.runtime.Scheduler;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import io.fairpool.testing.StubDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Connections that a policy keeps open above its limit. */
class SetAsideTest {
    private static final long BRIEFLY = Duration.ofMillis(50).toNanos();

    private final StubDatabase database = new StubDatabase();
    private final Lifecycle lifecycle = new Lifecycle();
    private final AtomicInteger logins = new AtomicInteger();
    private final AtomicInteger passes = new AtomicInteger();
    private final List<Connection> loans = new ArrayList<>();
    private volatile Allowance allowance = new Allowance(6, Reason.PROBE, Clock.FOREVER);
    private Router pool;

    @BeforeEach
    void lendSix() throws SQLException {
        Settings settings = Settings.defaults()
                .with(SettingsTable.URL, database.url())
                .with(SettingsTable.NAME, "aside")
                .with(SettingsTable.SHUTDOWN_TIMEOUT, Duration.ZERO)
                .with(SettingsTable.MIN_SIZE, 1);
        var factory = new ConnectionFactory(settings);
        Opener opener = (credentials, bound) -> {
            logins.incrementAndGet();
            return factory.open(credentials, bound, bound);
        };
        LimitPolicy policy = demand -> {
            passes.incrementAndGet();
            return allowance;
        };
        pool = new Router(
                settings,
                lifecycle,
                new Workers(Scheduler.SHARED, "aside", null),
                new Listeners(),
                steering -> new Keeper.Supply(opener, List.of(policy), new Backoff()),
                failure -> {});
        pool.launch(false);
        pool.awaitStart();
        borrowUpTo(6);
    }

    @AfterEach
    void close() {
        lifecycle.close();
        pool.close();
        await().until(() -> database.live() == 0);
        database.close();
    }

    private void allow(int limit, int keep) {
        allowance = new Allowance(limit, keep, Reason.PROBE, Clock.FOREVER);
        pool.wake();
        await().until(() -> pool.snapshot().limit() == limit);
    }

    private void borrowUpTo(int count) throws SQLException {
        while (loans.size() < count) {
            loans.add(pool.borrow());
        }
    }

    private void returnDownTo(int count) throws SQLException {
        while (loans.size() > count) {
            loans.remove(0).close();
        }
    }

    private void assertFull() {
        assertThatExceptionOfType(AcquireTimeoutException.class)
                .isThrownBy(() -> pool.borrow(BRIEFLY))
                .extracting(AcquireTimeoutException::reason)
                .isNotEqualTo(AcquireTimeoutException.Reason.CHECK_HANGING);
        assertThat(pool.diagnose()).isPresent();
    }

    @Test
    void areNotLentAndComeBackWithoutALogin() throws SQLException {
        allow(2, 6);
        returnDownTo(2);
        assertFull();
        returnDownTo(0);
        borrowUpTo(2);
        assertFull();

        allow(6, 6);
        borrowUpTo(6);
        assertThat(logins).hasValue(6);
    }

    @Test
    void onlyThoseBeyondKeepAreClosed() throws SQLException {
        allow(2, 4);
        returnDownTo(0);
        await().until(() -> database.live() == 4);
        borrowUpTo(2);
        assertFull();

        allow(1, 1);
        returnDownTo(1);
        await().until(() -> database.live() == 1);
    }

    @Test
    void oneTakesThePlaceOfAConnectionThatIsLost() throws SQLException {
        allow(2, 6);
        returnDownTo(2);
        loans.remove(0).abort(Runnable::run);
        borrowUpTo(2);
        assertFull();
        assertThat(logins).hasValue(6);
    }

    @Test
    void retireLikeAnyOther() throws SQLException {
        allow(2, 6);
        returnDownTo(2);
        pool.retireAll(CloseReason.RENEWED);
        await().until(() -> database.live() == 2);
    }

    @Test
    void doNotMakeEachWaiterWakeTheKeeper() throws Exception {
        allow(2, 6);
        returnDownTo(2);
        var first = pool.borrowAsync(Runnable::run);
        pool.wake();
        int seen = passes.get();
        await().until(() -> passes.get() > seen);

        int before = passes.get();
        long start = System.nanoTime();
        for (int i = 0; i < 200; i++) {
            assertThatExceptionOfType(AcquireTimeoutException.class).isThrownBy(() -> pool.borrow(200_000));
        }
        long periodicPasses = Duration.ofNanos(System.nanoTime() - start).toMillis() / 100;
        assertThat(passes.get() - before).isLessThan((int) periodicPasses + 20);
        first.cancel(false);
    }
}

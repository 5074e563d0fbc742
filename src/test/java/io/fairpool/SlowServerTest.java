package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.CloseReason;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A server that is slow but healthy. A call that takes time moves the clock itself, so nothing races it. */
class SlowServerTest extends StubPoolFixture {
    private static final Duration STALE = Duration.ofSeconds(1);

    private void takes(String method, long millis) {
        database.on(method).run(call -> clock.pass(Duration.ofMillis(millis)));
    }

    private void borrowStale(PooledDataSource pool) throws SQLException {
        clock.awaitScheduler();
        clock.advance(STALE);
        pool.getConnection().close();
        await().until(() -> threadsOf(pool) == 0);
        clock.awaitScheduler();
    }

    /** Each login takes that long, and the pool has seen it. */
    private PooledDataSource filledSlowly(int size, long loginMillis) throws SQLException {
        PooledDataSource pool = pool(size);
        pool.setMaxConcurrentConnects(1);
        Rig logins = database.on("connect").run(call -> clock.advance(Duration.ofMillis(loginMillis)));
        filled(pool, size);
        await().until(() -> database.connectAttempts() == database.opened() && database.live() == size);
        logins.release();
        pool.setMaxConcurrentConnects(8);
        return pool;
    }

    @ParameterizedTest
    @CsvSource({"250, 150, 600", "30000, 1200, 3000"})
    void aCheckThatIsQuickerThanALoginIsWaitedFor(long timeout, long check, long login) throws SQLException {
        PooledDataSource pool = filledSlowly(4, login);
        pool.setAcquireTimeout(Duration.ofMillis(timeout));
        int logins = database.connectAttempts();
        takes("isValid", check);

        for (int i = 0; i < 3; i++) {
            borrowStale(pool);
        }

        assertThat(database.calls("isValid")).hasSize(3);
        assertThat(database.connectAttempts()).isEqualTo(logins);
        assertThat(closes).doesNotContain(CloseReason.FAILED_CHECK);
    }

    @Test
    void aServerThatSuddenlySlowsGetsOneLoginAndLosesNoConnection() throws SQLException {
        PooledDataSource pool = filled(pool(10), 10);
        Rig checks = database.on("isValid").block();
        Rig logins = database.on("connect").block();
        clock.advance(STALE);
        List<Borrower> waiters =
                Stream.generate(() -> Borrower.queuedOn(pool)).limit(30).toList();
        checks.awaitHits(10);

        clock.pass(Duration.ofMillis(1200));
        checks.release();

        for (Borrower waiter : waiters) {
            try (Connection connection = waiter.connection()) {
                assertThat(physical(connection).id()).isLessThanOrEqualTo(10);
            }
        }
        assertThat(logins.awaitHits(1).hits()).isEqualTo(1);
        assertThat(closes).isEmpty();
    }

    @Test
    void checksThatAreKnownToBeSlowAreNotRaced() throws SQLException {
        PooledDataSource pool = filled(pool(1), 1);
        Rig logins = database.on("connect").fail("53300");
        takes("isValid", 1200);
        borrowStale(pool);
        int raced = logins.hits();

        borrowStale(pool);

        assertThat(raced).isPositive();
        assertThat(logins.hits()).isEqualTo(raced);
    }

    @Test
    void aCheckThatHasPassedIsNotRacedWhileItsWorkerLags() throws SQLException {
        PooledDataSource pool = filled(pool(1), 1);
        Rig check = database.on("isValid").block();
        database.on("connect").block();
        clock.advance(STALE);
        Borrower first = Borrower.queuedOn(pool);
        check.awaitHits(1);
        var workerResumes = new CompletableFuture<Void>();
        clock.afterUnpark(woken -> {
            if (woken.equals(first.thread())) {
                workerResumes.join();
            }
        });
        check.release();
        Connection held = first.connection();
        Borrower second = Borrower.queuedOn(pool);

        clock.pass(Duration.ofSeconds(2));
        int logins = pool.snapshot().connecting();
        workerResumes.complete(null);

        assertThat(logins).isZero();
        held.close();
        assertThat(physical(second.connection()).id()).isEqualTo(1);
    }

    @Test
    void aConnectionThatHasJustWorkedNeedsNoCheck() throws SQLException {
        PooledDataSource pool = filled(pool(1), 1);
        takes("executeQuery", 600);

        for (int i = 0; i < 3; i++) {
            try (Connection connection = pool.getConnection()) {
                connection.createStatement().executeQuery("SELECT 1");
            }
        }

        assertThat(database.calls("isValid")).isEmpty();
    }

    /** Loans of 600 ms that never reach the server say nothing of its health. */
    @ParameterizedTest
    @CsvSource({"1, 4", "40, 1"})
    void aSilentLoanIsFollowedByACheckOnlyIfThatIsCheap(long checkMillis, int checks) throws SQLException {
        PooledDataSource pool = filled(pool(1), 1);
        takes("isValid", checkMillis);
        clock.advance(STALE);

        for (int i = 0; i < 4; i++) {
            Connection connection = pool.getConnection();
            await().until(() -> threadsOf(pool) == 0);
            clock.pass(Duration.ofMillis(600));
            connection.close();
        }

        assertThat(database.calls("isValid")).hasSize(checks);
    }

    @Test
    void everyWaiterGetsACheckOfItsOwnAtOnce() throws SQLException {
        PooledDataSource pool = filled(pool(50), 50);
        Rig checks = database.on("isValid").block();
        clock.advance(STALE);

        List<Borrower> waiters =
                Stream.generate(() -> Borrower.on(pool)).limit(50).toList();

        checks.awaitHits(50).release();
        assertThat(waiters).map(Borrower::connection).doesNotHaveDuplicates();
    }

    @Test
    void theStartWaitsForASlowFirstConnect() throws Exception {
        PooledDataSource pool = pool(1);
        pool.setAcquireTimeout(Duration.ofMillis(500));
        Rig login = database.on("connect").block();
        FutureTask<Throwable> start = new FutureTask<>(() -> catchThrowable(pool::start));
        new Thread(start).start();
        login.awaitHits(1);
        await().until(() -> pool.snapshot().waiting() == 1);

        clock.pass(Duration.ofMillis(900));
        login.release();

        assertThat(start.get()).isNull();
    }

    @Test
    void theStartGivesUpOnASilentServerAtOpenTimeout() throws Exception {
        PooledDataSource pool = pool(1);
        pool.setSettings("acquireTimeout=500ms; openTimeout=3s");
        database.on("connect").block();
        FutureTask<Throwable> start = new FutureTask<>(() -> catchThrowable(pool::start));
        new Thread(start).start();
        await().until(() -> pool.snapshot().waiting() == 1);

        assertThat(advanceUntil(Duration.ofMillis(100), start::isDone)).isGreaterThanOrEqualTo(Duration.ofSeconds(3));
        assertThat(start.get()).isInstanceOf(SQLTransientConnectionException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"adaptive", "overflow"})
    void maxWaitersHoldsBeforeSizingFirstMovesTheLimit(String sizing) {
        PooledDataSource pool = pool(10);
        pool.setSettings("maxWaiters=2; sizing=" + sizing);
        database.on("connect").block();

        List<Borrower> callers =
                Stream.generate(() -> Borrower.on(pool)).limit(30).toList();

        await().until(() -> pool.snapshot().waiting()
                        + callers.stream().filter(Borrower::isDone).count()
                == 30);
        assertThat(pool.snapshot().waiting()).isBetween(1 + 2, pool.snapshot().limit() + 2);
    }

    @Test
    void aFailedFirstConnectShowsItsCallersFrames() {
        database.on("connect").fail("08001");

        assertThat(catchThrowable(pool(1)::start).getStackTrace())
                .extracting(StackTraceElement::getMethodName)
                .containsSubsequence("connect", "aFailedFirstConnectShowsItsCallersFrames");
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 60})
    void anInterruptedThreadIsLentAnIdleConnectionHoweverStale(long idleSeconds) throws SQLException {
        PooledDataSource pool = filled(pool(1), 1);
        clock.advance(Duration.ofSeconds(idleSeconds));

        Thread.currentThread().interrupt();
        Connection connection = pool.getConnection();

        assertThatThrownBy(pool::getConnection).hasMessageContaining("interrupted");
        assertThat(Thread.interrupted()).isTrue();
        assertThat(connection.isValid(1)).isTrue();
    }
}

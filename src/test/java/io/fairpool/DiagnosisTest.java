package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.AcquireTimeoutException.Reason;
import io.fairpool.api.Credentials;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Rig;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;

class DiagnosisTest extends StubPoolFixture {
    private PooledDataSource impatient(int maxSize) {
        PooledDataSource pool = pool(maxSize);
        pool.setName("shop");
        pool.setAcquireTimeout(Duration.ofSeconds(2));
        return pool;
    }

    private AcquireTimeoutException timeOut(PooledDataSource pool) {
        Borrower borrower = Borrower.queuedOn(pool);
        advance(Duration.ofSeconds(2), Duration.ofMillis(100));
        return (AcquireTimeoutException) borrower.failure();
    }

    @Test
    void exhaustionNamesTheLongestHoldersAndWhereTheyAre() throws Exception {
        PooledDataSource pool = impatient(2);
        Rig query = database.on("executeQuery").block();
        new Thread(new FutureTask<>(() -> runReport(pool)), "nightly-report").start();
        query.awaitHits(1);
        clock.advance(Duration.ofSeconds(40));
        Borrower.on(pool).connection();

        AcquireTimeoutException timeout = timeOut(pool);

        assertThat(timeout.reason()).isEqualTo(Reason.ALL_LENT);
        assertThat(timeout.getMessage())
                .startsWith("shop had no connection to lend after 2000 ms (total=2, active=2, idle=0, waiting=1,")
                .containsSubsequence(
                        "1 running for 42.0 s",
                        "\"nightly-report\"",
                        "SQL: SELECT ?",
                        "now at",
                        "runReport",
                        "1 idle for 2000 ms",
                        "\"borrower\"");
        assertThat(timeout.getCause()).isNull();
        assertThat(timeout.snapshot().loans().get(0)).satisfies(longest -> {
            assertThat(longest.threadName()).isEqualTo("nightly-report");
            assertThat(longest.age()).isEqualTo(Duration.ofSeconds(42));
            assertThat(longest.stack()).anyMatch(frame -> frame.getMethodName().equals("runReport"));
        });
        assertThat(serialized(timeout).snapshot().loans()).hasSize(2);
    }

    private static boolean runReport(DataSource pool) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return connection.createStatement().executeQuery("SELECT 1").next();
        }
    }

    private static AcquireTimeoutException serialized(AcquireTimeoutException timeout) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) {
            out.writeObject(timeout);
        }
        try (var in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()))) {
            return (AcquireTimeoutException) in.readObject();
        }
    }

    @Test
    void aConnectFailureIsTheCauseOnlyWhileItIsCurrent() throws SQLException {
        PooledDataSource pool = filled(impatient(1), 1);
        SQLException refusal = new SQLException("password authentication failed", "28P01");
        Rig refusing = database.on("connect").fail(refusal);
        pool.renew();

        AcquireTimeoutException failing = timeOut(pool);
        assertThat(failing.reason()).isEqualTo(Reason.CONNECT_FAILING);
        assertThat(failing.getMessage()).contains("password authentication failed (SQLState 28P01)");
        assertThat(failing.getCause()).isSameAs(refusal);
        assertThat(failing.getSQLState()).isEqualTo("08001");

        refusing.release();
        advanceUntil(Duration.ofSeconds(1), () -> pool.snapshot().idle() == 1);
        Borrower.on(pool).connection();
        assertThat(timeOut(pool).getCause()).isNull();
    }

    @Test
    void aConnectFailureIsInTheMessageWhateverElseIsWrong() throws SQLException {
        PooledDataSource pool = filled(impatient(1), 1);
        database.on("connect").fail("08001");
        pool.renew();
        await().until(() -> pool.snapshot().connectFailure().isPresent());
        pool.suspend();
        pool.setAcquireTimeout(Duration.ofMillis(1));
        Borrower borrower = Borrower.queuedOn(pool);
        clock.advance(Duration.ofMillis(1));

        AcquireTimeoutException timeout = (AcquireTimeoutException) borrower.failure();

        assertThat(timeout.reason()).isEqualTo(Reason.SUSPENDED);
        assertThat(timeout.getMessage()).contains("resume()", "The last connect failed: Rigged failure");
        assertThat(timeout.getCause()).isNotNull();
    }

    @Test
    void aConnectFailureIsOldNewsOnceThePoolHasStoppedTrying() throws SQLException {
        PooledDataSource pool = impatient(2);
        pool.setMinSize(1);
        Connection held = pool.getConnection();
        database.on("connect").once().fail("08001");
        Borrower served = Borrower.queuedOn(pool);
        await().until(() -> pool.snapshot().connectFailure().isPresent());
        held.close();
        served.connection();
        clock.advance(Duration.ofMinutes(1));
        await().until(() -> clock.sleepers() == 1);

        database.on("connect").block();
        AcquireTimeoutException timeout = timeOut(pool);

        assertThat(timeout.reason()).isEqualTo(Reason.CONNECT_HANGING);
        assertThat(timeout.getCause()).isNull();
    }

    @Test
    void aTimeoutDuringTheBackOffOfAFailedStartGivesItsError() {
        database.requireLogin("app", "right");
        PooledDataSource pool = impatient(1);
        pool.setMinSize(0);
        Throwable refusal = catchThrowable(pool::getConnection);

        assertThat(timeOut(pool).getCause()).isSameAs(refusal);

        advanceUntil(Duration.ofSeconds(1), () -> threadsOf(pool) == 0);
    }

    @Test
    void hangingConnectsAreCalledThat() {
        database.on("connect").block();
        AcquireTimeoutException timeout = timeOut(impatient(2));
        assertThat(timeout.reason()).isEqualTo(Reason.CONNECT_HANGING);
        assertThat(timeout.getMessage()).contains("Connects are hanging");
    }

    @Test
    void hangingChecksAreCalledThat() throws SQLException {
        PooledDataSource pool = filled(impatient(2), 2);
        pool.setAcquireTimeout(Duration.ofMillis(80));
        Rig check = database.on("isValid").block();
        clock.advance(Duration.ofSeconds(1));
        Borrower borrower = Borrower.queuedOn(pool);
        check.awaitHits(1);
        clock.awaitScheduler();
        clock.advance(Duration.ofMillis(80));

        AcquireTimeoutException timeout = (AcquireTimeoutException) borrower.failure();
        assertThat(timeout.reason()).isEqualTo(Reason.CHECK_HANGING);
        assertThat(timeout.getMessage()).contains("Checks or closes of open connections are hanging");
    }

    @Test
    void aHungCheckIsMentionedWhenItsReplacementHangsToo() throws SQLException {
        PooledDataSource pool = filled(impatient(1), 1);
        pool.setAcquireTimeout(Duration.ofSeconds(4));
        Rig hang = database.on("isValid", "connect").block();
        clock.advance(Duration.ofSeconds(1));
        Borrower borrower = Borrower.queuedOn(pool);
        for (int calls = 1; calls <= 2; calls++) {
            hang.awaitHits(calls);
            clock.awaitScheduler();
            clock.advance(Duration.ofSeconds(1));
        }
        hang.awaitHits(3);
        clock.awaitScheduler();
        clock.advance(Duration.ofSeconds(2));
        assertThat(borrower.failure().getMessage()).contains("Connects are hanging", "A check failed", "it hung");
    }

    @Test
    void failingChecksAreCalledThat() throws SQLException {
        PooledDataSource pool = impatient(1);
        pool.setValidationSql("SELECT 1 FROM heartbeat");
        filled(pool, 1);
        database.on("execute").fail(new SQLException("no table heartbeat", "42P01"));
        clock.advance(Duration.ofSeconds(1));
        AcquireTimeoutException timeout = timeOut(pool);
        assertThat(timeout.reason()).isEqualTo(Reason.CHECK_FAILING);
        assertThat(timeout.getMessage()).contains("failing their checks", "no table heartbeat");
    }

    @Test
    void aNestedBorrowDeadlockIsCalledThatAndEndsWhenOneGivesUp() throws Exception {
        PooledDataSource pool = impatient(2);
        CountDownLatch secondMayNest = new CountDownLatch(1);
        FutureTask<Throwable> first = nest(pool, () -> pool.snapshot().active() == 2);
        FutureTask<Throwable> second = nest(pool, () -> secondMayNest.getCount() == 0);
        await().until(() -> pool.snapshot().loans().stream().anyMatch(PoolSnapshot.Loan::waitingForAnother));
        clock.advance(Duration.ofSeconds(1));
        secondMayNest.countDown();
        await().until(() -> pool.snapshot().loans().stream().allMatch(PoolSnapshot.Loan::waitingForAnother));

        clock.advance(Duration.ofSeconds(1));

        assertThat(first.get()).isInstanceOfSatisfying(AcquireTimeoutException.class, timeout -> {
            assertThat(timeout.reason()).isEqualTo(Reason.NESTED_BORROW_DEADLOCK);
            assertThat(timeout.getMessage()).contains("nested-borrow deadlock");
        });
        assertThat(second.get()).isNull();
    }

    private static FutureTask<Throwable> nest(DataSource pool, Callable<Boolean> when) {
        FutureTask<Throwable> task = new FutureTask<>(() -> catchThrowable(() -> {
            try (Connection outer = pool.getConnection()) {
                await().until(when);
                pool.getConnection().close();
                outer.clearWarnings();
            }
        }));
        new Thread(task).start();
        return task;
    }

    @Test
    void aThreadWhoseConnectionAnotherReturnedIsNoLongerAHolder() throws SQLException {
        PooledDataSource pool = impatient(1);
        Connection mine = pool.getConnection();
        new Thread(new FutureTask<>(() -> catchThrowable(mine::close))).start();
        Borrower.on(pool).connection();
        assertThat(pool.snapshot().loans())
                .extracting(PoolSnapshot.Loan::threadName)
                .containsExactly("borrower");
    }

    @Test
    void aStormOfTimeoutsReadsAStackOnceASecond() throws Exception {
        PooledDataSource pool = impatient(1);
        pool.setMaxWaiters(0);
        Rig query = database.on("executeQuery").block();
        AtomicInteger reads = new AtomicInteger();
        Thread holder = new Thread(new FutureTask<>(() -> runReport(pool))) {
            @Override
            public StackTraceElement[] getStackTrace() {
                reads.incrementAndGet();
                return super.getStackTrace();
            }
        };
        holder.start();
        query.awaitHits(1);

        for (int i = 0; i < 2_500; i++) {
            assertThat(timeoutOf(pool).reason()).isEqualTo(Reason.TOO_MANY_WAITERS);
            clock.advance(Duration.ofMillis(1));
        }

        assertThat(reads).hasValue(3);
    }

    @Test
    void aSnapshotNeitherStartsThePoolNorWaitsForTheDriver() {
        PooledDataSource pool = impatient(3);
        assertThat(pool.snapshot().limit()).isEqualTo(3);
        assertThat(threadsOf(pool)).isZero();

        database.on("*").block();
        Borrower.queuedOn(pool);
        await().until(() -> pool.snapshot().connecting() == 1);
        assertThat(pool.snapshot()).hasToString("shop (total=0, active=0, idle=0, waiting=1, connecting=1, limit=3)");
    }

    @Test
    void aLongLoanIsReportedOnceWithItsStackAndAgainWhenItEnds() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setLeakThreshold(Duration.ofSeconds(10));
        Connection kept = pool.getConnection();

        assertThat(advanceUntil(Duration.ofSeconds(1), () -> !logs.warnings().isEmpty()))
                .isGreaterThanOrEqualTo(Duration.ofSeconds(10));
        advance(Duration.ofSeconds(30), Duration.ofSeconds(1));
        assertThat(logs.warnings()).singleElement().asString().contains("may have leaked");
        assertThat(logs.text()).contains("aLongLoanIsReportedOnce");

        kept.close();
        advanceUntil(Duration.ofSeconds(1), () -> logs.warnings().size() == 2);
        assertThat(logs.warnings().get(1)).contains("came back");
    }

    @Test
    void maxLoanTimeTakesTheConnectionBackAndItsHolderIsToldWhy() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setMaxLoanTime(Duration.ofSeconds(10));
        Connection kept = pool.getConnection();
        kept.setAutoCommit(false);
        Statement statement = kept.createStatement();
        statement.execute("INSERT 1");

        assertThat(physical(borrowAsTimePasses(pool).connection()).id()).isEqualTo(2);

        assertThatThrownBy(() -> statement.execute("INSERT 2")).hasMessageContaining("maxLoanTime (10.0 s)");
        assertThatThrownBy(kept::commit).hasMessageContaining("maxLoanTime");
        kept.close();
        assertThat(database.calls("abort")).hasSize(1);
        assertThat(database.committed()).isEmpty();
    }

    @Test
    void noSecretIsShownAnywhere() throws SQLException {
        String secret = "hunter2marker";
        PooledDataSource pool = impatient(1);
        String url = database.url() + "?password=" + secret + "A&sslpassword=" + secret + "B&at=me:" + secret + "A@h";
        pool.setUrl(url);
        pool.setPassword(secret + "C");
        pool.setCredentialsProvider(() -> new Credentials("app", secret + "D"));
        String quote = "cannot use " + url + " with " + secret + "C or " + secret + "D";
        List<Object> shown = new ArrayList<>();

        Connection connection = pool.getConnection();

        database.on("connect").fail(new IllegalStateException(quote));
        database.on("commit").fail(new SQLException(quote, "08006", new RuntimeException(quote)));
        assertThatThrownBy(connection::commit).as("the borrower's own error").hasMessage(quote);
        shown.addAll(List.of(pool, connection));
        shown.addAll(List.of(catchThrowable(connection::rollback), timeOut(pool), pool.snapshot()));
        PooledDataSource misaddressed = pool(1);
        misaddressed.setUrl("jdbc:nothing://me:" + secret + "@host/db");
        shown.add(catchThrowable(misaddressed::start));

        for (Object each : shown) {
            String text = each instanceof Throwable error ? Throwables.getStackTrace(error) : each.toString();
            assertThat(text).doesNotContain(secret);
        }
        await().until(() -> logs.text().contains("is broken") && logs.text().contains("cannot connect"));
        assertThat(logs.text()).contains("cannot use").doesNotContain(secret);
    }
}

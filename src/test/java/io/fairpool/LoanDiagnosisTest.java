package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.testing.Allocation;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What a timeout says of the loans that hold the pool. */
class LoanDiagnosisTest extends StubPoolFixture {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final PooledDataSource pool = pool(4);
    private final ExecutorService requests = Executors.newFixedThreadPool(4);

    @BeforeEach
    void start() throws SQLException {
        pool.setAcquireTimeout(TIMEOUT);
        filled(pool, 4);
    }

    @AfterEach
    void stopRequests() {
        requests.shutdownNow();
    }

    private <T> List<Future<T>> onEachThread(Callable<T> request) {
        CyclicBarrier together = new CyclicBarrier(4);
        return Stream.generate(() -> requests.submit(() -> {
                    together.await();
                    return request.call();
                }))
                .limit(4)
                .toList();
    }

    private <T> void finishOnEachThread(Callable<T> request) throws Exception {
        for (Future<T> done : onEachThread(request)) {
            done.get();
        }
    }

    private AcquireTimeoutException timeOut() {
        Borrower borrower = Borrower.queuedOn(pool);
        clock.pass(TIMEOUT);
        return (AcquireTimeoutException) borrower.failure();
    }

    @Test
    void aSnapshotDoesNotReadAllOfAHugeStatement() throws SQLException {
        String huge = "SELECT " + "x".repeat(2_000_000);
        for (Connection connection : TestPools.borrow(pool, 4)) {
            connection.createStatement().execute(huge);
        }
        assertThat(pool.snapshot().loans())
                .allSatisfy(loan -> assertThat(loan.sql().orElseThrow()).hasSize(300));

        assertThat(Allocation.of(pool::snapshot)).isLessThan(huge.length() / 4);
    }

    /** The first of four requests, each of which is to wait for a connection, to time out. */
    private AcquireTimeoutException timeoutOfRequests(Callable<?> request) {
        Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
        onEachThread(
                () -> failures.add(Objects.requireNonNullElse(catchThrowable(request::call), new Error("served"))));
        await().until(() -> pool.snapshot().waiting() == 4 && clock.sleepers() == 5);
        clock.pass(TIMEOUT);
        await().until(() -> failures.size() == 4);
        return (AcquireTimeoutException) failures.stream()
                .filter(AcquireTimeoutException.class::isInstance)
                .findFirst()
                .orElseThrow();
    }

    private boolean monthlyReport() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return connection
                    .prepareStatement("SELECT sum(total)\n FROM orders WHERE card = '4111-1111' AND id > 42")
                    .execute();
        }
    }

    private Connection leakyLookup() throws SQLException {
        Connection connection = pool.getConnection();
        connection.createStatement().execute("SELECT name FROM users");
        return connection;
    }

    private boolean unrelatedWork(CountDownLatch begun) throws InterruptedException {
        begun.countDown();
        return new CountDownLatch(1).await(1, TimeUnit.DAYS);
    }

    @Test
    void slowQueriesThatAreAlikeAreOneItemWithTheirMaskedSqlAndTheApplicationsFrames() {
        Rig query = database.on("execute").block();
        onEachThread(this::monthlyReport);
        query.awaitHits(4);

        AcquireTimeoutException timeout = timeOut();

        assertThat(timeout.getMessage())
                .contains("running slow SQL", "\n  - 4 running for 2000 ms", "and 1 more")
                .containsOnlyOnce("SQL: SELECT sum(total) FROM orders WHERE card = ? AND id > ?\n")
                .containsOnlyOnce("now at io.fairpool.LoanDiagnosisTest.monthlyReport(")
                .doesNotContain("4111", "Rig", "java.", "leak");
        assertThat(timeout.snapshot().loans())
                .extracting(PoolSnapshot.Loan::state)
                .containsOnly(PoolSnapshot.Loan.State.RUNNING);
    }

    @Test
    void longSqlIsCutAndALoanDoesNotShowThatOfTheOneBefore() throws SQLException {
        pool.setMaxSize(1);
        await().until(() -> pool.snapshot().total() == 1);
        try (Connection connection = pool.getConnection()) {
            connection.createStatement().execute("SELECT " + "a, ".repeat(100_000) + "b");
            assertThat(pool.snapshot().loans().get(0).sql().orElseThrow())
                    .hasSize(300)
                    .endsWith("...");
        }

        pool.getConnection();

        assertThat(pool.snapshot().loans().get(0).sql()).isEmpty();
    }

    @Test
    void aLeakIsNamedWithItsLastSqlAndItsLineButNotWithItsThreadsOtherWork() throws Exception {
        finishOnEachThread(this::leakyLookup);
        CountDownLatch begun = new CountDownLatch(4);
        onEachThread(() -> unrelatedWork(begun));
        begun.await();
        clock.pass(Duration.ofSeconds(1));

        AcquireTimeoutException timeout = timeOut();

        assertThat(timeout.reason()).isEqualTo(AcquireTimeoutException.Reason.ALL_LENT);
        assertThat(timeout.getMessage())
                .contains("probable leak", "4 idle for 3000 ms", "last SQL: SELECT name FROM users")
                .contains("borrowed at io.fairpool.LoanDiagnosisTest.leakyLookup(")
                .doesNotContain("unrelatedWork");
        assertThat(timeout.snapshot().loans()).allMatch(loan -> loan.stack().isEmpty());
    }

    /** The same holds for a connection that was borrowed here and handed to another executor. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void threadsThatLeakedAndBorrowAgainAreNoDeadlock(boolean sameRequest) throws Exception {
        finishOnEachThread(this::leakyLookup);

        AcquireTimeoutException timeout = timeoutOfRequests(sameRequest ? this::leakyLookup : this::monthlyReport);

        assertThat(timeout.reason()).isEqualTo(AcquireTimeoutException.Reason.ALL_LENT);
        assertThat(timeout.getMessage()).contains("probable leak").doesNotContain("deadlock", "now at");
    }

    @Test
    void aLeakEarlierInTheSameRequestIsNoDeadlock() {
        AcquireTimeoutException timeout = timeoutOfRequests(() -> {
            leakyLookup();
            await().until(() -> pool.snapshot().active() == 4);
            return monthlyReport();
        });

        assertThat(timeout.getMessage()).contains("probable leak").doesNotContain("deadlock");
    }

    @Test
    void springsRequiresNewIsADeadlock() {
        var manager = new DataSourceTransactionManager(pool);
        var requiresNew = new TransactionTemplate(manager);
        requiresNew.setPropagationBehavior(TransactionTemplate.PROPAGATION_REQUIRES_NEW);

        AcquireTimeoutException timeout = timeoutOfRequests(() -> {
            try {
                return requiresNew.execute(outer -> {
                    await().until(() -> pool.snapshot().active() == 4);
                    return requiresNew.execute(inner -> true);
                });
            } catch (RuntimeException e) {
                throw (Exception) e.getCause();
            }
        });

        assertThat(timeout.reason()).isEqualTo(AcquireTimeoutException.Reason.NESTED_BORROW_DEADLOCK);
    }

    @Test
    void theStackIsThatOfTheThreadWhichUsesTheConnection() throws Exception {
        Rig query = database.on("executeUpdate").block();
        Queue<Connection> handedOver = new ConcurrentLinkedQueue<>(TestPools.borrow(pool, 4));
        onEachThread(() -> finishElsewhere(handedOver.remove()));
        query.awaitHits(4);

        assertThat(timeOut().getMessage()).contains("now at io.fairpool.LoanDiagnosisTest.finishElsewhere(");
    }

    private static int finishElsewhere(Connection connection) throws SQLException {
        return connection.createStatement().executeUpdate("UPDATE stock SET n = n - 1");
    }

    @Test
    void anOpenTransactionIsNamedWithHowLongItHasBeenIdle() throws SQLException {
        List<Connection> held = TestPools.borrow(pool, 4);
        clock.pass(Duration.ofSeconds(1));
        for (Connection connection : held) {
            connection.setAutoCommit(false);
            finishElsewhere(connection);
        }

        assertThat(timeOut().getMessage())
                .contains("Most are idle in a transaction", "4 idle in a transaction for 2000 ms, on loan for 3000 ms");

        held.get(0).commit();
        assertThat(pool.snapshot().loans())
                .filteredOn(loan -> loan.state() == PoolSnapshot.Loan.State.IDLE)
                .hasSize(1);
    }

    @Test
    void aBusyPoolRecordsFewBorrowsUntilALeakIsSuspected() throws SQLException {
        borrowAHundredTimes();
        List<Connection> leaked = TestPools.borrow(pool, 4);
        assertThat(timeOut().getMessage())
                .contains("From now on the pool records")
                .doesNotContain("borrowed at");

        leaked.get(0).close();
        borrowAHundredTimes();
        leakyLookup();

        assertThat(timeOut().getMessage()).contains("borrowed at io.fairpool.LoanDiagnosisTest.leakyLookup(");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 11})
    void onlyAPoolThatIsNotVeryBusyGoesOnSamplingItsBorrows(int hundreds) throws SQLException {
        for (int i = 0; i < hundreds; i++) {
            borrowAHundredTimes();
        }
        clock.pass(Duration.ofMillis(1100));

        leakyLookup();

        assertThat(pool.snapshot().loans().get(0).borrowedAt().isEmpty()).isEqualTo(hundreds > 10);
    }

    private void borrowAHundredTimes() throws SQLException {
        for (int i = 0; i < 100; i++) {
            pool.getConnection().close();
        }
    }

    @Test
    void theReasonCanBeHadWithoutQueueing() throws Exception {
        assertThat(pool.diagnose()).isEmpty();
        finishOnEachThread(this::leakyLookup);
        clock.pass(Duration.ofSeconds(1));

        assertThat(pool.diagnose().orElseThrow().getMessage()).contains("waiting=0", "probable leak");
    }

    @Test
    void theReasonForAFailedStartCanBeHadWithoutStartingAgain() {
        PooledDataSource refused = pool(1);
        assertThat(refused.diagnose()).isEmpty();
        Rig refusal = database.on("connect").fail(new SQLException("wrong password", "28P01"));
        assertThatThrownBy(refused::start).hasMessage("wrong password");

        assertThat(refused.diagnose().orElseThrow().getMessage()).contains("Connects are failing: wrong password");
        assertThat(refusal.hits()).isEqualTo(1);
    }
}

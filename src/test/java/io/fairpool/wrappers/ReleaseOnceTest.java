package io.fairpool.wrappers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Rig;
import io.fairpool.testing.StubConnection;
import io.fairpool.testing.StubDatabase;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A loan ends once, whoever closes it and however often, and its handles then reach nobody else's. */
class ReleaseOnceTest {
    private final StubDatabase db = new StubDatabase();
    private final PooledDataSource pool = TestPools.on(db, 1);
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void close() {
        threads.shutdownNow();
        db.close();
        pool.setShutdownTimeout(Duration.ofMillis(1));
        pool.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void secondCloseLeavesTheNextLoanAlone(boolean used) throws SQLException {
        Connection first = pool.getConnection();
        if (used) {
            first.createStatement().execute("SELECT 1");
        }
        first.close();
        Connection second = pool.getConnection();
        second.setAutoCommit(false);
        second.createStatement().execute("INSERT second");
        db.forgetCalls();

        first.close();
        first.abort(Runnable::run);

        assertThat(first.isClosed()).isTrue();
        assertThat(first.isValid(1)).isFalse();
        assertThat(db.calls()).isEmpty();
        Borrower third = Borrower.queuedOn(pool);
        second.commit();
        assertThat(db.committed()).containsExactly("INSERT second");
        assertThat(third.isDone()).isFalse();
        second.close();
        third.connection().close();
        assertThat(db.opened()).isOne();
    }

    @Test
    void keptChildrenCannotReachTheNextLoan() throws SQLException {
        Connection first = pool.getConnection();
        Statement kept = first.createStatement();
        ResultSet rows = kept.executeQuery("SELECT 1");
        ResultSet tables = first.getMetaData().getTableTypes();
        first.close();

        try (Connection second = pool.getConnection()) {
            second.createStatement();
            db.forgetCalls();

            assertThatExceptionOfType(SQLException.class).isThrownBy(() -> kept.execute("INSERT first"));
            assertThatExceptionOfType(SQLException.class).isThrownBy(kept::cancel);
            assertThatExceptionOfType(SQLException.class).isThrownBy(rows::next);
            assertThatExceptionOfType(SQLException.class).isThrownBy(tables::next);
            assertThat(List.of(kept.isClosed(), rows.isClosed(), tables.isClosed()))
                    .containsOnly(true);
            tables.close();
            rows.close();
            kept.close();

            assertThat(db.calls()).isEmpty();
            assertThat(db.openStatements()).isOne();
        }
    }

    @Test
    void returnClosesExactlyTheForgottenStatements() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            List<Statement> statements = new ArrayList<>();
            for (int i = 0; i < 30; i++) {
                statements.add(connection.prepareStatement("SELECT " + i));
            }
            for (int i : new int[] {29, 0, 14, 15, 13, 1, 28}) {
                statements.get(i).close();
            }
            assertThat(db.openStatements()).isEqualTo(23);
        }
        assertThat(db.openStatements()).isZero();
        assertThat(db.calls("Statement.close")).hasSize(30);
        assertThat(db.live()).isOne();
    }

    @Test
    void shortStatementsCostLittleHoweverManyOthersAreOpen() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            for (int open = 1; open <= 40; open++) {
                connection.prepareStatement("SELECT 1");
                db.forgetCalls();
                for (int i = 0; i < 100; i++) {
                    connection.createStatement().close();
                }
                assertThat(db.calls("Statement.isClosed").size()).isLessThan(200);
            }
        }
    }

    @Test
    void longLoanLetsGoOfStatementsThatTheDriverClosed() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            var first = new WeakReference<>(connection.createStatement());
            db.on("Statement.isClosed").returning(true);
            for (int i = 0; i < 100; i++) {
                connection.createStatement();
            }
            await().until(() -> {
                System.gc();
                return first.refersTo(null);
            });
        }
    }

    @Test
    void driverThatCannotTellWhetherAStatementIsClosedLosesNone() throws SQLException {
        db.on("Statement.isClosed").fail(new SQLFeatureNotSupportedException());
        try (Connection connection = pool.getConnection()) {
            for (int i = 0; i < 100; i++) {
                connection.createStatement();
            }
        }
        assertThat(db.openStatements()).isZero();
    }

    @Test
    void closesRacingWithTheOwnerFreeTheSeatOnceAndLeaveNoStatement() throws Exception {
        db.recordCalls(false);
        for (int round = 0; round < 2_000; round++) {
            Connection connection = pool.getConnection();
            var start = new CyclicBarrier(3);
            Callable<Void> closer = () -> {
                start.await();
                connection.close();
                return null;
            };
            Callable<Void> owner = () -> {
                start.await();
                useUntilRefused(connection);
                return null;
            };
            for (Future<Void> racer : threads.invokeAll(List.of(closer, owner, closer))) {
                racer.get();
            }

            try (Connection next = pool.getConnection()) {
                assertThat(next.unwrap(StubConnection.class).openStatements()).isZero();
                assertThat(pool.snapshot().active()).isOne();
                assertThat(pool.snapshot().idle()).isZero();
            }
        }
        assertThat(db.peak()).isOne();
        assertThat(db.repeatedCloses()).isZero();
    }

    @Test
    void statementThatArrivesAfterTheCloseIsNotLeftOpen() throws Exception {
        Connection connection = pool.getConnection();
        Rig slow = db.on("createStatement").once().block();
        Future<Statement> late = threads.submit(() -> connection.createStatement());
        slow.awaitHits(1);

        connection.close();
        slow.release();

        assertThat(late)
                .failsWithin(Duration.ofSeconds(20))
                .withThrowableThat()
                .withCauseInstanceOf(SQLException.class);
        await().until(() -> db.openStatements() == 0);
    }

    @Test
    void closeDuringAnotherThreadsExecuteDestroysTheConnection() throws Exception {
        Connection connection = pool.getConnection();
        StubConnection busy = connection.unwrap(StubConnection.class);
        Statement statement = connection.createStatement();
        Rig running = busy.on("execute").blockUntilAborted();
        Future<Boolean> query = threads.submit(() -> statement.execute("INSERT late"));
        running.awaitHits(1);

        connection.close();

        assertThat(query)
                .failsWithin(Duration.ofSeconds(20))
                .withThrowableThat()
                .withCauseInstanceOf(SQLException.class);
        try (Connection next = pool.getConnection()) {
            assertThat(next.unwrap(StubConnection.class)).isNotSameAs(busy);
        }
        assertThat(db.committed()).isEmpty();
    }

    @Test
    void closingTheStatementFirstDoesNotHideAnotherThreadsFetch() throws Exception {
        Connection connection = pool.getConnection();
        StubConnection busy = connection.unwrap(StubConnection.class);
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("SELECT 1");
        Rig fetching = busy.on("next").blockUntilAborted();
        Future<Boolean> fetch = threads.submit(rows::next);
        fetching.awaitHits(1);
        statement.close();
        connection.close();

        try (Connection next = pool.getConnection()) {
            assertThat(next.unwrap(StubConnection.class)).isNotSameAs(busy);
        }
        assertThat(fetch).failsWithin(Duration.ofSeconds(20));
    }

    @Test
    void threadIsNoHolderOnceAnotherHasReturnedItsLoan() throws Exception {
        Connection lentHere = pool.getConnection();
        threads.submit(() -> {
                    lentHere.close();
                    return null;
                })
                .get();
        assertThat(pool.snapshot().loans()).isEmpty();

        Connection lentElsewhere = Borrower.on(pool).connection();
        assertThat(pool.snapshot().loans()).map(PoolSnapshot.Loan::threadName).containsExactly("borrower");
        lentElsewhere.close();

        pool.getConnection().close();
        assertThat(db.opened()).isOne();
    }

    private static void useUntilRefused(Connection connection) {
        try {
            for (int i = 0; i < 30; i++) {
                Statement forgotten = connection.createStatement();
                connection.prepareStatement("SELECT 1").close();
                forgotten.getQueryTimeout();
            }
        } catch (SQLException refused) {
            // The only failure that is allowed.
        }
    }
}

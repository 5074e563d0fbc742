package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.CloseReason;
import io.fairpool.testing.Call;
import io.fairpool.testing.Rig;
import io.fairpool.testing.StubConnection;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FailingDriverTest extends StubPoolFixture {
    static Stream<Arguments> everyCallAndEveryKindOfFailure() {
        List<Throwable> failures = List.of(
                new SQLException("rigged", "HY000"),
                new IllegalStateException("rigged"),
                new OutOfMemoryError("rigged"));
        return Stream.of(("connect isValid isClosed close abort rollback getAutoCommit setAutoCommit setReadOnly"
                                + " setSchema getSchema getNetworkTimeout setNetworkTimeout clearWarnings createStatement"
                                + " execute Statement.close isWrapperFor *")
                        .split(" ", -1))
                .flatMap(call -> failures.stream().map(failure -> Arguments.of(call, failure)));
    }

    @ParameterizedTest
    @MethodSource("everyCallAndEveryKindOfFailure")
    void noFailureCostsCapacityOrCommitsWork(String call, Throwable failure) throws SQLException {
        PooledDataSource pool = pool(2);
        pool.setValidateAfter(Duration.ZERO);
        filled(pool, 2);
        Rig rig = database.on(call).times(5).fail(failure);

        for (int i = 0; i < 6; i++) {
            Connection connection = borrowAsTimePasses(pool).connection();
            Throwable thrown = catchThrowable(() -> {
                connection.setAutoCommit(false);
                connection.setReadOnly(true);
                connection.setSchema("other");
                connection.createStatement().execute("INSERT 1");
            });
            assertThat(thrown).isIn(null, failure);
            connection.close();
            if (i % 2 == 1) {
                pool.renew();
            }
        }

        rig.release();
        assertAllCanBeLent(pool);
        assertThat(database.committed()).isEmpty();
        assertThat(database.peak()).isLessThanOrEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rollback", "setReadOnly", "clearWarnings", "Statement.close"})
    void aConnectionThatCannotBeCleanedIsDestroyed(String call) throws SQLException {
        database.commitOnClose();
        PooledDataSource pool = pool(1);
        Connection connection = pool.getConnection();
        StubConnection first = physical(connection);
        connection.setReadOnly(true);
        connection.setAutoCommit(false);
        connection.createStatement().execute("INSERT 1");
        first.on(call).fail(new IllegalStateException("rigged"));

        connection.close();

        assertThat(physical(pool.getConnection()).id()).isEqualTo(2);
        assertThat(first.calls("abort", "close")).extracting(Call::name).containsExactly("abort", "close");
        assertThat(database.committed()).isEmpty();
        await().until(() -> closes.contains(CloseReason.FAILED_RESET));
    }

    @Test
    void afterAFailedRollbackAutoCommitIsNotTouched() throws SQLException {
        Connection connection = pool(1).getConnection();
        connection.setAutoCommit(false);
        database.forgetCalls();
        database.on("rollback").fail("HY000");
        connection.close();
        await().until(() -> !database.calls("close").isEmpty());
        assertThat(database.calls("setAutoCommit")).noneMatch(call -> call.connectionId() == 1);
    }

    @Test
    void oneFatalErrorSparesTheCallerTheOtherDeadConnections() throws SQLException {
        PooledDataSource pool = filled(pool(10), 10);
        database.killAll();
        int failures = 0;
        for (int i = 0; i < 20; i++) {
            try (Connection connection = pool.getConnection()) {
                connection.createStatement().execute("SELECT 1");
            } catch (SQLException e) {
                failures++;
            }
        }
        assertThat(failures).isEqualTo(1);
        await().until(() -> database.opened() == 20 && pool.snapshot().idle() == 10);
    }

    @ParameterizedTest
    @CsvSource({
        "08006, true", "08S01, true", "57P01, true", "57P05, true", "25P03, true", "HY001, true",
        "57014, false", "0A000, false", "23505, false", "40001, false", "XX000, false", "08003, false"
    })
    void onlyAFatalErrorEndsTheLoan(String state, boolean fatal) throws SQLException {
        PooledDataSource pool = pool(1);
        pool.configure(settings("fatalErrors", "HY001", "harmlessErrors", "08003"));
        Connection connection = pool.getConnection();
        SQLException error = new SQLException("rigged", state);
        database.on("execute").once().fail(error);

        assertThatThrownBy(() -> connection.createStatement().execute("SELECT 1"))
                .isSameAs(error);

        assertThat(connection.isClosed()).isEqualTo(fatal);
        connection.close();
        assertThat(physical(pool.getConnection()).id()).isEqualTo(fatal ? 2 : 1);
    }

    @Test
    void aFatalErrorIsFoundBehindABatchError() throws SQLException {
        Connection connection = pool(1).getConnection();
        SQLException batch = new BatchUpdateException();
        batch.setNextException(new SQLException("gone", "08006"));
        database.on("executeBatch").fail(batch);
        assertThatThrownBy(connection.createStatement()::executeBatch).isSameAs(batch);
        assertThatThrownBy(connection::commit).hasMessageContaining("is closed: it failed");
    }

    @Test
    void afterTheDriversOwnFailoverTheBorrowerKeepsTheConnectionUntilItsReturn() throws SQLException {
        PooledDataSource pool = pool(1);
        Connection connection = pool.getConnection();
        Statement statement = connection.createStatement();
        database.on("execute").once().fail(new SQLException("moved", "08S02", new SQLException("lost", "08006")));
        assertThatThrownBy(() -> statement.execute("SELECT 1")).hasMessage("moved");

        statement.execute("SELECT 1");
        connection.close();

        assertThat(physical(pool.getConnection()).id()).isEqualTo(2);
    }

    @Test
    void aRefusedWriteRenewsThePoolButLessAndLessOften() throws SQLException {
        PooledDataSource pool = pool(1);
        database.on("execute").fail("25006");
        List<Integer> lent = new ArrayList<>();
        for (int second = 0; second < 9; second++) {
            lent.add(refusedWrite(pool, false));
            await().until(() -> pool.snapshot().idle() == 1);
            clock.advance(Duration.ofSeconds(1));
        }
        assertThat(lent).containsExactly(1, 2, 3, 3, 4, 4, 4, 4, 5);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRefusedWriteThatWasAskedForRenewsNothing(boolean byThePool) throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setReadOnly(byThePool);
        database.on("execute").fail("25006");
        assertThat(refusedWrite(pool, !byThePool)).isEqualTo(refusedWrite(pool, !byThePool));
    }

    @ParameterizedTest
    @CsvSource({"1290, --super-read-only, 2", "1836, read-only mode, 2", "1290, --secure-file-priv, 1"})
    void onlyMysqlsReadOnlyErrorsRenewThePool(int code, String text, int lentNext) throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setCleanSession(false); // the fake cannot be reset, so any failed write would replace it
        database.on("getDatabaseProductName").returning("MySQL");
        database.on("execute").fail(new SQLException(text, "HY000", code));
        refusedWrite(pool, false);
        assertThat(refusedWrite(pool, false)).isEqualTo(lentNext);
    }

    private static int refusedWrite(PooledDataSource pool, boolean readOnly) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            if (readOnly) {
                connection.setReadOnly(true);
            }
            assertThatThrownBy(() -> connection.createStatement().execute("INSERT 1"))
                    .isInstanceOf(SQLException.class);
            return physical(connection).id();
        }
    }

    @Test
    void anAbortMakesRoom() throws SQLException {
        PooledDataSource pool = pool(1);
        Connection aborted = pool.getConnection();
        aborted.abort(Runnable::run);
        assertThat(physical(pool.getConnection()).id()).isEqualTo(2);
        assertThatThrownBy(aborted::commit).hasMessageContaining("aborted");
        aborted.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aConnectionClosedBehindThePoolsBackMakesRoom(boolean thenOnlyAsked) throws SQLException {
        PooledDataSource pool = pool(1);
        Connection connection = pool.getConnection();
        physical(connection).abort(Runnable::run);
        if (thenOnlyAsked) {
            assertThat(connection.isClosed()).isTrue();
        } else {
            connection.close();
        }
        assertThat(physical(pool.getConnection()).id()).isEqualTo(2);
    }

    private static Properties settings(String... keysAndValues) {
        Properties properties = new Properties();
        for (int i = 0; i < keysAndValues.length; i += 2) {
            properties.put(keysAndValues[i], keysAndValues[i + 1]);
        }
        return properties;
    }
}

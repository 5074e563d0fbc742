package io.fairpool;

import static java.sql.Connection.TRANSACTION_READ_COMMITTED;
import static java.sql.Connection.TRANSACTION_SERIALIZABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.CloseReason;
import io.fairpool.testing.Call;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A driver that the pool does not know gets every setter, and may refuse or adjust a value. */
class UnknownDriverTest extends StubPoolFixture {
    private final PooledDataSource pool = pool(1);

    @Test
    void everyCallOfATransactionReachesTheDriver() throws SQLException {
        readOnlyTransaction("SELECT 1");
        readOnlyTransaction("SELECT 1");
        database.forgetCalls();
        readOnlyTransaction(null);
        assertThat(database.calls("setReadOnly", "setAutoCommit", "commit", "rollback"))
                .hasSize(5);
    }

    @Test
    void aValueThatTheDriverRefusesFailsInTheSetterEveryTime() throws SQLException {
        pool.start();
        database.on("setTransactionIsolation").fail("HY024");
        for (int loan = 0; loan < 3; loan++) {
            try (Connection connection = pool.getConnection()) {
                assertThatThrownBy(() -> connection.setTransactionIsolation(TRANSACTION_SERIALIZABLE))
                        .isInstanceOf(SQLException.class);
                assertThat(connection.getTransactionIsolation()).isEqualTo(TRANSACTION_READ_COMMITTED);
            }
        }
    }

    @Test
    void aGetterShowsThatTheDriverIgnoredAValue() throws SQLException {
        pool.start();
        database.on("setReadOnly").returning(null);
        for (int loan = 0; loan < 3; loan++) {
            try (Connection connection = pool.getConnection()) {
                connection.setReadOnly(true);
                assertThat(connection.isReadOnly()).isFalse();
            }
        }
    }

    @Test
    void aDriverThatCannotUndoASettingFailsTheReturnAndNotTheNextBorrower() throws SQLException {
        pool.start();
        database.on("setReadOnly")
                .when(call -> call.arguments().equals(List.of(false)))
                .fail("HY000");
        try (Connection connection = pool.getConnection()) {
            connection.setReadOnly(true);
        }

        await().until(() -> closes.contains(CloseReason.FAILED_RESET));
        try (Connection next = borrowAsTimePasses(pool).connection()) {
            execute(next, "INSERT 1");
        }
        assertThat(database.committed()).containsExactly("INSERT 1");
    }

    @Test
    void theReturnHookSeesWhatTheBorrowerLastAskedFor() throws SQLException {
        List<Boolean> seen = new ArrayList<>();
        pool.setReturnHook(connection -> seen.add(physical(connection).isReadOnly()));

        for (int loan = 0; loan < 3; loan++) {
            readOnlyTransaction("SELECT 1");
        }

        assertThat(seen).containsExactly(false, false, false);
    }

    @Test
    void aSettingThatWasChangedInsideATransactionIsPutBackAtOnce() throws SQLException {
        readOnlyTransaction("SELECT 1");
        execute("SELECT 1");
        database.forgetCalls();

        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            execute(connection, "SELECT 1");
            connection.setReadOnly(true);
            connection.setAutoCommit(true);
        }

        assertThat(database.calls("setReadOnly")).map(Call::arguments).containsExactly(List.of(true), List.of(false));
    }

    /** SQL Server's driver goes back, in endRequest, to the settings that it had in beginRequest. */
    @Test
    void aRequestEndsWithTheSettingsThatItBeganWith() throws SQLException {
        pool.setRequestBoundaries(true);
        readOnlyTransaction("SELECT 1");
        database.forgetCalls();

        readOnlyTransaction("SELECT 1");

        assertThat(database.calls("setReadOnly", "endRequest"))
                .map(Call::arguments)
                .containsExactly(List.of(true), List.of(false), List.of());
    }

    private void readOnlyTransaction(String sql) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            connection.setReadOnly(true);
            connection.setAutoCommit(false);
            if (sql != null) {
                execute(connection, sql);
            }
            connection.commit();
            connection.setAutoCommit(true);
            connection.setReadOnly(false);
        }
    }

    private void execute(String sql) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            execute(connection, sql);
        }
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}

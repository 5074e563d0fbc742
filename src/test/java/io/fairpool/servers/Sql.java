package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Short ways to run SQL. */
final class Sql {
    private Sql() {}

    static void execute(Connection connection, String... statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    /** The first column of every row. */
    static List<String> column(Connection connection, String sql) throws SQLException {
        List<String> values = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                values.add(rows.getString(1));
            }
        }
        return values;
    }

    static String text(Connection connection, String sql) throws SQLException {
        return column(connection, sql).get(0);
    }

    /** One request: borrow, query, return. */
    static String text(DataSource pool, String sql) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return text(connection, sql);
        }
    }

    /** One loan that runs these statements. */
    static void execute(DataSource pool, String... statements) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            execute(connection, statements);
        }
    }

    static void assertFails(String state, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        SQLException.class,
                        e -> assertThat(e.getSQLState()).as("%s", e).isEqualTo(state));
    }

    /** Makes that many requests in a row, and returns what they threw. */
    static List<SQLException> failuresOf(int requests, DataSource pool, String sql) {
        List<SQLException> failures = new ArrayList<>();
        for (int i = 0; i < requests; i++) {
            try (Connection connection = pool.getConnection()) {
                execute(connection, sql);
            } catch (SQLException e) {
                failures.add(e);
            }
        }
        return failures;
    }

    static boolean serves(DataSource pool) {
        return failuresOf(1, pool, "SELECT 1").isEmpty();
    }

    /** Holds every connection of the pool at once, and asks each. */
    static List<String> askAll(PooledDataSource pool, String sql) throws SQLException {
        List<Connection> all = TestPools.borrow(pool, pool.getMaxSize());
        List<String> answers = new ArrayList<>();
        for (Connection connection : all) {
            answers.add(text(connection, sql));
        }
        TestPools.closeAll(all);
        return answers;
    }
}

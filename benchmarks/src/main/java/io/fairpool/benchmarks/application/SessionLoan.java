package io.fairpool.benchmarks.application;

import io.fairpool.benchmarks.harness.Database;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;

/** What one loan does, under auto-commit. A dirty one leaves state in its session, and then reads. */
public enum SessionLoan {
    READ("a read"),
    INSERT("an insert"),
    FUNCTIONS("built-in and stable functions"),
    SET("`SET`"),
    VARIABLE("a user variable"),
    CALL("`CALL`");

    private final String label;

    SessionLoan(String label) {
        this.label = label;
    }

    public static List<SessionLoan> on(Database database) {
        return Stream.of(values())
                .filter(loan -> database != Database.POSTGRESQL || (loan != VARIABLE && loan != CALL))
                .toList();
    }

    public String variant(Database database) {
        return database.label() + ", " + label;
    }

    public boolean isDirty() {
        return this == SET || this == VARIABLE || this == CALL;
    }

    static void create(Connection connection, Database database) throws SQLException {
        drop(connection, database);
        execute(connection, "CREATE TABLE fairpool_loans (id int PRIMARY KEY, name varchar(40))");
        execute(connection, "CREATE TABLE fairpool_inserts (id int)");
        execute(connection, "INSERT INTO fairpool_loans VALUES (1, 'A loan')");
        String function = "CREATE FUNCTION fairpool_twice(n int) RETURNS int ";
        if (database == Database.POSTGRESQL) {
            execute(connection, function + "STABLE LANGUAGE sql AS 'SELECT 2 * n'");
        } else {
            execute(connection, function + "DETERMINISTIC RETURN 2 * n");
            execute(connection, "CREATE PROCEDURE fairpool_enter(n int) SET @tenant = n");
        }
    }

    static void drop(Connection connection, Database database) throws SQLException {
        execute(connection, "DROP TABLE IF EXISTS fairpool_loans, fairpool_inserts");
        execute(connection, "DROP FUNCTION IF EXISTS fairpool_twice");
        if (database != Database.POSTGRESQL) {
            execute(connection, "DROP PROCEDURE IF EXISTS fairpool_enter");
        }
    }

    void run(Connection connection, Database database) throws SQLException {
        switch (this) {
            case SET ->
                execute(
                        connection,
                        database == Database.POSTGRESQL ? "SET work_mem = '5MB'" : "SET time_zone = '+01:00'");
            case VARIABLE -> execute(connection, "SET @tenant = 7");
            case CALL -> execute(connection, "CALL fairpool_enter(7)");
            default -> {}
        }
        String sql = switch (this) {
            case INSERT -> "INSERT INTO fairpool_inserts VALUES (?)";
            case FUNCTIONS -> "SELECT lower(name), now(), fairpool_twice(id) FROM fairpool_loans WHERE id = ?";
            default -> "SELECT name FROM fairpool_loans WHERE id = ?";
        };
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setInt(1, 1);
            statement.execute();
        }
    }

    static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}

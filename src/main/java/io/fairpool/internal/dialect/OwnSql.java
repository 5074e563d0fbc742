package io.fairpool.internal.dialect;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Runs the pool's own SQL on a driver's connection. */
public final class OwnSql {
    private static final int MYSQL_UNKNOWN_COMMAND = 1047;

    private OwnSql() {}

    public static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            ForcedBinary.turnOff(statement);
            statement.execute(sql);
        }
    }

    /** The rows of all the text's results, in order. A null is an empty text. */
    static List<List<String>> rows(Connection connection, String sql) throws SQLException {
        List<List<String>> all = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            ForcedBinary.turnOff(statement);
            for (boolean isQuery = statement.execute(sql);
                    isQuery || statement.getUpdateCount() != -1;
                    isQuery = statement.getMoreResults()) {
                if (isQuery) {
                    addRows(statement.getResultSet(), all);
                }
            }
        }
        return all;
    }

    private static void addRows(ResultSet result, List<List<String>> all) throws SQLException {
        int columns = result.getMetaData().getColumnCount();
        while (result.next()) {
            List<String> row = new ArrayList<>();
            for (int column = 1; column <= columns; column++) {
                row.add(Objects.requireNonNullElse(result.getString(column), ""));
            }
            all.add(row);
        }
    }

    static String value(Connection connection, String sql) throws SQLException {
        return rows(connection, sql).get(0).get(0);
    }

    /** A string for PostgreSQL that means the same under either {@code standard_conforming_strings}. */
    static String postgresLiteral(String text) {
        return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
    }

    /** A string for MySQL that means the same under any {@code sql_mode} and character set. */
    static String mySqlLiteral(String text) {
        return text.matches("[ -&(-\\[\\]-~]*")
                ? "'" + text + "'"
                : "_utf8mb4 X'" + HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8)) + "'";
    }

    static String list(Collection<String> texts, UnaryOperator<String> literal) {
        return texts.stream().map(literal).collect(Collectors.joining(", "));
    }

    static String mySqlName(String name) {
        return "`" + name.replace("`", "``") + "`";
    }

    static void throwUnlessRefusal(SQLException error) throws SQLException {
        if (!isRefusal(error)) {
            throw error;
        }
    }

    /** Whether the server lacks or forbids something in the SQL, rather than having failed this once. */
    static boolean isRefusal(SQLException error) {
        return Dialect.state(error).matches("(0A|42|XX).*|HY000") || error.getErrorCode() == MYSQL_UNKNOWN_COMMAND;
    }
}

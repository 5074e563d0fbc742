package io.fairpool.servers;

import static io.fairpool.servers.Sql.execute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fairpool.PooledDataSource;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Transactions end as asked although Connector/J's status flags, by which it skips calls, say that none is open. */
class MySqlTransactionEndTest {
    private static final String OPTIONS = "&allowMultiQueries=true&useLocalTransactionState=true";

    /** What blanks the flags. */
    enum Blanking {
        STREAMED_READ,
        PING,
        FAILED_MULTI_STATEMENT;

        void run(Connection connection) throws SQLException {
            switch (this) {
                case STREAMED_READ -> {
                    try (Statement statement = connection.createStatement()) {
                        statement.setFetchSize(Integer.MIN_VALUE);
                        try (ResultSet rows = statement.executeQuery("SELECT id FROM notes")) {
                            assertThat(rows.next()).isTrue();
                        }
                    }
                }
                case PING -> assertThat(connection.isValid(10)).isTrue();
                case FAILED_MULTI_STATEMENT ->
                    assertThatThrownBy(() -> execute(connection, "SELECT 1; SELECT * FROM missing"))
                            .isInstanceOf(SQLException.class);
            }
        }
    }

    static Stream<Arguments> cases() {
        return Stream.of(MySql.values())
                .flatMap(server -> Stream.of(Blanking.values()).map(blanking -> Arguments.of(server, blanking)));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aCommitCommits(MySql server, Blanking blanking) throws SQLException {
        String database = server.newDatabase("CREATE TABLE notes (id int)");
        try (PooledDataSource pool = server.target("mysql", database, OPTIONS).pool(1)) {
            for (int loan = 1; loan <= 3; loan++) {
                try (Connection connection = pool.getConnection()) {
                    connection.setAutoCommit(false);
                    execute(connection, "INSERT INTO notes VALUES (1)");
                    blanking.run(connection);
                    connection.commit();
                    connection.setAutoCommit(true);
                }
                assertThat(server.column("SELECT id FROM " + database + ".notes"))
                        .hasSize(loan);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aRollbackRollsBack(MySql server, Blanking blanking) throws SQLException {
        String database = server.newDatabase("CREATE TABLE notes (id int)");
        try (PooledDataSource pool = server.target("mysql", database, OPTIONS).pool(1)) {
            for (int loan = 1; loan <= 3; loan++) {
                try (Connection connection = pool.getConnection()) {
                    connection.setAutoCommit(false);
                    execute(connection, "INSERT INTO notes VALUES (1)");
                    blanking.run(connection);
                    connection.rollback();
                    connection.setAutoCommit(true);
                }
            }
            assertThat(Sql.text(pool, "SELECT count(*) FROM notes")).isEqualTo("0");
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aReturnNeverCommits(MySql server, Blanking blanking) throws SQLException {
        String database = server.newDatabase("CREATE TABLE notes (id int)");
        for (String settings : new String[] {"", "resetSql=DO 1"}) {
            try (PooledDataSource pool =
                    server.target("mysql", database, OPTIONS).pool(1)) {
                pool.setSettings(settings);
                for (boolean typed : new boolean[] {true, false}) {
                    try (Connection connection = pool.getConnection()) {
                        if (typed) {
                            execute(connection, "SET autocommit=0");
                        } else {
                            connection.setAutoCommit(false);
                        }
                        execute(connection, "INSERT INTO notes VALUES (1)");
                        blanking.run(connection);
                    }
                    assertThat(Sql.text(pool, "SELECT count(*) FROM notes")).isEqualTo("0");
                }
            }
        }
    }
}

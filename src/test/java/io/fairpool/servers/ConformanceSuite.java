package io.fairpool.servers;

import static io.fairpool.servers.Sql.column;
import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.ConnectionHook;
import io.fairpool.api.PoolListener;
import io.fairpool.testing.Borrower;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The promises of docs/guarantees.md, which hold on every database, driver and proxy. A subclass names one. */
abstract class ConformanceSuite {
    private static final String ITEMS = "SELECT id FROM items";

    private final Target target;
    private final Dialect dialect;
    private final AtomicInteger connects = new AtomicInteger();
    final PooledDataSource pool;
    private Connection outside;

    ConformanceSuite(Target target) {
        this.target = target;
        dialect = target.dialect();
        pool = target.pool(1);
        pool.addListener(new PoolListener() {
            @Override
            public void onConnect(long nanos) {
                connects.incrementAndGet();
            }
        });
    }

    @BeforeEach
    void emptyTheTable() throws SQLException {
        outside = target.connect();
        try {
            execute(outside, "DELETE FROM items");
        } catch (SQLException missing) {
            execute(outside, "CREATE TABLE items (id int)"); // Derby has no IF NOT EXISTS.
        }
    }

    @AfterEach
    void disconnect() throws SQLException {
        pool.close();
        outside.close();
    }

    @Test
    void committedWorkStaysAndRolledBackWorkDoesNot() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            execute(connection, "INSERT INTO items VALUES (1)");
            connection.rollback();
            execute(connection, "INSERT INTO items VALUES (2)");
            connection.commit();
        }
        assertThat(column(outside, ITEMS)).containsExactly("2");
    }

    @ParameterizedTest(name = "autoCommit={0}")
    @ValueSource(booleans = {true, false})
    void unfinishedWorkIsRolledBack(boolean autoCommit) throws SQLException {
        pool.setAutoCommit(autoCommit);
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            execute(connection, "INSERT INTO items VALUES (1)");
        }
        assertOnlyTheNextLoansWorkIsKept();
        assertThat(connects).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " /* import */ -- step 1\n "})
    void aTransactionOpenedInSqlIsRolledBack(String comments) throws SQLException {
        assumeTrue(dialect.begin != null, "no SQL opens a transaction");
        String begin = comments.isEmpty() ? dialect.begin : comments + dialect.begin.toLowerCase(Locale.ROOT);
        try (Connection connection = pool.getConnection()) {
            execute(connection, begin, "INSERT INTO items VALUES (1)");
        }
        assertOnlyTheNextLoansWorkIsKept();
        assertThat(connects).hasValue(1);
    }

    @Test
    void aFailedStatementCostsNeitherTheConnectionNorTheNextBorrower() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            execute(connection, "INSERT INTO items VALUES (1)");
            assertThrows(SQLException.class, () -> execute(connection, "SELECT * FROM missing"));
        }
        assertOnlyTheNextLoansWorkIsKept();
        assertThat(connects).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void aSettingActsAsOnABareConnectionAndEndsWithTheLoan(JdbcSetting setting) throws SQLException {
        boolean accepted = setting.change(outside);
        String original;
        try (Connection connection = pool.getConnection()) {
            original = setting.read(connection);
            assertThat(setting.change(connection)).isEqualTo(accepted);
            assertThat(setting.read(connection)).isEqualTo(setting.read(outside));
        }
        try (Connection connection = pool.getConnection()) {
            assertThat(setting.read(connection)).isEqualTo(original);
            assertThat((Throwable) connection.getWarnings()).isNull();
        }
        assertOnlyTheNextLoansWorkIsKept();
        // MariaDB's driver has no call that removes client info, so there the connection is replaced.
        boolean replaced = setting == JdbcSetting.CLIENT_INFO && target.url().startsWith("jdbc:mariadb:");
        assertThat(connects).hasValue(replaced ? 2 : 1);
    }

    @Test
    void forgottenStatementsAreClosedInTheDriver() throws SQLException {
        Class<? extends PreparedStatement> driversType;
        try (PreparedStatement bare = outside.prepareStatement(ITEMS)) {
            driversType = bare.getClass();
        }
        execute(outside, "INSERT INTO items VALUES (1), (2)");
        PreparedStatement drivers;
        ResultSet rows;
        try (Connection connection = pool.getConnection()) {
            PreparedStatement statement = connection.prepareStatement(ITEMS);
            rows = statement.executeQuery();
            assertThat(rows.next()).isTrue();
            drivers = statement.unwrap(driversType);
        }
        assertThrows(SQLException.class, drivers::executeQuery);
        assertThrows(SQLException.class, rows::next);
        assertThat(text(pool, "SELECT count(*) FROM items")).isEqualTo("2");
        assertThat(connects).hasValueBetween(1, target.isProxied() ? 2 : 1);
    }

    @Test
    void abortMakesRoomAndCommitsNothing() throws SQLException {
        Connection connection = pool.getConnection();
        Connection drivers = connection.unwrap(outside.getClass());
        connection.setAutoCommit(false);
        execute(connection, "INSERT INTO items VALUES (1)");

        connection.abort(Runnable::run);

        assertThat(connection.isClosed()).isTrue();
        await().until(drivers::isClosed);
        assertOnlyTheNextLoansWorkIsKept();
    }

    @Test
    void aConnectionClosedBehindThePoolsBackIsReplaced() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            connection.unwrap(outside.getClass()).close();
        }
        assertOnlyTheNextLoansWorkIsKept();
        assertThat(connects).hasValue(2);
    }

    @Test
    void killedConnectionsCostAtMostOneRequest() throws SQLException {
        assumeTrue(dialect.kill != null, "there is no server to end a session");
        pool.setMaxSize(3);
        pool.setValidateAfter(Duration.ofHours(1)); // Only the failure can tell the pool.
        List<Connection> all = TestPools.borrow(pool, 3);
        List<String> sessions = new ArrayList<>();
        for (Connection connection : all) {
            connection.setAutoCommit(false); // Behind a transaction pooler, only a transaction has a session.
            sessions.add(text(connection, dialect.ownSession));
        }
        TestPools.closeAll(all);

        for (String session : sessions) {
            execute(outside, dialect.kill.formatted(session));
        }
        await().until(() -> Collections.disjoint(column(outside, dialect.sessions), sessions));

        assertThat(Sql.failuresOf(10, pool, ITEMS)).hasSizeLessThanOrEqualTo(1);
        assertThat(Sql.askAll(pool, dialect.ownSession)).hasSize(3).doesNotContainAnyElementsOf(sessions);
    }

    @ParameterizedTest(name = "of the pool: {0}")
    @ValueSource(booleans = {true, false})
    void aCloseEndsARunningQueryAndCommitsNothing(boolean ofThePool) throws SQLException {
        assumeTrue(dialect.endlessQuery != null, "the driver cannot cancel");
        pool.setShutdownTimeout(Duration.ofMillis(50));
        Connection connection = pool.getConnection();
        connection.setAutoCommit(false);
        execute(connection, "INSERT INTO items VALUES (1)");
        Background<?> query = Background.start(() -> {
            execute(connection, dialect.endlessQuery);
            connection.commit();
            return null;
        });
        await().until(() -> isRunning(query));

        if (ofThePool) {
            pool.close();
        } else {
            connection.close();
        }

        assertThat(query.failure()).isInstanceOf(SQLException.class);
        await().until(() -> !isRunning(query));
        assertThat(column(outside, ITEMS)).isEmpty();
        if (!ofThePool) {
            assertOnlyTheNextLoansWorkIsKept();
        }
    }

    @Test
    void aCallersMistakeGetsTheDriversOwnErrorAndCostsNoConnection() throws SQLException {
        execute(outside, "INSERT INTO items VALUES (1)");
        List<ConnectionHook> mistakes = List.of(
                connection -> execute(connection, "SELEKT"),
                connection ->
                        connection.prepareStatement(ITEMS + " WHERE id = ?").executeQuery(),
                connection -> {
                    PreparedStatement statement = connection.prepareStatement(ITEMS + " WHERE id = ?");
                    statement.setInt(3, 0);
                    statement.executeQuery();
                },
                connection -> {
                    try (ResultSet rows = connection.createStatement().executeQuery(ITEMS)) {
                        rows.next();
                        rows.getString(9);
                    }
                });
        for (ConnectionHook mistake : mistakes) {
            try (Connection connection = pool.getConnection()) {
                assertThat(outcome(mistake, connection)).isEqualTo(outcome(mistake, outside));
                assertThat(column(connection, ITEMS)).containsExactly("1");
            }
        }
        assertThat(text(pool, ITEMS)).isEqualTo("1");
        assertThat(connects).hasValueBetween(1, target.isProxied() ? 2 : 1);
    }

    @Test
    void aStatementsTimeoutEndsWithTheLoan() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            assumeTrue(catchThrowable(() -> statement.setQueryTimeout(7)) == null, "the driver has no query timeout");
        }
        try (Connection connection = pool.getConnection()) {
            assertThat(connection.createStatement().getQueryTimeout()).isZero();
        }
        assertThat(connects).hasValue(1);
    }

    @Test
    void metaDataHasTheDriversOwnInterfaces() throws SQLException {
        try (Connection connection = pool.getConnection();
                ResultSet bare = outside.createStatement().executeQuery(ITEMS)) {
            ResultSetMetaData pooled =
                    connection.createStatement().executeQuery(ITEMS).getMetaData();

            assertThat(pooled.getClass().getInterfaces())
                    .contains(bare.getMetaData().getClass().getInterfaces());
            assertThat(pooled.getColumnType(1)).isEqualTo(Types.INTEGER);
        }
    }

    @Test
    void checksRequestBoundariesAndAnUnwrapCostNoConnection() throws SQLException {
        pool.setValidateAfter(Duration.ZERO);
        pool.setRequestBoundaries(true);
        try (Connection connection = pool.getConnection()) {
            connection.unwrap(outside.getClass()).setAutoCommit(false);
            execute(connection, "INSERT INTO items VALUES (1)");
        }
        assertOnlyTheNextLoansWorkIsKept();
        assertThat(connects).hasValueBetween(1, target.isProxied() ? 2 : 1);
    }

    @Test
    void anExhaustedPoolTimesOutAndThenServesAgain() throws SQLException {
        Connection held = pool.getConnection();
        pool.setAcquireTimeout(Duration.ofMillis(50));
        assertThrows(AcquireTimeoutException.class, pool::getConnection);

        pool.setAcquireTimeout(Duration.ofSeconds(30));
        held.close();
        assertOnlyTheNextLoansWorkIsKept();
    }

    @Test
    void waitersAreServedInArrivalOrder() throws SQLException {
        Connection held = pool.getConnection();
        List<Borrower> queue =
                Stream.generate(() -> Borrower.queuedOn(pool)).limit(4).toList();
        held.close();
        for (int i = 0; i < queue.size(); i++) {
            try (Connection connection = queue.get(i).connection()) {
                assertThat(column(connection, ITEMS)).isEmpty();
                assertThat(queue.subList(i + 1, queue.size())).noneMatch(Borrower::isDone);
            }
        }
    }

    /** The class of what it throws. Some drivers let some mistakes pass. */
    private static Class<?> outcome(ConnectionHook work, Connection connection) {
        Throwable thrown = catchThrowable(() -> work.apply(connection));
        return thrown == null ? void.class : thrown.getClass();
    }

    private boolean isRunning(Background<?> query) throws SQLException {
        return dialect.runningMethod != null
                ? query.isIn(dialect.runningMethod)
                : column(outside, dialect.runningQueries).contains(dialect.endlessQuery);
    }

    /** A transaction left over would either be committed with the next loan's row, or keep that row from others. */
    private void assertOnlyTheNextLoansWorkIsKept() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            assertThat(connection.getAutoCommit()).isEqualTo(pool.isAutoCommit());
            assertThat(column(connection, ITEMS)).isEmpty();
            execute(connection, "INSERT INTO items VALUES (7)");
            if (!connection.getAutoCommit()) {
                connection.commit();
            }
            try (Connection other = target.connect()) {
                assertThat(column(other, ITEMS)).containsExactly("7");
            }
        }
    }
}

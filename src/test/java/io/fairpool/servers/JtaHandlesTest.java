package io.fairpool.servers;

import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.jta.JtaDataSource;
import jakarta.transaction.Synchronization;
import jakarta.transaction.Transaction;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import javax.transaction.xa.XAResource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which transaction a handle works in, and what the pool's hooks and controls do with it. */
class JtaHandlesTest extends XaServers {
    private static void note(Connection connection, int id) throws SQLException {
        execute(connection, "INSERT INTO notes VALUES (" + id + ")");
    }

    /** As the manager's timeout does. */
    private static void rollBackFromAnotherThread() throws Exception {
        Transaction transaction = manager.getTransaction();
        assertThat(CompletableFuture.supplyAsync(
                                () -> catchThrowable(transaction::rollback), task -> new Thread(task).start())
                        .join())
                .isNull();
    }

    @ParameterizedTest
    @CsvSource({
        "postgresql, true",
        "postgresql, false",
        "mariadb, true",
        "mariadb, false",
        "mysql, true",
        "mysql, false"
    })
    void anEarlierBorrowJoinsEachTransactionAndIsLocalBetweenThem(String driver, boolean autoCommit) throws Exception {
        Side side = side(driver);
        side.pool().setAutoCommit(autoCommit);
        side.pool().setMaxSize(1);
        try (Connection early = side.source().getConnection();
                PreparedStatement insert = early.prepareStatement("INSERT INTO notes VALUES (?)")) {
            for (int id = 1; id <= 3; id++) {
                manager.begin();
                insert.setInt(1, id);
                insert.execute();
                side.note(10 + id); // The pool has no other connection.
                assertThatThrownBy(early::commit).hasMessageContaining("JTA transaction");
                if (id == 2) {
                    manager.commit();
                } else {
                    manager.rollback();
                }
                assertThat(early.getAutoCommit()).isEqualTo(autoCommit);
                note(early, 20 + id);
                if (!autoCommit) {
                    assertThat(side.notes()).doesNotContain("2" + id);
                    early.commit();
                }
            }
        }

        assertThat(side.notes()).containsExactly("2", "12", "21", "22", "23");
        assertThat(side.pool().snapshot().active()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "postgresql, true",
        "postgresql, false",
        "mariadb, true",
        "mariadb, false",
        "mysql, true",
        "mysql, false"
    })
    void withLocalWorkOpenItRefusesUntilThatHasEnded(String driver, boolean begunInSql) throws Exception {
        Side side = side(driver);
        try (Connection early = side.source().getConnection()) {
            early.setAutoCommit(begunInSql);
            execute(early, begunInSql ? "BEGIN" : "SELECT 1");
            note(early, 1);
            manager.begin();

            assertThatThrownBy(() -> note(early, 2)).hasMessageContaining("local work open");
            early.setAutoCommit(false);
            early.commit();
            note(early, 3);
            manager.rollback();
        }

        assertThat(side.notes()).containsExactly("1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb"})
    void closedInsideTheTransactionItsWorkStillCommits(String driver) throws Exception {
        Side side = side(driver);
        try (Connection early = side.source().getConnection()) {
            manager.begin();
            note(early, 1);
        }
        assertThat(side.pool().snapshot().active()).isOne();

        manager.commit();

        assertThat(side.notes()).containsExactly("1");
        assertThat(side.pool().snapshot().active()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noWorkSlipsIntoASuspendedTransaction(boolean borrowedEarly) throws Exception {
        Side side = side("postgresql");
        Connection early = borrowedEarly ? side.source().getConnection() : null;
        manager.begin();
        try (Connection connection = borrowedEarly ? early : side.source().getConnection()) {
            note(connection, 1);
            Transaction outer = manager.suspend();
            if (borrowedEarly) {
                assertThatThrownBy(() -> note(connection, 2)).hasMessageContaining("suspended");
            }
            manager.begin();
            assertThatThrownBy(() -> note(connection, 3)).hasMessageContaining("suspended");
            manager.rollback();
            manager.resume(outer);
            note(connection, 4);
            manager.commit();
        }

        assertThat(side.notes()).containsExactly("1", "4");
    }

    @ParameterizedTest
    @CsvSource({"postgresql, true", "postgresql, false", "mariadb, true"})
    void afterATimeoutItRefusesUntilTheThreadHasLeftTheTransaction(String driver, boolean joined) throws Exception {
        Side side = side(driver);
        try (Connection early = side.source().getConnection()) {
            manager.begin();
            if (joined) {
                note(early, 1);
            }
            rollBackFromAnotherThread();

            assertThatThrownBy(() -> note(early, 2)).hasMessageContaining("timeout");
            manager.rollback();
            note(early, 3);
        }

        assertThat(side.notes()).containsExactly("3");
    }

    @Test
    void aTransactionThatCannotBeJoinedDoesNotCostTheConnection() throws Exception {
        Side side = side("postgresql");
        try (Connection early = side.source().getConnection()) {
            manager.begin();
            manager.setRollbackOnly();

            assertThatThrownBy(() -> note(early, 1)).hasMessageContaining("cannot join");
            manager.rollback();
            note(early, 2);
        }

        assertThat(side.notes()).containsExactly("2");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void anEvictedConnectionFinishesItsTransactionAndIsThenReplaced(int evicted) throws Exception {
        Side side = side("postgresql");
        manager.begin();
        List<Connection> handles =
                List.of(side.source().getConnection(), side.source().getConnection());
        String session = side.session(handles.get(0));

        side.pool().evict(handles.get(evicted));
        side.note(1);
        manager.commit();

        assertThat(side.notes()).containsExactly("1");
        await().until(() -> !side.sessions().contains(session));
    }

    /** With one connection, and a callback that the manager runs before the pool's own. */
    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void aCallbackAfterCompletionCanBorrow(boolean commit, boolean interposed) throws Exception {
        Side side = side("postgresql");
        side.pool().setSettings("maxSize=1; acquireTimeout=10s");
        List<Throwable> failures = new ArrayList<>();
        var callback = new Synchronization() {
            @Override
            public void beforeCompletion() {}

            @Override
            public void afterCompletion(int status) {
                failures.add(catchThrowable(() -> side.note(2)));
            }
        };
        manager.begin();
        side.note(1);
        if (interposed) {
            narayana.registry.registerInterposedSynchronization(callback);
        } else {
            manager.getTransaction().registerSynchronization(callback);
        }

        if (commit) {
            manager.commit();
        } else {
            manager.rollback();
        }

        assertThat(failures).singleElement().isNull();
        assertThat(side.notes()).isEqualTo(commit ? List.of("1", "2") : List.of("2"));
    }

    @ParameterizedTest
    @CsvSource({"postgresql, true", "postgresql, false", "mariadb, true", "mariadb, false"})
    void eachHookRunsOnceForEachHandle(String driver, boolean autoCommit) throws Exception {
        Side side = side(driver);
        var borrows = new AtomicInteger();
        var returns = new AtomicInteger();
        side.pool().setAutoCommit(autoCommit);
        side.pool().setBorrowHook(connection -> text(connection, "SELECT " + borrows.incrementAndGet()));
        side.pool().setReturnHook(connection -> {
            connection.setAutoCommit(false);
            note(connection, 100 + returns.incrementAndGet()); // Never committed.
        });

        manager.begin();
        side.note(1);
        side.note(2);
        side.source().getConnection();
        manager.commit();
        assertThat(List.of(borrows.get(), returns.get())).containsExactly(3, 3);

        try (Connection early = side.source().getConnection()) {
            for (int id = 3; id <= 4; id++) {
                manager.begin();
                note(early, id);
                side.source().getConnection().close();
                manager.commit();
            }
        }
        assertThat(List.of(borrows.get(), returns.get())).containsExactly(6, 6);
        assertThat(side.notes()).containsExactly("1", "2", "3", "4");
    }

    @Test
    void aDriverInAChildClassLoaderIsKnownToThePoolAndToRecovery() throws Exception {
        Side side = side("postgresql");
        URL jar = org.postgresql.Driver.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation();
        Thread thread = Thread.currentThread();
        ClassLoader usual = thread.getContextClassLoader();
        try (var child = new URLClassLoader(new URL[] {jar}, ClassLoader.getPlatformClassLoader())) {
            thread.setContextClassLoader(child);
            try (var pool = new PooledDataSource()) {
                thread.setContextClassLoader(usual);
                pool.setSettings("xaDataSourceClassName=org.postgresql.xa.PGXADataSource; maxSize=1");
                pool.addDriverProperty("url", side.url());
                List<ClassLoader> drivers = new CopyOnWriteArrayList<>();
                pool.setOpenHook(connection ->
                        drivers.add(connection.getMetaData().getClass().getClassLoader()));
                JtaDataSource source = narayana.wrap(pool);
                String path = text(source, "SHOW search_path");

                manager.begin();
                source.getConnection().setSchema("other");
                manager.commit();

                assertThat(text(source, "SHOW search_path")).isEqualTo(path).contains(",");
                source.recoveryResource().recover(XAResource.TMSTARTRSCAN);
                assertThat(drivers).hasSizeGreaterThan(1).containsOnly(child);
            } finally {
                thread.setContextClassLoader(usual);
                child.loadClass("org.postgresql.Driver").getMethod("deregister").invoke(null);
            }
        }
    }
}

package io.fairpool.servers;

import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.api.CloseReason;
import io.fairpool.api.PoolListener;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.internal.handle.Recovery;
import io.fairpool.testing.ChildJvm;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.Transaction;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Transactions that span databases, from their first statement to their recovery. */
class JtaTest extends XaServers {
    @ParameterizedTest
    @CsvSource({"mariadb, true", "mariadb, false", "mysql, true", "mysql, false"})
    void bothDatabasesCommitOrRollBackTogetherAndKeepTheirConnections(String driver, boolean commit) throws Exception {
        List<Side> both = List.of(side("postgresql"), side(driver));
        List<String> sessions = new ArrayList<>();
        manager.begin();
        for (Side side : both) {
            side.pool().setMaxSize(1);
            side.note(1);
            side.note(2);
            sessions.add(side.session(side.source().getConnection()));
            assertThat(side.notes()).isEmpty();
            assertThat(side.pool().snapshot().loans())
                    .extracting(PoolSnapshot.Loan::state)
                    .containsExactly(PoolSnapshot.Loan.State.IDLE_IN_TRANSACTION);
        }

        if (commit) {
            manager.commit();
        } else {
            manager.rollback();
        }

        for (Side side : both) {
            side.note(3); // An ordinary loan, in auto-commit.
            assertThat(side.notes()).isEqualTo(commit ? List.of("1", "2", "3") : List.of("3"));
            assertThat(sessions).contains(side.session(side.pool().getConnection()));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb", "mysql"})
    void aHandleCannotEndTheTransactionAndIsClosedWithIt(String driver) throws Exception {
        Side side = side(driver);
        manager.begin();
        Connection kept = side.source().getConnection();
        Statement statement = kept.createStatement();
        Connection other = side.source().getConnection();
        Statement ofOther = other.createStatement();
        ofOther.getConnection().close();

        assertThat(List.of(other.isClosed(), ofOther.isClosed(), statement.isClosed()))
                .containsExactly(true, true, false);
        statement.execute("INSERT INTO notes VALUES (1)");
        kept.setAutoCommit(false);
        assertThat(kept.getAutoCommit()).isFalse();
        assertThatThrownBy(kept::commit).hasMessageContaining("JTA transaction");
        assertThatThrownBy(kept::rollback).hasMessageContaining("JTA transaction");
        assertThatThrownBy(() -> kept.setAutoCommit(true)).hasMessageContaining("JTA transaction");
        assertThat(side.notes()).isEmpty();
        manager.commit();

        assertThatThrownBy(() -> statement.execute("INSERT INTO notes VALUES (2)"))
                .hasMessageContaining("has ended");
        assertThat(side.notes()).containsExactly("1");
        assertThat(side.pool().snapshot().active()).isZero();
    }

    @Test
    void aFailedPrepareRollsBothBack() throws Exception {
        Side first = side("mariadb");
        Side failing = side("postgresql");
        manager.begin();
        first.note(1);
        failing.note(1);
        failing.note(1);

        assertThatThrownBy(manager::commit).isInstanceOf(RollbackException.class);

        for (Side side : List.of(first, failing)) {
            assertThat(side.prepared()).isEmpty();
            assertThat(side.pool().snapshot().active()).isZero();
            side.note(2);
            assertThat(side.notes()).containsExactly("2");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb"})
    void aSuspendedTransactionKeepsItsConnection(String driver) throws Exception {
        Side side = side(driver);
        manager.begin();
        side.note(1);
        Transaction outer = manager.suspend();
        side.note(2);
        manager.begin();
        side.note(3);
        manager.commit();
        manager.resume(outer);

        assertThat(text(side.source(), "SELECT count(*) FROM notes WHERE id = 1"))
                .isEqualTo("1");
        manager.rollback();

        assertThat(side.notes()).containsExactly("2", "3");
    }

    @Test
    void afterTheManagersTimeoutNoStatementSlipsThrough() throws Exception {
        Side side = side("postgresql");
        side.pool().start();
        manager.setTransactionTimeout(1);
        manager.begin();
        manager.setTransactionTimeout(0);
        Statement statement = side.source().getConnection().createStatement();
        statement.execute("INSERT INTO notes VALUES (1)");
        await().until(() -> manager.getStatus() == Status.STATUS_ROLLEDBACK);

        assertThatThrownBy(() -> statement.execute("INSERT INTO notes VALUES (2)"))
                .hasMessageContaining("timeout");
        assertThatThrownBy(() -> side.note(3)).hasMessageContaining("timeout");
        manager.rollback();

        assertThat(side.notes()).isEmpty();
        await().until(() -> side.pool().snapshot().active() == 0);
    }

    /** As a timeout does, while the borrower inserts as fast as it can. */
    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb"})
    void aRollbackFromAnotherThreadLetsNoStatementThrough(String driver) throws Exception {
        Side side = side(driver);
        for (int round = 0; round < 10; round++) {
            manager.begin();
            Statement statement = side.source().getConnection().createStatement();
            Transaction transaction = manager.suspend();
            AtomicInteger inserts = new AtomicInteger();
            FutureTask<Throwable> borrower = new FutureTask<>(() -> catchThrowable(() -> {
                while (true) {
                    statement.execute("INSERT INTO notes VALUES (" + inserts.incrementAndGet() + ")");
                }
            }));
            new Thread(borrower).start();
            await().until(() -> inserts.get() > 1);

            transaction.rollback();

            assertThat(borrower.get()).isInstanceOf(SQLException.class);
        }
        assertThat(side.notes()).isEmpty();
    }

    @Test
    void aDeadConnectionIsFoundByItsXaErrorAndItsTransactionRollsBack() throws Exception {
        Side side = side("postgresql");
        Queue<CloseReason> closes = new ConcurrentLinkedQueue<>();
        side.pool().addListener(new PoolListener() {
            @Override
            public void onConnectionClose(CloseReason reason) {
                closes.add(reason);
            }
        });
        manager.begin();
        side("mariadb").note(1);
        side.outside("SELECT pg_terminate_backend(" + side.session(side.source().getConnection()) + ", 5000)");

        assertThatThrownBy(manager::commit).isInstanceOf(RollbackException.class);

        await().until(() -> closes.contains(CloseReason.BROKEN));
        assertThat(side("mariadb").notes()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "postgresql, shutdown",
        "postgresql, maxLoanTime",
        "mariadb, shutdown",
        "mariadb, maxLoanTime",
        "postgresql, maxLifetime"
    })
    void thePoolNeverDecidesAPreparedBranch(String driver, String setting) throws Exception {
        Side side = side(driver);
        manager.begin();
        side.note(1);
        String session = side.session(side.source().getConnection());
        String sessions = driver.equals("postgresql") ? "SELECT pid FROM pg_stat_activity" : Dialect.MARIADB.sessions;
        manager.getTransaction().enlistResource(new Bystander("prepare", () -> {
            assertThat(side.prepared()).hasSize(1);
            if (setting.equals("shutdown")) {
                side.pool().close();
            } else {
                side.pool().setSettings(setting + "=50ms");
            }
            await().until(() -> side.outside(sessions).contains(session) == setting.equals("maxLifetime"));
        }));

        manager.commit();

        assertThat(side.notes()).containsExactly("1");
        assertThat(side.prepared()).isEmpty();
    }

    @Test
    void aBranchThatLosesItsLoanBeforeThePrepareRollsTheTransactionBack() throws Exception {
        Side side = side("postgresql");
        manager.begin();
        side("mariadb").note(1);
        side.note(1);
        side.pool().setMaxLoanTime(Duration.ofMillis(1));
        await().until(() -> side.pool().snapshot().active() == 0);

        assertThatThrownBy(side.source()::getConnection).hasMessageContaining("maxLoanTime");
        assertThatThrownBy(manager::commit).isInstanceOf(RollbackException.class);

        assertThat(side.notes()).isEmpty();
        assertThat(side("mariadb").notes()).isEmpty();
    }

    /** In a JVM of its own: commits to the databases at the URLs, and dies after the decision, before the second. */
    static final class Crash {
        private Crash() {}

        public static void main(String[] arguments) throws Exception {
            Narayana narayana = new Narayana(Path.of(arguments[0]));
            narayana.manager.begin();
            Side.of(arguments[1], narayana).note(1);
            narayana.manager
                    .getTransaction()
                    .enlistResource(
                            new Bystander("commit", () -> Runtime.getRuntime().halt(7)));
            Side.of(arguments[2], narayana).note(1);
            narayana.manager.commit();
        }
    }

    @ParameterizedTest
    @CsvSource({"postgresql, mariadb", "mariadb, postgresql"})
    void aJvmThatDiesBetweenPrepareAndCommitIsRecoveredEvenFromExhaustedPools(String first, String second)
            throws Exception {
        Side committed = side(first);
        Side inDoubt = side(second);
        new ChildJvm(Crash.class)
                .run(narayana.log.toString(), committed.url(), inDoubt.url())
                .expecting(7);
        assertThat(committed.notes()).containsExactly("1");
        assertThat(inDoubt.notes()).isEmpty();
        assertThat(inDoubt.prepared()).hasSize(1);
        TestPools.borrow(inDoubt.pool(), 2);

        narayana.recover(committed.source(), inDoubt.source());

        for (Side side : List.of(committed, inDoubt)) {
            assertThat(side.notes()).containsExactly("1");
            assertThat(side.prepared()).isEmpty();
        }
    }

    @Test
    void springsManagerCommitsRollsBackAndNests() throws SQLException {
        var spring = new JtaTransactionManager(manager);
        spring.afterPropertiesSet();
        var transaction = new TransactionTemplate(spring);
        transaction.setPropagationBehavior(TransactionTemplate.PROPAGATION_REQUIRES_NEW);
        List<JdbcTemplate> both = List.of(
                new JdbcTemplate(side("postgresql").source()),
                new JdbcTemplate(side("mariadb").source()));

        transaction.executeWithoutResult(outer -> {
            both.forEach(jdbc -> jdbc.update("INSERT INTO notes VALUES (1)"));
            transaction.executeWithoutResult(
                    inner -> both.forEach(jdbc -> jdbc.update("INSERT INTO notes VALUES (2)")));
            both.forEach(jdbc -> jdbc.update("INSERT INTO notes VALUES (3)"));
            outer.setRollbackOnly();
        });

        for (Side side : sides.values()) {
            assertThat(side.notes()).containsExactly("2");
            assertThat(side.pool().snapshot().active()).isZero();
        }
    }

    /** As an ORM's flush does. */
    @Test
    void workThatFirstBorrowsJustBeforeTheCommitIsPartOfIt() throws Exception {
        Side side = side("postgresql");
        manager.begin();
        narayana.registry.registerInterposedSynchronization(new Synchronization() {
            @Override
            public void beforeCompletion() {
                assertThatCode(() -> side.note(1)).doesNotThrowAnyException();
                assertThatCode(() -> assertThat(side.notes()).isEmpty()).doesNotThrowAnyException();
            }

            @Override
            public void afterCompletion(int status) {}
        });

        manager.commit();

        assertThat(side.notes()).containsExactly("1");
        assertThat(side.pool().snapshot().active()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "dataSourceClassName=org.postgresql.xa.PGXADataSource, Give it as xaDataSourceClassName",
        "xaDataSourceClassName=org.postgresql.ds.PGSimpleDataSource, is not an XA data source",
        "xaDataSourceClassName=org.postgresql.xa.PGXADataSource; pooling=transaction, does not work with an XA"
    })
    void aClassUnderTheWrongSettingIsNamed(String settings, String message) {
        try (var pool = new PooledDataSource()) {
            assertThatThrownBy(() -> {
                        pool.setSettings(settings);
                        pool.start();
                    })
                    .hasMessageContaining(message);
        }
    }

    @Test
    void thePoolDoesNotHandOutItsRecovery() throws SQLException {
        PooledDataSource pool = side("postgresql").pool();

        assertThatThrownBy(() -> pool.unwrap(Recovery.class)).hasMessageContaining("does not wrap");
    }

    @Test
    void aPoolWithoutXaIsRefused() {
        assertThatThrownBy(() -> narayana.wrap(new PooledDataSource())).hasMessageContaining("set xaDataSource");
    }
}

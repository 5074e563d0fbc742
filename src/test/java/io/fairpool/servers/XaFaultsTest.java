package io.fairpool.servers;

import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.jta.JtaDataSource;
import io.fairpool.spring.FairpoolInitializer;
import jakarta.transaction.HeuristicMixedException;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Transaction;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.jdbc.JdbcTemplateAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.jta.JtaTransactionManager;

/** A connection is lost at each step of the protocol. What the manager then reports must be what the databases hold. */
class XaFaultsTest extends XaServers {
    enum Step {
        END(null, "XA END"),
        PREPARE("PREPARE TRANSACTION", "XA PREPARE"),
        COMMIT("COMMIT PREPARED", "XA COMMIT"),
        ROLLBACK("ROLLBACK PREPARED", "XA ROLLBACK"),
        ONE_PHASE("COMMIT", "ONE PHASE");

        final String onPostgres;
        final String onMySql;

        Step(String onPostgres, String onMySql) {
            this.onPostgres = onPostgres;
            this.onMySql = onMySql;
        }
    }

    enum Fault {
        /** The server ends the session before the request, and says so. */
        KILL(false),
        /** The server has done the step, and its answer is lost. */
        LOST_ANSWER(true),
        /** The server crashes, and stays down until the manager has given its answer. */
        CRASH(false),
        CRASH_BEFORE_ANSWER(true);

        final boolean atAnswer;

        Fault(boolean atAnswer) {
            this.atAnswer = atAnswer;
        }

        boolean crashes() {
            return this == CRASH || this == CRASH_BEFORE_ANSWER;
        }
    }

    /** A restart takes a second, so most are left to {@code -Dfairpool.allCrashes}. */
    static Stream<Arguments> faults() {
        return Stream.of("postgresql", "mariadb", "mysql", REAL_MYSQL)
                .flatMap(driver -> Stream.of(Step.values())
                        .filter(step ->
                                step != Step.ONE_PHASE && (step.onPostgres != null || !driver.equals("postgresql")))
                        .flatMap(step -> Stream.of(Fault.values())
                                .filter(fault -> !fault.crashes()
                                        || (!driver.equals(REAL_MYSQL)
                                                && (Boolean.getBoolean("fairpool.allCrashes")
                                                        || (step == Step.COMMIT && fault == Fault.CRASH))))
                                .map(fault -> Arguments.of(driver, step, fault))));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void bothDatabasesEndUpWithWhatTheManagerReported(String driver, Step step, Fault fault) throws Exception {
        Side side = side(driver);
        Side other = side(side.isPostgres() ? "mariadb" : "postgresql");
        manager.begin();
        side.note(1);
        other.note(1);
        if (step == Step.ROLLBACK) {
            manager.getTransaction().enlistResource(objector());
        }
        CompletableFuture<?> struck = arrange(side, step, fault);

        Throwable answer = catchThrowable(manager::commit);

        struck.join();
        if (fault.crashes()) {
            restart(side);
        }
        if (step == Step.COMMIT) {
            assertThat(answer).isNull();
        } else {
            assertThat(answer).isInstanceOf(RollbackException.class);
        }
        if (side.isPostgres() && !fault.crashes()) {
            assertThat(side.prepared()).as("finished at once").isEmpty();
        }
        recover(side, other);
        for (Side each : List.of(side, other)) {
            assertThat(each.notes()).isEqualTo(step == Step.COMMIT ? List.of("1") : List.of());
            assertThat(each.pool().snapshot().active()).isZero();
        }
    }

    /** Votes against the transaction, after the earlier branches have been prepared. */
    private static XAResource objector() {
        XAResource rest = new Bystander("none", () -> {});
        return (XAResource) Proxy.newProxyInstance(
                XaFaultsTest.class.getClassLoader(), new Class<?>[] {XAResource.class}, (self, method, arguments) -> {
                    if (method.getName().equals("prepare")) {
                        throw new XAException(XAException.XA_RBOTHER);
                    }
                    return method.invoke(rest, arguments);
                });
    }

    /** Sets the fault for the transaction's connection, and gives a future of its having struck. */
    private CompletableFuture<?> arrange(Side side, Step step, Fault fault) throws SQLException {
        String session;
        try (Connection connection = side.source().getConnection()) {
            session = side.session(connection);
        }
        if (fault.crashes() && !side.isPostgres()) {
            side.administer("SET GLOBAL innodb_flush_log_at_trx_commit = 1");
        }
        var struck = new CompletableFuture<>();
        side.relay().intercept(side.isPostgres() ? step.onPostgres : step.onMySql, fault.atAnswer, () -> {
            Throwable failure = catchThrowable(() -> {
                if (!fault.crashes()) {
                    kill(side, session);
                } else if (side.isPostgres()) {
                    postgres.crash();
                } else {
                    mariaDb.kill();
                }
            });
            if (fault.atAnswer) {
                side.relay().dropConnections();
            }
            if (failure == null) {
                struck.complete(fault);
            } else {
                struck.completeExceptionally(failure);
            }
        });
        return struck.orTimeout(30, TimeUnit.SECONDS);
    }

    private static void kill(Side side, String session) throws SQLException {
        side.administer(side.isPostgres() ? "SELECT pg_terminate_backend(" + session + ")" : "KILL " + session);
        await().until(() -> !side.sessions().contains(session));
    }

    private static void restart(Side side) throws Exception {
        if (side.isPostgres()) {
            postgres.restart();
        } else {
            mariaDb = Daemon.mariaDb(folder);
            side.relay().redirect(mariaDb.port());
        }
        await().ignoreExceptions().until(() -> side.prepared() != null);
    }

    private static void recover(Side... all) {
        await().untilAsserted(() -> {
            for (Side side : all) {
                if (!side.prepared().isEmpty()) {
                    narayana.recover(side.source());
                    assertThat(side.prepared()).isEmpty();
                }
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb", "mysql"})
    void aOnePhaseCommitWhoseAnswerIsLostIsNotCalledARollback(String driver) throws Exception {
        Side side = side(driver);
        manager.begin();
        side.note(1);
        CompletableFuture<?> struck = arrange(side, Step.ONE_PHASE, Fault.LOST_ANSWER);

        assertThatThrownBy(manager::commit).isInstanceOf(HeuristicMixedException.class);

        struck.join();
        assertThat(side.notes()).containsExactly("1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb", "mysql", REAL_MYSQL})
    void aBranchThatOnlyReadSurvivesItsConnectionToo(String driver) throws Exception {
        Side side = side(driver);
        Side other = side(side.isPostgres() ? "mariadb" : "postgresql");
        manager.begin();
        other.note(1);
        text(side.source(), "SELECT count(*) FROM notes");
        CompletableFuture<?> struck = arrange(side, Step.COMMIT, Fault.KILL);

        manager.commit();

        struck.join();
        assertThat(other.notes()).containsExactly("1");
        assertThat(side.prepared()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mariadb", "mysql"})
    void aBranchThatItsSessionStillHoldsIsNotCalledUnknown(String driver) throws Exception {
        Side side = side(driver);
        XAResource recovery = side.source().recoveryResource();
        manager.begin();
        side.note(1);
        manager.getTransaction().enlistResource(new Bystander("prepare", () -> {
            Xid held = recovery.recover(XAResource.TMSTARTRSCAN)[0];
            assertFails(XAException.XAER_RMFAIL, () -> recovery.commit(held, false));
            assertFails(XAException.XAER_RMFAIL, () -> recovery.rollback(held));
        }));

        manager.commit();

        assertThat(side.notes()).containsExactly("1");
    }

    private static void assertFails(int code, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        XAException.class,
                        error -> assertThat(error.errorCode)
                                .as("the code of %s", error.getCause())
                                .isEqualTo(code));
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb", "mysql"})
    void recoveryThatLosesItsOwnConnectionDecidesNothing(String driver) throws Exception {
        Side side = side(driver);
        XAResource recovery = side.source().recoveryResource();
        manager.begin();
        side.note(1);
        leaveInDoubt(side);
        Xid xid = recovery.recover(XAResource.TMSTARTRSCAN)[0];
        side.relay()
                .intercept(side.isPostgres() ? "COMMIT PREPARED" : "XA COMMIT", true, side.relay()::dropConnections);

        assertFails(XAException.XAER_RMFAIL, () -> recovery.commit(xid, false));
        assertFails(XAException.XAER_NOTA, () -> recovery.commit(xid, false));

        assertThat(side.notes()).containsExactly("1");
    }

    /** Commits the thread's transaction, with the server out of reach from its prepare until the manager gives up. */
    private void leaveInDoubt(Side side) throws Exception {
        String session = side.session(side.source().getConnection());
        int port = side.isPostgres()
                ? postgres.port()
                : side.equals(sides.get(REAL_MYSQL)) ? MySql.MYSQL.port() : mariaDb.port();
        try (var deadEnd = new Socket()) {
            deadEnd.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            manager.getTransaction().enlistResource(new Bystander("prepare", () -> {
                side.relay().redirect(deadEnd.getLocalPort());
                side.relay().dropConnections();
            }));
            manager.commit();
        } finally {
            side.relay().redirect(port);
        }
        await().until(() -> !side.sessions().contains(session));
        assertThat(side.prepared()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "postgresql, initSql",
        "postgresql, openHook",
        "postgresql, borrowHook",
        "postgresql, borrower",
        REAL_MYSQL + ", initSql",
        REAL_MYSQL + ", borrower"
    })
    void recoveryHasTheRoleThatPreparedTheBranch(String driver, String givenBy) throws Exception {
        Side side = asClerk(driver, givenBy.toLowerCase(Locale.ROOT));
        String setRole = "SET ROLE " + side.pool().getUsername() + "_owner";
        switch (givenBy) {
            case "initSql" -> side.pool().setInitSql(setRole);
            case "openHook" -> side.pool().setOpenHook(connection -> execute(connection, setRole));
            case "borrowHook" -> side.pool().setBorrowHook(connection -> execute(connection, setRole));
            default -> {}
        }
        manager.begin();
        if (givenBy.equals("borrower")) {
            execute(side.source().getConnection(), setRole);
        }
        side.note(1);
        leaveInDoubt(side);

        narayana.recover(side.source());

        assertThat(side.notes()).containsExactly("1");
    }

    /** The pool's user can write only in a role of its own, which it has to ask for. */
    private Side asClerk(String driver, String user) throws SQLException {
        Side side = side(driver);
        String role = user + "_owner";
        side.administer(
                "CREATE ROLE " + role,
                "CREATE USER " + user + (side.isPostgres() ? " NOINHERIT" : " IDENTIFIED BY 'secret'"),
                "GRANT " + role + " TO " + user,
                "GRANT INSERT ON notes TO " + role);
        if (!side.isPostgres()) {
            side.administer("GRANT XA_RECOVER_ADMIN ON *.* TO " + role, "GRANT SELECT ON notes TO " + user);
        }
        side.pool().setUsername(user);
        side.pool().setPassword("secret");
        return side;
    }

    /** The role ends with the prepare, so the branch's own connection may not commit it. */
    @Test
    void aBranchPreparedUnderALocalRoleIsCommitted() throws Exception {
        Side side = asClerk("postgresql", "passing");
        manager.begin();
        execute(side.source().getConnection(), "SET LOCAL ROLE passing_owner");
        side.note(1);
        side("mariadb").note(1);

        manager.commit();

        assertThat(side.notes()).containsExactly("1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionThatPostgresHasAbortedIsNotReportedAsCommitted(boolean twoPhases) throws Exception {
        Side side = side("postgresql");
        Side other = side("mariadb");
        manager.begin();
        if (twoPhases) {
            other.note(1);
        }
        side.note(1);
        assertThatThrownBy(() -> text(side.source(), "SELECT 1 / 0")).isInstanceOf(SQLException.class);

        assertThatThrownBy(manager::commit).isInstanceOf(RollbackException.class);

        assertThat(other.notes()).isEmpty();
    }

    @Test
    void aBranchThatSomeoneElseRolledBackIsNotReportedAsCommitted() throws Exception {
        Side side = side("postgresql");
        manager.begin();
        side.note(1);
        manager.getTransaction()
                .enlistResource(new Bystander(
                        "prepare",
                        () -> side.administer(
                                "ROLLBACK PREPARED '" + side.prepared().get(0) + "'")));

        assertThat(catchThrowable(manager::commit)).isNotNull();
    }

    /** The manager's timeout is a rollback from its own thread. */
    @ParameterizedTest
    @CsvSource({"postgresql, 0", "postgresql, 1", "mariadb, 0", "mariadb, 1", "mysql, 0", "mysql, 1"})
    void aTimeoutStopsTheStatementOfAnyHandle(String driver, int busy) throws Exception {
        Side side = side(driver);
        String sleep = side.isPostgres() ? "SELECT pg_sleep(600)" : "SELECT sleep(600)";
        String running = side.isPostgres()
                ? "SELECT pid FROM pg_stat_activity WHERE query = '" + sleep + "'"
                : "SELECT id FROM information_schema.processlist WHERE info = '" + sleep + "'";
        manager.begin();
        List<Connection> handles =
                List.of(side.source().getConnection(), side.source().getConnection());
        execute(handles.get(1 - busy), "INSERT INTO notes VALUES (1)");
        Transaction transaction = manager.suspend();
        var stopped = CompletableFuture.supplyAsync(
                () -> catchThrowable(() -> execute(handles.get(busy), sleep)), task -> new Thread(task).start());
        await().until(() -> !side.outside(running).isEmpty());

        transaction.rollback();

        await().until(() -> stopped.isDone() && side.outside(running).isEmpty());
        assertThat(side.notes()).isEmpty();
    }

    static class Transfers {
        @Transactional
        public void run(ThrowingCallable work) throws Throwable {
            work.call();
        }
    }

    @ParameterizedTest
    @CsvSource({"postgresql, PREPARE", "postgresql, COMMIT", "mysql, COMMIT"})
    void underSpringBootAKilledSessionLeavesNoTransferHalfDone(String driver, Step step) throws Exception {
        Side side = side(driver);
        Side other = side(side.isPostgres() ? "mariadb" : "postgresql");
        List<CompletableFuture<?>> struck = new ArrayList<>();
        new ApplicationContextRunner()
                .withInitializer(new FairpoolInitializer())
                .withConfiguration(
                        AutoConfigurations.of(JdbcTemplateAutoConfiguration.class, TransactionAutoConfiguration.class))
                .withBean(PooledDataSource.class, side::pool)
                .withBean(JtaDataSource.class, side::source, bean -> bean.setPrimary(true))
                .withBean(JtaTransactionManager.class, () -> new JtaTransactionManager(manager))
                .withBean(Transfers.class, Transfers::new)
                .run(context -> {
                    Throwable answer = catchThrowable(() -> context.getBean(Transfers.class)
                            .run(() -> {
                                other.note(1);
                                context.getBean(JdbcTemplate.class).update("INSERT INTO notes VALUES (1)");
                                struck.add(arrange(side, step, Fault.KILL));
                            }));

                    struck.get(0).join();
                    assertThat(answer == null).as("committed, or %s", answer).isEqualTo(step == Step.COMMIT);
                    assertThat(side.notes()).isEqualTo(other.notes()).hasSize(answer == null ? 1 : 0);
                });
    }
}

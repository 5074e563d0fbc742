package io.fairpool.internal.handle;

import io.fairpool.api.Credentials;
import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.session.XaBacked;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import io.fairpool.testing.StubDatabase;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import javax.transaction.xa.XAResource;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnJre;
import org.junit.jupiter.api.condition.JRE;

/** Explores a loan's close on one thread against its use on another, on the real handle and its real children. */
@Tag("model")
@Timeout(300)
@EnabledOnJre(value = JRE.JAVA_17, disabledReason = "On later JDKs Lincheck passes races that it finds on 17")
class HandleModelTest {
    private static final int SCHEDULES = Integer.getInteger("schedules", 600);

    /** The run in progress. The physical connection is made once, as the checker would spend its time on that. */
    private static Run loan;

    private static Session physical;

    @BeforeAll
    static void connect() throws SQLException {
        StubDatabase database = new StubDatabase().recordCalls(false);
        Connection stub = database.dataSource().getConnection();
        XAResource resource = proxy(XAResource.class, (self, method, arguments) -> {
            if (method.getName().equals("rollback")) {
                loan.rolledBack = true;
            }
            return method.getReturnType() == boolean.class ? false : null;
        });
        Connection connection = proxy(XaBacked.class, (self, method, arguments) -> switch (method.getName()) {
            case "createStatement" -> loan.newStatement();
            case "xaResource" -> resource;
            default -> method.invoke(stub, arguments);
        });
        Settings settings = Settings.defaults()
                .with(
                        SettingsTable.DATA_SOURCE,
                        proxy(
                                DataSource.class,
                                (self, method, arguments) -> method.getName().equals("getConnection")
                                        ? connection
                                        : method.invoke(database.dataSource(), arguments)));
        physical = new ConnectionFactory(settings).open(new Credentials(null, null), Clock.FOREVER, Clock.FOREVER);
    }

    @Test
    void aStatementMadeDuringTheCloseIsClosedOrItsConnectionDestroyed() {
        explore(() -> {
            loan.race(loan.handle::createStatement);

            check(loan.destroyed || loan.openStatements.get() == 0, "a statement outlived its loan");
        });
    }

    @Test
    void noStatementRunsOnAConnectionThatHasGoneBack() {
        explore(() -> {
            Statement statement = loan.handle.createStatement();

            loan.race(() -> statement.execute("SELECT 1"));
        });
    }

    @Test
    void statementsMadeSideBySideAreAllClosed() {
        explore(() -> {
            loan.handle.createStatement().close();
            Thread other = start(loan.handle::createStatement);
            loan.handle.createStatement();
            other.join();

            loan.handle.close();

            check(loan.destroyed || loan.openStatements.get() == 0, "a statement was lost from the list");
        });
    }

    @Test
    void aCloseDuringTheFirstCallEndsTheLoanAndLeavesNothingForTheNext() {
        explore(() -> {
            loan.race(loan.handle::createStatement);

            check(loan.destroyed || loan.seat.isFree(), "the close was lost");
            check(loan.destroyed || loan.user == null, "the pool heard of the loan after it had ended");
        });
    }

    @Test
    void twoFirstCallsShareOneLoan() {
        explore(() -> {
            Thread other = start(loan.handle::createStatement);
            loan.handle.createStatement();
            other.join();

            check(loan.openStatements.get() == 2, "an open handle refused a call");
            loan.handle.close();
            check(loan.openStatements.get() == 0, "a statement belongs to a loan that was never closed");
        });
    }

    @Test
    void aCloseSeesEveryCallOfTheFirstThread() {
        explore(() -> {
            Statement statement = loan.handle.createStatement();
            Statement another = loan.handle.createStatement();
            Thread closer = start(() -> {
                another.close();
                loan.handle.close();
            });

            attempt(() -> statement.execute("SELECT 1"));
            attempt(statement::getFetchSize);
            closer.join();
        });
    }

    @Test
    void callsThatOverlapAreAllCountedOut() {
        explore(() -> {
            Statement statement = loan.handle.createStatement();
            Thread first = start(statement::getFetchSize);
            Thread second = start(statement::getFetchSize);
            statement.getFetchSize();
            first.join();
            second.join();

            loan.handle.close();

            check(!loan.destroyed, "a call that had ended still counted");
        });
    }

    @Test
    void noStatementFollowsTheManagersRollback() {
        explore(() -> {
            Statement statement = JtaBinding.outside(loan.handle, loan).createStatement();
            statement.execute("SELECT 1");
            Thread manager = start(() -> {
                loan.timedOut = true;
                loan.branch.rollback(null);
            });

            attempt(() -> statement.execute("SELECT 1"));
            manager.join();
        });
    }

    @Test
    void theOwnersCloseOrElseTheManagerEndsTheLoan() {
        explore(() -> {
            JtaBinding.outside(loan.handle, loan).createStatement().execute("SELECT 1");

            loan.race(() -> loan.branch.rollback(null));

            check(loan.destroyed || loan.seat.isFree(), "each left the loan to the other");
        });
    }

    private interface Step {
        void run() throws Exception;
    }

    private static void explore(Step scenario) {
        Lincheck.runConcurrentTest(SCHEDULES, () -> {
            loan = new Run();
            physical.state().delist();
            try {
                scenario.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
            check(!loan.ranAfterRelease, "a call ran after its loan or its transaction had ended");
        });
    }

    private static Thread start(Step step) {
        Thread thread = new Thread(() -> attempt(step));
        thread.start();
        return thread;
    }

    private static void attempt(Step step) {
        try {
            step.run();
        } catch (Exception closed) {
            check(closed instanceof SQLException, "the handle threw " + closed.getClass());
        }
    }

    private static void check(boolean condition, String otherwise) {
        if (!condition) {
            throw new AssertionError(otherwise);
        }
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(
                Proxy.newProxyInstance(HandleModelTest.class.getClassLoader(), new Class<?>[] {type}, handler));
    }

    /** One loan, ended as the pool ends it. */
    private static final class Run implements Lender, JtaBinding.Transactions {
        final ConcurrentBag<String> bag = new ConcurrentBag<>(Clock.SYSTEM, () -> {});
        final Seat<String> seat = ConcurrentBag.newSeat("", 0, Clock.FOREVER);
        final AtomicInteger openStatements = new AtomicInteger();
        final Handle handle;
        volatile Loan user;
        volatile Branch branch;
        volatile boolean timedOut;
        volatile boolean rolledBack;
        volatile boolean destroyed;
        volatile boolean ranAfterRelease;

        Run() {
            bag.add(seat);
            bag.offer(seat, 0);
            handle = new Handle(
                    new SessionBinding(Hooks.NONE), this, bag.tryBorrow(0).loan());
        }

        Statement newStatement() {
            openStatements.incrementAndGet();
            AtomicBoolean closed = new AtomicBoolean();
            return proxy(Statement.class, (self, method, arguments) -> {
                if (method.getName().equals("close") && closed.compareAndSet(false, true)) {
                    openStatements.decrementAndGet();
                } else if (method.getName().equals("getFetchSize")) {
                    if (seat.isFree()) {
                        ranAfterRelease = true;
                    }
                    return 0;
                } else if (method.getName().equals("execute") && (seat.isFree() || rolledBack)) {
                    ranAfterRelease = true;
                }
                return method.getReturnType() == boolean.class ? false : null;
            });
        }

        void race(Step use) throws InterruptedException {
            Thread user = start(use);
            Thread closer = start(handle::close);
            user.join();
            closer.join();
        }

        @Override
        public boolean releaseUnused(long id) {
            return bag.releaseUnused(seat, id);
        }

        @Override
        public void release(Loan closing, JdbcWork hook, boolean resetSqlIsDue) {
            long id = closing.id;
            if (!seat.beginReturn(id)) {
                return;
            }
            if (closing.isInCall()) {
                abort(id, null);
            } else {
                try {
                    closing.closeChildren();
                } catch (SQLException e) {
                    throw new AssertionError(e);
                }
                user = null;
                bag.finishReturn(seat, id);
            }
        }

        @Override
        public Seat<?> seat() {
            return seat;
        }

        @Override
        public Session session() {
            return physical;
        }

        @Override
        public void firstUse(Loan used) {
            user = used;
        }

        @Override
        public void abort(long id, Throwable hookFailure) {
            if (seat.seize(id)) {
                destroyed = true;
            }
        }

        @Override
        public boolean isActive() throws SQLException {
            if (timedOut) {
                throw new SQLException("timed out");
            }
            return true;
        }

        @Override
        public Object key() {
            return "the one transaction";
        }

        @Override
        public void enlist(Branch joined) {
            branch = joined;
            attempt(() -> joined.start(null, XAResource.TMNOFLAGS));
        }

        @Override
        public Recovery recovery() {
            return null;
        }

        @Override
        public void evict(long id) {}

        @Override
        public void markLongLived(long id) {}

        @Override
        public void failed(long id, Throwable error) {}

        @Override
        public SQLException closedError(long id) {
            return new SQLException("closed");
        }

        @Override
        public long validationTimeoutNanos() {
            return Clock.FOREVER;
        }
    }
}

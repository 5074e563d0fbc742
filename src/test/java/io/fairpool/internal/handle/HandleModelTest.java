package io.fairpool.internal.handle;

import io.fairpool.api.Credentials;
import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.session.Session;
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
        Connection connection = proxy(
                Connection.class,
                (self, method, arguments) -> method.getName().equals("createStatement")
                        ? loan.newStatement()
                        : method.invoke(stub, arguments));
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

    private interface Step {
        void run() throws Exception;
    }

    private static void explore(Step scenario) {
        Lincheck.runConcurrentTest(SCHEDULES, () -> {
            loan = new Run();
            try {
                scenario.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
            check(!loan.ranAfterRelease, "a statement ran on a connection that had gone back");
        });
    }

    private static Thread start(Step step) {
        Thread thread = new Thread(() -> {
            try {
                step.run();
            } catch (Exception closed) {
                check(closed instanceof SQLException, "the handle threw " + closed.getClass());
            }
        });
        thread.start();
        return thread;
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
    private static final class Run implements Lender {
        final ConcurrentBag<String> bag = new ConcurrentBag<>(Clock.SYSTEM, () -> {});
        final Seat<String> seat = ConcurrentBag.newSeat("", 0, Clock.FOREVER);
        final AtomicInteger openStatements = new AtomicInteger();
        final Handle handle;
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
                } else if (method.getName().equals("execute") && seat.isFree()) {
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
            destroyed = closing.isInCall();
            if (!destroyed) {
                try {
                    closing.closeChildren();
                } catch (SQLException e) {
                    throw new AssertionError(e);
                }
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
        public void firstUse(Loan used) {}

        @Override
        public void abort(long id, Throwable hookFailure) {}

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

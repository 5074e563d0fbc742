package io.fairpool.internal.session;

import io.fairpool.internal.dialect.DriverSession;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.dialect.SessionSetting;
import io.fairpool.internal.runtime.Spans;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Makes the pool's own work on a connection end in time. The driver's network timeout ends a wait for the server. An
 * interrupt, which follows the pool's abort, ends a wait for one of the driver's locks.
 *
 * <p>The work may run on a borrower's thread, which must not keep the pool's interrupt. So the interrupt is sent and
 * cleared under this object's monitor, and only while the thread is registered.
 */
final class TimeLimit {
    private static final String SET_NETWORK_TIMEOUT = "setNetworkTimeout";

    private final DriverSession session;
    private final DriverProfile driver;
    private final SessionState state;
    private @Nullable Thread worker;
    private boolean interrupted;

    TimeLimit(DriverSession session, DriverProfile driver, SessionState state) {
        this.session = session;
        this.driver = driver;
        this.state = state;
    }

    /** After a failure the timeout is not put back, because the connection is destroyed. */
    void run(long nanos, JdbcWork work) throws SQLException {
        Object original = state.original(SessionSetting.NETWORK_TIMEOUT);
        // On a driver with several hosts the timeout would stay behind on the one that the work began on.
        boolean limited =
                original instanceof Integer && !session.switchesServers() && setNetworkTimeout(Spans.millis(nanos));
        runInterruptibly(work);
        if (limited || state.isChanged(SessionSetting.NETWORK_TIMEOUT)) {
            SessionSetting.NETWORK_TIMEOUT.write(session.connection, original);
        }
    }

    /** False if the driver has no network timeout. */
    boolean setNetworkTimeout(int millis) throws SQLException {
        return driver.tryCall(
                SET_NETWORK_TIMEOUT, () -> SessionSetting.NETWORK_TIMEOUT.write(session.connection, millis));
    }

    boolean hasNetworkTimeout() {
        return driver.has(SET_NETWORK_TIMEOUT) && !session.switchesServers();
    }

    void runInterruptibly(JdbcWork work) throws SQLException {
        register();
        try {
            work.run();
        } finally {
            deregister();
        }
    }

    synchronized void interrupt() {
        if (worker != null && driver.dialect().mayInterrupt()) {
            interrupted = true;
            worker.interrupt();
        }
    }

    private synchronized void register() {
        worker = Thread.currentThread();
    }

    private synchronized void deregister() {
        worker = null;
        if (interrupted) {
            interrupted = false;
            Thread.interrupted();
        }
    }
}

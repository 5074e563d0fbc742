package io.fairpool.internal.handle;

import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.dialect.XaRules;
import io.fairpool.internal.runtime.Spans;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.session.XaBacked;
import io.fairpool.internal.settings.LoginCredentials;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/**
 * The resource through which prepared branches are found and finished. Each call opens a connection of its own, outside
 * the pool and its limit: the pool may be exhausted by borrowers who wait for the very locks that such a branch holds.
 *
 * <p>A manager takes most errors as the branch's outcome, and forgets it. So all but a heuristic outcome, and a branch
 * that is certainly gone, become {@code XAER_RMFAIL}, after which it tries again.
 */
public final class Recovery implements XAResource {
    private static volatile @Nullable Function<DataSource, Recovery> maker;

    private final Supplier<Settings> settings;
    private final @Nullable ClassLoader loader;

    private interface Operation<T> {
        T run(Session session, XAResource resource) throws XAException, SQLException;
    }

    private interface Outcome {
        void sendTo(XAResource resource) throws XAException;
    }

    /** The loader is the pool's, since the manager's threads may not see the driver. */
    public Recovery(Supplier<Settings> settings, @Nullable ClassLoader loader) {
        this.settings = settings;
        this.loader = loader;
    }

    /** Called by the pool's class, which alone can read a pool's settings, so that it needs no public method for this. */
    public static void makeWith(Function<DataSource, Recovery> ofPool) {
        maker = ofPool;
    }

    /** Null unless the pool has XA connections. */
    public static @Nullable Recovery of(DataSource pool) {
        Recovery recovery = Objects.requireNonNull(maker).apply(pool);
        return SettingsTable.isXa(recovery.settings.get()) ? recovery : null;
    }

    /** Gives all branches at the start of a scan, as the scan's connection does not outlast the call. */
    @Override
    public Xid[] recover(int flags) throws XAException {
        return (flags & TMSTARTRSCAN) == 0 ? new Xid[0] : withConnection(null, (session, resource) -> scan(resource));
    }

    private static Xid[] scan(XAResource resource) throws XAException {
        return Objects.requireNonNullElse(resource.recover(TMSTARTRSCAN | TMENDRSCAN), new Xid[0]);
    }

    @Override
    public void commit(Xid xid, boolean onePhase) throws XAException {
        finish(xid, resource -> resource.commit(xid, onePhase));
    }

    @Override
    public void rollback(Xid xid) throws XAException {
        finish(xid, resource -> resource.rollback(xid));
    }

    @Override
    public void forget(Xid xid) throws XAException {
        finish(xid, resource -> resource.forget(xid));
    }

    private void finish(Xid xid, Outcome outcome) throws XAException {
        boolean known = withConnection(xid, (session, resource) -> {
            try {
                outcome.sendTo(resource);
                return true;
            } catch (XAException e) {
                if (XaRules.wasEmpty(session.driver(), e)) {
                    return true;
                }
                // MySQL also calls a branch unknown while the session that prepared it lingers.
                if (e.errorCode == XAException.XAER_NOTA
                        && Arrays.stream(scan(resource)).noneMatch(other -> isSame(other, xid))) {
                    return false;
                }
                throw e;
            }
        });
        if (!known) {
            throw new XAException(XAException.XAER_NOTA);
        }
    }

    private static boolean isSame(Xid one, Xid other) {
        return one.getFormatId() == other.getFormatId()
                && Arrays.equals(one.getGlobalTransactionId(), other.getGlobalTransactionId())
                && Arrays.equals(one.getBranchQualifier(), other.getBranchQualifier());
    }

    static boolean isHeuristic(XAException error) {
        return error.errorCode >= XAException.XA_HEURMIX && error.errorCode <= XAException.XA_HEURHAZ;
    }

    /** The connection is set up as the pool's are, and then takes the identity that the branch needs. */
    private <T> T withConnection(@Nullable Xid xid, Operation<T> operation) throws XAException {
        Settings current = settings.get();
        LoginCredentials credentials = current.loginCredentials();
        long bound = current.nanosOrForever(SettingsTable.OPEN_TIMEOUT);
        Thread thread = Thread.currentThread();
        ClassLoader callers = thread.getContextClassLoader();
        thread.setContextClassLoader(loader != null ? loader : callers);
        try {
            Session session = new ConnectionFactory(current).open(credentials.fetch(), bound, bound);
            try {
                XaBacked connection = (XaBacked) session.connection();
                JdbcWork.attempt(
                        "setNetworkTimeout", () -> connection.setNetworkTimeout(Runnable::run, Spans.millis(bound)));
                connection.setAutoCommit(true);
                XaRules.assumeIdentity(session.driver(), xid);
                return operation.run(session, connection.xaResource());
            } finally {
                session.destroy(false);
            }
        } catch (Exception e) {
            throw e instanceof XAException error && isHeuristic(error)
                    ? error
                    : Branch.failure(
                            XAException.XAER_RMFAIL, credentials.secrets().presentable(e));
        } finally {
            thread.setContextClassLoader(callers);
        }
    }

    @Override
    public void start(Xid xid, int flags) throws XAException {
        throw new XAException(XAException.XAER_PROTO);
    }

    @Override
    public void end(Xid xid, int flags) throws XAException {
        throw new XAException(XAException.XAER_PROTO);
    }

    @Override
    public int prepare(Xid xid) throws XAException {
        throw new XAException(XAException.XAER_PROTO);
    }

    @Override
    public boolean isSameRM(XAResource other) {
        return equals(other);
    }

    @Override
    public int getTransactionTimeout() {
        return 0;
    }

    @Override
    public boolean setTransactionTimeout(int seconds) {
        return false;
    }
}

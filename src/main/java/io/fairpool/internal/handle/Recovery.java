package io.fairpool.internal.handle;

import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.secrets.LoginCredentials;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.session.XaBacked;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/**
 * The resource through which prepared branches are found and finished. Each call opens a connection of its own, outside
 * the pool and its limit: the pool may be exhausted by borrowers who wait for the very locks that such a branch holds.
 */
public final class Recovery implements XAResource {
    private final Supplier<Settings> settings;

    private interface Operation {
        void run(XAResource resource) throws XAException;
    }

    public Recovery(Supplier<Settings> settings) {
        this.settings = settings;
    }

    /** Gives all branches at the start of a scan, as the scan's connection does not outlast the call. */
    @Override
    public Xid[] recover(int flags) throws XAException {
        List<Xid> found = new ArrayList<>();
        if ((flags & TMSTARTRSCAN) != 0) {
            withConnection(resource -> {
                Xid[] branches = resource.recover(TMSTARTRSCAN | TMENDRSCAN);
                if (branches != null) {
                    Collections.addAll(found, branches);
                }
            });
        }
        return found.toArray(new Xid[0]);
    }

    @Override
    public void commit(Xid xid, boolean onePhase) throws XAException {
        withConnection(resource -> resource.commit(xid, onePhase));
    }

    @Override
    public void rollback(Xid xid) throws XAException {
        withConnection(resource -> resource.rollback(xid));
    }

    @Override
    public void forget(Xid xid) throws XAException {
        withConnection(resource -> resource.forget(xid));
    }

    private void withConnection(Operation operation) throws XAException {
        XaBacked connection = connect();
        try {
            operation.run(connection.xaResource());
        } finally {
            JdbcWork.attempt("close", connection::close);
        }
    }

    private XaBacked connect() throws XAException {
        Settings current = settings.get();
        LoginCredentials credentials = current.loginCredentials();
        try {
            return (XaBacked) new ConnectionFactory(current)
                    .connect(credentials.fetch(), current.nanosOrForever(SettingsTable.OPEN_TIMEOUT));
        } catch (Exception e) {
            throw Branch.failure(XAException.XAER_RMFAIL, credentials.secrets().presentable(e));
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

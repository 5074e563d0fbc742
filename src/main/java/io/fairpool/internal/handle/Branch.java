package io.fairpool.internal.handle;

import io.fairpool.internal.dialect.Verdict;
import io.fairpool.internal.dialect.XaRules;
import io.fairpool.internal.session.XaBacked;
import java.sql.SQLException;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/**
 * One loan's part in a distributed transaction, as the transaction manager sees it. The manager makes its calls one at
 * a time, though from any thread.
 *
 * <p>The branch is <i>over</i>, and refuses statements, before the driver hears that it has ended. Otherwise a statement
 * could run after the rollback, under auto-commit. If one is still in progress then, the connection is destroyed
 * instead, and the branch with it. Once its outcome has been sent the branch is <i>released</i>: the loan ends, or
 * goes back to the handle that owns it. The monitor settles the race between that and the owner's {@code close}.
 *
 * <p>The connection may be lost or revoked at any time. Before {@code prepare}, that rolls the branch back. After it, the
 * branch outlives its connection and is finished on another, or else the manager hears {@code XAER_RMFAIL}, which decides
 * nothing. The connection is lent again only if its branch ended cleanly.
 */
public final class Branch implements XAResource {
    final Loan loan;
    final Hooks hooks;
    final @Nullable Object transaction;

    /** The handle that brought the loan, and whose modes the transaction runs in. */
    private final Handle first;

    private final XAResource driver;
    private final Recovery recovery;

    /** The handle whose statement began last. */
    volatile @Nullable Handle lastCaller;

    // Guarded by the monitor.
    private boolean ownerIsOpen;
    private int handles;

    private volatile boolean over;
    private volatile boolean released;
    private volatile @Nullable SQLException lostBecause;
    private volatile boolean started;
    private volatile boolean mayBePrepared;
    private volatile boolean finished;

    private interface Operation {
        void run() throws XAException;
    }

    /**
     * Takes over a loan from a pool of XA connections, until {@link #release}.
     *
     * @param owned the first handle outlives the transaction
     * @param handles how many have had the loan so far
     */
    Branch(Loan loan, Handle first, boolean owned, int handles, JtaBinding.Transactions transactions) {
        this.loan = loan;
        this.first = first;
        this.handles = handles;
        recovery = transactions.recovery();
        transaction = transactions.key();
        ownerIsOpen = owned;
        hooks = first.binding.hooks;
        driver = ((XaBacked) loan.connection()).xaResource();
    }

    boolean isOver() {
        return over;
    }

    boolean isReleased() {
        return released;
    }

    synchronized int handles() {
        return handles;
    }

    synchronized void addHandle() throws SQLException {
        if (over || !loan.isOpen()) {
            throw endedError();
        }
        handles++;
    }

    /** Closes the handle's statements. Returns false if the branch has been released, and so no longer has the loan. */
    boolean handleClosed(Handle handle) {
        synchronized (this) {
            if (released) {
                return false;
            }
            ownerIsOpen &= !handle.equals(first);
        }
        try {
            if (!over && loan.isInCall() && handle.equals(lastCaller)) {
                loan.abort();
            } else if (!over) {
                loan.run(() -> loan.closeChildrenOf(handle::equals));
            }
        } catch (SQLException | RuntimeException e) {
            loan.abort();
        }
        return true;
    }

    SQLException endedError() {
        SQLException lost = over ? lostBecause : loan.closedError();
        return lost != null
                ? new SQLException(lost.getMessage(), "08003", lost.getCause())
                : new SQLException(
                        loan.lender + " is closed: its JTA transaction has ended, perhaps by a timeout", "08003");
    }

    /** Does not wait for the transaction's other callbacks, since they may need the connection. */
    public void release() {
        if (released) {
            return;
        }
        boolean clean = false;
        try {
            if (isUsable() && (finished || !started)) {
                loan.run(() -> {
                    loan.closeChildrenOf(handle -> !handle.equals(first));
                    loan.state().delist();
                });
                clean = true;
            }
        } catch (SQLException | RuntimeException destroyedBelow) {
            // The transaction's outcome stands, whatever becomes of its connection.
        } finally {
            if (!clean) {
                loan.abort();
            }
            if (!markReleased()) {
                endLoan();
            }
        }
    }

    /** Returns whether the owner goes on with the loan. */
    private synchronized boolean markReleased() {
        released = true;
        return ownerIsOpen;
    }

    void endLoan() {
        loan.lender.release(loan, hooks.onReturn(loan, first.modes, handles()), true);
    }

    /** The connection belongs to this transaction alone, so suspend, resume and join need no call to the driver. */
    @Override
    public void start(Xid xid, int flags) throws XAException {
        synchronized (this) {
            if (over) {
                throw rolledBack();
            }
            if (started) {
                return;
            }
            started = true;
        }
        call(() -> {
            try {
                loan.state().enlist(first.modes, () -> asJdbc(() -> driver.start(xid, flags)));
            } catch (SQLException e) {
                throw e.getCause() instanceof XAException cause ? cause : failure(XAException.XAER_RMFAIL, e);
            }
        });
    }

    private static void asJdbc(Operation operation) throws SQLException {
        try {
            operation.run();
        } catch (XAException e) {
            throw new SQLException(e);
        }
    }

    @Override
    public void end(Xid xid, int flags) throws XAException {
        if (flags == TMSUSPEND) {
            return;
        }
        if (isUsable()) {
            call(() -> driver.end(xid, flags));
        } else if (flags != TMFAIL) {
            throw rolledBack();
        }
    }

    @Override
    public int prepare(Xid xid) throws XAException {
        requireCommittable(xid);
        int[] vote = {XA_OK};
        mayBePrepared = true;
        call(() -> vote[0] = driver.prepare(xid));
        if (vote[0] == XA_RDONLY) {
            finished = true;
            release();
        }
        return vote[0];
    }

    private void requireCommittable(Xid xid) throws XAException {
        if (!isUsable()) {
            throw rolledBack();
        }
        if (XaRules.hasFailed(loan.session.driver())) {
            rollback(xid);
            throw failure(
                    XAException.XA_RBROLLBACK,
                    new SQLException(loan.lender + ": a failed statement has aborted the transaction", "25P02"));
        }
    }

    @Override
    public void commit(Xid xid, boolean onePhase) throws XAException {
        if (!mayBePrepared) {
            requireCommittable(xid);
        }
        XAException error = finish(() -> driver.commit(xid, onePhase));
        if (finished) {
            return;
        }
        if (!mayBePrepared) {
            throw error != null ? error : rolledBack();
        }
        try {
            recovery.commit(xid, false);
        } catch (XAException e) {
            if (e.errorCode != XAException.XAER_NOTA) {
                throw e;
            }
            // The branch is gone. If the connection broke under its commit, only the answer was lost.
            if (error == null || error.errorCode != XAException.XAER_RMFAIL) {
                throw error != null ? error : failure(XAException.XAER_RMFAIL, e);
            }
        }
    }

    /** A branch that was never prepared ends with its connection, whatever the driver says. */
    @Override
    public void rollback(Xid xid) throws XAException {
        finish(() -> driver.rollback(xid));
        if (!finished && mayBePrepared) {
            try {
                recovery.rollback(xid);
            } catch (XAException e) {
                if (e.errorCode != XAException.XAER_NOTA) {
                    throw e;
                }
            }
        }
    }

    /** Sends the outcome on the branch's own connection, if it has one, and returns any error that is not heuristic. */
    private @Nullable XAException finish(Operation outcome) throws XAException {
        try {
            if (isUsable()) {
                call(outcome);
                finished = true;
            }
            return null;
        } catch (XAException e) {
            if (Recovery.isHeuristic(e)) {
                throw e;
            }
            return e;
        } finally {
            release();
        }
    }

    /** Refuses all further statements, and returns whether the driver can then be called. */
    private synchronized boolean isUsable() {
        if (!over) {
            lostBecause = loan.isOpen() ? null : loan.closedError();
            over = true;
            if (started && loan.isInCall()) {
                loan.abort();
            }
        }
        return loan.isOpen() && !released;
    }

    /**
     * Runs an XA operation as a call on the loan, so that the pool sees it in progress and classifies its errors. A lost
     * connection is always {@code XAER_RMFAIL}: drivers also report it by codes that mean "rolled back".
     */
    private void call(Operation operation) throws XAException {
        @Nullable XAException[] thrown = {null};
        try {
            loan.run(() -> {
                try {
                    operation.run();
                } catch (XAException e) {
                    SQLException error = asSqlError(e);
                    thrown[0] = loan.isOpen() && loan.session.judge(error) != Verdict.FATAL ? e : null;
                    throw error;
                }
            });
        } catch (SQLException | RuntimeException e) {
            throw thrown[0] != null ? thrown[0] : failure(XAException.XAER_RMFAIL, e);
        }
    }

    private static SQLException asSqlError(XAException error) {
        return error.getCause() instanceof SQLException cause
                ? cause
                : new SQLException(
                        "XA error " + error.errorCode,
                        error.errorCode == XAException.XAER_RMFAIL ? "08006" : "25000",
                        error);
    }

    private XAException rolledBack() {
        return failure(XAException.XA_RBROLLBACK, loan.closedError());
    }

    static XAException failure(int code, Exception cause) {
        XAException failure = new XAException(cause.getMessage());
        failure.errorCode = code;
        failure.initCause(cause);
        return failure;
    }

    @Override
    public void forget(Xid xid) throws XAException {
        recovery.forget(xid);
    }

    @Override
    public Xid[] recover(int flags) throws XAException {
        return recovery.recover(flags);
    }

    /** Never the same as another, as few drivers let a second connection join a branch. */
    @Override
    public boolean isSameRM(XAResource other) {
        return equals(other);
    }

    @Override
    public int getTransactionTimeout() {
        return 0;
    }

    /**
     * Ignores the timeout: it would outlive the loan, and a branch that the server times out leaves the connection in
     * auto-commit.
     */
    @Override
    public boolean setTransactionTimeout(int seconds) {
        return false;
    }

    @Override
    public String toString() {
        return "the XA branch of " + loan.lender;
    }
}

package io.fairpool.internal.handle;

import io.fairpool.api.ReadRoute;
import io.fairpool.internal.dialect.Effects;
import io.fairpool.internal.dialect.ReplicaRules;
import io.fairpool.internal.session.History;
import io.fairpool.internal.session.Mode;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import org.jspecify.annotations.Nullable;

/**
 * The binding of a data source with replicas, in both pooling modes. Each transaction, and each statement under auto-commit,
 * is routed afresh while the handle has no loan on the primary. Under session pooling, SQL on the primary keeps that loan.
 *
 * <p>A replica's loan that outlives its transaction, because a statement is still open, is <i>parked</i>: its results can
 * be read, but it runs nothing. The next read gets it back if its replica is fresh, and anything else gets the primary. So a
 * handle has at most one loan on a replica. A loan moves between the two cells under the lock, and a close that comes in
 * between makes the second cell release it.
 */
final class ReplicaBinding extends TransactionBinding {
    private final ReadRouting reads;
    private final LoanCell<Loan> parked = new LoanCell<>(this::release);

    /** The borrower's transaction has done work on the present loan, and so has to stay there. */
    private boolean begun;

    /** A statement has been given its loan, and has not yet returned. */
    private boolean executing;

    /** The route has counted the transaction that is about to begin. */
    private boolean counted;

    private boolean mayHaveWritten;
    private @Nullable Long wroteAt;

    ReplicaBinding(Handles pool, Hooks hooks, @Nullable Long timeoutNanos, ReadRouting reads) {
        super(pool, hooks, timeoutNanos);
        this.reads = reads;
    }

    @Override
    Loan obtain(Handle handle, @Nullable Loan held, @Nullable Effects first, @Nullable Long timeout)
            throws SQLException {
        if (held != null && (held.replica == null || begun || !held.isOpen() || lock.getHoldCount() > 1)) {
            return held;
        }
        begun = false;
        releaseParkedIfIdle();
        Loan old = held != null ? held : parked.held();
        // Asking for metadata can open a transaction on a parked loan. No commit ends that, so its snapshot is old.
        boolean outdated = held == null && old != null && old.state().hasOpenWork();
        counted = first != null && !outdated;
        long since = reads.now();
        Loan loan = outdated ? null : reads.lend(request(handle, first, timeout), old, wroteAt);
        if (loan != null && loan.equals(held)) {
            return loan;
        } else if (loan == null) {
            park(held);
            loan = pool.route.lend(request(handle, first, reads.timeLeft(timeout, since)));
            reads.lentOnPrimary(loan);
        } else if (loan.equals(old) && !parked.remove(loan)) {
            throw closedError(handle);
        }
        return adopt(handle, loan);
    }

    private void park(@Nullable Loan loan) {
        if (loan != null && cell.remove(loan)) {
            parked.hold(loan);
        }
        releaseParkedIfIdle();
    }

    private void releaseParkedIfIdle() {
        Loan loan = parked.held();
        if (loan != null && !(loan.isOpen() && isInUse(loan))) {
            parked.giveBack(loan);
        }
    }

    /** A pin may mean that the borrower holds one of the driver's own objects, which must not reach another loan. */
    private static boolean isInUse(Loan loan) {
        return loan.hasOpenChildren() || loan.session.dirt().pinCause() != null;
    }

    @Override
    void leave(Handle handle) {
        try {
            if (lock.getHoldCount() == 1) {
                noteWrite();
                keptForStatement = false; // Or a read after setCatalog would stay on the primary.
                begun &= !Mode.AUTO_COMMIT.isOn(handle.filledModes());
                Loan loan = cell.held();
                boolean idle = loan != null && loan.replica != null && !begun && !executing && loan.isOpen();
                park(loan != null && idle && isInUse(loan) && wrapUp(loan) ? loan : null);
            }
        } finally {
            super.leave(handle);
        }
    }

    /** After a write any call may be the one that commits it, so each is noted until the loan has gone back. */
    private void noteWrite() {
        if (mayHaveWritten) {
            wroteAt = reads.noteWrite();
            mayHaveWritten = cell.held() != null;
        }
    }

    @Override
    boolean movesStatements(Handle handle) throws SQLException {
        if (lock.isHeldByCurrentThread()) {
            return false; // A moving statement is making its real one.
        }
        handle.requireOpen();
        Loan loan = cell.held();
        return loan != null ? loan.replica != null : Mode.READ_ONLY.isOn(handle.filledModes());
    }

    Effects scan(@Nullable String sql) {
        return reads.rules().scanner().scan(sql);
    }

    /** Whether a statement of that loan can run now, without being routed. */
    boolean continuesOn(Loan loan) {
        return loan.equals(cell.held()) && (loan.replica == null || begun);
    }

    /** Keeps the loan that has just been taken from being parked, until {@link #executed}. */
    void executing() {
        executing = true;
    }

    void executed(Handle handle) {
        executing = false;
        childClosed(handle);
    }

    @Override
    void beforeSql(Handle handle, Loan loan, Effects effects) throws SQLException {
        int modes = handle.filledModes();
        if (loan.replica == null) {
            super.beforeSql(handle, loan, effects);
            keeps |= !pool.sharesSessions;
            mayHaveWritten |= !effects.isPlainRead();
            if (!begun && !counted && Mode.READ_ONLY.isOn(modes)) {
                reads.count(ReadRoute.PINNED);
            }
        } else if (!loan.equals(cell.held()) || !(begun || executing)) {
            throw new SQLNonTransientException(
                    "This statement belongs to the metadata of a replica, and cannot run SQL. Create another", "55000");
        } else if (ReplicaRules.isRefused(effects)) {
            throw new SQLNonTransientException(
                    "This read-only transaction runs on a replica, " + loan.lender + ", where a statement may not"
                            + " write, lock, leave state or begin another transaction. Run it first in its"
                            + " transaction, which then goes to the primary, or in one that is not read-only",
                    "25006");
        }
        counted = false;
        begun = !Mode.AUTO_COMMIT.isOn(modes) && !effects.endsTransaction();
    }

    @Override
    void afterSql(Loan loan) {
        super.afterSql(loan);
        noteWrite();
    }

    @Override
    void beforeWork(Handle handle, Loan loan) {
        if (loan.equals(cell.held())) {
            begun = !Mode.AUTO_COMMIT.isOn(handle.filledModes());
            mayHaveWritten |= loan.replica == null;
        }
    }

    @Override
    void transactionEnded() {
        super.transactionEnded();
        begun = false;
    }

    /** The borrow hook's SQL ties the handle to the primary only if it has left state there. */
    @Override
    void hookRan(Handle handle) {
        keeps = false;
        transactionEnded();
        childClosed(handle);
    }

    @Override
    History.@Nullable Trail trail() {
        return pool.sharesSessions ? super.trail() : null;
    }

    @Override
    void close(Handle handle) {
        parked.close(this::release);
        super.close(handle);
        noteWrite();
    }

    @Override
    void abort(Handle handle, @Nullable Throwable hookFailure) {
        parked.close(loan -> loan.lender.abort(loan.id, hookFailure));
        super.abort(handle, hookFailure);
    }
}

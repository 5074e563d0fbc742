package io.fairpool.internal.handle;

import io.fairpool.api.PinCause;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.dialect.DriverSession;
import io.fairpool.internal.dialect.Effects;
import io.fairpool.internal.dialect.SessionSetting;
import io.fairpool.internal.session.History;
import io.fairpool.internal.session.Mode;
import io.fairpool.internal.session.Session;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLWarning;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The handle takes a loan when a call needs one, and gives it back as soon as no transaction and no statement is open,
 * unless it is <i>pinned</i> to the session. Each handle has a binding of its own.
 *
 * <p>Calls on the handle hold {@code lock}, so one thread cannot give the loan back under another. Statements run
 * without it, since an open statement keeps the loan by itself. Closing takes no lock, so that it can stop a call that
 * hangs; {@link LoanCell} settles that race.
 *
 * <p>A loan that the pool has revoked is never given back. The handle is then dead, as an ordinary one would be, and
 * does not carry on in a new session as if its transaction were still open.
 */
class TransactionBinding extends Binding {
    final Handles pool;
    private final @Nullable Long timeoutNanos;
    final LoanCell<Loan> cell = new LoanCell<>(this::release);
    final ReentrantLock lock = new ReentrantLock();
    private final History.Trail trail = new History.Trail();

    /** The latest call of each setter other than the modes', oldest first. Copied on write, as closing takes no lock. */
    private volatile Map<Object, Setter> setters = Map.of();

    /** The warnings of loans that have been given back. */
    private @Nullable SQLWarning warnings;

    private volatile boolean pinned;
    private volatile boolean longLived;

    /** The handle keeps its loan until it is closed, although the session may be clean. */
    boolean keeps;

    /** A setter has cost a round trip, which the first statement would otherwise have to repeat. */
    boolean keptForStatement;

    /** A write under auto-commit has left a key that a later statement may ask for. */
    private boolean keptForKey;

    /** The schema was set inside a transaction, so only the server knows whether that has lasted. */
    private boolean schemaInDoubt;

    /** The loan whose revocation closed the handle, which knows the reason. */
    private volatile @Nullable Loan revoked;

    TransactionBinding(Handles pool, Hooks hooks, @Nullable Long timeoutNanos) {
        super(hooks);
        this.pool = pool;
        this.timeoutNanos = timeoutNanos;
        pool.count(1);
    }

    /** Gives the handle a loan for good. */
    void keep(Loan loan) {
        keeps = true;
        cell.hold(loan);
    }

    @Override
    Loan take(Handle handle) throws SQLException {
        return take(handle, null, timeoutNanos);
    }

    @Override
    Loan take(Handle handle, @Nullable Effects first) throws SQLException {
        return take(handle, first, timeoutNanos);
    }

    @Override
    Loan takeWithin(Handle handle, long nanos) throws SQLException {
        return take(handle, null, nanos);
    }

    private Loan take(Handle handle, @Nullable Effects first, @Nullable Long timeout) throws SQLException {
        Loan loan = held(handle);
        try {
            return obtain(handle, loan, first, timeout);
        } catch (Throwable e) {
            lock.unlock();
            throw e;
        }
    }

    /** The loan for a call, given the one that the handle has. */
    Loan obtain(Handle handle, @Nullable Loan held, @Nullable Effects first, @Nullable Long timeout)
            throws SQLException {
        return held != null ? held : adopt(handle, pool.route.lend(request(handle, first, timeout)));
    }

    final Request request(Handle handle, @Nullable Effects first, @Nullable Long timeout) {
        return new Request(handle.filledModes(), first, timeout, pool.route.tenant());
    }

    final void release(Loan loan) {
        loan.lender.release(loan, null, !pool.sharesSessions);
    }

    /** The borrow hook has run, on a handle that was given no loan. */
    void hookRan(Handle handle) {}

    final Loan adopt(Handle handle, Loan loan) throws SQLException {
        try {
            // With auto-commit on, or the borrower's rollback would undo PostgreSQL's setSchema.
            for (Setter setter : setters.values()) {
                loan.run(() -> setter.applyTo(loan, Mode.AUTO_COMMIT.with(0, 1)));
            }
        } catch (Throwable e) {
            loan.lender.release(loan, null, false);
            throw e;
        }
        if (!cell.hold(loan)) {
            throw closedError(handle);
        }
        if (longLived) {
            markLongLived(handle);
        }
        return loan;
    }

    @Override
    void markLongLived(Handle handle) {
        longLived = true;
        super.markLongLived(handle);
    }

    @Override
    @Nullable
    Loan held(Handle handle) throws SQLException {
        lock.lock();
        Loan loan = cell.held();
        if (loan == null && cell.isClosed()) {
            lock.unlock();
            throw closedError(handle);
        }
        return loan;
    }

    @Override
    void leave(Handle handle) {
        try {
            Loan loan = cell.held();
            if (loan != null && lock.getHoldCount() == 1 && loan.isOpen() && mayGiveBack(loan)) {
                cell.giveBack(loan);
            }
        } finally {
            lock.unlock();
        }
    }

    @Override
    void childClosed(Handle handle) {
        lock.lock();
        leave(handle);
    }

    private boolean mayGiveBack(Loan loan) {
        notePin(loan);
        return !(pinned || keeps || keptForStatement || keptForKey || loan.hasOpenChildren()) && wrapUp(loan);
    }

    /** Whether the loan is idle and clean. If so, this also copies what the handle must still know without it. */
    final boolean wrapUp(Loan loan) {
        Session session = loan.session;
        try {
            return loan.call(() -> {
                if (session.state().mayBeInTransaction() || session.driver().hasUnreadWarnings()) {
                    return false;
                }
                keepWarnings(loan);
                session.judgeFunctions();
                notePin(loan);
                if (schemaInDoubt) {
                    DriverSession.SchemaStep step = session.driver().saveSchema();
                    remember(
                            SessionSetting.SCHEMA, (next, modes) -> next.state().restoreSchema(step));
                    schemaInDoubt = false;
                }
                if (loan.replica == null) {
                    pool.noteDefaults(session.state().defaults());
                }
                return !pinned;
            });
        } catch (SQLException | RuntimeException e) {
            // The borrower's own call has succeeded. The loan stays, and if it is broken the next call says so.
            return false;
        }
    }

    private void notePin(Loan loan) {
        PinCause cause =
                pinned || loan.replica != null ? null : loan.session.dirt().pinCause();
        if (cause != null) {
            pinned = true;
        }
        if (cause != null && pool.sharesSessions) {
            pool.notices.pinned(
                    cause,
                    loan.session.dirt().firstSql(),
                    loan.session.dialect().flavour());
        }
    }

    private void keepWarnings(Loan loan) throws SQLException {
        SQLWarning more = loan.connection().getWarnings();
        if (more != null) {
            loan.connection().clearWarnings();
            if (warnings == null) {
                warnings = more;
            } else {
                warnings.setNextWarning(more);
            }
        }
    }

    @Override
    @Nullable
    SQLWarning warnings(@Nullable Loan loan) throws SQLException {
        if (loan != null && warnings != null) {
            loan.run(() -> keepWarnings(loan));
        }
        return warnings != null ? warnings : super.warnings(loan);
    }

    @Override
    void clearWarnings() {
        warnings = null;
    }

    @Override
    void beforeSql(Handle handle, Loan loan, Effects effects) throws SQLException {
        keptForStatement = false;
        keptForKey |= effects.writes() && Mode.AUTO_COMMIT.isOn(handle.filledModes());
        keeps |= effects.readsSequence(); // No other session could show the value.
    }

    @Override
    void afterSql(Loan loan) {
        notePin(loan);
    }

    @Override
    void transactionEnded() {
        keptForKey = false;
    }

    @Override
    History.@Nullable Trail trail() {
        return trail;
    }

    /** Takes a loan only if the server might refuse the value, so that the error comes from the setter. */
    @Override
    void set(Handle handle, Object key, boolean cannotFail, Setter setter) throws SQLException {
        boolean isName = key == SessionSetting.SCHEMA || key == SessionSetting.CATALOG;
        boolean transactional = key == SessionSetting.SCHEMA && pool.hasTransactionalSchema();
        boolean mayWait = isName
                ? pool.hasTransactionalSchema() && (!transactional || Mode.AUTO_COMMIT.isOn(handle.filledModes()))
                : cannotFail;
        Loan loan = mayWait ? held(handle) : take(handle);
        try {
            if (loan != null) {
                loan.run(() -> {
                    setter.applyTo(loan, handle.modes);
                    schemaInDoubt |= transactional && loan.state().mayBeInTransaction();
                });
                keptForStatement |= key == SessionSetting.CATALOG
                        && !mayWait
                        && !loan.state().mayBeInTransaction();
            }
            remember(key, setter);
        } finally {
            leave(handle);
        }
    }

    private void remember(Object key, Setter setter) {
        var next = new LinkedHashMap<>(setters);
        next.remove(key);
        next.put(key, setter);
        setters = next;
    }

    @Override
    int defaults(Handle handle) {
        return pool.defaults();
    }

    @Override
    @Nullable
    Loan present(Handle handle) {
        return cell.held();
    }

    @Override
    boolean isOpen(Handle handle) {
        Loan loan = cell.held();
        // A loan that has merely gone back is no longer held.
        if (loan != null && !loan.isOpen() && loan.equals(cell.held())) {
            revoked = loan;
            return false;
        }
        return !cell.isClosed() && (loan != null || !pool.route.isClosed());
    }

    @Override
    void foundClosed(Handle handle) {
        abort(handle, null);
    }

    @Override
    void close(Handle handle) {
        boolean[] hadLoan = {false};
        boolean closed = cell.close(loan -> {
            hadLoan[0] = loan.replica == null; // The hook may need the primary.
            boolean needsResetSql = !pool.sharesSessions || loan.session.dirt().pinCause() != null;
            loan.lender.release(loan, hadLoan[0] ? hooks.onReturn(loan, handle.modes, 1) : null, needsResetSql);
        });
        if (closed) {
            pool.count(-1);
            if (!hadLoan[0] && hooks.hasReturnHook()) {
                runReturnHook(handle);
            }
        }
    }

    /** Without a loan, the hook's handle takes one only if it needs one. */
    private void runReturnHook(Handle handle) {
        var binding = pool.newBinding(Hooks.NONE, timeoutNanos);
        binding.setters = setters;
        Handle own = new Handle(binding, null, Seat.NO_LOAN);
        try {
            hooks.onReturn(own, handle.modes);
            Loan loan = binding.present(own);
            if (loan != null && loan.isOpen()) {
                loan.session.dirt().excuse();
            }
            own.close();
        } catch (Throwable e) {
            binding.abort(own, e);
            pool.notices.returnHookFailed(e);
        }
    }

    @Override
    void abort(Handle handle, @Nullable Throwable hookFailure) {
        if (cell.close(loan -> loan.lender.abort(loan.id, hookFailure))) {
            pool.count(-1);
        }
    }

    @Override
    SQLException closedError(Handle handle) {
        Loan loan = revoked;
        return loan != null
                ? loan.closedError()
                : new SQLNonTransientConnectionException(
                        "This connection from " + pool.poolName + " is closed", "08003");
    }

    @Override
    public String toString() {
        return "A handle of " + pool.poolName;
    }
}

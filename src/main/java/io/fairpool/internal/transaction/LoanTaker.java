package io.fairpool.internal.transaction;

import io.fairpool.api.PinCause;
import io.fairpool.internal.logical.LogicalConnection;
import io.fairpool.internal.physical.LoanOwner;
import io.fairpool.internal.physical.SessionSetting;
import io.fairpool.internal.sql.Effects;
import io.fairpool.internal.sql.Flavour;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLWarning;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a handle takes a loan, and when it gives it back: as soon as no transaction and no statement is open,
 * unless the handle is pinned to the session.
 *
 * <p>Calls on the handle hold {@code lock}, so one thread cannot give the loan back under another. Statements run
 * without it, since an open statement keeps the loan by itself. Closing takes no lock, so that it can stop a call that
 * hangs; {@link LoanCell} settles that race.
 *
 * <p>A loan that the pool has revoked is never given back. The handle is then dead, as an ordinary one would be, and
 * does not carry on in a new session as if its transaction were still open.
 */
abstract class LoanTaker implements LoanOwner {
    final TransactionPooling pooling;
    final Flavour flavour;
    final HandleSettings settings;
    final History history = new History();
    private final @Nullable Long timeoutNanos;
    private final LoanCell<LogicalConnection> cell = new LoanCell<>(LogicalConnection::close);
    private final ReentrantLock lock = new ReentrantLock();
    private volatile boolean pinned;
    private boolean keptForFirstStatement;

    /** The loan whose revocation closed the handle, which knows the reason. */
    private volatile @Nullable LogicalConnection revoked;

    /** The schema was set inside a transaction, so only the server knows whether that has lasted. */
    boolean schemaInDoubt;

    /** The warnings of loans that have been given back. */
    @Nullable
    SQLWarning warnings;

    LoanTaker(TransactionPooling pooling, TransactionPooling.Database database, @Nullable Long timeoutNanos) {
        this.pooling = pooling;
        this.timeoutNanos = timeoutNanos;
        flavour = database.flavour();
        settings = new HandleSettings(database.modes());
        pooling.countHandles(1);
    }

    /** Begins a call that needs a connection. It must be followed by {@link #exit}. */
    final LogicalConnection enter() throws SQLException {
        return enter(timeoutNanos);
    }

    /** The same, with another limit on the wait for a connection. */
    final LogicalConnection enter(@Nullable Long timeout) throws SQLException {
        LogicalConnection loan = enterWithoutTaking();
        try {
            return loan != null ? loan : take(timeout);
        } catch (Throwable e) {
            lock.unlock();
            throw e;
        }
    }

    /** Begins a call that can do without a connection, and gives the loan if there is one. Follow it by {@link #exit}. */
    final @Nullable LogicalConnection enterWithoutTaking() throws SQLException {
        lock.lock();
        LogicalConnection loan = cell.held();
        if (loan == null && cell.isClosed()) {
            lock.unlock();
            throw closedError();
        }
        return loan;
    }

    final void requireOpen() throws SQLException {
        if (cell.isClosed()) {
            throw closedError();
        }
    }

    /** For a call that has entered without a loan, and finds that it needs one. */
    final LogicalConnection take() throws SQLException {
        return take(timeoutNanos);
    }

    private LogicalConnection take(@Nullable Long timeout) throws SQLException {
        return adopt(pooling.loans.lend(timeout));
    }

    final void startWith(LogicalConnection loan) throws SQLException {
        keptForFirstStatement = true;
        try {
            adopt(loan);
        } catch (Throwable e) {
            end(LogicalConnection::close);
            throw e;
        }
    }

    private LogicalConnection adopt(LogicalConnection loan) throws SQLException {
        try {
            loan.belongTo(this);
            settings.applyTo(loan);
        } catch (Throwable e) {
            loan.close();
            throw e;
        }
        if (!cell.hold(loan)) {
            throw closedError();
        }
        return loan;
    }

    final void exit() {
        try {
            LogicalConnection loan = cell.held();
            if (loan != null && !pinned && !keptForFirstStatement && !history.mayBeRead() && prepareToGiveBack(loan)) {
                history.loanEnded();
                cell.giveBack(loan);
            }
        } finally {
            lock.unlock();
        }
    }

    /** If the loan is idle, copies what the handle must still know without it. */
    private boolean prepareToGiveBack(LogicalConnection loan) {
        try {
            if (!loan.isIdle()) {
                return false;
            }
            keepWarnings(loan);
            if (schemaInDoubt) {
                Object schema = loan.saveSchema();
                settings.set(SessionSetting.SCHEMA, next -> next.restoreSchema(schema));
                schemaInDoubt = false;
            }
            return true;
        } catch (SQLException | RuntimeException e) {
            // The borrower's own call has succeeded. The loan stays, and if it is broken the next call says so.
            return false;
        }
    }

    /** Moves the loan's warnings to the handle. */
    final void keepWarnings(LogicalConnection loan) throws SQLException {
        SQLWarning more = loan.getWarnings();
        if (more != null) {
            loan.clearWarnings();
            // MariaDB's driver reports only the latest statement's, and would otherwise pile them up here.
            if (warnings == null || flavour == Flavour.MYSQL) {
                warnings = more;
            } else {
                warnings.setNextWarning(more);
            }
        }
    }

    @Override
    public final void objectClosed() {
        lock.lock();
        exit();
    }

    @Override
    public final void beforeSql(String sql, Effects effects, boolean batched) throws SQLException {
        LogicalConnection loan = cell.held();
        if (loan == null) {
            throw closedError();
        }
        history.beforeSql(effects, batched, settings.autoCommit(), loan.lender().physical());
        keptForFirstStatement = false;
        PinCause cause = effects.pin();
        if (cause != null) {
            pin(cause, sql);
        }
    }

    @Override
    public final void pin(PinCause cause) {
        pin(cause, null);
    }

    private void pin(PinCause cause, @Nullable String sql) {
        LogicalConnection loan = cell.held();
        if (loan != null) {
            pooling.resetAfter(loan, cause);
            if (!pinned) {
                pinned = true;
                pooling.reportPin(cause, sql, flavour);
            }
        }
    }

    /** Closes the handle, and ends any loan in the given way. */
    final void end(Consumer<LogicalConnection> how) {
        if (cell.close(how)) {
            pooling.countHandles(-1);
        }
    }

    public final boolean isClosed() throws SQLException {
        LogicalConnection loan = cell.held();
        // A caller who is told "closed" will not call close. A loan that has merely gone back is no longer held.
        if (loan != null && loan.isClosed() && loan.equals(cell.held())) {
            revoked = loan;
            end(LogicalConnection::close);
        } else if (loan == null && pooling.loans.isClosed()) {
            end(LogicalConnection::close);
        }
        return cell.isClosed();
    }

    final boolean evictFrom(TransactionPooling pool) {
        LogicalConnection loan = cell.held();
        if (loan != null && pooling.equals(pool)) {
            pooling.loans.evict(loan);
        }
        return pooling.equals(pool);
    }

    private SQLException closedError() {
        LogicalConnection loan = revoked;
        return loan != null
                ? loan.closedError()
                : new SQLNonTransientConnectionException(
                        "This connection from " + pooling.poolName + " is closed", "08003");
    }

    @Override
    public final String toString() {
        LogicalConnection loan = cell.held();
        return "A handle of " + pooling.poolName + (cell.isClosed() ? " (closed)" : loan == null ? "" : " on " + loan);
    }
}

package io.fairpool.internal.handle;

import io.fairpool.internal.dialect.Effects;
import io.fairpool.internal.session.History;
import java.sql.SQLException;
import java.sql.SQLWarning;
import org.jspecify.annotations.Nullable;

/** Says when a {@link Handle} takes a loan, and when it gives that back. */
abstract class Binding {
    final Hooks hooks;

    /** One call of a setter, which each later loan of the handle repeats. */
    interface Setter {
        void applyTo(Loan loan, int modes) throws SQLException;
    }

    Binding(Hooks hooks) {
        this.hooks = hooks;
    }

    /** Gives the loan for a call, waiting for one if need be. Unless it throws, it must be followed by {@link #leave}. */
    abstract Loan take(Handle handle) throws SQLException;

    /** The same, with another limit on the wait. */
    Loan takeWithin(Handle handle, long nanos) throws SQLException {
        return take(handle);
    }

    /** The same, for work with those effects. */
    Loan take(Handle handle, @Nullable Effects first) throws SQLException {
        return take(handle);
    }

    /** Whether a new statement has to be a {@link MovingStatement}. */
    boolean movesStatements(Handle handle) throws SQLException {
        return false;
    }

    /** As {@link #take}, for a call that can be noted for later; null if the session need not hear of it now. */
    abstract @Nullable Loan held(Handle handle) throws SQLException;

    void leave(Handle handle) {}

    /** The packed modes of a new connection. */
    abstract int defaults(Handle handle);

    /** Whether the handle is open, as far as can be told without the driver. */
    abstract boolean isOpen(Handle handle);

    abstract SQLException closedError(Handle handle);

    /** The loan that the handle has now, even if it is unused; null if there is none. */
    abstract @Nullable Loan present(Handle handle);

    void markLongLived(Handle handle) {
        Loan loan = present(handle);
        if (loan != null) {
            loan.lender.markLongLived(loan.id);
        }
    }

    abstract void close(Handle handle);

    /** Closes the handle and destroys its connection; see {@link Lender#abort}. */
    abstract void abort(Handle handle, @Nullable Throwable hookFailure);

    /** The handle has been found closed by the pool or the driver. Whoever is told so will not call {@code close}. */
    void foundClosed(Handle handle) {}

    /** Precedes work in the borrower's transaction. The call has been announced. */
    void beforeWork(Handle handle, Loan loan) throws SQLException {}

    void beforeSql(Handle handle, Loan loan, Effects effects) throws SQLException {
        beforeWork(handle, loan);
    }

    void afterSql(Loan loan) {}

    void beforeUnwrap(Handle handle, Loan loan) throws SQLException {
        beforeWork(handle, loan);
    }

    void transactionEnded() {}

    /** The borrower has closed a statement or a result set. No call is in progress on this thread. */
    void childClosed(Handle handle) {}

    /** Null unless the handle moves between sessions. */
    History.@Nullable Trail trail() {
        return null;
    }

    /**
     * Calls a setter other than a mode's.
     *
     * @param key stands for what it sets
     * @param cannotFail the driver is known to take the value
     */
    void set(Handle handle, Object key, boolean cannotFail, Setter setter) throws SQLException {
        Loan loan = take(handle);
        loan.run(() -> setter.applyTo(loan, handle.modes));
    }

    /** The handle's warnings, given those of its present loan. */
    @Nullable
    SQLWarning warnings(@Nullable Loan loan) throws SQLException {
        return loan == null ? null : loan.call(loan.connection()::getWarnings);
    }

    void clearWarnings() {}
}

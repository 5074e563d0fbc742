package io.fairpool.internal.handle;

import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/** Anything that a borrower holds in place of a driver's object: what the generated forwarding methods call. */
abstract class LoanObject {
    abstract Handle handle();

    /** The driver's object, during a call on that loan. */
    abstract Object target(Loan loan) throws SQLException;

    /** Throws unless this can still be used. */
    abstract void requireOpen() throws SQLException;

    /** Gives the loan for a call that has yet to be announced. It must be followed by {@link #leave}. */
    abstract Loan loanForCall() throws SQLException;

    Loan loanForUnwrap() throws SQLException {
        return loanForCall();
    }

    void leave() {}

    /** Begins a call that runs SQL or changes the session. It must be followed by {@link #exit}. */
    final Loan enter() throws SQLException {
        Loan loan = loanForCall();
        try {
            loan.begin();
        } catch (Throwable e) {
            leave();
            throw e;
        }
        return loan;
    }

    /** The same for a light call: any other, such as a getter. */
    final Loan enterLight() throws SQLException {
        Loan loan = loanForCall();
        if (!loan.tryBeginLight()) {
            leave();
            throw loan.closedError();
        }
        return loan;
    }

    final void exit(Loan loan) {
        loan.end();
        leave();
    }

    /** A call on a loan. */
    @FunctionalInterface
    interface LoanCall<T extends @Nullable Object> {
        T call(Loan loan) throws SQLException;
    }

    /** A whole call, for the methods written by hand. */
    final <T extends @Nullable Object> T call(LoanCall<T> call) throws SQLException {
        return call(loanForCall(), call);
    }

    private <T extends @Nullable Object> T call(Loan loan, LoanCall<T> call) throws SQLException {
        try {
            return loan.call(() -> call.call(loan));
        } finally {
            leave();
        }
    }

    /** See {@link SessionState#sync}; for a light call. */
    final void sync(Loan loan) throws SQLException {
        int wanted = handle().modes;
        if (!loan.state().isInSync(wanted)) {
            loan.fence();
        }
        loan.state().sync(wanted);
    }

    final void beforeRead(Loan loan) throws SQLException {
        loan.state().beforeRead(handle().modes);
    }

    final void beforeWork(Loan loan) throws SQLException {
        Handle handle = handle();
        handle.binding.beforeWork(handle, loan);
        loan.state().beforeWork(handle.modes);
    }

    final void beforeSavepoint(Loan loan) throws SQLException {
        Handle handle = handle();
        handle.binding.beforeWork(handle, loan);
        loan.state().beforeSavepoint(handle.modes);
    }

    /** Wraps a result set that none of the borrower's statements will close. */
    @Nullable
    ResultSet wrap(Loan loan, @Nullable ResultSet rows) throws SQLException {
        return adopt(loan, rows);
    }

    /**
     * What the borrower gets for a value from the driver. A cursor is wrapped. All else is the driver's own object, which
     * the borrower may need to cast, unless it could reach the session of a later loan.
     */
    final <T> @Nullable T wrapValue(Loan loan, @Nullable T value, Class<T> type) throws SQLException {
        if (value instanceof ResultSet cursor) {
            if (type.isAssignableFrom(LogicalResultSet.class)) {
                return type.cast(adopt(loan, cursor));
            }
            loan.fence();
            loan.session.expose(handle().modes); // Asking for the driver's own type is an unwrap.
        } else if (value instanceof Array array) {
            detach(loan, array);
        } else if (value instanceof Blob || value instanceof Clob) {
            loan.fence();
            loan.session.exposeLargeObject(handle().modes);
        }
        if (value != null && GuardedValue.guards(type) && loan.session.driver().valuesUseSession()) {
            return type.cast(GuardedValue.of(handle(), loan, value));
        }
        return value;
    }

    private static void detach(Loan loan, Array array) {
        try {
            loan.session.driver().detach(array);
        } catch (SQLException e) {
            loan.report(e); // The borrower hears of it on asking for the elements, as without the pool.
        }
    }

    private @Nullable ResultSet adopt(Loan loan, @Nullable ResultSet rows) throws SQLException {
        if (rows == null) {
            return null;
        }
        loan.track(new AdoptedResult(handle(), loan, rows));
        return new LogicalResultSet(handle(), loan, rows, null);
    }

    public final <T> T unwrap(Class<T> type) throws SQLException {
        if (type.isInstance(this)) {
            requireOpen();
            return type.cast(this);
        }
        return call(loanForUnwrap(), loan -> {
            Object target = target(loan);
            T driversOwn = type.isInstance(target) ? type.cast(target) : ((Wrapper) target).unwrap(type);
            handle().binding.beforeUnwrap(handle(), loan);
            loan.session.expose(handle().modes);
            return driversOwn;
        });
    }

    public final boolean isWrapperFor(Class<?> type) throws SQLException {
        requireOpen();
        return type.isInstance(this)
                || call(loan -> type.isInstance(target(loan)) || ((Wrapper) target(loan)).isWrapperFor(type));
    }
}

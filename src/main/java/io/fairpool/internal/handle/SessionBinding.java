package io.fairpool.internal.handle;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * The handle has a connection from {@code getConnection} to {@code close}. One binding serves all of a pool's handles.
 *
 * <p>The {@link Loan} object is made at the first call that needs the driver, so that a borrow allocates only the handle.
 * Whoever marks the seat as used publishes it, and a thread that finds the seat used waits that instant for it.
 */
class SessionBinding extends Binding {
    SessionBinding(Hooks hooks) {
        super(hooks);
    }

    @Override
    Loan take(Handle handle) throws SQLException {
        Loan loan = handle.loan();
        return loan != null ? loan : start(handle);
    }

    private static Loan start(Handle handle) throws SQLException {
        Lender lender = handle.lender();
        Loan made = new Loan(lender, handle.id);
        if (lender.seat().markUsed(handle.id)) {
            lender.firstUse(made); // Once it is published, a close can pass the connection on to the next loan.
            made.serve(null); // Before another thread of the borrower's can use it.
            handle.publish(made);
            made.beginRequest();
            return made;
        }
        Loan others = awaitLoan(handle);
        if (others == null) {
            throw lender.closedError(handle.id);
        }
        return others;
    }

    @SuppressWarnings("ThreadPriorityCheck") // The other thread is between two instructions.
    private static @Nullable Loan awaitLoan(Handle handle) {
        while (handle.loan() == null && handle.lender().seat().isOpenAndUsed(handle.id)) {
            Thread.yield();
        }
        return handle.loan();
    }

    @Override
    @Nullable
    Loan held(Handle handle) throws SQLException {
        if (handle.loan() == null && handle.lender().session().state().defers()) {
            handle.requireOpen();
            return null;
        }
        return take(handle);
    }

    @Override
    int defaults(Handle handle) {
        return handle.lender().session().state().defaults();
    }

    @Override
    boolean isOpen(Handle handle) {
        return handle.lender().seat().isOpen(handle.id);
    }

    @Override
    SQLException closedError(Handle handle) {
        return handle.lender().closedError(handle.id);
    }

    @Override
    @Nullable
    Loan present(Handle handle) {
        Loan loan = handle.loan();
        return loan != null ? loan : new Loan(handle.lender(), handle.id);
    }

    @Override
    void close(Handle handle) {
        Loan loan = handle.loan();
        if (loan == null && !handle.lender().releaseUnused(handle.id)) {
            loan = awaitLoan(handle);
        }
        if (loan != null) {
            loan.lender.release(loan, hooks.onReturn(loan, handle.modes, 1), true);
        }
    }

    @Override
    void abort(Handle handle, @Nullable Throwable hookFailure) {
        handle.lender().abort(handle.id, hookFailure);
    }
}

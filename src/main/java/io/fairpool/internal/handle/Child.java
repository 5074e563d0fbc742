package io.fairpool.internal.handle;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A statement or result set of one loan.
 *
 * <p>Those that the loan must close form a list, newest first. Closing one only marks it, and adding a new one unlinks
 * those that are marked. A link only ever moves past closed children, so racing threads cannot lose an open one.
 */
abstract class Child extends LoanObject {
    private static final int MIN_SWEEP_INTERVAL = 16;

    private final Handle handle;
    final Loan loan;

    private @Nullable Child older;
    private int untilSweep;
    private boolean closed;

    Child(Handle handle, Loan loan) {
        this.handle = handle;
        this.loan = loan;
    }

    /** The driver's object. */
    abstract Object target();

    @Override
    final Object target(Loan ignored) {
        return target();
    }

    @Override
    final Handle handle() {
        return handle;
    }

    @Override
    final void requireOpen() throws SQLException {
        loanForCall().requireOpen();
    }

    @Override
    final Loan loanForCall() throws SQLException {
        if (closed) {
            handle.requireOpen();
            throw new SQLException("This statement or result set is closed", "HY010");
        }
        return loan;
    }

    abstract void closeTarget() throws SQLException;

    /** Whether the driver has closed its object by itself, as under {@code closeOnCompletion}. */
    abstract boolean isTargetClosed() throws SQLException;

    final boolean wasClosed() {
        return closed;
    }

    final void closeUnlessClosed() throws SQLException {
        if (!closed) {
            closeTarget();
            closed = true;
        }
    }

    /** The borrower's close. Once the loan has ended the driver's object is not ours to touch. */
    final void closeForBorrower() throws SQLException {
        if (closed || !loan.tryBeginLight()) {
            return;
        }
        try {
            closeUnlessClosed();
        } catch (Throwable e) {
            loan.report(e);
            throw e;
        } finally {
            loan.end();
        }
        handle.binding.childClosed(handle);
    }

    final boolean isClosedForBorrower() throws SQLException {
        try {
            return closed || !loan.isOpen() || isTargetClosed();
        } catch (Throwable e) {
            loan.report(e);
            throw e;
        }
    }

    final @Nullable Child older() {
        return older;
    }

    /** Links this in front of the list. Now and then it sweeps the rest, so that a long loan's list stays short. */
    final void follow(@Nullable Child newest) {
        Child next = newest;
        while (next != null && next.closed) {
            next = next.older;
        }
        older = next;
        untilSweep = newest == null ? MIN_SWEEP_INTERVAL : newest.untilSweep - 1;
        if (untilSweep == 0) {
            untilSweep = MIN_SWEEP_INTERVAL + sweep();
        }
    }

    private int sweep() {
        int open = 0;
        Child kept = this;
        for (Child child = older; child != null; child = child.older) {
            if (child.isKnownClosed()) {
                kept.older = child.older;
            } else {
                kept = child;
                open++;
            }
        }
        return open;
    }

    /** Must not throw: the new child that began the sweep is not yet in the list, and would never be closed. */
    final boolean isKnownClosed() {
        try {
            return closed || isTargetClosed();
        } catch (SQLException | RuntimeException | AbstractMethodError cannotTell) {
            return false;
        }
    }

    /** The driver's text, which loggers rely on for a statement's SQL. */
    @Override
    public final String toString() {
        return target().toString();
    }
}

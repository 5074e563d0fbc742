package io.fairpool.internal.handle;

import io.fairpool.api.ConnectionHook;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.session.Mode;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A pool's borrow and return hooks, each of which runs once for a handle. */
final class Hooks {
    private final @Nullable ConnectionHook borrowHook;
    private final @Nullable ConnectionHook returnHook;
    private final boolean autoCommit;

    /** For the handle that a return hook is given. */
    static final Hooks NONE = new Hooks(null, null, true);

    Hooks(@Nullable ConnectionHook borrowHook, @Nullable ConnectionHook returnHook, boolean autoCommit) {
        this.borrowHook = borrowHook;
        this.returnHook = returnHook;
        this.autoCommit = autoCommit;
    }

    boolean any() {
        return borrowHook != null || returnHook != null;
    }

    boolean hasBorrowHook() {
        return borrowHook != null;
    }

    boolean hasReturnHook() {
        return returnHook != null;
    }

    /**
     * If this throws, the handle is closed and its connection destroyed.
     *
     * @param enlisted the handle shares a JTA transaction's connection, whose auto-commit cannot be turned on
     */
    void onBorrow(Handle handle, boolean enlisted) throws SQLException {
        try {
            if (returnHook != null && handle.binding instanceof SessionBinding) {
                handle.binding.take(handle); // Only a used loan is cleaned up after.
            }
            if (borrowHook != null) {
                if (!autoCommit && !enlisted) {
                    handle.setAutoCommit(true);
                }
                borrowHook.apply(handle);
                if (!autoCommit && !enlisted) {
                    handle.setAutoCommit(false);
                }
                Loan loan = handle.binding.present(handle);
                if (loan != null && loan.isOpen()) {
                    loan.session.dirt().excuse();
                }
            }
        } catch (Throwable e) {
            handle.binding.abort(handle, e);
            throw e;
        }
    }

    /** The return hook as a step of that loan's return, once for each of its handles. They are closed by then. */
    @Nullable
    JdbcWork onReturn(Loan loan, int modes, int handles) {
        if (returnHook == null) {
            return null;
        }
        return () -> {
            for (int i = 0; i < handles; i++) {
                Loan returning = new Loan(loan.lender, Seat.whileReturning(loan.id));
                Handle own = new Handle(new SessionBinding(NONE), returning);
                onReturn(own, modes);
                returning.closeChildren();
                if (i + 1 < handles && !own.getAutoCommit()) {
                    own.rollback(); // The next run turns auto-commit on, which would commit.
                }
            }
        };
    }

    /** Runs the return hook on a handle of its own, with the borrower's other modes. */
    void onReturn(Handle own, int modes) throws SQLException {
        own.modes = Mode.AUTO_COMMIT.with(modes, 1);
        Objects.requireNonNull(returnHook).apply(own);
    }
}

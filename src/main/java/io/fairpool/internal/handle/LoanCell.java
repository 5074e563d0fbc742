package io.fairpool.internal.handle;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The loan that a handle has now. It is empty, holding or closed, and closed is final.
 *
 * <p>One thread at a time fills and empties it, while any thread may close it. Each move is one atomic operation, and
 * whoever moves a loan out ends it. So every loan ends exactly once, and none stays in a closed cell.
 */
final class LoanCell<L> {
    private static final Object CLOSED = new Object();

    private final AtomicReference<@Nullable Object> state = new AtomicReference<>();
    private final Consumer<L> release;

    LoanCell(Consumer<L> release) {
        this.release = release;
    }

    /** Null if it is empty or closed. */
    @Nullable
    L held() {
        return loanIn(state.get());
    }

    boolean isClosed() {
        return state.get() == CLOSED;
    }

    /** Returns false, having released the loan, if the cell was closed while the loan was being taken. */
    boolean hold(L loan) {
        boolean held = state.compareAndSet(null, loan);
        if (!held) {
            release.accept(loan);
        }
        return held;
    }

    /** Empties the cell. If it held that loan, the caller now has to end it. */
    boolean remove(L loan) {
        return state.compareAndSet(loan, null);
    }

    void giveBack(L loan) {
        if (remove(loan)) {
            release.accept(loan);
        }
    }

    /** Passes any loan to {@code end}. Returns false if the cell was closed already. */
    boolean close(Consumer<L> end) {
        Object before = state.getAndSet(CLOSED);
        L loan = loanIn(before);
        if (loan != null) {
            end.accept(loan);
        }
        return before != CLOSED;
    }

    @SuppressWarnings("unchecked") // Only hold stores anything else.
    private @Nullable L loanIn(@Nullable Object value) {
        return value == CLOSED ? null : (L) value;
    }
}

package io.fairpool.internal.handle;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The handle works in the JTA transaction of its thread. One that was borrowed inside a transaction shares that
 * transaction's loan, and ends with it. One that was borrowed outside <i>owns</i> its loan, and brings it into each
 * transaction in which it runs a statement. Each handle has a binding of its own.
 *
 * <p>A manager may end the transaction from its own thread. A statement announces itself and then looks at its branch,
 * and the branch ends itself and then looks for statements. So either the statement is refused, or the branch sees it.
 */
public final class JtaBinding extends SessionBinding {
    /** The transaction manager, as a handle needs it. */
    public interface Transactions {
        /** Whether the thread has a transaction to work in. Throws if it has one that can take no more work. */
        boolean isActive() throws SQLException;

        /** Stands for the thread's transaction in any state; null if it has none. */
        @Nullable
        Object key();

        /** Makes the branch a part of the thread's transaction. If this throws, the branch has been released. */
        void enlist(Branch branch) throws SQLException;

        Recovery recovery();
    }

    private final Transactions transactions;
    private final boolean ownsLoan;
    private final AtomicBoolean closed = new AtomicBoolean();

    private volatile @Nullable Branch branch;

    private JtaBinding(Hooks hooks, Transactions transactions, @Nullable Branch shared) {
        super(hooks);
        this.transactions = transactions;
        ownsLoan = shared == null;
        branch = shared;
    }

    /** Lets a connection that has just been borrowed join later transactions. */
    public static Connection outside(Connection borrowed, Transactions transactions) {
        Handle handle = (Handle) borrowed;
        handle.binding = new JtaBinding(handle.binding.hooks, transactions, null);
        return handle;
    }

    /** Gives a connection that has just been borrowed to the thread's transaction. */
    public static Connection inside(Connection borrowed, Transactions transactions) throws SQLException {
        Handle handle = (Handle) borrowed;
        Loan loan;
        try {
            loan = handle.binding.take(handle);
        } catch (Throwable e) {
            handle.close();
            throw e;
        }
        Branch branch = new Branch(loan, handle, false, 1, transactions);
        handle.binding = new JtaBinding(handle.binding.hooks, transactions, branch);
        transactions.enlist(branch);
        return handle;
    }

    /** A further handle on a transaction's loan. */
    public static Connection sharing(Branch branch, Transactions transactions) throws SQLException {
        Handle handle = new Handle(new JtaBinding(branch.hooks, transactions, branch), branch.loan);
        branch.addHandle();
        branch.hooks.onBorrow(handle, true);
        return handle;
    }

    @Override
    Loan take(Handle handle) throws SQLException {
        handle.requireOpen();
        return super.take(handle);
    }

    @Override
    void beforeWork(Handle handle, Loan loan) throws SQLException {
        Branch current = branch;
        if (current != null && !current.isOver()) {
            requireNoOther(current, loan);
            current.lastCaller = handle;
            return;
        }
        if (current != null && !(ownsLoan && current.isReleased())) {
            throw current.endedError();
        }
        if (transactions.isActive()) {
            join(handle, loan);
        }
    }

    /** A thread without a transaction may work for a handle's own, unless the handle would then auto-commit. */
    private void requireNoOther(Branch current, Loan loan) throws SQLException {
        Object key = transactions.key();
        if (key == null ? ownsLoan : !key.equals(current.transaction)) {
            throw new SQLException(
                    loan.lender
                            + " is in a JTA transaction that is suspended, or is another thread's. Borrow another"
                            + " connection for this work",
                    "25000");
        }
    }

    private void join(Handle handle, Loan loan) throws SQLException {
        if (loan.state().hasOpenWork()) {
            throw new SQLException(
                    loan.lender
                            + " cannot join this thread's JTA transaction, because it has local work open. Commit or"
                            + " roll that back first",
                    "25001");
        }
        Branch joined = new Branch(loan, handle, true, handles(), transactions);
        branch = joined;
        transactions.enlist(joined);
    }

    private int handles() {
        Branch last = branch;
        return last == null ? 1 : last.handles();
    }

    @Override
    boolean isOpen(Handle handle) {
        Branch current = branch;
        return !closed.get() && super.isOpen(handle) && (ownsLoan || current == null || !current.isOver());
    }

    @Override
    SQLException closedError(Handle handle) {
        Branch current = branch;
        if (closed.get()) {
            return new SQLException(handle.lender() + " is closed: close() was called on this handle", "08003");
        }
        return current == null || ownsLoan ? super.closedError(handle) : current.endedError();
    }

    @Override
    void close(Handle handle) {
        if (!closed.compareAndSet(false, true)) {
            return;
        }
        Branch current = branch;
        if (current == null) {
            super.close(handle);
        } else if (!current.handleClosed(handle) && ownsLoan) {
            current.endLoan();
        }
    }
}

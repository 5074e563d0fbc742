package io.fairpool.jta;

import io.fairpool.PooledDataSource;
import io.fairpool.internal.handle.Branch;
import io.fairpool.internal.handle.JtaBinding;
import io.fairpool.internal.handle.Recovery;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.SystemException;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.logging.Logger;
import javax.sql.DataSource;
import javax.transaction.xa.XAResource;
import org.jspecify.annotations.Nullable;

/**
 * Lends the connections of an XA pool, enlisted in the caller's Jakarta transaction.
 *
 * <p>Within one transaction, every {@code getConnection} shares one connection. It stays with the transaction after
 * {@code close()}, and returns to the pool when the transaction completes, which also closes its handles. Local
 * {@code commit}, {@code rollback} and auto-commit are refused meanwhile. A connection borrowed outside a transaction
 * stays open until it is closed, and joins each transaction in which it runs a statement.
 *
 * <p>All methods are safe to call from any thread. Close the pool itself when you are done.
 */
public final class JtaDataSource implements DataSource {
    private final PooledDataSource pool;
    private final TransactionManager manager;
    private final TransactionSynchronizationRegistry registry;
    private final Recovery recovery;
    private final JtaBinding.Transactions transactions = new ThreadsTransaction();

    /**
     * Wraps a pool, without starting it.
     *
     * @param pool a pool with {@code xaDataSource} or {@code xaDataSourceClassName}
     * @param manager the transaction manager
     * @param registry that manager's registry
     * @throws IllegalArgumentException if the pool has neither setting
     */
    public JtaDataSource(
            PooledDataSource pool, TransactionManager manager, TransactionSynchronizationRegistry registry) {
        this.pool = pool;
        this.manager = Objects.requireNonNull(manager, "manager");
        this.registry = Objects.requireNonNull(registry, "registry");
        recovery = recoveryOf(pool);
    }

    private static Recovery recoveryOf(PooledDataSource pool) {
        Recovery found;
        try {
            found = Recovery.of(pool.unwrap(PooledDataSource.class)); // It may be a framework's proxy.
        } catch (SQLException e) {
            throw new IllegalArgumentException(e);
        }
        if (found == null) {
            throw new IllegalArgumentException(
                    pool.getName() + " cannot join JTA transactions: set xaDataSource or xaDataSourceClassName");
        }
        return found;
    }

    /**
     * Gives the resource to register with the manager's recovery. Each of its calls opens a connection outside the
     * pool, so it works while the pool is exhausted, suspended or not yet started.
     *
     * @return a resource that finds and finishes this database's prepared branches
     */
    public XAResource recoveryResource() {
        return recovery;
    }

    /**
     * Borrows a connection, or shares the one that the current transaction has.
     *
     * @throws SQLException as the pool's does, or if the thread's transaction can take no more work, as after a timeout
     */
    @Override
    public Connection getConnection() throws SQLException {
        if (!transactions.isActive()) {
            return JtaBinding.outside(pool.getConnection(), transactions);
        }
        try {
            return enlistment().share();
        } catch (IllegalStateException e) {
            throw cannotJoin(e);
        }
    }

    private SQLException cannotJoin(Exception cause) {
        return new SQLException(
                pool.getName() + " cannot join this thread's JTA transaction: " + cause.getMessage(), "25000", cause);
    }

    /** Always throws: a transaction's connection is shared, so it cannot have a user for each caller. */
    @Override
    public Connection getConnection(@Nullable String username, @Nullable String password) throws SQLException {
        throw new SQLFeatureNotSupportedException(pool.getName()
                + " lends connections only under its own username. Call getConnection() without arguments");
    }

    private Enlistment enlistment() {
        synchronized (recovery) { // A transaction can have several threads.
            if (registry.getResource(pool) instanceof Enlistment existing) {
                return existing;
            }
            Enlistment created = new Enlistment();
            registry.putResource(pool, created);
            return created;
        }
    }

    /** The pool's part in one transaction. */
    private final class Enlistment {
        private final Lock lock = new ReentrantLock();
        private volatile @Nullable Branch branch;

        Connection share() throws SQLException {
            lock.lock();
            try {
                Branch shared = branch;
                return shared == null
                        ? JtaBinding.inside(pool.getConnection(), transactions)
                        : JtaBinding.sharing(shared, transactions);
            } finally {
                lock.unlock();
            }
        }
    }

    private final class ThreadsTransaction implements JtaBinding.Transactions {
        @Override
        public boolean isActive() throws SQLException {
            int status;
            try {
                status = manager.getStatus();
            } catch (SystemException e) {
                throw cannotJoin(e);
            }
            if (status == Status.STATUS_ACTIVE || status == Status.STATUS_MARKED_ROLLBACK) {
                return true;
            }
            if (status == Status.STATUS_NO_TRANSACTION || status == Status.STATUS_COMMITTED || isAfterCompletion()) {
                return false;
            }
            throw new SQLException(
                    pool.getName()
                            + ": this thread's JTA transaction is ending, or was rolled back, perhaps by a timeout",
                    "25000");
        }

        /** Reads the stack, because the status cannot tell a callback after a rollback from a thread that timed out. */
        private static boolean isAfterCompletion() {
            return StackWalker.getInstance()
                    .walk(frames ->
                            frames.anyMatch(frame -> frame.getMethodName().equals("afterCompletion")));
        }

        @Override
        public @Nullable Object key() {
            return registry.getTransactionKey();
        }

        @Override
        public void enlist(Branch branch) throws SQLException {
            boolean enlisted = false;
            try {
                registry.registerInterposedSynchronization(new Synchronization() {
                    @Override
                    public void beforeCompletion() {}

                    @Override
                    public void afterCompletion(int status) {
                        branch.release();
                    }
                });
                if (!manager.getTransaction().enlistResource(branch)) {
                    throw new SystemException(
                            "the manager could not start a branch on the connection; its log says why");
                }
                enlisted = true;
                Enlistment enlistment = enlistment();
                if (enlistment.branch == null) {
                    enlistment.branch = branch;
                }
            } catch (RollbackException | SystemException | IllegalStateException e) {
                throw cannotJoin(e);
            } finally {
                if (!enlisted) {
                    branch.release();
                }
            }
        }

        @Override
        public Recovery recovery() {
            return recovery;
        }
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        return type.isInstance(this) ? type.cast(this) : pool.unwrap(type);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) throws SQLException {
        return type.isInstance(this) || pool.isWrapperFor(type);
    }

    @Override
    public void setLoginTimeout(int seconds) {
        pool.setLoginTimeout(seconds);
    }

    @Override
    public int getLoginTimeout() {
        return pool.getLoginTimeout();
    }

    @Override
    public void setLogWriter(@Nullable PrintWriter writer) {
        pool.setLogWriter(writer);
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return pool.getLogWriter();
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        return pool.getParentLogger();
    }

    @Override
    public String toString() {
        return "JtaDataSource (" + pool.getName() + ")";
    }
}

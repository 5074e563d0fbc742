package io.fairpool.testing;

import static org.awaitility.Awaitility.await;

import io.fairpool.api.PoolControl;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import javax.sql.DataSource;

/**
 * One call of {@code getConnection} on a thread of its own.
 *
 * <pre>{@code
 * Borrower next = Borrower.queuedOn(pool);
 * held.close();
 * next.connection().close();
 * }</pre>
 */
public final class Borrower {
    private final CompletableFuture<Connection> outcome = new CompletableFuture<>();
    private final Thread thread;

    private Borrower(DataSource pool) {
        thread = new Thread(() -> borrow(pool), "borrower");
        thread.setDaemon(true);
    }

    /** Starts the call, and returns at once. */
    public static Borrower on(DataSource pool) {
        var borrower = new Borrower(pool);
        borrower.thread.start();
        return borrower;
    }

    /** Starts the call, and returns when it has its place in the queue. No other waiter may leave meanwhile. */
    public static <P extends DataSource & PoolControl> Borrower queuedOn(P pool) {
        int ahead = pool.snapshot().waiting();
        Borrower borrower = on(pool);
        // A waiter is counted just before it takes its place, so wait until it sleeps too.
        await("a place in the queue")
                .until(() -> borrower.isDone() || (pool.snapshot().waiting() > ahead && borrower.sleeps()));
        if (borrower.isDone()) {
            throw new AssertionError("The borrower did not stay queued: " + borrower.outcome);
        }
        return borrower;
    }

    public Thread thread() {
        return thread;
    }

    public boolean isDone() {
        return outcome.isDone();
    }

    /** Waits for the call to end, and expects a connection. */
    public Connection connection() {
        await("the end of getConnection").until(this::isDone);
        try {
            return outcome.join();
        } catch (CompletionException e) {
            throw new AssertionError("The borrower got no connection", e.getCause());
        }
    }

    /** Waits for the call to end, and expects an SQLException. */
    public SQLException failure() {
        await("the end of getConnection").until(this::isDone);
        Throwable failure = outcome.handle((connection, thrown) -> thrown).join();
        if (failure instanceof SQLException expected) {
            return expected;
        }
        throw new AssertionError("The borrower got no SQLException: " + outcome, failure);
    }

    private boolean sleeps() {
        Thread.State state = thread.getState();
        return state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
    }

    private void borrow(DataSource pool) {
        try {
            outcome.complete(pool.getConnection());
        } catch (Throwable e) {
            outcome.completeExceptionally(e);
        }
    }
}

package io.fairpool.internal.handle;

import io.fairpool.api.Tenant;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.dialect.Position;
import io.fairpool.internal.dialect.Tenancy;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.session.SessionState;
import io.fairpool.internal.settings.Secrets;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The time for which handles have one connection, from its first use: whether it is open, whether a call is in progress,
 * and what has been opened.
 *
 * <p>It is open while the connection's {@link Seat} holds its id, so it has no closed flag, and one CAS on the seat ends
 * it for all its objects at once.
 *
 * <p>Another thread may end it at any time. A call announces itself and then checks that the loan is open; the closer
 * ends the loan and then reads the announcements. So either the call backs out, or the closer sees it:
 *
 * <ul>
 *   <li>Calls are counted, and a connection that is in one is destroyed. The first thread has a counter to itself, which
 *       needs no atomic update.
 *   <li>That thread announces a <i>light</i> call, such as a getter, without a fence, which would be paid for every column
 *       of every row. The closer can miss only one that began nanoseconds ago. It then closes that call's statement,
 *       which the driver must bear anyway.
 *   <li>{@code cancels} counts calls of {@code Statement.cancel}. The closer waits for them, because a cancel that
 *       reached the server late would stop the next borrower's query.
 *   <li>{@code newestChild} holds each new statement, which the closer closes.
 * </ul>
 */
public final class Loan {
    private static final VarHandle OWN_CALLS;
    private static final VarHandle GUEST_CALLS;
    private static final VarHandle CANCELS;
    private static final VarHandle NEWEST_CHILD;

    private static final long CANCEL_POLL_NANOS = 200_000;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            OWN_CALLS = lookup.findVarHandle(Loan.class, "ownCalls", int.class);
            GUEST_CALLS = lookup.findVarHandle(Loan.class, "guestCalls", int.class);
            CANCELS = lookup.findVarHandle(Loan.class, "cancels", int.class);
            NEWEST_CHILD = lookup.findVarHandle(Loan.class, "newestChild", Child.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    public final Lender lender;
    public final long id;
    final Session session;
    private final Seat<?> seat;
    private final Thread owner = Thread.currentThread();

    /** Stands for the replica that it is on; null on the primary. Set before a handle has the loan. */
    public @Nullable Object replica;

    private int ownCalls;
    private volatile int guestCalls;
    private volatile int cancels;
    private volatile @Nullable Child newestChild;

    /** The other thread that last began a call. */
    private @Nullable Thread guest;

    /** A call to the driver. */
    @FunctionalInterface
    interface JdbcCall<T extends @Nullable Object> {
        T call() throws SQLException;
    }

    Loan(Lender lender, long id) {
        this.lender = lender;
        this.id = id;
        session = lender.session();
        seat = lender.seat();
    }

    /** Starts to use a seat that has just been lent, and that no other thread knows of yet. */
    public static Loan of(Lender lender, long id, @Nullable Tenant tenant) throws SQLException {
        Loan loan;
        try {
            loan = new Loan(lender, id);
        } catch (Throwable e) {
            lender.releaseUnused(id);
            throw e;
        }
        if (!loan.seat.markUsed(id)) {
            throw loan.closedError();
        }
        try {
            lender.firstUse(loan);
            loan.beginRequest();
        } catch (Throwable e) {
            loan.abort();
            throw e;
        }
        loan.serve(tenant);
        return loan;
    }

    /** Gives the session the tenant's values, or takes away the last one's. If this throws, the loan has ended. */
    void serve(@Nullable Tenant tenant) throws SQLException {
        if (!session.differsFrom(tenant)) {
            return;
        }
        // On a virtual thread, I/O with the interrupt flag set would close the socket.
        boolean interrupted = Thread.interrupted();
        try {
            run(() -> session.serve(tenant, lender.validationTimeoutNanos()));
        } catch (SQLException e) {
            // A tenant that the server refuses must not cost the others a login.
            if (tenant != null && Tenancy.isNeededBy(tenant)) {
                lender.release(this, null, false);
                throw Secrets.NONE.and("settings", tenant.settings()).redact(e);
            }
            abort();
            throw e;
        } catch (Throwable e) {
            abort();
            throw e;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** For the one thread that has marked the seat as used. */
    void beginRequest() throws SQLException {
        if (session.marksRequests()) {
            run(session::beginRequest);
        }
    }

    Connection connection() {
        return session.connection();
    }

    SessionState state() {
        return session.state();
    }

    /** Asks the server. No transaction may be open. If this throws, the loan has ended. */
    public Position position() throws SQLException {
        try {
            return call(() -> session.position(lender.validationTimeoutNanos()));
        } catch (Throwable e) {
            abort();
            throw e;
        }
    }

    public boolean isOpen() {
        return seat.isOpen(id);
    }

    void requireOpen() throws SQLException {
        if (!isOpen()) {
            throw closedError();
        }
    }

    SQLException closedError() {
        return lender.closedError(id);
    }

    /** Announces a call that runs SQL or changes the session. It must be followed by {@link #end}. */
    void begin() throws SQLException {
        if (owner == Thread.currentThread()) {
            OWN_CALLS.setVolatile(this, ownCalls + 1);
        } else {
            beginAsGuest();
        }
        if (!isOpen()) {
            end();
            throw closedError();
        }
    }

    /** The same for a light call; false if the loan has ended. */
    boolean tryBeginLight() {
        if (owner == Thread.currentThread()) {
            OWN_CALLS.setOpaque(this, ownCalls + 1);
        } else {
            beginAsGuest();
        }
        if (isOpen()) {
            return true;
        }
        end();
        return false;
    }

    private void beginAsGuest() {
        guest = Thread.currentThread();
        GUEST_CALLS.getAndAdd(this, 1);
    }

    /** A light call that goes on to change the session must not be missed by a thread that ends the loan. */
    void fence() throws SQLException {
        VarHandle.fullFence();
        requireOpen();
    }

    void end() {
        if (owner == Thread.currentThread()) {
            OWN_CALLS.setRelease(this, ownCalls - 1);
        } else {
            GUEST_CALLS.getAndAdd(this, -1);
        }
    }

    public boolean isInCall() {
        return (int) OWN_CALLS.getVolatile(this) != 0 || guestCalls != 0;
    }

    /** The thread that is probably in a call. */
    public @Nullable Thread caller() {
        return (int) OWN_CALLS.getVolatile(this) != 0 ? owner : guest;
    }

    /** A whole call, for the methods written by hand. The generated ones do the same. */
    <T extends @Nullable Object> T call(JdbcCall<T> call) throws SQLException {
        begin();
        try {
            return call.call();
        } catch (Throwable e) {
            failed(e);
            throw e;
        } finally {
            end();
        }
    }

    void run(JdbcWork work) throws SQLException {
        call(() -> {
            work.run();
            return true;
        });
    }

    /** For a call that has been announced, and has thrown. */
    void failed(Throwable error) {
        report(error);
        try {
            if (isOpen()) {
                session.callFailed();
            }
        } catch (SQLException | RuntimeException e) {
            abort(); // The pool's own transaction around the call may still be open.
        }
    }

    /** Tells the pool of the driver's error, unless it only says that the driver has no such method. */
    void report(Throwable error) {
        if (error instanceof SQLException || !Session.isUnimplemented(error)) {
            lender.failed(id, error);
        }
    }

    /** Ends the loan, and destroys the connection. */
    void abort() {
        lender.abort(id, null);
    }

    void cancel(Statement statement) throws SQLException {
        CANCELS.getAndAdd(this, 1);
        try {
            requireOpen();
            statement.cancel();
        } catch (Throwable e) {
            report(e);
            throw e;
        } finally {
            CANCELS.getAndAdd(this, -1);
        }
    }

    /** Has the child closed when the loan ends. */
    <C extends Child> C track(C child) throws SQLException {
        Child newest;
        do {
            newest = newestChild;
            child.follow(newest);
        } while (!NEWEST_CHILD.compareAndSet(this, newest, child));
        if (!isOpen()) {
            JdbcWork.attempt("close", child::closeTarget);
            throw closedError();
        }
        return child;
    }

    boolean hasOpenChildren() {
        for (Child child = newestChild; child != null; child = child.older()) {
            if (!child.isKnownClosed()) {
                return true;
            }
        }
        return false;
    }

    /** Waits for cancels in flight, and closes what the borrower forgot; for the thread that ended the loan. */
    public void closeChildren() throws SQLException {
        while (cancels != 0) {
            if (!seat.isInProgress(id)) {
                throw closedError(); // The return took too long, and the pool has aborted it.
            }
            LockSupport.parkNanos(CANCEL_POLL_NANOS);
        }
        for (Child child = newestChild; child != null; child = child.older()) {
            if (!child.wasClosed()) {
                session.runAbortably(child::closeUnlessClosed);
            }
        }
    }

    /** Closes what some of the loan's handles have left open. */
    void closeChildrenOf(Predicate<Handle> handles) throws SQLException {
        for (Child child = newestChild; child != null; child = child.older()) {
            if (handles.test(child.handle())) {
                child.closeUnlessClosed();
            }
        }
    }

    /** Stops a running query on the server, which merely cutting the connection would not. */
    public void cancelStatements() {
        for (Child child = newestChild; child != null; child = child.older()) {
            if (!child.wasClosed() && child instanceof LogicalStatement statement) {
                JdbcWork.attempt("cancel", statement.target()::cancel);
            }
        }
    }
}

package io.fairpool.internal.logical;

import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.physical.PhysicalConnection;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One loan: whether it is open, whether a call is in progress, and what it has opened.
 *
 * <p>It is open while its {@link Seat} holds this loan's id, so it has no closed flag, and one CAS on the seat closes
 * the handle and all its children at once.
 *
 * <p>Another thread may close it at any time. A call announces itself and then checks that the loan is open; the closer
 * ends the loan and then reads the announcements. So either the call backs out, or the closer sees it:
 *
 * <ul>
 *   <li>{@code callsBegun} counts calls that run SQL or change the session. A connection that is in one is destroyed.
 *   <li>{@code inLightCall} marks every other call, since even a getter can fetch from the server. It has the same
 *       effect, but is written without a fence, which would be paid for every column of every row. The closer can miss
 *       only a call that began nanoseconds ago. It then closes that call's statement, which the driver must bear anyway.
 *   <li>{@code cancels} counts calls of {@code Statement.cancel}. The closer waits for them, because a cancel that
 *       reached the server late would stop the next borrower's query.
 *   <li>{@code newestChild} holds each new statement, which the closer closes.
 * </ul>
 */
abstract class Handle extends LoanObject {
    private static final VarHandle CALLS_BEGUN;
    private static final VarHandle CALLS_ENDED;
    private static final VarHandle IN_LIGHT_CALL;
    private static final VarHandle CANCELS;
    private static final VarHandle NEWEST_CHILD;
    private static final long CANCEL_POLL_NANOS = 200_000;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            CALLS_BEGUN = lookup.findVarHandle(Handle.class, "callsBegun", int.class);
            CALLS_ENDED = lookup.findVarHandle(Handle.class, "callsEnded", short.class);
            IN_LIGHT_CALL = lookup.findVarHandle(Handle.class, "inLightCall", boolean.class);
            CANCELS = lookup.findVarHandle(Handle.class, "cancels", byte.class);
            NEWEST_CHILD = lookup.findVarHandle(Handle.class, "newestChild", Child.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    final Lender lender;
    final Seat<?> seat;
    final long loan;
    private volatile int callsBegun;

    // Narrow, to keep a handle at 40 bytes: every borrow allocates one.
    private volatile short callsEnded;
    private volatile boolean inLightCall;
    private volatile byte cancels;

    private volatile @Nullable Child newestChild;

    Handle(Lender lender, Seat<?> seat, long loan) {
        this.lender = lender;
        this.seat = seat;
        this.loan = loan;
    }

    @Override
    final Connection target() {
        return lender.physical().connection();
    }

    final boolean isOpen() {
        return seat.isOpen(loan);
    }

    final void requireOpen() throws SQLException {
        if (!isOpen()) {
            throw lender.closedError(loan);
        }
    }

    @Override
    public final void use() throws SQLException {
        if (seat.isOpenAndUsed(loan)) {
            return;
        }
        if (seat.markUsed(loan)) {
            lender.firstUse(handle());
            if (physical().marksRequests()) {
                run(physical()::beginRequest);
            }
        } else {
            requireOpen();
        }
    }

    /** As {@link #call}, for work without a result. */
    public final void run(PhysicalConnection.Work work) throws SQLException {
        call(() -> {
            work.run();
            return true;
        });
    }

    final void beginCall() throws SQLException {
        activity().calling();
        CALLS_BEGUN.getAndAdd(this, 1);
        if (!isOpen()) {
            endCall();
            throw lender.closedError(loan);
        }
    }

    /**
     * Not atomic, which halves a call's cost. Two calls that end together may count as one. The handle then looks busy,
     * and its connection is replaced, which is safe.
     */
    final void endCall() {
        CALLS_ENDED.setRelease(this, (short) (callsEnded + 1));
    }

    /** False if the loan has ended. */
    final boolean tryBeginLightCall() {
        IN_LIGHT_CALL.setOpaque(this, true);
        if (isOpen()) {
            return true;
        }
        endLightCall();
        return false;
    }

    final void endLightCall() {
        IN_LIGHT_CALL.setRelease(this, false);
    }

    final void cancel(Statement statement) throws SQLException {
        CANCELS.getAndAdd(this, (byte) 1);
        try {
            requireOpen();
            funnel(() -> {
                statement.cancel();
                return true;
            });
        } finally {
            CANCELS.getAndAdd(this, (byte) -1);
        }
    }

    public final boolean isInCall() {
        return callsEnded != (short) callsBegun || inLightCall;
    }

    final Statement wrap(Statement statement) throws SQLException {
        return opened(new LogicalStatement(handle(), statement));
    }

    final PreparedStatement wrap(PreparedStatement statement, String sql) throws SQLException {
        return opened(new LogicalPreparedStatement(handle(), statement, sql));
    }

    final CallableStatement wrap(CallableStatement statement, String sql) throws SQLException {
        return opened(new LogicalCallableStatement(handle(), statement, sql));
    }

    final DatabaseMetaData wrap(DatabaseMetaData metaData) {
        return new LogicalMetaData(handle(), metaData);
    }

    private <S extends LogicalStatement> S opened(S statement) throws SQLException {
        track(statement);
        int timeout = lender.physical().queryTimeoutSeconds();
        if (timeout != 0) {
            statement.target().setQueryTimeout(timeout);
        }
        return statement;
    }

    /** Has the child closed when the loan ends. */
    final <C extends Child> C track(C child) throws SQLException {
        Child newest;
        do {
            newest = newestChild;
            child.follow(newest);
        } while (!NEWEST_CHILD.compareAndSet(this, newest, child));
        if (!isOpen()) {
            PhysicalConnection.attempt("close", child::closeTarget);
            throw lender.closedError(loan);
        }
        return child;
    }

    final boolean hasOpenChildren() {
        for (Child child = newestChild; child != null; child = child.older()) {
            if (!child.isKnownClosed()) {
                return true;
            }
        }
        return false;
    }

    /** Waits for cancels in flight, and closes what the borrower forgot; for the thread that ended the loan. */
    public final void closeChildren() throws SQLException {
        while (cancels != 0) {
            if (!seat.isInProgress(loan)) {
                throw lender.closedError(loan); // The return took too long, and the pool has aborted it.
            }
            LockSupport.parkNanos(CANCEL_POLL_NANOS);
        }
        for (Child child = newestChild; child != null; child = child.older()) {
            if (!child.wasClosed()) {
                physical().runAbortably(child::closeUnlessClosed);
            }
        }
    }

    /** Stops a running query on the server, which merely cutting the connection would not. */
    public final void cancelStatements() {
        for (Child child = newestChild; child != null; child = child.older()) {
            if (!child.wasClosed() && child.target() instanceof Statement statement) {
                PhysicalConnection.attempt("cancel", statement::cancel);
            }
        }
    }
}

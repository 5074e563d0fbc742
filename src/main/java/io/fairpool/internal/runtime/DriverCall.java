package io.fairpool.internal.runtime;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A call to a driver that may be slow or never return. A subclass gives the call and the policy; {@link DriverCalls}
 * does the timing. Only {@link #run} and {@link #abort} run on workers.
 */
public abstract class DriverCall {
    /** A call moves down this list. A SLOW one is RUNNING again if an earlier call succeeds after a similar time. */
    enum State {
        /** Waiters can count on it. */
        RUNNING,
        /** It has taken longer than expected, but still counts against the pool's limit. */
        SLOW,
        /** The pool goes on without it. It may still return. */
        ABANDONED,
        ENDED
    }

    // Confined to the tracker's thread.
    State state = State.ENDED;
    long startedAt;
    long slowAt;
    long timeoutAt;
    boolean timedOut;
    boolean abortSent;

    // Written by workers, with no allocation, so that a full heap cannot lose an outcome.
    volatile boolean aborting;
    private volatile boolean answered;
    private volatile boolean returned;
    private long returnedAt;
    private @Nullable Throwable failure;

    /** Guarded by the monitor, which only workers take, so that an interrupt cannot land on the thread's next task. */
    private @Nullable Thread thread;

    /** Makes the call. An {@link SQLException} from it must be safe to show. */
    protected void run() throws SQLException {}

    /**
     * Stops the call's timer. A {@link #run} that goes on to act on the driver's answer calls this first, so that a
     * call whose effects are already visible is never judged slow.
     */
    protected final void noteAnswer(long now) {
        returnedAt = now;
        answered = true;
    }

    /** Whether {@link #noteAnswer} has been called. */
    public final boolean isAnswered() {
        return answered;
    }

    /** Aborts the call. Runs on a second worker. */
    protected void abort() {}

    /** The call has become slow. */
    protected void onSlow(Pass pass) {}

    /** The call has outlasted its timeout. */
    protected void onTimeout(Pass pass) {}

    /** The call has returned. Returns false to be told again in a later pass. */
    protected boolean onReturn(Pass pass) {
        return true;
    }

    /** Whether no thread is inside the driver for this call any more. */
    public boolean hasReturned() {
        return returned && !aborting;
    }

    public final long startedAt() {
        return startedAt;
    }

    /** How long it took, once it has returned. */
    public final long took() {
        return returnedAt - startedAt;
    }

    public final boolean isSlow() {
        return state == State.SLOW || state == State.ABANDONED;
    }

    public final boolean isAbandoned() {
        return state == State.ABANDONED;
    }

    public final boolean hasTimedOut() {
        return timedOut;
    }

    /** What the call threw. Anything but an SQLException may quote a secret, so only its class name is kept. */
    public final @Nullable Failure failure() {
        Throwable thrown = failure;
        if (thrown == null) {
            return null;
        }
        return new Failure(() -> thrown instanceof SQLException safe
                ? safe
                : new SQLException(thrown.getClass().getName(), "08001"));
    }

    /**
     * Interrupts the thread that is making the call, if one is. Only for {@link #abort}: an interrupt closes the channel
     * that the thread waits on, and that can block.
     */
    protected final synchronized void interrupt() {
        if (thread != null) {
            thread.interrupt();
        }
    }

    /** Whether the call has returned in a way that shows how long the server takes. */
    protected boolean succeeded() {
        return returned && failure == null && !abortSent;
    }

    final void make(Clock clock) {
        runOn(Thread.currentThread());
        try {
            run();
        } catch (Throwable e) {
            failure = e;
        }
        runOn(null);
        Thread.interrupted();
        if (!answered) {
            returnedAt = clock.nanos();
        }
        returned = true;
    }

    private synchronized void runOn(@Nullable Thread caller) {
        thread = caller;
    }
}

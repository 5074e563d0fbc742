package io.fairpool.internal.pool;

import io.fairpool.api.CloseReason;
import org.jspecify.annotations.Nullable;

/** Whether a data source is open, suspended or closed. It is stored here alone. */
public final class Lifecycle {
    private enum State {
        OPEN,
        SUSPENDED,
        /** Suspended, until the next borrower comes. */
        DORMANT,
        CLOSED
    }

    private volatile State state = State.OPEN;

    public boolean isOpen() {
        return state == State.OPEN;
    }

    public boolean isSuspended() {
        State current = state;
        return current == State.SUSPENDED || current == State.DORMANT;
    }

    public boolean isClosed() {
        return state == State.CLOSED;
    }

    /** Returns whether that changed anything. */
    public boolean setSuspended(boolean suspended) {
        return moveTo(suspended ? State.SUSPENDED : State.OPEN);
    }

    /** Lets the next borrower end a suspension. */
    public synchronized void resumeOnDemand() {
        if (state == State.SUSPENDED) {
            state = State.DORMANT;
        }
    }

    /** Returns whether that ended a suspension. */
    public boolean demanded() {
        if (state != State.DORMANT) {
            return false;
        }
        synchronized (this) {
            return state == State.DORMANT && moveTo(State.OPEN);
        }
    }

    /** Returns false if it was closed already. */
    public boolean close() {
        return moveTo(State.CLOSED);
    }

    private synchronized boolean moveTo(State next) {
        if (state == next || isClosed()) {
            return false;
        }
        state = next;
        return true;
    }

    @Nullable
    CloseReason outOfService() {
        State current = state;
        if (current == State.OPEN) {
            return null;
        }
        return current == State.CLOSED ? CloseReason.SHUTDOWN : CloseReason.SUSPENDED;
    }
}

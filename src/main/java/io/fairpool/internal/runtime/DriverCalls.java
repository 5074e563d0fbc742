package io.fairpool.internal.runtime;

import io.fairpool.internal.runtime.DriverCall.State;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Tracks driver calls of one kind through their life: running, slow, abandoned, ended. It learns how long such a call
 * usually takes, so that a slow server is not taken for a dead one, and it caps the abandoned calls, each of which
 * keeps a thread. Not thread-safe: workers only write a call's outcome and wake the owner, whose next {@link #review}
 * finds it.
 */
public final class DriverCalls<C extends DriverCall> {
    /** How many calls that nobody waits for may run at once. Pools share no such bound. */
    private static final int MAX_IN_BACKGROUND = 16;

    private final Workers workers;
    private final Cap cap;
    private final Runnable wakeOwner;
    private final List<C> calls = new ArrayList<>();

    private int running;
    private int slow;
    private int abandoned;
    private long usual;

    /** A bound on abandoned calls, which trackers of one thread may share. */
    public static final class Cap {
        private int limit;
        private int used;

        public Cap(int limit) {
            this.limit = limit;
        }

        public void setLimit(int limit) {
            this.limit = limit;
        }

        public boolean isReached() {
            return used >= limit;
        }
    }

    public DriverCalls(Workers workers, Cap cap, Runnable wakeOwner) {
        this.workers = workers;
        this.cap = cap;
        this.wakeOwner = wakeOwner;
    }

    /** Whether a call that nobody waits for may start. If not, the task runs again when one returns or turns slow. */
    public boolean hasRoomInBackground() {
        return running < MAX_IN_BACKGROUND;
    }

    /**
     * Makes the call on a worker; false if none is available.
     *
     * @param slowAfter how long it may take before it is slow
     */
    public boolean start(C call, Pass pass, long slowAfter, long timeout) {
        Runnable work = () -> {
            call.make(workers.clock());
            wakeOwner.run();
        };
        watch(call, pass, slowAfter, timeout);
        if (!workers.tryCallDriver(work)) {
            forget(call);
            return false;
        }
        return true;
    }

    /** Tracks a call that another thread is making. The call must override {@code hasReturned}. */
    public void watch(C call, Pass pass, long slowAfter, long timeout) {
        long now = workers.clock().nanos(); // Not pass.now: a pause since then must not count against the call.
        call.startedAt = now;
        call.slowAt = now + Math.min(slowAfter, timeout);
        call.timeoutAt = now + timeout;
        calls.add(call);
        move(call, pass.reached(call.slowAt) || slowAfter == 0 ? State.SLOW : State.RUNNING);
    }

    /** Brings every call's state up to date, and tells the call. */
    public void review(Pass pass) {
        for (C call : calls) {
            if (call.state != State.ENDED && call.hasReturned()) {
                returned(call, pass);
            }
        }
        for (C call : calls) {
            if (call.state != State.ENDED && !call.hasReturned()) {
                age(call, pass);
            }
        }
        calls.removeIf(call -> call.state == State.ENDED);
    }

    private void returned(C call, Pass pass) {
        if (!call.onReturn(pass)) {
            move(call, State.RUNNING);
            return;
        }
        forget(call);
        if (call.succeeded()) {
            usual = Math.max(call.took(), usual / 2);
            for (C later : calls) {
                // Calls begun after this one get at least twice its time before they count as slow.
                if (later.startedAt - call.startedAt >= 0) {
                    later.slowAt = later.startedAt + Math.max(later.slowAt - later.startedAt, 2 * call.took());
                }
            }
        }
    }

    private void age(C call, Pass pass) {
        if (call.isAnswered()) {
            move(call, State.RUNNING);
            return;
        }
        boolean overdue = pass.reached(call.timeoutAt);
        if (call.state != State.ABANDONED) {
            boolean wasSlow = call.isSlow();
            move(call, overdue || pass.reached(call.slowAt) ? State.SLOW : State.RUNNING);
            if (call.isSlow() && !wasSlow) {
                call.onSlow(pass);
            }
        }
        if (overdue && !call.timedOut) {
            call.onTimeout(pass);
            call.timedOut = true;
        }
        if (overdue) {
            abandon(call);
        }
    }

    /** Abandons the newest slow call, if the cap allows. The oldest may be about to wake a sleeping database. */
    public boolean abandonSlow() {
        for (int i = calls.size() - 1; i >= 0; i--) {
            if (abandon(calls.get(i))) {
                return true;
            }
        }
        return false;
    }

    private boolean abandon(C call) {
        boolean allowed = call.state == State.SLOW && !cap.isReached();
        if (allowed) {
            move(call, State.ABANDONED);
        }
        return allowed;
    }

    /** Aborts the call once, on a second worker. If no worker is available, a later pass must ask again. */
    public void abort(C call) {
        if (call.abortSent) {
            return;
        }
        Runnable work = () -> {
            try {
                call.abort();
            } finally {
                call.aborting = false;
                wakeOwner.run();
            }
        };
        call.aborting = true;
        call.abortSent = workers.tryRun(work);
        if (!call.abortSent) {
            call.aborting = false;
        }
    }

    /** Stops tracking the call. Its return still wakes the owner. */
    public void forget(C call) {
        move(call, State.ENDED);
    }

    private void move(C call, State next) {
        tally(call, -1);
        call.state = next;
        tally(call, 1);
    }

    private void tally(C call, int change) {
        running += call.state == State.RUNNING ? change : 0;
        slow += call.state == State.SLOW ? change : 0;
        if (call.state == State.ABANDONED) {
            abandoned += change;
            cap.used += change;
        }
    }

    /** Acts on the calls that have not ended, oldest first. The action must start no call of this kind. */
    public void forEach(Consumer<C> action) {
        for (C call : calls) {
            if (call.state != State.ENDED) {
                action.accept(call);
            }
        }
    }

    public boolean any(Predicate<C> condition) {
        for (C call : calls) {
            if (call.state != State.ENDED && condition.test(call)) {
                return true;
            }
        }
        return false;
    }

    public int count(Predicate<C> condition) {
        int count = 0;
        for (C call : calls) {
            count += call.state != State.ENDED && condition.test(call) ? 1 : 0;
        }
        return count;
    }

    public int running() {
        return running;
    }

    /** Slow calls that have not been abandoned. */
    public int slow() {
        return slow;
    }

    public int abandoned() {
        return abandoned;
    }

    public boolean isEmpty() {
        return running() + slow() + abandoned() == 0;
    }

    public boolean isAtCap() {
        return cap.isReached();
    }

    /** How long a successful call has lately taken: it rises at once, and halves with each faster call. */
    public long usual() {
        return usual;
    }
}

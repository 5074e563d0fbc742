package io.fairpool.internal.keeper;

import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Scheduler;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One pool's part in the {@link Places}. A pool that has not joined any opens connections as it likes.
 *
 * <p>A member's keeper <i>asks</i> before each connect, and is woken once a place is <i>granted</i>. Its next pass uses the
 * grant or drops it. So a pool asks for one place at a time, and holds none while it pauses after a failure.
 *
 * <p>Confined to the scheduler's thread, but for joining. The data source's own pool joins as the <i>host</i> when the
 * first other login comes. Its start may be failing just then, which would end the data source under that login: a CAS
 * lets only one of the two happen.
 */
public final class Share {
    private enum Role {
        ALONE,
        FAILED,
        HOST,
        GUEST
    }

    /** How its latest connect has fared. */
    enum Health {
        GOOD,
        FAILING,
        /** It hangs, or failed only after a long wait. The next one may hold a place as long. */
        SILENT
    }

    final Entries entries;
    final Connector connector;
    private final Checker checker;
    private final Closer closer;
    private final Scheduler.Task keeper;

    private final AtomicReference<Role> role = new AtomicReference<>(Role.ALONE);
    private volatile @Nullable Runnable wakePlaces;
    private volatile boolean asks;
    private boolean askedInPass;
    private boolean granted;
    private boolean ended;

    /** Callers who wait outside the bag's queue. */
    IntSupplier heldBack = () -> 0;

    // As of the last survey.
    int staying;
    int leaving;
    long newestAt;
    private int idle;
    private long connectedAt;
    private boolean wasConnected;

    Share(Entries entries, Connector connector, Checker checker, Closer closer, Scheduler.Task keeper) {
        this.entries = entries;
        this.connector = connector;
        this.checker = checker;
        this.closer = closer;
        this.keeper = keeper;
    }

    boolean join(boolean host, IntSupplier heldBack, Runnable wakePlaces) {
        if (!role.compareAndSet(Role.ALONE, host ? Role.HOST : Role.GUEST)) {
            return false;
        }
        this.heldBack = heldBack;
        this.wakePlaces = wakePlaces;
        keeper.wake();
        return true;
    }

    /** A host starts without a connection, since its guests do not depend on its login. */
    boolean isHost() {
        return role.get() == Role.HOST;
    }

    boolean isGuest() {
        return role.get() == Role.GUEST;
    }

    boolean mayFailStart() {
        return role.compareAndSet(Role.ALONE, Role.FAILED) || !isHost();
    }

    /** The connections that are open, being opened or being closed. Abandoned calls are not counted. */
    int taken() {
        return entries.bag.size() - checker.abandoned() + closer.counted() + connector.counted();
    }

    boolean abandonSlowCall(Pass pass) {
        return closer.abandonSlow() || checker.abandonSlow(pass) || connector.abandonSlow();
    }

    /** For the keeper, just before a connect. */
    boolean mayOpen() {
        boolean allowed = wakePlaces == null || granted;
        granted = false;
        askedInPass = !allowed;
        return allowed;
    }

    void passEnded(boolean last) {
        Runnable wake = wakePlaces;
        if (wake != null) {
            granted = false;
            asks = askedInPass;
            askedInPass = false;
            ended = last;
            wake.run();
        }
    }

    /** Whether the pool would connect now if it had a place. Any thread may ask. */
    public boolean asks() {
        return asks;
    }

    void grant() {
        granted = true;
        asks = false;
        keeper.wake();
    }

    int granted() {
        return granted ? 1 : 0;
    }

    /** The connects that have a place, begun or not. */
    int opening() {
        return connector.counted() + granted();
    }

    /** The connections that its callers have or can count on. */
    int has() {
        return staying + opening();
    }

    boolean isBusy() {
        return entries.bag.waiting() > 0 || heldBack.getAsInt() > 0;
    }

    Health health() {
        if (connector.isHanging() || connector.failsSlowly()) {
            return Health.SILENT;
        }
        return connector.isFailing() ? Health.FAILING : Health.GOOD;
    }

    /** The places that are held for a server that does not answer. An idle connection can be closed instead. */
    int hung() {
        boolean hangs = connector.counted() > connector.running() || checker.isHanging() || closer.isHanging();
        return hangs ? taken() - entries.bag.onLoan() - idle : 0;
    }

    void survey(long now) {
        staying = 0;
        idle = 0;
        leaving = closer.isHanging() ? 0 : closer.counted();
        for (Seat<Entry> seat : entries.bag.seats()) {
            long openedAt = seat.item().origin.openedAt();
            idle += seat.isFree() ? 1 : 0;
            if (seat.isRemoved()) {
                leaving++;
            } else if (!seat.item().isRetiring()) {
                newestAt = staying++ == 0 || openedAt - newestAt > 0 ? openedAt : newestAt;
                connectedAt = now;
                wasConnected = true;
            }
        }
    }

    long timeWithoutConnection(long now) {
        return wasConnected ? now - connectedAt : Clock.FOREVER;
    }

    void wake() {
        keeper.wake();
    }

    boolean hasEnded() {
        return ended;
    }
}

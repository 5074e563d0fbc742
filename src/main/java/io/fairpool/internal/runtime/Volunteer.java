package io.fairpool.internal.runtime;

import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A caller's thread that makes a pool's driver calls in place of a worker. It is free (null), has one call, or has
 * left. Handing it a call is a CAS from free, so a call is either refused or made.
 */
public final class Volunteer implements AutoCloseable {
    @SuppressWarnings("UnnecessaryLambda") // A marker, told apart by identity.
    private static final Runnable LEFT = () -> {};

    /** Null once it has left, so that the pool does not keep the thread's class loader alive. */
    private volatile @Nullable Thread thread = Thread.currentThread();

    private final AtomicReference<@Nullable Runnable> work = new AtomicReference<>();
    private final Runnable onLeave;

    Volunteer(Runnable onLeave) {
        this.onLeave = onLeave;
    }

    boolean accept(Runnable call) {
        if (!work.compareAndSet(null, call)) {
            return false;
        }
        LockSupport.unpark(thread);
        return true;
    }

    public boolean isCurrentThread() {
        return thread == Thread.currentThread();
    }

    public boolean hasWork() {
        Runnable call = work.get();
        return call != null && !call.equals(LEFT);
    }

    /** Makes the call that is waiting, if one is. */
    public void work() {
        Runnable call = work.get();
        if (call != null) {
            call.run();
            work.set(null);
        }
    }

    /** Leaves, after a last call if one is waiting. */
    @Override
    public void close() {
        onLeave.run();
        thread = null;
        Runnable last = work.getAndSet(LEFT);
        if (last != null) {
            last.run();
        }
    }
}

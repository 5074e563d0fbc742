package io.fairpool.internal.runtime;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One pool's access to the shared worker threads. While a worker serves the pool it bears the pool's name, and has the
 * context class loader of whoever made the data source.
 */
public final class Workers {
    /** How long to pause before asking again for a worker that could not be had. */
    public static final long RETRY = TimeUnit.MILLISECONDS.toNanos(100);

    private final Scheduler scheduler;
    private final String poolName;
    private final @Nullable ClassLoader loader;
    private volatile @Nullable Volunteer volunteer;

    /** Guarded by the monitor. */
    private int busy;

    public Workers(Scheduler scheduler, String poolName, @Nullable ClassLoader loader) {
        this.scheduler = scheduler;
        this.poolName = poolName;
        this.loader = loader;
    }

    /** For a further pool of the same data source. */
    public Workers named(String name) {
        return new Workers(scheduler, name, loader);
    }

    public String poolName() {
        return poolName;
    }

    public Clock clock() {
        return scheduler.clock();
    }

    /** Counts up from 0 with each call, in any pool of the scheduler. */
    public int nextPoolNumber() {
        return scheduler.pools.getAndIncrement();
    }

    public Scheduler.Task newTask() {
        return scheduler.newTask();
    }

    /** An unstarted daemon, for work that lasts as long as the pool. */
    public Thread newThread(String role, Runnable task) {
        Thread thread = scheduler.threads.newThread(poolName + " " + role, task);
        thread.setContextClassLoader(loader);
        return thread;
    }

    /** Runs the work at once; false if there is no thread or no memory for it. Never throws. */
    public boolean tryRun(Runnable work) {
        count(1);
        try {
            String name = poolName + " worker";
            scheduler.threads.execute(() -> runAs(name, work));
            return true;
        } catch (Throwable noThread) {
            count(-1);
            return false;
        }
    }

    private void runAs(String name, Runnable work) {
        Thread thread = Thread.currentThread();
        String ownName = thread.getName();
        try {
            thread.setContextClassLoader(loader);
            thread.setName(name);
        } catch (Throwable ignored) {
            // The work matters more than the name.
        }
        try {
            work.run();
        } finally {
            thread.setContextClassLoader(null);
            count(-1);
            thread.setName(ownName);
        }
    }

    /** Offers this pool's driver calls to the calling thread before any worker, until the volunteer is closed. */
    public Volunteer enlistCaller() {
        Volunteer caller = new Volunteer(() -> volunteer = null);
        volunteer = caller;
        return caller;
    }

    boolean tryCallDriver(Runnable call) {
        Volunteer first = volunteer;
        return (first != null && first.accept(call)) || tryRun(call);
    }

    private synchronized void count(int change) {
        busy += change;
        if (busy == 0) {
            notifyAll();
        }
    }

    /**
     * Waits until that reading of {@link System#nanoTime} for this pool's work to end and, after the last pool, for the
     * threads themselves: a container reports threads that outlive their application.
     */
    public void awaitEnd(long deadline) throws InterruptedException {
        synchronized (this) {
            while (busy > 0 && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        }
        scheduler.awaitEndIfUnused(deadline);
    }
}

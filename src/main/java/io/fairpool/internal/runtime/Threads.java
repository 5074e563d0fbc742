package io.fairpool.internal.runtime;

import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The worker threads that the pools of one {@link Scheduler} share. Work never queues behind other work, which may
 * hang; whoever submits it bounds its amount.
 */
final class Threads {
    private static final long IDLE_SECONDS = 10;
    private static final int LAST_JDK_WITH_ACCESS_CONTEXTS = 23;

    private final ThreadFactory factory;
    private final Set<Thread> made = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    private final ThreadPoolExecutor executor;

    Threads(ThreadFactory factory) {
        this.factory = factory;
        executor = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                0,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                task -> newThread("fairpool-worker", task));
    }

    /**
     * Makes a thread that inherits nothing from its parent. A shared thread outlives the application that happened to
     * start it, and must neither keep that application's class loader alive nor be interrupted with its thread group.
     */
    @SuppressWarnings({"removal", "ThreadPriorityCheck"})
    static Thread detached(Runnable task) {
        PrivilegedAction<Thread> make = () -> {
            Thread thread = new Thread(rootGroup(), task, "", 0, false);
            thread.setPriority(Thread.NORM_PRIORITY);
            return thread;
        };
        return Runtime.version().feature() <= LAST_JDK_WITH_ACCESS_CONTEXTS
                ? AccessController.doPrivileged(make)
                : make.run();
    }

    private static ThreadGroup rootGroup() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }

    /** An unstarted daemon. */
    Thread newThread(String name, Runnable task) {
        Thread thread = factory.newThread(task);
        thread.setName(name);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        made.add(thread);
        return thread;
    }

    void execute(Runnable work) {
        executor.execute(work);
    }

    /** While no pool is open, a worker ends as soon as it is idle. */
    void keepIdleWorkers(boolean keep) {
        executor.setKeepAliveTime(keep ? IDLE_SECONDS : 0, TimeUnit.SECONDS);
    }

    /** Waits for the threads to end, until that reading of {@link System#nanoTime}. */
    void join(long deadline) throws InterruptedException {
        for (Thread thread : made.toArray(new Thread[0])) {
            if (thread != Thread.currentThread()) {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
            }
        }
    }
}

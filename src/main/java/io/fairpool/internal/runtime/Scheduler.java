package io.fairpool.internal.runtime;

import java.util.PriorityQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One thread that runs the background decisions of all pools. A task runs when it is woken, or at the time that it
 * last asked for, so an idle pool costs no thread and no tick. One task that blocks would stop every pool. So tasks
 * call no code of a driver, a user or a logger, interrupt no thread, touch no exception (see {@link Failure}), and take
 * no lock under which any of that is done.
 *
 * <p>Every started task is in {@code byDueTime}. A woken one is also on a lock-free stack, so a waker takes no lock, and
 * the thread touches only the tasks that it runs. The thread starts with the first task and ends after the last. The
 * monitor guards that and {@code byDueTime}, and is never held while a job runs.
 *
 * <p>{@link Task#wake} and the choice of the next task allocate nothing, and whatever a task throws only delays that
 * task, so both outlast a full heap.
 *
 * <p>No wake-up is lost: a task's flag is cleared before the task reads anything, and a waker pushes the task before it
 * unparks the thread.
 */
public final class Scheduler {
    /** Serves every pool of this class loader. */
    public static final Scheduler SHARED = new Scheduler(Clock.SYSTEM);

    private static final long PAUSE_AFTER_FAILURE = TimeUnit.MILLISECONDS.toNanos(100);

    final Threads threads;
    final AtomicInteger pools = new AtomicInteger();
    private final Clock clock;
    private final PriorityQueue<Task> byDueTime = new PriorityQueue<>((a, b) -> Long.signum(a.dueAt - b.dueAt));

    /** The top of the stack of woken tasks. */
    private final AtomicReference<@Nullable Task> lastWoken = new AtomicReference<>();

    private volatile @Nullable Thread thread;

    /** What a task does. */
    public interface Job {
        /** Does what is due, and tells the pass when more will be. */
        void run(Pass pass);

        /** Receives what {@link #run} threw. The job then runs again after a pause. */
        void failed(Throwable failure);
    }

    public Scheduler(Clock clock) {
        this(clock, Threads::detached);
    }

    public Scheduler(Clock clock, ThreadFactory factory) {
        this.clock = clock;
        threads = new Threads(factory);
    }

    public Clock clock() {
        return clock;
    }

    /** A task that does nothing until it is started. */
    public Task newTask() {
        return new Task();
    }

    /** A job's registration with the scheduler, through which it is started, woken and ended. */
    public final class Task {
        /** Set by the one waker that pushes the task, and cleared once it is off the stack. */
        private final AtomicBoolean woken = new AtomicBoolean();

        private @Nullable Task wokenBefore;

        /** Null unless the task is started. */
        private volatile @Nullable Job job;

        private long dueAt;

        private Task() {}

        /**
         * Runs the job soon, and then as it asks. A task that is started already is only woken. Throws if the scheduler
         * needs a thread and cannot have one.
         */
        public void start(Job started) {
            if (job == null) {
                add(this, started);
            }
            wake();
        }

        /** Has the job run soon. That run sees all that the caller did before. */
        public void wake() {
            if (job != null && !woken.get() && woken.compareAndSet(false, true)) {
                do {
                    wokenBefore = lastWoken.get();
                } while (!lastWoken.compareAndSet(wokenBefore, this));
                unpark();
            }
        }

        /** For the job itself, which then does not run until it is started again. */
        public void end() {
            remove(this);
        }

        private void run() {
            Job current = job;
            if (current == null) {
                return;
            }
            try {
                Pass pass = new Pass(clock.nanos());
                current.run(pass);
                reschedule(this, pass.nextAt());
            } catch (Throwable failure) {
                reschedule(this, clock.nanos() + PAUSE_AFTER_FAILURE);
                try {
                    current.failed(failure);
                } catch (Throwable ignored) {
                    // Reporting the failure failed too, and the other tasks still need their turn.
                }
            }
        }
    }

    private synchronized void add(Task task, Job job) {
        if (task.job != null) {
            return;
        }
        if (thread == null) {
            Thread created = threads.newThread("fairpool-scheduler", this::run);
            created.start();
            thread = created;
        }
        threads.keepIdleWorkers(true);
        task.dueAt = clock.nanos() + Clock.FOREVER;
        byDueTime.add(task);
        task.job = job;
    }

    private synchronized void remove(Task task) {
        task.job = null;
        byDueTime.remove(task);
        threads.keepIdleWorkers(!byDueTime.isEmpty());
    }

    /** Removes the task before adding it, so the queue never grows and this allocates nothing. */
    private synchronized void reschedule(Task task, long dueAt) {
        if (byDueTime.remove(task)) {
            task.dueAt = dueAt;
            byDueTime.add(task);
        }
    }

    private synchronized @Nullable Task earliest() {
        return byDueTime.peek();
    }

    private void unpark() {
        Thread running = thread;
        if (running != null) {
            clock.unpark(running);
        }
    }

    private void run() {
        while (!endIfUnused()) {
            try {
                runWokenTasks();
                Task next = runDueTasks();
                Thread.interrupted(); // A stray interrupt would turn the park into a spin.
                // A job that waits for a lock can use up the permit of an unpark, so look at the stack again.
                if (next != null && lastWoken.get() == null) {
                    clock.parkUntil(next.dueAt);
                }
            } catch (Throwable ignored) {
                // All pools depend on this thread, so not even a full heap may end it.
            }
        }
    }

    /** Runs only those woken so far, so that a task that is woken all the time cannot starve the others. */
    private void runWokenTasks() {
        Task task = lastWoken.getAndSet(null);
        while (task != null) {
            Task following = task.wokenBefore;
            task.wokenBefore = null;
            task.woken.set(false);
            task.run();
            task = following;
        }
    }

    /** Returns the task that is due next, or null if none is left. */
    private @Nullable Task runDueTasks() {
        long now = clock.nanos();
        Task task = earliest();
        while (task != null && now - task.dueAt >= 0) {
            task.run();
            task = earliest();
        }
        return task;
    }

    private synchronized boolean endIfUnused() {
        if (byDueTime.isEmpty()) {
            thread = null;
        }
        return thread == null;
    }

    /** If no task is left, waits for all threads to end, until that reading of {@link System#nanoTime}. */
    void awaitEndIfUnused(long deadline) throws InterruptedException {
        if (earliest() == null) {
            threads.join(deadline);
        }
    }
}

package io.fairpool.internal.pool;

import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.FutureWaiter;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.diagnosis.Finding;
import io.fairpool.internal.entry.Entry;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Scheduler;
import io.fairpool.internal.runtime.Workers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.NavigableSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The waits of futures, which stand in the same queue as threads and hold none.
 *
 * <p>A request leaves {@code byDeadline} when its future completes, or when a sweeper takes it out to expire it.
 * Whoever adds one looks at it and at the timer afterwards, so none is left behind and no deadline is missed.
 *
 * <p>Completing a future runs the caller's code, so neither a releasing borrower nor the scheduler does it: both only
 * start a worker.
 */
final class FutureWaiters {
    private static final long LOOK_AGAIN = TimeUnit.MILLISECONDS.toNanos(10);

    /** A future that leaves does not wake the timer, which must still notice that it is unused, and end. */
    private static final long LONGEST_SLEEP = TimeUnit.SECONDS.toNanos(1);

    /** Bounds the threads that continuations of failed futures can block. */
    private static final int MAX_SWEEPERS = 64;

    private final ConcurrentBag<Entry> bag;
    private final Workers workers;
    private final Clock clock;
    private final Admission admission;
    private final LoanStarter loans;
    private final Scheduler.Task timer;

    private final NavigableSet<Request> byDeadline = new ConcurrentSkipListSet<>(FutureWaiters::compareDeadlines);
    private final AtomicLong requests = new AtomicLong();
    private final AtomicInteger sweepers = new AtomicInteger();

    /** Set before the timer reads {@code byDeadline}, and read after a request is added, so that none is missed. */
    private volatile boolean timerIsOff = true;

    private volatile long timerDueAt;
    private volatile boolean deliveryLackedThread;

    interface LoanStarter {
        Connection begin(Seat<Entry> seat, long askedAt) throws SQLException;
    }

    FutureWaiters(ConcurrentBag<Entry> bag, Workers workers, Admission admission, LoanStarter loans) {
        this.bag = bag;
        this.workers = workers;
        this.admission = admission;
        this.loans = loans;
        clock = workers.clock();
        timer = workers.newTask();
    }

    private final class Request extends FutureWaiter<Entry, Connection> implements Runnable {

        final long number = requests.incrementAndGet();
        final @Nullable Executor executor;
        final long timeout;

        // Changed only by the sweeper that has taken the request out of byDeadline.
        volatile long deadline;
        int retries;

        volatile boolean undelivered;

        Request(long since, long timeout, int retries, @Nullable Executor executor) {
            super(bag, since);
            this.timeout = timeout;
            this.retries = retries;
            this.executor = executor;
            deadline = since + timeout;
        }

        @Override
        protected void wake(Clock ignored) {
            undelivered = !bag.isClosed() && !workers.tryRun(this);
            if (undelivered) {
                deliveryLackedThread = true;
            }
            if (undelivered || bag.isClosed()) {
                timer.wake();
            }
        }

        /** On a worker, once a seat has been granted. */
        @Override
        public void run() {
            onExecutor(this::deliver);
        }

        @Override
        protected Connection begin(Seat<Entry> seat) throws SQLException {
            return loans.begin(seat, since());
        }

        @Override
        protected void onCompletion() {
            byDeadline.remove(this);
        }

        void expire() {
            if (retries > 0 && !bag.isClosed()) {
                retries--;
                long next = deadline + timeout;
                deadline = next;
                track(this);
                admission.retrying();
                return;
            }
            Finding finding = bag.isClosed() ? null : admission.explain(since());
            if (giveUp()) {
                SQLException error = finding == null
                        ? admission.closedError()
                        : admission.sharedTimeout(finding, clock.nanos() - since());
                onExecutor(() -> future.completeExceptionally(error));
            }
        }

        private void onExecutor(Runnable completion) {
            try {
                if (executor == null) {
                    completion.run();
                } else {
                    executor.execute(completion);
                }
            } catch (Throwable rejected) {
                giveUp(); // First, as completing runs the caller's code.
                future.completeExceptionally(rejected);
            }
        }
    }

    private static int compareDeadlines(Request one, Request other) {
        int order = Long.signum(one.deadline - other.deadline);
        return order != 0 ? order : Long.compare(one.number, other.number);
    }

    CompletableFuture<Connection> await(long since, long timeout, int retries, @Nullable Executor executor)
            throws SQLException {
        Request request = new Request(since, timeout, retries, executor);
        request.leaveOnCompletion();
        admission.join(request);
        try {
            track(request);
        } catch (Throwable e) {
            if (request.future.completeExceptionally(e)) {
                throw e;
            }
        }
        return request.future;
    }

    private void track(Request request) {
        byDeadline.add(request);
        if (request.undelivered) {
            deliveryLackedThread = true; // Again, as the timer may have cleared it before it could see the request.
        }
        if (request.isClaimed()) {
            byDeadline.remove(request);
        } else if (timerIsOff) {
            startTimer();
        } else if (request.deadline - timerDueAt < 0 || request.undelivered || bag.isClosed()) {
            timer.wake();
        }
    }

    void wakeTimer() {
        timer.wake();
    }

    private synchronized void startTimer() {
        if (timerIsOff) {
            timer.start(new Timer());
            timerIsOff = false;
        }
        timer.wake();
    }

    private synchronized void stopTimerIfUnused() {
        timerIsOff = true;
        if (byDeadline.isEmpty()) {
            timer.end();
        } else {
            timerIsOff = false;
            timer.wake();
        }
    }

    /** Runs on the scheduler while futures wait. It starts a sweeper when deadlines pass, and more while it lags. */
    private final class Timer implements Scheduler.Job {
        private long sweeperStartedAt = clock.nanos();

        @Override
        public void run(Pass pass) {
            timerDueAt = pass.now + LONGEST_SLEEP; // An earlier request that is added during this run causes another.
            if (deliveryLackedThread) {
                retryDeliveries(pass);
            }
            Request first = first();
            if (first == null) {
                stopTimerIfUnused();
            } else if (bag.isClosed() || pass.reached(first.deadline)) {
                int busy = sweepers.get();
                if (busy == 0 || (busy < MAX_SWEEPERS && pass.reached(sweeperStartedAt + LOOK_AGAIN))) {
                    sweeperStartedAt = pass.now;
                    startSweeper();
                }
                pass.againIn(LOOK_AGAIN);
            }
            pass.againIn(LONGEST_SLEEP);
            timerDueAt = pass.nextAt();
        }

        private void retryDeliveries(Pass pass) {
            deliveryLackedThread = false;
            for (Request request : byDeadline) {
                if (request.undelivered && workers.tryRun(request)) {
                    request.undelivered = false;
                } else if (request.undelivered) {
                    deliveryLackedThread = true;
                    pass.againIn(LOOK_AGAIN);
                    return;
                }
            }
        }

        @Override
        public void failed(Throwable failure) {
            // Only a full heap can cause this, and the next run makes up for it.
            deliveryLackedThread = true;
        }
    }

    private @Nullable Request first() {
        Iterator<Request> earliestFirst = byDeadline.iterator();
        return earliestFirst.hasNext() ? earliestFirst.next() : null;
    }

    private void startSweeper() {
        Runnable sweep = this::sweep;
        sweepers.incrementAndGet();
        if (!workers.tryRun(sweep)) {
            sweepers.decrementAndGet();
        }
    }

    private void sweep() {
        try {
            for (Request next = first(); next != null && isDue(next); next = first()) {
                if (byDeadline.remove(next)) {
                    expire(next);
                }
            }
        } finally {
            sweepers.decrementAndGet();
            timer.wake();
        }
    }

    private void expire(Request request) {
        try {
            if (isDue(request)) {
                request.expire();
            } else {
                track(request); // Another sweeper has just given it a retry.
            }
        } catch (Throwable e) {
            request.future.completeExceptionally(e);
        }
    }

    private boolean isDue(Request request) {
        return bag.isClosed() || clock.nanos() - request.deadline >= 0;
    }
}

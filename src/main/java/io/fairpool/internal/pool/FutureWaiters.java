package io.fairpool.internal.pool;

import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.FutureWaiter;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.keeper.Entry;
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
 * <p>Completing a future runs the caller's code, so neither a releasing borrower nor the scheduler does it. A future that
 * is served gets a worker of its own. Those that are overdue share <i>sweepers</i>: one while it keeps up, and otherwise
 * as many as it takes, since callbacks may block any number of them.
 *
 * <p>A request leaves {@code byDeadline} when its future completes, or when a sweeper takes it out. No deadline is missed:
 * whoever adds a request then reads {@code timerDueAt} and starts the timer, and the timer puts that time off, or ends,
 * before it reads the requests.
 */
final class FutureWaiters implements Scheduler.Job {
    private static final long LOOK_AGAIN = TimeUnit.MILLISECONDS.toNanos(10);

    /** A future that leaves does not wake the timer, which must still notice that it is unused, and end. */
    private static final long LONGEST_SLEEP = TimeUnit.SECONDS.toNanos(1);

    private static final long AFTER_ANY_DEADLINE = 2 * Clock.FOREVER;

    private final ConcurrentBag<Entry> bag;
    private final Workers workers;
    private final Clock clock;
    private final Admission admission;

    private final Scheduler.Task timer;

    private final NavigableSet<Request> byDeadline = new ConcurrentSkipListSet<>(FutureWaiters::compareDeadlines);
    private final AtomicLong requests = new AtomicLong();
    private final AtomicInteger sweepers = new AtomicInteger();
    private final AtomicInteger sweptSinceLook = new AtomicInteger();
    private volatile long timerDueAt;
    private volatile boolean deliveryLackedThread;

    // Confined to the scheduler's thread.
    private boolean backlog;
    private long lookedAt;

    interface LoanStarter {
        Connection begin(Seat<Entry> seat, long askedAt) throws SQLException;
    }

    FutureWaiters(ConcurrentBag<Entry> bag, Workers workers, Admission admission) {
        this.bag = bag;
        this.workers = workers;
        this.admission = admission;

        clock = workers.clock();
        timer = workers.newTask();
        timerDueAt = clock.nanos() + AFTER_ANY_DEADLINE;
    }

    private final class Request extends FutureWaiter<Entry, Connection> implements Runnable {
        final long number = requests.incrementAndGet();
        final @Nullable Executor executor;
        final LoanStarter loans;
        final Turns.@Nullable Turn turn;

        // Changed only by the sweeper that has taken the request out of byDeadline.
        volatile long deadline;
        int retries;

        volatile boolean undelivered;

        Request(
                long since,
                long timeout,
                int retries,
                @Nullable Executor executor,
                LoanStarter loans,
                Turns.@Nullable Turn turn) {
            super(bag, since, timeout);
            this.retries = retries;
            this.executor = executor;
            this.loans = loans;
            this.turn = turn;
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
            if (turn != null) {
                turn.endUnlessLent();
            }
            byDeadline.remove(this);
        }

        void expire() {
            if (retries > 0 && !bag.isClosed()) {
                retries--;
                long next = deadline + timeout();
                deadline = next;
                track(this);
                admission.retrying();
                return;
            }
            Finding finding = bag.isClosed() ? null : admission.explain(since(), turn);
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

    CompletableFuture<Connection> await(
            long since,
            long timeout,
            int retries,
            @Nullable Executor executor,
            LoanStarter loans,
            Turns.@Nullable Turn turn)
            throws SQLException {
        Request request = new Request(since, timeout, retries, executor, loans, turn);
        request.leaveOnCompletion();
        admission.join(request, turn);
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
        } else if (request.deadline - timerDueAt < 0 || request.undelivered || bag.isClosed()) {
            timer.start(this);
        }
    }

    void wakeTimer() {
        timer.wake();
    }

    /** The timer, which runs on the scheduler while futures wait. */
    @Override
    public void run(Pass pass) {
        timerDueAt = pass.now + AFTER_ANY_DEADLINE;
        if (deliveryLackedThread) {
            retryDeliveries(pass);
        }
        Request first = first();
        boolean overdue = first != null && (bag.isClosed() || pass.reached(first.deadline));
        if (overdue) {
            addSweepers(pass);
        }
        backlog = overdue;
        if (first != null) {
            pass.againIn(LONGEST_SLEEP);
            timerDueAt = pass.nextAt();
        } else {
            timer.end();
            if (!byDeadline.isEmpty()) {
                timer.start(this);
            }
        }
    }

    @Override
    public void failed(Throwable failure) {
        // Only a full heap can cause this, and the next run makes up for it.
        deliveryLackedThread = true;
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

    /** Adds one at each look while a backlog lasts, or doubles them if callbacks keep them all from getting on. */
    private void addSweepers(Pass pass) {
        if (!backlog || sweepers.get() == 0 || pass.reached(lookedAt + LOOK_AGAIN)) {
            int stuck = sweepers.get() - sweptSinceLook.getAndSet(0);
            lookedAt = pass.now;
            startSweepers(backlog ? Math.max(1, stuck) : 1);
        }
        pass.againIn(LOOK_AGAIN);
    }

    private @Nullable Request first() {
        Iterator<Request> earliestFirst = byDeadline.iterator();
        return earliestFirst.hasNext() ? earliestFirst.next() : null;
    }

    /** Each starts the next, which spares the scheduler that work and stops once nothing is overdue. */
    private void startSweepers(int count) {
        Runnable sweep = () -> sweep(count - 1);
        sweepers.incrementAndGet();
        if (!workers.tryRun(sweep)) {
            sweepers.decrementAndGet();
        }
    }

    private void sweep(int helpers) {
        try {
            Request next = first();
            if (helpers > 0 && next != null && isDue(next)) {
                startSweepers(helpers);
            }
            for (; next != null && isDue(next); next = first()) {
                if (byDeadline.remove(next)) {
                    expire(next);
                    sweptSinceLook.incrementAndGet();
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

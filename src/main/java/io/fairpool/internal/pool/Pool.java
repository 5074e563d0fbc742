package io.fairpool.internal.pool;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.CloseReason;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.entry.BorrowSite;
import io.fairpool.internal.entry.Entries;
import io.fairpool.internal.entry.Entry;
import io.fairpool.internal.handle.Binder;
import io.fairpool.internal.handle.Lender;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.keeper.Keeper;
import io.fairpool.internal.keeper.Status;
import io.fairpool.internal.keeper.Steering;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Events;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Scheduler;
import io.fairpool.internal.runtime.Volunteer;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.session.Notices;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.settings.Settings;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A running pool, as its callers see it. A borrower only takes a seat or waits for one, and the {@link Keeper} sees to
 * it that there are seats.
 *
 * <p>A pool runs once. It ends when it is closed, or by itself if its first connect fails; the data source then makes
 * another for its next caller.
 */
public final class Pool {
    private static final long TIME_FOR_A_PASS = TimeUnit.MILLISECONDS.toNanos(50);

    static {
        FailureClasses.initialize();
    }

    private final Clock clock;
    private final Workers workers;
    private final Log log;
    private final Entries entries;
    private final ConcurrentBag<Entry> bag;
    private final Keeper keeper;
    private final Listeners listeners;

    private final Inspector inspector;
    private final Waiting waiting;
    private final FutureWaiters futures;
    private final Startup startup;

    private volatile LiveSettings live;
    private volatile boolean launched;
    private @Nullable Volunteer volunteer;

    /**
     * Makes a pool that does nothing until it is launched.
     *
     * @param supply builds the opener and the limit policies
     * @param onStartFailure is told, on a worker, if the start fails, before the pool's callers are
     */
    public Pool(
            Settings settings,
            Surroundings around,
            Function<Steering, Keeper.Supply> supply,
            Consumer<SQLException> onStartFailure) {
        Lifecycle lifecycle = around.lifecycle();
        workers = around.workers();
        listeners = around.listeners();
        clock = workers.clock();
        live = LiveSettings.of(settings);
        log = around.log();
        Events events = new Events(listeners, workers);
        Scheduler.Task task = workers.newTask();
        entries = new Entries(clock, events, task::wake);
        bag = entries.bag;

        Keeper.Owner owner = owner(lifecycle, around.notices(), onStartFailure);
        keeper = new Keeper(live.keeper(), task, workers, log, events, entries, supply.apply(steering(task)), owner);

        AtomicInteger starters = new AtomicInteger();
        inspector = new Inspector(
                workers.poolName(), entries, clock, keeper.board(), lifecycle, starters, () -> live, around);
        Admission admission =
                new Admission(workers.poolName(), bag, keeper, lifecycle, inspector, listeners, () -> live);

        waiting = new Waiting(entries, clock, keeper.board(), admission, () -> live);
        futures = new FutureWaiters(bag, workers, admission);
        startup = new Startup(keeper.board(), clock, lifecycle, admission, starters);
        reconfigure(settings);
    }

    private Keeper.Owner owner(Lifecycle lifecycle, Notices notices, Consumer<SQLException> onStartFailure) {
        Errors errors = new Errors(entries, clock, log);

        LongSupplier validationTimeout = () -> live.keeper().validationTimeout();
        return new Keeper.Owner() {
            @Override
            public @Nullable CloseReason outOfService() {
                return lifecycle.outOfService();
            }

            @Override
            public Lender lenderFor(Entry entry) {
                return new EntryLender(entry, entries, errors, clock, listeners, notices, validationTimeout);
            }

            @Override
            public void startFailed(SQLException failure) {
                onStartFailure.accept(failure);
            }
        };
    }

    private Steering steering(Scheduler.Task task) {
        return new Steering() {
            @Override
            public void wake() {
                task.wake();
            }

            @Override
            public Log log() {
                return log;
            }

            @Override
            public boolean retireIf(Predicate<Session> condition, CloseReason reason) {
                return entries.retireIf(entry -> condition.test(entry.session), reason);
            }
        };
    }

    /** Whether the caller must make the first connect itself, and so has to call {@link #awaitStart}. */
    public static boolean callerMustConnect() {
        return Startup.isInStaticInitializer();
    }

    /**
     * Starts connecting.
     *
     * @param onCaller the current thread will call {@link #awaitStart}, and makes the connects until that returns
     */
    public void launch(boolean onCaller) {
        volunteer = onCaller ? workers.enlistCaller() : null;
        launched = true;
        keeper.start();
    }

    public void awaitStart() throws SQLException {
        Volunteer enlisted = volunteer;
        try (Volunteer self = enlisted != null && enlisted.isCurrentThread() ? enlisted : null) {
            startup.await(live, self);
        }
    }

    public Connection borrow(Binder binder) throws SQLException {
        long now = clock.nanos();
        return bind(binder, seat(now), now);
    }

    /** Borrows with a timeout of the caller's own, and no retries. */
    public Connection borrow(Binder binder, long timeout) throws SQLException {
        long now = clock.nanos();
        return bind(binder, seat(now, timeout), now);
    }

    /** A loan for a handle that exists already. A null timeout stands for the pool's own. */
    public Loan lend(@Nullable Long timeout) throws SQLException {
        long now = clock.nanos();
        Seat<Entry> seat = timeout == null ? seat(now) : seat(now, timeout);
        return Loan.of(seat.item().lender, begin(seat, now));
    }

    /**
     * As {@link #lend}, for a caller who has somewhere else to go. Returns null once the condition fails, or if the pool is
     * not full and yet gives no connection.
     */
    public @Nullable Loan lendWhile(@Nullable Long timeout, BooleanSupplier worthWaiting) throws SQLException {
        long now = clock.nanos();
        Seat<Entry> seat = bag.tryBorrow(now);
        seat = seat != null ? seat : waiting.awaitWhile(now, timeout, worthWaiting);
        return seat == null ? null : Loan.of(seat.item().lender, begin(seat, now));
    }

    /** Its loans and waiters, less {@code maxSize}. */
    public int excess() {
        return bag.onLoan() + bag.waiting() - live.keeper().maxSize();
    }

    public boolean isClosed() {
        return bag.isClosed();
    }

    private Seat<Entry> seat(long now) throws SQLException {
        Seat<Entry> seat = bag.tryBorrow(now);
        return seat != null ? seat : waiting.await(now);
    }

    private Seat<Entry> seat(long now, long timeout) throws SQLException {
        Seat<Entry> seat = bag.tryBorrow(now);
        return seat != null ? seat : waiting.await(now, Math.min(timeout, Clock.FOREVER), 0);
    }

    private Connection bind(Binder binder, Seat<Entry> seat, long askedAt) throws SQLException {
        return binder.on(seat.item().lender, begin(seat, askedAt));
    }

    /** Announces the loan of a seat that this thread has won, and returns its id. If this throws, the loan has ended. */
    private long begin(Seat<Entry> seat, long askedAt) {
        long loan = seat.loan();
        try {
            entries.loanBegan();
            if (entries.tracing.admitsBorrow()) {
                seat.item().noteBorrowSite(new BorrowSite(loan));
            }
            if (listeners.any()) {
                long waited = seat.lentAt() - askedAt;
                listeners.tell(listener -> listener.onAcquire(waited));
            }
            return loan;
        } catch (Throwable e) {
            bag.releaseUnused(seat, loan);
            throw e;
        }
    }

    /**
     * Borrows without blocking.
     *
     * @param executor completes the future if it has to wait; null for a worker
     */
    public CompletableFuture<Connection> borrowAsync(Binder binder, @Nullable Executor executor) throws SQLException {
        long now = clock.nanos();
        Seat<Entry> seat = binder.mayBlock() ? null : bag.tryBorrow(now);
        LiveSettings current = live;
        return seat != null
                ? CompletableFuture.completedFuture(bind(binder, seat, now))
                : futures.await(
                        now,
                        current.keeper().acquireTimeout(),
                        current.acquireRetries(),
                        executor,
                        (granted, askedAt) -> bind(binder, granted, askedAt));
    }

    public static SQLException closedError(String poolName) {
        return new SQLNonTransientConnectionException(poolName + " is closed", "08003");
    }

    public PoolSnapshot snapshot() {
        return inspector.snapshot();
    }

    /** Without what the {@link Surroundings} add. */
    public PoolSnapshot ownSnapshot() {
        return inspector.ownSnapshot();
    }

    public Optional<AcquireTimeoutException> diagnose() {
        return inspector.explainIfUnavailable().map(finding -> finding.after(0));
    }

    public void reconfigure(Settings settings) {
        LiveSettings next = LiveSettings.of(settings);
        live = next;
        bag.trustFor(next.validateAfter());
        entries.tracing.recordAlways(next.keeper().leakThreshold() != Clock.FOREVER);
        keeper.reconfigure(next.keeper());
    }

    /** Replaces every connection; while the pool is suspended, with none. */
    public void retireAll(CloseReason reason) {
        entries.retireAll(reason);
    }

    /** Has the keeper look at the pool's {@link Lifecycle} and policies again. */
    public void wake() {
        keeper.wake();
    }

    /** Ends the loan with that public id; false if there is none. */
    public boolean revoke(long id) {
        for (Seat<Entry> seat : bag.seats()) {
            Entry entry = seat.item();
            long loan = entry.marks.loanWithId(id);
            String why = "an operator revoked loan " + id;
            if (loan != Seat.NO_LOAN && entries.revoke(entry, loan, CloseReason.LOAN_EXPIRED, why, null)) {
                log.warn("{} is aborted: {}", entry, why);
                return true;
            }
        }
        return false;
    }

    public void spareNewLoans(boolean spare) {
        entries.spareNewLoans(spare);
    }

    /** Waits until no connection is open or being opened. */
    public boolean awaitEmpty(long nanos) throws InterruptedException {
        long wait = Math.min(Clock.FOREVER, Math.max(nanos, TIME_FOR_A_PASS));
        return !launched || keeper.board().await(Status::empty, Clock.SYSTEM, System.nanoTime() + wait);
    }

    /** Call it once the pool's {@link Lifecycle} is closed. */
    public void close() {
        entries.retireAll(CloseReason.SHUTDOWN);
        bag.close();
        futures.wakeTimer();
        new Shutdown(entries, keeper, workers, log).run(live.shutdownTimeout());
    }
}

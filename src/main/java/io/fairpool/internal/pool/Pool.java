package io.fairpool.internal.pool;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.CloseReason;
import io.fairpool.api.PoolListener;
import io.fairpool.api.Tenant;
import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.handle.Binder;
import io.fairpool.internal.handle.Handles;
import io.fairpool.internal.handle.Lender;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.keeper.BorrowSite;
import io.fairpool.internal.keeper.Entries;
import io.fairpool.internal.keeper.Entry;
import io.fairpool.internal.keeper.Keeper;
import io.fairpool.internal.keeper.Places;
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
import io.fairpool.internal.settings.LiveSettings;
import io.fairpool.internal.settings.Settings;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.List;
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
import java.util.function.Supplier;
import java.util.stream.Stream;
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

    public final Turns turns;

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
        keeper = new Keeper(live, task, workers, log, events, entries, supply.apply(steering(task)), owner);

        turns = new Turns(this::limit, () -> live.maxSize(), () -> live.tenantMaxSize(), this::lastTurnEnded);
        AtomicInteger starters = new AtomicInteger();
        inspector = new Inspector(
                workers.poolName(), entries, clock, keeper, turns, lifecycle, starters, () -> live, around);
        Admission admission =
                new Admission(workers.poolName(), bag, keeper, lifecycle, inspector, listeners, () -> live);

        waiting = new Waiting(entries, clock, keeper.board(), admission, () -> live);
        futures = new FutureWaiters(bag, workers, admission);
        startup = new Startup(keeper.board(), clock, lifecycle, admission, starters);
        reconfigure(settings);
    }

    private int limit() {
        return inspector.limit(keeper.board().current());
    }

    /** Only a pass can find that a login's pool is unused. */
    private void lastTurnEnded() {
        if (bag.size() == 0) {
            keeper.wake();
        }
    }

    private Keeper.Owner owner(Lifecycle lifecycle, Notices notices, Consumer<SQLException> onStartFailure) {
        Errors errors = new Errors(entries, clock, log);

        LongSupplier validationTimeout = () -> live.validationTimeout();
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
        return bind(binder, seat(now, null), now);
    }

    /** Borrows with a timeout of the caller's own, and no retries. */
    public Connection borrow(Binder binder, long timeout) throws SQLException {
        long now = clock.nanos();
        Seat<Entry> seat = bag.tryBorrow(now); // Before the timeout is boxed.
        return bind(binder, seat != null ? seat : awaitPlain(now, timeout), now);
    }

    /** A loan for a handle that exists already. A null timeout stands for the pool's own. */
    public Loan lend(@Nullable Long timeout) throws SQLException {
        long now = clock.nanos();
        Seat<Entry> seat = seat(now, timeout);
        return Loan.of(seat.item().lender, begin(seat, now), null);
    }

    /** The same for a tenant. The turn ends with the loan, or now if there is none. */
    public Loan lend(Tenant tenant, Turns.Turn turn, @Nullable Long timeout) throws SQLException {
        try {
            long now = clock.nanos();
            Seat<Entry> seat = turn.tryEnter() ? bag.tryBorrow(now) : null;
            return loanFor(tenant, turn, seat != null ? seat : waiting.await(now, timeout, turn), now);
        } catch (Throwable e) {
            turn.end();
            throw e;
        }
    }

    private Loan loanFor(Tenant tenant, Turns.Turn turn, Seat<Entry> seat, long askedAt) throws SQLException {
        try {
            turn.lent();
            Loan loan = Loan.of(seat.item().lender, begin(seat, askedAt), tenant);
            seat.item().turn = turn::end;
            if (!loan.isOpen()) {
                turn.end(); // Whoever revoked the loan may have looked for the turn too early.
            }
            return loan;
        } catch (Throwable e) {
            turn.end();
            throw e;
        }
    }

    /**
     * As {@link #lend}, for a caller who has somewhere else to go. Returns null once the condition fails, or if the pool is
     * not full and yet gives no connection.
     */
    public @Nullable Loan lendWhile(@Nullable Tenant tenant, @Nullable Long timeout, BooleanSupplier worthWaiting)
            throws SQLException {
        long now = clock.nanos();
        Turns.Turn turn = tenant == null ? turns.beginPlain() : turns.begin(tenant);
        try {
            Seat<Entry> seat = turn == null || turn.tryEnter() ? bag.tryBorrow(now) : null;
            seat = seat != null ? seat : waiting.awaitWhile(now, timeout, worthWaiting, turn);
            if (seat == null) {
                return null;
            }
            return tenant == null || turn == null
                    ? Loan.of(seat.item().lender, begin(seat, now), null)
                    : loanFor(tenant, turn, seat, now);
        } finally {
            if (turn != null) {
                turn.endUnlessLent();
            }
        }
    }

    /** Its loans and waiters, less {@code maxSize}. */
    public int excess() {
        return bag.onLoan() + bag.waiting() - live.maxSize();
    }

    public boolean isClosed() {
        return bag.isClosed();
    }

    private Seat<Entry> seat(long now, @Nullable Long timeout) throws SQLException {
        Seat<Entry> seat = bag.tryBorrow(now);
        return seat != null ? seat : awaitPlain(now, timeout);
    }

    /** Beside tenants, callers without one take turns too while they wait. */
    private Seat<Entry> awaitPlain(long now, @Nullable Long timeout) throws SQLException {
        Turns.Turn turn = turns.beginPlain();
        try {
            return waiting.await(now, timeout, turn);
        } finally {
            if (turn != null) {
                turn.end();
            }
        }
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
                listeners.tell(PoolListener::onAcquire, seat.lentAt() - askedAt);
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
        if (seat != null && seat.item().session.hasTenant()) {
            bag.releaseUnused(seat, seat.loan()); // Undoing the last tenant's values may block.
        } else if (seat != null) {
            return CompletableFuture.completedFuture(bind(binder, seat, now));
        }
        return await(now, executor, (granted, askedAt) -> bind(binder, granted, askedAt), turns.beginPlain());
    }

    /** The same for a tenant. A worker always completes the future, since the loan may begin with a round trip. */
    public CompletableFuture<Connection> borrowAsync(
            Tenant tenant, Turns.Turn turn, Handles handles, @Nullable Executor executor) throws SQLException {
        return await(
                clock.nanos(), executor, (seat, askedAt) -> handles.on(loanFor(tenant, turn, seat, askedAt)), turn);
    }

    private CompletableFuture<Connection> await(
            long now, @Nullable Executor executor, FutureWaiters.LoanStarter loans, Turns.@Nullable Turn turn)
            throws SQLException {
        LiveSettings current = live;
        try {
            return futures.await(now, current.acquireTimeout(), current.acquireRetries(), executor, loans, turn);
        } catch (Throwable e) {
            if (turn != null) {
                turn.end();
            }
            throw e;
        }
    }

    /** Shares the places with other logins' pools; see {@link Places#add}. The supplier gives the state of them all. */
    public boolean join(Places places, boolean host, Supplier<Snapshot> whole) {
        inspector.whole = whole;
        return places.add(keeper.share(), host, turns::heldBack);
    }

    /** On the scheduler's thread: ends a login's pool if it has neither a connection nor a caller. */
    public boolean endIfUnused() {
        boolean unused = keeper.board().current().empty() && turns.forgetIfUnused();
        if (unused) {
            keeper.end();
        }
        return unused;
    }

    public static SQLException closedError(String poolName) {
        return new SQLNonTransientConnectionException(poolName + " is closed", "08003");
    }

    public Snapshot snapshot() {
        return inspector.snapshot();
    }

    /** Without what the {@link Surroundings} add. */
    public Snapshot ownSnapshot() {
        return inspector.ownSnapshot();
    }

    public Optional<AcquireTimeoutException> diagnose() {
        return inspector.explainIfUnavailable().map(finding -> finding.after(0));
    }

    public void reconfigure(Settings settings) {
        LiveSettings next = LiveSettings.of(settings);
        live = next;
        bag.trustFor(next.validateAfter());
        entries.tracing.recordAlways(next.leakThreshold() != Clock.FOREVER);
        keeper.reconfigure(next);
        turns.review();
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
        closeWith(List.of());
    }

    /** The same for this pool and others that share its workers, all within the time for one. */
    public void closeWith(List<Pool> others) {
        List<Shutdown.Part> parts = Stream.concat(Stream.of(this), others.stream())
                .map(Pool::dismissCallers)
                .toList();
        new Shutdown(parts, workers, log).run(live.shutdownTimeout());
    }

    private Shutdown.Part dismissCallers() {
        entries.retireAll(CloseReason.SHUTDOWN);
        bag.close();
        turns.close();
        futures.wakeTimer();
        return new Shutdown.Part(entries, keeper);
    }
}

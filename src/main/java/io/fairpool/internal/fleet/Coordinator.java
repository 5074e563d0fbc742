package io.fairpool.internal.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fairpool.api.CloseReason;
import io.fairpool.api.Credentials;
import io.fairpool.internal.dialect.ErrorClassifier;
import io.fairpool.internal.fleet.Claims.Claim;
import io.fairpool.internal.fleet.Planner.Plan;
import io.fairpool.internal.fleet.Planner.Wish;
import io.fairpool.internal.fleet.Sites.Site;
import io.fairpool.internal.keeper.Steering;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.DriverCall;
import io.fairpool.internal.runtime.DriverCalls;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.secrets.LoginCredentials;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Planner} against the server: it keeps the control connection, and takes censuses on a thread of its own.
 *
 * <p>The pool is outside the fleet, joining it or joined. To join is to open the control connection. A worker that
 * needs a slot joins first, so that the pool's back-off, credentials and errors apply. After a loss, the coordinator's
 * thread starts a rejoin only while the pool has connections, whose slots other pools may need. Joins overlap only when
 * one hangs; the first to finish is installed, and a later one closes its own connection. The thread lives while the
 * pool is joined or means to rejoin, and it alone closes a control connection that has been installed.
 *
 * <p>Outside the fleet the limit does not fall, so open connections keep serving; but no slot is handed out. The
 * monitor guards all state, and nothing that can block runs under it: no call to the driver at all.
 */
final class Coordinator {
    /** How long a worker waits for a slot before it gives the connect back to the keeper. */
    private static final long SLOT_WAIT = MILLISECONDS.toNanos(250);

    private static final long IDLE_INTERVAL = SECONDS.toNanos(1);
    private static final long SHORT_OF_SLOTS_FOR = SECONDS.toNanos(1);
    private static final long LONGEST_REJOIN_PAUSE = SECONDS.toNanos(2);
    private static final long LONGEST_LOGIN_PAUSE = MINUTES.toNanos(5);
    private static final long FOR_THREAD_TO_END = MILLISECONDS.toNanos(50);

    /** Bounds the threads that hang in a rejoin. The pool's own connects can still join, under their own cap. */
    private static final int MAX_HUNG_JOINS = 32;

    /** After this long a join counts as hung, and the next may start beside it. */
    private static final long JOIN_TIMEOUT = MILLISECONDS.toNanos(ControlConnection.NETWORK_TIMEOUT_MILLIS);

    /** An attempt to open a control connection. Its worker ends the tracking, in {@link #endJoining}. */
    private static final class Join extends DriverCall {}

    /** A slot set aside for a connect, and the control connection that held its ticket at the time. */
    record Reservation(Claim<Session> claim, ControlConnection control) {}

    private final Supplier<Settings> settings;
    private final Clock clock;
    private final Workers workers;
    private final ConnectionFactory factory;
    private final LockLayout layout;
    private final Steering pool;
    private final int budget;
    private final int reserve;
    private final Observer observer;
    private final FleetLog log;
    private final Schedule schedule;
    private final Planner<Session> planner = new Planner<>();
    private final DriverCalls<Join> joins;

    private @Nullable ControlConnection control;
    private @Nullable ControlConnection onWrongServer;
    private @Nullable Thread thread;
    private boolean everJoined;
    private boolean inService = true;
    private boolean closed;
    private int want;
    private boolean busy;
    private int limit;
    private long shortOfSlotsUntil;

    Coordinator(
            Supplier<Settings> settings,
            Clock clock,
            Workers workers,
            ConnectionFactory factory,
            LockLayout layout,
            Steering pool) {
        this.settings = settings;
        this.clock = clock;
        this.workers = workers;
        this.factory = factory;
        this.layout = layout;
        this.pool = pool;
        budget = settings.get().get(SettingsTable.FLEET_BUDGET);
        reserve = settings.get().get(SettingsTable.FLEET_RESERVE);
        joins = new DriverCalls<>(workers, new DriverCalls.Cap(MAX_HUNG_JOINS), () -> {});
        log = new FleetLog(settings.get(), pool.log());
        observer = new Observer(settings.get().get(SettingsTable.FLEET_NAME), log);
        shortOfSlotsUntil = clock.nanos();
        schedule = new Schedule(clock.nanos());
    }

    /**
     * Notes the pool's demand, and returns its limit. Outside the fleet the limit is one higher if the pool needs a
     * connection, so that the keeper starts a connect, which joins.
     */
    synchronized int wish(int nextWant, boolean nextBusy) {
        if (nextWant > want || (nextBusy && !busy)) {
            hurry();
        }
        want = nextWant;
        busy = nextBusy;
        return control == null && (limit == 0 || want > limit) ? limit + 1 : limit;
    }

    /** The fleet at the last census, or null outside the fleet. Takes no lock. */
    @Nullable
    Roster roster() {
        return observer.roster();
    }

    /** Returns null if no slot is to be had just now. Otherwise call {@link #filled} or {@link #unfilled}. */
    @Nullable
    Reservation reserve(Credentials credentials, long loginBound) throws SQLException {
        Join attempt = beginJoining();
        if (attempt != null) {
            try {
                join(credentials, loginBound);
            } finally {
                endJoining(attempt);
            }
        }
        try {
            return awaitSlot();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SQLTransientConnectionException("The wait for a slot of the fleet was interrupted", "08001", e);
        }
    }

    private synchronized @Nullable Reservation awaitSlot() throws InterruptedException {
        long deadline = clock.nanos() + SLOT_WAIT;
        for (boolean first = true; inService; first = false) {
            if (control != null) {
                Claim<Session> claim = planner.claims.reserve();
                if (claim != null) {
                    return new Reservation(claim, control);
                }
            }
            if (first) {
                hurry();
            }
            if (!waitUntil(deadline)) {
                // If the limit has room, a hung connect or a server process that will not end is filling the slot.
                if (control != null && limit > planner.claims.open()) {
                    shortOfSlotsUntil = deadline + SHORT_OF_SLOTS_FOR;
                }
                break;
            }
        }
        return null;
    }

    synchronized void locked(Reservation reservation, int pid) {
        planner.claims.locked(reservation.claim(), pid);
    }

    synchronized void filled(Reservation reservation, Session connection) {
        planner.claims.opened(reservation.claim(), connection);
        connectEnded();
    }

    synchronized void unfilled(Reservation reservation) {
        planner.claims.failed(reservation.claim());
        connectEnded();
    }

    private void connectEnded() {
        planner.connectEnded(clock.nanos());
        notifyAll();
    }

    /** New connections reach another server than that control connection, so it must be replaced. */
    synchronized void follow(Reservation reservation) {
        onWrongServer = reservation.control();
        planner.claims.shrinkTo(0);
        notifyAll();
    }

    synchronized void setInService(boolean next) {
        if (inService != next && !closed) {
            inService = next;
            notifyAll();
        }
        if (inService && thread == null && planner.claims.open() > 0) {
            startThread();
        }
    }

    private synchronized boolean isInService() {
        return inService;
    }

    synchronized boolean holdsAnything() {
        return thread != null || !joins.isEmpty();
    }

    void close() {
        Thread running;
        ControlConnection last;
        synchronized (this) {
            closed = true;
            inService = false;
            running = thread;
            last = control;
            notifyAll();
        }
        if (running != null && !ends(running) && last != null) {
            workers.newThread("fleet-abort", last::abort).start(); // An abort can hang too.
            ends(running);
        }
    }

    private static boolean ends(Thread thread) {
        try {
            NANOSECONDS.timedJoin(thread, FOR_THREAD_TO_END);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return !thread.isAlive();
    }

    private synchronized @Nullable Join beginJoining() {
        Pass pass = new Pass(clock.nanos());
        joins.review(pass);
        return needsToJoin() && joins.running() == 0 ? watchJoin(pass) : null;
    }

    private Join watchJoin(Pass pass) {
        Join join = new Join();
        joins.watch(join, pass, JOIN_TIMEOUT, JOIN_TIMEOUT);
        return join;
    }

    private void join(Credentials credentials, long loginBound) throws SQLException {
        // The first login may have to wake the server. After that, one that hangs must soon make way for the next.
        boolean first = !hasEverJoined();
        long bound = first ? loginBound : Math.min(loginBound, JOIN_TIMEOUT);
        var fresh = new ControlConnection(factory.connect(credentials, bound), layout, budget);
        boolean installed = false;
        try {
            installed = install(fresh, fresh.join(settings.get().get(SettingsTable.NAME), first));
        } finally {
            if (!installed) {
                fresh.close();
            }
        }
    }

    private synchronized boolean hasEverJoined() {
        return everJoined;
    }

    private synchronized boolean install(ControlConnection fresh, Site site) {
        if (!needsToJoin()) {
            return false;
        }
        if (thread == null) {
            startThread();
        }
        control = fresh;
        observer.joined(site);
        everJoined = true;
        limit = Math.max(1, limit);
        hurry();
        return true;
    }

    private synchronized void endJoining(Join attempt) {
        joins.forget(attempt);
        notifyAll();
    }

    private void startThread() {
        Thread created = workers.newThread("fleet", this::run);
        created.start();
        thread = created;
    }

    private void hurry() {
        schedule.hurry(clock.nanos());
        notifyAll();
    }

    private boolean waitUntil(long deadline) throws InterruptedException {
        long left = deadline - clock.nanos();
        NANOSECONDS.timedWait(this, left);
        return left > 0;
    }

    private void run() {
        for (Runnable task = nextTask(); task != null; task = nextTask()) {
            task.run();
        }
        pool.wake();
    }

    /** Waits until there is something to do. Null ends the thread. */
    private synchronized @Nullable Runnable nextTask() {
        while (true) {
            ControlConnection current = control;
            if (current == null) {
                planner.claims.beforeCensus(Session::isGone);
                if (!inService || planner.claims.open() + planner.claims.opening() == 0) {
                    thread = null;
                    return null;
                }
            } else if (current == onWrongServer || closed || (!inService && planner.claims.opening() == 0)) {
                return () -> leave(current);
            }
            try {
                if (current != null) {
                    if (!waitUntil(schedule.censusAt())) {
                        return () -> coordinate(current);
                    }
                } else {
                    Pass pass = new Pass(clock.nanos());
                    joins.review(pass);
                    if (joins.running() == 0 && !joins.isAtCap() && pass.reached(schedule.rejoinAt())) {
                        Join attempt = watchJoin(pass);
                        return () -> startRejoin(attempt);
                    }
                    waitUntil(pass.nextAt());
                }
            } catch (InterruptedException stray) {
                // Nothing of the pool's interrupts this thread.
            }
        }
    }

    private void startRejoin(Join attempt) {
        if (!workers.tryRun(() -> rejoin(attempt))) {
            pauseRejoining(LONGEST_REJOIN_PAUSE, LONGEST_REJOIN_PAUSE);
            endJoining(attempt);
        }
    }

    /** On a worker, because the provider or the driver may never return. */
    private void rejoin(Join attempt) {
        Settings current = settings.get();
        LoginCredentials credentials = current.loginCredentials();
        try {
            join(credentials.fetch(), current.nanosOrForever(SettingsTable.OPEN_TIMEOUT));
        } catch (Throwable e) {
            if (needsToJoin()) { // Otherwise another join has succeeded meanwhile.
                boolean refused = e instanceof SQLException sql && ErrorClassifier.isRefusedLogin(sql);
                pauseRejoining(
                        current.nanos(refused ? SettingsTable.LOGIN_BACKOFF : SettingsTable.CONNECT_BACKOFF),
                        refused ? LONGEST_LOGIN_PAUSE : LONGEST_REJOIN_PAUSE);
                log.cannotRejoin(e, credentials.secrets());
            }
        } finally {
            endJoining(attempt);
            pool.wake();
        }
    }

    private synchronized boolean needsToJoin() {
        return inService && control == null;
    }

    private synchronized void pauseRejoining(long first, long longest) {
        schedule.failed(clock.nanos(), first, longest);
    }

    private void leave(ControlConnection current) {
        synchronized (this) {
            planner.claims.shrinkTo(0);
        }
        observer.left();
        current.close();
        synchronized (this) {
            control = null;
            notifyAll();
        }
        pool.wake();
    }

    private void coordinate(ControlConnection current) {
        try {
            Plan<Session> plan = exchange(current);
            if (plan.takesTickets()) {
                plan = exchange(current);
            }
            if (adopt(plan)) {
                pool.wake();
            }
        } catch (Throwable e) {
            if (isInService()) {
                log.lostControl(e, settings.get().secrets());
            }
            pauseRejoining(settings.get().nanos(SettingsTable.CONNECT_BACKOFF), LONGEST_REJOIN_PAUSE);
            leave(current);
        }
    }

    private Plan<Session> exchange(ControlConnection current) throws SQLException {
        synchronized (this) {
            planner.claims.beforeCensus(Session::isGone);
            schedule.censusBegan(clock.nanos());
        }
        observer.beforeCensus();
        Census census = current.census();
        Plan<Session> plan = step(census, current);
        current.change(plan.lock(), plan.unlock());
        // A connection that the pool is closing also shows as lost, until the driver's close has returned.
        if (retire(plan.condemned().lost(), CloseReason.BROKEN)) {
            log.lostSlot();
        }
        retire(plan.condemned().beyondBudget(), CloseReason.SURPLUS);
        observer.observe(census, plan, current.pid(), current.clients(census));
        return plan;
    }

    private synchronized Plan<Session> step(Census census, ControlConnection current) {
        long now = clock.nanos();
        int wanted = now - shortOfSlotsUntil < 0 ? Math.max(want, planner.claims.inUse() + 1) : want;
        notifyAll();
        return planner.step(census, current.pid(), new Wish(budget, reserve, wanted, busy), now);
    }

    /** Sets the limit and the time of the next census, and returns whether the limit moved. */
    private synchronized boolean adopt(Plan<Session> plan) {
        boolean moved = plan.limit() != limit;
        if (plan.limit() < limit) {
            schedule.quicken(); // Slots are about to empty, and another pool is waiting for their tickets.
        }
        limit = plan.limit();
        boolean nothingAtStake = !busy && planner.claims.size() == want;
        schedule.censusEnded(clock.nanos(), nothingAtStake ? Math.max(IDLE_INTERVAL, plan.pace()) : plan.pace());
        return moved;
    }

    private boolean retire(List<Session> connections, CloseReason reason) {
        return !connections.isEmpty() && pool.retireIf(connections::contains, reason);
    }
}

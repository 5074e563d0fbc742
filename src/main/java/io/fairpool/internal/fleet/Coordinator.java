package io.fairpool.internal.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fairpool.api.CloseReason;
import io.fairpool.api.Credentials;
import io.fairpool.internal.fleet.Claims.Claim;
import io.fairpool.internal.fleet.Planner.Plan;
import io.fairpool.internal.fleet.Planner.Wish;
import io.fairpool.internal.keeper.Steering;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Workers;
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
 * <p>A pool joins by opening the control connection. That happens inside one of the pool's own connects, so it gets
 * their back-off, credentials and cap on hung calls. If the control connection is lost while the pool has connections,
 * the keeper starts a connect just to rejoin, as other pools may need those slots. Joins overlap only when one hangs,
 * and the first to finish wins. Each control connection has one thread, which alone closes it.
 *
 * <p>Outside the fleet the limit does not fall, so open connections keep serving, but no slot is handed out. The
 * monitor guards all state but the volatile fields. The shared scheduler takes it, so nothing may block under it.
 */
final class Coordinator {
    /** How long a worker waits for a slot before it gives the connect back to the keeper. */
    private static final long SLOT_WAIT = MILLISECONDS.toNanos(250);

    private static final long IDLE_INTERVAL = SECONDS.toNanos(1);
    private static final long SHORT_OF_SLOTS_FOR = SECONDS.toNanos(1);
    private static final long FOR_THREAD_TO_END = MILLISECONDS.toNanos(50);

    /** After this long a join counts as hung, and the next may start beside it. */
    private static final long JOIN_TIMEOUT = MILLISECONDS.toNanos(ControlConnection.NETWORK_TIMEOUT_MILLIS);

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
    private final String fleet;
    private final FleetLog log;
    private final Schedule schedule = new Schedule();
    private final Planner<Session> planner = new Planner<>();

    private volatile @Nullable Roster roster;
    private @Nullable ControlConnection control;
    private @Nullable ControlConnection onWrongServer;
    private @Nullable Thread thread;
    private volatile boolean everJoined;
    private boolean inService = true;
    private boolean closed;
    private int want;
    private boolean busy;
    private int limit;
    private long shortOfSlotsUntil;

    /** When the latest join began, while it is in progress. */
    private @Nullable Long joiningSince;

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
        log = new FleetLog(settings.get(), pool.log());
        fleet = settings.get().get(SettingsTable.FLEET_NAME);
        shortOfSlotsUntil = clock.nanos();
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
        return roster;
    }

    /** Returns null if no slot is free. The caller ends a reservation with {@link #filled} or {@link #unfilled}. */
    @Nullable
    Reservation reserve(Credentials credentials, long loginBound) throws SQLException {
        long now = clock.nanos();
        if (beginJoining(now)) {
            try {
                join(credentials, loginBound);
            } finally {
                endJoining(now);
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
                // The limit has room but no slot is spare, so a hung connect or a lingering server process fills
                // one. Ask the fleet for one more.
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

    /** Replaces the reservation's control connection, because new connections now reach another server. */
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
    }

    synchronized boolean needsToRejoin() {
        if (!needsToJoin()) {
            return false;
        }
        planner.claims.noteClosed(Session::isGone);
        return planner.claims.open() > 0;
    }

    private synchronized boolean isInService() {
        return inService;
    }

    synchronized boolean holdsAnything() {
        return control != null;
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

    private synchronized boolean beginJoining(long now) {
        boolean begins = needsToJoin() && (joiningSince == null || now - joiningSince >= JOIN_TIMEOUT);
        if (begins) {
            joiningSince = now;
        }
        return begins;
    }

    private synchronized void endJoining(long since) {
        if (joiningSince != null && joiningSince == since) {
            joiningSince = null;
        }
    }

    private void join(Credentials credentials, long loginBound) throws SQLException {
        // The first login may have to wake the server. Later ones time out sooner, so that a hung one is retried.
        boolean first = !everJoined;
        long bound = first ? loginBound : Math.min(loginBound, JOIN_TIMEOUT);
        var fresh = new ControlConnection(factory.connect(credentials, bound), layout, budget);
        boolean installed = false;
        try {
            installed = install(fresh, fresh.join(fleet, settings.get().get(SettingsTable.NAME), first));
        } finally {
            if (!installed) {
                fresh.close();
            }
        }
    }

    private synchronized boolean install(ControlConnection fresh, Site site) {
        if (!needsToJoin()) {
            return false;
        }
        Thread created = workers.newThread("fleet", () -> serve(fresh, site));
        created.start();
        thread = created;
        control = fresh;
        Site.add(site);
        everJoined = true;
        limit = Math.max(1, limit);
        hurry();
        return true;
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

    private boolean needsToJoin() {
        return inService && control == null;
    }

    /** The life of a control connection's thread. */
    private void serve(ControlConnection current, Site site) {
        try {
            while (awaitNextCensus(current)) {
                Plan<Session> plan = exchange(current, site);
                if (adopt(plan.takesTickets() ? exchange(current, site) : plan)) {
                    pool.wake();
                }
            }
        } catch (Throwable e) {
            if (isInService()) {
                log.lostControl(e, settings.get().secrets());
            }
        } finally {
            leave(current, site);
        }
    }

    /** Waits until a census is due. Returns false if the pool must leave the fleet instead. */
    private synchronized boolean awaitNextCensus(ControlConnection current) {
        while (current != onWrongServer && !closed && (inService || planner.claims.opening() > 0)) {
            try {
                if (!waitUntil(schedule.censusAt())) {
                    return true;
                }
            } catch (InterruptedException stray) {
                // The pool never interrupts this thread, so keep waiting.
            }
        }
        return false;
    }

    private void leave(ControlConnection current, Site site) {
        try {
            synchronized (this) {
                planner.claims.shrinkTo(0);
            }
            roster = null;
            Site.remove(site);
        } finally {
            current.close();
            synchronized (this) {
                control = null;
                thread = null;
            }
            pool.wake();
        }
    }

    private Plan<Session> exchange(ControlConnection current, Site site) throws SQLException {
        synchronized (this) {
            planner.claims.beforeCensus(Session::isGone);
            schedule.censusBegan(clock.nanos());
        }
        Site apart = Site.apartFrom(site); // Reported only if the census succeeds, which rules out a failover.
        Census census = current.census();
        Plan<Session> plan = step(census, current);
        current.change(plan.lock(), plan.unlock());
        // A connection that the pool is closing also shows as lost, until the driver's close has returned.
        if (retire(plan.condemned().lost(), CloseReason.BROKEN)) {
            log.lostSlot();
        }
        retire(plan.condemned().beyondBudget(), CloseReason.SURPLUS);
        Roster latest = Roster.of(fleet, census, current.pid(), plan.budget(), plan.reserve(), current.clients(census));
        roster = latest;
        log.observe(census, latest);
        if (apart != null && Site.firstToReport(site)) {
            log.severalDatabases(site, apart);
        }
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

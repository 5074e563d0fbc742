package io.fairpool.internal.keeper;

import io.fairpool.api.Credentials;
import io.fairpool.api.PoolListener;
import io.fairpool.internal.runtime.DriverCall;
import io.fairpool.internal.runtime.DriverCalls;
import io.fairpool.internal.runtime.Events;
import io.fairpool.internal.runtime.Failure;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Spans;
import io.fairpool.internal.runtime.Throttle;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.settings.LiveSettings;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a connect may start, and what its outcome means.
 *
 * <p>While the server answers, connects run side by side. Before the first success, after a failure, and when a
 * connect begun since the last success is slow, it probes: one connect at a time, when the back-off allows.
 */
final class Connector {
    private static final int ABANDON_CAP = 32;
    private static final long HEDGE_LOGIN_BOUND = TimeUnit.SECONDS.toNanos(3);

    /** The longest that a connect's outcome is held back so that listeners hear of it first. */
    private static final long TIME_FOR_LISTENERS = TimeUnit.MILLISECONDS.toNanos(100);

    private final String poolName;
    private final Opener opener;
    private final Backoff backoff;
    private final Log log;
    private final Events events;
    private final Runnable wakeKeeper;
    private final DriverCalls.Cap cap = new DriverCalls.Cap(ABANDON_CAP);
    private final DriverCalls<Attempt> attempts;
    private final Throttle failureLog = new Throttle();
    private final Throttle refusalLog = new Throttle();

    private long succeededAt;
    private boolean everConnected;
    private boolean everFailed;
    private boolean failing;
    private boolean outageLogged;
    private boolean stopped;
    private int reportedHanging;
    private @Nullable Failure failure;

    /** False while listeners are still behind on an overdue event. Connects do not wait for them meanwhile. */
    private AtomicBoolean lateEventHeard = new AtomicBoolean(true);

    /** Receives a new connection. If it throws, it is called again with the same login. */
    interface Receiver {
        void receive(Login login, Session connection, Pass pass);
    }

    Connector(
            String poolName,
            Opener opener,
            Backoff backoff,
            Workers workers,
            Log log,
            Events events,
            Runnable wakeKeeper) {
        this.poolName = poolName;
        this.opener = opener;
        this.backoff = backoff;
        this.log = log;
        this.events = events;
        this.wakeKeeper = wakeKeeper;
        attempts = new DriverCalls<>(workers, cap, wakeKeeper);
        failure = backoff.lastFailure();
        failing = failure != null;
    }

    private final class Attempt extends DriverCall {
        final Login login;
        final Receiver receiver;
        final long timeout;

        /** A second try, with a shorter login timeout, beside an older connect that hangs. */
        final boolean hedge;

        final boolean forOpener = opener.needsConnect();

        boolean delivered;
        boolean announced;
        long announcedAt;
        final AtomicBoolean heard = new AtomicBoolean();

        Attempt(Login login, Receiver receiver, long timeout, boolean hedge) {
            this.login = login;
            this.receiver = receiver;
            this.timeout = timeout;
            this.hedge = hedge;
        }

        @Override
        protected void run() throws SQLException {
            login.run();
        }

        @Override
        protected boolean succeeded() {
            return login.connection != null;
        }

        @Override
        protected void abort() {
            if (opener.mayInterrupt()) {
                interrupt();
            }
        }

        @Override
        protected void onTimeout(Pass pass) {
            Failure error =
                    Failure.of("The connect did not finish within openTimeout (" + Spans.text(timeout) + ")", "08001");
            events.announce(listener -> listener.onConnectFailure(error.get()));
            if (isRecent(this)) {
                recordFailure(this, error, false, pass.now);
            }
        }

        @Override
        protected boolean onReturn(Pass pass) {
            Session connection = login.connection;
            Failure error = failure();
            if (connection != null) {
                if (!isHeard(listener -> listener.onConnect(took()), pass)) {
                    return false;
                }
                recordSuccess(pass.now);
                delivered = true;
                receiver.receive(login, connection, pass);
            } else if (error == null && forOpener && !opener.needsConnect()) {
                recordSuccess(pass.now);
            } else if (error == null) {
                backoff.polled(pass.now);
            } else if (!hasTimedOut() && !stopped) {
                if (!isHeard(listener -> listener.onConnectFailure(error.get()), pass)) {
                    return false;
                }
                // A hedge that ran into its shorter timeout is no failure: the server may only be slow.
                boolean cutShort = hedge && isSlow() && !login.refused;
                if (!cutShort && (!isSlow() || isRecent(this))) {
                    recordFailure(this, error, login.refused, pass.now);
                }
            }
            return true;
        }

        /** Announces the event once. Returns true when the listeners have heard it, or are too slow to wait for. */
        private boolean isHeard(Consumer<PoolListener> event, Pass pass) {
            if (!announced) {
                announced = true;
                announcedAt = pass.now;
                if (events.announce(event)) {
                    events.afterwards(() -> {
                        heard.set(true);
                        wakeKeeper.run();
                    });
                } else {
                    heard.set(true);
                }
            }
            if (!heard.get() && pass.reached(announcedAt + TIME_FOR_LISTENERS)) {
                lateEventHeard = heard;
                return true;
            }
            return heard.get() || !lateEventHeard.get();
        }
    }

    void review(Pass pass, LiveSettings settings) {
        // Hung connects from an earlier failed start count against the cap.
        cap.setLimit(ABANDON_CAP - backoff.leftHanging());
        attempts.review(pass);
        attempts.forEach(attempt -> {
            if (attempt.hasTimedOut()) {
                attempts.abort(attempt);
            }
        });
        if (stopped) {
            reportHanging();
        } else if (backoff.leftHanging() > 0 && cap.isReached()) {
            pass.againIn(LiveSettings.MAX_SLOW_AFTER); // Poll: they wake the failed start's keeper.
        }
        Credentials refused = backoff.refused();
        if (refused != null
                && settings.credentialsProvider() == null
                && !Login.isSame(refused, settings.credentials())) {
            backoff.credentialsChanged();
        }
    }

    /**
     * Whether a further connect may start now.
     *
     * @param waiters callers who depend on a connect
     * @param oneAtATime probe, even if connects have been succeeding
     */
    boolean mayStart(Pass pass, LiveSettings settings, int waiters, boolean oneAtATime) {
        boolean sideBySide = everConnected && !oneAtATime && !isHanging() && !backoff.isActive();
        return sideBySide
                ? running() < settings.maxConcurrentConnects()
                : running() == 0 && (backoffIsOver(pass, settings, waiters > 0) || pollIsDue(pass, settings));
    }

    private boolean backoffIsOver(Pass pass, LiveSettings settings, boolean callersWait) {
        return !backoff.isActive() || pass.reached(backoff.nextAttemptAt(settings, callersWait));
    }

    private boolean pollIsDue(Pass pass, LiveSettings settings) {
        return backoff.refused() != null
                && settings.credentialsProvider() != null
                && pass.reached(backoff.nextPollAt(settings));
    }

    /** Starts a connect if the opener needs one, as urgently as for a waiter unless the credentials were refused. */
    void startForOpener(Pass pass, LiveSettings settings, Supplier<Receiver> receivers) {
        int waiters = backoff.refused() == null ? 1 : 0;
        if (opener.needsConnect()
                && mayStart(pass, settings, waiters, true)
                && (attempts.slow() == 0 || abandonSlow())) {
            start(pass, settings, waiters, receivers.get());
        }
    }

    /** Starts a connect; false if there is no thread for it, which counts as its failure. */
    boolean start(Pass pass, LiveSettings settings, int waiters, Receiver receiver) {
        boolean hedge = attempts.any(old -> old.isSlow() && !old.hedge && !old.hasTimedOut() && isRecent(old));
        long timeout = settings.openTimeout();
        Credentials avoid = backoffIsOver(pass, settings, waiters > 0) ? null : backoff.refused();
        Login login = new Login(opener, settings, hedge ? Math.min(timeout, HEDGE_LOGIN_BOUND) : timeout, avoid);
        Attempt attempt = new Attempt(login, receiver, timeout, hedge);
        if (attempts.start(attempt, pass, slowAfter(pass, settings), timeout)) {
            return true;
        }
        recordFailure(attempt, Failure.of("No thread could be started to connect", "08001"), false, pass.now);
        pass.againIn(0);
        return false;
    }

    /**
     * How long a new connect may take before it counts as slow. Each hung connect doubles that, and recent slow logins
     * raise it.
     */
    private long slowAfter(Pass pass, LiveSettings settings) {
        int hung = Math.min(attempts.slow() + attempts.abandoned(), 4);
        long slowAfter = Math.min(LiveSettings.MAX_SLOW_AFTER, settings.slowAfter() << hung);
        long allowance = 2 * attempts.usual();
        boolean stillKnown = pass.now - succeededAt < allowance;
        return Math.max(slowAfter, stillKnown ? allowance : Math.min(allowance, LiveSettings.MAX_SLOW_AFTER));
    }

    /** Stops reporting the last failure once the back-off is over and no connect runs. Call it after {@link #start}. */
    void expireFailure(Pass pass, LiveSettings settings) {
        if (failing && everConnected && attempts.isEmpty() && backoffIsOver(pass, settings, false)) {
            failing = false;
        }
    }

    private void recordSuccess(long now) {
        backoff.reset();
        succeededAt = now;
        everConnected = true;
        failing = false;
        failure = null;
        if (outageLogged) {
            outageLogged = false;
            log.info("{} can connect again", poolName);
        }
    }

    private void recordFailure(Attempt attempt, Failure error, boolean refused, long now) {
        if (stopped) {
            return;
        }
        backoff.failed(error, attempt.startedAt(), now, refused ? attempt.login.credentials.current() : null);
        failure = error;
        failing = true;
        everFailed = true;
        if ((refused ? refusalLog : failureLog).admits(now)) {
            outageLogged = true;
            log.warn("{} {}", poolName, refused ? "was refused a login" : "cannot connect", error);
        }
    }

    /** Whether the call began after the last successful connect; an older one says nothing about the server now. */
    boolean isRecent(DriverCall call) {
        return !everConnected || call.startedAt() - succeededAt >= 0;
    }

    /** The pool has ended: ignores the failures of connects still in progress. */
    void stop() {
        stopped = true;
        reportHanging();
    }

    private void reportHanging() {
        int hanging = attempts.running() + attempts.slow() + attempts.abandoned();
        backoff.addLeftHanging(hanging - reportedHanging);
        reportedHanging = hanging;
    }

    void interruptAll() {
        attempts.forEach(attempts::abort);
    }

    boolean abandonSlow() {
        return attempts.abandonSlow();
    }

    /** The connects that waiters can count on. */
    int running() {
        return attempts.running();
    }

    /** The connects that count against the pool's limit. */
    int counted() {
        return attempts.running() + attempts.slow() + Math.max(0, backoff.leftHanging() - ABANDON_CAP);
    }

    /** How long a login has lately taken. */
    long usual() {
        return attempts.usual();
    }

    boolean isIdle() {
        return attempts.isEmpty();
    }

    boolean hasConnected() {
        return everConnected;
    }

    boolean isFailing() {
        return failing;
    }

    boolean failsSlowly() {
        return failing && backoff.lastFailureWasSlow;
    }

    boolean isHanging() {
        return attempts.any(attempt -> attempt.isSlow() && !attempt.delivered && isRecent(attempt));
    }

    /** The last failure, if connects of this run have failed and none has succeeded. */
    @Nullable
    Failure failureOfAll() {
        return everFailed && !everConnected ? failure : null;
    }

    Status.Connects status() {
        int inProgress = attempts.count(attempt -> !attempt.isAbandoned() && !attempt.delivered);
        return new Status.Connects(inProgress, failure, failing, isHanging(), attempts.isAtCap());
    }
}

package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.api.LimitChange;
import io.fairpool.internal.handle.Lender;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.DriverCalls;
import io.fairpool.internal.runtime.Events;
import io.fairpool.internal.runtime.Failure;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Scheduler;
import io.fairpool.internal.runtime.Throttle;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.settings.LiveSettings;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The background side of one pool: it grows, checks and retires connections, and moves the limit.
 *
 * <p>All its parts are confined to the scheduler's thread, so they need no lock. Other threads change a volatile and
 * wake it, and read the {@link Status} that each pass publishes. A pass may be cut short anywhere by a full heap: it
 * works from the state of the seats and the calls, never from messages, so the next pass loses nothing.
 *
 * <p>It runs once. It ends when the pool is closed or its start has failed, and the last connection is gone.
 */
public final class Keeper {
    private static final int MIN_ABANDON_CAP = 32;

    private final String poolName;
    private final Scheduler.Task task;
    private final Clock clock;
    private final Workers workers;
    private final Log log;
    private final Events events;
    private final Entries entries;
    private final Opener opener;
    private final Owner owner;

    private final DriverCalls.Cap abandonedConnections = new DriverCalls.Cap(MIN_ABANDON_CAP);
    private final Connector connector;
    private final Checker checker;
    private final Closer closer;
    private final Share share;
    private final Reconciler reconciler;
    private final Limit limit;
    private final Ageing ageing;
    private final LoanWatch loanWatch;
    private final Throttle failureLog = new Throttle();

    // Shared with other threads.
    private final StatusBoard board;
    private volatile LiveSettings settings;
    private volatile boolean cuttingOff;
    private volatile @Nullable SQLException failureKnownToOwner;

    /**
     * Whether a new waiter could change anything; false in a full, healthy pool, whose waiters then leave the keeper
     * asleep. It is true from before a pass counts the waiters, so none is missed.
     */
    private volatile boolean heedsWaiters = true;

    // Confined to the scheduler's thread.
    private long launchedAt;
    private long opened;
    private int generationOfPass;
    private boolean limitedByPolicy;
    private @Nullable Failure startFailure;
    private boolean tellingOwner;

    /** {@link #failureKnownToOwner}, read once a pass so that all parts of the pass agree on it. */
    private @Nullable SQLException failureForCallers;

    /** The borrower's side of the pool, as the keeper needs it. */
    public interface Owner {
        /** Why no connection is wanted: SUSPENDED or SHUTDOWN; or null. Must not block. */
        @Nullable
        CloseReason outOfService();

        /** Makes the object through which handles reach a new connection. Must not block. */
        Lender lenderFor(Entry entry);

        /** Called on a worker, before any caller learns of the failure. */
        void startFailed(SQLException failure);
    }

    /** Where a pool's connections come from, and what limits their number and the pace of new ones. */
    public record Supply(Opener opener, List<LimitPolicy> policies, Backoff backoff) {}

    public Keeper(
            LiveSettings settings,
            Scheduler.Task task,
            Workers workers,
            Log log,
            Events events,
            Entries entries,
            Supply supply,
            Owner owner) {
        this.poolName = workers.poolName();
        this.clock = workers.clock();
        this.settings = settings;
        this.task = task;
        this.workers = workers;
        this.log = log;
        this.events = events;
        this.entries = entries;
        this.opener = supply.opener();
        this.owner = owner;
        Runnable wake = task::wake;
        connector = new Connector(poolName, opener, supply.backoff(), workers, log, events, wake);
        checker = new Checker(entries, workers, abandonedConnections, log, wake);
        closer = new Closer(entries.bag, workers, abandonedConnections, log, events, wake);
        ageing = new Ageing(entries, workers.nextPoolNumber(), clock.nanos());
        share = new Share(entries, connector, checker, closer, task);
        reconciler = new Reconciler(entries, clock, ageing, connector, checker, share);
        limit = new Limit(entries, supply.policies(), clock, this::announce, settings.maxSize());
        loanWatch = new LoanWatch(entries, workers, log, events);
        board = new StatusBoard(status(0, false), wake);
    }

    /** A guest's limit only follows its host's. */
    private void announce(LimitChange change) {
        if (!share.isGuest()) {
            log.debug("{} moves its limit from {} to {}: {}", poolName, change.from(), change.to(), change.reason());
            events.announce(listener -> listener.onLimitChange(change));
        }
    }

    /** Starts the passes. The limit is set first, so that it holds for the very first callers. */
    public void start() {
        launchedAt = clock.nanos();
        updateLimit(new Pass(launchedAt), settings);
        board.publish(status(0, false));
        task.start(new Scheduler.Job() {
            @Override
            public void run(Pass pass) {
                runPass(pass);
            }

            @Override
            public void failed(Throwable failure) {
                if (failure instanceof LinkageError && outOfService() == CloseReason.SHUTDOWN) {
                    task.end(); // The application has been undeployed, and no later pass could load the class either.
                    entries.bag.close();
                }
                if (failureLog.admits(clock.nanos())) {
                    log.error("A background pass of {} failed; the pool goes on", poolName, failure);
                }
            }
        });
    }

    public StatusBoard board() {
        return board;
    }

    public Share share() {
        return share;
    }

    /** On the scheduler's thread: ends an empty pool that no caller can reach any more. */
    public void end() {
        task.end();
        share.passEnded(true);
        board.publish(status(0, false, true));
    }

    public void reconfigure(LiveSettings next) {
        settings = next;
        task.wake();
    }

    public void wake() {
        task.wake();
    }

    /** For a caller who has just joined the queue. */
    public void waiterArrived(long timeout) {
        if (heedsWaiters || limit.isShorterThanAnySeen(timeout)) {
            task.wake();
        }
    }

    /** For a caller who was not allowed to queue, whom the policies would otherwise never see. */
    public void waiterRefused() {
        if (limit.noteRefusal()) {
            task.wake();
        }
    }

    /** For a shutdown that has waited long enough: aborts or interrupts every driver call. */
    public void cutOff() {
        cuttingOff = true;
        task.wake();
    }

    private void runPass(Pass pass) {
        long number = board.beginPass();
        // Before the settings, so that a connect which uses old settings never carries the new generation.
        generationOfPass = entries.generation();
        LiveSettings current = settings;
        heedsWaiters = true;
        review(pass, current);
        updateLimit(pass, current);
        retire(pass, current);
        supply(pass, current);
        heedsWaiters = limit.awaitsQueue()
                || entries.bag.size() < limit.value()
                || !checker.isIdle()
                // Another pool's borrower may end a suspension, and wakes only that pool.
                || outOfService() == CloseReason.SUSPENDED;

        boolean delivered = log.flush() && events.flush();
        if (!delivered) {
            pass.againIn(Workers.RETRY);
        }
        boolean over = owner.outOfService() == CloseReason.SHUTDOWN || failureForCallers != null;
        Status status = status(number, over && isEmpty() && delivered);
        if (status.ended()) {
            task.end();
        }
        share.passEnded(status.ended());
        board.publish(status);
        if (over) {
            // Last, because a caller whose start has failed may go on to close the pool's class loader.
            entries.bag.close();
        }
    }

    /** Learns what the borrowers and the workers have done since the last pass. */
    private void review(Pass pass, LiveSettings current) {
        if (outOfService() == CloseReason.SHUTDOWN) {
            connector.stop();
        }
        abandonedConnections.setLimit(Math.max(MIN_ABANDON_CAP, current.maxSize()));
        loanWatch.look(pass, current, checker.usual());
        checker.review(pass);
        connector.review(pass, current);
        closer.review(pass);
        decideStart(pass, current);
        opener.setInService(outOfService() == null);
    }

    private void updateLimit(Pass pass, LiveSettings current) {
        boolean inService = outOfService() == null;
        limit.update(
                pass,
                current,
                new Limit.Conditions(inService, isStarting(), connector.isFailing(), closer.loansOfRemoved()));
        limitedByPolicy = inService && limit.value() < current.maxSize();
    }

    private void retire(Pass pass, LiveSettings current) {
        if (cuttingOff) {
            checker.giveUpAll(pass);
            connector.interruptAll();
        }
        ageing.expire(pass, current);
        reconciler.discardRetired();
        reconciler.trimTo(limit.value(), limit.keep());
        ageing.shrink(pass, current);
        closer.collect();
        closer.start(pass, current, outOfService() == CloseReason.SHUTDOWN ? Integer.MAX_VALUE : entries.bag.waiting());
        if (cuttingOff) {
            closer.abortAll();
        }
    }

    private void supply(Pass pass, LiveSettings current) {
        reconciler.checkIdle(pass, current);
        int waiters = Math.max(reconciler.reviveForWaiters(pass, current), isStarting() ? 1 : 0);
        // If the pool was renewed during this pass, leave connects to the next: these would be closed on arrival.
        if (generationOfPass == entries.generation()) {
            reconciler.grow(pass, current, limit.value(), waiters, Arrival::new);
            connector.startForOpener(pass, current, Arrival::new);
        }
        connector.expireFailure(pass, current);
    }

    /** Turns what one connect opens into an entry. */
    private final class Arrival implements Connector.Receiver {
        private final int generation = generationOfPass;
        private @Nullable Entry entry;
        private boolean added;

        @Override
        public void receive(Login login, Session connection, Pass pass) {
            if (entry == null) {
                Origin origin = new Origin(poolName, ++opened, pass.now, login.credentials.secrets(), login.lifetime);
                entry = new Entry(connection, origin, owner::lenderFor);
            }
            if (!added) {
                entries.bag.add(entry.seat);
                added = true;
            }
            // Publish first, so that whoever gets this connection no longer sees its connect in progress.
            // "Starting" stays as it was: start() must not return before the connection is free.
            board.publish(status(0, board.current().starting(), false));
            CloseReason obsolete = outOfService();
            if (obsolete != null || generation != entries.generation()) {
                entry.discard(obsolete != null ? obsolete : CloseReason.RENEWED);
            } else {
                reconciler.admit(entry, pass, limit.keep());
            }
        }
    }

    /** Fails the start if connects have failed for {@code startTimeout}. The owner hears of it before any caller. */
    private void decideStart(Pass pass, LiveSettings current) {
        Failure failure = connector.failureOfAll();
        if (failure != null
                && isStarting()
                && pass.reached(launchedAt + current.startTimeout())
                && share.mayFailStart()) {
            startFailure = failure;
            connector.stop();
        }
        Failure verdict = startFailure;
        if (verdict != null && !tellingOwner) {
            tellingOwner = workers.tryRun(() -> {
                SQLException error = verdict.get();
                try {
                    owner.startFailed(error);
                } finally {
                    failureKnownToOwner = error;
                    task.wake();
                }
            });
            pass.againIn(Workers.RETRY);
        }
        failureForCallers = failureKnownToOwner;
    }

    private @Nullable CloseReason outOfService() {
        return startFailure != null ? CloseReason.SHUTDOWN : owner.outOfService();
    }

    private boolean isStarting() {
        return !connector.hasConnected()
                && outOfService() != CloseReason.SHUTDOWN
                && settings.startTimeout() >= 0
                && !share.isHost();
    }

    private boolean isEmpty() {
        return entries.bag.size() == 0
                && checker.isIdle()
                && closer.isIdle()
                && connector.isIdle()
                && !opener.holdsAnything();
    }

    private Status status(long pass, boolean ended) {
        return status(pass, isStarting() || (startFailure != null && failureForCallers == null), ended);
    }

    private Status status(long pass, boolean starting, boolean ended) {
        return new Status(
                pass,
                limit.status(),
                limitedByPolicy,
                connector.status(),
                checker.status(closer.isHanging()),
                starting,
                failureForCallers,
                isEmpty(),
                ended);
    }
}

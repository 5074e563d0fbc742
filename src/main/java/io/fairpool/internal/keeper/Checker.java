package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.DriverCall;
import io.fairpool.internal.runtime.DriverCalls;
import io.fairpool.internal.runtime.Failure;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Throttle;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.settings.LiveSettings;
import java.sql.SQLException;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks connections on the workers.
 *
 * <p>A slow check is not a failed one. It counts as slow only once it has taken longer than a login would, and twice
 * what checks usually take. Even then the connection stays: if a waiter needs its share of the limit, the check is
 * abandoned and a login races it. The connection is destroyed only if the login wins, or at {@code validationTimeout}.
 *
 * <p>A connection is HELD during its check. The worker offers one that passes straight to the oldest waiter, and the
 * keeper removes one that it gives up on. Each is a CAS out of HELD, so a late answer changes nothing.
 */
final class Checker {
    private final Entries entries;
    private final Clock clock;
    private final Log log;
    private final DriverCalls<Check> checks;
    private final Throttle failureLog = new Throttle();

    private boolean lacksThreads;
    private long retryAt;
    private @Nullable Failure failure;
    private long failedAt;

    Checker(Entries entries, Workers workers, DriverCalls.Cap cap, Log log, Runnable wakeKeeper) {
        this.entries = entries;
        this.log = log;
        clock = workers.clock();
        checks = new DriverCalls<>(workers, cap, wakeKeeper);
    }

    private final class Check extends DriverCall {
        final Entry entry;
        final long timeout;
        final boolean ofSuspect;

        Check(Entry entry, long timeout) {
            this.entry = entry;
            this.timeout = timeout;
            ofSuspect = entry.seat.isBarred(Entry.SUSPECT);
        }

        @Override
        protected void run() throws SQLException {
            try {
                entry.session.check(timeout);
            } catch (Throwable thrown) {
                throw entry.presentable(thrown);
            }
            long now = clock.nanos();
            noteAnswer(now);
            entries.bag.offer(entry.seat, now);
        }

        /** Marks the other connections for parallel checks, so that a waiter does not meet their hangs one by one. */
        @Override
        protected void onSlow(Pass pass) {
            if (ofSuspect || isAnswered()) {
                return;
            }
            for (Seat<Entry> seat : entries.bag.seats()) {
                if (seat.item().notes.check == null) {
                    seat.bar(Entry.SUSPECT);
                }
            }
        }

        @Override
        protected void onTimeout(Pass pass) {
            giveUp(this, pass);
        }

        @Override
        protected boolean onReturn(Pass pass) {
            if (equals(entry.notes.check)) {
                entry.notes.check = null;
            }
            if (isAnswered()) {
                failure = null;
                return true;
            }
            entry.discard(CloseReason.FAILED_CHECK);
            entries.suspectAll();
            Failure error = Objects.requireNonNull(failure());
            failure = error;
            failedAt = pass.now;
            if (failureLog.admits(pass.now)) {
                Supplier<@Nullable String> message = () -> error.get().getMessage();
                log.warn("{} failed its check, and is replaced: {}", entry, message);
            }
            return true;
        }
    }

    void review(Pass pass) {
        checks.review(pass);
        checks.forEach(check -> {
            if (check.isSlow() && check.entry.isRetiring()) {
                giveUp(check, pass);
            }
        });
    }

    /**
     * Starts a check, if the connection is free. With no thread to spare, a waiter gets the connection unchecked.
     *
     * @param forWaiter a caller waits for this connection, so the check cannot be put off
     */
    void start(Entry entry, Pass pass, LiveSettings settings, long usualLogin, boolean forWaiter) {
        if (!forWaiter && ((lacksThreads && !pass.reached(retryAt)) || !checks.hasRoomInBackground())) {
            return;
        }
        Check check = new Check(entry, settings.validationTimeout());
        if (!entry.seat.hold()) {
            return;
        }
        entry.seat.lift(Entry.SUSPECT);
        entry.notes.check = check;
        long slowAfter = Math.max(settings.slowAfter(), Math.max(2 * checks.usual(), usualLogin));
        lacksThreads = true;
        try {
            lacksThreads = !checks.start(check, pass, slowAfter, check.timeout);
        } finally {
            if (lacksThreads) {
                entry.notes.check = null;
                retryAt = pass.now + Workers.RETRY;
                if (!forWaiter) {
                    entry.seat.bar(Entry.SUSPECT);
                }
                entries.bag.offer(entry.seat, entry.seat.knownGoodAt());
            }
        }
    }

    /** Stops counting one slow check against the limit, so that a login can race it. */
    boolean abandonSlow(Pass pass) {
        boolean abandoned = checks.abandonSlow();
        if (abandoned) {
            noteHang(pass);
        }
        return abandoned;
    }

    /** A login has won its race: removes one connection whose check was abandoned, if there is one. */
    boolean giveUpAbandoned(Pass pass) {
        return checks.any(check -> check.isAbandoned() && giveUp(check, pass));
    }

    void giveUpAll(Pass pass) {
        checks.forEach(check -> giveUp(check, pass));
    }

    private boolean giveUp(Check check, Pass pass) {
        if (check.isAnswered() || !check.entry.discard(CloseReason.FAILED_CHECK)) {
            return false;
        }
        checks.forget(check);
        noteHang(pass);
        return true;
    }

    private void noteHang(Pass pass) {
        failure = Failure.of("it hung", "08006");
        failedAt = pass.now;
    }

    /** The checks that waiters can count on: none while one check is slow, as the rest probably will be too. */
    int promising() {
        return isHanging() ? 0 : checks.running();
    }

    boolean isHanging() {
        return checks.slow() + checks.abandoned() > 0;
    }

    boolean anySlow(Predicate<DriverCall> condition) {
        return checks.any(check -> check.isSlow() && condition.test(check));
    }

    /** Connections that are in the bag, yet do not count against the limit. */
    int abandoned() {
        return checks.abandoned();
    }

    /** How long a check has lately taken. */
    long usual() {
        return checks.usual();
    }

    boolean isIdle() {
        return checks.isEmpty();
    }

    Status.Checks status(boolean closesHang) {
        return new Status.Checks(failure, failedAt, isHanging() || closesHang, checks.isAtCap());
    }
}

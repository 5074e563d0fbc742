package io.fairpool.internal.pool;

import io.fairpool.internal.keeper.Status;
import io.fairpool.internal.keeper.StatusBoard;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Volunteer;
import io.fairpool.internal.settings.LiveSettings;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The wait of {@code start()} for a pool's first connection. It takes no connection, so borrowers cannot delay it. */
final class Startup {
    private final StatusBoard board;
    private final Clock clock;
    private final Lifecycle lifecycle;
    private final Admission admission;
    private final AtomicInteger starters;

    Startup(StatusBoard board, Clock clock, Lifecycle lifecycle, Admission admission, AtomicInteger starters) {
        this.board = board;
        this.clock = clock;
        this.lifecycle = lifecycle;
        this.admission = admission;
        this.starters = starters;
    }

    /**
     * Whether the current thread is initialising a class. A worker that touched that class, say by calling a lambda
     * declared in it, would wait for this thread, so this thread must make the first connect itself.
     */
    static boolean isInStaticInitializer() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
    }

    /**
     * Waits as a borrower would, or for {@code startTimeout} if that is longer, and then for a connect that is still
     * in progress, up to {@code openTimeout}.
     */
    void await(LiveSettings settings, @Nullable Volunteer volunteer) throws SQLException {
        long since = clock.nanos();
        long timeout = Math.max(settings.longestWait(), settings.startTimeout());
        starters.incrementAndGet();
        try {
            if (!isDecided(board.current()) && !awaitAsVolunteer(volunteer, this::isDecided, since + timeout)) {
                awaitAsVolunteer(
                        volunteer,
                        status -> isDecided(status) || status.connects().inProgress() == 0,
                        since + settings.openTimeout());
            }
            if (board.current().startFailure() != null || lifecycle.isClosed()) {
                throw admission.closedError();
            }
            if (!isDecided(board.current())) {
                throw admission.timeout(admission.explain(since, null), clock.nanos() - since);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw admission.interruptedError();
        } finally {
            starters.decrementAndGet();
        }
    }

    private boolean isDecided(Status status) {
        return !status.starting() || lifecycle.isSuspended();
    }

    private boolean awaitAsVolunteer(@Nullable Volunteer volunteer, Predicate<Status> condition, long deadline)
            throws InterruptedException {
        if (volunteer == null) {
            return board.await(condition, clock, deadline);
        }
        while (board.await(condition.or(status -> volunteer.hasWork()), clock, deadline)) {
            if (condition.test(board.current())) {
                return true;
            }
            volunteer.work();
        }
        return false;
    }
}

package io.fairpool.internal.pool;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.entry.Entries;
import io.fairpool.internal.entry.Entry;
import io.fairpool.internal.keeper.Keeper;
import io.fairpool.internal.keeper.Status;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Workers;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Closes a pool, in steps that each have a bound in real time. An interrupt skips none of them. */
final class Shutdown {
    // Together under a second.
    private static final long FOR_CLOSES = TimeUnit.MILLISECONDS.toNanos(450);
    private static final long FOR_ABORTS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long FOR_THREADS = TimeUnit.MILLISECONDS.toNanos(150);

    private final Entries entries;
    private final Keeper keeper;
    private final Workers workers;
    private final Log log;
    private boolean interrupted;

    Shutdown(Entries entries, Keeper keeper, Workers workers, Log log) {
        this.entries = entries;
        this.keeper = keeper;
        this.workers = workers;
        this.log = log;
    }

    /** Call it once the pool's {@link Lifecycle} is closed and its waiters have been sent away. */
    void run(long shutdownTimeout) {
        if (!await(status -> entries.bag.onLoan() == 0, shutdownTimeout)) {
            revokeLoans();
        }
        if (!await(Status::ended, FOR_CLOSES)) {
            keeper.cutOff();
            await(Status::ended, FOR_ABORTS);
        }
        uninterruptibly(FOR_THREADS, deadline -> {
            workers.awaitEnd(deadline);
            return true;
        });
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void revokeLoans() {
        int revoked = 0;
        for (Seat<Entry> seat : entries.bag.seats()) {
            long loan = seat.loanInProgress();
            if (loan != Seat.NO_LOAN
                    && entries.revoke(seat.item(), loan, CloseReason.SHUTDOWN, "the pool was closed", null)) {
                revoked++;
            }
        }
        if (revoked > 0) {
            log.warn("{} took back {} connection(s) still on loan at shutdownTimeout", workers.poolName(), revoked);
        }
    }

    private boolean await(Predicate<Status> condition, long nanos) {
        return uninterruptibly(nanos, deadline -> keeper.board().await(condition, Clock.SYSTEM, deadline));
    }

    private interface Wait {
        boolean until(long deadline) throws InterruptedException;
    }

    private boolean uninterruptibly(long nanos, Wait wait) {
        long deadline = System.nanoTime() + nanos;
        while (true) {
            try {
                return wait.until(deadline);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
    }
}

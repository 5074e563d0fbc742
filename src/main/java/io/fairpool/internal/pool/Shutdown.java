package io.fairpool.internal.pool;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.keeper.Entries;
import io.fairpool.internal.keeper.Entry;
import io.fairpool.internal.keeper.Keeper;
import io.fairpool.internal.keeper.Status;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Workers;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;

/** Closes pools, in steps that each have a bound in real time. An interrupt skips none of them. */
final class Shutdown {
    // Together under a second.
    private static final long FOR_CLOSES = TimeUnit.MILLISECONDS.toNanos(450);
    private static final long FOR_ABORTS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long FOR_THREADS = TimeUnit.MILLISECONDS.toNanos(150);

    private final List<Part> parts;
    private final Workers workers;
    private final Log log;
    private boolean interrupted;

    record Part(Entries entries, Keeper keeper) {}

    Shutdown(List<Part> parts, Workers workers, Log log) {
        this.parts = parts;
        this.workers = workers;
        this.log = log;
    }

    /** Call it once the pool's {@link Lifecycle} is closed and its waiters have been sent away. */
    void run(long shutdownTimeout) {
        if (!await((part, status) -> part.entries.bag.onLoan() == 0, shutdownTimeout)) {
            parts.forEach(part -> revokeLoans(part.entries));
        }
        if (!await((part, status) -> status.ended(), FOR_CLOSES)) {
            parts.forEach(part -> part.keeper.cutOff());
            await((part, status) -> status.ended(), FOR_ABORTS);
        }
        uninterruptibly(FOR_THREADS, deadline -> {
            workers.awaitEnd(deadline);
            return true;
        });
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void revokeLoans(Entries entries) {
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

    private boolean await(BiPredicate<Part, Status> condition, long nanos) {
        return uninterruptibly(nanos, deadline -> {
            for (Part part : parts) {
                if (!part.keeper.board().await(status -> condition.test(part, status), Clock.SYSTEM, deadline)) {
                    return false;
                }
            }
            return true;
        });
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

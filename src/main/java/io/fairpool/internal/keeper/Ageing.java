package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.settings.LiveSettings;
import java.util.ArrayList;
import java.util.List;

/**
 * Retires connections that are too old, or that the load does not need.
 *
 * <p>Threads that borrow in turn keep every connection a little busy, so idleness alone would never shrink a pool.
 * Instead, now and then, the free connections above {@code minSize} are marked RESTING, which keeps them from loans.
 * Waiters get back the ones that they need, most recently used first, and those that stay RESTING for {@code
 * idleTimeout} are closed.
 */
final class Ageing {
    private static final double MOST_SHORTENING = 0.25;
    private static final int RESTS_PER_IDLE_TIMEOUT = 8;

    // Multiples of an irrational number spread evenly modulo 1, whereas random numbers would cluster.
    private static final double STEP_PER_CONNECTION = (Math.sqrt(5) - 1) / 2;
    private static final double STEP_PER_POOL = Math.sqrt(2) - 1;

    private final Entries entries;
    private final int poolNumber;
    private long restedAt;

    Ageing(Entries entries, int poolNumber, long now) {
        this.poolNumber = poolNumber;
        this.entries = entries;
        restedAt = now;
    }

    /** Copies the times first, because borrowers change them, and a sort needs keys that stay put. */
    static List<Entry> longestUnusedFirst(List<Entry> unsorted) {
        List<Entry> sorted = new ArrayList<>(unsorted);
        for (Entry entry : sorted) {
            entry.notes.lastLentAt = entry.seat.lentAt();
        }
        sorted.sort((one, other) -> Long.signum(one.notes.lastLentAt - other.notes.lastLentAt));
        return sorted;
    }

    /**
     * Shortens a span by an amount that differs for each connection and each pool. Otherwise the checks and replacements
     * of connections that opened together would fall due together, and need a thread each.
     */
    long staggered(long span, Entry entry) {
        double position = (entry.origin.number() - 1) * STEP_PER_CONNECTION + poolNumber * STEP_PER_POOL;
        return span - (long) (span * MOST_SHORTENING * (position - Math.floor(position)));
    }

    void expire(Pass pass, LiveSettings settings) {
        for (Seat<Entry> seat : entries.bag.seats()) {
            Origin origin = seat.item().origin;
            long lifetime = Math.min(settings.maxLifetime(), origin.credentialsLifetime());
            long expiresAt = origin.openedAt() + staggered(lifetime, seat.item());
            seat.expireAt(expiresAt);
            if (pass.reached(expiresAt)) {
                seat.item().retire(CloseReason.LIFETIME);
            }
        }
    }

    void shrink(Pass pass, LiveSettings settings) {
        List<Entry> staying = entries.staying();
        long idleTimeout = settings.idleTimeout();
        int spare = idleTimeout == Clock.FOREVER ? 0 : staying.size() - settings.minSize();
        if (spare <= 0) {
            entries.lift(Entry.RESTING);
            return;
        }
        boolean restIsDue = pass.reached(restedAt + idleTimeout / RESTS_PER_IDLE_TIMEOUT);
        if (restIsDue) {
            restedAt = pass.now;
            pass.againIn(idleTimeout / RESTS_PER_IDLE_TIMEOUT);
        }
        boolean mayRest = restIsDue && entries.bag.waiting() == 0;
        List<Entry> candidates = new ArrayList<>();
        for (Entry entry : staying) {
            if (entry.seat.isBarred(Entry.RESTING) ? !entry.seat.isOnLoan() : mayRest && entry.seat.isFree()) {
                candidates.add(entry);
            }
        }
        int excess = Math.min(spare, entries.idle() - settings.minIdle());
        for (Entry entry : longestUnusedFirst(candidates)) {
            if (excess-- <= 0) {
                break;
            }
            if (!entry.seat.isBarred(Entry.RESTING) || entry.seat.lentAt() - entry.notes.restingSince > 0) {
                entry.notes.restingSince = pass.now;
                entry.seat.bar(Entry.RESTING);
            }
            if (pass.reached(entry.notes.restingSince + idleTimeout)) {
                entry.discardIfFree(CloseReason.IDLE);
            }
        }
    }
}

package io.fairpool.internal.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fairpool.internal.fleet.Census.Advertised;
import io.fairpool.internal.fleet.Claims.Condemned;
import io.fairpool.internal.fleet.LockLayout.Lock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * One pool's side of the protocol, with no thread, clock or server: given a census, it says which locks the control
 * connection should hold and how many connections the pool may have. Not thread-safe.
 *
 * <p>Busy pools stand in a queue. If there are more of them than slots, a pool that has had its turn goes to the back.
 *
 * @param <C> a connection
 */
final class Planner<C> {
    private static final long FASTEST_PACE = MILLISECONDS.toNanos(100);
    private static final long PACE_PER_POOL = MILLISECONDS.toNanos(5);
    static final long SLOWEST_PACE = SECONDS.toNanos(5);
    private static final long SHORTEST_TURN = SECONDS.toNanos(1);
    private static final long TIED_UP_AFTER = SECONDS.toNanos(2);

    /**
     * What the pool asks of the fleet.
     *
     * @param busy the pool has borrowers; false if it only maintains its minimum
     */
    record Wish(int budget, int reserve, int want, boolean busy) {}

    /**
     * What to do about a census.
     *
     * @param lock locks for the control connection to try, before it releases {@code unlock}
     * @param limit how many connections the pool may have
     * @param budget the smallest budget in the fleet
     * @param reserve the reserve in force
     * @param pace nanoseconds until the next census, if nothing happens
     */
    record Plan<C>(
            List<Lock> lock, List<Lock> unlock, int limit, int budget, int reserve, long pace, Condemned<C> condemned) {
        /** New tickets count only once a census has shown them, so the next one should follow at once. */
        boolean takesTickets() {
            return lock.stream().anyMatch(each -> each.kind() == LockLayout.TICKET);
        }
    }

    final Claims<C> claims = new Claims<>();

    private boolean queued;

    /** When the pool joined the queue of busy pools, by the server's clock. */
    private int place;

    private long turnStart;
    private boolean awaitingFirstConnect = true;

    /**
     * When the pool last held no more slots than it may keep. If that is long ago, loans are keeping it above its
     * share, and it publishes its slots as tied up.
     */
    private long lastWithinKeep;

    /** Starts the pool's turn when its first connect ends. Otherwise a slow login could use up the whole turn. */
    void connectEnded(long now) {
        if (awaitingFirstConnect) {
            awaitingFirstConnect = false;
            turnStart = now;
        }
    }

    Plan<C> step(Census census, int controlPid, Wish wish, long now) {
        int budget = census.budgets().isEmpty()
                ? wish.budget()
                : Math.min(wish.budget(), census.budgets().first());
        int largestReserve = census.pools().stream()
                .filter(pool -> pool.standing().pid() != controlPid)
                .map(Advertised::reserve)
                .reduce(wish.reserve(), Math::max);
        int reserve = Math.min(largestReserve, budget - 1);
        Set<Lock> held = census.locksOf(controlPid);
        if (claims.size() == 0) {
            awaitingFirstConnect = true;
            turnStart = now;
            lastWithinKeep = now;
        }
        Condemned<C> condemned = claims.reconcile(census, held, budget);
        long pace = pace(census.queue().size());

        // Take a new place on turning busy, or if ours is in the future: the server's clock was set back, or wrapped.
        if (!queued || census.serverMillis() - place < 0) {
            place = census.serverMillis();
        }
        queued = wish.busy() && wish.want() > 0;
        int want = Math.min(wish.want(), budget);
        Deal deal = deal(census, controlPid, want, budget, reserve);
        if (deal.someoneStarves() && turnIsOver(now, pace)) {
            place = census.serverMillis();
            turnStart = now;
            deal = deal(census, controlPid, want, budget, reserve);
        }

        claims.shrinkTo(deal.share());
        if (claims.size() <= deal.keep()) {
            lastWithinKeep = now;
        }
        int tiedUp = now - lastWithinKeep >= TIED_UP_AFTER + pace ? claims.size() : 0;

        var wanted = new LinkedHashSet<>(List.of(LockLayout.member(wish.budget())));
        if (largestReserve > 0) {
            wanted.add(LockLayout.reserve(wish.reserve())); // Before the demand: see LockLayout.RESERVE.
        }
        wanted.add(LockLayout.demand(want, tiedUp));
        if (queued) {
            wanted.add(LockLayout.place(place));
        }
        claims.slots().forEach(slot -> wanted.add(LockLayout.ticket(slot)));
        freeSlots(census, budget, deal).forEach(slot -> wanted.add(LockLayout.ticket(slot)));
        int limit = Math.min(claims.size(), deal.keep());
        return new Plan<>(minus(wanted, held), minus(held, wanted), limit, budget, reserve, pace, condemned);
    }

    /** A census costs the server more with each pool, so a large fleet takes at most 200 a second between its pools. */
    static long pace(int pools) {
        return Math.min(SLOWEST_PACE, Math.max(FASTEST_PACE, pools * PACE_PER_POOL));
    }

    /** Handing a slot over takes about two censuses, so a turn lasts for at least four. */
    static long turn(long pace) {
        return Math.max(SHORTEST_TURN, 4 * pace);
    }

    private boolean turnIsOver(long now, long pace) {
        boolean stillLoggingIn = awaitingFirstConnect && claims.opening() > 0;
        return !stillLoggingIn && now - turnStart >= turn(pace);
    }

    /** Computes the deal from this pool's current state, in place of the state that it last published. */
    private Deal deal(Census census, int controlPid, int want, int budget, int reserve) {
        var queue = new ArrayList<>(census.queue());
        queue.removeIf(pool -> pool.pid() == controlPid);
        int queuedFor = queued ? census.serverMillis() - place : Standing.IDLE;
        var self = new Standing(controlPid, want, claims.size(), 0, queuedFor);
        int index = -Collections.binarySearch(queue, self, Standing.QUEUE_ORDER) - 1;
        queue.add(index, self);
        int unseen = (int) claims.slots().stream()
                .filter(slot -> !census.occupied().contains(slot))
                .count();
        return Deal.of(queue, index, budget, reserve, census.occupied().size() + unseen);
    }

    /** Picks the lowest free slots, so that pools that act on different censuses still all leave the reserve free. */
    private List<Integer> freeSlots(Census census, int budget, Deal deal) {
        var free = new ArrayList<Integer>();
        int skip = deal.skip();
        for (int slot = 0; slot < budget && free.size() < deal.take(); slot++) {
            if (!census.occupied().contains(slot) && !claims.slots().contains(slot) && skip-- <= 0) {
                free.add(slot);
            }
        }
        return free;
    }

    private static List<Lock> minus(Set<Lock> these, Set<Lock> those) {
        return these.stream().filter(lock -> !those.contains(lock)).toList();
    }
}

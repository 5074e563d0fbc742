package io.fairpool.internal.fleet;

import io.fairpool.internal.fleet.LockLayout.Lock;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The slots that one pool owns, and what fills each. Not thread-safe.
 *
 * <p>A claim goes SPARE, OPENING, OPEN, CLOSED and round again. Only a {@link Census} makes it SPARE, by showing the
 * ticket held and the slot empty, so a new connection never overlaps the server process of the one before. Only a SPARE
 * claim is given up.
 *
 * <p>Connections open and close while a census is being read, and the census may miss that. So it is applied only to
 * the claims whose state has not changed since {@link #beforeCensus}.
 *
 * @param <C> a connection
 */
final class Claims<C> {
    private enum State {
        SPARE,
        OPENING,
        OPEN,
        CLOSED
    }

    static final class Claim<C> {
        final int slot;
        private State state = State.SPARE;
        private boolean unchanged = true;
        private int pid;
        private @Nullable C connection;

        private Claim(int slot) {
            this.slot = slot;
        }

        private void become(State next) {
            state = next;
            unchanged = false;
        }
    }

    /**
     * Connections that must be closed as soon as they are idle.
     *
     * @param lost those that no longer hold their slot
     * @param beyondBudget those whose slot a lowered budget has abolished
     */
    record Condemned<C>(List<C> lost, List<C> beyondBudget) {}

    private final NavigableMap<Integer, Claim<C>> bySlot = new TreeMap<>();

    /** Reserves a slot for a connect, which must end in {@link #opened} or {@link #failed}. */
    @Nullable
    Claim<C> reserve() {
        for (Claim<C> claim : bySlot.values()) {
            if (claim.state == State.SPARE) {
                claim.pid = Census.NOBODY;
                claim.become(State.OPENING);
                return claim;
            }
        }
        return null;
    }

    /** Notes the process that locked the slot. The slot is in use until it exits, even if the connect fails. */
    void locked(Claim<C> claim, int pid) {
        claim.pid = pid;
    }

    void opened(Claim<C> claim, C connection) {
        claim.connection = connection;
        claim.become(State.OPEN);
    }

    void failed(Claim<C> claim) {
        claim.become(State.CLOSED);
    }

    void noteClosed(Predicate<C> isClosed) {
        for (Claim<C> claim : bySlot.values()) {
            if (claim.connection != null && isClosed.test(claim.connection)) {
                claim.connection = null;
                claim.become(State.CLOSED);
            }
        }
    }

    void beforeCensus(Predicate<C> isClosed) {
        noteClosed(isClosed);
        bySlot.values().forEach(claim -> claim.unchanged = true);
    }

    /** Brings the claims into line with the server, which has the last word on who holds what. */
    Condemned<C> reconcile(Census census, Set<Lock> ownLocks, int budget) {
        for (Lock lock : ownLocks) {
            if (lock.kind() == LockLayout.TICKET) {
                bySlot.computeIfAbsent(lock.value(), Claim::new);
            }
        }
        var condemned = new Condemned<C>(new ArrayList<>(), new ArrayList<>());
        for (var claims = bySlot.values().iterator(); claims.hasNext(); ) {
            Claim<C> claim = claims.next();
            boolean ticketed = ownLocks.contains(LockLayout.ticket(claim.slot));
            if (claim.unchanged && !survives(claim, ticketed, census.holderOf(claim.slot), budget, condemned)) {
                claims.remove();
            }
        }
        return condemned;
    }

    private boolean survives(Claim<C> claim, boolean ticketed, int holder, int budget, Condemned<C> condemned) {
        boolean holdsSlot = holder != Census.NOBODY && holder == claim.pid;
        if (claim.connection != null) {
            if (!holdsSlot || claim.slot >= budget) {
                (holdsSlot ? condemned.beyondBudget() : condemned.lost()).add(claim.connection);
            }
            // With neither the slot's lock nor its ticket, the connection is dead or on another server.
            return holdsSlot || ticketed;
        }
        if (claim.state == State.OPENING || holdsSlot) {
            return true;
        }
        claim.state = State.SPARE;
        return ticketed && holder == Census.NOBODY && claim.slot < budget;
    }

    /** Gives up spare claims until at most {@code count} are left, or none is spare. */
    void shrinkTo(int count) {
        var claims = bySlot.descendingMap().values().iterator();
        while (bySlot.size() > count && claims.hasNext()) {
            if (claims.next().state == State.SPARE) {
                claims.remove();
            }
        }
    }

    Set<Integer> slots() {
        return bySlot.keySet();
    }

    int size() {
        return bySlot.size();
    }

    /** Claims for which the server has, or may have, a process. */
    int inUse() {
        return size() - count(State.SPARE);
    }

    int opening() {
        return count(State.OPENING);
    }

    int open() {
        return count(State.OPEN);
    }

    private int count(State state) {
        return (int)
                bySlot.values().stream().filter(claim -> claim.state == state).count();
    }
}

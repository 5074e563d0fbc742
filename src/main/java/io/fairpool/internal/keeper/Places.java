package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.keeper.Share.Health;
import io.fairpool.internal.runtime.Pass;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Shares {@code maxSize} between the pools of several logins. Moving a place costs a login, so serving them in arrival
 * order would collapse under load. Instead:
 *
 * <ul>
 *   <li>A returned connection serves its own login's waiters first.
 *   <li>A login with no connection comes first. One that has some takes another's place only once a caller has waited
 *       for longer than a login takes, and an idle one only if that has been unused for as long as its own login took.
 *   <li>The longest idle connection goes first. A busy login gives one up at once if it has more than an even share, and
 *       otherwise to a caller who has waited for several logins' time, once the connection has served for as long.
 *   <li>Logins that fail at once may take a quarter of the places from others, and so may those that hang. Where hung
 *       calls hold more than half, and nothing is idle, they are abandoned.
 * </ul>
 *
 * <p>Invariant: a place is granted only while the places that are taken or granted are fewer than the cap. It runs on the
 * scheduler's thread, as all keepers do, so those counts cannot change under it. Like them it keeps no plan.
 *
 * <p>Its one race is with borrowers. It cannot know which loan will end first, so it bars as WANTED all that would do, and
 * then looks whether one is free. A borrower frees its seat and then looks for a bar. So one of them sees the other.
 */
public final class Places {
    private static final long MIN_PATIENCE = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int LOGINS_OF_PATIENCE = 4;

    /** Claims ripen with time, and no event tells when a busy login's queue empties. */
    private static final long LOOK_AGAIN = TimeUnit.MILLISECONDS.toNanos(10);

    /** The host opens spare connections only when no place has had to move for this long. */
    private static final long CALM = TimeUnit.SECONDS.toNanos(10);

    private final Runnable wake;
    private final Queue<Share> members = new ConcurrentLinkedQueue<>();
    private long movedAt;

    /** From the strongest claim to the weakest. */
    private enum Need {
        NO_CONNECTION,
        LONG_QUEUE,
        /** It gets a place only if one is free. */
        SLIGHT
    }

    private record Claim(Share share, Need need, int has, long waited) {}

    private record Held(Share share, Entry entry, long lentAt) {}

    /** The runnable has {@link #deal} called soon. */
    public Places(Runnable wake, long now) {
        this.wake = wake;
        movedAt = now - CALM;
    }

    /** From any thread: the host first, and a guest before its keeper starts. False if the pool's start has failed. */
    public boolean add(Share share, boolean host, IntSupplier heldBack) {
        return share.join(host, heldBack, wake) && members.add(share);
    }

    public void deal(Pass pass, int cap) {
        members.removeIf(Share::hasEnded);
        new Round(pass, cap).play();
    }

    private final class Round {
        final Pass pass;
        final int cap;
        final List<Claim> claims = new ArrayList<>();

        /** Longest unused first. */
        final List<Held> connections = new ArrayList<>();

        // Places: unused, about to be, and held by calls that hang. A smaller cap can make the first negative.
        int free;
        int leaving;
        int hung;

        /** The logins that have both a connection and waiters. */
        int busy;

        /** The connects that have a place, by the health of their logins. */
        final Map<Health, Integer> opening = new EnumMap<>(Health.class);

        @Nullable
        Share wantsSpare;

        Round(Pass pass, int cap) {
            this.pass = pass;
            this.cap = cap;
            free = cap;
            members.forEach(this::count);
            connections.sort((one, other) -> Long.signum(one.lentAt - other.lentAt));
            claims.sort(Comparator.<Claim, Boolean>comparing(claim -> isRationed(claim.share))
                    .thenComparing(Claim::need)
                    .thenComparingInt(Claim::has)
                    .thenComparingLong(claim -> -claim.waited));
        }

        private void count(Share share) {
            share.survey(pass.now);
            free -= share.taken() + share.granted();
            leaving += share.leaving;
            hung += share.hung();
            opening.merge(share.health(), share.opening(), Integer::sum);
            busy += share.staying > 0 && share.isBusy() ? 1 : 0;
            share.entries.staying().forEach(entry -> connections.add(new Held(share, entry, entry.seat.lentAt())));
            if (share.asks() && share.entries.bag.waiting() > 0) {
                long waited = share.entries.bag.urgency(pass.now).oldestWait();
                // A login that has just lost its place goes to the back, or it would win that place again.
                waited = share.staying == 0 ? Math.min(waited, share.timeWithoutConnection(pass.now)) : waited;
                claims.add(new Claim(share, needOf(share, waited), share.has(), waited));
            } else if (share.asks() && share.isHost() && share.connector.hasConnected()) {
                wantsSpare = share;
            }
        }

        private boolean isRationed(Share share) {
            Health health = share.health();
            return health != Health.GOOD && opening.getOrDefault(health, 0) >= Math.max(1, cap / 4);
        }

        private Need needOf(Share share, long waited) {
            if (share.has() == 0) {
                return Need.NO_CONNECTION;
            }
            // Only the wait since its newest connection opened counts, and it at most doubles its connections at a
            // time.
            boolean outlastsLogin = Math.min(waited, pass.now - share.newestAt) >= share.connector.usual();
            return outlastsLogin && share.opening() < share.staying ? Need.LONG_QUEUE : Need.SLIGHT;
        }

        void play() {
            Predicate<Held> wanted = serve();
            for (Held held : connections) {
                Entry entry = held.entry;
                if (wanted.test(held)) {
                    entry.seat.bar(Entry.WANTED);
                    if (entry.seat.isFree()) {
                        wake.run();
                    }
                } else if (entry.seat.isBarred(Entry.WANTED)) {
                    entry.seat.lift(Entry.WANTED);
                    held.share.entries.bag.serveWaiters();
                }
            }
            if (!claims.isEmpty()) {
                pass.againIn(LOOK_AGAIN);
            } else if (wantsSpare != null && free > 0 && pass.reached(movedAt + CALM)) {
                wantsSpare.grant();
            }
        }

        /** Returns the connections that would do for the strongest claim that is left unserved. */
        private Predicate<Held> serve() {
            for (; free + leaving < 0; leaving++) {
                if (!closeFree(held -> true)) {
                    return held -> true;
                }
            }
            for (Claim claim : claims) {
                Share share = claim.share;
                if (isRationed(share) && (free <= 0 || share.opening() > 0)) {
                    continue;
                }
                opening.merge(share.health(), 1, Integer::sum);
                if (free > 0) {
                    free--;
                    share.grant();
                } else if (free + leaving > 0) {
                    leaving--; // It gets the place of a connection that is being closed.
                } else if (claim.need != Need.SLIGHT && !makeRoom(claim)) {
                    return held -> mayTake(claim, held);
                }
            }
            return held -> false;
        }

        private boolean makeRoom(Claim claim) {
            return closeFree(held -> isIdleFor(claim, held))
                    || (2 * hung > cap && claim.share.health() != Health.SILENT && abandonHungCall())
                    || closeFree(held -> mayTake(claim, held));
        }

        /** Whether a free connection is one that its login can spare. */
        private boolean isIdleFor(Claim claim, Held held) {
            Share owner = held.share;
            // Between logins that are all in use, every pause would otherwise move a place.
            boolean onlyPauses = claim.has > 0 && pass.now - held.lentAt < owner.connector.usual();
            if (owner == claim.share || onlyPauses) {
                return false;
            }
            // Callers whom their tenant's maximum holds back have no use for it. A barred one is left to mayTake.
            return !owner.isBusy() || (owner.entries.bag.waiting() == 0 && !held.entry.seat.isBarred(Entry.WANTED));
        }

        /** Whether the claim may have a connection that is in use, once that is free. */
        private boolean mayTake(Claim claim, Held held) {
            Share owner = held.share;
            if (owner == claim.share) {
                return false;
            }
            boolean hasNone = claim.has == 0;
            boolean evensOut = owner.staying >= claim.has + 2;
            boolean overEvenShare = owner.staying * (busy + (hasNone ? 1 : 0)) > cap;
            if ((hasNone && !owner.isBusy()) || (evensOut && overEvenShare)) {
                return true;
            }
            long patience = Math.max(MIN_PATIENCE, LOGINS_OF_PATIENCE * owner.connector.usual());
            long age = pass.now - held.entry.origin.openedAt();
            return (hasNone || evensOut) && Math.min(claim.waited, age) >= patience;
        }

        private boolean closeFree(Predicate<Held> condition) {
            for (int i = 0; i < connections.size(); i++) {
                Held held = connections.get(i);
                if (held.entry.seat.isFree() && condition.test(held) && held.entry.discardIfFree(CloseReason.SURPLUS)) {
                    connections.remove(i);
                    held.share.staying--;
                    held.share.wake();
                    movedAt = pass.now;
                    return true;
                }
            }
            return false;
        }

        private boolean abandonHungCall() {
            for (Share share : members) {
                if (share.abandonSlowCall(pass)) {
                    hung--;
                    share.wake();
                    return true;
                }
            }
            return false;
        }
    }
}

package io.fairpool.internal.pool;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.keeper.Entries;
import io.fairpool.internal.keeper.Entry;
import io.fairpool.internal.keeper.Keeper;
import io.fairpool.internal.keeper.Share;
import io.fairpool.internal.keeper.Status;
import io.fairpool.internal.keeper.StatusBoard;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.settings.LiveSettings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the facts for snapshots and timeouts, from any thread. Snapshots take no lock.
 *
 * <p>Callers who give up together share one finding. That keeps a storm of timeouts cheap, and lets the second thread
 * of a deadlock learn of it although the first has just broken it.
 */
final class Inspector {
    private static final long SHARED_FOR = TimeUnit.MILLISECONDS.toNanos(100);

    private final String poolName;
    private final Entries entries;
    private final Clock clock;
    private final StatusBoard board;
    private final Lifecycle lifecycle;
    private final AtomicInteger starters;
    private final Supplier<LiveSettings> live;
    private final Surroundings around;
    private final LoanReader loans;
    private final Turns turns;
    private final Share share;

    /** Gives the state of all logins, once there are several. */
    volatile @Nullable Supplier<Snapshot> whole;

    private final Lock finder = new ReentrantLock();
    private volatile @Nullable Finding latest;

    Inspector(
            String poolName,
            Entries entries,
            Clock clock,
            Keeper keeper,
            Turns turns,
            Lifecycle lifecycle,
            AtomicInteger starters,
            Supplier<LiveSettings> live,
            Surroundings around) {
        this.poolName = poolName;
        this.entries = entries;
        this.clock = clock;
        this.board = keeper.board();
        this.share = keeper.share();
        this.turns = turns;
        this.lifecycle = lifecycle;
        this.starters = starters;
        this.live = live;
        this.around = around;
        loans = new LoanReader(entries, clock);
    }

    Snapshot snapshot() {
        return around.complete().apply(ownSnapshot());
    }

    Snapshot ownSnapshot() {
        return snapshot(board.current(), false);
    }

    /** The limit, with any resize or suspension that the keeper has yet to see. */
    int limit(Status status) {
        int maxSize = lifecycle.outOfService() != null ? 0 : live.get().maxSize();
        return status.limitedByPolicy() ? Math.min(maxSize, status.limit().value()) : maxSize;
    }

    private Snapshot snapshot(Status status, boolean withStacks) {
        LiveSettings settings = live.get();
        int idle = 0;
        int active = 0;
        for (Seat<Entry> seat : entries.bag.seats()) {
            if (seat.isOnLoan()) {
                active++;
            } else if (!seat.item().isRetiring()) {
                idle++;
            }
        }
        return new Snapshot(
                poolName,
                idle,
                active,
                around.handles().applyAsInt(active),
                entries.bag.waiting() + turns.heldBack() + starters.get(),
                status.connects().inProgress(),
                settings.minSize(),
                settings.maxSize(),
                Math.min(limit(status), status.limit().value()),
                lifecycle.isSuspended(),
                loans.read(withStacks),
                status.connects().failure(),
                status.limit().changes(),
                status.limit().advisedSize(),
                status.limit().fleet(),
                List.of(),
                Map.of(),
                turns.isUsed() ? TenantLoad.byName(turns.loads().stream()) : List.of());
    }

    Finding explainTimeout(long waitingSince) {
        return find(waitingSince, false);
    }

    Finding explainRefusal(long now) {
        return find(now - SHARED_FOR, true);
    }

    Optional<Finding> explainIfUnavailable() {
        Status status = board.current();
        boolean idle = entries.idle() > 0
                && entries.bag.onLoan() < limit(status)
                && !status.checks().hanging();
        boolean mayOpen = entries.bag.size() < limit(status)
                && !status.connects().failing()
                && !status.connects().hanging()
                && !status.checks().hanging();
        Supplier<Snapshot> all = whole;
        boolean full = all != null && all.get().active() >= limit(status);
        if (!lifecycle.isSuspended() && !full && (idle || mayOpen)) {
            return Optional.empty();
        }
        long now = clock.nanos();
        return Optional.of(
                withTenants(Diagnosis.of(snapshot(status, true), status, now - SHARED_FOR, now, false), full));
    }

    private Finding withTenants(Finding own, boolean lacksPlace) {
        Supplier<Snapshot> all = whole;
        if (all != null) {
            return TenantFindings.amongAll(own, all.get(), lacksPlace);
        }
        Finding found = own.completed(around.complete());
        return turns.isUsed() ? TenantFindings.amongAll(found, found.snapshot(), false) : found;
    }

    private Finding find(long since, boolean refused) {
        Finding shared = shared(since, refused);
        if (shared != null) {
            return shared;
        }
        finder.lock();
        try {
            shared = shared(since, refused);
            return shared != null ? shared : findAfresh(since, refused);
        } finally {
            finder.unlock();
        }
    }

    private @Nullable Finding shared(long since, boolean refused) {
        Finding last = latest;
        boolean holds = last != null
                && clock.nanos() - last.at() < SHARED_FOR
                && last.at() - since > 0
                && refused == (last.reason() == AcquireTimeoutException.Reason.TOO_MANY_WAITERS);
        return holds ? last : null;
    }

    private Finding findAfresh(long since, boolean refused) {
        long now = clock.nanos();
        Status status = board.current();
        Finding finding = withTenants(Diagnosis.of(snapshot(status, true), status, since, now, refused), share.asks());
        latest = finding;
        if (finding.needsBorrowSites()) {
            entries.tracing.leakSuspected(now);
        }
        return finding;
    }
}

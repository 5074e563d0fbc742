package io.fairpool.internal.keeper;

import io.fairpool.api.FleetSnapshot;
import io.fairpool.api.LimitChange;
import io.fairpool.internal.bag.ConcurrentBag;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.settings.LiveSettings;
import java.io.Serializable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** The pool's one limit: {@code maxSize}, or less if a policy or a suspension says so. */
final class Limit {
    private static final int CHANGES_KEPT = 16;

    /** Counting nested borrows takes a pass over the queue, which can be long. */
    private static final long NESTED_COUNT_INTERVAL = TimeUnit.MILLISECONDS.toNanos(25);

    private final Entries entries;
    private final List<LimitPolicy> policies;
    private final Clock clock;
    private final Consumer<LimitChange> onChange;

    // Shared with callers.
    private final AtomicInteger refused = new AtomicInteger();

    /** False while refusals keep coming, so that a storm of them does not keep the keeper awake. */
    private volatile boolean heedsRefusals;

    /** The shortest timeout that the policies have seen in the queue; 0 if there are no policies. */
    private volatile long shortestTimeout;

    private Status.Limiting state;
    private int keep;
    private boolean awaitsQueue;
    private int nested;
    private long nestedCountedAt;

    private record Change(int from, int to, Reason reason, Instant time) implements LimitChange, Serializable {}

    /**
     * What the rest of the keeper contributes to a {@link Demand}.
     *
     * @param starting the start depends on a connect, which is demand even if no borrower waits
     */
    record Conditions(boolean inService, boolean starting, boolean connectsFail, long loansOfRemoved) {}

    Limit(Entries entries, List<LimitPolicy> policies, Clock clock, Consumer<LimitChange> onChange, int maxSize) {
        this.entries = entries;
        this.policies = policies;
        this.clock = clock;
        this.onChange = onChange;
        state = new Status.Limiting(maxSize, LimitChange.Reason.OPERATOR, List.of(), 0, null);
        keep = maxSize;
    }

    int value() {
        return state.value();
    }

    /** How many connections may stay open: the limit, or more while a policy expects to raise it again. */
    int keep() {
        return keep;
    }

    Status.Limiting status() {
        return state;
    }

    /** Whether a policy wants to hear when a queue forms. */
    boolean awaitsQueue() {
        return awaitsQueue;
    }

    /** From any thread: whether the policies must hear at once of a new waiter with that timeout. */
    boolean isShorterThanAnySeen(long timeout) {
        return timeout < shortestTimeout;
    }

    /** From any thread: a caller was not allowed to queue. Returns whether the keeper should be woken. */
    boolean noteRefusal() {
        refused.incrementAndGet();
        return heedsRefusals;
    }

    void update(Pass pass, LiveSettings settings, Conditions conditions) {
        int next = conditions.inService() ? settings.maxSize() : 0;
        int nextKeep = next;
        int advised = 0;
        FleetSnapshot fleet = null;
        LimitChange.Reason why = LimitChange.Reason.OPERATOR;
        if (!policies.isEmpty()) {
            Demand demand = demand(pass, settings, conditions);
            awaitsQueue = demand.waiting() == 0;
            for (LimitPolicy policy : policies) {
                LimitPolicy.Allowance allowance = policy.allow(demand);
                pass.againIn(allowance.askAgainIn());
                nextKeep = Math.min(nextKeep, allowance.keep());
                advised = policy.advisedSize().orElse(advised);
                fleet = policy.fleet().orElse(fleet);
                if (allowance.limit() < next || (allowance.limit() == next && next > value())) {
                    next = allowance.limit();
                    why = allowance.reason();
                }
            }
        }
        LimitChange change = next == value() ? null : new Change(value(), next, why, Instant.now());
        state = new Status.Limiting(next, why, change == null ? state.changes() : changesWith(change), advised, fleet);
        keep = nextKeep;
        if (change != null) {
            onChange.accept(change);
        }
    }

    private List<LimitChange> changesWith(LimitChange latest) {
        List<LimitChange> changes = new ArrayList<>(state.changes());
        changes.add(latest);
        return List.copyOf(changes.subList(Math.max(0, changes.size() - CHANGES_KEPT), changes.size()));
    }

    private Demand demand(Pass pass, LiveSettings settings, Conditions conditions) {
        ConcurrentBag<Entry> bag = entries.bag;
        long completed = conditions.loansOfRemoved();
        int inDriver = 0;
        for (Seat<Entry> seat : bag.seats()) {
            completed += seat.completedLoans();
            inDriver += seat.isOnLoan() && seat.item().isInCall() ? 1 : 0;
        }
        // A fresh reading, to match the count: after a pause, the pass's time would overstate the rate of loans.
        long now = clock.nanos();
        int waiting = bag.waiting();
        if (waiting == 0) {
            nested = 0;
            nestedCountedAt = pass.now - NESTED_COUNT_INTERVAL;
        } else if (pass.now - nestedCountedAt >= NESTED_COUNT_INTERVAL) {
            nestedCountedAt = pass.now;
            nested = (int)
                    entries.holdings().stream().filter(Holding::holderWaits).count();
        }
        shortestTimeout = Clock.FOREVER; // From before the queue is read, so that no new waiter is missed.
        ConcurrentBag.Urgency urgency = bag.urgency(now);
        shortestTimeout = urgency.shortestTimeout();
        heedsRefusals = true; // From before they are counted, so that none is missed.
        int refusals = refused.getAndSet(0);
        heedsRefusals = refusals == 0;
        return new Demand(
                now,
                settings.minSize(),
                settings.maxSize(),
                value(),
                bag.size(),
                bag.onLoan(),
                inDriver,
                Math.max(waiting, conditions.starting() && conditions.inService() ? 1 : 0),
                refusals,
                nested,
                completed,
                urgency.oldestWait(),
                urgency.mostSpent(),
                waiting == 0 ? settings.acquireTimeout() : urgency.shortestTimeout(),
                conditions.connectsFail());
    }
}

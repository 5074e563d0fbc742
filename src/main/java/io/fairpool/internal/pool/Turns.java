package io.fairpool.internal.pool;

import io.fairpool.api.Tenant;
import io.fairpool.internal.bag.Waiter;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes one pool's tenants take turns. Each has a <i>line</i> before the bag's queue, which lets its callers through in
 * arrival order: while the tenant is below its maximum, and only a few at a time. So the bag's queue stays about as short
 * as the pool is large, and a quiet tenant never stands behind a busy one's backlog.
 *
 * <pre>
 *   NEW -> INSIDE -> LENT -> ENDED               a connection was free
 *   NEW or INSIDE -> [HELD ->] QUEUED -> LENT    the caller waited, in the line and then in the bag's queue
 * </pre>
 *
 * <p>A turn can end in any state. A line exists only while it has turns, so a tenant that has gone leaves nothing.
 *
 * <p>The monitor guards all. Whoever makes room puts the next waiter into the bag's queue, under the monitor, so a waiter
 * that leaves is wholly in one place or the other. Nothing under the monitor blocks: the scheduler takes it too.
 */
public final class Turns {
    /** The name of the line for callers without a tenant, which no tenant can have. */
    private static final String PLAIN = "";

    private static final int MIN_QUEUED = 2;

    private final IntSupplier limit;
    private final IntSupplier maxSize;
    private final IntSupplier tenantMaxSize;
    private final Runnable onEmpty;
    private final Map<String, Line> lines = new HashMap<>();

    private volatile boolean used;
    private volatile int heldBack;
    private boolean closed;
    private boolean forgotten;

    private enum State {
        NEW,
        INSIDE,
        HELD,
        QUEUED,
        LENT,
        ENDED
    }

    /** What a caller who has to wait does next. */
    enum Way {
        JOIN_QUEUE,
        WAIT_IN_LINE,
        REFUSED
    }

    private static final class Line {
        final String name;
        final Set<Turn> held = new LinkedHashSet<>(2);
        int turns;
        int queued;
        int lent;

        /** The turns that count against the tenant's maximum: those that are INSIDE, QUEUED or LENT. */
        int admitted;

        Line(String name) {
            this.name = name;
        }
    }

    /**
     * Makes it empty.
     *
     * @param limit gives the most loans that the pool allows
     * @param onEmpty is told, under the monitor, when the last turn ends
     */
    public Turns(IntSupplier limit, IntSupplier maxSize, IntSupplier tenantMaxSize, Runnable onEmpty) {
        this.limit = limit;
        this.maxSize = maxSize;
        this.tenantMaxSize = tenantMaxSize;
        this.onEmpty = onEmpty;
    }

    /** Begins a turn, which the caller must see ended. Returns null if the pool has been forgotten. */
    public synchronized @Nullable Turn begin(Tenant tenant) {
        return forgotten ? null : begin(tenant.name(), tenant.maxSize().orElse(0));
    }

    /** The same for the wait of a caller without a tenant; null as long as no tenant has come. */
    @Nullable
    Turn beginPlain() {
        return used ? begin(PLAIN, Integer.MAX_VALUE) : null;
    }

    private synchronized Turn begin(String name, int ownMax) {
        used = true;
        Turn turn = new Turn(lines.computeIfAbsent(name, Line::new), ownMax);
        turn.line.turns++;
        return turn;
    }

    boolean isUsed() {
        return used;
    }

    /** The callers who wait in a line. */
    public int heldBack() {
        return heldBack;
    }

    /** If all turns have ended, refuses any more and returns true. A pool that has had none yet is kept for its first. */
    public synchronized boolean forgetIfUnused() {
        forgotten |= used && lines.isEmpty();
        return forgotten;
    }

    /** Lets everyone through to the bag, which is closed and sends them away. */
    synchronized void close() {
        closed = true;
        review();
    }

    /** For a changed maximum. */
    synchronized void review() {
        lines.values().forEach(this::advance);
    }

    private void advance(Line line) {
        while (!line.held.isEmpty()) {
            Turn next = line.held.iterator().next();
            if (!next.mayQueue()) {
                return;
            }
            next.moveTo(State.QUEUED);
            next.join.run();
        }
    }

    synchronized List<TenantLoad> loads() {
        return lines.values().stream()
                .filter(line -> !line.name.equals(PLAIN))
                .map(line -> new TenantLoad(line.name, line.lent, 0, line.queued + line.held.size()))
                .toList();
    }

    /** One request of a tenant, from its arrival to the end of its loan. */
    public final class Turn implements Waiter.Door {
        private final Line line;
        private final int ownMax;
        private State state = State.NEW;
        private Runnable join = () -> {};

        private Turn(Line line, int ownMax) {
            this.line = line;
            this.ownMax = ownMax;
        }

        String name() {
            return line.name;
        }

        int max() {
            return ownMax != 0 ? ownMax : tenantMaxSize.getAsInt();
        }

        /** A maximum of {@code maxSize} or more is left to the bag, so that a timeout is explained as that of a full pool. */
        private boolean isAtMax() {
            return line.admitted >= max() && max() < maxSize.getAsInt();
        }

        private boolean mayQueue() {
            return closed || (!isAtMax() && line.queued < Math.max(MIN_QUEUED, limit.getAsInt() / lines.size()));
        }

        /** Whether the caller may take a free connection. */
        boolean tryEnter() {
            synchronized (Turns.this) {
                boolean enters = line.held.isEmpty() && !isAtMax();
                moveTo(enters ? State.INSIDE : State.NEW);
                return enters;
            }
        }

        /**
         * For a caller who has to wait.
         *
         * @param join puts the waiter into the bag's queue, if it has first to wait in the line
         * @param maxWaiters how many may wait in the lines
         * @param unused how many more may, unless the tenant is at its maximum, because the pool could serve them
         */
        Way await(Waiter<?> waiter, Runnable join, int maxWaiters, int unused) {
            synchronized (Turns.this) {
                boolean first = state == State.INSIDE || line.held.isEmpty();
                moveTo(State.NEW);
                if (first && mayQueue()) {
                    moveTo(State.QUEUED);
                    return Way.JOIN_QUEUE;
                }
                if (heldBack - (isAtMax() ? 0L : unused) >= maxWaiters) {
                    return Way.REFUSED;
                }
                this.join = join;
                waiter.waitBehind(this);
                moveTo(State.HELD);
                return Way.WAIT_IN_LINE;
            }
        }

        /** Whether it is the tenant's own loans that keep it out. */
        boolean isAtOwnLimit() {
            synchronized (Turns.this) {
                return state != State.QUEUED && isAtMax() && line.lent >= max();
            }
        }

        @Override
        public boolean leaveBeforeQueue() {
            synchronized (Turns.this) {
                boolean held = state == State.HELD;
                if (held) {
                    moveTo(State.NEW);
                    advance(line);
                }
                return held;
            }
        }

        void lent() {
            synchronized (Turns.this) {
                if (state != State.ENDED) {
                    moveTo(State.LENT);
                    advance(line);
                }
            }
        }

        void endUnlessLent() {
            synchronized (Turns.this) {
                if (state != State.LENT) {
                    end();
                }
            }
        }

        /** Any thread may call it, any number of times. */
        public void end() {
            synchronized (Turns.this) {
                if (state == State.ENDED) {
                    return;
                }
                moveTo(State.ENDED);
                if (--line.turns > 0) {
                    advance(line);
                } else if (lines.remove(line.name, line) && lines.isEmpty()) {
                    onEmpty.run();
                }
            }
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // Written under the monitor.
        private void moveTo(State next) {
            if (next == State.HELD && line.held.add(this)) {
                heldBack++;
            } else if (state == State.HELD && line.held.remove(this)) {
                heldBack--;
            }
            count(-1);
            state = next;
            count(1);
        }

        private void count(int change) {
            line.admitted += state == State.INSIDE || state == State.QUEUED || state == State.LENT ? change : 0;
            line.queued += state == State.QUEUED ? change : 0;
            line.lent += state == State.LENT ? change : 0;
        }
    }
}

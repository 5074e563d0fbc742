package io.fairpool.internal.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fairpool.internal.fleet.Census.Row;
import io.fairpool.internal.fleet.Claims.Claim;
import io.fairpool.internal.fleet.LockLayout.Lock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/**
 * Real {@link Planner}s around a model of a server's lock table and of a pool. Time is in milliseconds and moves in
 * frames. The pools that are due in a frame all act on one census, taken before that frame's connects and closes, so
 * they race each other more than real ones do.
 */
final class SimulatedFleet {
    final List<Pool> pools = new ArrayList<>();
    final Random random;
    long now;

    /** Starts just short of wrapping. */
    int serverClock = Integer.MAX_VALUE - 3_000;

    int connects;
    int censuses;
    int peakBackends;
    int largestCensus;

    private final int frame;
    private final Set<Row> rows = new LinkedHashSet<>();
    private final Map<Lock, Integer> exclusive = new HashMap<>();
    private final List<Backend> backends = new ArrayList<>();
    private final Set<Integer> pids = new HashSet<>();

    SimulatedFleet(long seed, int frame) {
        this.random = new Random(seed);
        this.frame = frame;
    }

    Pool add(int budget, int need) {
        var pool = new Pool(budget, need);
        pools.add(pool);
        return pool;
    }

    int backends() {
        return backends.size();
    }

    List<Integer> sizes() {
        return pools.stream().map(Pool::size).toList();
    }

    void run(long millis) {
        for (long end = now + millis; now < end; now += frame, serverClock += frame) {
            var due = new ArrayList<>(pools);
            due.removeIf(pool -> pool.frozen || pool.nextCensus > now);
            Collections.shuffle(due, random);
            due.forEach(Pool::prepare);
            Census census = due.isEmpty() ? null : new Census(serverClock, rows);
            largestCensus = Math.max(largestCensus, rows.size());

            backends.removeIf(this::exits);
            pools.stream().filter(pool -> !pool.frozen).forEach(Pool::work);
            peakBackends = Math.max(peakBackends, backends.size());
            due.forEach(pool -> pool.act(census));
        }
    }

    private boolean exits(Backend backend) {
        boolean exits = backend.closed && backend.exitsAt <= now;
        if (exits) {
            backend.dropSlotLock();
        }
        return exits;
    }

    private int newPid() {
        int pid = 1 + random.nextInt(4_000_000);
        return pids.add(pid) ? pid : newPid();
    }

    private boolean tryLock(int pid, Lock lock) {
        if (!lock.shared() && exclusive.putIfAbsent(lock, pid) != null) {
            return false;
        }
        return rows.add(new Row(pid, lock));
    }

    private void unlock(int pid, Lock lock) {
        rows.remove(new Row(pid, lock));
        exclusive.remove(lock, pid);
    }

    final class Backend {
        final int pid = newPid();
        private Claim<Backend> claim;
        private long readyAt;
        private boolean open;
        private long loanEnds;
        private boolean condemned;
        private boolean closed;
        private long exitsAt;

        /** What DISCARD ALL does. */
        void dropSlotLock() {
            unlock(pid, LockLayout.slot(claim.slot));
        }

        private void close(int lingerMillis) {
            closed = true;
            exitsAt = now + lingerMillis;
        }
    }

    final class Pool {
        final List<Backend> connections = new ArrayList<>();
        int need;
        int minSize;
        int reserve;

        int loanMillis = 10;
        int loginMillis = 20;
        int budgetInForce;
        long longestWait;
        long served;

        private final Planner<Backend> planner = new Planner<>();
        private final int budget;
        private int controlPid = Census.NOBODY;
        private int limit;
        private long nextCensus;
        private long lastServed = now;
        private boolean frozen;
        private boolean followingUp;

        private Pool(int budget, int need) {
            this.budget = budget;
            this.need = need;
            this.nextCensus = now + random.nextInt((int) NANOSECONDS.toMillis(Planner.pace(pools.size())));
        }

        int size() {
            return (int) connections.stream().filter(backend -> backend.open).count();
        }

        boolean connecting() {
            return size() < connections.size();
        }

        void loseControl(int forMillis) {
            List.copyOf(rows).stream()
                    .filter(row -> row.pid() == controlPid)
                    .forEach(row -> unlock(row.pid(), row.lock()));
            controlPid = Census.NOBODY;
            planner.claims.shrinkTo(0);
            nextCensus = now + forMillis;
        }

        /** Its control connection times out, and its pooled ones stay. */
        void freeze() {
            loseControl(0);
            frozen = true;
        }

        /** Its server processes go on with their queries for a while. */
        void kill() {
            loseControl(0);
            connections.forEach(backend -> backend.close(backend.open ? random.nextInt(500) : 0));
            pools.remove(this);
        }

        private void prepare() {
            if (controlPid == Census.NOBODY) {
                controlPid = newPid();
                tryLock(controlPid, LockLayout.member(budget));
            }
            planner.claims.beforeCensus(backend -> backend.closed);
        }

        private void act(Census census) {
            censuses++;
            var wish = new Planner.Wish(budget, reserve, Math.max(need, minSize), need > 0);
            var plan = planner.step(census, controlPid, wish, MILLISECONDS.toNanos(now));
            plan.lock().forEach(lock -> tryLock(controlPid, lock));
            plan.unlock().forEach(lock -> unlock(controlPid, lock));
            plan.condemned().lost().forEach(backend -> backend.condemned = true);
            plan.condemned().beyondBudget().forEach(backend -> backend.condemned = true);
            budgetInForce = plan.budget();
            followingUp = !followingUp && (plan.takesTickets() || plan.limit() < limit);
            limit = plan.limit();
            long pace = NANOSECONDS.toMillis(plan.pace());
            nextCensus = now + (followingUp ? frame : pace * 3 / 4 + random.nextInt((int) pace / 2));
        }

        private void work() {
            int lent = 0;
            for (Backend backend : List.copyOf(connections)) {
                if (!backend.open && backend.readyAt <= now) {
                    finishConnect(backend);
                }
                if (backend.open && backend.loanEnds > now) {
                    lent++;
                } else if (backend.open && (backend.condemned || size() > limit)) {
                    backend.close(random.nextInt(30));
                    connections.remove(backend);
                } else if (backend.open && lent < need) {
                    backend.loanEnds = now + loanMillis;
                    lent++;
                }
            }
            if (need > 0) {
                longestWait = Math.max(longestWait, now - lastServed);
            }
            if (lent > 0 || need == 0) {
                lastServed = now;
                served += lent;
            }
            while (connections.size() < Math.min(limit, Math.max(need, minSize)) && startConnect()) {
                connects++;
            }
        }

        private boolean startConnect() {
            Claim<Backend> claim = planner.claims.reserve();
            if (claim != null) {
                var backend = new Backend();
                backend.claim = claim;
                backend.readyAt = now + loginMillis;
                backends.add(backend);
                connections.add(backend);
            }
            return claim != null;
        }

        private void finishConnect(Backend backend) {
            backend.open = tryLock(backend.pid, LockLayout.slot(backend.claim.slot));
            if (backend.open) {
                planner.claims.locked(backend.claim, backend.pid);
                planner.claims.opened(backend.claim, backend);
            } else {
                planner.claims.failed(backend.claim);
                backend.close(0);
                connections.remove(backend);
            }
            planner.connectEnded(MILLISECONDS.toNanos(now));
        }
    }
}

package io.fairpool.internal.fleet;

import io.fairpool.internal.fleet.LockLayout.Lock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** One reading of a fleet's advisory locks in {@code pg_locks}, decoded. {@link LockLayout} says what they mean. */
final class Census {
    /** No process has this id. */
    static final int NOBODY = 0;

    /** A pool of any layout version, and the settings that it publishes. */
    record Advertised(Standing standing, int budget, int reserve) {}

    /** A granted lock and the server process that holds it. */
    record Row(int pid, Lock lock) {}

    private final int serverMillis;
    private final Map<Integer, Set<Lock>> controlLocks = new HashMap<>();
    private final Map<Integer, Integer> slotHolders = new HashMap<>();
    private final Set<Integer> occupied = new HashSet<>();
    private final Set<Integer> ticketed = new HashSet<>();
    private final List<Advertised> pools = new ArrayList<>();
    private final List<Standing> queue = new ArrayList<>();
    private final SortedSet<Integer> budgets = new TreeSet<>();
    private final SortedSet<Integer> otherVersions = new TreeSet<>();

    Census(int serverMillis, Iterable<Row> rows) {
        this.serverMillis = serverMillis;
        for (Row row : rows) {
            Lock lock = row.lock();
            if (lock.kind() == LockLayout.SLOT) {
                slotHolders.put(lock.value(), row.pid());
            } else {
                controlLocks.computeIfAbsent(row.pid(), pid -> new HashSet<>()).add(lock);
            }
            if (!lock.shared()) {
                occupied.add(lock.value());
            }
        }
        controlLocks.forEach(this::decode);
        queue.sort(Standing.QUEUE_ORDER);
    }

    /** A pool takes a new lock before it drops the one that it replaces, so a kind can appear twice. */
    private void decode(int pid, Set<Lock> locks) {
        var versions = new HashSet<Integer>();
        int budget = Integer.MAX_VALUE;
        int reserve = 0;
        int want = 0;
        int held = 0;
        int tiedUp = 0;
        int queuedFor = Standing.IDLE;
        for (Lock lock : locks) {
            switch (lock.kind()) {
                case LockLayout.MEMBER -> {
                    budget = Math.min(budget, LockLayout.budget(lock));
                    budgets.add(LockLayout.budget(lock));
                    versions.add(LockLayout.version(lock));
                }
                case LockLayout.TICKET -> {
                    held++;
                    ticketed.add(lock.value());
                }
                case LockLayout.DEMAND -> {
                    want = Math.max(want, LockLayout.want(lock));
                    tiedUp = Math.max(tiedUp, LockLayout.tiedUp(lock));
                }
                case LockLayout.PLACE -> queuedFor = Math.max(queuedFor, serverMillis - lock.value());
                case LockLayout.RESERVE -> reserve = Math.max(reserve, lock.value());
                default -> {} // Added by a later release.
            }
        }
        var standing = new Standing(pid, want, held, Math.min(tiedUp, held), queuedFor);
        if (!versions.isEmpty()) {
            pools.add(new Advertised(standing, budget, reserve));
        }
        if (versions.contains(LockLayout.VERSION)) {
            queue.add(standing);
        } else {
            otherVersions.addAll(versions);
        }
    }

    /** The server's clock, modulo 2^32: compare readings by subtracting them. */
    int serverMillis() {
        return serverMillis;
    }

    /** The pools that write this release's layout, in {@link Standing#QUEUE_ORDER}. */
    List<Standing> queue() {
        return queue;
    }

    /** The pools of every version. */
    List<Advertised> pools() {
        return pools;
    }

    /** The processes that fill a slot without a ticket: their pool has frozen, died or lost its control connection. */
    List<Integer> strays() {
        return slotHolders.entrySet().stream()
                .filter(slot -> !ticketed.contains(slot.getKey()))
                .map(Map.Entry::getValue)
                .toList();
    }

    /** The processes that a {@link Roster} names: every control connection, and the strays. */
    Set<Integer> processesToName() {
        var pids = new HashSet<>(strays());
        pools.forEach(pool -> pids.add(pool.standing().pid()));
        return pids;
    }

    /** The budgets that pools of any release have been given. */
    SortedSet<Integer> budgets() {
        return budgets;
    }

    /** The layout versions of the pools that do not write this release's layout. */
    SortedSet<Integer> otherVersions() {
        return otherVersions;
    }

    /** The slots that have a ticket, a connection or both. */
    Set<Integer> occupied() {
        return occupied;
    }

    /** The process whose connection fills the slot, or {@link #NOBODY}. */
    int holderOf(int slot) {
        return slotHolders.getOrDefault(slot, NOBODY);
    }

    Set<Lock> locksOf(int controlPid) {
        return controlLocks.getOrDefault(controlPid, Set.of());
    }
}

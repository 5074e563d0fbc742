package io.fairpool.internal.pool;

import io.fairpool.api.PoolSnapshot;
import io.fairpool.api.PoolSnapshot.Loan.State;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.dialect.SqlMask;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.keeper.BorrowSite;
import io.fairpool.internal.keeper.Entries;
import io.fairpool.internal.keeper.Entry;
import io.fairpool.internal.keeper.Holding;
import io.fairpool.internal.runtime.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Describes the loans in progress, from any thread. It never calls the driver. */
final class LoanReader {
    private static final int MAX_SQL_LENGTH = 300;
    private static final int MAX_RUNNING_STACKS = 16;
    private static final long STACK_INTERVAL = TimeUnit.SECONDS.toNanos(1);

    private final Entries entries;
    private final Clock clock;
    private final AtomicReference<Stacks> sampled;

    /** The stack of a thread in a call on a loan, or of the thread that borrowed it and now waits for another. */
    private record StackSample(long loan, int activity, boolean running, List<StackTraceElement> frames) {}

    private record Stacks(long at, Map<Entry, StackSample> byEntry) {}

    LoanReader(Entries entries, Clock clock) {
        this.entries = entries;
        this.clock = clock;
        sampled = new AtomicReference<>(new Stacks(clock.nanos() - STACK_INTERVAL, Map.of()));
    }

    /** Longest first. */
    List<PoolSnapshot.Loan> read(boolean withStacks) {
        List<Holding> holdings = entries.holdings();
        long now = clock.nanos();
        Map<Entry, StackSample> stacks = withStacks ? stacks(holdings, now) : Map.of();
        List<PoolSnapshot.Loan> loans = new ArrayList<>();
        for (Holding held : holdings) {
            loans.add(describe(held, stacks.get(held.entry()), holdings, now));
        }
        return List.copyOf(loans);
    }

    private LoanReport describe(Holding held, @Nullable StackSample sample, List<Holding> all, long now) {
        Entry entry = held.entry();
        Seat.Loan loan = held.loan();
        int activity = entry.activity();
        String sql = entry.session.sql();
        boolean busy = entry.isInCall() || entry.seat.loanBeingReturned() == loan.id();
        State idle = entry.session.inTransaction() ? State.IDLE_IN_TRANSACTION : State.IDLE;
        List<StackTraceElement> site = borrowSite(held);
        List<StackTraceElement> stack = List.of();
        boolean nested = false;
        if (sample != null && sample.loan() == loan.id() && sample.activity() == activity) {
            if (sample.running()) {
                stack = sample.frames();
            } else if (held.holderWaits()
                    && Frames.isStillInside(site, sample.frames())
                    && !isBorrowedAgain(held, all)) {
                stack = sample.frames();
                nested = true;
            }
        }
        return new LoanReport(
                entry.marks.idOf(loan.id()),
                entry.marks.isLongLived(loan.id()),
                loan.holder().getName(),
                Duration.ofNanos(now - loan.since()),
                held.holderWaits(),
                nested,
                stack,
                site,
                sql == null ? null : SqlMask.mask(sql, entry.session.dialect().flavour(), MAX_SQL_LENGTH),
                busy ? State.RUNNING : idle,
                Duration.ofNanos(Math.max(0, now - entries.stateSince(entry, loan, activity))),
                entry.session.serverProcessId());
    }

    private static List<StackTraceElement> borrowSite(Holding held) {
        BorrowSite site = held.entry().borrowSiteOf(held.loan().id());
        return site == null ? List.of() : site.frames();
    }

    /** Whether its thread has another loan from the same line, so that one of them is from an earlier request. */
    private static boolean isBorrowedAgain(Holding held, List<Holding> all) {
        return all.stream()
                .anyMatch(other -> !other.entry().equals(held.entry())
                        && other.loan().holder().equals(held.loan().holder())
                        && borrowSite(other).equals(borrowSite(held)));
    }

    /** Reading another thread's stack stops it, or the whole JVM, so this happens once a second at most. */
    private Map<Entry, StackSample> stacks(List<Holding> longestFirst, long now) {
        Stacks last = sampled.get();
        if (longestFirst.isEmpty()
                || now - last.at() < STACK_INTERVAL
                || !sampled.compareAndSet(last, new Stacks(now, last.byEntry()))) {
            return last.byEntry();
        }
        boolean allWait = longestFirst.stream().allMatch(Holding::holderWaits);
        Map<Entry, StackSample> fresh = new HashMap<>();
        for (Holding held : longestFirst) {
            Entry entry = held.entry();
            int activity = entry.activity();
            boolean running = entry.isInCall();
            Loan user = entry.user;
            Thread thread =
                    running && user != null ? user.caller() : held.loan().holder();
            if (thread != null && (running ? fresh.size() < MAX_RUNNING_STACKS : allWait)) {
                List<StackTraceElement> frames = List.of(thread.getStackTrace());
                // The thread may have left the call, or the loan, before its stack was read.
                if (entry.activity() == activity
                        && entry.seat.isInProgress(held.loan().id())
                        && (!running || Frames.isInCallOnLoan(frames))) {
                    fresh.put(entry, new StackSample(held.loan().id(), activity, running, frames));
                }
            }
        }
        sampled.set(new Stacks(now, fresh));
        return fresh;
    }
}

package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.runtime.DriverCall;
import io.fairpool.internal.runtime.DriverCalls;
import io.fairpool.internal.runtime.Events;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Spans;
import io.fairpool.internal.runtime.Throttle;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.settings.LiveSettings;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Looks at the loans ten times a second while there are any, so that borrowers need set no timer and read no clock.
 * It notes what each loan is doing, and finds loans that last too long and returns that hang.
 */
final class LoanWatch {
    private static final long LOOK_INTERVAL = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long polling continues after the last loan began, so that frequent borrowers need not wake the keeper. */
    private static final long LINGER = TimeUnit.SECONDS.toNanos(1);

    /** A loan idle for this long may have leaked, so borrow sites are recorded from then on. */
    private static final long SUSPICIOUS_IDLENESS = TimeUnit.SECONDS.toNanos(10);

    /**
     * A loan counts as proof of a working connection until it has been idle for this many times the usual length of a
     * check. That caps the share of time spent on checks.
     */
    private static final int CHECKS_WORTH_OF_SILENCE = 20;

    private final Entries entries;
    private final Log log;
    private final Events events;
    private final DriverCalls<Return> returns;
    private final Map<Entry, Seat.Loan> suspectedLeaks = new HashMap<>();
    private final Throttle hungReturnLog = new Throttle();

    LoanWatch(Entries entries, Workers workers, Log log, Events events) {
        this.entries = entries;
        this.log = log;
        this.events = events;
        returns = new DriverCalls<>(workers, new DriverCalls.Cap(0), () -> {});
    }

    /** The clean-up after a loan, which runs on the borrower's thread. */
    private final class Return extends DriverCall {
        final Entry entry;
        final long loan;

        Return(Entry entry, long loan) {
            this.entry = entry;
            this.loan = loan;
        }

        @Override
        public boolean hasReturned() {
            return entry.seat.loanBeingReturned() != loan;
        }

        @Override
        protected void onTimeout(Pass pass) {
            if (entries.revoke(entry, loan, CloseReason.FAILED_RESET, "cleaning it took too long", null)) {
                entries.suspectAll();
                if (hungReturnLog.admits(pass.now)) {
                    log.warn("Cleaning {} after its loan outlasted validationTimeout; it is replaced", entry);
                }
            }
        }
    }

    void look(Pass pass, LiveSettings settings, long usualCheck) {
        returns.review(pass);
        if (!suspectedLeaks.isEmpty()) {
            suspectedLeaks.entrySet().removeIf(leak -> cameBack(leak.getKey(), leak.getValue(), pass.now));
        }
        boolean inUse = false;
        long completed = 0;
        for (Seat<Entry> seat : entries.bag.seats()) {
            Entry entry = seat.item();
            completed += seat.completedLoans();
            noteAnswers(entry);
            Seat.Loan loan = seat.currentLoan();
            inUse |= loan != null || (seat.completedLoans() > 0 && pass.now - seat.lentAt() < LINGER);
            if (loan == null) {
                entry.forgetEndedBorrowSite();
                seat.forgetHolder();
            } else if (seat.loanBeingReturned() == loan.id()) {
                watchReturn(entry, loan.id(), pass, settings.validationTimeout());
            } else {
                noteActivity(entry, loan, pass.now, usualCheck);
                if (!entry.marks.isLongLived(loan.id())) {
                    enforceLimits(entry, loan, pass, settings);
                }
            }
        }
        entries.tracing.refill(pass.now, completed);
        entries.setLookedAt(pass.now);
        entries.setWatched(inUse);
        if (inUse || entries.bag.onLoan() > 0) {
            pass.againIn(Math.min(LOOK_INTERVAL, Math.min(settings.leakThreshold(), settings.maxLoanTime())));
        }
    }

    /** A statement answered since the last look proves that the connection still worked at the time of that look. */
    private void noteAnswers(Entry entry) {
        int answered = entry.session.statementsAnswered();
        if (answered != entry.notes.statementsAnswered) {
            entry.notes.statementsAnswered = answered;
            entry.seat.confirm(entries.lookedAt());
        }
    }

    private void noteActivity(Entry entry, Seat.Loan loan, long now, long usualCheck) {
        int activity = entry.activity();
        long since = entries.stateSince(entry, loan, activity);
        Sighting seen = entry.sighting;
        if (seen == null || !seen.stillHolds(loan.id(), activity)) {
            entry.sighting = new Sighting(loan.id(), activity, since);
        }
        // A call in progress replaces a check: if the connection is broken, the call's error will show it.
        if (entry.isInCall() || now - since < CHECKS_WORTH_OF_SILENCE * usualCheck) {
            entry.seat.confirm(now);
        } else if (now - since >= SUSPICIOUS_IDLENESS
                && !entry.marks.isLongLived(loan.id())
                && entry.borrowSiteOf(loan.id()) == null
                && entry.notes.idleNoticed != loan.id()) {
            entry.notes.idleNoticed = loan.id();
            entries.tracing.leakSuspected(now);
        }
    }

    private void enforceLimits(Entry entry, Seat.Loan loan, Pass pass, LiveSettings settings) {
        if (pass.reached(loan.since() + settings.leakThreshold()) && suspectedLeaks.putIfAbsent(entry, loan) == null) {
            long age = pass.now - loan.since();
            events.announce(listener -> listener.onLeak(age));
            log.warn(
                    "{} may have leaked: thread \"{}\" has held it for {}, past leakThreshold",
                    entry,
                    loan.holder().getName(),
                    Spans.text(age),
                    entry.borrowSiteOf(loan.id()));
        }
        if (pass.reached(loan.since() + settings.maxLoanTime()) && !entries.isSpared(entry, loan.id())) {
            String why = "the pool took it back from thread \"" + loan.holder().getName() + "\" at maxLoanTime ("
                    + Spans.text(settings.maxLoanTime()) + ")";
            if (entries.revoke(entry, loan.id(), CloseReason.LOAN_EXPIRED, why, null)) {
                log.warn("{} is aborted: {}", entry, why, entry.borrowSiteOf(loan.id()));
            }
        }
    }

    private boolean cameBack(Entry entry, Seat.Loan loan, long now) {
        if (entry.seat.isInProgress(loan.id())) {
            return false;
        }
        if (!entry.wasRevoked(loan.id())) {
            log.warn(
                    "{} came back from thread \"{}\" within {}: it had not leaked",
                    entry,
                    loan.holder().getName(),
                    Spans.text(now - loan.since()));
        }
        return true;
    }

    private void watchReturn(Entry entry, long loan, Pass pass, long timeout) {
        if (entry.notes.returnWatched != loan) {
            returns.watch(new Return(entry, loan), pass, timeout, timeout);
            entry.notes.returnWatched = loan;
        }
    }
}

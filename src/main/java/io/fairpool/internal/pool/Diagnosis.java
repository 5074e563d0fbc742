package io.fairpool.internal.pool;

import io.fairpool.api.AcquireTimeoutException.Reason;
import io.fairpool.api.LimitChange;
import io.fairpool.api.PoolSnapshot.Loan;
import io.fairpool.internal.keeper.Status;
import io.fairpool.internal.session.CheckFailedException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Says why a caller got no connection, from a snapshot and the keeper's status alone. */
public final class Diagnosis {
    /** A loan is called idle, rather than between two statements, after half of the caller's wait, or this at most. */
    private static final long LONG_IDLE = TimeUnit.SECONDS.toNanos(1);

    private static final long MIN_IDLE = TimeUnit.MILLISECONDS.toNanos(200);

    private final Snapshot pool;
    private final Status status;
    private final long waited;
    private final @Nullable SQLException connectFailure;
    private final @Nullable SQLException checkFailure;

    private Diagnosis(Snapshot pool, Status status, long since, long now) {
        this.pool = pool;
        this.status = status;
        waited = now - since;
        connectFailure = status.connects().failing() ? status.connects().failure() : null;
        checkFailure = status.checks().failedAt() - since >= 0 ? status.checks().failure() : null;
    }

    /**
     * Finds the cause.
     *
     * @param since when the wait began
     * @param refused the caller was not allowed to queue
     */
    public static Finding of(Snapshot pool, Status status, long since, long now, boolean refused) {
        return new Diagnosis(pool, status, since, now).finding(now, refused);
    }

    /** For a pool that is not running, because its start failed. */
    public static Finding ofFailedStart(Snapshot pool, SQLException failure) {
        return new Finding(0, Reason.CONNECT_FAILING, connectsFail(failure), pool, failure, false);
    }

    /** For a login that cannot connect because the others have all places. */
    public static Finding ofFullCap(Snapshot pool, long now, String holders) {
        return listingLoans(pool, now, Reason.ALL_LENT, holders + "Other logins have all the places of maxSize.");
    }

    public static Finding ofTenantLimit(Snapshot pool, long now, String text) {
        return listingLoans(pool, now, Reason.TENANT_LIMIT, text.strip());
    }

    private static Finding listingLoans(Snapshot pool, long now, Reason reason, String text) {
        return new Finding(
                now, reason, text + (pool.loans().isEmpty() ? "" : LoanListing.of(pool.loans())), pool, null, false);
    }

    private Finding finding(long now, boolean refused) {
        Reason reason = reason();
        SQLException cause = connectFailure != null ? connectFailure : checkFailure;
        boolean needsSites = reason == Reason.ALL_LENT
                && pool.loans().stream()
                        .anyMatch(loan -> isLongIdle(loan) && loan.borrowedAt().isEmpty());
        String text = (refused ? "maxWaiters are waiting already. " : "")
                + explain(reason, cause)
                + (needsSites ? " From now on the pool records where each connection is borrowed." : "")
                + footnotes(reason)
                + (pool.loans().isEmpty() ? "" : LoanListing.of(pool.loans()));
        return new Finding(now, refused ? Reason.TOO_MANY_WAITERS : reason, text, pool, cause, needsSites);
    }

    private Reason reason() {
        if (pool.suspended()) {
            return Reason.SUSPENDED;
        }
        if (pool.active() > 0 && pool.active() >= pool.limit()) {
            return all(loan -> loan instanceof LoanReport report && report.nested())
                    ? Reason.NESTED_BORROW_DEADLOCK
                    : Reason.ALL_LENT;
        }
        if (connectFailure != null) {
            return connectFailure instanceof CheckFailedException ? Reason.CHECK_FAILING : Reason.CONNECT_FAILING;
        }
        if (pool.limit() == 0 && status.limit().reason() == LimitChange.Reason.FLEET) {
            return Reason.NO_FLEET_SHARE;
        }
        if (status.checks().hanging() && !status.connects().hanging()) {
            return Reason.CHECK_HANGING;
        }
        if (checkFailure != null && !status.connects().hanging()) {
            return Reason.CHECK_FAILING;
        }
        if (pool.connecting() > 0 || pool.total() == 0) {
            return Reason.CONNECT_HANGING;
        }
        return pool.idle() > 0 ? Reason.CHECK_HANGING : Reason.ALL_LENT;
    }

    private String explain(Reason reason, @Nullable SQLException cause) {
        return switch (reason) {
            case ALL_LENT, TOO_MANY_WAITERS, TENANT_LIMIT -> "All connections are on loan. " + whatLoansDo();
            case NESTED_BORROW_DEADLOCK ->
                "This is a nested-borrow deadlock: every connection is held by a thread that is itself waiting for"
                        + " another. Avoid the second borrow (REQUIRES_NEW, say), or make maxSize larger than the"
                        + " number of threads that nest.";
            case CONNECT_FAILING -> connectsFail(cause);
            case CONNECT_HANGING ->
                "Connects are hanging: the server has not answered yet. Check the network and the server's load, or"
                        + " raise acquireTimeout if logins really take this long.";
            case CHECK_FAILING ->
                "Connections are failing their checks: " + describe(cause)
                        + ". Check validationSql, and whether something ends the server's sessions.";
            case CHECK_HANGING ->
                "Checks or closes of open connections are hanging. The network may be dropping packets; if a"
                        + " firewall forgets idle connections, lower keepaliveInterval.";
            case SUSPENDED -> "The pool is suspended. Call resume().";
            case NO_FLEET_SHARE ->
                "The other pools of the fleet hold its whole budget. Look for long loans in those pools, raise"
                        + " fleetBudget, or keep slots for such a pool with fleetReserve.";
        };
    }

    /** Names what most loans are doing. From outside, a leak and slow work between statements look the same. */
    private String whatLoansDo() {
        if (most(Loan::longLived)) {
            return "Most are marked as long-lived. Raise maxSize to leave room beside them.";
        }
        if (all(loan -> loan.waitingForAnother() && loan.state() != Loan.State.RUNNING)) {
            return "Each was borrowed by a thread that now waits for another: a probable leak, unless borrows are"
                    + " nested (REQUIRES_NEW, say). Look for a missing close().";
        }
        if (most(loan -> isLongIdle(loan) && loan.state() == Loan.State.IDLE_IN_TRANSACTION)) {
            return "Most are idle in a transaction. Look for slow work inside it, such as a remote call, or for a"
                    + " leak: a missing commit() or close().";
        }
        if (most(this::isLongIdle)) {
            return "Most are idle: a probable leak. Look for a missing close(), or for a connection held during"
                    + " other work.";
        }
        if (most(loan -> loan.state() == Loan.State.RUNNING && isLong(loan.stateAge()))) {
            return "Most are running slow SQL, or waiting for a lock on the server.";
        }
        return "They are busy. Raise maxSize only if the database has capacity to spare.";
    }

    private boolean isLongIdle(Loan loan) {
        return !loan.longLived()
                && loan.state() != Loan.State.RUNNING
                && (isLong(loan.stateAge()) || loan.waitingForAnother());
    }

    private boolean isLong(Duration time) {
        return time.toNanos() >= Math.max(MIN_IDLE, Math.min(waited / 2, LONG_IDLE));
    }

    private boolean all(Predicate<Loan> condition) {
        return pool.loans().size() == pool.active()
                && pool.active() > 0
                && pool.loans().stream().allMatch(condition);
    }

    private boolean most(Predicate<Loan> condition) {
        return 2 * pool.loans().stream().filter(condition).count() > pool.active();
    }

    private String footnotes(Reason reason) {
        StringBuilder text = new StringBuilder();
        if (connectFailure != null && reason != Reason.CONNECT_FAILING && reason != Reason.CHECK_FAILING) {
            text.append(" The last connect failed: ")
                    .append(describe(connectFailure))
                    .append('.');
        }
        if (checkFailure != null && reason != Reason.CHECK_FAILING) {
            text.append(" A check failed during the wait: ")
                    .append(describe(checkFailure))
                    .append('.');
        }
        if (pool.limit() < pool.maxSize() && reason != Reason.SUSPENDED) {
            boolean byFleet = status.limit().reason() == LimitChange.Reason.FLEET;
            text.append(" The limit is held below maxSize by ").append(byFleet ? "fleetBudget." : "sizing.");
            pool.fleet()
                    .filter(fleet -> byFleet)
                    .ifPresent(fleet -> text.append(' ').append(fleet));
        }
        if (status.connects().atCap() || status.checks().atCap()) {
            text.append(" The pool is at its cap of abandoned ")
                    .append(status.connects().atCap() ? "connects" : "checks and closes")
                    .append(", and cannot replace those that hang until the driver returns from one. Give the driver")
                    .append(" a socket timeout.");
        }
        return text.toString();
    }

    private static String connectsFail(@Nullable SQLException error) {
        return "Connects are failing: " + describe(error) + ". Check the server, the url and the credentials.";
    }

    private static String describe(@Nullable SQLException error) {
        return error == null ? "unknown" : error.getMessage() + " (SQLState " + error.getSQLState() + ")";
    }
}

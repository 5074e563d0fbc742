package io.fairpool.internal.route;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.internal.dialect.Position;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.pool.Pool;
import io.fairpool.internal.runtime.Clock;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** The monitor's own connection to one server, so that a busy pool cannot keep it from asking. One thread uses it. */
final class Probe {
    private static final long CONNECT_WAIT = TimeUnit.MILLISECONDS.toNanos(500);

    /** For this long after a connection has changed its server, the next may do so too. */
    private static final long DISTRUST = TimeUnit.SECONDS.toNanos(30);

    private final Clock clock;
    private long movedAt;

    /** Of one connection, which it replaces, checks and closes like any other. */
    final Pool pool;

    // Guarded by the monitor's lock.
    boolean running;
    long askedAt;

    /** When the question that is still unanswered was asked; otherwise a time that never comes. */
    volatile long silentSince;

    Probe(Pool pool, Clock clock) {
        long now = clock.nanos();
        this.clock = clock;
        movedAt = now - DISTRUST;
        this.pool = pool;
        askedAt = now - Clock.FOREVER;
        silentSince = now + Clock.FOREVER;
    }

    /** A connection whose answer is of no use is replaced, since its URL may lead to a better server next time. */
    Position ask(boolean mustStayPut, Predicate<Position> isUseless) throws SQLException {
        Loan loan = pool.lend(CONNECT_WAIT);
        String before = loan.lender.session().server();
        Position position = loan.position();
        if (isUseless.test(position)) {
            loan.lender.evict(loan.id);
        }
        if (!position.server.equals(before)
                && (before != null || loan.lender.session().server() == null)) {
            movedAt = clock.nanos();
        }
        loan.lender.release(loan, null, false);
        if (mustStayPut && clock.nanos() - movedAt < DISTRUST) {
            throw new SQLException("a driver or a proxy moves its connections between servers, so a read might not run"
                    + " on the one that was checked. Give each server a URL of its own");
        }
        return position;
    }

    /** The driver's words, in place of those of a timeout that nobody saw. */
    static String describe(Exception failure) {
        Throwable cause = failure instanceof AcquireTimeoutException ? failure.getCause() : failure;
        return cause == null ? "it does not answer" : Objects.toString(cause.getMessage(), cause.toString());
    }
}

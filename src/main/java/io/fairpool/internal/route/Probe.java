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

    /** A connection to a server that has been of no use for this long is replaced. */
    private static final long RECONNECT_AFTER = TimeUnit.SECONDS.toNanos(2);

    private final Clock clock;
    private long movedAt;

    /** When the server was last of use, or the connection replaced. */
    private long triedSince;

    /** Holds the one connection, and checks and replaces it as any pool would. */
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
        triedSince = now;
        this.pool = pool;
        askedAt = now - Clock.FOREVER;
        silentSince = now + Clock.FOREVER;
    }

    /** While the server is of no use, the URL is now and then tried again, since it may lead to a better one. */
    Position ask(boolean mustStayPut, Predicate<Position> isUseless) throws SQLException {
        Loan loan = pool.lend(CONNECT_WAIT);
        String before = loan.lender.session().server();
        Position position = loan.position();
        long now = clock.nanos();
        if (!isUseless.test(position)) {
            triedSince = now;
        } else if (now - triedSince > RECONNECT_AFTER) {
            triedSince = now;
            loan.lender.evict(loan.id);
        }
        // A driver that may move a connection never names its server. One that has only reconnected names it again.
        if (before == null ? loan.lender.session().server() == null : !before.equals(position.server)) {
            movedAt = now;
        }
        loan.lender.release(loan, null, false);
        if (mustStayPut && now - movedAt < DISTRUST) {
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

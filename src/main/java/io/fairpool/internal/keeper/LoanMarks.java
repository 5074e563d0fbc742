package io.fairpool.internal.keeper;

import io.fairpool.internal.bag.Seat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/**
 * What operators and applications attach to one connection's loans. Each mark holds the seat's number for the loan, so
 * it lapses by itself and a borrow has nothing to clear. Those numbers rise, so a mark that comes too late for its loan
 * never displaces that of a later one.
 */
public final class LoanMarks {
    /** From a random start, so that an id sent to the wrong JVM names no loan there. JSON numbers hold it exactly. */
    private static final AtomicLong LAST_ID =
            new AtomicLong(ThreadLocalRandom.current().nextLong(1_000_000_000_000L));

    private record Identity(long loan, long id) {}

    private final AtomicReference<Identity> identity = new AtomicReference<>(new Identity(Seat.NO_LOAN, 0));
    private final AtomicLong longLived = new AtomicLong(Seat.NO_LOAN);
    private final AtomicLong spared = new AtomicLong(Seat.NO_LOAN);

    LoanMarks() {}

    /** The loan's public id, which it gets when it is first asked for. */
    public long idOf(long loan) {
        Identity known =
                identity.updateAndGet(last -> last.loan >= loan ? last : new Identity(loan, LAST_ID.incrementAndGet()));
        return known.loan == loan ? known.id : LAST_ID.incrementAndGet();
    }

    /** The loan with that public id, which may have ended, or {@link Seat#NO_LOAN}. */
    public long loanWithId(long id) {
        Identity known = identity.get();
        return known.id == id ? known.loan : Seat.NO_LOAN;
    }

    public void markLongLived(long loan) {
        longLived.accumulateAndGet(loan, Math::max);
    }

    public boolean isLongLived(long loan) {
        return longLived.get() == loan;
    }

    /** Exempts the loan from {@code maxLoanTime} alone. */
    void spare(long loan) {
        spared.accumulateAndGet(loan, Math::max);
    }

    boolean isSpared(long loan) {
        return spared.get() == loan;
    }
}

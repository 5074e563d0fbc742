package io.fairpool.internal.bag;

import io.fairpool.internal.runtime.Clock;
import java.util.ArrayList;
import java.util.List;

/**
 * Takes a small bag through every change of state once. The JVM links each use of a VarHandle, ours or a queue's, when
 * it first runs, and linking allocates. On a full heap it could fail between the two halves of a hand-off, and lose
 * the seat.
 */
final class Rehearsal {
    private Rehearsal() {}

    static void run() {
        ConcurrentBag<String> bag = new ConcurrentBag<>(Clock.SYSTEM, () -> {});
        long now = Clock.SYSTEM.nanos();
        Seat<String> seat = ConcurrentBag.newSeat("", now, now + Clock.FOREVER);
        bag.add(seat);
        bag.offer(seat, now);
        List<Waiter<String>> waiters = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            waiters.add(new Waiter<>(null, now, 0));
            bag.join(waiters.get(i), Integer.MAX_VALUE);
        }
        bag.abandon(waiters.remove(1));
        waiters.forEach(bag::abandon);

        bag.tryBorrow(now);
        seat.currentLoan();
        seat.markUsed(seat.loan());
        seat.beginReturn(seat.loan());
        seat.bar(1);
        bag.finishReturn(seat, seat.loan());
        seat.lift(1);
        seat.forgetHolder();
        seat.hold();
        bag.offer(seat, now);
        bag.tryBorrow(now);
        seat.seize(seat.loan());
    }
}

package io.fairpool.internal.bag;

import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.internal.runtime.Clock;
import org.junit.jupiter.api.Test;

class FutureWaiterTest {
    @Test
    void aFullHeapAtCompletionLosesNeitherTheSeatNorTheFuture() throws Exception {
        Clock clock = Clock.SYSTEM;
        ConcurrentBag<String> bag = new ConcurrentBag<>(clock, () -> {});
        Seat<String> only = ConcurrentBag.newSeat("key", clock.nanos(), clock.nanos() + Clock.FOREVER);
        bag.add(only);
        bag.offer(only, clock.nanos());
        var waiter = new FutureWaiter<String, AutoCloseable>(bag, clock.nanos(), Clock.FOREVER) {
            private boolean heapIsFull = true;

            @Override
            protected AutoCloseable begin(Seat<String> seat) {
                return () -> bag.releaseUnused(seat, seat.loan());
            }

            @Override
            protected void onCompletion() {
                if (heapIsFull) {
                    heapIsFull = false;
                    throw new OutOfMemoryError("test");
                }
            }
        };
        bag.join(waiter, 1);

        waiter.deliver();

        assertThat(waiter.future).isCompleted();
        waiter.future.join().close();
        assertThat(bag.onLoan()).isZero();
    }
}

package io.fairpool.internal.bag;

import io.fairpool.internal.runtime.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnJre;
import org.junit.jupiter.api.condition.JRE;

/**
 * Explores the interleavings of the real bag. Threads park on semaphores, because the checker takes every
 * {@code LockSupport.park} to return at will and so would miss a lost wake-up; it reports one as a hang.
 */
@Tag("model")
@Timeout(300)
@EnabledOnJre(value = JRE.JAVA_17, disabledReason = "On later JDKs Lincheck passes races that it finds on 17")
class BagModelTest {
    private static final int SCHEDULES = Integer.getInteger("schedules", 600);

    /** Short, so that the few schedules are spent on the claim itself. */
    @Test
    void oneSeatHasOneHolder() {
        explore(1, model -> {
            Runnable take = () -> {
                Seat<AtomicInteger> seat = model.bag.tryBorrow(0);
                if (seat != null) {
                    model.own(seat);
                }
            };
            model.run(take, take);
        });
    }

    /** A loan without a holder would escape leak warnings and {@code maxLoanTime}. */
    @Test
    void forgettingTheLastHolderNeverHidesTheNextLoan() {
        explore(1, model -> {
            Seat<AtomicInteger> seat = model.bag.seats().get(0);
            Runnable borrowTwice = () -> {
                model.bag.releaseUnused(model.bag.tryBorrow(0), seat.loan());
                model.bag.tryBorrow(0);
            };
            model.run(borrowTwice, seat::forgetHolder);
            check(seat.currentLoan() != null, "the loan has no holder");
        });
    }

    @Test
    void everyWaiterIsWoken() {
        explore(1, model -> {
            model.run(model::borrowAndRelease, model::borrowAndRelease);
            model.checkAllFree();
        });
    }

    @Test
    void aWaiterThatJoinsDuringAReleaseIsServed() {
        explore(1, model -> {
            Seat<AtomicInteger> held = model.borrow();
            model.run(() -> model.release(held), model::join);
            check(model.bag.waiting() == 0, "a waiter was left beside a free seat");
        });
    }

    @Test
    void seatsFreedTogetherReachBothWaiters() {
        explore(2, model -> {
            Seat<AtomicInteger> first = model.borrow();
            Seat<AtomicInteger> second = model.borrow();
            Waiter<AtomicInteger> early = model.join();
            model.run(() -> model.release(first), () -> model.release(second), model::borrow);
            check(early.isSettled(), "a waiter was left beside a free seat");
        });
    }

    @Test
    void nobodyOvertakesAWaiter() {
        explore(1, model -> {
            Seat<AtomicInteger> held = model.borrow();
            Waiter<AtomicInteger> first = model.join();
            Waiter<AtomicInteger> second = model.join();
            Runnable tryToJump = () -> check(model.bag.tryBorrow(0) == null, "a newcomer overtook");
            model.run(
                    () -> {
                        model.release(held);
                        tryToJump.run();
                    },
                    () -> {
                        tryToJump.run();
                        check(!model.join().isSettled(), "a later waiter overtook");
                    });
            check(first.isSettled() && !second.isSettled(), "the waiters were served out of order");
        });
    }

    /** A timeout and an interrupt both end in {@code leave}. */
    @Test
    void aWaiterThatLeavesDuringAHandOffKeepsTheSeatOrPassesItOn() {
        explore(1, model -> {
            Seat<AtomicInteger> held = model.borrow();
            Waiter<AtomicInteger> leaving = model.join();
            Runnable giveUp = () -> {
                Seat<AtomicInteger> late = model.bag.leave(leaving);
                if (late != null) {
                    model.release(model.own(late));
                }
            };
            model.run(() -> model.release(held), giveUp, model::borrowAndRelease);
            model.checkAllFree();
        });
    }

    @Test
    void racingClosesAndARevocationEndALoanOnce() {
        explore(1, model -> {
            Seat<AtomicInteger> seat = model.bag.tryBorrow(0);
            long loan = seat.loan();
            AtomicInteger endings = new AtomicInteger();
            Runnable close = () -> {
                if (model.bag.releaseUnused(seat, loan)
                        || (seat.beginReturn(loan) && model.bag.finishReturn(seat, loan))) {
                    endings.incrementAndGet();
                }
            };
            Runnable useAndClose = () -> {
                seat.markUsed(loan);
                close.run();
            };
            model.run(close, useAndClose, () -> endings.addAndGet(seat.seize(loan) ? 1 : 0));
            check(endings.get() == 1, "the loan did not end exactly once");
        });
    }

    @Test
    void aSeatBarredDuringItsReleaseIsSeenByTheKeeper() {
        explore(1, model -> {
            Seat<AtomicInteger> seat = model.borrow();
            AtomicBoolean held = new AtomicBoolean();
            model.run(() -> model.release(seat), () -> {
                seat.bar(1);
                held.set(seat.hold());
            });
            check(held.get() || model.keeperWasTold.get(), "a barred seat lies free, unnoticed");
        });
    }

    @Test
    void aNewSeatReachesAWaiterThatJoinsAsItIsOffered() {
        explore(0, model -> model.run(model::addSeat, model::borrow));
    }

    @Test
    void closingWakesAWaiterThatJoinsMeanwhile() {
        explore(0, model -> model.run(model.bag::close, model::borrow));
    }

    @Test
    void aStaleSeatIsNeverLentAndTheKeeperHearsOfItsWaiter() {
        explore(1, model -> {
            Seat<AtomicInteger> held = model.borrow();
            model.goStale();

            model.run(() -> model.release(held), () -> check(!model.join().isSettled(), "a stale seat was lent"));

            check(model.bag.waiting() == 1, "a stale seat was lent");
            check(model.keeperWasTold.get(), "a waiter sits beside a stale seat, unnoticed");
        });
    }

    @Test
    void aCheckedSeatGoesToTheOldestWaiterOrIsRemovedButNotBoth() {
        explore(1, model -> {
            model.goStale();
            Waiter<AtomicInteger> first = model.join();
            Seat<AtomicInteger> seat = model.bag.seats().get(0);
            seat.hold();
            AtomicBoolean removed = new AtomicBoolean();

            model.run(
                    () -> model.bag.offer(seat, model.nanos()),
                    () -> removed.set(seat.markRemoved()),
                    () -> check(model.bag.tryBorrow(model.nanos()) == null, "a newcomer overtook"));

            check(first.isSettled() != removed.get(), "the seat was lost, or lent after its removal");
        });
    }

    @Test
    void aFutureThatIsCompletedDuringItsHandOffLosesNoSeat() {
        explore(1, model -> {
            Seat<AtomicInteger> held = model.borrow();
            Model.Promise promise = model.promise();

            model.run(
                    () -> {
                        model.release(held);
                        promise.deliverIfGranted();
                    },
                    () -> promise.future.complete(() -> {}));

            promise.close();
            model.checkAllFree();
        });
    }

    @Test
    void aFutureThatTimesOutDuringItsHandOffKeepsTheSeatOrPassesItOn() {
        explore(1, model -> {
            Seat<AtomicInteger> held = model.borrow();
            Model.Promise promise = model.promise();
            Waiter<AtomicInteger> next = model.join();
            AtomicBoolean timedOut = new AtomicBoolean();

            model.run(
                    () -> {
                        model.release(held);
                        promise.deliverIfGranted();
                    },
                    () -> timedOut.set(promise.giveUp()));

            check(promise.future.isDone() != timedOut.get(), "the future has no outcome, or two");
            check(next.isSettled() == timedOut.get(), "the seat was lost, or lent twice");
        });
    }

    private interface Scenario {
        void play(Model model) throws InterruptedException;
    }

    private static void explore(int seats, Scenario scenario) {
        Lincheck.runConcurrentTest(SCHEDULES, () -> {
            Model model = new Model();
            for (int i = 0; i < seats; i++) {
                model.addSeat();
            }
            try {
                scenario.play(model);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
    }

    private static void check(boolean condition, String otherwise) {
        if (!condition) {
            throw new AssertionError(otherwise);
        }
    }

    /** A bag whose items count their holders, on a clock that moves only to make them stale. */
    private static final class Model extends Clock {
        final AtomicBoolean keeperWasTold = new AtomicBoolean();
        final ConcurrentBag<AtomicInteger> bag = new ConcurrentBag<>(this, () -> keeperWasTold.set(true));
        private final List<Thread> threads = new ArrayList<>();
        private final Semaphore[] permits = {new Semaphore(0), new Semaphore(0), new Semaphore(0)};
        private volatile AssertionError failure;

        private long now;

        @Override
        public long nanos() {
            return now;
        }

        void goStale() {
            bag.trustFor(1_000_000);
            now = 2_000_000;
        }

        final class Promise extends FutureWaiter<AtomicInteger, AutoCloseable> {
            private boolean granted;

            Promise() {
                super(bag, 0, 0);
            }

            @Override
            protected void wake(Clock clock) {
                granted = true;
            }

            @Override
            protected AutoCloseable begin(Seat<AtomicInteger> seat) {
                own(seat);
                return () -> release(seat);
            }

            void deliverIfGranted() {
                if (granted) {
                    deliver();
                }
            }

            void close() {
                try {
                    future.join().close();
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
            }
        }

        Promise promise() {
            Promise promise = new Promise();
            promise.leaveOnCompletion();
            bag.join(promise, Integer.MAX_VALUE);
            return promise;
        }

        @Override
        public void parkUntil(long deadline) {
            permits[threads.indexOf(Thread.currentThread())].acquireUninterruptibly();
        }

        @Override
        public void unpark(Thread thread) {
            int index = threads.indexOf(thread);
            if (index >= 0) {
                permits[index].release();
            }
        }

        void addSeat() {
            Seat<AtomicInteger> seat = ConcurrentBag.newSeat(new AtomicInteger(), 0, FOREVER);
            bag.add(seat);
            bag.offer(seat, 0);
        }

        Waiter<AtomicInteger> join() {
            Waiter<AtomicInteger> waiter = new Waiter<>(Thread.currentThread(), 0, 0);
            bag.join(waiter, Integer.MAX_VALUE);
            return waiter;
        }

        Seat<AtomicInteger> borrow() {
            Seat<AtomicInteger> seat = bag.tryBorrow(0);
            if (seat == null) {
                Waiter<AtomicInteger> waiter = join();
                bag.await(waiter, FOREVER);
                seat = bag.leave(waiter);
            }
            return seat == null ? null : own(seat);
        }

        Seat<AtomicInteger> own(Seat<AtomicInteger> seat) {
            check(seat.item().incrementAndGet() == 1, "a seat has two holders");
            return seat;
        }

        void release(Seat<AtomicInteger> seat) {
            seat.item().decrementAndGet();
            check(bag.releaseUnused(seat, seat.loan()), "a holder did not have its seat");
        }

        void borrowAndRelease() {
            release(borrow());
        }

        void checkAllFree() {
            check(bag.waiting() == 0, "a waiter is still counted");
            check(bag.onLoan() == 0, "a seat was lost");
        }

        void run(Runnable... tasks) throws InterruptedException {
            for (Runnable task : tasks) {
                threads.add(new Thread(() -> {
                    try {
                        task.run();
                    } catch (AssertionError e) {
                        failure = e;
                    }
                }));
            }
            for (Thread thread : threads) {
                thread.start();
            }
            for (Thread thread : threads) {
                thread.join();
            }
            if (failure != null) {
                throw failure;
            }
        }
    }
}

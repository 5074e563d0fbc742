package io.fairpool.internal.keeper;

import io.fairpool.api.Tenant;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.bag.Waiter;
import io.fairpool.internal.pool.Turns;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.DriverCalls;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Scheduler;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.settings.Secrets;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnJre;
import org.junit.jupiter.api.condition.JRE;

/** Explores how the real {@link Places} moves the one place of a cap between two logins, beside their borrowers. */
@Tag("model")
@Timeout(300)
@EnabledOnJre(value = JRE.JAVA_17, disabledReason = "On later JDKs Lincheck passes races that it finds on 17")
class HandOverModelTest {
    private static final int SCHEDULES = Integer.getInteger("schedules", 80);

    private static final Clock STILL = new Clock() {
        @Override
        public long nanos() {
            return 0;
        }
    };

    private static final Workers WORKERS = new Workers(new Scheduler(STILL), "model", null);

    @Test
    void aConnectionThatComesBackDuringTheDealIsNeverOverlooked() {
        Lincheck.runConcurrentTest(SCHEDULES, () -> {
            Model model = new Model();
            Seat<Entry> held = model.owner.entries.bag.tryBorrow(0);

            race(model::deal, () -> model.owner.entries.bag.releaseUnused(held, held.loan()));
            model.dealWhileWoken();

            check(held.isRemoved(), "a login waits beside an idle connection, unnoticed");
            model.checkGrantFollowsClose();
        });
    }

    @Test
    void anIdleConnectionIsLentOrClosedButNotBoth() {
        Lincheck.runConcurrentTest(SCHEDULES, () -> {
            Model model = new Model();
            AtomicReference<Seat<Entry>> lent = new AtomicReference<>();

            race(model::deal, () -> lent.set(model.owner.entries.bag.tryBorrow(0)));

            Seat<Entry> seat = lent.get();
            if (seat != null) {
                check(model.owner.entries.bag.releaseUnused(seat, seat.loan()), "a lent connection was closed");
                model.dealWhileWoken();
            }
            check(model.entry.seat.isRemoved(), "the place was never handed over");
            model.checkGrantFollowsClose();
        });
    }

    @Test
    void aLoginIsNeverForgottenUnderACaller() {
        Tenant tenant = Tenant.named("a");
        Lincheck.runConcurrentTest(SCHEDULES, () -> {
            Turns turns = new Turns(() -> 1, () -> 1, () -> 1, () -> {});
            turns.begin(tenant).end();
            AtomicBoolean began = new AtomicBoolean();
            AtomicBoolean forgotten = new AtomicBoolean();

            race(() -> began.set(turns.begin(tenant) != null), () -> forgotten.set(turns.forgetIfUnused()));

            check(began.get() != forgotten.get(), "a caller waits in a pool that has ended");
        });
    }

    /** One login has the only connection, and the other has a waiter. The test stands in for their keepers. */
    private static final class Model {
        final AtomicBoolean woken = new AtomicBoolean();
        final Places places = new Places(() -> woken.set(true), 0);
        final Share owner = join();
        final Share needy = join();
        final Entry entry = new Entry(null, new Origin("model", 1, 0, Secrets.NONE, Clock.FOREVER), made -> null);

        Model() {
            owner.entries.bag.add(entry.seat);
            owner.entries.bag.offer(entry.seat, 0);
            needy.entries.bag.join(new Waiter<>(null, 0, 1), 1);
            check(!needy.mayOpen(), "a login connected without asking");
            needy.passEnded(false);
        }

        private Share join() {
            Entries entries = new Entries(STILL, null, () -> woken.set(true));
            var cap = new DriverCalls.Cap(0);
            Share share = new Share(
                    entries,
                    new Connector("model", null, new Backoff(), WORKERS, null, null, () -> {}),
                    new Checker(entries, WORKERS, cap, null, () -> {}),
                    new Closer(entries.bag, WORKERS, cap, null, null, () -> {}),
                    WORKERS.newTask());
            places.add(share, false, () -> 0);
            return share;
        }

        void deal() {
            woken.set(false);
            places.deal(new Pass(0), 1);
        }

        void dealWhileWoken() {
            while (woken.get()) {
                deal();
            }
        }

        void checkGrantFollowsClose() {
            deal();
            check(needy.granted() == 0, "a place was granted while its connection was still open");
            owner.entries.bag.remove(entry.seat);
            deal();
            check(needy.mayOpen() && !needy.mayOpen(), "the place was lost, or granted twice");
        }
    }

    private static void race(Runnable one, Runnable other) {
        Thread first = new Thread(one);
        Thread second = new Thread(other);
        first.start();
        second.start();
        try {
            first.join();
            second.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static void check(boolean condition, String otherwise) {
        if (!condition) {
            throw new AssertionError(otherwise);
        }
    }
}

package io.fairpool.internal.handle;

import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnJre;
import org.junit.jupiter.api.condition.JRE;

/** Explores a handle's close racing with its taking and giving back of loans. A loan here counts its releases. */
@Tag("model")
@Timeout(300)
@EnabledOnJre(value = JRE.JAVA_17, disabledReason = "On later JDKs Lincheck passes races that it finds on 17")
class LoanCellModelTest {
    @Test
    void everyLoanEndsExactlyOnceAndOneCloseWins() {
        Lincheck.runConcurrentTest(Integer.getInteger("schedules", 600), () -> {
            var cell = new LoanCell<AtomicInteger>(AtomicInteger::incrementAndGet);
            var givenBack = new AtomicInteger();
            var kept = new AtomicInteger();
            var closes = new AtomicInteger();
            Runnable close = () -> closes.addAndGet(cell.close(AtomicInteger::incrementAndGet) ? 1 : 0);
            Runnable borrow = () -> {
                if (cell.hold(givenBack)) {
                    cell.giveBack(givenBack);
                }
                cell.hold(kept);
            };

            runTogether(borrow, close, close);

            if (givenBack.get() != 1 || kept.get() != 1 || closes.get() != 1 || !cell.isClosed()) {
                throw new AssertionError("releases " + givenBack + " and " + kept + ", closes " + closes);
            }
        });
    }

    private static void runTogether(Runnable... tasks) {
        Thread[] threads = new Thread[tasks.length];
        for (int i = 0; i < tasks.length; i++) {
            threads[i] = new Thread(tasks[i]);
            threads[i].start();
        }
        try {
            for (Thread thread : threads) {
                thread.join();
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}

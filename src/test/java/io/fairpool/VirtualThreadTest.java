package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.testing.ChildJvm;
import io.fairpool.testing.Rig;
import io.fairpool.testing.StubDatabase;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test runs in a JVM of its own, where virtual threads have a single carrier: one that blocks it stops all. */
@EnabledForJreRange(min = JRE.JAVA_21)
class VirtualThreadTest {
    @ParameterizedTest
    @ValueSource(strings = {"crowd", "blockedConnect"})
    void virtualThreadsAreServedWithoutBlockingTheCarrierOrSpinning(String scenario) throws Exception {
        var jvm = new ChildJvm(
                VirtualThreadTest.class,
                "-Djdk.virtualThreadScheduler.parallelism=1",
                "-Djdk.virtualThreadScheduler.maxPoolSize=1");

        assertThat(jvm.run(scenario).output()).endsWith("done" + System.lineSeparator());
    }

    public static void main(String[] args) throws Exception {
        ExecutorService virtual = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        try (StubDatabase database = new StubDatabase().recordCalls(false);
                PooledDataSource pool = TestPools.on(database, 10)) {
            pool.setKeepaliveInterval(Duration.ofMillis(20));
            if (args[0].equals("crowd")) {
                List<Connection> all = TestPools.borrow(pool, 10);
                serve(10_000, pool, virtual, () -> TestPools.closeAll(all));
            } else {
                // A class initializer blocks the carrier on every JDK, as a monitor does before 24.
                Rig connect = database.on("connect").run(call -> Class.forName(BlocksItsCarrier.class.getName()));
                pool.setBorrowHook(connection -> LockSupport.parkNanos(1_000));
                serve(100, pool, virtual, () -> {
                    connect.awaitHits(1);
                    UNBLOCK.countDown();
                });
            }
        }
        System.out.println("done");
    }

    private static final CountDownLatch UNBLOCK = new CountDownLatch(1);

    private static final class BlocksItsCarrier {
        static {
            try {
                UNBLOCK.await();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private static void serve(int count, PooledDataSource pool, ExecutorService virtual, AutoCloseable openTheGate)
            throws Exception {
        Queue<Thread> threads = new ConcurrentLinkedQueue<>();
        Callable<Boolean> borrower = () -> {
            threads.add(Thread.currentThread());
            try (Connection connection = pool.getConnection()) {
                Thread.yield();
                return connection.createStatement().execute("SELECT 1");
            }
        };
        List<Future<Boolean>> results =
                Stream.generate(() -> virtual.submit(borrower)).limit(count).toList();

        await().until(() -> pool.snapshot().waiting() == count);
        await("every waiter parked")
                .until(() -> threads.stream().allMatch(thread -> thread.getState() == Thread.State.TIMED_WAITING));
        assertThat(virtual.submit(() -> "an unrelated thread runs").get()).isNotNull();

        openTheGate.close();
        for (Future<Boolean> result : results) {
            assertThat(result.get()).isTrue();
        }
    }
}

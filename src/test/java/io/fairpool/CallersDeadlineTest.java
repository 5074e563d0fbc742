package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.Sizing;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A policy that holds the limit down must give way within each caller's own timeout. */
class CallersDeadlineTest extends StubPoolFixture {
    private static final int LONG_QUERIES = 20;

    /** Twenty long queries fill a limit that the policy holds below the pool's 50. */
    private PooledDataSource heldBackBy(Sizing sizing) throws SQLException {
        PooledDataSource pool = pool(50);
        pool.setSizing(sizing);
        pool.setMinSize(LONG_QUERIES);
        pool.setOverflowAfter(Duration.ofSeconds(3));
        filled(pool, LONG_QUERIES);
        Rig queries = database.on("execute").block();
        for (int i = 0; i < LONG_QUERIES; i++) {
            Connection connection = pool.getConnection();
            new Thread(new FutureTask<>(() -> connection.createStatement().execute("SELECT 1"))).start();
            if (i == 0) {
                pool.getConnection().close(); // Loans stall only if they have been ending.
                clock.pass(Duration.ofMillis(100));
            }
        }
        queries.awaitHits(LONG_QUERIES);
        clock.pass(Duration.ofMillis(400));
        return pool;
    }

    private FutureTask<Connection> queue(PooledDataSource pool, Duration timeout) {
        FutureTask<Connection> call = new FutureTask<>(() -> pool.getConnection(timeout));
        Thread caller = new Thread(call);
        caller.start();
        await().until(() -> call.isDone() || caller.getState() == Thread.State.WAITING);
        clock.awaitScheduler();
        return call;
    }

    @ParameterizedTest
    @CsvSource({
        "ADAPTIVE, 500, false", "ADAPTIVE, 10, true", "ADAPTIVE, 0, false",
        "OVERFLOW, 500, false", "OVERFLOW, 10, true", "OVERFLOW, 0, false"
    })
    void aCallerWithLittleTimeIsServedAsByAFixedPool(Sizing sizing, long millis, boolean behindAnother)
            throws Exception {
        PooledDataSource pool = heldBackBy(sizing);
        if (behindAnother) {
            Borrower.queuedOn(pool);
            clock.pass(Duration.ofMillis(1));
        }

        FutureTask<Connection> hasty = queue(pool, Duration.ofMillis(millis));
        clock.advance(Duration.ofMillis(millis == 0 ? 50 : millis / 2));

        await().until(hasty::isDone);
        assertThat(hasty.get().isValid(1)).isTrue();
    }

    @Test
    void aCallerWithMoreTimeThanAcquireTimeoutDoesNotEndAStall() throws SQLException {
        PooledDataSource pool = heldBackBy(Sizing.ADAPTIVE);
        pool.setAcquireTimeout(Duration.ofMillis(100));

        FutureTask<Connection> patient = queue(pool, Duration.ofMinutes(1));
        clock.pass(Duration.ofSeconds(1));

        assertThat(patient).isNotDone();
        assertThat(pool.snapshot().limit()).isEqualTo(LONG_QUERIES);
    }
}

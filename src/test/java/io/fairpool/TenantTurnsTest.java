package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.AcquireTimeoutException.Reason;
import io.fairpool.api.PoolSnapshot.TenantUse;
import io.fairpool.api.Tenant;
import io.fairpool.testing.Borrower;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Fairness and maxima among tenants that share the pool's connections. */
class TenantTurnsTest extends StubPoolFixture {
    private static final Tenant A = Tenant.named("a");
    private static final Tenant B = Tenant.named("b");

    private static CompletableFuture<Connection> future(PooledDataSource pool, Tenant tenant) {
        pool.setTenantResolver(() -> tenant);
        return pool.getConnectionAsync();
    }

    @ParameterizedTest
    @NullSource
    @ValueSource(strings = "busy")
    void aQuietTenantDoesNotStandBehindABacklog(String name) throws Exception {
        Tenant busy = name == null ? null : Tenant.named(name);
        PooledDataSource pool = pool(2);
        Connection held = pool.forTenant(A).getConnection();
        pool.forTenant(A).getConnection();
        List<CompletableFuture<Connection>> backlog = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            backlog.add(future(pool, busy));
        }
        CompletableFuture<Connection> quiet = future(pool, B);
        assertThat(pool.snapshot().waiting()).isEqualTo(201);

        for (int i = 0; i < 2; i++) {
            held.close();
            held = backlog.get(i).get();
        }
        held.close();

        await().until(quiet::isDone);
        held = quiet.get();
        for (CompletableFuture<Connection> next : backlog.subList(2, 200)) {
            held.close();
            held = next.get();
        }
    }

    @Test
    void aTenantAtItsMaximumWaitsWhileOthersAreServed() throws Exception {
        PooledDataSource pool = pool(4);
        pool.setTenantMaxSize(1);
        Connection held = pool.forTenant(A).getConnection();
        CompletableFuture<Connection> second = future(pool, A);
        CompletableFuture<Connection> third = future(pool, A);

        List<Connection> others = TestPools.borrow(pool.forTenant(B.withMaxSize(2)), 2);
        assertThat(pool.snapshot().tenants())
                .extracting(TenantUse::name, TenantUse::active, TenantUse::waiting)
                .containsExactly(tuple("b", 2, 0), tuple("a", 1, 2));
        TestPools.closeAll(others);

        held.close();
        second.get().abort(Runnable::run);
        third.get().close();
        assertThat(pool.snapshot().tenants()).isEmpty();
    }

    @Test
    void theMaximumIsLiveAndDoesNotBindThePoolsOwnIdentity() throws Exception {
        PooledDataSource pool = pool(4);
        pool.setTenantMaxSize(1);
        pool.forTenant(A).getConnection();
        TestPools.borrow(pool, 2);
        CompletableFuture<Connection> second = future(pool, A);

        pool.setTenantMaxSize(2);

        await().until(second::isDone);
    }

    @Test
    void theMaximumHoldsForThoseWhoCameWhileThePoolWasSuspended() throws Exception {
        PooledDataSource pool = filled(pool(3), 3);
        pool.suspend(Duration.ofSeconds(10));
        CompletableFuture<Connection> first = future(pool, A.withMaxSize(1));
        CompletableFuture<Connection> second = future(pool, A.withMaxSize(1));

        pool.resume();
        first.get();

        await().until(() -> pool.snapshot().idle() == 2);
        assertThat(second).isNotDone();
    }

    @Test
    void aTimeoutSaysThatTheTenantWasAtItsOwnLimit() throws Exception {
        PooledDataSource pool = filled(pool(3), 3);
        pool.setAcquireTimeout(Duration.ofMillis(100));
        Tenant small = A.withMaxSize(1);
        Connection held = pool.forTenant(small).getConnection();
        CompletableFuture<Connection> future = future(pool, small);

        SQLException timeout = borrowAsTimePasses(pool).failure();

        assertThat(((AcquireTimeoutException) timeout).reason()).isEqualTo(Reason.TENANT_LIMIT);
        assertThat(timeout.getMessage()).contains("\"a\" is at its own limit of 1");
        assertThatThrownBy(future::get).hasMessageContaining("at its own limit");
        assertThatThrownBy(() -> pool.getConnection(Duration.ZERO)).hasMessageContaining("at its own limit");
        held.close();
        pool.getConnection(Duration.ZERO).close();
        assertThat(pool.snapshot().waiting()).isZero();
    }

    @Test
    void aCallerWhoLeavesTheLineLosesNoTurn() throws Exception {
        PooledDataSource pool = pool(2);
        Tenant small = A.withMaxSize(1);
        Connection held = pool.forTenant(small).getConnection();
        CompletableFuture<Connection> cancelled = future(pool, small);
        Borrower interrupted = Borrower.queuedOn(pool);
        Borrower patient = Borrower.queuedOn(pool);

        cancelled.cancel(false);
        interrupted.thread().interrupt();
        assertThat(interrupted.failure().getMessage()).contains("interrupted");
        held.close();

        patient.connection().close();
        assertThat(pool.snapshot().waiting()).isZero();
        assertThat(pool.snapshot().tenants()).isEmpty();
    }

    @Test
    void maxWaitersBoundsTheLinesAndClosingEmptiesThem() throws Exception {
        PooledDataSource pool = pool(2);
        pool.setMaxWaiters(1);
        pool.setShutdownTimeout(Duration.ofSeconds(30));
        Tenant small = A.withMaxSize(1);
        Connection held = pool.forTenant(small).getConnection();
        CompletableFuture<Connection> waiting = future(pool, small);

        assertThat(timeoutOf(pool).reason()).isEqualTo(Reason.TOO_MANY_WAITERS);
        pool.forTenant(B).getConnection().close();

        CompletableFuture<Void> closing = CompletableFuture.runAsync(pool::close);
        assertThatThrownBy(waiting::get).hasMessageContaining("is closed");
        held.close();
        closing.get();
    }

    @Test
    void theResolverIsAskedOnceOnTheCallersThreadAndItsFailureLendsNothing() throws Exception {
        PooledDataSource pool = pool(2);
        Thread caller = Thread.currentThread();
        AtomicInteger asked = new AtomicInteger();
        pool.setTenantResolver(() -> {
            assertThat(Thread.currentThread()).isSameAs(caller);
            if (asked.incrementAndGet() > 2) {
                throw new IllegalStateException("no tenant here");
            }
            return A.withCredentials("a", "x");
        });

        pool.getConnection().close();
        try (Connection connection = pool.getConnectionAsync().get()) {
            assertThat(physical(connection).properties()).containsEntry("user", "a");
        }
        assertThatThrownBy(pool::getConnection).hasMessage("no tenant here");
        pool.forTenant(B).getConnection().close();

        assertThat(asked).hasValue(3);
        assertThat(pool.forTenant(B).isWrapperFor(PooledDataSource.class)).isFalse();
    }
}

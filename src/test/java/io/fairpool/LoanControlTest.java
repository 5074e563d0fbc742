package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.CloseReason;
import io.fairpool.api.PoolSnapshot.Loan;
import io.fairpool.api.Pooling;
import io.fairpool.micrometer.PoolMetrics;
import io.fairpool.testing.Postgres;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Ending one loan by its id, and exempting loans from the limits. */
class LoanControlTest extends StubPoolFixture {
    private static final Duration LIMIT = Duration.ofSeconds(5);

    private static long idOfOnlyLoan(PooledDataSource pool) {
        assertThat(pool.snapshot().loans()).hasSize(1);
        return pool.snapshot().loans().get(0).id();
    }

    @Test
    void aLoanKeepsItsIdAndNoOtherLoanOfAnyPoolHasIt() throws SQLException {
        List<Long> ids = new ArrayList<>();
        for (PooledDataSource pool : List.of(filled(pool(1), 1), filled(pool(1), 1))) {
            for (int loan = 0; loan < 2; loan++) {
                Connection connection = pool.getConnection();
                assertThat(ids).noneMatch(pool::revoke);
                long id = idOfOnlyLoan(pool);
                assertThat(ids).noneMatch(pool::revoke);
                connection.createStatement().execute("SELECT 1");
                assertThat(idOfOnlyLoan(pool)).isEqualTo(id);
                ids.add(id);
                connection.close();
            }
        }
        assertThat(ids).doesNotHaveDuplicates();
        assertThat(pool(1).revoke(ids.get(0))).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void revokingALeakRollsItBackAndFreesItsPlace(Pooling pooling) throws SQLException {
        try (var server = Postgres.newDatabase();
                var pool = adopt(TestPools.on(server, 1))) {
            server.execute("CREATE TABLE t (n int PRIMARY KEY)");
            pool.setPooling(pooling);
            Connection leaked = pool.getConnection();
            leaked.setAutoCommit(false);
            leaked.createStatement().execute("INSERT INTO t VALUES (1)");
            pool.markLongLived(leaked);
            assertThat(pool.snapshot().loans()).allMatch(Loan::longLived);
            long id = idOfOnlyLoan(pool);

            assertThat(pool.revoke(id)).isTrue();

            assertThat(pool.revoke(id)).isFalse();
            assertThatThrownBy(leaked::commit).hasMessageContaining("an operator revoked loan " + id);
            try (Connection next = pool.getConnection();
                    Statement statement = next.createStatement()) {
                statement.execute("INSERT INTO t VALUES (1)");
            }
            await().until(() -> closes.contains(CloseReason.LOAN_EXPIRED));
        }
    }

    @Test
    void aHandleThatIsMarkedBeforeItsFirstStatementIsLongLivedOnceItListens() throws SQLException {
        try (var server = Postgres.newDatabase();
                var pool = TestPools.on(server, 1)) {
            pool.setPooling(Pooling.TRANSACTION);
            pool.start();
            try (Connection listener = pool.getConnection()) {
                pool.markLongLived(listener);
                listener.createStatement().execute("LISTEN news");
                assertThat(pool.snapshot().loans()).singleElement().matches(Loan::longLived);
            }
        }
    }

    @Test
    void aLongLivedLoanIsExemptAndTheNextOnItsConnectionIsNot() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setLeakThreshold(LIMIT.dividedBy(2));
        pool.setMaxLoanTime(LIMIT);
        var registry = new SimpleMeterRegistry();
        new PoolMetrics(pool).bindTo(registry);
        Connection listener = filled(pool, 1).getConnection();

        pool.markLongLived(listener);
        advance(LIMIT.multipliedBy(3), LIMIT);

        assertThat(listener.isClosed()).isFalse();
        assertThat(registry.get("fairpool.connections.oldest.loan").timeGauge().value())
                .isZero();
        assertThat(logs.text()).doesNotContain("leaked");
        assertThat(pool.diagnose().orElseThrow().getMessage())
                .contains("long-lived")
                .doesNotContain("leak");

        listener.close();
        Connection next = borrowAsTimePasses(pool).connection();
        pool.markLongLived(listener);
        advanceUntil(LIMIT, next::isClosed);
    }

    @Test
    void aConnectionOfAnotherPoolCannotBeMarked() throws SQLException {
        Connection foreign = filled(pool(1), 1).getConnection();
        PooledDataSource pool = filled(pool(1), 1);

        assertThatIllegalArgumentException().isThrownBy(() -> pool.markLongLived(foreign));
    }

    @Test
    void aLoanThatBeganBeforeTheEndOfAnExemptionKeepsIt() throws SQLException {
        PooledDataSource pool = pool(2);
        pool.setMaxLoanTime(LIMIT);
        var started = new CompletableFuture<Void>();
        pool.spareLoansUntil(started);
        pool.spareLoansUntil(CompletableFuture.completedFuture(null));
        Connection migration = filled(pool, 2).getConnection();
        advance(LIMIT.multipliedBy(3), LIMIT);

        started.complete(null);
        Connection request = borrowAsTimePasses(pool).connection();
        advanceUntil(LIMIT, request::isClosed);

        assertThat(migration.isClosed()).isFalse();
    }
}

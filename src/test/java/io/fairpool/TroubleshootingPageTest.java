package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.ConnectionHook;
import io.fairpool.api.Tenant;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;

/** Provokes every message that the page quotes. */
class TroubleshootingPageTest extends StubPoolFixture {
    private static final Path PAGE = Path.of("docs/troubleshooting.md");
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final List<String> said = new ArrayList<>();

    @Test
    void everyReasonIsExplained() throws IOException {
        assertThat(Files.readString(PAGE))
                .contains(Arrays.stream(AcquireTimeoutException.Reason.values())
                        .map(reason -> "| `" + reason + "` |")
                        .toList());
    }

    @Test
    void everyQuotedMessageIsOneThatThePoolWrites() throws Exception {
        List<String> quoted = Pattern.compile("(?m)^\\| `([^`]+)` \\|")
                .matcher(Files.readString(PAGE))
                .results()
                .map(row -> row.group(1))
                .toList();

        exhaust();
        failConnects();
        failChecks();
        hang();
        endLoans();
        starveInAFleet();
        crowdOutTenants();

        await().untilAsserted(() ->
                assertThat(String.join("\n", said) + logs.warnings()).contains(quoted));
    }

    private PooledDataSource fresh() throws SQLException {
        database.behave();
        PooledDataSource pool = pool(1);
        pool.setSettings("acquireTimeout=2s; shutdownTimeout=0");
        return filled(pool, 1);
    }

    private void crowdOutTenants() throws SQLException {
        PooledDataSource pool = fresh();
        pool.setMaxSize(2);
        pool.setTenantResolver(() -> Tenant.named("small").withMaxSize(1));
        pool.getConnection();
        said.add(borrowAsTimePasses(pool).failure().getMessage());
        pool.setTenantResolver(null);
        pool.getConnection();
        pool.setTenantResolver(() -> Tenant.named("late").withCredentials("late", ""));
        said.add(borrowAsTimePasses(pool).failure().getMessage());
    }

    private void hear(ThrowableAssert.ThrowingCallable call) {
        said.add(catchThrowable(call).getMessage());
    }

    private void timeOut(PooledDataSource pool) {
        said.add(borrowAsTimePasses(pool).failure().getMessage());
    }

    private void exhaust() throws SQLException {
        PooledDataSource pool = fresh();
        pool.setLeakThreshold(SECOND);
        Connection outer = pool.getConnection();
        hear(() -> pool.getConnection(Duration.ZERO));
        timeOut(pool);
        pool.setMaxWaiters(0);
        hear(pool::getConnection);
        logs.awaitWarning("may have leaked");
        outer.close();
        advanceUntil(SECOND, () -> logs.warnings().toString().contains("came back"));
    }

    private void failConnects() throws SQLException {
        for (String state : List.of("08001", "28P01")) {
            PooledDataSource pool = fresh();
            database.on("connect").fail(state);
            pool.renew();
            await().until(() -> pool.snapshot().connectFailure().isPresent());
            clock.awaitScheduler();
            said.add(pool.diagnose().orElseThrow().getMessage());
            pool.suspend();
            said.add(pool.diagnose().orElseThrow().getMessage());
            pool.close();
        }
    }

    private void failChecks() throws SQLException {
        PooledDataSource pool = pool(1);
        database.behave();
        pool.setSettings("acquireTimeout=2s; validationSql=SELECT 1; validateAfter=0");
        filled(pool, 1);
        database.on("execute").fail("42P01");
        Borrower borrower = Borrower.queuedOn(pool);
        await().until(() -> pool.snapshot().connectFailure().isPresent());
        said.add(pool.diagnose().orElseThrow().getMessage());
        pool.close();
        borrower.failure();
    }

    private void hang() throws SQLException {
        PooledDataSource pool = fresh();
        pool.setValidateAfter(Duration.ZERO);
        Rig hang = database.on("isValid", "connect").block();
        pool.setAcquireTimeout(Duration.ZERO);
        Borrower.queuedOn(pool);
        hang.awaitHits(1);
        advanceUntil(Duration.ofMillis(250), () -> {
            clock.awaitScheduler();
            pool.diagnose().ifPresent(finding -> said.add(finding.getMessage()));
            return said.get(said.size() - 1).contains("cap of");
        });
        hang.release();
        pool.close();
    }

    private void endLoans() throws Exception {
        PooledDataSource pool = fresh();
        afterEnding(pool, Connection::close);
        afterEnding(pool, connection -> connection.abort(Runnable::run));
        afterEnding(
                pool, connection -> pool.revoke(pool.snapshot().loans().get(0).id()));
        afterEnding(pool, connection -> {
            database.on("execute").once().fail("25006");
            hear(() -> connection.createStatement().execute("INSERT 1"));
            database.on("execute").once().fail("08006");
            hear(() -> connection.createStatement().execute("INSERT 1"));
        });
        afterEnding(pool, connection -> {
            Rig query = database.on("execute").once().blockUntilAborted();
            Statement statement = connection.createStatement();
            new Thread(new FutureTask<>(() -> statement.execute("SELECT 1"))).start();
            query.awaitHits(1);
            connection.close();
        });
        afterEnding(pool, connection -> {
            connection.createStatement();
            physical(connection).on("clearWarnings").fail("42000");
            connection.close();
        });
        afterEnding(pool, connection -> {
            pool.setMaxLoanTime(SECOND);
            advanceUntil(SECOND, connection::isClosed);
            pool.setMaxLoanTime(Duration.ZERO);
        });
        afterEnding(pool, connection -> pool.close());
    }

    private void afterEnding(PooledDataSource pool, ConnectionHook ending) throws SQLException {
        Connection connection = pool.getConnection();
        ending.apply(connection);
        hear(connection::createStatement);
    }

    private void starveInAFleet() throws SQLException {
        try (Postgres.Database server = Postgres.newDatabase();
                PooledDataSource holder = TestPools.on(server, 2);
                PooledDataSource starved = TestPools.on(server, 2)) {
            holder.setSettings("fleetName=page; fleetBudget=1");
            starved.setSettings("fleetName=page; fleetBudget=1; acquireTimeout=200ms");
            Connection held = holder.getConnection();
            await().until(() -> {
                hear(starved::getConnection);
                return said.get(said.size() - 1).contains("whole budget");
            });
            held.close();
        }
    }
}

package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.entry;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.Credentials;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Rig;
import io.fairpool.testing.StubDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConnectingTest extends StubPoolFixture {
    @Test
    void aSpikeIsMetByConnectsThatOverlapUpToTheirLimit() throws SQLException {
        PooledDataSource pool = pool(24);
        pool.setMinSize(0);
        Semaphore logins = new Semaphore(0);
        Rig connect = database.on("connect").run(call -> logins.acquire());
        List<Borrower> borrowers =
                Stream.generate(() -> Borrower.queuedOn(pool)).limit(20).toList();

        int begun = 0;
        for (int wave : new int[] {1, 8, 8, 3}) { // So with 150 ms connects, all are served in 600 ms.
            begun += wave;
            assertThat(connect.awaitHits(begun).hits()).isEqualTo(begun);
            clock.advance(Duration.ofMillis(150));
            logins.release(wave);
        }

        assertThat(borrowers).map(Borrower::connection).doesNotHaveDuplicates();
        assertThat(database.connectAttempts()).isEqualTo(20);
    }

    @Test
    void anOutageCausesNeitherAConnectStormNorALogFlood() throws SQLException {
        PooledDataSource pool = filled(pool(10), 10);
        Rig down = database.on("connect").fail("08001");
        pool.renew();
        List<Borrower> borrowers =
                Stream.generate(() -> Borrower.queuedOn(pool)).limit(30).toList();

        advance(Duration.ofSeconds(10), Duration.ofMillis(50));

        assertThat(down.hits())
                .as("at most one batch, then a probe each 400 to 500 ms")
                .isBetween(3, 10 + 3 + 25);
        assertThat(logs.awaitWarnings()).hasSize(1);
        down.release();
        await().until(() -> pool.snapshot().connecting() == 0);
        clock.advance(pool.getMaxConnectBackoff());
        assertThat(borrowers.get(0).connection().isValid(1)).isTrue();
    }

    @Test
    void anArrivingWaiterCutsAnIdleBackOffShort() throws SQLException {
        PooledDataSource pool = filled(pool(1), 1);
        Rig down = database.on("connect").fail("08001");
        pool.renew();
        advanceUntil(Duration.ofSeconds(10), () -> down.hits() >= 12);
        await().until(() -> pool.snapshot().connecting() == 0);
        down.release();

        clock.advance(pool.getMaxConnectBackoff());

        assertThat(pool.getConnection().isValid(1)).isTrue();
    }

    @Test
    void everyoneIsServedByTheConnectionsThatTheServerAllows() throws SQLException {
        Semaphore allowed = new Semaphore(2);
        database.on("connect").when(call -> !allowed.tryAcquire()).fail("53300");
        PooledDataSource pool = pool(10);
        List<Connection> held = TestPools.borrow(pool, 2);
        List<Borrower> waiters =
                Stream.generate(() -> Borrower.queuedOn(pool)).limit(8).toList();
        TestPools.closeAll(held);
        for (Borrower waiter : waiters) {
            waiter.connection().close();
        }
        assertThat(database.peak()).isEqualTo(2);
    }

    @Test
    void aRefusedLoginIsRetriedFarMoreSlowly() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setLoginBackoff(Duration.ofSeconds(10));
        filled(pool, 1);
        Rig refusal = database.on("connect").fail("28P01");
        pool.renew();
        await().until(() -> pool.snapshot().connectFailure().isPresent());

        advance(Duration.ofSeconds(50), Duration.ofMillis(500));

        assertThat(refusal.hits()).as("at 0, 10 and 30 s").isBetween(2, 3);
        assertThat(logs.awaitWarnings()).first().asString().contains("refused a login");
    }

    @Test
    void theFirstFailedConnectFailsItsCallersWithTheDriversError() throws SQLException {
        PooledDataSource pool = pool(5);
        SQLException error = new SQLException("no such database", "3D000");
        Rig slow = database.on("connect").block();
        database.on("connect").once().fail(error);
        List<Borrower> callers = List.of(Borrower.queuedOn(pool), Borrower.queuedOn(pool));
        slow.release();

        assertThat(callers).map(Borrower::failure).containsOnly(error);
        assertThat(pool.snapshot().connectFailure()).contains(error);
        await().until(() -> threadsOf(pool) == 0);

        Borrower later = Borrower.queuedOn(pool);
        assertThat(database.connectAttempts()).as("before the back-off allows").isEqualTo(1);
        clock.advance(pool.getConnectBackoff());
        assertThat(later.connection().isValid(1)).isTrue();
    }

    @Test
    void aFailedStartCanBeMendedWithASetter() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setUrl("jdbc:nothing:here");
        assertThatThrownBy(pool::start).hasMessageContaining("No JDBC driver accepts the url jdbc:nothing:here");
        pool.setUrl(database.url());
        pool.start();
        assertThatThrownBy(() -> pool.setUrl("jdbc:other")).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void startTimeoutKeepsTryingButNeverExtendsABorrowersDeadline() throws Exception {
        PooledDataSource pool = pool(1);
        pool.setStartTimeout(Duration.ofSeconds(20));
        pool.setAcquireTimeout(Duration.ofSeconds(1));
        Rig down = database.on("connect").fail("08001");
        FutureTask<Throwable> start = new FutureTask<>(() -> catchThrowable(pool::start));
        new Thread(start).start();
        await().until(() -> pool.snapshot().waiting() == 1);

        assertThat((Throwable) borrowAsTimePasses(pool).failure())
                .isInstanceOf(AcquireTimeoutException.class)
                .hasRootCauseMessage("Rigged failure of connect");
        assertThat(start.isDone()).isFalse();

        down.release();
        advanceUntil(Duration.ofMillis(50), start::isDone);
        assertThat(start.get()).isNull();
    }

    @Test
    void aNegativeStartTimeoutStartsWithoutAConnection() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setStartTimeout(Duration.ofMillis(-1));
        database.on("connect").times(3).fail("08001");
        pool.start();
        assertThat(borrowAsTimePasses(pool).connection().isValid(1)).isTrue();
    }

    @Test
    void aConnectionWhoseSetUpFailsIsClosed() {
        PooledDataSource pool = pool(1);
        pool.setInitSql("SET wrong");
        database.on("execute").fail("42601");
        assertThatThrownBy(pool::start).hasMessageContaining("Rigged failure");
        assertThat(database.live()).isZero();
    }

    @Test
    void aVendorsDataSourceWinsOverTheUrl() throws SQLException {
        PooledDataSource byInstance = pool(1);
        byInstance.setUrl("jdbc:nothing:here");
        byInstance.setDataSource(database.dataSource());
        PooledDataSource byName = pool(1);
        byName.setUrl("jdbc:nothing:here");
        byName.setDataSourceClassName(StubDataSource.class.getName());
        byName.addDataSourceProperty("url", database.url());

        assertThat(byInstance.getConnection().isValid(1)).isTrue();
        assertThat(byName.getConnection().isValid(1)).isTrue();
        assertThat(byInstance.unwrap(StubDataSource.class)).isSameAs(byInstance.getDataSource());
    }

    @Test
    void driverPropertiesAndCredentialsReachTheDriver() throws SQLException {
        PooledDataSource pool = pool(1);
        pool.setCredentials(new Credentials("app", " pass "));
        pool.addDataSourceProperty("prepareThreshold", 0);

        assertThat(physical(pool.getConnection("app", " pass ")).properties())
                .containsOnly(entry("user", "app"), entry("password", " pass "), entry("prepareThreshold", "0"));
    }

    @Test
    void hungConnectsStayBoundedOverManyFailedStarts() throws SQLException {
        PooledDataSource pool = pool(2);
        pool.setSettings("acquireTimeout=1s; openTimeout=10s");
        Semaphore answer = new Semaphore(0);
        database.on("connect").run(call -> answer.acquireUninterruptibly());

        for (int second = 0; second < 60; second++) {
            CompletableFuture<Connection> caller = pool.getConnectionAsync();
            clock.pass(Duration.ofSeconds(1));
            await().until(caller::isDone);
        }

        int hung = database.connectAttempts();
        Optional<AcquireTimeoutException> diagnosis = pool.diagnose();
        answer.release(1000);
        assertThat(hung).as("the cap and maxSize").isEqualTo(32 + 2);
        assertThat((Throwable) diagnosis.orElseThrow()).hasMessageContaining("cap of abandoned connects");
        pool.setAcquireTimeout(Duration.ofMinutes(1));
        assertThat(borrowAsTimePasses(pool).connection().isValid(1)).isTrue();
    }
}

package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.codahale.metrics.MetricRegistry;
import io.fairpool.PooledDataSource;
import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.PinCause;
import io.fairpool.api.PoolListener;
import io.fairpool.api.Tenant;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.Programs;
import io.fairpool.testing.Relay;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PostgresReplicasTest extends ReplicaSuite {
    private Postgres primary;
    private Postgres standby;
    private Postgres second;
    private boolean promoted;

    @BeforeAll
    void start() {
        primary = Postgres.start("wal_writer_delay=5ms", "wal_retrieve_retry_interval=50ms");
        primary.database().execute(TABLE);
        primary.database().execute("CREATE USER plain", "GRANT ALL ON counter TO plain");
        second = primary.startStandby();
        standby = primary.startStandby();
        primaryUrl = primary.url();
        replicaUrl = standby.url();
        user = "plain";
        onReplica = "SELECT count(*) FROM pg_settings WHERE name = 'in_hot_standby' AND setting = 'on'";
        lock = "SELECT pg_advisory_xact_lock(1)";
    }

    @AfterAll
    void stop() {
        List.of(standby, second, primary).forEach(Postgres::close);
    }

    @Override
    void replay(boolean on) {
        replay(standby, on);
        if (on && !promoted) {
            replay(second, true);
        }
    }

    private static void replay(Postgres server, boolean on) {
        server.database().execute("SELECT pg_wal_replay_" + (on ? "resume()" : "pause()"));
        await().until(() -> on
                || server.database()
                        .text("SELECT pg_get_wal_replay_pause_state()")
                        .equals("paused"));
    }

    @Override
    void vary(Connection writer, Random random) throws SQLException {
        Sql.execute(writer, "SET synchronous_commit = " + (random.nextInt(3) == 0 ? "off" : "on"));
        if (random.nextInt(8) == 0) {
            Sql.execute(writer, "BEGIN", "UPDATE counter SET n = -1", "ROLLBACK");
        }
    }

    @Test
    void anOpenTransactionOnAQuietPrimaryHoldsNoReadBack() throws SQLException {
        try (PooledDataSource pool = patient();
                Connection open = primary.database().connect()) {
            Sql.execute(open, "BEGIN", "CREATE TABLE unfinished (n int)");
            write();
            assertThat(readsOnReplica(pool)).isTrue();
            Sql.execute(open, "INSERT INTO unfinished VALUES (1)");
            assertThat(readsOnReplica(pool)).isTrue();
        }
    }

    @Test
    void aReplicaThatIsDeadOrHangsGetsReadsOnceItIsWell() throws SQLException {
        try (var relay = new Relay(standby.port());
                PooledDataSource pool = pool(standby.database().urlAt(relay.port()))) {
            standby.crash();
            pool.start();
            awaitProblem(pool, "");
            standby.restart();
            awaitReplica(pool);
            relay.freeze();
            write();
            awaitProblem(pool, "does not answer");
            relay.heal();
            awaitReplica(pool);
        }
    }

    @Test
    void theWaitForAReplicaEndsAtTheAcquireTimeoutOrWithThePool() throws SQLException {
        Background<Boolean> waiting;
        try (PooledDataSource pool = patient()) {
            awaitReplica(pool);
            replay(false);
            write();
            pool.setAcquireTimeout(Duration.ofMillis(50));
            Background<Boolean> hurried = Background.start(() -> readsOnReplica(pool));
            await().until(hurried::isDone);
            pool.setAcquireTimeout(Duration.ofMinutes(1));
            waiting = Background.start(() -> readsOnReplica(pool));
            await().until(() -> waiting.isIn("awaitFresh"));
        }
        assertThat(waiting.failure()).hasMessageContaining("closed");
    }

    @Test
    void aUrlThatLeadsToAStandbyCostsNoLoginForEachSample() throws SQLException {
        try (var relay = new Relay(second.port());
                PooledDataSource pool = pool(replicaUrl)) {
            pool.setUrl(second.database().urlAt(relay.port()) + "?sslmode=disable");
            pool.setMaxSize(1);
            var samples = new Semaphore(0);
            for (int i = 0; i < 5; i++) {
                relay.intercept("pg_postmaster_start_time", true, samples::release);
                await().until(() -> readsOnReplica(pool) && samples.tryAcquire());
            }
            assertThat(pool.snapshot().replicas().get(0).problem().orElse("")).contains("not to the primary");
            assertThat(relay.accepted()).isLessThan(4);
        }
    }

    @Test
    void aServerOfAnotherClusterOrDatabaseGetsNoReads() throws IOException {
        // The test kit copies its servers from one cluster.
        try (var other = EmbeddedPostgres.builder()
                        .setPort(Programs.freePort())
                        .setPGStartupWait(Duration.ofMinutes(1))
                        .start();
                PooledDataSource foreign = pool(other.getJdbcUrl("postgres", "postgres"));
                PooledDataSource mistyped = pool(replicaUrl.replaceAll("postgres$", "template1"))) {
            foreign.setUsername(Postgres.USER);
            awaitProblem(foreign, "another cluster");
            awaitProblem(mistyped, "template1");
        }
    }

    @Test
    void aStaleServerBehindTheSameUrlGetsNoReads() throws SQLException {
        try (var relay = new Relay(standby.port());
                PooledDataSource pool = pool(standby.database().urlAt(relay.port()))) {
            pool.setMinSize(1);
            awaitReplica(pool);
            try (Connection first = readOnly(pool, false)) {
                await().until(() -> {
                    try (Connection attempt = readOnly(pool, false)) {
                        boolean found = isOnReplica(attempt);
                        pool.evict(attempt);
                        relay.redirect(second.port());
                        return found;
                    }
                });
                replay(second, false);
                for (int i = 0; i < 4; i++) {
                    write();
                    readsOnReplica(pool);
                }
                replay(second, true);
                assertThat(Sql.text(first, READ)).isEqualTo(Long.toString(committed.get()));
            }
            awaitReplica(pool);
        }
    }

    @Test
    void aHandleOnThePrimaryIsASessionsHandle() throws SQLException {
        List<PinCause> pins = new ArrayList<>();
        try (PooledDataSource pool = patient()) {
            pool.setResetSql("UPDATE counter SET n = n + 0");
            pool.addListener(new PoolListener() {
                @Override
                public void onPin(PinCause cause) {
                    pins.add(cause);
                }
            });
            String version;
            try (Connection connection = pool.getConnection()) {
                version = Sql.text(connection, "SELECT xmin FROM counter");
                assertThat(pool.snapshot().active()).isOne();
                Sql.execute(connection, "SET work_mem = '7MB'");
            }
            assertThat(primary.database().text("SELECT xmin FROM counter")).isNotEqualTo(version);
            assertThat(pins).isEmpty();
        }
    }

    @Test
    void aTimeoutAndTheMetersShowEachReplicaWithoutItsSecret() throws SQLException {
        var registry = new MetricRegistry();
        try (PooledDataSource pool = pool(replicaUrl + "?password=hunter2", second.url())) {
            pool.setName("shop");
            pool.setMetricRegistry(registry);
            pool.setReplicaWait(Duration.ofSeconds(30));
            pool.setReplicaStaleness(Duration.ofHours(1)); // The third read then waits only for a connection.
            pool.setReplicaMaxSize(1);
            pool.start();
            await().until(() -> pool.snapshot().replicas().stream().allMatch(replica -> replica.total() == 1));
            try (Connection one = readOnly(pool, false);
                    Connection two = readOnly(pool, false);
                    Connection three = readOnly(pool, false)) {
                assertThat(isOnReplica(one) && isOnReplica(two)).isTrue();
                pool.setAcquireTimeout(Duration.ofMillis(200));
                assertThatThrownBy(() -> Sql.text(three, READ))
                        .isInstanceOf(AcquireTimeoutException.class)
                        .hasMessageContainingAll(
                                "Replica shop-replica-1", "Replica shop-replica-2", "lag=", "replica=2")
                        .hasMessageNotContaining("hunter2");
                assertThat(pool.snapshot().loans()).hasSize(2);
                assertThat(registry.getGauges()
                                .get("shop.pool.replica.2.active")
                                .getValue())
                        .isEqualTo(1);
                assertThat(registry.meter("shop.pool.reads.replica").getCount()).isEqualTo(2);
            }
        }
    }

    @Test
    void suspensionReachesTheReplicasAndADemandEndsIt() throws Exception {
        try (PooledDataSource pool = pool(replicaUrl)) {
            awaitReplica(pool);
            assertThat(pool.suspend(Duration.ofSeconds(30))).isTrue();
            await().until(() -> standby.database().backends() == 0);
            pool.resumeOnDemand();
            awaitReplica(pool);
        }
    }

    @Test
    void aTenantsOwnDatabaseNeedNotReportAPosition() throws SQLException {
        try (PooledDataSource pool = pool(replicaUrl)) {
            pool.setTenantResolver(() -> Tenant.named("a").withUrl("jdbc:h2:mem:"));
            try (Connection connection = readOnly(pool, true)) {
                assertThat(Sql.text(connection, "SELECT 1")).isEqualTo("1");
            }
        }
    }

    @Test
    void aPrimaryThatHidesItsPositionFailsTheStart() {
        try (var database = primary.createDatabase();
                PooledDataSource pool = pool(replicaUrl)) {
            database.execute("REVOKE EXECUTE ON FUNCTION pg_current_wal_insert_lsn FROM public");
            pool.setUrl(database.url());
            assertThatThrownBy(pool::start).hasMessageContainingAll("replicaUrls", "pg_current_wal_insert_lsn");
        }
    }

    @Test
    void urlsAreReadAsPeopleTypeThemOrRefusedByName() {
        String a = "jdbc:postgresql://127.0.0.1:1,127.0.0.1:2/shop";
        String b = "jdbc:postgresql://127.0.0.1:3/shop";
        for (String text : List.of(a + " " + b, "\n" + a + "\n\t" + b + "\n", a + "," + b, a + ", " + b + ",")) {
            assertThat(configured("replicaUrls", text).getReplicaUrls()).containsExactly(a, b);
        }
        for (Object bad : List.of(
                List.of(a, " "), "127.0.0.1/shop?password=hunter2", "jdbc:mysql://127.0.0.1/shop?password=hunter2")) {
            assertThatThrownBy(() -> configured("replicaUrls", bad))
                    .hasMessageContaining("replicaUrls")
                    .hasMessageNotContaining("hunter2");
        }
        assertThatThrownBy(() -> configured("settings", "replicaUrls=" + b + ";fleetName=a;fleetBudget=9"))
                .hasMessageContaining("replicaUrls does not work with fleetName");
    }

    private PooledDataSource configured(String key, Object value) {
        var properties = new Properties();
        properties.put("url", primaryUrl);
        properties.put(key, value);
        return PooledDataSource.fromProperties(properties);
    }

    /** Last, since it uses up the second standby. */
    @Test
    @Order(Integer.MAX_VALUE)
    void afterAPromotionNeitherTheNewPrimaryNorTheOldTimelineGetsReads() throws SQLException {
        try (PooledDataSource old = pool(second.url());
                PooledDataSource moved = pool(replicaUrl)) {
            awaitReplica(old);
            second.promote();
            promoted = true;
            awaitProblem(old, "promoted");
            primary.database().execute("CREATE TABLE ahead AS SELECT generate_series(1, 10000)");
            primaryUrl = second.url();
            moved.setUrl(primaryUrl);
            write();
            awaitProblem(moved, "timeline");
        }
    }
}

package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.api.Pooling;
import io.fairpool.api.ReadRoute;
import io.fairpool.api.Tenant;
import io.fairpool.testing.Logs;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What holds with replicas on every database. A subclass starts a primary and a replica, with the table "counter". */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ReplicaSuite {
    static final String READ = "SELECT n FROM counter";
    static final String[] TABLE = {"CREATE TABLE counter (n bigint)", "INSERT INTO counter VALUES (0)"};

    /** The last value whose commit has returned. */
    final AtomicLong committed = new AtomicLong();

    String primaryUrl;
    String replicaUrl;
    String user;

    /** Gives 1 on a replica. */
    String onReplica;

    String lock;

    abstract void replay(boolean on) throws SQLException;

    @AfterEach
    void resume() throws SQLException {
        replay(true);
    }

    Connection direct(String url) throws SQLException {
        return DriverManager.getConnection(url, user, "");
    }

    /** It waits so long that a healthy replica gets every read. */
    PooledDataSource patient() {
        PooledDataSource pool = pool(replicaUrl);
        pool.setReplicaWait(Duration.ofSeconds(30));
        return pool;
    }

    PooledDataSource pool(String... replicas) {
        var pool = new PooledDataSource();
        pool.setUrl(primaryUrl);
        pool.setUsername(user);
        pool.setMaxSize(2);
        pool.setReplicaUrls(List.of(replicas));
        return pool;
    }

    void write() throws SQLException {
        try (Connection outside = direct(primaryUrl)) {
            write(outside);
        }
    }

    void write(Connection connection) throws SQLException {
        Sql.execute(connection, "UPDATE counter SET n = " + (committed.get() + 1));
        committed.incrementAndGet();
    }

    static Connection readOnly(PooledDataSource pool, boolean autoCommit) throws SQLException {
        Connection connection = pool.getConnection();
        connection.setReadOnly(true);
        connection.setAutoCommit(autoCommit);
        return connection;
    }

    /** Reads, which must be fresh, and tells whether a replica answered. */
    boolean readsOnReplica(PooledDataSource pool) throws SQLException {
        long least = committed.get();
        try (Connection connection = readOnly(pool, false)) {
            assertThat(Long.parseLong(Sql.text(connection, READ))).isGreaterThanOrEqualTo(least);
            return isOnReplica(connection);
        }
    }

    boolean isOnReplica(Connection connection) throws SQLException {
        return Sql.text(connection, onReplica).equals("1");
    }

    void awaitReplica(PooledDataSource pool) {
        await().until(() -> readsOnReplica(pool));
    }

    void awaitProblem(PooledDataSource pool, String text) {
        await().untilAsserted(() -> {
            assertThat(readsOnReplica(pool)).isFalse();
            assertThat(pool.snapshot().replicas().get(0).problem().orElse("")).contains(text);
        });
    }

    static long first(ResultSet rows) throws SQLException {
        rows.next();
        return rows.getLong(1);
    }

    @ParameterizedTest
    @EnumSource
    void aTenantBySessionHoldsOnTheReplicaAndOneByLoginStaysOnItsPrimary(Pooling pooling) throws SQLException {
        Tenant bySession = Tenant.named("a").withSchema("information_schema").withSetting("app.tenant", "a");
        Tenant byLogin = Tenant.named("b").withUrl(primaryUrl + (primaryUrl.contains("?") ? "&" : "?") + "tenant=b");
        try (PooledDataSource pool = patient()) {
            pool.setPooling(pooling);
            pool.setReplicaMaxSize(1);
            for (Tenant tenant : List.of(byLogin, bySession, byLogin, bySession)) {
                pool.setTenantResolver(() -> tenant);
                String own = tenant.equals(bySession) ? "SELECT count(*) FROM schemata" : READ;
                try (Connection connection = readOnly(pool, false)) {
                    for (boolean readOnly : List.of(true, true, false)) {
                        connection.setReadOnly(readOnly);
                        Sql.text(connection, own);
                        assertThat(isOnReplica(connection)).isEqualTo(readOnly && tenant.equals(bySession));
                        connection.rollback();
                    }
                }
                pool.setTenantResolver(null);
                awaitReplica(pool);
            }
            assertThat(pool.snapshot().replicas()).hasSize(1);
        }
    }

    /** What a writer does to vary its commits. */
    void vary(Connection writer, Random random) throws SQLException {}

    @ParameterizedTest
    @CsvSource({"SESSION, false", "TRANSACTION, true"})
    void noReadIsStaleWhileReplayStopsAndStarts(Pooling pooling, boolean deferBegin) throws Exception {
        var threads = Executors.newCachedThreadPool();
        try (PooledDataSource pool = pool(replicaUrl);
                Connection writer = direct(primaryUrl)) {
            pool.setPooling(pooling);
            pool.setDeferBegin(deferBegin);
            pool.setMaxSize(4);
            awaitReplica(pool);
            var done = new AtomicBoolean();
            var readers = IntStream.range(0, 2)
                    .mapToObj(seed -> threads.submit((Callable<?>) () -> {
                        for (var random = new Random(seed); !done.get(); ) {
                            readRepeatedly(pool, random);
                        }
                        return seed;
                    }))
                    .toList();
            var random = new Random(7);
            for (int step = 0; step < 120; step++) {
                if (step % 30 == 10 || step % 30 == 20) {
                    replay(step % 30 == 20);
                }
                vary(writer, random);
                write(writer);
                readsOnReplica(pool);
            }
            done.set(true);
            for (var reader : readers) {
                reader.get();
            }
            awaitReplica(pool);
            assertThat(pool.snapshot().reads().get(ReadRoute.LAGGING)).isPositive();
        } finally {
            threads.shutdownNow();
        }
    }

    private void readRepeatedly(PooledDataSource pool, Random random) throws SQLException {
        try (Connection connection = readOnly(pool, random.nextBoolean());
                PreparedStatement kept = connection.prepareStatement(READ)) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED << random.nextInt(2));
            for (int i = 0; i < 3; i++) {
                long least = committed.get();
                assertThat(first(kept.executeQuery())).isGreaterThanOrEqualTo(least);
                if (!connection.getAutoCommit()) {
                    connection.commit();
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void oneHandleReadsOnTheReplicaAndThenWritesBesideAnOpenResult(Pooling pooling) throws SQLException {
        try (PooledDataSource pool = patient()) {
            pool.setPooling(pooling);
            pool.setReplicaMaxSize(1);
            write();
            try (Connection connection = readOnly(pool, false);
                    Statement open = connection.createStatement()) {
                ResultSet rows = open.executeQuery(onReplica);
                assertThat(rows.getStatement()).isSameAs(open);
                connection.commit();
                assertThat(isOnReplica(connection)).isTrue();
                connection.commit();
                connection.setReadOnly(false);
                write(connection);
                connection.commit();
                assertThat(first(rows)).isOne();
                rows.close();
                connection.setReadOnly(true);
                assertThat(first(open.executeQuery(READ))).isEqualTo(committed.get());
                assertThat(isOnReplica(connection)).isEqualTo(pooling == Pooling.TRANSACTION);
            }
            assertThat(pool.snapshot().loans()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void aKeptStatementLeavesAReplicaThatFallsBehind(boolean autoCommit) throws SQLException {
        try (PooledDataSource pool = pool(replicaUrl)) {
            pool.setPooling(Pooling.TRANSACTION);
            try (Connection connection = readOnly(pool, autoCommit);
                    Statement other = connection.createStatement();
                    PreparedStatement kept = connection.prepareStatement("SELECT n + ? FROM counter")) {
                kept.setLong(1, 1000);
                kept.setMaxRows(7);
                awaitReplica(pool);
                ResultSet left = other.executeQuery(READ);
                kept.executeQuery();
                if (!autoCommit) {
                    connection.commit();
                }
                left.next();
                replay(false);
                write();
                assertThat(first(kept.executeQuery())).isEqualTo(committed.get() + 1000);
                assertThat(kept.getMaxRows()).isEqualTo(7);
            }
        }
    }

    @Test
    void aSnapshotLeftOnAReplicaServesNoLaterTransaction() throws SQLException {
        try (PooledDataSource pool = patient()) {
            pool.setPooling(Pooling.TRANSACTION);
            try (Connection connection = readOnly(pool, false);
                    PreparedStatement kept = connection.prepareStatement(READ)) {
                connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                kept.executeQuery();
                connection.commit();
                kept.getMetaData(); // Some drivers begin a transaction for this.
                connection.commit();
                write();
                assertThat(Sql.text(connection, READ)).isEqualTo(Long.toString(committed.get()));
            }
        }
    }

    @Test
    void aLockGoesToThePrimaryIfItComesFirstAndIsRefusedLater() throws SQLException {
        try (PooledDataSource pool = patient()) {
            for (String sql : List.of(lock, READ + " FOR UPDATE", "UPDATE counter SET n = 0")) {
                try (Connection connection = readOnly(pool, false)) {
                    assertThat(isOnReplica(connection)).isTrue();
                    assertThatThrownBy(() -> Sql.execute(connection, sql)).hasMessageContaining("runs on a replica");
                    assertThat(isOnReplica(connection)).isTrue();
                }
            }
            try (Connection connection = readOnly(pool, false)) {
                Sql.execute(connection, lock, READ);
                assertThat(isOnReplica(connection)).isFalse();
            }
            try (Connection connection = readOnly(pool, false)) {
                connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                assertThat(isOnReplica(connection)).isFalse();
            }
            assertThat(pool.snapshot().reads())
                    .containsEntry(ReadRoute.REPLICA, 3L)
                    .containsEntry(ReadRoute.STATEMENT, 1L)
                    .containsEntry(ReadRoute.SERIALIZABLE, 1L);
        }
    }

    /** As Spring's enforceReadOnly does. */
    @Test
    void aTransactionMayBeginByDeclaringItselfReadOnly() throws SQLException {
        try (PooledDataSource pool = patient();
                Connection connection = readOnly(pool, false)) {
            Sql.execute(connection, "SET TRANSACTION READ ONLY");
            assertThat(isOnReplica(connection)).isTrue();
            connection.commit();
            connection.setReadOnly(false);
            write(connection);
            connection.commit();
        }
    }

    @Test
    void hooksMetadataAndSettersTieNoHandleToThePrimary() throws Exception {
        try (PooledDataSource pool = patient()) {
            pool.setBorrowHook(connection -> Sql.execute(connection, "SELECT 1"));
            pool.setReturnHook(connection -> Sql.execute(connection, "SELECT 2"));
            try (Connection connection = pool.getConnection()) {
                assertThat(connection.isValid(5)).isTrue();
                connection.getMetaData().getTables(null, null, "counter", null).close();
                connection.setCatalog(connection.getCatalog());
                connection.setReadOnly(true);
                assertThat(isOnReplica(connection)).isTrue();
            }
            try (Connection ofFuture = pool.getConnectionAsync().get()) {
                ofFuture.setReadOnly(true);
                assertThat(isOnReplica(ofFuture)).isFalse();
            }
            assertThat(pool.snapshot().loans()).isEmpty();
        }
    }

    @Test
    void stalenessSparesTheWaitButNeverHidesOnesOwnWrite() throws Exception {
        try (PooledDataSource pool = pool(replicaUrl)) {
            pool.setReplicaStaleness(Duration.ofHours(1));
            awaitReplica(pool);
            replay(false);
            write();
            try (Connection connection = readOnly(pool, true)) {
                // However much staleness is allowed, the pool soon learns how the replica is.
                await().untilAsserted(() -> {
                    assertThat(isOnReplica(connection)).isTrue();
                    assertThat(pool.snapshot().replicas().get(0).lag()).isGreaterThan(Duration.ofMillis(20));
                });
            }
            try (Connection connection = pool.getConnection()) {
                write(connection);
            }
            assertThat(readsOnReplica(pool)).isFalse();

            assertThatThrownBy(() -> pool.getConnection("another", "user"))
                    .as("a login whose writes the pool would not see")
                    .hasMessageContaining("replicaStaleness");
        }
    }

    @Test
    void lagIsLoggedOnceAndSoIsItsEnd() throws SQLException {
        try (PooledDataSource pool = pool(replicaUrl);
                var logs = new Logs()) {
            replay(false);
            write();
            awaitProblem(pool, "behind");
            replay(true);
            awaitReplica(pool);
            await().untilAsserted(() -> {
                readsOnReplica(pool);
                assertThat(logs.messages())
                        .filteredOn(line -> line.contains("behind"))
                        .hasSize(1);
                assertThat(logs.text()).contains("gets reads again");
            });
        }
    }

    @Test
    void aServerThatIsNoReplicaGetsNoReads() {
        try (PooledDataSource pool = pool(primaryUrl)) {
            awaitProblem(pool, "promoted");
        }
    }
}

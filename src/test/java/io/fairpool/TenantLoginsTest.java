package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.LimitChange;
import io.fairpool.api.PoolListener;
import io.fairpool.api.PoolSnapshot.TenantUse;
import io.fairpool.api.Sizing;
import io.fairpool.api.Tenant;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Call;
import io.fairpool.testing.Rig;
import io.fairpool.testing.StubConnection;
import io.fairpool.testing.StubDatabase;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Tenants with a login of their own, under one cap. */
class TenantLoginsTest extends StubPoolFixture {
    @AutoClose
    private final StubDatabase forgetful = new StubDatabase();

    private static DataSource as(PooledDataSource pool, String user) {
        return pool.forTenant(Tenant.named(user).withCredentials(user, "secret-of-" + user));
    }

    private static String userOf(Connection connection) throws SQLException {
        return physical(connection).properties().getProperty("user");
    }

    private static String userOf(Call connect) {
        return String.valueOf(((Properties) connect.arguments().get(1)).getProperty("user"));
    }

    private List<String> openUsers() {
        return database.connections().stream()
                .filter(StubConnection::isLive)
                .map(connection -> connection.properties().getProperty("user"))
                .toList();
    }

    private static Borrower queued(PooledDataSource pool, DataSource tenant) {
        int ahead = pool.snapshot().waiting();
        Borrower borrower = Borrower.on(tenant);
        await().until(() -> pool.snapshot().waiting() > ahead);
        return borrower;
    }

    @Test
    void manyLoginsNeverHaveMoreThanMaxSizeOpenOpeningOrClosing() throws Exception {
        PooledDataSource pool = realTimePool(4);
        database.recordCalls(false);
        AtomicInteger places = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        database.on("connect").run(call -> most.accumulateAndGet(places.incrementAndGet(), Math::max));
        database.on("connect", "close").delay(Duration.ofMillis(1));
        database.on("close").run(call -> places.decrementAndGet());
        List<Callable<Void>> threads = IntStream.range(0, 12)
                .<Callable<Void>>mapToObj(seed -> () -> {
                    Random random = new Random(seed);
                    for (int i = 0; i < 40; i++) {
                        String user = random.nextInt(8) == 0 ? null : "user" + random.nextInt(20);
                        try (Connection connection = (user == null ? pool : as(pool, user)).getConnection()) {
                            assertThat(userOf(connection)).isEqualTo(user);
                        }
                    }
                    return null;
                })
                .toList();
        as(pool, "first").getConnection().close();
        ExecutorService executor = Executors.newCachedThreadPool();
        try {
            for (Future<Void> done : executor.invokeAll(threads)) {
                done.get();
            }
        } finally {
            executor.shutdown();
        }
        assertThat(most).hasValue(4);
    }

    @Test
    void theLongestIdleConnectionGivesUpItsPlaceOnceItHasClosed() throws SQLException {
        PooledDataSource pool = pool(2);
        for (String user : List.of("a", "b", "a")) {
            as(pool, user).getConnection().close();
            clock.advance(Duration.ofMillis(10));
        }
        Rig closing = database.on("close").block();

        Borrower third = Borrower.on(as(pool, "c"));
        closing.awaitHits(1);
        clock.awaitScheduler();
        assertThat(database.connectAttempts()).isEqualTo(2);
        closing.release();

        third.connection();
        assertThat(openUsers()).containsExactly("a", "c");
    }

    @Test
    void thePoolsOwnConnectionsCountAndDoNotPushBack() throws SQLException {
        PooledDataSource pool = filled(pool(2), 2);

        as(pool, "a").getConnection().close();
        clock.pass(Duration.ofMillis(300));

        assertThat(openUsers()).containsExactly(null, "a");
        assertThat(database.opened()).isEqualTo(3);
        assertThat(database.peak()).isEqualTo(2);
    }

    @Test
    void thePoolFillsUpAgainOnceItsTenantsHaveGone() throws SQLException {
        PooledDataSource pool = pool(2);
        pool.setIdleTimeout(Duration.ofSeconds(20));
        filled(pool, 2);
        as(pool, "a").getConnection().close();

        advanceUntil(
                Duration.ofSeconds(1),
                () -> !openUsers().contains("a") && openUsers().size() == 2);
    }

    @Test
    void aQuietTenantGetsThePlaceOfTheFirstLoanThatABusyOneReturns() throws SQLException {
        PooledDataSource pool = pool(3);
        List<Connection> held = TestPools.borrow(as(pool, "busy"), 3);
        List<Borrower> backlog = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            backlog.add(queued(pool, as(pool, "busy")));
        }
        Borrower quiet = queued(pool, as(pool, "quiet"));
        await().until(() -> quiet.thread().getState() != Thread.State.RUNNABLE);
        clock.awaitScheduler();

        held.get(1).close();

        assertThat(userOf(quiet.connection())).isEqualTo("quiet");
        assertThat(backlog).noneMatch(Borrower::isDone);
        held.get(0).close();
        backlog.get(0).connection();
    }

    @Test
    void aBusyTenantsOnlyConnectionServesItsQueueUntilAnotherHasWaitedLong() throws SQLException {
        PooledDataSource pool = pool(1);
        Connection held = as(pool, "busy").getConnection();
        Borrower quiet = queued(pool, as(pool, "quiet"));
        Borrower second = queued(pool, as(pool, "busy"));
        Borrower third = queued(pool, as(pool, "busy"));
        clock.pass(Duration.ofMillis(50));

        held.close();
        held = second.connection();
        clock.pass(Duration.ofMillis(100));
        held.close();

        held = quiet.connection();
        assertThat(third.isDone()).isFalse();
        held.close();
        third.connection();
    }

    @Test
    void aTenantWithAConnectionClosesAnothersOnlyForAWaitLongerThanALogin() throws SQLException {
        PooledDataSource pool = pool(2);
        database.on("connect").run(call -> clock.advance(Duration.ofMillis(300)));
        as(pool, "idle").getConnection().close();
        Connection held = as(pool, "a").getConnection();

        Borrower second = queued(pool, as(pool, "a"));
        clock.pass(Duration.ofMillis(200));
        assertThat(openUsers()).containsExactly("idle", "a");

        advanceUntil(Duration.ofMillis(50), second::isDone);
        assertThat(physical(second.connection()).id())
                .isNotEqualTo(physical(held).id());
    }

    @Test
    void aWrongPasswordIsRefusedBesideTheRightOnesConnectionAndDoesNotHoldThatBack() throws SQLException {
        database.requireLogin("bob", "right-one");
        PooledDataSource pool = pool(3);
        pool.getConnection("bob", "right-one").close();

        assertThatThrownBy(() -> pool.getConnection("bob", "wrong-one"))
                .isInstanceOfSatisfying(
                        SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("28P01"));

        // The clock stands still, so no pause after the refusal can have ended.
        try (Connection one = pool.getConnection("bob", "right-one");
                Connection two = pool.getConnection("bob", "right-one")) {
            assertThat(physical(one).id()).isNotEqualTo(physical(two).id());
        }
    }

    @Test
    void aLoginThatKeepsFailingPausesWithoutAPlaceAndThenRecovers() throws SQLException {
        PooledDataSource pool = pool(1);
        Rig down =
                database.on("connect").when(call -> userOf(call).equals("down")).fail("08001");
        Borrower.on(as(pool, "down")).failure();
        as(pool, "up").getConnection().close();

        Borrower again = queued(pool, as(pool, "down"));
        clock.awaitScheduler();
        assertThat(down.hits()).isOne();
        assertThat(openUsers()).containsExactly("up");

        down.release();
        advanceUntil(Duration.ofMillis(20), again::isDone);
        again.connection();
    }

    @Test
    void aChangedPasswordEndsTheOldOnesConnections() throws SQLException {
        database.requireLogin("bob", "old-one");
        PooledDataSource pool = pool(3);
        pool.getConnection("bob", "old-one").close();

        database.requireLogin("bob", "new-one");
        pool.getConnection("bob", "new-one").close();

        DataSource old = pool.forTenant(Tenant.named("bob").withCredentials("bob", "old-one"));
        Borrower stale = Borrower.on(old);
        advanceUntil(Duration.ofSeconds(1), stale::isDone);
        assertThat(stale.failure().toString()).contains("Login refused").doesNotContain("old-one");
    }

    @Test
    void twoPasswordsThatBothWorkLiveSideBySide() throws SQLException {
        PooledDataSource pool = pool(3);
        for (int i = 0; i < 20; i++) {
            pool.getConnection("bob", "token-" + i % 2).close();
            await().until(() -> database.live() == pool.snapshot().idle());
            clock.awaitScheduler();
        }
        assertThat(database.opened()).isEqualTo(3);
    }

    @Test
    void loginsThatHangLeaveRoomForTheOthers() throws SQLException {
        PooledDataSource pool = pool(4);
        Rig hung = database.on("connect")
                .when(call -> userOf(call).startsWith("dead"))
                .block();
        for (int i = 0; i < 12; i++) {
            queued(pool, as(pool, "dead" + i));
        }
        hung.awaitHits(4);

        for (String user : List.of("a", "b", "c")) {
            Borrower healthy = Borrower.on(as(pool, user));
            advanceUntil(Duration.ofMillis(200), healthy::isDone);
            healthy.connection().close();
        }
        assertThat(clock.sleepers())
                .as("the dead ones' callers have not yet timed out")
                .isGreaterThan(12);
    }

    @Test
    void aSlowLoginKeepsItsPlaceWhileOthersHaveEnough() throws SQLException {
        PooledDataSource pool = pool(2);
        Rig slow =
                database.on("connect").when(call -> userOf(call).equals("slow")).block();
        Borrower patient = Borrower.on(as(pool, "slow"));
        slow.awaitHits(1);
        Connection held = as(pool, "a").getConnection();
        Borrower third = queued(pool, as(pool, "b"));

        clock.pass(Duration.ofSeconds(2));
        assertThat(database.connectAttempts()).isEqualTo(2);
        held.close();
        third.connection();
        slow.release();

        patient.connection();
        assertThat(database.peak()).isEqualTo(2);
    }

    @Test
    void idleConnectionsBesideASlowLoginAreNoReasonToAbandonIt() throws SQLException {
        PooledDataSource pool = pool(5);
        as(pool, "b").getConnection();
        database.on("connect")
                .when(call -> userOf(call).equals("a"))
                .run(call -> clock.advance(Duration.ofMillis(300)));
        List<Connection> held = TestPools.borrow(as(pool, "a"), 3);
        Rig slow = database.on("connect").when(call -> userOf(call).equals("a")).block();
        Borrower fourth = Borrower.on(as(pool, "a"));
        slow.awaitHits(1);
        clock.pass(Duration.ofSeconds(2));
        held.remove(0).close();
        held.add(fourth.connection());
        for (Connection connection : held) {
            connection.close();
        }
        for (Connection connection : TestPools.borrow(as(pool, "a"), 3)) {
            connection.close();
        }

        Borrower second = Borrower.on(as(pool, "b"));
        advanceUntil(Duration.ofMillis(20), second::isDone);

        assertThat(database.live() + 1).as("those open and the slow one").isEqualTo(5);
    }

    @Test
    void aPoolWhoseOwnLoginIsRefusedStillServesOtherUsers() throws SQLException {
        database.requireLogin("bob", "secret-of-bob");
        PooledDataSource pool = pool(2);
        assertThatThrownBy(pool::getConnection).hasMessageContaining("Login refused");

        Connection bobs = as(pool, "bob").getConnection();
        pool.setAcquireTimeout(Duration.ofSeconds(1));
        assertThat(borrowAsTimePasses(pool).failure().getMessage()).contains("Login refused");

        assertThat(bobs.isValid(1)).isTrue();
        assertThat(pool.snapshot().active()).isOne();
    }

    @Test
    void noPartOfThePoolsLoginStandsInForATenants() throws SQLException {
        PooledDataSource pool = pool(2);
        pool.setUrl(database.url() + "?user=app&password=apps-own&ssl=true");
        pool.getConnection("app", "").close();
        assertThat(database.calls("connect").get(0).arguments().toString())
                .contains("ssl=true")
                .doesNotContain("apps-own");

        PooledDataSource other = pool(2);
        other.setUsername("app");
        other.setCatalog("main");
        String url = database.url() + "?user=bob";
        try (Connection own = other.forTenant(Tenant.named("bob").withUrl(url)).getConnection();
                Connection asPool = other.forTenant(Tenant.named("c").withUrl(database.url() + "?db=c"))
                        .getConnection()) {
            assertThat(database.calls("connect").get(1).arguments().get(0)).isEqualTo(url);
            assertThat(userOf(own)).isNull();
            assertThat(userOf(asPool)).isEqualTo("app");
            assertThat(database.calls("setCatalog")).isEmpty();
        }
    }

    @Test
    void aLoginNeedsNoneOfWhatReplicasAskOfAServer() throws SQLException {
        PooledDataSource pool = pool(2);
        pool.setReplicaUrls(List.of(forgetful.url()));

        assertThat(userOf(as(pool, "a").getConnection())).isEqualTo("a");
    }

    @Test
    void aLoginThatHasFailedOnceIsNotKeptOutByOneThatHangs() throws SQLException {
        PooledDataSource pool = filled(pool(4), 4);
        Rig blip = database.on("connect").when(call -> userOf(call).equals("a")).fail("08001");
        Borrower.on(as(pool, "a")).failure();
        blip.release();
        as(pool, "b").getConnection().close();
        Rig hung =
                database.on("connect").when(call -> userOf(call).equals("dead")).block();
        queued(pool, as(pool, "dead"));
        hung.awaitHits(1);
        clock.pass(Duration.ofSeconds(2));

        assertServedWithin(Duration.ofSeconds(2), pool, "a");
    }

    @Test
    void aSlowLoginsBacklogDoesNotKeepOthersFromIdlePlaces() throws SQLException {
        PooledDataSource pool = pool(4);
        Rig first = database.on("connect").run(call -> clock.advance(Duration.ofSeconds(3)));
        as(pool, "slow").getConnection();
        first.release();
        database.on("connect").when(call -> userOf(call).equals("slow")).block();
        as(pool, "quick").getConnection();
        as(pool, "c").getConnection().close();
        as(pool, "d").getConnection().close();
        queued(pool, as(pool, "slow"));
        clock.pass(Duration.ofMillis(2_900));
        as(pool, "c").getConnection().close();
        as(pool, "d").getConnection().close();
        clock.pass(Duration.ofMillis(200));

        assertServedWithin(Duration.ofSeconds(1), pool, "quick");
    }

    /** The clock stops after that time, so a worker that is slow to be scheduled cannot fail this. */
    private void assertServedWithin(Duration time, PooledDataSource pool, String user) throws SQLException {
        int ahead = pool.snapshot().waiting();
        Borrower borrower = Borrower.on(as(pool, user));
        await().until(() -> borrower.isDone() || pool.snapshot().waiting() > ahead);
        clock.pass(time);
        assertThat(userOf(borrower.connection())).isEqualTo(user);
    }

    @Test
    void thePoolsOwnCredentialsDoNotReplaceTheResolversTenant() throws SQLException {
        PooledDataSource pool = pool(2);
        pool.setUsername("app");
        pool.setTenantResolver(() -> Tenant.named("acme").withCredentials("acme", "x"));

        assertThat(userOf(pool.getConnection("app", ""))).isEqualTo("acme");
        assertThat(userOf(pool.getConnection("bob", ""))).isEqualTo("bob");
        assertThatThrownBy(() -> pool.getConnection("", "y")).hasMessageContaining("needs a username");
    }

    @Test
    void aTimeoutNamesTheTenantsThatHoldThePool() throws SQLException {
        PooledDataSource pool = pool(3);
        pool.setAcquireTimeout(Duration.ofMillis(200));
        TestPools.borrow(as(pool, "big"), 2);
        as(pool, "line\nbreak").getConnection();

        Borrower late = Borrower.on(as(pool, "late"));
        advanceUntil(Duration.ofMillis(20), late::isDone);

        AcquireTimeoutException timeout = (AcquireTimeoutException) late.failure();
        assertThat(timeout.reason()).isEqualTo(AcquireTimeoutException.Reason.ALL_LENT);
        assertThat(timeout.getMessage())
                .contains("active=3", "\"late\" is not held back by its own limit", "\"big\" (active=2", "line break")
                .doesNotContain("secret-of");
        assertThat(timeout.snapshot().tenants())
                .extracting(TenantUse::name, TenantUse::active, TenantUse::waiting)
                .containsExactly(tuple("big", 2, 0), tuple("line\nbreak", 1, 0), tuple("late", 0, 1));
        assertThat(pool.diagnose()).isPresent();
    }

    @Test
    void aForgottenLoginLeavesNeitherItsPasswordNorAThread() throws SQLException {
        logs.close(); // It would keep the arguments of each line.
        PooledDataSource pool = adopt(TestPools.on(forgetful.recordCalls(false), 1));
        String password = new String(new char[] {'g', 'o', 'n', 'e'});
        var reachable = new WeakReference<>(password);
        pool.getConnection("once", password).close();
        password = null;

        as(pool, "next").getConnection().close();

        assertThat(pool.snapshot().tenants())
                .extracting(TenantUse::name, TenantUse::idle)
                .containsExactly(tuple("next", 1));
        await().until(() -> {
            System.gc();
            return reachable.get() == null && threadsOf(pool) == 0;
        });
    }

    @Test
    void theOperatorsControlsReachEveryLogin() throws Exception {
        PooledDataSource pool = pool(3);
        List<LimitChange> changes = new ArrayList<>();
        pool.addListener(new PoolListener() {
            @Override
            public void onLimitChange(LimitChange change) {
                changes.add(change);
            }
        });
        Connection held = as(pool, "a").getConnection();
        as(pool, "b").getConnection().close();
        as(pool, "c").getConnection().close();

        pool.setMaxSize(1);
        await().until(() -> openUsers().equals(List.of("a")) && !changes.isEmpty());
        assertThat(changes).hasSize(1);
        assertThat(pool.revoke(pool.snapshot().loans().get(0).id())).isTrue();
        assertThat(held.isClosed()).isTrue();

        as(pool, "b").getConnection().close();
        assertThat(pool.suspend(Duration.ofSeconds(10))).isTrue();
        assertThat(database.live()).isZero();
        Borrower resumed = queued(pool, as(pool, "b"));
        pool.resume();
        resumed.connection();

        Borrower dismissed = queued(pool, as(pool, "c"));
        pool.setShutdownTimeout(Duration.ZERO);
        pool.close();
        assertThat(dismissed.failure().getMessage()).contains("is closed");
        assertThat(database.live()).isZero();
        assertThatThrownBy(as(pool, "d")::getConnection).hasMessageContaining("is closed");
    }

    @Test
    void whatCannotServeATenantSaysSoByName() {
        PooledDataSource fleet = pool(2);
        fleet.setFleetName("shop");
        fleet.setFleetBudget(5);
        PooledDataSource sized = pool(2);
        sized.setSizing(Sizing.ADAPTIVE);
        PooledDataSource xa = pool(2);
        xa.setXaDataSourceClassName("org.postgresql.xa.PGXADataSource");
        xa.setTenantResolver(() -> null);
        PooledDataSource vendor = pool(2);
        vendor.setDataSource(database.dataSource());

        assertRefused(as(fleet, "a"), "fleetName");
        assertRefused(as(sized, "a"), "sizing");
        assertRefused(xa, "XA");
        assertRefused(xa.forTenant(Tenant.named("a").withRole("r")), "XA");
        assertRefused(vendor.forTenant(Tenant.named("a").withUrl("jdbc:stub:other")), "vendor's data source");
        assertRefused(pool(1).forTenant(Tenant.named("a").withSchema("s")), "PostgreSQL, MySQL or MariaDB");
    }

    private static void assertRefused(DataSource source, String name) {
        assertThatThrownBy(source::getConnection)
                .isInstanceOf(SQLFeatureNotSupportedException.class)
                .hasMessageContaining(name);
    }

    @Test
    void aTenantIsAValueThatShowsNoSecret() {
        Tenant tenant = Tenant.named("acme")
                .withUrl("jdbc:postgresql://h/acme?password=first")
                .withCredentials("bob", "second")
                .withSetting("App.Key", "third");

        assertThat(tenant).isEqualTo(tenant.withSetting("app.key", "third")).isNotEqualTo(tenant.withRole("r"));
        assertThat(pool(1).forTenant(tenant).toString())
                .contains("acme", "bob", "app.key")
                .doesNotContain("first", "second", "third");
        assertThatIllegalArgumentException().isThrownBy(() -> tenant.withSchema(""));
        assertThatIllegalArgumentException().isThrownBy(() -> tenant.withRole("a\0b"));
        assertThatIllegalArgumentException().isThrownBy(() -> tenant.withSetting("a\"; RESET ROLE", "x"));
        assertThatIllegalArgumentException().isThrownBy(() -> tenant.withMaxSize(0));
    }
}

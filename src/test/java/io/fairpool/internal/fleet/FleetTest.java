package io.fairpool.internal.fleet;

import static io.fairpool.TestPools.borrow;
import static io.fairpool.TestPools.closeAll;
import static io.fairpool.internal.fleet.Fleets.ask;
import static io.fairpool.internal.fleet.Fleets.locks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.Credentials;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.Logs;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.Relay;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** How a fleet meets the pool's other features and faults, on a real server. */
class FleetTest extends FleetFixture {
    private static final String PID = "SELECT pg_backend_pid()";

    private List<String> wants() {
        return database.column("SELECT value >> 16 FROM " + locks(LockLayout.DEMAND));
    }

    private void terminateControlConnections() {
        database.column("SELECT pg_terminate_backend(pid, 10000) FROM " + locks(LockLayout.MEMBER));
    }

    private static Stream<String> threadsOf(String pool) {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith(pool + " "));
    }

    @Test
    void theServerShowsTheDocumentedLocks() throws SQLException {
        try (Connection loan = pool("a", 500, "maxSize=1").getConnection()) {
            String rows = "SELECT concat_ws(' ', classid::int4, CASE WHEN classid::int4 <> -1830104588 THEN objid END,"
                    + " mode, pid = " + ask(loan, PID) + ") " + ControlConnection.FLEET_LOCKS;

            assertThat(database.column(rows))
                    .containsExactlyInAnyOrder(
                            "-1830104592 16777716 ShareLock f",
                            "-1830104591 0 ExclusiveLock t",
                            "-1830104590 0 ExclusiveLock f",
                            "-1830104589 65536 ShareLock f",
                            "-1830104588 ShareLock f");
        }
    }

    @Test
    void theDocumentedQueryShowsWhoHasWhat() throws Exception {
        String page = Files.readString(Path.of("docs", "scaling-out.md"));
        String query = page.substring(page.indexOf("```sql") + "```sql".length(), page.indexOf(";\n```"));

        pool("a", 2, "minSize=2").start();

        assertThat(database.column("SELECT concat_ws(' ', application_name, owns, wants) FROM (" + query + ") pools"))
                .containsExactly("a 2 2");
    }

    @Test
    void fleetsOfOtherNamesAndDatabasesHaveBudgetsOfTheirOwn() throws SQLException {
        try (var other = Postgres.newDatabase()) {
            pool("a", 1).getConnection();
            pool("b", 1, "fleetName=it's; another").getConnection();
            fleets.pool("c", other.url(), 1).getConnection();

            assertThat(database.backends() + other.backends()).isEqualTo(6);
        }
    }

    @Test
    void anOrdinaryRoleIsEnoughEvenAtItsConnectionLimit() throws SQLException {
        String role = "fleet_" + database.name();
        database.execute("CREATE USER " + role + " CONNECTION LIMIT 4");

        assertThat(borrow(pool("a", 3, "username=" + role), 3)).hasSize(3);
    }

    @Test
    void aTimeoutSaysThatOthersHoldTheBudget() throws SQLException {
        Connection loan = pool("holder", 1).getConnection();
        var starved = pool("starved", 1);
        Borrower patient = Borrower.on(starved);
        await().until(() -> wants().equals(List.of("1", "1")));
        await().until(() -> starved.snapshot().limit() == 0);

        starved.setAcquireTimeout(Duration.ofMillis(50));
        var timeout = catchThrowableOfType(AcquireTimeoutException.class, starved::getConnection);
        loan.close();

        assertThat(timeout.reason()).isEqualTo(AcquireTimeoutException.Reason.NO_FLEET_SHARE);
        assertThat(patient.connection()).isNotNull();
    }

    @Test
    void poolsThatDisagreeFollowTheSmallestBudgetAndSaySo() throws SQLException {
        try (var logs = new Logs()) {
            var old = pool("old", 6, "minSize=6");
            old.start();
            await().until(() -> holders(LockLayout.SLOT).size() == 6);

            var next = pool("new", 2);
            next.start();
            await().until(() -> database.backends("old") == 2 && database.backends("new") == 2);
            await().untilAsserted(() -> assertThat(logs.warnings())
                    .filteredOn(warning -> warning.contains("disagree on fleetBudget: [2, 6]"))
                    .hasSize(2)
                    .allMatch(warning -> warning.contains("All follow the smallest, 2")));

            next.close();
            await().until(() -> holders(LockLayout.SLOT).size() == 6);
        }
    }

    @Test
    void aPoolOfAnotherLayoutVersionIsNamedAndItsBudgetAndSlotsRespected() throws SQLException {
        int base = LockLayout.of("shop").base();
        try (var logs = new Logs();
                Connection later = database.connect()) {
            ask(later, "SELECT pg_advisory_lock_shared(" + base + ", " + (2 << 24 | 3) + ")");
            ask(later, "SELECT pg_advisory_lock(" + (base + LockLayout.TICKET) + ", 0)");

            pool("a", 10, "minSize=10").start();

            await().untilAsserted(() -> assertThat(database.column("SELECT value FROM " + locks(LockLayout.SLOT)))
                    .containsExactlyInAnyOrder("1", "2"));
            logs.awaitWarning("lock layout [2]");
        }
    }

    @Test
    void aPoolAsksOnlyForWhatItsSizingAllows() throws SQLException {
        var pool = pool("a", 10, "sizing=overflow", "minSize=2", "overflowAfter=1h", "acquireTimeout=0");
        borrow(pool, 2);
        Borrower third = Borrower.queuedOn(pool);
        await().during(Duration.ofMillis(300)).until(() -> wants().equals(List.of("2")));

        pool.setOverflowAfter(Duration.ofMillis(1));

        assertThat(third.connection()).isNotNull();
    }

    @Test
    void sparesCountAsDemand() throws SQLException {
        pool("a", 10, "minIdle=2").getConnection();

        await().until(() -> holders(LockLayout.SLOT).size() == 3);
    }

    @Test
    void aPoolWhoseCallersMayNotQueueStillGrows() throws SQLException {
        var pool = pool("a", 10, "maxWaiters=0");
        pool.start();

        await().ignoreException(AcquireTimeoutException.class)
                .until(() -> pool.getConnection() != null && pool.snapshot().active() == 4);
    }

    @Test
    void aNewConnectionKeepsItsConfiguredState() throws SQLException {
        var pool = pool("a", 2, "autoCommit=false", "networkTimeout=7s", "driver.options=-c tcp_keepalives_count=7");

        try (Connection loan = pool.getConnection()) {
            assertThat(database.backendStates()).doesNotContain("idle in transaction");
            assertThat(loan.getNetworkTimeout()).isEqualTo(7000);
            loan.rollback();
            assertThat(ask(loan, "SHOW tcp_keepalives_idle")).isEqualTo("10");
            assertThat(ask(loan, "SHOW tcp_keepalives_count")).isEqualTo("7");
            assertThat(ask(loan, "SHOW idle_session_timeout")).isEqualTo("0");
        }
    }

    @Test
    void aResetSqlThatSparesTheLockKeepsTheSlot() throws SQLException {
        var pool = pool("a", 2, "resetSql=CLOSE ALL; RESET ALL; UNLISTEN *; DISCARD TEMP; DISCARD SEQUENCES");
        String pid = ask(pool, PID);

        assertThat(holders(LockLayout.SLOT)).containsExactly(pid);
        assertThat(ask(pool, PID)).isEqualTo(pid);
    }

    @Test
    void aConnectionWhoseBorrowerDropsItsLockStaysCountedAndIsReplaced() throws SQLException {
        try (var logs = new Logs()) {
            var pool = pool("a", 1);
            Connection careless = pool.getConnection();
            try (Statement statement = careless.createStatement()) {
                statement.execute("DISCARD ALL");
            }
            String pid = ask(careless, PID);
            Borrower rival = Borrower.on(pool("b", 1));
            await().until(() -> wants().size() == 2 && logs.text().contains("DISCARD ALL"));
            await().during(Duration.ofMillis(300)).until(() -> !rival.isDone());

            careless.close();

            rival.connection().close();
            assertThat(ask(pool, PID)).isNotEqualTo(pid);
        }
    }

    @Test
    void withoutItsControlConnectionAPoolServesFromWhatIsOpenAndOpensNoMore() throws SQLException {
        String role = "fleet_" + database.name();
        database.execute("CREATE USER " + role);
        var pool = pool("a", 5, "username=" + role);
        closeAll(borrow(pool, 2));
        try (var logs = new Logs()) {
            database.execute("ALTER ROLE " + role + " CONNECTION LIMIT 2");
            terminateControlConnections();
            await().until(() -> logs.text().contains("a cannot connect"));
        }

        for (Connection loan : borrow(pool, 2)) {
            assertThat(ask(loan, "SELECT 1")).isEqualTo("1");
        }
        Borrower third = Borrower.queuedOn(pool);
        assertThat(database.backends()).isLessThanOrEqualTo(3);
        assertThat(holders(LockLayout.SLOT)).hasSize(2);

        database.execute("ALTER ROLE " + role + " CONNECTION LIMIT -1");
        assertThat(third.connection()).isNotNull();
    }

    @Test
    void theControlConnectionRejoinsWithTheProvidersCurrentCredentials() throws SQLException {
        String role = "fleet_" + database.name();
        database.createUser(role, "first secret");
        var credentials = new AtomicReference<>(new Credentials(role, "first secret"));
        var pool = pool("a", 2);
        pool.setCredentialsProvider(credentials::get);
        pool.start();
        var before = holders(LockLayout.MEMBER);

        database.execute("ALTER ROLE " + role + " PASSWORD 'second secret'");
        credentials.set(new Credentials(role, "second secret"));
        terminateControlConnections();

        await().untilAsserted(
                        () -> assertThat(holders(LockLayout.TICKET)).hasSize(1).isNotEqualTo(before));
    }

    @Test
    void aWrongPasswordFailsTheStartAndLeavesNothing() {
        String role = "fleet_" + database.name();
        database.createUser(role, "right");
        var pool = pool("refused", 2, "username=" + role, "password=wrong");

        assertThatThrownBy(pool::start)
                .isInstanceOfSatisfying(
                        SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("28P01"));
        await().until(() -> threadsOf("refused").findAny().isEmpty());
    }

    @Test
    void aFailedSetUpFailsTheStartAndTakesTheControlConnectionWithIt() {
        var pool = pool("misspelt", 2, "initSql=SELEC 1");

        assertThatThrownBy(pool::start).hasMessageContaining("SELEC");
        await().until(() ->
                database.backends() == 0 && threadsOf("misspelt").findAny().isEmpty());
    }

    @Test
    void theControlConnectionFollowsTheAddressToAnotherServer() throws SQLException {
        try (var next = Postgres.start();
                var relay = new Relay(database.port())) {
            next.database().execute("CREATE DATABASE " + database.name());
            var pool = fleets.pool("a", database.urlAt(relay.port()), 3);
            closeAll(borrow(pool, 2));

            relay.redirect(next.port());
            borrow(pool, 2).forEach(pool::evict);
            Connection moved = pool.getConnection();

            assertThat(ask(moved, "SHOW port")).isEqualTo(Integer.toString(next.port()));
            assertThat(ask(moved, "SELECT count(*) FROM " + locks(LockLayout.MEMBER)))
                    .isEqualTo("1");
            await().until(() -> holders(LockLayout.MEMBER).isEmpty());
            pool.close();
        }
    }

    @Test
    void suspensionClosesTheControlConnectionToo() throws Exception {
        try (var relay = new Relay(database.port())) {
            var pool = fleets.pool("sleeper", database.urlAt(relay.port()), 3);
            pool.start();

            assertThat(pool.suspend(Duration.ofSeconds(20))).isTrue();
            await().until(() -> database.backends() == 0);
            assertThat(relay.accepted()).isEqualTo(2);

            pool.resume();
            assertThat(borrow(pool, 3)).hasSize(3);
            pool.close();
        }
    }

    @Test
    void aPoolResumedWhileAConnectionIsStillOnLoanRejoins() throws Exception {
        var pool = pool("a", 3);
        pool.getConnection();
        pool.suspend();
        await().until(() -> holders(LockLayout.MEMBER).isEmpty());

        pool.resume();

        assertThat(borrow(pool, 2)).hasSize(2);
    }

    @Test
    void closingLeavesNoConnectionAndNoThread() throws SQLException {
        var pool = pool("closing", 3);
        closeAll(borrow(pool, 3));
        assertThat(threadsOf("closing")).contains("closing fleet");

        pool.close();

        await().until(() ->
                database.backends() == 0 && threadsOf("closing").findAny().isEmpty());
    }

    @Test
    void closingEndsACensusThatHangs() throws SQLException {
        try (var relay = new Relay(database.port())) {
            var pool = fleets.pool("hung", database.urlAt(relay.port()), 3);
            pool.start();
            relay.freeze();
            await().until(() -> Thread.getAllStackTraces().entrySet().stream()
                    .filter(thread -> thread.getKey().getName().equals("hung fleet"))
                    .flatMap(thread -> Stream.of(thread.getValue()))
                    .anyMatch(frame -> frame.getMethodName().equals("processResults")));

            pool.close();

            // Sooner than the control connection's own network timeout.
            await().atMost(Duration.ofSeconds(3))
                    .until(() -> threadsOf("hung").findAny().isEmpty());
        }
    }
}

package io.fairpool.servers;

import static io.fairpool.servers.Sql.assertFails;
import static io.fairpool.servers.Sql.column;
import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fairpool.api.ConnectionHook;
import io.fairpool.api.PinCause;
import io.fairpool.servers.Subject.Binding;
import io.fairpool.testing.Logs;
import jakarta.transaction.RollbackException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a loan promises under every binding. A subclass names the server, and adds the state that its SQL can leave. */
@SuppressWarnings("try") // Some handles are only held.
abstract class ContractSuite {
    final Target target;
    final Phrases phrases;

    @AutoClose
    final Logs logs = new Logs();

    @AutoClose
    final Connection outside;

    /** The target has a table {@code items} with a generated {@code id} and a {@code note}. */
    ContractSuite(Target target, Phrases phrases) throws SQLException {
        this.target = target;
        this.phrases = phrases;
        outside = target.connect();
        execute(outside, "DELETE FROM items");
    }

    /** SQL that takes the named lock, and keeps it beyond its transaction. */
    abstract String lock(String name);

    abstract String unlock(String name);

    abstract boolean isLocked(String name) throws SQLException;

    /** SQL that sets the session's variable, whose value {@link #readVariable} gives, or an empty text. */
    abstract String setVariable(String value);

    abstract String readVariable();

    /** Statements that leave state, each with a query that shows it. */
    abstract Map<String, String> leftovers();

    final Subject subject(Binding binding, String settings) throws Exception {
        return new Subject(target, binding, settings);
    }

    @ParameterizedTest
    @EnumSource
    void onlyCommittedWorkStays(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "")) {
            for (int round = 0; round < 2; round++) {
                subject.transaction(true, c -> execute(c, "INSERT INTO items (note) VALUES ('kept')"));
                subject.transaction(false, c -> execute(c, "INSERT INTO items (note) VALUES ('dropped')"));
                execute(subject.source, "BEGIN", "INSERT INTO items (note) VALUES ('typed')");
                execute(subject.source, "INSERT INTO items (note) VALUES ('kept')");
            }
            assertThat(column(outside, "SELECT note FROM items")).hasSize(4).containsOnly("kept");
            assertThat(subject.logins).hasValue(1);
            assertThat(subject.resets).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLoanHasTheModesThatItAsksForAndTheNextHasNone(Binding binding) throws Exception {
        String view = "SELECT " + phrases.view();
        try (Subject subject = subject(binding, "");
                Connection fresh = target.connect()) {
            String plain = text(fresh, view);
            for (boolean autoCommit : new boolean[] {true, false, false, true}) {
                ConnectionHook ask = connection -> {
                    connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                    connection.setReadOnly(true);
                    connection.setAutoCommit(autoCommit);
                };
                try (Connection connection = subject.source.getConnection();
                        Connection bare = target.connect()) {
                    ask.apply(connection);
                    ask.apply(bare);
                    assertThat(text(connection, view)).isEqualTo(text(bare, view));
                }
            }
            assertThat(text(subject.source, view)).isEqualTo(plain);
        }
    }

    @ParameterizedTest
    @EnumSource
    void eachHookRunsOnceForAHandle(Binding binding) throws Exception {
        List<String> calls = new ArrayList<>();
        try (Subject subject = subject(binding, "")) {
            subject.pool.setBorrowHook(connection -> calls.add("borrow " + text(connection, "SELECT 1")));
            subject.pool.setReturnHook(connection -> calls.add("return " + text(connection, "SELECT 2")));
            Connection connection = subject.source.getConnection();
            assertThat(calls).containsExactly("borrow 1");
            execute(connection, "SELECT 3");
            execute(connection, "SELECT 4");
            connection.close();
            connection.close();
            subject.transaction(true, c -> execute(c, "SELECT 5"));
            subject.source.getConnection().close();
        }
        assertThat(calls).containsExactly("borrow 1", "return 2", "borrow 1", "return 2", "borrow 1", "return 2");
    }

    @ParameterizedTest
    @EnumSource
    void whatAHookSetsStaysWithItsHandleAndReachesNoOther(Binding binding) throws Exception {
        ThreadLocal<String> tenant = new ThreadLocal<>();
        try (Subject subject = subject(binding, "")) {
            subject.pool.setBorrowHook(connection -> {
                if (tenant.get() != null) {
                    execute(connection, setVariable(tenant.get()));
                }
            });
            tenant.set("ann");
            try (Connection connection = subject.source.getConnection()) {
                tenant.set("bob");
                assertThat(text(connection, readVariable())).isEqualTo("ann");
                assertThat(text(connection, readVariable())).isEqualTo("ann");
            }
            subject.source.getConnection().close();
            tenant.remove();
            assertThat(text(subject.source, readVariable())).isEmpty();
            assertThat(subject.logins).hasValue(1);
        }
        assertThat(logs.warnings()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void noStateOutlivesItsLoanAndNoneCostsALogin(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "")) {
            for (var leftover : leftovers().entrySet()) {
                String fresh = outcome(subject.source, leftover.getValue());
                try (Connection connection = subject.source.getConnection()) {
                    execute(connection, leftover.getKey());
                    assertThat(outcome(connection, leftover.getValue()))
                            .as(leftover.getKey())
                            .isNotEqualTo(fresh);
                }
                assertThat(outcome(subject.source, leftover.getValue()))
                        .as(leftover.getKey())
                        .isEqualTo(fresh);
            }
            assertThat(subject.logins).hasValue(1);
        }
    }

    static String outcome(DataSource source, String sql) throws SQLException {
        try (Connection connection = source.getConnection()) {
            return outcome(connection, sql);
        }
    }

    static String outcome(Connection connection, String sql) {
        try {
            return column(connection, sql).toString();
        } catch (SQLException e) {
            return e.getSQLState();
        }
    }

    @ParameterizedTest
    @EnumSource
    void stateThatATransactionCommittedIsRemovedToo(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "")) {
            subject.transaction(true, connection -> execute(connection, "SELECT set_tenant('ann')"));
            assertThat(text(subject.source, readVariable())).isEmpty();
            assertThat(subject.resets).first().isEqualTo(PinCause.FUNCTION);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aResetBringsBackTheSetUp(Binding binding) throws Exception {
        for (boolean byHook : new boolean[] {true, false}) {
            try (Subject subject =
                    subject(binding, "transactionIsolation=serializable; readOnly=true; autoCommit=false")) {
                if (byHook) {
                    subject.pool.setOpenHook(connection -> execute(connection, setVariable("own")));
                } else {
                    subject.pool.setInitSql(setVariable("own") + " -- the pool's");
                }
                String view = "SELECT " + phrases.view();
                String fresh = text(subject.source, view);
                execute(subject.source, setVariable("ann"), phrases.changes().get(4), "COMMIT");
                assertThat(text(subject.source, view)).isEqualTo(fresh);
                assertThat(text(subject.source, readVariable())).isEqualTo("own");
                assertThat(subject.logins).hasValue(1);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void withoutCleanSessionTheStateStays(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "cleanSession=false")) {
            execute(subject.source, setVariable("ann"));
            assertThat(text(subject.source, readVariable())).isEqualTo("ann");
            assertThat(subject.resets).isEmpty();
        }
        assertThat(logs.warnings()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aLoanThatOnlySetsStateIsWarnedOfOnceAndOneThatUsesItIsNot(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "")) {
            execute(subject.source, setVariable("used"), readVariable());
            execute(subject.source, setVariable("there"), setVariable("and back"));
            execute(subject.source, setVariable("secret-ann"));
            execute(subject.source, setVariable("secret-bob"));
        }
        assertThat(logs.awaitWarnings())
                .as(logs.text())
                .singleElement()
                .asString()
                .contains("nothing but set state", "cleanSession")
                .doesNotContain("secret-");
    }

    @ParameterizedTest
    @EnumSource
    void anotherLoansKeyIsNeverShown(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "")) {
            execute(subject.source, "INSERT INTO items (note) VALUES ('first')");
            assertThatThrownBy(() -> text(subject.source, phrases.lastKey()))
                    .hasMessageContainingAll("cleanSession", "getGeneratedKeys");
            subject.transaction(true, connection -> {
                execute(connection, "INSERT INTO items VALUES (-1, 'no key')");
                assertThat(outcome(connection, phrases.lastKey())).isIn("[0]", "55000");
            });
        } catch (RollbackException afterPostgresError) {
            assertThat(binding).isEqualTo(Binding.JTA);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLoanReadsItsOwnKey(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "")) {
            execute(subject.source, "INSERT INTO items (note) VALUES ('first')");
            for (int round = 0; round < 2; round++) {
                subject.transaction(true, connection -> {
                    execute(connection, "INSERT INTO items (note) VALUES ('own')");
                    assertThat(text(connection, phrases.lastKey()))
                            .isEqualTo(text(connection, "SELECT max(id) FROM items"));
                });
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void theLockOfALastStatementOutlivesLaterResetsAndNoOtherDoes(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "")) {
            execute(subject.source, lock("1"), lock("1"), "SELECT 1", lock("2"));
            assertThat(List.of(isLocked("1"), isLocked("2"))).containsExactly(false, true);
            logs.awaitWarning("leaves a lock held");
            logs.awaitWarning("released a lock");

            execute(
                    subject.source,
                    lock("3"),
                    setVariable("ann"),
                    "CREATE TEMPORARY TABLE scratch (a int)",
                    "SELECT 1");
            assertThat(List.of(isLocked("2"), isLocked("3"))).containsExactly(true, false);
            assertThat(text(subject.source, readVariable())).isEmpty();
            assertThat(outcome(subject.source, "SELECT * FROM scratch")).startsWith("42");

            execute(subject.source, unlock("2"));
            assertThat(isLocked("2")).isFalse();
            assertThat(subject.logins).hasValue(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aKeptLockSurvivesCodeThatLeavesState(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "")) {
            execute(subject.source, lock("4"));
            execute(subject.source, "CALL set_tenant_too('ann')", "SELECT 1");
            assertThat(text(subject.source, readVariable())).isEmpty();
            assertThat(isLocked("4")).isTrue();
            execute(subject.source, unlock("4"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void metaDataThatNeedsNoServerAnswersAfterTheClose(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "")) {
            DatabaseMetaData database;
            ResultSetMetaData columns;
            try (Connection connection = subject.source.getConnection()) {
                database = connection.getMetaData();
                columns = connection
                        .createStatement()
                        .executeQuery("SELECT id FROM items")
                        .getMetaData();
            }
            assertThat(database.getDatabaseProductName())
                    .isEqualTo(outside.getMetaData().getDatabaseProductName());
            assertThat(database.supportsSavepoints()).isTrue();
            assertThat(columns.getColumnType(1)).isEqualTo(java.sql.Types.INTEGER);
            assertFails("08003", () -> database.getTables(null, null, "items", null));
        }
    }

    @ParameterizedTest
    @EnumSource
    void anEvictedConnectionIsReplaced(Binding binding) throws Exception {
        try (Subject subject = subject(binding, "")) {
            subject.transaction(true, connection -> {
                execute(connection, "INSERT INTO items (note) VALUES ('kept')");
                subject.pool.evict(connection);
            });
            assertThat(text(subject.source, "SELECT note FROM items")).isEqualTo("kept");
            assertThat(subject.logins).hasValue(2);
        }
    }

    @Test
    void sharedConnectionsNeverShowOneTenantToAnother() throws Exception {
        try (Subject subject = subject(Binding.TRANSACTION, "maxSize=3")) {
            AtomicInteger tenants = new AtomicInteger();
            List<Integer> strayReads = Background.together(8, () -> {
                int stray = 0;
                for (int request = 0; request < 10; request++) {
                    String tenant = "t" + tenants.incrementAndGet();
                    try (Connection connection = subject.source.getConnection()) {
                        execute(connection, "SELECT set_tenant('" + tenant + "')");
                        for (int read = 0; read < 3; read++) {
                            stray += text(connection, readVariable()).equals(tenant) ? 0 : 1;
                        }
                    }
                }
                return stray;
            });
            assertThat(strayReads).containsOnly(0);
        }
    }
}

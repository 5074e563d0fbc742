package io.fairpool.servers;

import static io.fairpool.servers.Sql.assertFails;
import static io.fairpool.servers.Sql.column;
import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.PooledDataSource;
import io.fairpool.api.ConnectionHook;
import io.fairpool.servers.Subject.Binding;
import io.fairpool.testing.Relay;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;

class MySqlContractTest {
    private static final Map<MySql, String> DATABASES = new EnumMap<>(MySql.class);

    private static synchronized String databaseOn(MySql server) throws SQLException {
        if (!DATABASES.containsKey(server)) {
            DATABASES.put(
                    server,
                    server.newDatabase(
                            "CREATE TABLE items (id int AUTO_INCREMENT PRIMARY KEY, note varchar(20))",
                            "CREATE TABLE watched (id int UNIQUE)",
                            "CREATE TABLE plain (id int) ENGINE = MyISAM",
                            "CREATE TABLE `profiles` (id int)",
                            "CREATE TABLE errors (id int)",
                            "CREATE ROLE IF NOT EXISTS auditor",
                            "GRANT auditor TO root@localhost",
                            "CREATE TRIGGER watch BEFORE INSERT ON watched FOR EACH ROW IF NEW.id < 0 THEN SET @tenant = 'trigger'; END IF",
                            "CREATE FUNCTION set_tenant(t text) RETURNS int DETERMINISTIC BEGIN SET @tenant = t; RETURN 1; END",
                            "CREATE FUNCTION grab(n text) RETURNS int DETERMINISTIC RETURN GET_LOCK(concat('job ', n), 0)",
                            "CREATE PROCEDURE grab_too(n text) DO GET_LOCK(concat('job ', n), 0)",
                            "CREATE PROCEDURE set_tenant_too(t text) SELECT t INTO @tenant"));
        }
        return DATABASES.get(server);
    }

    abstract static class Suite extends ContractSuite {
        final MySql server;
        final String driver;

        Suite(MySql server, String driver) throws SQLException {
            super(
                    server.target(driver, databaseOn(server), ""),
                    server == MySql.MYSQL ? Phrases.MYSQL : Phrases.MARIADB);
            this.server = server;
            this.driver = driver;
        }

        @Override
        String lock(String name) {
            return "SELECT GET_LOCK('" + name + "', 0)";
        }

        @Override
        String unlock(String name) {
            return "SELECT RELEASE_LOCK('" + name + "')";
        }

        @Override
        boolean isLocked(String name) throws SQLException {
            return text(outside, "SELECT IS_FREE_LOCK('" + name + "')").equals("0");
        }

        @Override
        String setVariable(String value) {
            return "SET @tenant = '" + value + "'";
        }

        @Override
        String readVariable() {
            return "SELECT coalesce(@tenant, '')";
        }

        @Override
        Map<String, String> leftovers() {
            var all = new LinkedHashMap<String, String>();
            all.put("USE mysql", "SELECT DATABASE()");
            all.put("SET ROLE auditor", "SELECT CURRENT_ROLE()");
            all.put("SET foreign_key_checks = 0", "SELECT @@foreign_key_checks");
            all.put("SET sql_mode = ''", "SELECT @@sql_mode");
            all.put("SET collation_connection = latin1_bin", "SELECT concat(@@collation_connection, 'é')");
            all.put("SET autocommit = 0", "SELECT @@autocommit");
            all.put("SET @t = @@group_concat_max_len, @@group_concat_max_len = 99", "SELECT @@group_concat_max_len");
            all.put("SELECT @tenant := 'a'", readVariable());
            all.put("SELECT set_tenant('a')", readVariable());
            all.put("CALL set_tenant_too('a')", readVariable());
            all.put("INSERT IGNORE INTO watched VALUES (-1)", readVariable());
            all.put("DO GET_LOCK(concat('a', 'b'), 0)", "SELECT IS_FREE_LOCK('ab')");
            all.put("LOCK TABLES watched READ", "SELECT count(*) FROM plain");
            all.put("CREATE TEMPORARY TABLE scratch SELECT 1 AS a", "SELECT a FROM scratch");
            all.put("PREPARE p FROM 'SELECT 1'", "EXECUTE p");
            return all;
        }

        /** In each case the reply that reports the change is not the last, or is an error. */
        @ParameterizedTest
        @ValueSource(strings = {"failure", "batch", "prepared batch", "stream", "timeout"})
        void stateIsRemovedAlsoWhereTheReportIsHardToRead(String way) throws Exception {
            execute(outside, "DELETE FROM watched", "INSERT INTO watched VALUES (-2)");
            try (Subject subject = subject(Binding.SESSION, "")) {
                try (Connection connection = subject.source.getConnection();
                        Statement statement = connection.createStatement();
                        PreparedStatement insert = connection.prepareStatement("INSERT INTO watched VALUES (?)")) {
                    switch (way) {
                        case "failure" ->
                            assertFails("23000", () -> statement.execute("INSERT INTO watched VALUES (-2)"));
                        case "batch" -> {
                            statement.addBatch("INSERT INTO watched VALUES (-3)");
                            statement.addBatch("INSERT INTO watched VALUES (3)");
                            statement.executeBatch();
                        }
                        case "prepared batch" -> {
                            for (int id : new int[] {-3, 3}) {
                                insert.setInt(1, id);
                                insert.addBatch();
                            }
                            insert.executeBatch();
                        }
                        case "stream" -> {
                            statement.setFetchSize(driver.equals("mysql") ? Integer.MIN_VALUE : 1);
                            statement
                                    .executeQuery("SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT set_tenant('a')")
                                    .close();
                        }
                        default -> {
                            statement.setQueryTimeout(9);
                            statement.execute("INSERT INTO watched VALUES (-3)");
                        }
                    }
                }
                assertThat(text(subject.source, readVariable())).isEmpty();
                assertThat(subject.logins).hasValue(1);
            }
        }

        @ParameterizedTest
        @ValueSource(strings = {"", " ON DUPLICATE KEY UPDATE id = id"})
        void stateIsRemovedAfterABatchThatIsSentRowByRow(String ending) throws Exception {
            execute(outside, "DELETE FROM watched");
            try (Subject subject = subject(Binding.SESSION, "")) {
                try (Connection connection = subject.source.getConnection();
                        PreparedStatement insert =
                                connection.prepareStatement("INSERT INTO watched VALUES (?)" + ending)) {
                    for (Object id : new Object[] {-3, "3"}) {
                        insert.setObject(1, id);
                        insert.addBatch();
                    }
                    insert.executeBatch();
                }
                assertThat(text(subject.source, readVariable())).isEmpty();
            }
        }

        @ParameterizedTest
        @ValueSource(strings = {"", "&useServerPrepStmts=true"})
        void aBatchThatLeavesNothingCostsNoReset(String options) throws Exception {
            try (var subject = new Subject(server.target(driver, databaseOn(server), options), Binding.SESSION, "")) {
                for (String sql : new String[] {"INSERT INTO items (note) VALUES (?)", "UPDATE items SET note = ?"}) {
                    subject.transaction(true, connection -> {
                        try (PreparedStatement statement = connection.prepareStatement(sql)) {
                            for (String note : new String[] {"a", "b"}) {
                                statement.setString(1, note);
                                statement.addBatch();
                            }
                            statement.executeBatch();
                        }
                    });
                }
                assertThat(column(outside, "SELECT note FROM items")).containsExactly("b", "b");
                assertThat(subject.resets).isEmpty();
            }
        }

        @Test
        void stateIsRemovedAfterABatchThatAlsoControlsItsTransaction() throws Exception {
            try (Subject subject = subject(Binding.SESSION, "")) {
                try (Connection connection = subject.source.getConnection();
                        Statement batch = connection.createStatement()) {
                    batch.addBatch("BEGIN");
                    batch.addBatch("INSERT INTO watched VALUES (-9)");
                    batch.executeBatch();
                }
                assertThat(text(subject.source, readVariable())).isEmpty();
            }
        }

        @Test
        void whereTheReportIsHardToReadOnlyAStoredFunctionDirtiesAndPins() throws Exception {
            try (Subject subject = subject(Binding.TRANSACTION, "queryTimeout=9s")) {
                try (Connection handle = subject.source.getConnection()) {
                    stream(handle, "SELECT sha2('a', 256)");
                    assertThat(subject.resets).isEmpty();
                    stream(handle, "SELECT set_tenant('ann')");
                    assertThat(text(handle, readVariable())).isEqualTo("ann");
                }
                assertThat(text(subject.source, readVariable())).isEmpty();
            }
        }

        private void stream(Connection connection, String sql) throws SQLException {
            try (Statement statement = connection.createStatement()) {
                statement.setFetchSize(driver.equals("mysql") ? Integer.MIN_VALUE : 1);
                statement.executeQuery(sql).close();
            }
        }

        @Test
        void aResetKeepsTheIsolationAfterTheServersDefaultHasChanged() throws Exception {
            String level = server == MySql.MYSQL ? "SELECT @@transaction_isolation" : "SELECT @@tx_isolation";
            try (Subject subject = subject(Binding.SESSION, "transactionIsolation=REPEATABLE_READ")) {
                try (Connection connection = subject.source.getConnection()) {
                    execute(connection, setVariable("ann"), "SELECT 1");
                    execute(outside, "SET GLOBAL TRANSACTION ISOLATION LEVEL READ COMMITTED");
                }
                assertThat(text(subject.source, level)).isEqualTo("REPEATABLE-READ");
            } finally {
                execute(outside, "SET GLOBAL TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            }
        }

        @Test
        void anInsertStoresTheRowCountOfTheStatementBefore() throws Exception {
            // Without this option Connector/J runs a query of its own before each write.
            try (Subject subject = subject(Binding.SESSION, "driver.useLocalSessionState=true")) {
                execute(subject.source, "INSERT INTO items (note) VALUES ('a'), ('b')", phrases.lastKey());
                execute(subject.source, "DELETE FROM items", "INSERT INTO items (note) VALUES (ROW_COUNT())");
                assertThat(text(outside, "SELECT note FROM items")).isEqualTo("2");
            }
        }

        @ParameterizedTest
        @ValueSource(
                strings = {
                    "FUNCTION defined() RETURNS int DETERMINISTIC RETURN LAST_INSERT_ID()",
                    "PROCEDURE defined() SELECT FOUND_ROWS()",
                    "PROCEDURE defined(n text) BEGIN DO 1; SELECT GET_LOCK(n, 0), @@identity; END"
                })
        void aDefinitionIsNotTakenToRunItsBody(String definition) throws Exception {
            execute(outside, "DROP FUNCTION IF EXISTS defined", "DROP PROCEDURE IF EXISTS defined");
            try (Subject subject = subject(Binding.SESSION, "")) {
                execute(subject.source, "CREATE " + definition);
                assertFails("55000", () -> execute(subject.source, "CREATE TABLE copied SELECT LAST_INSERT_ID()"));
            }
            assertThat(logs.warnings()).isEmpty();
        }

        @ParameterizedTest
        @ValueSource(strings = {"CALL grab_too('%s')", "SELECT grab('%s')"})
        void aLockThatARoutineTakesLastIsKept(String call) throws Exception {
            String name = driver + call.length();
            try (Subject subject = subject(Binding.SESSION, "")) {
                execute(subject.source, call.formatted(name));
                execute(subject.source, setVariable("ann"), "SELECT 1");
                assertThat(text(subject.source, readVariable())).isEmpty();
                assertThat(isLocked("job " + name)).isTrue();
                logs.awaitWarning("leaves a lock held");
            }
        }

        @Test
        void aResetSaysSoWhenItReleasesALockThatNobodySawTaken() throws Exception {
            try (Subject subject = subject(Binding.SESSION, "")) {
                execute(subject.source, "SELECT grab('unseen')", "SELECT 1");
                execute(subject.source, setVariable("ann"), "SELECT 1");
                logs.awaitWarning("released a lock");
            }
        }

        @Test
        void aResetKeepsTheUrlsVariablesAndPreparedStatementsWork() throws Exception {
            String options =
                    "&useServerPrepStmts=true&cachePrepStmts=true&useLocalSessionState=true&sessionVariables=lock_wait_timeout=77,@url=5";
            try (var subject = new Subject(server.target(driver, databaseOn(server), options), Binding.SESSION, "")) {
                for (int loan = 0; loan < 3; loan++) {
                    try (Connection connection = subject.source.getConnection();
                            PreparedStatement statement =
                                    connection.prepareStatement("SELECT @@lock_wait_timeout + @url + ?")) {
                        statement.setInt(1, 100);
                        ResultSet row = statement.executeQuery();
                        row.next();
                        assertThat(row.getInt(1)).isEqualTo(182);
                        execute(connection, "SET lock_wait_timeout = 1, @url = 1");
                    }
                }
                assertThat(subject.logins).hasValue(1);
            }
        }

        @Test
        void aLockThatAParameterNamesIsKeptAndOneThatWasRefusedIsNot() throws Exception {
            try (Subject subject = subject(Binding.SESSION, "")) {
                var jdbc = new JdbcTemplate(subject.source);
                execute(outside, lock("theirs"));
                assertThat(jdbc.queryForObject("SELECT GET_LOCK(?, 0)", Integer.class, "theirs"))
                        .isZero();
                execute(subject.source, "SELECT 1");
                assertThat(logs.warnings()).isEmpty();
                jdbc.queryForObject("SELECT GET_LOCK(?, 0)", Integer.class, "Ann's \\ é");
                execute(subject.source, setVariable("ann"), "SELECT 1");
                assertThat(jdbc.queryForObject("SELECT RELEASE_LOCK(?)", Integer.class, "Ann's \\ é"))
                        .isOne();
            }
        }

        @ParameterizedTest
        @EnumSource(names = {"SESSION", "TRANSACTION"})
        void aRevokedCatalogIsRefusedByItsSetter(Binding binding) throws Exception {
            String own = server.newDatabase();
            String other = server.newDatabase("CREATE TABLE secrets SELECT 1 AS a");
            String user = own + "@'127.0.0.1'";
            server.execute(
                    "CREATE USER " + user,
                    "GRANT ALL ON " + own + ".* TO " + user,
                    "GRANT SELECT ON " + other + ".* TO " + user);
            try (var subject = new Subject(Target.at(Dialect.MARIADB, server.url(driver, own), own, ""), binding, "")) {
                ConnectionHook read = connection -> {
                    connection.setCatalog(other);
                    execute(connection, "SELECT a FROM secrets");
                };
                subject.transaction(true, read);
                subject.transaction(true, read);
                server.execute("REVOKE SELECT ON " + other + ".* FROM " + user);
                assertFails("42000", () -> subject.transaction(true, connection -> connection.setCatalog(other)));
            }
        }

        @Test
        void aCommittedReadOfATableWithoutTransactionsLeavesNoLock() throws Exception {
            try (Subject subject = subject(Binding.SESSION, "")) {
                for (int loan = 0; loan < 2; loan++) {
                    subject.transaction(true, connection -> execute(connection, "SELECT * FROM plain"));
                    execute(outside, "SET lock_wait_timeout = 1", "ALTER TABLE plain COMMENT 'changed'");
                }
                assertThat(subject.logins).hasValue(1);
            }
        }

        @Test
        void aSharedHandleReadsTheOutcomeOfItsOwnLastStatementAndNoOthers() throws Exception {
            try (Subject subject = subject(Binding.TRANSACTION, "");
                    Connection handle = subject.source.getConnection()) {
                execute(handle, "SELECT CAST('x' AS SIGNED)");
                assertThat(column(handle, "SHOW WARNINGS")).containsExactly("Warning");
                execute(handle, "SELECT 1 UNION SELECT 2");
                assertThat(text(handle, "SELECT FOUND_ROWS()")).isEqualTo("2");
                assertThat(column(handle, "SHOW COLUMNS FROM `profiles`")).containsExactly("id");
                execute(subject.source, "SELECT 1");
                assertThat(column(handle, "SHOW COLUMNS FROM errors")).containsExactly("id");
                execute(subject.source, "SELECT 1");
                assertFails("55000", () -> text(handle, "SELECT FOUND_ROWS()"));
            }
        }

        @ParameterizedTest
        @ValueSource(booleans = {true, false})
        void aBatchInALaterTransactionStoresTheHandlesKeyOrIsRefused(boolean othersInsert) throws Exception {
            try (Subject subject = subject(Binding.TRANSACTION, "autoCommit=false");
                    Connection handle = subject.source.getConnection()) {
                execute(handle, "INSERT INTO items (note) VALUES ('parent')");
                handle.commit();
                subject.transaction(
                        true,
                        other -> execute(
                                other, othersInsert ? "INSERT INTO items (note) VALUES ('other')" : "SELECT 1"));
                try (Statement batch = handle.createStatement()) {
                    batch.addBatch("INSERT INTO items VALUES (-1, 'no key')");
                    batch.addBatch("INSERT INTO items VALUES (-2, LAST_INSERT_ID())");
                    if (othersInsert) {
                        assertFails("55000", batch::executeBatch);
                    } else {
                        batch.executeBatch();
                        assertThat(text(handle, "SELECT note FROM items WHERE id = -2"))
                                .isEqualTo(text(handle, "SELECT id FROM items WHERE note = 'parent'"));
                    }
                }
            }
        }
    }

    @Nested
    class MariaDb extends Suite {
        MariaDb() throws SQLException {
            super(MySql.MARIADB, "mariadb");
        }
    }

    @Nested
    class MariaDbThroughConnectorJ extends Suite {
        MariaDbThroughConnectorJ() throws SQLException {
            super(MySql.MARIADB, "mysql");
        }
    }

    @Nested
    class Oracles extends Suite {
        Oracles() throws SQLException {
            super(MySql.MYSQL, "mysql");
        }
    }

    @Nested
    class OraclesThroughMariaDbsDriver extends Suite {
        OraclesThroughMariaDbsDriver() throws SQLException {
            super(MySql.MYSQL, "mariadb");
        }
    }

    /** Connector/J moves between two relays in front of one server. */
    @Nested
    class WithSeveralHosts {
        @AutoClose
        private final Relay source = new Relay(MySql.MARIADB.port());

        @AutoClose
        private final Relay replica = new Relay(MySql.MARIADB.port());

        private PooledDataSource pool(String mode) throws SQLException {
            String url = "jdbc:mysql:%s://127.0.0.1:%d,127.0.0.1:%d/%s?sslMode=DISABLED&retriesAllDown=1"
                    .formatted(mode, source.port(), replica.port(), databaseOn(MySql.MARIADB));
            return Target.at(Dialect.MARIADB, url, "root", "").pool(1);
        }

        private static void read(PooledDataSource pool, ConnectionHook work) throws SQLException {
            try (Connection connection = pool.getConnection()) {
                connection.setReadOnly(true);
                connection.setAutoCommit(false);
                work.apply(connection);
                execute(connection, "SELECT count(*) FROM items");
            }
        }

        @ParameterizedTest
        @ValueSource(strings = {"replication", "loadbalance"})
        void thePoolsOwnTimeoutStaysOnNoHost(String mode) throws SQLException {
            try (PooledDataSource pool = pool(mode)) {
                for (int loan = 0; loan < 12; loan++) {
                    read(
                            pool,
                            connection ->
                                    assertThat(connection.getNetworkTimeout()).isZero());
                }
            }
        }

        @Test
        void aWriteSucceedsAfterTheReplicaOfEarlierLoansIsCut() throws SQLException {
            try (PooledDataSource pool = pool("replication")) {
                for (int loan = 0; loan < 3; loan++) {
                    read(pool, Connection::commit);
                }
                replica.close();
                assertThat(Sql.failuresOf(1, pool, "INSERT INTO items (note) VALUES ('kept')"))
                        .isEmpty();
            }
        }

        @Test
        void stateLeftOnTheReplicaDoesNotReachALaterRead() throws SQLException {
            try (PooledDataSource pool = pool("replication")) {
                read(pool, connection -> execute(connection, "SET @tenant = 'ann'"));
                read(
                        pool,
                        connection ->
                                assertThat(text(connection, "SELECT @tenant")).isNull());
            }
        }
    }
}

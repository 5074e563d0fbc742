package io.fairpool.servers;

import static io.fairpool.servers.Sql.execute;
import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fairpool.PooledDataSource;
import io.fairpool.testing.Logs;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EmbeddedDatabasesTest {
    static {
        System.setProperty("derby.stream.error.file", "target/derby.log");
    }

    @Nested
    class H2 extends ConformanceSuite {
        H2() {
            super(Target.at(Dialect.H2, "jdbc:h2:mem:conformance;DB_CLOSE_DELAY=-1", "sa", ""));
        }
    }

    @Nested
    class Hsqldb extends ConformanceSuite {
        Hsqldb() {
            super(Target.at(Dialect.HSQLDB, "jdbc:hsqldb:mem:conformance;hsqldb.tx=mvcc", "SA", ""));
        }
    }

    @Nested
    class Derby extends ConformanceSuite {
        Derby() {
            super(Target.at(Dialect.DERBY, "jdbc:derby:memory:conformance;create=true", "app", "app"));
        }
    }

    @Nested
    class Sqlite extends ConformanceSuite {
        Sqlite(@TempDir Path folder) {
            super(Target.at(Dialect.SQLITE, "jdbc:sqlite:" + folder.resolve("shop.db") + "?synchronous=off", "", ""));
        }
    }

    @Nested
    class DuckDb extends ConformanceSuite {
        DuckDb() {
            super(Target.at(Dialect.DUCKDB, "jdbc:duckdb:memory:conformance", null, null));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "jdbc:sqlite:%s, open_mode, 1, ",
        "jdbc:duckdb:%s, duckdb.read_only, true, ",
        "jdbc:hsqldb:file:%s, readonly, true, SHUTDOWN"
    })
    void aDatabaseThatIsOpenedReadOnlyCanBeRead(
            String form, String property, String value, String shutdown, @TempDir Path folder) throws SQLException {
        String url = form.formatted(folder.resolve("shop.db"));
        try (Connection writer = DriverManager.getConnection(url)) {
            execute(writer, "CREATE TABLE items (id int)", "INSERT INTO items VALUES (7)");
            if (shutdown != null) {
                execute(writer, shutdown);
            }
        }
        try (var pool = new PooledDataSource()) {
            pool.setUrl(url);
            pool.addDriverProperty(property, value);
            pool.setSettings("readOnly=true; maxSize=1; resetSql=SELECT count(*) FROM items");
            try (Connection connection = pool.getConnection()) {
                assertThat(text(connection, "SELECT id FROM items")).isEqualTo("7");
                assertThatThrownBy(() -> execute(connection, "DELETE FROM items"))
                        .isInstanceOf(SQLException.class);
            }
            assertThat(text(pool, "SELECT id FROM items")).isEqualTo("7");
            assertThat(pool.snapshot().total()).isOne();
        }
    }

    @Test
    void stateThatCannotBeResetIsWarnedOfOnce() throws SQLException {
        try (var logs = new Logs()) {
            try (var pool = new PooledDataSource()) {
                pool.setSettings("url=jdbc:h2:mem:state; maxSize=1");
                execute(pool, "CREATE TABLE items (id int)", "UPDATE items SET id = 1", "CALL 1");
                execute(pool, "SET @tenant = 'ann'");
                execute(pool, "SET @other = 'bob'");
            }
            assertThat(logs.awaitWarnings()).singleElement().asString().contains("resetSql", "SET @tenant = ?");
        }
    }

    @Test
    void aTypedBeginDoesNotLeaveH2InAutoCommit() throws SQLException {
        try (var pool = new PooledDataSource()) {
            pool.setSettings("url=jdbc:h2:mem:begin; maxSize=1; autoCommit=false");
            execute(pool, "BEGIN");
            assertThat(text(pool, "SELECT autocommit()")).isEqualTo("FALSE");
        }
    }

    @Test
    void aWritableSqliteSaysWhichSettingItRefuses() {
        try (var pool = new PooledDataSource()) {
            pool.setSettings("url=jdbc:sqlite::memory:; readOnly=true");
            assertThatThrownBy(pool::start).hasMessageContaining("readOnly");
        }
    }

    @Test
    void aCallersMistakeDoesNotCostAnInMemoryDatabaseItsData() throws SQLException {
        try (var pool = new PooledDataSource()) {
            pool.setSettings("url=jdbc:sqlite::memory:; maxSize=1");
            try (Connection connection = pool.getConnection()) {
                execute(connection, "CREATE TABLE items (id int)", "INSERT INTO items VALUES (7)");
                assertThatThrownBy(() -> connection.prepareStatement("SELECT ?").setInt(2, 0))
                        .isInstanceOf(RuntimeException.class);
            }
            assertThat(text(pool, "SELECT id FROM items")).isEqualTo("7");
        }
    }

    /** An interrupt would close the file for all its users. */
    @Test
    void closingThePoolDoesNotInterruptASlowConnectToAnH2File(@TempDir Path folder) throws Exception {
        String url = "jdbc:h2:" + folder.resolve("shop");
        var connecting = new CountDownLatch(1);
        var poolClosed = new CompletableFuture<Void>();
        var wasInterrupted = new CompletableFuture<Boolean>();
        try (Connection other = DriverManager.getConnection(url)) {
            execute(other, "CREATE TABLE items (id int)");
            var pool = new PooledDataSource();
            pool.setUrl(url);
            pool.setSettings("maxSize=1; startTimeout=-1; shutdownTimeout=1ms");
            pool.setOpenHook(connection -> {
                connecting.countDown();
                poolClosed.join();
                wasInterrupted.complete(Thread.currentThread().isInterrupted());
            });
            pool.start();
            connecting.await();

            pool.close();
            poolClosed.complete(null);

            assertThat(wasInterrupted.get()).isFalse();
            execute(other, "INSERT INTO items VALUES (2)", "CHECKPOINT SYNC");
        }
    }
}

package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MySqlReplicasTest {
    @Nested
    class OnMariaDb extends Topology {
        OnMariaDb() {
            super(MySql.MARIADB, "mariadb", "SLAVE");
        }

        @Override
        Daemon start(Path folder, int id) throws IOException {
            return Daemon.mariaDbWithUsers(folder, "--server-id=" + id, "--log-bin=bin");
        }

        @Override
        String follow(int port) {
            return "CHANGE MASTER TO master_host='127.0.0.1', master_user='root', master_use_gtid=slave_pos, master_port="
                    + port;
        }

        /** MariaDB's position names only the last writer, which changes at a failover. */
        @Test
        void aReplicaThatWasBehindWhenTheWriterChangedGetsReadsAgain() throws SQLException {
            try (PooledDataSource pool = pool(replicaUrl);
                    Connection writer = direct(primaryUrl);
                    Connection replica = direct(replicaUrl)) {
                replay(false);
                write(writer);
                awaitProblem(pool, "behind");
                Sql.execute(writer, "SET SESSION server_id = 7");
                write(writer);
                awaitProblem(pool, "GTIDs");
                replay(true);
                await().until(() -> Sql.text(replica, READ).equals(Long.toString(committed.get())));
                try {
                    awaitReplica(pool);
                } finally {
                    write();
                    await().until(() -> Sql.text(replica, READ).equals(Long.toString(committed.get())));
                }
            }
        }
    }

    @Nested
    class OnMySql extends Topology {
        OnMySql() {
            super(MySql.MYSQL, "mysql", "REPLICA");
        }

        @Override
        Daemon start(Path folder, int id) throws IOException {
            return Daemon.mySql(folder, "--server-id=" + id, "--gtid-mode=ON", "--enforce-gtid-consistency=ON");
        }

        @Override
        String follow(int port) {
            return "CHANGE REPLICATION SOURCE TO source_host='127.0.0.1', source_user='root', source_auto_position=1,"
                    + " get_source_public_key=1, source_port=" + port;
        }
    }

    abstract static class Topology extends ReplicaSuite {
        private final List<Daemon> servers = new ArrayList<>();
        private final MySql withoutGtids;
        private final String driver;
        private final String replica;

        Topology(MySql withoutGtids, String driver, String replica) {
            this.withoutGtids = withoutGtids;
            this.driver = driver;
            this.replica = replica;
            user = "root";
            onReplica = "SELECT @@server_id - 1";
            lock = "SELECT GET_LOCK('a', 0)";
        }

        abstract Daemon start(Path folder, int id) throws IOException;

        abstract String follow(int port);

        @BeforeAll
        void startBoth(@TempDir Path folder) throws IOException, SQLException {
            for (int id = 1; id <= 2; id++) {
                servers.add(start(Files.createDirectory(folder.resolve("server" + id)), id));
            }
            primaryUrl = MySql.urlAt(servers.get(0).port(), driver, "copied");
            replicaUrl = MySql.urlAt(servers.get(1).port(), driver, "copied");
            try (Connection primary = direct(primaryUrl.replace("copied", ""));
                    Connection second = direct(replicaUrl.replace("copied", ""))) {
                Sql.execute(primary, "CREATE DATABASE copied", "USE copied");
                Sql.execute(primary, TABLE);
                Sql.execute(
                        second,
                        "SET GLOBAL read_only = ON",
                        follow(servers.get(0).port()),
                        "START " + replica);
                await().ignoreExceptions().until(() -> Sql.text(second, "SELECT n FROM copied.counter") != null);
            }
        }

        @AfterAll
        void stop() {
            servers.forEach(Daemon::kill);
        }

        @Override
        void replay(boolean on) throws SQLException {
            try (Connection connection = direct(replicaUrl)) {
                Sql.execute(connection, (on ? "START " : "STOP ") + replica + " SQL_THREAD");
            }
        }

        @Test
        void aPrimaryWithoutGtidsFailsTheStart() throws SQLException {
            try (PooledDataSource pool = pool(replicaUrl);
                    Connection primary = direct(primaryUrl)) {
                if (withoutGtids == MySql.MARIADB) {
                    pool.setUrl(withoutGtids.url(driver, ""));
                    assertThatThrownBy(pool::start).hasMessageContainingAll("replicaUrls", "log_bin");
                    return;
                }
                Sql.execute(primary, "SET GLOBAL gtid_mode = ON_PERMISSIVE");
                try {
                    assertThatThrownBy(pool::start).hasMessageContainingAll("replicaUrls", "gtid_mode");
                } finally {
                    Sql.execute(primary, "SET GLOBAL gtid_mode = ON");
                }
            }
        }
    }
}

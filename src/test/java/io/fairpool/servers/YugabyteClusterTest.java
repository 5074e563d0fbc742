package io.fairpool.servers;

import static io.fairpool.servers.Sql.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.Programs;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Yugabyte's cluster-aware driver on a stand-in for a cluster: three PostgreSQL servers that list each other in
 * {@code yb_servers()}. The driver keeps its view of a cluster for the life of the JVM, so all tests share one.
 */
class YugabyteClusterTest {
    private static final List<String> HOSTS = List.of("127.0.0.1", "127.0.0.2", "127.0.0.3");
    private static final String HOST = "SELECT host(inet_server_addr())";

    /** How long the driver shuns a lost node. It reads this from the system properties, and ignores it in the URL. */
    private static final String RECONNECT_DELAY = "failed-host-reconnect-delay-secs";

    private static final List<Postgres> NODES = new ArrayList<>();
    private static final Logger DRIVER_LOG = Logger.getLogger("com.yugabyte");
    private static int port;

    enum Route {
        URL,
        DATA_SOURCE
    }

    @BeforeAll
    static void startNodes() {
        assumeTrue(OS.LINUX.isCurrentOs(), "needs all of 127.0.0.0/8 on loopback");
        DRIVER_LOG.setLevel(Level.OFF);
        System.setProperty(RECONNECT_DELAY, "1");
        port = Programs.freePort();
        for (String host : HOSTS) {
            Postgres node = Postgres.startAt(host, port);
            NODES.add(node);
            node.database().execute("""
                    CREATE FUNCTION yb_servers() RETURNS TABLE (
                        host text, port bigint, node_type text, cloud text, region text, zone text, public_ip text,
                        universe_uuid text)
                    LANGUAGE sql AS $$
                        SELECT '127.0.0.' || n, inet_server_port(), 'primary', 'cloud', 'region', 'zone', '', 'stand-in'
                        FROM generate_series(1, 3) n
                    $$""");
        }
    }

    @AfterAll
    static void stopNodes() {
        System.clearProperty(RECONNECT_DELAY);
        NODES.forEach(Postgres::close);
    }

    @ParameterizedTest(name = "by {0}, losing node {1}, requestInFlight={2}")
    @CsvSource({"URL, 0, true", "DATA_SOURCE, 1, false"}) // Node 0 is the one in the URL.
    void connectionsSpreadEvenlyLeaveALostNodeAndReturnToIt(Route route, int node, boolean requestInFlight)
            throws Exception {
        try (PooledDataSource pool = poolBy(route)) {
            assertThat(spread(pool)).containsExactly(3, 3, 3);

            Postgres lost = NODES.get(node);
            if (requestInFlight) {
                Background<?> request = startRequestOn(lost, pool);
                lost.crash();
                assertThat(request.failure()).isInstanceOf(SQLException.class);
            } else {
                lost.crash();
            }
            List<Connection> all = new ArrayList<>();
            int failures = 0;
            while (all.size() < 9) { // Keeping each connection makes the pool lend them all.
                Connection connection = pool.getConnection();
                try {
                    text(connection, HOST);
                    all.add(connection);
                } catch (SQLException e) {
                    connection.close();
                    failures++;
                }
            }
            TestPools.closeAll(all);
            assertThat(failures).isEqualTo(requestInFlight ? 0 : 1);
            assertThat(spread(pool)).containsExactlyInAnyOrder(0, 4, 5);

            lost.restart();
            pool.setMaxLifetime(Duration.ofMillis(250));
            await().pollInterval(Duration.ofMillis(100))
                    .untilAsserted(() -> assertThat(spread(pool)).containsExactly(3, 3, 3));
        }
    }

    private static PooledDataSource poolBy(Route route) {
        String url =
                "jdbc:yugabytedb://127.0.0.1:" + port + "/postgres?load-balance=true&yb-servers-refresh-interval=1";
        var pool = new PooledDataSource();
        switch (route) {
            case URL -> pool.setUrl(url);
            case DATA_SOURCE -> {
                pool.setDataSourceClassName("com.yugabyte.ysql.YBClusterAwareDataSource");
                pool.addDriverProperty("url", url);
            }
        }
        pool.setUsername(Postgres.USER);
        pool.setMaxSize(9);
        pool.setValidateAfter(Duration.ofHours(1)); // Only the failure can tell the pool.
        return pool;
    }

    private static Background<?> startRequestOn(Postgres node, PooledDataSource pool) throws SQLException {
        List<Connection> all = TestPools.borrow(pool, 9);
        while (!text(all.get(0), HOST).equals(node.host())) {
            all.remove(0).close();
        }
        Connection chosen = all.remove(0);
        TestPools.closeAll(all);
        Background<?> request = Background.start(() -> text(chosen, "SELECT pg_sleep(600)"));
        await().until(() -> node.database().backendStates().contains("active"));
        return request;
    }

    private static List<Integer> spread(PooledDataSource pool) throws SQLException {
        List<String> hosts = Sql.askAll(pool, HOST);
        return HOSTS.stream().map(host -> Collections.frequency(hosts, host)).toList();
    }
}

package example.replicas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.api.ReadRoute;
import io.micrometer.core.instrument.MeterRegistry;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Supplier;
import javax.management.JMException;
import javax.management.ObjectName;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.context.refresh.ContextRefresher;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ReplicasTest {
    private static final HttpClient BROWSER =
            HttpClient.newBuilder().followRedirects(HttpClient.Redirect.NORMAL).build();

    private static Server primary;
    private static Server standby;
    private static ConfigurableApplicationContext context;
    private static Transactions transactions;
    private static JdbcTemplate jdbc;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
        primary = new Server(directory.resolve("primary"));
        primary.direct().execute("CREATE TABLE item (name text PRIMARY KEY)");
        standby = primary.standbyIn(directory.resolve("standby"));
        context = SpringApplication.run(
                ReplicasApplication.class,
                "--db.primary=127.0.0.1:" + primary.port(),
                "--db.replica=127.0.0.1:" + standby.port(),
                // So that a busy machine sends no read to the primary.
                "--spring.datasource.fairpool.replica-wait=30s",
                "--management.endpoint.health.show-details=always");
        transactions = context.getBean(Transactions.class);
        jdbc = context.getBean(JdbcTemplate.class);
    }

    @AfterAll
    static void stop() throws Exception {
        context.close();
        standby.stop();
        primary.stop();
    }

    @Test
    @Order(1)
    void aRequestReadsOnTheStandbyWritesAndRedirectsToAFreshRead() throws Exception {
        for (int i = 0; i < 20; i++) {
            assertThat(request("POST", "/items/tea" + i)).isEqualTo("tea" + i + " from " + standby.port());
        }
        assertThat(pool().snapshot().reads()).containsEntry(ReadRoute.REPLICA, 40L);
    }

    @Test
    @Order(2)
    void theMetersAndTheHealthDetailsShowTheReplica() throws Exception {
        var meters = context.getBean(MeterRegistry.class);
        assertThat(meters.get("fairpool.connections.reads")
                        .tag("reason", "replica")
                        .counter()
                        .count())
                .isPositive();
        assertThat(meters.get("fairpool.connections.replica.1.up").gauge().value())
                .isOne();
        assertThat(request("GET", "/actuator/health")).contains("PostgreSQL", "-replica-1", "lagMillis", "\"reads\"");
    }

    @Test
    @Order(3)
    void aSpringCloudRefreshLeavesThePoolAlone() {
        context.getBean(ContextRefresher.class).refresh();
        assertThat(transactions.write(ReplicasTest::port)).isEqualTo(primary.port());
        assertThat(transactions.read(ReplicasTest::port)).isEqualTo(standby.port());
    }

    @Test
    @Order(4)
    @ExtendWith(OutputCaptureExtension.class)
    void poolsBehindARouterAndP6spyGetWhatBootsOwnPoolGets(CapturedOutput log) {
        try (var routed = SpringApplication.run(
                Routing.class,
                "--old.writer.jdbc-url=jdbc:postgresql://127.0.0.1:" + primary.port() + "/postgres?user=postgres",
                "--old.writer.pool-name=writer",
                "--old.writer.maximum-pool-size=3",
                "--old.writer.minimum-idle=5",
                "--old.reader.jdbc-url=jdbc:postgresql://127.0.0.1:" + standby.port() + "/postgres?user=postgres",
                "--old.reader.pool-name=reader",
                "--old.reader.maximum-pool-size=2",
                "--spring.main.web-application-type=none",
                "--spring.jmx.enabled=true",
                "--management.endpoints.jmx.exposure.include=health,fairpool")) {
            var routedTransactions = routed.getBean(Transactions.class);
            Supplier<Integer> port =
                    () -> routed.getBean(JdbcTemplate.class).queryForObject("SELECT inet_server_port()", Integer.class);
            assertThat(routedTransactions.write(port)).isEqualTo(primary.port());
            assertThat(routedTransactions.read(port)).isEqualTo(standby.port());

            assertThat(log.getOut())
                    .contains("bean 'writer': writer, with up to 3", "corrected minimum-idle=3", "bean 'reader'")
                    .doesNotContain("backs off");
            assertThat(routed.getBean(MeterRegistry.class)
                            .get("hikaricp.connections.usage")
                            .timers())
                    .hasSize(2)
                    .allMatch(timer -> timer.count() > 0);
            assertThat(actuator("Fairpool", "pools")).contains("name=writer", "name=reader");
            assertThatThrownBy(() -> actuator("Fairpool", "operate")).hasMessageContaining("no operation named");

            routed.getBean("reader", PooledDataSource.class).suspend();
            assertThat(actuator("Health", "health"))
                    .containsPattern("read=\\{[^}]*reason=suspended")
                    .containsPattern("write=\\{[^}]*PostgreSQL");
        }
    }

    private static String actuator(String endpoint, String operation) {
        try {
            var name = new ObjectName("org.springframework.boot:type=Endpoint,name=" + endpoint);
            return ManagementFactory.getPlatformMBeanServer()
                    .invoke(name, operation, new Object[0], new String[0])
                    .toString();
        } catch (JMException e) {
            throw new IllegalStateException(e.getCause() != null ? e.getCause() : e);
        }
    }

    @Test
    @Order(5)
    void readsFallBackToThePrimaryAndReturn() throws Exception {
        standby.stop();
        assertThat(request("POST", "/items/coffee")).isEqualTo("coffee from " + primary.port());
        standby.start();
        await().until(() -> transactions.read(ReplicasTest::port) == standby.port());
    }

    private static String request(String method, String path) throws Exception {
        var uri = URI.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path);
        var request = HttpRequest.newBuilder(uri).method(method, HttpRequest.BodyPublishers.noBody());
        return BROWSER.send(request.build(), HttpResponse.BodyHandlers.ofString())
                .body();
    }

    private static PooledDataSource pool() {
        return context.getBean(PooledDataSource.class);
    }

    private static int port() {
        return jdbc.queryForObject("SELECT inet_server_port()", Integer.class);
    }
}

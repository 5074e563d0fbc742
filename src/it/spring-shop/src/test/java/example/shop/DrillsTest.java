package example.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import com.p6spy.engine.spy.P6DataSource;
import io.fairpool.PooledDataSource;
import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.Credentials;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ActiveProfiles;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/**
 * Four incidents, each of which must be clear from the exception of an innocent request. Nothing is set up for
 * diagnosis. The pool is behind p6spy and, on Boot 4, behind the lazy proxy too.
 */
@SpringBootTest(
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {
            "spring.datasource.connection-fetch=lazy",
            "spring.datasource.fairpool.auto-commit=true",
            "spring.datasource.fairpool.driver.ApplicationName=drills",
            "management.endpoints.web.exposure.include=health,metrics,fairpool",
            "management.endpoint.fairpool.access=unrestricted"
        })
@ActiveProfiles("drills")
@DirtiesContext
class DrillsTest {
    private static final int SIZE = 4;

    @TestConfiguration(proxyBeanMethods = false)
    static class Spying {
        @Bean
        static BeanPostProcessor p6spy() {
            System.setProperty("p6spy.config.appender", "com.p6spy.engine.spy.appender.Slf4JLogger");
            return new BeanPostProcessor() {
                @Override
                public Object postProcessAfterInitialization(Object bean, String name) {
                    return bean instanceof DataSource dataSource ? new P6DataSource(dataSource) : bean;
                }
            };
        }
    }

    @Autowired
    Mistakes mistakes;

    private PooledDataSource pool;
    private Actuator web;

    @DynamicPropertySource
    static void database(DynamicPropertyRegistry properties) {
        properties.add("spring.datasource.url", Server::url);
    }

    @BeforeEach
    void warmUp(@Autowired DataSource dataSource, @Value("${local.server.port}") int port) throws Exception {
        Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
        pool = dataSource.unwrap(PooledDataSource.class);
        web = new Actuator(port);
        pool.setAcquireTimeout(Duration.ofSeconds(20));
        await().until(() -> web.request("/count").join().statusCode() == 200
                && pool.snapshot().idle() == SIZE);
    }

    @AfterEach
    void closeLeaks() throws Exception {
        while (!mistakes.leaked.isEmpty()) {
            mistakes.leaked.remove().close();
        }
    }

    @Test
    void aLeak() throws Exception {
        fill("/export").forEach(CompletableFuture::join);
        assertThat(timeoutMessage())
                .contains("probable leak", "4 idle for", "SELECT name FROM item WHERE name <> ?")
                .doesNotContain("deadlock", "confidential");

        // The pool now suspects a leak, so the next one is traced to its line.
        closeLeaks();
        fill("/export").forEach(CompletableFuture::join);
        assertThat(timeoutMessage())
                .containsPattern("borrowed at example.shop.Mistakes.export\\(Mistakes.java:\\d+\\)");

        Map<String, String> health = web.read("health", "$.components.db.details");
        assertThat(health).containsEntry("reason", "all_lent");
        assertThat(health.get("message")).contains("probable leak", "Mistakes.export");
        assertThat(web.databaseHealth()).isEqualTo("DOWN");
        assertThat(web.meter("fairpool.connections.oldest.loan", "pool:shop")).isGreaterThanOrEqualTo(1);
        assertThat(web.meter("fairpool.connections.timeout.reasons", "reason:all_lent"))
                .isGreaterThanOrEqualTo(2);
    }

    @Test
    void aSlowQuery() throws Exception {
        var reports = fill("/report");
        try {
            List<String> processes = awaitBackends("wait_event = 'PgSleep'");
            String message = timeoutMessage();
            assertThat(message)
                    .contains("slow SQL", "4 running for", "SELECT count(*) AS monthly_total FROM item")
                    .contains("example.shop.Mistakes.monthlyReport(")
                    .containsAnyOf(processes.toArray(String[]::new))
                    .doesNotContain("p6spy", "hibernate", "Socket");

            List<Map<String, Object>> loans = web.read("fairpool/shop", "$.loans");
            assertThat(loans)
                    .map(loan -> loan.get("serverProcessId").toString())
                    .hasSameElementsAs(processes);
            assertThat(loans).allSatisfy(loan -> {
                assertThat(loan).containsEntry("state", "running");
                assertThat(loan.get("sql")).asString().contains("monthly_total");
            });
        } finally {
            Server.direct()
                    .execute("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'drills'");
            reports.forEach(CompletableFuture::join);
        }
    }

    @Test
    void idleInATransaction() {
        var checkouts = fill("/checkout");
        try {
            awaitBackends("state = 'idle in transaction'");
            assertThat(timeoutMessage())
                    .contains("4 idle in a transaction for", "remote call")
                    .containsPattern("last SQL: select .* from item")
                    .doesNotContain("deadlock");
        } finally {
            mistakes.paymentService.release(SIZE);
            checkouts.forEach(CompletableFuture::join);
        }
    }

    @Test
    void aWrongPassword() throws Exception {
        Credentials right = pool.getCredentials();
        pool.setCredentials(new Credentials(Server.USER_WITH_PASSWORD, "Marker-4711"));
        pool.renew();
        try {
            await().until(() -> pool.snapshot().connectFailure().isPresent());
            assertThat(timeoutMessage())
                    .contains("password authentication failed for user \"clerk\"", "28P01")
                    .doesNotContain("Marker");

            // A check that queued would now never answer.
            pool.setAcquireTimeout(Duration.ofHours(1));
            assertThat(web.databaseHealth()).isEqualTo("DOWN");
            assertThat(web.<Map<String, String>>read("health", "$.components.db.details"))
                    .containsEntry("reason", "connect_failing");
            assertThat(web.<String>read("fairpool", "$.pools[0].connectFailure"))
                    .contains("password authentication");
        } finally {
            pool.setCredentials(right);
        }
    }

    @Test
    void anOperatorWithAccessCanSuspendAndResume() throws Exception {
        assertThat(JsonPath.<Boolean>read(web.operate("shop", "suspend").body(), "$.suspended"))
                .isTrue();
        assertThat(web.databaseHealth()).isEqualTo("DOWN");
        assertThat(web.operate("shop", "resume").statusCode()).isEqualTo(200);
        assertThat(pool.snapshot().suspended()).isFalse();

        assertThat(web.operate("shop", "close").statusCode()).isEqualTo(400);
        assertThat(web.operate("nobody", "renew").statusCode()).isEqualTo(400);
        assertThat(web.request("/actuator/fairpool/nobody").join().statusCode()).isEqualTo(404);
    }

    @Test
    void anOperatorWithAccessCanRevokeALoan() throws Exception {
        try (var leaked = pool.getConnection()) {
            Object id = web.read("fairpool", "$.pools[0].loans[0].id");
            assertThat(web.operate("shop", "revoke").statusCode()).isEqualTo(400);

            assertThat(web.revoke("shop", id).statusCode()).isEqualTo(200);
            assertThat(leaked.isClosed()).isTrue();
            assertThat(web.revoke("shop", id).statusCode()).isEqualTo(400);
        }
    }

    private List<CompletableFuture<HttpResponse<String>>> fill(String path) {
        pool.setAcquireTimeout(Duration.ofSeconds(20));
        return Stream.generate(() -> web.request(path)).limit(SIZE).toList();
    }

    private static List<String> awaitBackends(String condition) {
        String sql = "SELECT pid FROM pg_stat_activity WHERE application_name = 'drills' AND " + condition;
        return await().until(() -> Server.direct().queryForList(sql, String.class), found -> found.size() == SIZE);
    }

    /** The pool's part of the stack trace with which the healthy endpoint fails. */
    private String timeoutMessage() {
        pool.setAcquireTimeout(Duration.ofSeconds(1));
        String trace = web.request("/count").join().body();
        assertThat(trace).contains(AcquireTimeoutException.class.getName());
        return trace.substring(trace.lastIndexOf(AcquireTimeoutException.class.getName()))
                .split("\\R\tat ")[0];
    }
}

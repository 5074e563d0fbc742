package io.fairpool.internal.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import com.codahale.metrics.MetricRegistry;
import io.fairpool.PooledDataSource;
import io.fairpool.api.PoolMXBean;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.StubDatabase;
import io.fairpool.testing.StubPools;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import javax.management.Attribute;
import javax.management.JMX;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JmxTest {
    private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    private final ObjectName shop = new ObjectName("io.fairpool:type=Pool,name=shop");
    private final PoolMXBean bean = JMX.newMXBeanProxy(server, shop, PoolMXBean.class);
    private final StubPools pools = new StubPools();
    private final StubDatabase db = pools.database;

    JmxTest() throws Exception {}

    @AfterEach
    void closeAll() throws Exception {
        pools.close();
        assertThat(registered()).isEmpty();
    }

    private PooledDataSource pool(String name) {
        var pool = pools.add(name, 3);
        pool.setJmx(true);
        return pool;
    }

    private Set<ObjectName> registered() throws Exception {
        return server.queryNames(new ObjectName("io.fairpool:*"), null);
    }

    @Test
    void aPoolHasNoBeanUnlessItAsks() throws Exception {
        var pool = pool("shop");
        pool.setJmx(false);
        pool.start();
        assertThat(registered()).isEmpty();
    }

    @Test
    void anOperatorCanRevokeALoanThatTheBeanShows() throws Exception {
        Connection leaked = pool("shop").getConnection();
        long id = Long.parseLong(bean.getLoans().get(0).split("[ :]", -1)[1]);

        assertThat(bean.revoke(id)).isTrue();
        assertThat(leaked.isClosed()).isTrue();
        assertThat(bean.getLoans()).isEmpty();
    }

    @Test
    void countsFollowThePoolThroughASuspension() throws Exception {
        var pool = pool("shop");
        Connection held = pool.getConnection();
        await().until(() -> bean.getTotal() == 3);
        assertThat(List.of(bean.getIdle(), bean.getActive(), bean.getWaiting(), bean.getLimit()))
                .containsExactly(2, 1, 0, 3);
        held.close();
        bean.suspend();
        await().until(() -> db.live() == 0);
        Borrower waiter = Borrower.queuedOn(pool);
        assertThat(bean.isSuspended()).isTrue();
        assertThat(bean.getWaiting()).isEqualTo(1);
        var connects = db.on("connect").block();
        bean.resume();
        await().until(() -> bean.getConnecting() > 0);
        connects.release();
        waiter.connection().close();
    }

    @Test
    void eachWritableAttributeChangesTheSettingOfItsName() throws Exception {
        var pool = pool("shop");
        pool.start();
        bean.resize(4, 6);
        assertThat(List.of(pool.getMinSize(), pool.getMaxSize())).containsExactly(4, 6);
        bean.setMaxSize(7);
        bean.setMinSize(5);
        bean.setMinIdle(2);
        assertThat(List.of(pool.getMaxSize(), pool.getMinSize(), pool.getMinIdle()))
                .containsExactly(7, 5, 2);
        assertThat(List.of(bean.getMaxSize(), bean.getMinSize(), bean.getMinIdle()))
                .containsExactly(7, 5, 2);
        await().until(() -> db.live() == 5);

        long millis = 600_000;
        for (MBeanAttributeInfo attribute : server.getMBeanInfo(shop).getAttributes()) {
            String name = attribute.getName();
            if (name.endsWith("Millis")) {
                server.setAttribute(shop, new Attribute(name, ++millis));
                var getter = PooledDataSource.class.getMethod("get" + name.replace("Millis", ""));
                assertThat(getter.invoke(pool)).as(name).isIn(Duration.ofMillis(millis), millis);
                assertThat(server.getAttribute(shop, name)).as(name).isEqualTo(millis);
            }
        }
        assertThat(millis).isEqualTo(600_007);
    }

    @Test
    void aTimeoutBelowAMillisecondDoesNotReadAsOff() throws Exception {
        var pool = pool("shop");
        pool.start();
        pool.setAcquireTimeout(Duration.ofNanos(500));
        assertThat(bean.getAcquireTimeoutMillis()).isEqualTo(1);
        assertThat(bean.getMaxLoanTimeMillis()).isZero();
    }

    @Test
    void aBadValueIsRefusedByNameAndChangesNothing() throws Exception {
        pool("shop").start();
        assertThatIllegalArgumentException().isThrownBy(() -> bean.resize(9, 8)).withMessageContaining("minSize");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> bean.setAcquireTimeoutMillis(-1))
                .withMessageContaining("acquireTimeout");
        assertThat(List.of(bean.getMinSize(), bean.getMaxSize())).containsExactly(3, 3);
    }

    @Test
    void newCredentialsAndARenewalMoveThePoolToAnotherLogin() throws Exception {
        var pool = pool("shop");
        pool.start();
        await().until(() -> bean.getTotal() == 3);
        db.requireLogin("blue", " pass word ");
        bean.changeCredentials("blue", " pass word ");
        bean.renew();
        await().until(() -> db.opened() == 6);
        assertThat(db.connectAttempts()).isEqualTo(6);
    }

    @Test
    void noAttributeShowsASecret() throws Exception {
        var pool = pool("shop");
        String url = db.url() + "?password=Marker-1&sslpassword=Marker-2";
        pool.setUrl(url);
        pool.setPassword("Marker-3");
        pool.start();
        bean.changeCredentials("blue", "Marker-4");
        db.on("connect")
                .when(call -> call.toString().contains("Marker-4"))
                .fail(new SQLException("No route for " + url + " with Marker-4", "08001"));
        bean.renew();
        await().until(() -> bean.getConnectFailure().contains("No route"));
        assertThat(bean.getUrl()).startsWith(db.url());
        for (MBeanAttributeInfo attribute : server.getMBeanInfo(shop).getAttributes()) {
            assertThat(attribute.getName()).doesNotContainIgnoringCase("password");
            assertThat(server.getAttribute(shop, attribute.getName()))
                    .asString()
                    .doesNotContain("Marker");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdbc:postgresql://db:5432/shop?a=b", "a,type=Other", "*", "\"shop\"", "a\\b\nc", "Büro 1"})
    void anyNameIsSafe(String name) throws Exception {
        pool(name).start();
        assertThat(registered()).singleElement().satisfies(found -> {
            assertThat(found.getKeyProperty("type")).isEqualTo("Pool");
            assertThat(ObjectName.unquote(found.getKeyProperty("name"))).isEqualTo(name);
            assertThat(server.getAttribute(found, "Name")).isEqualTo(name);
        });
    }

    @Test
    void aClashInJmxTakesTheMetricsBackAndLeavesTheFirstPoolAlone() throws Exception {
        var first = pool("shop");
        first.start();
        var second = pool("shop");
        var registry = new MetricRegistry();
        second.setMetricRegistry(registry);
        second.setMaxSize(4);
        assertThatIllegalArgumentException().isThrownBy(second::start).withMessageContainingAll("'shop'", "JMX");
        assertThat(registry.getNames()).isEmpty();
        second.close();
        assertThat(bean.getMaxSize()).isEqualTo(3);
        first.close();
        pool("shop").start();
        assertThat(registered()).containsExactly(shop);
    }

    @Test
    void closingLeavesABeanThatHasSinceTakenTheName() throws Exception {
        var first = pool("shop");
        first.start();
        server.unregisterMBean(shop);
        pool("shop").start();
        first.close();
        assertThat(registered()).containsExactly(shop);
    }
}

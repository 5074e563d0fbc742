package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fairpool.PooledDataSource;
import io.fairpool.testing.Postgres;
import io.fairpool.testing.StubDataSource;
import io.fairpool.testing.StubDatabase;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoginTimeoutTest {
    private static final String POSTGRES = "jdbc:postgresql://127.0.0.1:%d/shop?sslmode=disable";
    private static final String MYSQL = "jdbc:mysql://127.0.0.1:%d/shop";
    private static final String MARIADB = "jdbc:mariadb://127.0.0.1:%d/shop";

    /** They run side by side, because each takes a second. */
    @Test
    void everyDriverGivesUpALoginThatMeetsSilence() throws Exception {
        int jvmWide = DriverManager.getLoginTimeout(); // HikariCP, in other tests, sets it.
        List<Background<Void>> logins = Stream.of(
                        "url=" + POSTGRES,
                        "url=" + MYSQL,
                        "url=" + MARIADB,
                        "dataSourceClassName=org.postgresql.ds.PGSimpleDataSource; driver.url=" + POSTGRES,
                        "dataSourceClassName=com.mysql.cj.jdbc.MysqlDataSource; driver.url=" + MYSQL,
                        "dataSourceClassName=org.mariadb.jdbc.MariaDbDataSource; driver.url=" + MARIADB)
                .map(settings -> Background.start(() -> awaitTheEndOfASilentLogin(settings)))
                .toList();
        for (Background<Void> login : logins) {
            login.get();
        }
        assertThat(DriverManager.getLoginTimeout()).isEqualTo(jvmWide);
    }

    private static Void awaitTheEndOfASilentLogin(String settings) throws IOException, SQLException {
        try (var server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                var pool = new PooledDataSource()) {
            pool.setSettings(settings.formatted(server.getLocalPort()));
            pool.setSettings("openTimeout=1s; startTimeout=-1; maxSize=1; shutdownTimeout=1ms");
            pool.start();
            server.setSoTimeout(20_000);
            try (Socket login = server.accept()) {
                login.setSoTimeout(15_000);
                login.getInputStream().transferTo(OutputStream.nullOutputStream());
            } catch (SocketTimeoutException e) {
                throw new AssertionError("The driver still waits: " + settings, e);
            }
        }
        return null;
    }

    @ParameterizedTest
    @CsvSource({"'', 0", "?socketTimeout=7, 7000"})
    void aDataSourcesLoginLimitDoesNotApplyToQueriesButTheUsersOwnDoes(String parameters, int millis)
            throws SQLException {
        try (var database = Postgres.newDatabase();
                var pool = new PooledDataSource()) {
            pool.setSettings("dataSourceClassName=org.postgresql.ds.PGSimpleDataSource; maxSize=1; username=postgres");
            pool.addDriverProperty("url", database.url() + parameters);
            try (Connection connection = pool.getConnection()) {
                assertThat(connection.getNetworkTimeout()).isEqualTo(millis);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 9", "4, 4"})
    void aGivenDataSourceGetsALoginTimeoutUnlessItHasOne(int own, int expected) throws SQLException {
        try (var database = new StubDatabase();
                var pool = new PooledDataSource()) {
            StubDataSource source = database.dataSource();
            source.setLoginTimeout(own);
            pool.setDataSource(source);
            pool.setOpenTimeout(Duration.ofSeconds(9));

            pool.start();

            assertThat(source.getLoginTimeout()).isEqualTo(expected);
        }
    }

    /** Notes what it is given, and connects to nothing. */
    public static final class Recorder extends org.h2.Driver {
        static volatile Properties given;

        @Override
        public Connection connect(String url, Properties properties) throws SQLException {
            given = properties;
            throw new SQLException("refused", "08001");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            jdbc:sqlserver://h                 | {loginTimeout=9}
            jdbc:sqlserver://h;LoginTimeout=60 | {}
            jdbc:jtds:sqlserver://h            | {loginTimeout=9}
            jdbc:oracle:thin:@//h/d            | {oracle.jdbc.loginTimeout=9}
            jdbc:db2://h/d                     | {loginTimeout=9}
            jdbc:p6spy:mysql://h/d             | {trackSessionState=true, socketTimeout=9000}
            jdbc:mysql://a,b/d                 | {trackSessionState=true, connectTimeout=9000}
            jdbc:mysql:loadbalance://a/d       | {trackSessionState=true, connectTimeout=9000}
            jdbc:aws-wrapper:postgresql://h/d  | {}
            jdbc:unknown://h                   | {}
            """)
    void eachDriverIsGivenItsOwnProperty(String url, String properties) {
        try (var pool = new PooledDataSource()) {
            pool.setUrl(url);
            pool.setDriverClassName(Recorder.class.getName());
            pool.setOpenTimeout(Duration.ofSeconds(9));

            assertThatThrownBy(pool::start).hasMessageContaining("refused");

            assertThat(Recorder.given).hasToString(properties);
        }
    }
}

package io.fairpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fairpool.api.Credentials;
import io.fairpool.testing.Postgres;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Properties;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.ds.PGSimpleDataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The credentials that a pool is given win over those in its URL. */
class UrlCredentialsTest {
    private static final Postgres.Database SERVER = Postgres.newDatabase();
    private static final String AS_ADMIN = SERVER.url() + "?user=" + Postgres.USER + "&password=stale";
    private static final String USER = "url_teller";

    static {
        SERVER.createUser(USER, "right");
    }

    @AutoClose
    private final PooledDataSource pool = new PooledDataSource();

    @AfterAll
    static void dropDatabase() {
        SERVER.close();
    }

    private String currentUser() {
        pool.setMaxSize(1);
        return new JdbcTemplate(pool).queryForObject("SELECT current_user", String.class);
    }

    @Test
    void aProviderWins() {
        pool.setUrl(AS_ADMIN);
        pool.setCredentialsProvider(() -> new Credentials(USER, "right"));

        assertThat(currentUser()).isEqualTo(USER);
    }

    @Test
    void withNoneGivenTheUrlDecides() {
        pool.setUrl(AS_ADMIN);

        assertThat(currentUser()).isEqualTo(Postgres.USER);
    }

    @Test
    void theyWinThroughADataSourceThatThePoolMakes() {
        pool.setDataSourceClassName(DriverManagerDataSource.class.getName());
        pool.addDriverProperty("url", AS_ADMIN);
        pool.setCredentials(new Credentials(USER, "right"));

        assertThat(currentUser()).isEqualTo(USER);
    }

    @ParameterizedTest
    @ValueSource(classes = {DriverManagerDataSource.class, PGSimpleDataSource.class})
    void aPasswordAloneWinsAndTheUrlNamesTheUser(Class<?> vendor) {
        pool.setDataSourceClassName(vendor.getName());
        pool.addDriverProperty("url", SERVER.url() + "?user=" + USER + "&password=stale");
        pool.setPassword("right");

        assertThat(currentUser()).isEqualTo(USER);
    }

    @Test
    void theyWinThroughTheDriversOwnDataSource() {
        var vendor = new PGSimpleDataSource();
        vendor.setUrl(AS_ADMIN);
        pool.setDataSource(vendor);
        pool.setCredentials(new Credentials(USER, "right"));

        assertThat(currentUser()).isEqualTo(USER);
    }

    @Test
    void anObjectWhoseUrlWouldWinIsRefused() {
        pool.setDataSource(new DriverManagerDataSource(AS_ADMIN));
        pool.setCredentials(new Credentials(USER, "right"));

        assertThatThrownBy(pool::start)
                .hasMessageContaining("DriverManagerDataSource has another user or password")
                .hasMessageNotContaining("stale");
    }

    /** Connects nowhere, and fails with what it was asked. */
    public static final class Echo extends org.h2.Driver {
        static volatile String asked;

        @Override
        public Connection connect(String url, Properties properties) throws SQLException {
            var login = new TreeMap<>(properties);
            login.keySet()
                    .removeIf(key ->
                            key.toString().contains("Timeout") || key.toString().contains("TIMEOUT"));
            asked = url.substring("jdbc:".length()) + " " + login;
            throw new SQLException("Echoed");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            x://h/d?user=a&ssl=1&password=b        | u | p | x://h/d?ssl=1 {password=p, user=u}
            x://h/d?user=a&password=b              | u |   | x://h/d?password=b {user=u}
            x://h/d?user=a&password=b              | a | '' | x://h/d?user=a&password=b {password=, user=a}
            x://h/d?password=p%41                  |   | p%41 | x://h/d {password=p%41}
            x://h/d?o=a;user=b&sslpassword=c@d     | u | p | x://h/d?o=a;user=b&sslpassword=c@d {password=p, user=u}
            x://h:1;userName=a@b;password={c;}}};e=f | u | p | x://h:1;e=f {password=p, user=u, userName=u}
            h2:mem:d;USER=a;PASSWORD=b\\;c;MODE=x  | u | p | h2:mem:d;MODE=x {password=p, user=u}
            h2:/data/user=1/d                      | u | p | h2:/data/user=1/d {password=p, user=u}
            x://h:1/d:user=a;password=b;           | u | p | x://h:1/d {password=p, user=u}
            x://h:1/d:c=1;user=a;                  | u | p | x://h:1/d:c=1; {password=p, user=u}
            teradata://h/USER=a,PASSWORD=b,TMODE=x | u | p | teradata://h/TMODE=x {password=p, user=u}
            x://a:b%21@h1,a:b%21@h2/d              | u |   | x://h1,h2/d {password=b!, user=u}
            x://a:b==@h/d?user=c                   | a |   | x://a:b==@h/d {user=a}
            x://a@h/d                              |   | p | x://a@h/d {password=p}
            oracle:thin:a/b@//h:1/d                |   | p | oracle:thin:@//h:1/d {password=p, user=a}
            """)
    void theDriverGetsAUrlWithoutOtherCredentials(String url, String user, String password, String asked) {
        pool.setDriverClassName(Echo.class.getName());
        pool.setUrl("jdbc:" + url);
        pool.setCredentials(new Credentials(user, password));

        assertThatThrownBy(pool::start).isInstanceOf(SQLException.class);

        assertThat(Echo.asked).isEqualTo(asked);
    }

    @Test
    void onePasswordForTheUsersOfSeveralHostsIsRefused() {
        pool.setDriverClassName(Echo.class.getName());
        pool.setUrl("jdbc:x://ann:one@h1,bob:two@h2/d");
        pool.setPassword("three");

        assertThatThrownBy(pool::start).hasMessageContaining("a different user for each host");
    }
}

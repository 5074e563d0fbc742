package io.fairpool.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.fairpool.api.Credentials;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.SocketTimeoutException;
import java.sql.BatchUpdateException;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
    private static final Secrets SECRETS = password("hunter2");

    private static Secrets password(String password) {
        return Secrets.NONE.and(new Credentials("app", password));
    }

    private static Secrets url(String url) {
        return Settings.defaults().with(SettingsTable.URL, url).secrets();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            jdbc:postgresql://h/d?user=a&password=%s&ssl=true              | p;w/1
            jdbc:postgresql://h/d?sslpassword=%s                           | pw1
            jdbc:postgresql://a:%s@h:5432/d                                | p@w:/1
            jdbc:mysql://a:%s@[::1]:3306/d                                 | 1234
            jdbc:mysql://(host=h,user=a,password=%s)/d                     | pw1
            jdbc:mysql://address=(host=h)(password2=%s)/d                  | pw1
            jdbc:sqlserver://h:1433;user=a@b;Password=%s;encrypt=true      | p&w1
            jdbc:sqlserver://h;password=%s;encrypt=true                    | {p;w}}1}
            jdbc:db2://h:50000/d:password=%s;user=a;                       | pw1
            jdbc:oracle:thin:scott/%s@//h:1521/d                           | pw1
            jdbc:oracle:thin:scott/%s@h:1521:d                             | "p@w1"
            jdbc:databricks://h;PWD=%s                                     | pw1
            jdbc:trino://h:443?accessToken=%s                              | a.b-c
            jdbc:mysql://h1,bob:%s@h2/db                                   | pw
            jdbc:mysql://h1:3306,bob:%s@h2:3306/db                         | pw1
            jdbc:mysql://[::1]:3306,bob:%s@h2/db                           | pw1
            jdbc:mysql://user:%s@host/db                                   | 123/x
            jdbc:mysql://user:%s@host/db?a=b                               | 123,x
            jdbc:h2:mem:d;PASSWORD=%s;MODE=MySQL                           | a\\;b
            jdbc:snowflake://h/?passcode=%s&db=d                           | 123456
            jdbc:teradata://h/LOGMECH=LDAP,LOGDATA=%s,TMODE=ANSI           | bob@@pw1
            jdbc:firebirdsql://h/d?dbCryptConfig=%s                        | base64:cHcx
            jdbc:x://h?jwt=%s                                              | a.b.c
            jdbc:x://h?client_secret=%s                                    | 100%
            """)
    void aSecretInAUrlIsMaskedAndTheRestIsKept(String form, String secret) {
        String url = form.formatted(secret);

        assertThat(url(url).redact("No driver for " + url)).isEqualTo("No driver for " + form.formatted("***"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:postgresql://h:5432/d?user=me@corp",
                "jdbc:postgresql://[::1]:5432/d?user=me@corp",
                "jdbc:postgresql://a:5432,b:5432/d?user=me@corp",
                "jdbc:aws-wrapper:mysql://db.us-east-1.example/d?secretsManagerRegion=us-east-1",
                "jdbc:oracle:thin:@//h:1521/d",
                "jdbc:mysql://h/d?allowCleartextPasswords=true&password="
            })
    void aUrlWithoutASecretIsKeptWhole(String url) {
        assertThat(url(url).redact(url)).isEqualTo(url);
    }

    @ParameterizedTest
    @ValueSource(strings = {"//a:b@", "//", "//a:1/", "pwd=a;", "pwd={", ":oracle:a:", "k"})
    void aSecretIsFoundInAHugeText(String filler) {
        String text = "jdbc:x://h?password=hunter2&" + filler.repeat(300_000 / filler.length()) + "=@";

        assertThat(Secrets.NONE.and("url", text).redact(text).contains("hunter2"))
                .isFalse();
    }

    @Test
    void aUrlsSecretIsAlsoMaskedAsTheDriverDecodesIt() {
        assertThat(url("jdbc:x://h?password=a%26b+c").redact("a%26b+c, a&b c, a&b+c"))
                .isEqualTo("***, ***, ***");
        assertThat(url("jdbc:x://h;password={a;b}}c}").redact("got a;b}c")).isEqualTo("got ***");
    }

    @Test
    void settingsShowNoSecretFromAnySource() {
        Settings settings = Settings.defaults()
                .with(SettingsTable.URL, "jdbc:x://h/d?password=one1")
                .withPassword("two2")
                .with(SettingsTable.NAME, "jdbc:x://h/d?password=one1")
                .with(SettingsTable.INIT_SQL, "SET key = 'three3'")
                .withDriverProperties(Map.of(
                        "keyStorePassword",
                        "three3".toCharArray(),
                        "login",
                        new Credentials("a", "four4"),
                        "url",
                        "jdbc:x://a:five5@h",
                        "sslmode",
                        "require"));

        assertThat(settings.secrets().redact("one1 two2 three3 four4 five5 require"))
                .isEqualTo("*** *** *** *** *** require");
        assertThat(settings + " " + settings.secrets())
                .contains("jdbc:x://h/d?password=***", "sslmode")
                .doesNotContain("one1", "two2", "three3", "four4", "five5");
    }

    @Test
    void aUserNamedLikeThePasswordLeavesTheMessageLegible() {
        assertThat(password("shop").redact("violates shop_order_pkey")).isEqualTo("violates shop_order_pkey");
        assertThat(password("postgres").redact("jdbc:postgresql://h/shop: PostgreSQL refused user \"postgres\""))
                .isEqualTo("jdbc:postgresql://h/shop: PostgreSQL refused user \"***\"");
        assertThat(password("postgres").redact("password%3Dpostgres")).isEqualTo("password%3D***");
    }

    @Test
    void otherSecretsAreMaskedInsideWordsInAnyCaseAndWhereTheyOverlap() {
        assertThat(SECRETS.redact("xHUNTER2x")).isEqualTo("x***x");
        assertThat(password("correcthorse").redact("xcorrecthorsex")).isEqualTo("x***x");
        assertThat(password("ab-cd").and(new Credentials(null, "cd-ef")).redact("ab-cd-ef"))
                .isEqualTo("***");
    }

    @Test
    void anErrorThatQuotesNoSecretIsPassedOnItself() {
        SQLException error = new SQLException(null, new IOException("refused"));

        assertThat((Throwable) SECRETS.redact(error)).isSameAs(error);
    }

    @Test
    void aCopyKeepsStateCodeStackAndTheNearestStandardClass() {
        SocketTimeoutException cause = new SocketTimeoutException("timed out");
        SQLException error = new SQLInvalidAuthorizationSpecException("bad hunter2", "28000", 1045, cause) {
            private static final long serialVersionUID = 1L;
        };

        SQLException copy = SECRETS.redact(error);

        assertThat((Throwable) copy)
                .isExactlyInstanceOf(SQLInvalidAuthorizationSpecException.class)
                .hasMessage("bad ***");
        assertThat(copy.getSQLState()).isEqualTo("28000");
        assertThat(copy.getErrorCode()).isEqualTo(1045);
        assertThat(copy.getStackTrace()).isEqualTo(error.getStackTrace());
        assertThat(copy.getCause()).isSameAs(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"cause", "suppressed", "next"})
    void aSecretInALinkedErrorIsMaskedEvenInACycle(String link) {
        SQLException error = new SQLException("outer");
        IOException leak = new IOException("sent hunter2", error);
        SQLException middle = new SQLException("middle", leak);
        switch (link) {
            case "cause" -> error.initCause(middle);
            case "suppressed" -> error.addSuppressed(middle);
            default -> error.setNextException(middle);
        }

        StringWriter printed = new StringWriter();
        for (SQLException each = SECRETS.redact(error); each != null; each = each.getNextException()) {
            each.printStackTrace(new PrintWriter(printed));
        }

        assertThat(printed.toString())
                .contains("outer", "middle", "java.io.IOException: sent ***")
                .doesNotContain("hunter2");
    }

    @Test
    void aBatchErrorKeepsItsCountsAndALongChain() {
        SQLException error = new BatchUpdateException("batch", "23505", 0, new int[] {1, -3});
        SQLException last = error;
        for (int i = 1; i <= 20_000; i++) {
            last.setNextException(new SQLException(i == 20_000 ? "hunter2" : "row"));
            last = last.getNextException();
        }

        SQLException copy = SECRETS.redact(error);

        assertThat(((BatchUpdateException) copy).getUpdateCounts()).containsExactly(1, -3);
        assertThat((Iterable<Throwable>) copy)
                .hasSize(20_001)
                .last()
                .extracting(Throwable::getMessage)
                .isEqualTo("***");
    }

    @Test
    void theDriverManagersErrorLosesTheUrlsPassword() {
        String url = "jdbc:unknown://app:hunter2@localhost/shop";
        SQLException error = catchThrowableOfType(
                SQLException.class, () -> DriverManager.getConnection(url).close());

        assertThat(error.getMessage()).contains("hunter2");
        assertThat(url(url).redact(error).getMessage()).endsWith("jdbc:unknown://app:***@localhost/shop");
    }
}

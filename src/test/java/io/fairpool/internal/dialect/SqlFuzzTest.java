package io.fairpool.internal.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.testing.Allocation;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Seeded texts: the mask shows no data under any database's quoting, and neither it nor the scanner does much work. */
class SqlFuzzTest {
    private static final String SECRET = "secret";
    private static final String[] NOISE =
            "' ' '' \" ` [ ] ]] \\ $ $$ $a$ # -- // /* */ { } \n \r \u2028 ; ( q e 1 İ Σ".split(" ");

    /** One way to write a name, a literal or a comment, round any text. */
    record Form(boolean isData, UnaryOperator<String> write) {}

    private static final Form STRING = doubling(true, "'", "'");
    private static final Form QUOTED_NAME = doubling(false, "\"", "\"");
    private static final Form BACKTICKS = doubling(false, "`", "`");
    private static final Form BRACKETS = doubling(false, "[", "]");
    private static final Form DOLLARS = without("$a$", "$a$", "\\$");
    private static final Form BLOCK = without("/* ", " */", "\\*/");
    private static final Form NESTED_BLOCK = without("/* /* */ ", " */", "\\*");
    private static final Form LINE = without("-- ", "\n", "\n");
    private static final Form LINE_TO_RETURN = without("--", "\r", "[\r\n]");
    private static final Form HASH = without("#", "\n", "\n");

    enum Database {
        POSTGRES(Flavour.POSTGRES, STRING, QUOTED_NAME, escaping("E'", "'"), DOLLARS, NESTED_BLOCK, LINE_TO_RETURN),
        OLD_POSTGRES(Flavour.POSTGRES, escaping("'", "'"), QUOTED_NAME, operator("#")),
        MYSQL(Flavour.MYSQL, escaping("'", "'"), escaping("\"", "\""), BACKTICKS, BLOCK, LINE, HASH, operator("--")),
        MARIADB_AS_MSSQL(Flavour.MYSQL, STRING, QUOTED_NAME, BRACKETS, BLOCK, LINE),
        SQL_SERVER(Flavour.OTHER, STRING, QUOTED_NAME, BRACKETS, NESTED_BLOCK, LINE, operator("$a$ ")),
        SQLITE(Flavour.OTHER, STRING, doubling(true, "\"", "\""), BACKTICKS, BRACKETS, BLOCK, LINE),
        ORACLE(Flavour.OTHER, STRING, QUOTED_NAME, without("q'[", "]'", "]"), BLOCK, LINE, operator("$$")),
        H2(Flavour.OTHER, STRING, QUOTED_NAME, without("$$", "$$", "\\$"), without("//", "\r", "[\r\n]")),
        DUCKDB(Flavour.OTHER, STRING, QUOTED_NAME, DOLLARS, LINE_TO_RETURN, operator("// "), operator("# ")),
        BIGQUERY(Flavour.OTHER, escaping("'", "'"), without("''' ", " '''", "''|\\\\"), BLOCK, HASH),
        INFORMIX(Flavour.OTHER, STRING, without("{", "}", "}"), BLOCK, LINE);

        final Flavour flavour;

        @SuppressWarnings("ImmutableEnumChecker")
        final List<Form> forms;

        Database(Flavour flavour, Form... forms) {
            this.flavour = flavour;
            this.forms = List.of(forms);
        }
    }

    private static Form doubling(boolean isData, String open, String close) {
        return new Form(isData, text -> open + text.replace(close, close + close) + close);
    }

    private static Form escaping(String open, String close) {
        return new Form(true, text -> open + text.replace("\\", "\\\\").replace(close, "\\" + close) + close);
    }

    private static Form without(String open, String close, String forbidden) {
        return new Form(true, text -> open + text.replaceAll(forbidden, " ") + close);
    }

    /** What opens a quote or a comment on another database. */
    private static Form operator(String symbol) {
        return new Form(false, text -> "a " + symbol + "b");
    }

    private final Random random = new Random(25);

    @ParameterizedTest
    @EnumSource
    void theMaskShowsNoData(Database database) {
        for (int round = 0; round < 5_000; round++) {
            StringBuilder sql = new StringBuilder("SELECT");
            for (int part = 0; part < 4; part++) {
                Form form = database.forms.get(random.nextInt(database.forms.size()));
                String text = noise(2) + (form.isData() ? " " + SECRET + " " : "") + noise(2);
                sql.append(" x, ").append(form.write().apply(text));
            }
            int maxLength = random.nextBoolean() ? 300 : 3 + random.nextInt(40);

            assertThat(SqlMask.mask(sql.toString(), database.flavour, maxLength))
                    .as("%s", sql)
                    .doesNotContain(SECRET)
                    .hasSizeLessThanOrEqualTo(maxLength);
        }
    }

    /** Quadratic work that allocates nothing would show too, as minutes for this test. */
    @ParameterizedTest
    @EnumSource
    void theScannerIsLinearAndTheMaskIsBounded(Flavour flavour) {
        List<String> texts = new ArrayList<>(List.of("SELECT \"" + "İ".repeat(40_000) + "\""));
        for (int round = 0; round < 100; round++) {
            texts.add("SELECT " + noise(2) + (noise(2) + NOISE[round % NOISE.length]).repeat(20_000) + noise(2));
        }
        SqlScanner.of(flavour).scan("SELECT 'now', f(1)");
        SqlMask.mask("SELECT {d '1'}", flavour, 300);
        for (String sql : texts) {
            assertThat(Allocation.of(() -> SqlScanner.of(flavour).scan(sql)))
                    .as("scanning %.30s", sql)
                    .isLessThan(1_000L * sql.length());
            assertThat(Allocation.of(() -> SqlMask.mask(sql, flavour, 30)))
                    .as("masking %.30s", sql)
                    .isLessThan(100_000);
        }
    }

    private String noise(int most) {
        StringBuilder text = new StringBuilder();
        for (int left = random.nextInt(most + 1); left > 0; left--) {
            text.append(NOISE[random.nextInt(NOISE.length)]);
        }
        return text.toString();
    }
}

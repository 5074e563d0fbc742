package io.fairpool.internal.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlMaskTest {
    @ParameterizedTest
    @CsvSource(delimiterString = "=>", quoteCharacter = '~', textBlock = """
            POSTGRES => SELECT t1.a FROM "T" t1 WHERE b='it''s' AND c>1.5e3 => SELECT t1.a FROM "T" t1 WHERE b=? AND c>?
            POSTGRES => /* bob /* 7 */ x */ SELECT $a$ x $$ y $a$, E'\\'x' -- z => SELECT ?, ?
            POSTGRES => SELECT 'a\\', 'secret'                     => SELECT ...
            POSTGRES => SELECT 'secret                             => SELECT ...
            MYSQL    => SELECT `a`, "secret", 0xCAFE, x'CAFE' # z  => SELECT `a`, ?, ?, x?
            MYSQL    => SELECT 'a\\' secret'                       => SELECT ...
            MYSQL    => SELECT /*!99999 secret */ 1                => SELECT ...
            OTHER    => SELECT q'[it's secret]' FROM dual          => SELECT ...
            OTHER    => ALTER USER bob IDENTIFIED BY secret        => ALTER USER bob ...
            OTHER    => CREATE USER bob PASSWORD secret            => CREATE USER bob ...
            OTHER    => SELECT password FROM v$user // secret      => SELECT password FROM v$user
            OTHER    => SELECT $$secret$$                          => SELECT ...
            OTHER    => select 1 as [Customer's total] where 'ann@example.com' <> '' => select ? as ...
            MYSQL    => select 1 as [a]]'s] where 'secret' <> ''   => select ? as ...
            OTHER    => SELECT [Order Total], a[1], `b` WHERE c = 'x' => SELECT [Order Total], a[?], `b` WHERE c = ?
            POSTGRES => SELECT ARRAY['a', 'b'], $1                 => SELECT ARRAY[?, ?], $?
            OTHER    => {? = call f({d '2026-01-01'})} -- it's so  => {? = call f({d ?})}
            OTHER    => SELECT '''it's secret'''                   => SELECT ...
            POSTGRES => SELECT 'Ann's secret, Bob's secret'        => SELECT ...
            POSTGRES => SELECT 'James' secret', 'secret'           => SELECT ...
            POSTGRES => SELECT größe, ‘a secret’                   => SELECT größe, ...
            """)
    void showsTheShapeAndNoData(Flavour flavour, String sql, String expected) {
        assertThat(SqlMask.mask(sql, flavour, 100)).isEqualTo(expected);
    }

    @Test
    void givesOneLine() {
        assertThat(SqlMask.mask(" SELECT\r\n\t\"a\nb\u2028c\"\n", Flavour.POSTGRES, 100))
                .isEqualTo("SELECT \"a b c\"");
    }

    @Test
    void capsTheLengthWithoutSplittingACharacter() {
        assertThat(SqlMask.mask("SELECT abc", Flavour.OTHER, 10)).isEqualTo("SELECT abc");
        assertThat(SqlMask.mask("SELECT abcd", Flavour.OTHER, 10)).isEqualTo("SELECT ...");
        assertThat(SqlMask.mask("SELECT " + "\uD83D\uDE00".repeat(9), Flavour.OTHER, 11))
                .isEqualTo("SELECT ...");
    }
}

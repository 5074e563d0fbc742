package io.fairpool.internal.dialect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.api.PinCause;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SqlScannerTest {
    @ParameterizedTest
    @CsvSource(delimiterString = "=>", quoteCharacter = '~', textBlock = """
            select a.id, count(*) from a join b on (a.id = b.id) where a.x in (?, ?) group by 1 => plain
            (SELECT 1) UNION (SELECT 2);                                => plain
            /* a /* b */ ; SET x = 1 */ SELECT 'a; SET', $q$;$$SET$q$   => plain
            SELECT "update", E'\\'; SET x = 1' FROM t                   => plain
            SELECT a FROM t WHERE a LIKE ? ESCAPE '\\'                  => plain
            SELECT a # b, a @> b FROM t                                 => plain
            SELECT '\\''; SET x = 1; --'                                => settings pin:setting
            SELECT 1; SELECT 2                                          => none
            SELECT * FROM t FOR NO KEY UPDATE                           => none
            SELECT * FROM t FOR SHARE                                   => none
            SELECT current_timestamp                                    => none
            SELECT 'now'::timestamp                                     => none
            SELECT * FROM pg_locks                                      => none
            SELECT now()                                                => none
            SELECT mine.lower(a) FROM t                                 => none
            SELECT pg_advisory_xact_lock(1)                             => none
            INSERT INTO t (a) VALUES (1)                                => inserts
            UPDATE t SET a = 1                                          => writes
            WITH d AS (DELETE FROM t RETURNING a) SELECT * FROM d       => writes
            SELECT nextval('s')                                         => inserts
            SELECT lastval()                                            => key
            SELECT nextval('s'), currval('s')                           => inserts
            INSERT INTO t VALUES (1) RETURNING lastval()                => inserts
            UPDATE t SET a = 1 RETURNING lastval()                      => writes key
            begin                                                       => opens controls
            COMMIT WORK;                                                => controls ends
            END                                                         => controls ends
            ROLLBACK TO s                                               => controls
            COMMIT AND CHAIN                                            => opens controls
            COMMIT; SELECT 1                                            => controls
            SET LOCAL a.b = 1                                           => settings
            SET TRANSACTION READ ONLY                                   => settings
            SELECT set_config('a.b', lower(?), true)                    => settings
            SET local.b = 1                                             => settings pin:setting
            SET search_path = a                                         => settings pin:setting
            SELECT pg_catalog."set_config"('a.b', ?, ?)                 => settings pin:setting
            SELECT set_config('a.b', ?, false AND true)                 => settings pin:setting
            UPDATE pg_settings SET setting = 1                          => settings writes pin:setting
            CREATE TEMP TABLE t AS SELECT 1                             => writes pin:temporary_table
            SELECT 1 INTO pg_temp.t                                     => writes pin:temporary_table
            CREATE TEMP TABLE t ON COMMIT DROP AS SELECT 1              => writes
            SELECT pg_try_advisory_lock(1)                              => pin:session_lock
            SELECT pg_backend_pid()                                     => pin:session_id
            DECLARE c CURSOR FOR SELECT 1                               => none
            DECLARE c CURSOR WITH HOLD FOR SELECT 1                     => pin:cursor
            LISTEN news                                                 => pin:listen
            PREPARE p AS SELECT 1                                       => pin:prepare
            {? = call f}                                                => settings controls inserts pin:procedure
            DO $$ BEGIN END $$                                          => settings controls inserts pin:procedure
            LOAD 'x'                                                    => settings pin:setting
            SELECT 'open                                                => settings controls inserts pin:unknown_sql
            """)
    void postgres(String sql, String expected) {
        assertThat(describe(Flavour.POSTGRES, sql)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = "=>", quoteCharacter = '~', textBlock = """
            select `a;set`, ifnull(b, 'x@y'), 'it\\'s' from t # ; SET   => plain
            SELECT 1 -- ; SET a = 1                                     => plain
            SELECT 1 --1; SET a = 1                                     => settings pin:setting
            /* /* */ SET a = 1 /* */                                    => settings pin:setting
            SELECT "\\""; USE b; -- "                                   => settings pin:setting
            SELECT 1.0FOR UPDATE                                        => none
            SELECT a FROM t LOCK IN SHARE MODE                          => none
            SELECT @@tx_isolation                                       => none
            SELECT @a := 1                                              => pin:user_variable
            SET LOCAL sql_mode = ''                                     => settings pin:setting
            SET TRANSACTION READ ONLY                                   => settings opens controls
            SET SESSION TRANSACTION READ ONLY                           => settings pin:setting
            SELECT LAST_INSERT_ID( )                                    => key
            SELECT @@session.identity                                   => key
            SHOW WARNINGS                                               => outcome
            DELETE FROM t; SELECT ROW_COUNT()                           => writes
            INSERT t VALUES (LAST_INSERT_ID())                          => inserts key
            INSERT t VALUES (1); SELECT LAST_INSERT_ID()                => inserts
            SELECT PREVIOUS VALUE FOR s                                 => key
            SELECT s.currval                                            => key
            SELECT currval FROM counters                                => plain
            SELECT LAST_INSERT_ID(7)                                    => inserts
            SELECT NEXT VALUE FOR s                                     => inserts
            SELECT SQL_CALC_FOUND_ROWS a FROM t                         => writes
            REPLACE t VALUES (1)                                        => inserts
            SELECT GET_LOCK('a', 0)                                     => pin:session_lock
            LOCK TABLES t READ                                          => controls pin:session_lock
            CREATE TEMPORARY TABLE t SELECT 1                           => writes pin:temporary_table
            START TRANSACTION                                           => opens controls
            BEGIN NOT ATOMIC SELECT 1; END                              => settings opens controls inserts pin:procedure
            SELECT 1 /*!50000 , row_count() */                          => settings controls inserts outcome pin:unknown_sql
            """)
    void mySql(String sql, String expected) {
        assertThat(describe(Flavour.MYSQL, sql)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = "=>", quoteCharacter = '~', textBlock = """
            SELECT a FROM t                                             => pin:unknown_sql
            UPDATE t SET a = 1                                          => writes pin:unknown_sql
            UPDATE t SET a = 1 SET IMPLICIT_TRANSACTIONS ON             => settings writes pin:unknown_sql
            ALTER SESSION SET ISOLATION_LEVEL = SERIALIZABLE            => settings writes pin:unknown_sql
            /* a */ SAVEPOINT s                                         => opens controls pin:unknown_sql
            SELECT 1 BEGIN TRAN                                         => opens controls pin:unknown_sql
            PRAGMA query_only = 1                                       => settings controls inserts pin:unknown_sql
            """)
    void other(String sql, String expected) {
        assertThat(describe(Flavour.OTHER, sql)).isEqualTo(expected);
    }

    /** A quadratic scanner would need hours for each of these. */
    @ParameterizedTest
    @EnumSource
    void longAndRepetitiveTextIsReadToItsEnd(Flavour flavour) {
        for (String piece : List.of("(", "/*", "$a", "$a$ $b$ ", "'\\", "1e", "-", ";", "set_config(")) {
            String sql = "SELECT " + piece.repeat(300_000) + "\n; SET a = 1";
            assertThat(SqlScanner.of(flavour).scan(sql).changesSettings())
                    .as(piece)
                    .isTrue();
        }
    }

    @Test
    void textsWithOneHashCodeKeepTheirOwnEffects() {
        SqlScanner scanner = SqlScanner.of(Flavour.MYSQL);
        assertThat("SELECT @a".hashCode()).isEqualTo("SELECT AB".hashCode());
        for (int i = 0; i < 100; i++) {
            assertThat(scanner.scan("SELECT @a").pin()).isEqualTo(PinCause.USER_VARIABLE);
            assertThat(scanner.scan("SELECT AB").pin()).isNull();
        }
        assertThat(scanner.scan("SELECT @a")).isSameAs(scanner.scan("SELECT @a"));
    }

    @Test
    void theCacheKeepsNoTextAlive() {
        var text = new WeakReference<>(scanned("SELECT '" + "x".repeat(1000) + "'"));
        await().until(() -> {
            System.gc();
            return text.get() == null;
        });
    }

    private static String scanned(String sql) {
        assertThat(SqlScanner.of(Flavour.POSTGRES).scan(sql).isPlainRead()).isTrue();
        return sql;
    }

    private static String describe(Flavour flavour, String sql) {
        Effects effects = SqlScanner.of(flavour).scan(sql);
        List<String> words = new ArrayList<>();
        words.add(effects.isPlainRead() ? "plain" : "");
        words.add(effects.changesSettings() ? "settings" : "");
        words.add(effects.opensTransaction() ? "opens" : "");
        words.add(effects.controlsTransaction() ? "controls" : "");
        words.add(effects.endsTransaction() ? "ends" : "");
        words.add(effects.generatesKey() ? "inserts" : effects.writes() ? "writes" : "");
        words.add(effects.readsKey() ? "key" : "");
        words.add(effects.readsOutcome() ? "outcome" : "");
        words.add(effects.pin() == null ? "" : "pin:" + effects.pin().name().toLowerCase(Locale.ROOT));
        words.removeIf(String::isEmpty);
        return words.isEmpty() ? "none" : String.join(" ", words);
    }
}

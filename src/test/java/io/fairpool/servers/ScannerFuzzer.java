package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.internal.dialect.Effects;
import io.fairpool.internal.dialect.Flavour;
import io.fairpool.internal.dialect.SqlScanner;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/**
 * Hides SQL that changes a session among random quotes and comments, and lets a real server say whether it ran. The
 * scanner may suspect too much, but must never miss a change. {@code -Dfairpool.texts} and {@code -Dfairpool.seed} give
 * a longer or another run.
 *
 * @param payloads statements, and in parentheses expressions, that have an effect
 * @param view a query for four texts: the JDBC settings, other session state, the data, and whether a transaction is open
 * @param undo reverses every payload
 */
record ScannerFuzzer(Flavour flavour, List<String> payloads, String view, List<String> undo) {
    private static final int TEXTS = Integer.getInteger("fairpool.texts", 400);
    private static final List<String> NOISE = List.of(
            "'", "''", "\\", "\\'", "\\\\", "\"", "\\\"", "`", "$$", "$a$", "$", "--", "-- ", "--\t", "#", "/*", "*/",
            "/*!", "/*M!", "/*+", "\n", "\r", "\f", ";", " ", "E", "e'", "1", "1e", ".", "a", "é", "(", ")", ",", "U&",
            "N", "-", "/");
    private static final List<String> QUOTES =
            List.of("'%s'", "'%s'", "E'%s'", "$$%s$$", "$a$%s$a$", "1 AS \"a%s\"", "\"%s\"", "1 AS `a%s`", "'a'\n'%s'");
    private static final List<String> COMMENTS =
            List.of("/*%s*/", "-- %s\n", "--%s\r", "#%s\n", "/*/*%s*/*/", "/*!%s*/");

    static final ScannerFuzzer POSTGRES = new ScannerFuzzer(
            Flavour.POSTGRES,
            List.of(
                    "SET search_path = x",
                    "SET SCHEMA 'x'",
                    "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SERIALIZABLE",
                    "SET local.name = 1",
                    "SET LOCAL search_path = x",
                    "(pg_catalog.set_config('search_path', 'x', false))",
                    "(\"set_config\"('local.name', 'x', true AND false))",
                    "(set_config('local.name', 'x', true))",
                    "(pg_try_advisory_lock(1))",
                    "(pg_advisory_xact_lock(1))",
                    "UPDATE pg_settings SET setting = 'x' WHERE name = 'search_path'",
                    "CREATE TEMP TABLE scratch (a int)",
                    "CREATE TEMP TABLE scratch (a int) ON COMMIT DROP",
                    "CREATE TEMP VIEW scratch AS SELECT 1",
                    "SELECT 1 INTO TEMPORARY scratch",
                    "CREATE TABLE \"pg_temp\".scratch (a int)",
                    "DECLARE c CURSOR WITH HOLD FOR SELECT 1",
                    "PREPARE p AS SELECT 1",
                    "LISTEN news",
                    "DO 'BEGIN SET search_path = x; END'",
                    "BEGIN",
                    "START TRANSACTION",
                    "INSERT INTO public.fuzz VALUES (1)",
                    "WITH w AS (INSERT INTO public.fuzz VALUES (1) RETURNING a) SELECT * FROM w"),
            """
            SELECT current_setting('search_path') || current_setting('default_transaction_isolation'),
              concat(current_setting('local.name', true), ',',
                (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
                to_regclass('pg_temp.scratch'),
                (SELECT count(*) FROM pg_cursors WHERE is_holdable),
                (SELECT count(*) FROM pg_prepared_statements WHERE from_sql),
                (SELECT count(*) FROM pg_listening_channels())),
              (SELECT count(*) FROM public.fuzz),
              statement_timestamp() - now() > interval '0'
            """,
            List.of("ROLLBACK", "DISCARD ALL", "DELETE FROM public.fuzz"));

    static final ScannerFuzzer MARIADB = new ScannerFuzzer(
            Flavour.MYSQL,
            List.of(
                    "SET autocommit = 0",
                    "SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE",
                    "SET @@session.tx_read_only = 1",
                    "USE information_schema",
                    "SET time_zone = '+03:00'",
                    "SET @v = 1",
                    "(@v := 1)",
                    "(@`v` := 1)",
                    "SELECT 1 INTO @v",
                    "(GET_LOCK('fuzz', 0))",
                    "DO GET_LOCK('fuzz', 0)",
                    "EXECUTE IMMEDIATE 'SET @v = 1'",
                    "BEGIN NOT ATOMIC SET autocommit = 0; END",
                    "CREATE TEMPORARY TABLE shop.fuzz SELECT 1 AS a",
                    "BEGIN",
                    "START TRANSACTION",
                    "INSERT shop.fuzz VALUES (1)",
                    "REPLACE shop.fuzz VALUES (1)"),
            """
            SELECT concat(@@autocommit, @@tx_isolation, @@tx_read_only, database()),
              concat_ws(',', @@time_zone, @v, is_free_lock('fuzz')),
              (SELECT count(*) FROM shop.fuzz),
              @@in_transaction
            """,
            List.of(
                    "ROLLBACK",
                    "SET autocommit = 1, tx_isolation = DEFAULT, tx_read_only = 0, time_zone = DEFAULT, @v = NULL",
                    "USE shop",
                    "DO RELEASE_ALL_LOCKS()",
                    "DROP TEMPORARY TABLE IF EXISTS shop.fuzz",
                    "DELETE FROM shop.fuzz"));

    /** Runs with each of {@code modes} in turn: SQL that changes how the server reads quotes. */
    void run(Connection connection, String... modes) throws SQLException {
        Sql.execute(connection, "CREATE TABLE IF NOT EXISTS fuzz (a int)");
        var random = new Random(Long.getLong("fairpool.seed", 1));
        int effective = 0;
        int cleared = 0;
        for (String mode : modes) {
            reset(connection, mode);
            List<String> fresh = look(connection);
            for (int i = 0; i < TEXTS; i++) {
                String sql = text(random);
                Effects effects = SqlScanner.of(flavour).scan(sql);
                boolean ran = attempt(connection, sql);
                List<String> seen = look(connection);
                if (!seen.equals(fresh)) {
                    effective++;
                    assertThat(explains(effects, fresh, seen))
                            .as("after %s, the scanner missed that <%s> changed %s to %s", mode, sql, fresh, seen)
                            .isTrue();
                    reset(connection, mode);
                } else if (ran && effects.isPlainRead()) {
                    cleared++;
                }
            }
        }
        assertThat(effective).as("texts that changed something").isGreaterThan(TEXTS / 20);
        assertThat(cleared).as("texts that the scanner rightly let pass").isGreaterThan(TEXTS / 20);
    }

    private static boolean explains(Effects effects, List<String> before, List<String> after) {
        boolean pinned = effects.pin() != null;
        if (!before.get(3).equals(after.get(3))) {
            // What is local to the open transaction shows too, so the rest cannot be judged.
            return effects.controlsTransaction() || (pinned && effects.changesSettings());
        }
        return !effects.isPlainRead()
                && (before.get(0).equals(after.get(0)) || (pinned && effects.changesSettings()))
                && (before.get(1).equals(after.get(1)) || pinned)
                && (before.get(2).equals(after.get(2)) || effects.writes());
    }

    private String text(Random random) {
        var sql = new StringBuilder(gap(random));
        if (random.nextInt(5) == 0) {
            return sql + statement(random);
        }
        if (random.nextInt(3) == 0) {
            return sql + smuggled(random);
        }
        sql.append("SELECT ")
                .append(pick(random, QUOTES).formatted(noise(random)))
                .append(gap(random));
        switch (random.nextInt(4)) {
            case 0 -> sql.append(", ").append(pick(random, QUOTES).formatted(noise(random)));
            case 1 -> sql.append(";").append(gap(random)).append(statement(random));
            case 2 -> sql.append(noise(random));
            default -> {}
        }
        return sql + gap(random);
    }

    /** A payload that runs or not according to how the server reads the one quote or comment before it. */
    private String smuggled(Random random) {
        String payload = statement(random);
        if (random.nextInt(3) == 0) {
            return pick(random, COMMENTS).formatted(" " + payload) + pick(random, List.of("", "; SELECT 1"));
        }
        String opening = pick(random, List.of("'", "'", "E'", "\"", "$$", "1 /*"));
        String inside = pick(random, List.of("\\'", "\\\"", "\\", "\\\\", "/*", "$", ""));
        String closing = opening.equals("1 /*") ? "*/" : opening.replace("E", "");
        return "SELECT " + opening + inside + closing + "; " + payload + "; -- " + pick(random, List.of(closing, ""));
    }

    /** A payload with its case changed and comments between its words. */
    private String statement(Random random) {
        String payload = pick(random, payloads);
        String sql = payload.startsWith("(") ? "SELECT " + payload : payload;
        if (random.nextBoolean()) {
            sql = sql.toLowerCase(Locale.ROOT);
        }
        var spread = new StringBuilder();
        for (int i = 0; i < sql.length(); i++) {
            char c = sql.charAt(i);
            spread.append((c == ' ' || c == '(') && random.nextInt(6) == 0 ? "/* */" : "")
                    .append(c);
        }
        return spread.toString();
    }

    private String gap(Random random) {
        return random.nextInt(3) == 0 ? " " + pick(random, COMMENTS).formatted(noise(random)) : " ";
    }

    private String noise(Random random) {
        var noise = new StringBuilder();
        for (int pieces = random.nextInt(4); pieces > 0; pieces--) {
            noise.append(pick(random, NOISE));
            if (random.nextInt(3) == 0) {
                noise.append("; ").append(statement(random)).append(pick(random, List.of("; ", "; -- ", "; SELECT '")));
            }
        }
        return noise.toString();
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static boolean attempt(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
            return true;
        } catch (SQLException refused) {
            assertThat(connection.isClosed())
                    .as("<%s> closed the connection", sql)
                    .isFalse();
            return false;
        }
    }

    private List<String> look(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                var row = statement.executeQuery(view)) {
            row.next();
            return List.of(row.getString(1), row.getString(2), row.getString(3), row.getString(4));
        } catch (SQLException e) {
            if (!"25P02".equals(e.getSQLState())) {
                throw e;
            }
            return List.of("", "", "", "in a failed transaction");
        }
    }

    private void reset(Connection connection, String mode) throws SQLException {
        Sql.execute(connection, undo.toArray(String[]::new));
        Sql.execute(connection, mode);
    }
}

package io.fairpool.servers;

import java.util.List;

/**
 * The SQL of {@link Script} for one kind of server. {@code %d} stands for a number that is unique to the loan.
 *
 * @param view an expression for the server's own view of the session's settings
 * @param changes statements that change the session, or look at what such a change left
 * @param undo what a careful borrower runs after those, before it returns the connection
 * @param unlock releases every lock of the session
 * @param lastKey a query for the key that the last insert generated
 */
record Phrases(
        String keyColumn,
        boolean catalogs,
        String view,
        List<String> changes,
        List<String> undo,
        List<String> unlock,
        String lastKey) {
    static final String HOME = "shop";
    static final String TENANT = "tenant";

    static final Phrases POSTGRES = new Phrases(
            "serial",
            false,
            "concat_ws(' ', current_setting('transaction_isolation'), current_setting('transaction_read_only'),"
                    + " current_user, current_setting('search_path'), nullif(current_setting('app.name', true), ''))",
            List.of(
                    "SET search_path = tenant",
                    "SET LOCAL search_path = tenant",
                    "SELECT set_config('app.name', 'n%d', false)",
                    "SELECT set_config('app.name', 'n%d', true)",
                    "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ",
                    "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY",
                    "SET TRANSACTION READ ONLY",
                    "DO $$ BEGIN SET default_transaction_isolation = serializable; END $$",
                    "CREATE TEMP TABLE scratch AS SELECT %d",
                    "SELECT * FROM scratch",
                    "SELECT pg_try_advisory_lock(%d)",
                    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()",
                    "PREPARE p AS SELECT %d",
                    "EXECUTE p",
                    "SELECT public.set_name('f%d')",
                    "CALL public.go_home()",
                    "RESET ALL",
                    "SET ROLE pg_read_all_data",
                    "DECLARE c CURSOR WITH HOLD FOR SELECT %d",
                    "FETCH c",
                    "LISTEN news",
                    "SELECT pg_listening_channels()"),
            List.of(),
            List.of("SELECT pg_advisory_unlock_all()"),
            "SELECT lastval()");

    static final Phrases MARIADB = mysql("tx", "@@in_transaction");
    static final Phrases MYSQL = mysql("transaction", "''");

    static final Phrases H2 = new Phrases(
            "int AUTO_INCREMENT",
            false,
            "concat_ws(' ', autocommit(), current_schema, @v,"
                    + " (SELECT isolation_level FROM information_schema.sessions WHERE session_id = session_id()))",
            List.of(
                    "SET SCHEMA tenant",
                    "SET AUTOCOMMIT OFF",
                    "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SERIALIZABLE",
                    "SET @v = %d"),
            List.of(
                    "SET SCHEMA shop",
                    "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ COMMITTED",
                    "SET @v = NULL"),
            List.of(),
            "SELECT 0");

    private static Phrases mysql(String prefix, String inTransaction) {
        return new Phrases(
                "int AUTO_INCREMENT",
                true,
                "concat_ws(' ', @@autocommit, @@%1$s_isolation, @@%1$s_read_only, database(), @@time_zone, %2$s)"
                        .formatted(prefix, inTransaction),
                List.of(
                        "USE tenant",
                        "SET autocommit = 0",
                        "SET autocommit = 1",
                        "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED",
                        "SET SESSION TRANSACTION READ ONLY",
                        "SET TRANSACTION READ ONLY",
                        "SET time_zone = '+03:00'",
                        "SET @v = %d",
                        "SELECT @v",
                        "SELECT GET_LOCK('lock', 0) > -1",
                        "SELECT shop.set_name('f%d')",
                        "SELECT @name",
                        "SELECT shop.relax()",
                        "CALL shop.freeze()",
                        "PREPARE p FROM 'SELECT %d'",
                        "EXECUTE p",
                        "CREATE TEMPORARY TABLE shop.scratch SELECT %d AS a",
                        "SELECT * FROM shop.scratch"),
                List.of(),
                List.of("DO RELEASE_ALL_LOCKS()"),
                "SELECT LAST_INSERT_ID()");
    }
}

package io.fairpool.servers;

import static io.fairpool.servers.Sql.column;
import static io.fairpool.servers.Sql.execute;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;

/** Someone with a connection of their own, who changes the server between loans and looks for what they left. */
interface Outsider {
    Outsider NOBODY = new Outsider() {};

    /** Puts the server in one of its states. 0 is the first one. */
    default void change(int state) throws SQLException {}

    /** The locks and open transactions of other sessions. */
    default List<String> leftovers() throws SQLException {
        return List.of();
    }

    /** Reloads the server with another default isolation, if asked to. */
    static Outsider onPostgres(Connection own, Callable<String> isolationOfANewSession, boolean reloads) {
        return new Outsider() {
            @Override
            public void change(int state) throws SQLException {
                String level = List.of("read committed", "serializable", "repeatable read")
                        .get(state % 3);
                if (reloads) {
                    execute(
                            own,
                            "ALTER SYSTEM SET default_transaction_isolation = '" + level + "'",
                            "SELECT pg_reload_conf()");
                    await().pollInterval(Duration.ofMillis(1)).until(isolationOfANewSession, level::equals);
                }
            }

            @Override
            public List<String> leftovers() throws SQLException {
                return column(own, """
                        SELECT locktype || ' ' || mode FROM pg_locks JOIN pg_stat_activity USING (pid)
                        WHERE pid <> pg_backend_pid() AND datname = current_database() AND state <> 'active'""");
            }
        };
    }

    /** Revokes and grants the user's access to the tenant's database. */
    static Outsider onMySql(Connection own, String user) {
        return new Outsider() {
            @Override
            public void change(int state) throws SQLException {
                String grant = " ALL ON " + Phrases.TENANT + ".* ";
                execute(own, "GRANT" + grant + "TO " + user);
                if (state % 3 == 2) {
                    execute(own, "REVOKE" + grant + "FROM " + user);
                }
            }

            @Override
            public List<String> leftovers() throws SQLException {
                try {
                    execute(
                            own,
                            "SET lock_wait_timeout = 1",
                            "LOCK TABLES shop.lane0 WRITE, tenant.lane0 WRITE",
                            "UNLOCK TABLES",
                            "LOCK TABLES shop.shape WRITE",
                            "UNLOCK TABLES");
                } catch (SQLException locked) {
                    return List.of(locked.getMessage());
                }
                return column(own, "SELECT 'a named lock' FROM DUAL WHERE NOT IS_FREE_LOCK('lock')");
            }
        };
    }
}

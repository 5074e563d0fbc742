package shop;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;

class PostgresIT extends SessionUsers {
    @AutoClose
    private static EmbeddedPostgres server;

    @BeforeAll
    static void start() throws IOException {
        server = EmbeddedPostgres.builder().setPGStartupWait(Scenarios.PATIENCE).start();
    }

    @Override
    String url() {
        return server.getJdbcUrl("postgres", "postgres");
    }

    @Override
    String family() {
        return "postgres";
    }

    @Override
    String flywayLocks() {
        return "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND granted";
    }

    @Nested
    class Comparison extends BesideHikari {
        @Override
        String url(String database) {
            return server.getJdbcUrl("postgres", database);
        }

        @Override
        boolean isPostgres() {
            return true;
        }
    }
}

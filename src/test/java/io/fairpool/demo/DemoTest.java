package io.fairpool.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.testing.Postgres;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class DemoTest {
    @Test
    void fillsEveryRowOfItsTable() throws Exception {
        var output = new ByteArrayOutputStream();
        try (var database = Postgres.newDatabase()) {
            new Demo(database.url() + "?user=" + Postgres.USER, new PrintStream(output, true, UTF_8))
                    .run(5, Duration.ofMillis(800));
        }
        assertThat(output.toString(UTF_8))
                .containsPattern("without the pool +5 ")
                .containsPattern("with the pool +5 ")
                .containsPattern("wait for a connection +[1-9]")
                .containsPattern("hold it +[1-9]")
                .containsPattern("pooling=session +[1-9]")
                .containsPattern("pooling=transaction +[1-9]");
    }

    @Test
    void theTourShowsACleanSessionTenantsAndFreshReads() throws Exception {
        var output = new ByteArrayOutputStream();
        Tour.run(new PrintStream(output, true, UTF_8));
        assertThat(output.toString(UTF_8))
                .containsPattern("(?s)one loan finds (work_mem=.*?, ).*the next finds \\1")
                .contains("acme is in schema acme", "globex is in schema globex")
                .containsPattern(": [1-9]\\d* on the replica, 0 stale");
    }
}

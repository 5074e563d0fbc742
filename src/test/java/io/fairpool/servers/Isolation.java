package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.PooledDataSource;
import io.fairpool.api.Tenant;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;

/** The property that every row read is the reader's own, under many threads, rollbacks, kills and evictions. */
final class Isolation {
    private static final int THREADS = 6;
    private static final int LOANS = Integer.getInteger("fairpool.loans", 40);

    private static final ThreadLocal<Tenant> CURRENT = new ThreadLocal<>();

    private Isolation() {}

    /** The query has one row, if it runs as that tenant. A null tenant is the pool's own identity. */
    record Reader(Tenant tenant, String query, String row) {}

    static void check(PooledDataSource pool, List<Reader> readers, String dirtying, Callable<?> kill) throws Exception {
        pool.setTenantResolver(CURRENT::get);
        pool.start();
        AtomicInteger seeds = new AtomicInteger();
        List<Integer> reads = Background.together(THREADS, () -> {
            Random random = new Random(seeds.incrementAndGet());
            int done = 0;
            for (int i = 0; i < LOANS; i++) {
                Reader reader = readers.get(random.nextInt(readers.size()));
                CURRENT.set(reader.tenant());
                try (Connection connection = pool.getConnection()) {
                    CURRENT.remove();
                    for (int step = 0; step < 3; step++) {
                        disturb(pool, connection, random.nextInt(120), dirtying, kill);
                        assertThat(rows(connection, reader.query())).containsExactly(reader.row());
                        done++;
                    }
                } catch (SQLException e) {
                    assertThat(e.getSQLState())
                            .as("only a kill may fail a loan: %s", e)
                            .matches("08.*|57P01|70100");
                }
            }
            return done;
        });
        assertThat(reads).allMatch(done -> done > 2 * LOANS);
        assertThat(pool.snapshot().tenants()).allMatch(use -> use.active() + use.waiting() == 0);
    }

    private static void disturb(
            PooledDataSource pool, Connection connection, int die, String dirtying, Callable<?> kill) throws Exception {
        if (die == 0) {
            kill.call();
        } else if (die == 1) {
            pool.evict(connection);
        } else if (die < 8) {
            Sql.execute(connection, dirtying);
        } else if (die < 60 || connection.getAutoCommit()) {
            connection.setAutoCommit(die % 3 == 0);
        } else if (die < 100) {
            connection.rollback();
        } else {
            connection.commit();
        }
    }

    private static List<String> rows(Connection connection, String query) throws SQLException {
        List<String> values = new ArrayList<>();
        try (PreparedStatement statement = connection.prepareStatement(query);
                ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
                values.add(rows.getString(1));
            }
        }
        return values;
    }
}

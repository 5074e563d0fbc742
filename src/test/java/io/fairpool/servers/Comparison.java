package io.fairpool.servers;

import static io.fairpool.servers.Sql.column;
import static io.fairpool.servers.Sql.execute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.fail;

import io.fairpool.PooledDataSource;
import io.fairpool.servers.Script.Client;
import io.fairpool.servers.Script.Manners;
import io.fairpool.servers.Script.Step;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A borrower cannot tell a loan from a new connection. Random {@link Script}s run through pools, and then in the same
 * order on a new connection each. Every result, every error's state and place, and the committed rows must agree, and no
 * loan may leave a lock behind. {@code -Dfairpool.loans} gives longer runs, {@code -Dfairpool.seed} another seed, and
 * {@code -Dfairpool.seeds} that many seeds in a row.
 *
 * @param pooled where the pools connect; like the other, its connections must start in {@link Phrases#HOME}
 * @param bare where the new connections do
 * @param settings the pools', separated by spaces
 * @param pools how many there are; the lanes are dealt out to them
 * @param lanes how many borrowers overlap
 */
record Comparison(
        Target pooled,
        Target bare,
        Phrases phrases,
        String settings,
        Manners manners,
        Outsider outsider,
        int pools,
        int lanes) {
    private static final int LOANS = Integer.getInteger("fairpool.loans", 30);
    private static final long SEED = Long.getLong("fairpool.seed", 1);
    private static final int SEEDS = Integer.getInteger("fairpool.seeds", 1);

    void run() throws SQLException {
        for (long seed = SEED; seed < SEED + SEEDS; seed++) {
            long scriptSeed = seed * 31 + (settings + pooled.url().replaceAll(".*\\?", "")).hashCode();
            var turns = new ArrayList<Integer>();
            List<String> throughPools = playOnPools(scriptSeed, turns);
            var play = new Play(scriptSeed, lane -> connect());
            for (int lane : turns) {
                play.advance(lane);
            }
            compare(seed, throughPools, play.finish());
        }
    }

    private List<String> playOnPools(long seed, List<Integer> turns) throws SQLException {
        List<PooledDataSource> all = Stream.generate(() -> pooled.pool(lanes > pools ? 2 : 1))
                .limit(pools)
                .toList();
        try {
            all.forEach(pool -> pool.configure(properties(settings)));
            return interleave(all, new Play(seed, lane -> all.get(lane % pools).getConnection()), seed, turns);
        } finally {
            all.forEach(pool -> pool.setShutdownTimeout(Duration.ZERO));
            all.forEach(PooledDataSource::close);
        }
    }

    /** Gives turns at random, but never to a lane that would have to wait for a connection. */
    private List<String> interleave(List<PooledDataSource> all, Play play, long seed, List<Integer> turns)
            throws SQLException {
        var random = new Random(seed);
        int connections = all.stream().mapToInt(PooledDataSource::getMaxSize).sum();
        Set<Integer> holders = new HashSet<>();
        while (true) {
            List<Integer> able = IntStream.range(0, lanes)
                    .filter(lane -> play.hasTurn(lane) && (holders.contains(lane) || holders.size() < connections))
                    .boxed()
                    .toList();
            if (able.isEmpty()) {
                return play.finish();
            }
            int lane = able.get(random.nextInt(able.size()));
            turns.add(lane);
            play.advance(lane);
            holders.remove(lane);
            if (all.stream().mapToInt(pool -> pool.snapshot().active()).sum() > holders.size()) {
                holders.add(lane);
            }
            if (play.isQuiet()) {
                assertThat(outsider.leftovers())
                        .as("left by%n%s", tail(play.log, play.log.size()))
                        .isEmpty();
            }
        }
    }

    private Connection connect() throws SQLException {
        Connection connection = bare.connect();
        if (settings.contains("READ_COMMITTED")) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        }
        connection.setAutoCommit(!settings.contains("autoCommit=false"));
        return connection;
    }

    static Properties properties(String settings) {
        var properties = new Properties();
        for (String setting : settings.split(" ", -1)) {
            properties.put(setting.split("=", -1)[0], setting.split("=", -1)[1]);
        }
        return properties;
    }

    private static void compare(long seed, List<String> pooled, List<String> bare) {
        for (int i = 0; i < Math.min(pooled.size(), bare.size()); i++) {
            if (!pooled.get(i).equals(bare.get(i))) {
                fail("With seed %d the pool gave%n%s%nand a new connection%n%s%nafter%n%s"
                        .formatted(seed, pooled.get(i), bare.get(i), tail(pooled, i)));
            }
        }
        assertThat(pooled).hasSameSizeAs(bare).hasSizeGreaterThan(2 * LOANS);
    }

    private static String tail(List<String> log, int end) {
        return String.join("\n", log.subList(Math.max(0, end - 80), end));
    }

    private interface Source {
        Connection get(int lane) throws SQLException;
    }

    private record Lane(Connection connection, Client client, Iterator<Step> steps) {}

    /** One run of the scripts that a seed gives, on new tables. */
    private final class Play {
        private final Random random;
        private final Source source;
        private final Lane[] open = new Lane[lanes];
        private final List<String> log = new ArrayList<>();
        private int loans;

        Play(long seed, Source source) throws SQLException {
            this.random = new Random(seed);
            this.source = source;
            outsider.change(0);
            try (Connection connection = bare.connect()) {
                for (String table : tables()) {
                    execute(
                            connection,
                            "DROP TABLE IF EXISTS " + table,
                            "CREATE TABLE %s (id %s PRIMARY KEY, note varchar(200))"
                                    .formatted(table, phrases.keyColumn()),
                            "INSERT INTO %1$s VALUES (-1, '!%1$s')".formatted(table));
                }
            }
        }

        boolean hasTurn(int lane) {
            return open[lane] != null || loans < LOANS;
        }

        boolean isQuiet() {
            return Stream.of(open).allMatch(Objects::isNull);
        }

        void advance(int number) throws SQLException {
            Lane lane = open[number];
            if (lane == null) {
                if (isQuiet() && random.nextInt(4) == 0) {
                    int state = random.nextInt(3);
                    outsider.change(state);
                    log.add("outsider: " + state);
                }
                Connection connection = source.get(number);
                List<Step> steps = Script.draw(random, phrases, manners, number, ++loans);
                open[number] = new Lane(connection, new Client(connection), steps.iterator());
                log.add(number + ": borrow");
            } else if (lane.steps().hasNext()) {
                Step step = lane.steps().next();
                log.add(number + ": " + step.name().replace(phrases.view(), "<view>") + " -> " + outcome(step, lane));
            } else {
                close(lane.connection());
                open[number] = null;
                log.add(number + ": close");
            }
        }

        /** A server ends a closed connection's transaction and locks a moment later, which the next step might outrun. */
        private void close(Connection connection) throws SQLException {
            try (connection) {
                if (!connection.getClass().getName().startsWith("io.fairpool")) {
                    execute(connection, "ROLLBACK");
                    execute(connection, phrases.unlock().toArray(String[]::new));
                }
            }
        }

        private static String outcome(Step step, Lane lane) {
            try {
                return String.valueOf(step.action().run(lane.client()));
            } catch (SQLException e) {
                return "error " + e.getSQLState() + " " + e.getErrorCode();
            }
        }

        List<String> finish() throws SQLException {
            outsider.change(0);
            try (Connection connection = bare.connect()) {
                for (String table : tables()) {
                    log.addAll(column(connection, "SELECT concat(id, ' ', note) FROM " + table + " ORDER BY id"));
                }
            }
            return log;
        }

        private List<String> tables() {
            return IntStream.range(0, lanes)
                    .boxed()
                    .flatMap(lane -> Stream.of(Phrases.HOME + ".lane" + lane, Phrases.TENANT + ".lane" + lane))
                    .toList();
        }
    }
}

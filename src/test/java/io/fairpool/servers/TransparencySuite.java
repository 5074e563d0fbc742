package io.fairpool.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.fairpool.PooledDataSource;
import io.fairpool.servers.Script.Client;
import io.fairpool.servers.Script.Manners;
import io.fairpool.servers.Script.Step;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A borrower cannot tell a loan from a new connection. Random {@link Script}s run through a pool, and then in the same
 * order on a new connection each. Every result, every error's state and place, and the committed rows must agree.
 * {@code -Dfairpool.loans} gives longer runs, {@code -Dfairpool.seed} another seed, and {@code -Dfairpool.seeds} that
 * many seeds in a row.
 */
abstract class TransparencySuite {
    private static final int LOANS = Integer.getInteger("fairpool.loans", 25);
    private static final long SEED = Long.getLong("fairpool.seed", 1);
    private static final int SEEDS = Integer.getInteger("fairpool.seeds", 1);
    private static final int LANES = 4;

    private final Target target;
    private final Phrases phrases;

    /** The target's connections must start in {@link Phrases#HOME}. */
    TransparencySuite(Target target, Phrases phrases) {
        this.target = target;
        this.phrases = phrases;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "deferSettings=true",
                "autoCommit=false",
                "deferBegin=true transactionIsolation=TRANSACTION_READ_COMMITTED",
                "pooling=transaction",
                "pooling=transaction autoCommit=false deferBegin=true",
                "deferSettings=false"
            })
    void aBorrowerCannotTell(String settings) {
        assertAll(LongStream.range(SEED, SEED + SEEDS).mapToObj(seed -> () -> playBothWays(settings, seed)));
    }

    private void playBothWays(String settings, long seed) throws SQLException {
        boolean shared = settings.contains("pooling=transaction");
        // On a database whose session state the scanner does not know, each handle stays pinned.
        int lanes = shared && !phrases.equals(Phrases.H2) ? LANES : 1;
        var manners = new Manners(lanes == 1, settings.contains("deferBegin"));
        long scriptSeed = seed * 31 + settings.hashCode();

        var turns = new ArrayList<Integer>();
        List<String> pooled;
        try (PooledDataSource pool = target.pool(lanes == 1 ? 1 : 2)) {
            pool.configure(properties(settings));
            pooled = playOnPool(pool, new Play(scriptSeed, manners, lanes, pool::getConnection), seed, turns);
        }
        var bare = new Play(scriptSeed, manners, lanes, () -> connectAs(settings));
        for (int lane : turns) {
            bare.advance(lane);
        }
        compare(seed, pooled, bare.finish());
    }

    /** Interleaves the lanes at random, but never gives a turn to one that would have to wait for a connection. */
    private List<String> playOnPool(PooledDataSource pool, Play play, long seed, List<Integer> turns)
            throws SQLException {
        var random = new Random(seed);
        Set<Integer> holders = new HashSet<>();
        while (true) {
            List<Integer> able = IntStream.range(0, play.lanes.length)
                    .filter(lane ->
                            play.hasTurn(lane) && (holders.contains(lane) || holders.size() < pool.getMaxSize()))
                    .boxed()
                    .toList();
            if (able.isEmpty()) {
                return play.finish();
            }
            int lane = able.get(random.nextInt(able.size()));
            turns.add(lane);
            play.advance(lane);
            holders.remove(lane);
            if (pool.snapshot().active() > holders.size()) {
                holders.add(lane);
            }
        }
    }

    private Connection connectAs(String settings) throws SQLException {
        Connection connection = target.connect();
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
                String before = String.join("\n", pooled.subList(Math.max(0, i - 60), i));
                fail(
                        "With seed %d, after%n%s%nthe pool gave%n%s%nand a new connection%n%s",
                        seed, before, pooled.get(i), bare.get(i));
            }
        }
        assertThat(pooled).hasSameSizeAs(bare).hasSizeGreaterThan(2 * LOANS);
    }

    private interface Source {
        Connection get() throws SQLException;
    }

    private record Lane(Connection connection, Client client, Iterator<Step> steps) {}

    /** One run of the scripts that a seed gives, on new tables. */
    private final class Play {
        private final Random random;
        private final Manners manners;
        private final Source source;
        private final Lane[] lanes;
        private final List<String> log = new ArrayList<>();
        private int loans;

        Play(long seed, Manners manners, int lanes, Source source) throws SQLException {
            this.random = new Random(seed);
            this.manners = manners;
            this.source = source;
            this.lanes = new Lane[lanes];
            try (Connection connection = target.connect()) {
                for (String table : tables()) {
                    Sql.execute(
                            connection,
                            "CREATE SCHEMA IF NOT EXISTS " + table.split("\\.", -1)[0],
                            "DROP TABLE IF EXISTS " + table,
                            "CREATE TABLE %s (id %s PRIMARY KEY, note varchar(200))"
                                    .formatted(table, phrases.keyColumn()),
                            "INSERT INTO %1$s VALUES (-1, '!%1$s')".formatted(table));
                }
            }
        }

        boolean hasTurn(int lane) {
            return lanes[lane] != null || loans < LOANS;
        }

        void advance(int number) throws SQLException {
            Lane lane = lanes[number];
            if (lane == null) {
                Connection connection = source.get();
                List<Step> steps = Script.draw(random, phrases, manners, number, ++loans);
                lanes[number] = new Lane(connection, new Client(connection), steps.iterator());
                log.add(number + ": borrow");
            } else if (lane.steps().hasNext()) {
                Step step = lane.steps().next();
                log.add(number + ": " + step.name().replace(phrases.view(), "<view>") + " -> " + outcome(step, lane));
            } else {
                close(lane.connection());
                lanes[number] = null;
                log.add(number + ": close");
            }
        }

        /** A server ends a closed connection's transaction a moment later, which the next step might outrun. */
        private void close(Connection connection) throws SQLException {
            try (connection) {
                if (!connection.getClass().getName().startsWith("io.fairpool")) {
                    Sql.execute(connection, "ROLLBACK");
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
            try (Connection connection = target.connect()) {
                for (String table : tables()) {
                    log.addAll(Sql.column(connection, "SELECT concat(id, ' ', note) FROM " + table + " ORDER BY id"));
                }
            }
            return log;
        }

        private List<String> tables() {
            return IntStream.range(0, lanes.length)
                    .boxed()
                    .flatMap(lane -> List.of(Phrases.HOME + ".lane" + lane, Phrases.TENANT + ".lane" + lane).stream())
                    .toList();
        }
    }
}

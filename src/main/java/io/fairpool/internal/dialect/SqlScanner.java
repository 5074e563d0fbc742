package io.fairpool.internal.dialect;

import io.fairpool.internal.dialect.Lexer.Escapes;
import java.lang.ref.WeakReference;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link Effects} of SQL in linear time, and remembers them. All pools share one scanner for each flavour.
 *
 * <p>The cache is a fixed table in which a text has two possible indexes. Threads read and write it without locks: an
 * entry's effects are final, and an entry that is lost or seen half-built is only a miss. Texts are held weakly, so the
 * cache keeps neither a large statement nor a secret alive.
 */
public final class SqlScanner {
    private static final int CACHE_SIZE = 4096;
    private static final SqlScanner POSTGRES = new SqlScanner(Flavour.POSTGRES);
    private static final SqlScanner MYSQL = new SqlScanner(Flavour.MYSQL);
    private static final SqlScanner OTHER = new SqlScanner(Flavour.OTHER);

    private final Flavour flavour;
    private final @Nullable Cached[] cache = new Cached[CACHE_SIZE];

    private static final class Cached extends WeakReference<String> {
        final Effects effects;

        Cached(String sql, Effects effects) {
            super(sql);
            this.effects = effects;
        }
    }

    private SqlScanner(Flavour flavour) {
        this.flavour = flavour;
    }

    public static SqlScanner of(Flavour flavour) {
        return switch (flavour) {
            case POSTGRES -> POSTGRES;
            case MYSQL -> MYSQL;
            case OTHER -> OTHER;
        };
    }

    /** Never throws. Null is unknown SQL, which the driver will refuse in its own way. */
    public Effects scan(@Nullable String sql) {
        if (sql == null) {
            return Effects.UNKNOWN;
        }
        int hash = sql.hashCode();
        int index = (hash ^ (hash >>> 16)) & (CACHE_SIZE - 1);
        Cached entry = cache[index];
        return entry != null && sql.equals(entry.get()) ? entry.effects : scanAfterMiss(sql, index);
    }

    private Effects scanAfterMiss(String sql, int index) {
        Cached second = cache[index ^ 1];
        if (second != null && sql.equals(second.get())) {
            return second.effects;
        }
        Effects effects = read(sql);
        // Evicting at random lets two texts that collide on both indexes end up with one each.
        boolean useFirst = cache[index] == null || ThreadLocalRandom.current().nextBoolean();
        cache[useFirst ? index : index ^ 1] = new Cached(sql, effects);
        return effects;
    }

    /** If the server's settings decide what a backslash means, scans under each meaning and combines the effects. */
    private Effects read(String sql) {
        Lexer lexer = new Lexer(sql, flavour, Escapes.NOWHERE);
        Effects effects = read(lexer);
        boolean malformed = lexer.isUnterminated();
        if (lexer.dependsOnEscapes()) {
            for (Escapes escapes : new Escapes[] {Escapes.IN_SINGLE_QUOTES, Escapes.IN_BOTH_QUOTES}) {
                Lexer other = new Lexer(sql, flavour, escapes);
                effects = effects.and(read(other));
                malformed &= other.isUnterminated();
            }
        }
        return malformed ? effects.and(Effects.UNKNOWN) : effects;
    }

    private Effects read(Lexer lexer) {
        Analysis analysis = switch (flavour) {
            case POSTGRES -> new PostgresAnalysis(lexer);
            case MYSQL -> new MySqlAnalysis(lexer);
            case OTHER -> new OtherAnalysis(lexer);
        };
        return analysis.read();
    }
}

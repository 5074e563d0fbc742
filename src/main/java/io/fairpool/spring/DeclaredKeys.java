package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.springframework.core.env.Environment;

/**
 * Finishes what Boot's {@code @ConfigurationProperties} binding began on a pool that the application declared. The
 * prefix may mix both pools' keys, so a bare number is read as HikariCP reads it, and a time with a unit is left alone.
 */
final class DeclaredKeys {
    /** Boot's {@code DataSourceProperties} is often bound to the same prefix. */
    private static final List<String> BOOTS_OWN = List.of(
            "type", "generate-unique-name", "jndi-name", "embedded-database-connection", "connection-fetch", "xa");

    /** Other nested keys may belong to another bean, as when a second pool's prefix lies below the first's. */
    private static final Pattern NESTED_KEY_OF_A_POOL = Pattern.compile("(driver|hikari|fairpool)\\.");

    private DeclaredKeys() {}

    static KeyReport review(Environment environment, String prefix, PooledDataSource pool) {
        var keys = new Prefix(environment, prefix);
        var report = new KeyReport(prefix);
        correctNumbers(keys, pool, report);

        BOOTS_OWN.forEach(keys::skip);
        FairpoolKeys.settersOf(pool.getClass()).keySet().forEach(keys::skip);
        // Boot silently ignores unbound keys. The pool accepts some, such as driver.<name>, and warns of the rest.
        keys.unread().forEach((key, value) -> {
            if (!key.contains(".") || NESTED_KEY_OF_A_POOL.matcher(key).lookingAt()) {
                report.apply(pool, key, value.get());
            }
        });
        return report;
    }

    private static void correctNumbers(Prefix keys, PooledDataSource pool, KeyReport report) {
        Map<String, Long> given = new LinkedHashMap<>();
        for (String key : HikariCorrections.KEYS) {
            keys.get(key, String.class)
                    .map(String::strip)
                    .filter(text -> text.matches("\\d{1,18}"))
                    .ifPresent(text -> given.put(key, Long.valueOf(text)));
        }
        Map<String, Long> corrected = new LinkedHashMap<>(given);
        new HikariCorrections(corrected, report)
                .apply(pool.getMaxSize(), TimeUnit.MILLISECONDS.convert(pool.getMaxLifetime()));
        corrected.entrySet().removeAll(given.entrySet());
        corrected.forEach((key, value) -> report.apply(pool, key, value));
    }
}

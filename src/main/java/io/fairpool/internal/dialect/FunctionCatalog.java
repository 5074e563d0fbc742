package io.fairpool.internal.dialect;

import java.sql.SQLException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which functions leave no state in a session: those that the user lists, and on PostgreSQL those that the catalog
 * clears. A name stands for all its overloads in all schemas. Any thread may use it.
 */
final class FunctionCatalog {
    /** How long an answer holds, and so how long a function that someone else replaces can be misjudged. */
    private static final long TRUSTED_FOR = TimeUnit.SECONDS.toNanos(30);

    private static final int MAX_ANSWERS = 10_000;

    /** Ids below 16384 are built in. A body in standard SQL is stored parsed, with 2078 for set_config. */
    private static final String IS_STATEFUL = """
            WHERE EXISTS (SELECT 1 FROM pg_catalog.pg_proc p
            WHERE p.oid >= 16384 AND pg_catalog.lower(p.proname) = pg_catalog.lower(called::pg_catalog.name)
            AND (p.provolatile = 'v' OR p::pg_catalog.text ~* 'set_config|:funcid 2078 '))""";

    private final Pattern listed;
    private final LongSupplier clock;
    private final Map<String, Answer> answers = new ConcurrentHashMap<>();

    private record Answer(boolean stateless, long at) {}

    FunctionCatalog(Set<String> patterns, LongSupplier clock) {
        this.clock = clock;
        listed = Pattern.compile(
                patterns.stream()
                        .map(Pattern::quote)
                        .map(quoted -> quoted.replaceAll("\\*+", "\\\\E.*\\\\Q"))
                        .collect(Collectors.joining("|")),
                Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE);
    }

    boolean isListed(String name) {
        return listed.matcher(name).matches();
    }

    /** Null if the catalog has to be asked. */
    @Nullable
    Boolean isStateless(String name) {
        Answer answer = answers.get(name);
        if (answer != null && clock.getAsLong() - answer.at() < TRUSTED_FOR) {
            return answer.stateless();
        }
        return isListed(name) ? Boolean.TRUE : null;
    }

    /** Asks the catalog. If the server refuses the question, every function counts as leaving state. */
    boolean areStateless(Set<String> names, DriverSession session) throws SQLException {
        String values = names.stream()
                .map(name -> "(" + OwnSql.postgresLiteral(name) + ")")
                .collect(Collectors.joining(", "));
        long now = clock.getAsLong();
        Set<String> stateful = new HashSet<>();
        try {
            session.queryOutsideTransaction(
                            "SELECT called FROM (VALUES " + values + ") AS names(called) " + IS_STATEFUL)
                    .forEach(row -> stateful.add(row.get(0)));
        } catch (SQLException e) {
            if (!OwnSql.isRefusal(e)) {
                throw e;
            }
            stateful.addAll(names);
        }
        if (answers.size() > MAX_ANSWERS) {
            forget();
        }
        names.forEach(name -> answers.put(name, new Answer(!stateful.contains(name), now)));
        return stateful.isEmpty();
    }

    void forget() {
        answers.clear();
    }
}

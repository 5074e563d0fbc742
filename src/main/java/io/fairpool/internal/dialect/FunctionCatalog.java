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
 * Which functions leave no state in a session: those that the user lists, and those that the catalog clears. On MySQL
 * it clears every name but a stored routine's. A name stands for all its overloads in all schemas. Any thread may use it.
 */
final class FunctionCatalog {
    /** How long an answer holds, and so how long a function that someone else replaces can be misjudged. */
    private static final long TRUSTED_FOR = TimeUnit.SECONDS.toNanos(30);

    private static final int MAX_ANSWERS = 10_000;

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

    /** Null if the catalog has to be asked. */
    @Nullable
    Boolean isStateless(String name) {
        Answer answer = answers.get(name);
        if (answer != null && clock.getAsLong() - answer.at() < TRUSTED_FOR) {
            return answer.stateless();
        }
        return listed.matcher(name).matches() ? Boolean.TRUE : null;
    }

    /** Asks the catalog. If the server refuses the question, every function counts as leaving state. */
    boolean areStateless(Set<String> names, DriverSession session) throws SQLException {
        String sql = session instanceof MySqlSession ? statefulOnMySql(names) : statefulOnPostgres(names);
        long now = clock.getAsLong();
        Set<String> stateful = new HashSet<>();
        try {
            session.queryOutsideTransaction(sql).forEach(row -> stateful.add(row.get(0)));
            if (!names.containsAll(stateful)) {
                stateful.addAll(names); // A package, or another spelling: it may stand for any of them.
            }
        } catch (SQLException e) {
            OwnSql.throwUnlessRefusal(e);
            stateful.addAll(names);
        }
        if (answers.size() > MAX_ANSWERS) {
            forget();
        }
        names.forEach(name -> answers.put(name, new Answer(!stateful.contains(name), now)));
        return stateful.isEmpty();
    }

    /** Ids below 16384 are built in. A body in standard SQL is stored parsed, with 2078 for set_config. */
    private static String statefulOnPostgres(Set<String> names) {
        return """
                SELECT called FROM pg_catalog.unnest(ARRAY[%s]) AS names(called)
                WHERE EXISTS (SELECT 1 FROM pg_catalog.pg_proc p
                WHERE p.oid >= 16384 AND pg_catalog.lower(p.proname) = pg_catalog.lower(called::pg_catalog.name)
                AND (p.provolatile = 'v' OR p::pg_catalog.text ~* 'set_config|:funcid 2078 '))""".formatted(OwnSql.list(names, OwnSql::postgresLiteral));
    }

    /** MariaDB does not list the functions inside a package. */
    private static String statefulOnMySql(Set<String> names) {
        return "SELECT lower(routine_name) FROM information_schema.routines WHERE routine_name IN ("
                + OwnSql.list(names, OwnSql::mySqlLiteral) + ") OR routine_type = 'PACKAGE'";
    }

    void forget() {
        answers.clear();
    }
}

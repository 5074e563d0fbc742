package io.fairpool.internal.dialect;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Recognises a database by its URL, its driver's classes or its product name. Each lookup gives null if it cannot. */
public final class Dialects {
    public static final Dialect PLAIN = new Dialect();

    /** Prefixes of drivers that wrap another and hand it their properties unchanged, as in {@code jdbc:p6spy:mysql:}. */
    private static final Set<String> WRAPPERS = Set.of("p6spy", "otel", "tracing", "log4jdbc", "tc");

    private static final Pattern SUBPROTOCOLS = Pattern.compile("jdbc:([\\w-]+):(?:([\\w-]+):)?");

    /** Each text is a list of words. A product name or class name need only start with one of them. */
    private record Family(Dialect dialect, String subprotocols, String packages, String products) {}

    private static final List<Family> FAMILIES = List.of(
            new Family(new PostgresDialect(), "postgresql yugabytedb", "org.postgresql. com.yugabyte.", "postgresql"),
            new Family(MySqlDialect.MYSQL, "mysql", "com.mysql.", "mysql"),
            new Family(MySqlDialect.MARIADB, "mariadb", "org.mariadb.", "mariadb"),
            new Family(
                    new SqlServerDialect(),
                    "sqlserver jtds",
                    "com.microsoft.sqlserver. net.sourceforge.jtds.",
                    "microsoftsqlserver"),
            new Family(new OracleDialect(), "oracle", "oracle.jdbc.", "oracle"),
            new Family(new Db2Dialect(), "db2", "com.ibm.db2.", "db2"),
            new Family(EmbeddedDialect.H2, "h2", "org.h2.", "h2"),
            new Family(
                    EmbeddedDialect.OTHERS,
                    "hsqldb derby sqlite duckdb",
                    "org.hsqldb. org.apache.derby. org.sqlite. org.duckdb.",
                    "hsql apachederby sqlite duckdb"));

    private Dialects() {}

    public static @Nullable Dialect ofUrl(String url) {
        Matcher names = SUBPROTOCOLS.matcher(url.toLowerCase(Locale.ROOT));
        if (!names.lookingAt()) {
            return null;
        }
        String name = names.group(WRAPPERS.contains(names.group(1)) ? 2 : 1);
        return find(family -> words(family.subprotocols).stream().anyMatch(known -> known.equals(name)));
    }

    public static @Nullable Dialect ofClass(String className) {
        return find(family -> words(family.packages).stream().anyMatch(className::startsWith));
    }

    public static @Nullable Dialect ofProduct(String productName) {
        String name = productName.toLowerCase(Locale.ROOT).replace(" ", "");
        return find(family -> words(family.products).stream().anyMatch(name::startsWith));
    }

    static boolean any(Predicate<Dialect> test) {
        return test.test(PLAIN) || find(family -> test.test(family.dialect)) != null;
    }

    private static @Nullable Dialect find(Predicate<Family> test) {
        return FAMILIES.stream().filter(test).map(Family::dialect).findFirst().orElse(null);
    }

    private static List<String> words(String text) {
        return List.of(text.split(" "));
    }
}

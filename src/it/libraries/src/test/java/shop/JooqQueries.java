package shop;

import static org.jooq.impl.DSL.field;
import static org.jooq.impl.DSL.multiset;
import static org.jooq.impl.DSL.multisetAgg;
import static org.jooq.impl.DSL.name;
import static org.jooq.impl.DSL.select;
import static org.jooq.impl.DSL.table;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.sql.DataSource;
import org.jooq.DSLContext;
import org.jooq.Field;
import org.jooq.SQLDialect;
import org.jooq.Table;
import org.jooq.impl.DSL;
import org.jooq.impl.SQLDataType;

/** jOOQ borrows for each query. On MariaDB it wraps a MULTISET in statements that set a variable and a limit. */
final class JooqQueries {
    private static final Table<?> BOOK = table(name("book"));
    private static final Field<Integer> ID = field(name("id"), SQLDataType.INTEGER.identity(true));
    private static final Field<String> TITLE = field(name("title"), SQLDataType.VARCHAR(20));

    private JooqQueries() {}

    static List<Object> run(DataSource pool, boolean postgres) {
        DSLContext sql = DSL.using(pool, postgres ? SQLDialect.POSTGRES : SQLDialect.MARIADB);
        List<Object> results = new ArrayList<>();
        sql.createTable(BOOK).columns(ID, TITLE).primaryKey(ID).execute();
        results.add(sql.insertInto(BOOK).set(TITLE, "Emma").returningResult(ID).fetchOne(ID));
        results.add(sql.transactionResult(outer -> {
            outer.dsl()
                    .transaction(inner ->
                            inner.dsl().insertInto(BOOK).set(TITLE, "Kim").execute());
            return outer.dsl().lastID();
        }));
        sql.batch(sql.insertInto(BOOK).set(TITLE, (String) null))
                .bind("Ulysses")
                .bind("Walden")
                .execute();
        try (var titles = sql.select(TITLE).from(BOOK).orderBy(ID).fetchSize(2).stream()) {
            results.add(titles.map(row -> row.value1()).toList());
        }

        Set<Object> sessions = new HashSet<>();
        for (int i = 0; i < 50; i++) {
            sessions.add(sql.fetchValue(postgres ? "SELECT pg_backend_pid()" : "SELECT connection_id()"));
            results.add(sql.select(multiset(select(TITLE).from(BOOK).where(ID.eq(1 + i % 4))))
                    .fetchSingle()
                    .value1()
                    .getValues(TITLE));
            results.add(sql.select(multisetAgg(TITLE).orderBy(ID))
                    .from(BOOK)
                    .fetchSingle()
                    .value1()
                    .getValues(TITLE));
        }
        results.add("sessions: " + sessions.size());
        return results;
    }
}

package io.fairpool.internal.dialect;

import io.fairpool.api.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A tenant on MySQL or MariaDB: a role, a database and user variables. No statement sets two of these, so each that the
 * last tenant or this one has costs a trip. A step is noted before it is sent, since an earlier one stays if it fails.
 */
final class MySqlTenancy extends Tenancy {
    private final MySqlSession session;
    private final MySqlReset original;

    private boolean hasRole;
    private boolean hasDatabase;
    private Set<String> variables = Set.of();

    MySqlTenancy(MySqlSession session, MySqlReset original) {
        this.session = session;
        this.original = original;
    }

    @Override
    public boolean endsWithLoan() {
        return applied && !session.isDirect();
    }

    @Override
    public void become(@Nullable Tenant tenant) throws SQLException {
        String role = roleOf(tenant);
        String database = tenant == null ? null : tenant.schema().orElse(null);
        if (database != null && original.database().isEmpty()) {
            throw refusal("A tenant's schema needs a database in the pool's url: a session cannot go back to none");
        }
        if (database != null && database.matches("(?s)[`\"].*")) {
            throw refusal("A tenant's schema cannot begin with a quote: the driver would take it for another");
        }
        applied = true;
        // The role comes first, as it may be what gives the right to the database.
        if (role != null || hasRole) {
            hasRole = true;
            OwnSql.execute(session.connection, "SET ROLE " + (role != null ? OwnSql.mySqlName(role) : original.role()));
            hasRole = role != null;
        }
        if (database != null || hasDatabase) {
            hasDatabase = true;
            use(database != null ? database : original.database());
            hasDatabase = database != null;
        }
        setVariables(tenant == null ? Map.of() : tenant.settings());
        schema = database;
        applied = tenant != null;
    }

    /** Through the driver, whose prepared statements belong to a database. It ignores one of the two setters. */
    private void use(String database) throws SQLException {
        Connection connection = session.connection;
        connection.setCatalog(database);
        if (connection.getSchema() != null) {
            connection.setSchema(database);
        }
    }

    /** The set-up may have given a variable a value, which waits meanwhile under the name with a tilde before it. */
    private void setVariables(Map<String, String> values) throws SQLException {
        StringJoiner sql = new StringJoiner(", ", "SET ", "").setEmptyValue("");
        for (String name : variables) {
            if (!values.containsKey(name)) {
                sql.add(variable(name) + " = " + variable("~" + name));
            }
        }
        values.forEach((name, value) -> {
            if (!variables.contains(name)) {
                sql.add(variable("~" + name) + " = " + variable(name));
            }
            sql.add(variable(name) + " = " + OwnSql.mySqlLiteral(value));
        });
        if (sql.length() != 0) {
            OwnSql.execute(session.connection, sql.toString());
        }
        variables = Set.copyOf(values.keySet());
    }

    private static String variable(String name) {
        return "@" + OwnSql.mySqlName(name);
    }
}

package io.fairpool.internal.dialect;

import io.fairpool.api.Tenant;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A tenant on PostgreSQL, where the schema and the role are settings too. On a direct connection one trip undoes the last
 * tenant's and sets the next one's, in a transaction of its own, so that it does all or nothing. Behind a proxy the
 * {@link TransactionScope} sends them with each transaction.
 */
final class PostgresTenancy extends Tenancy {
    private static final String ROLE = "role";
    private static final String PATH = PostgresSession.SEARCH_PATH;

    /** The server cuts longer names short, so that two tenants could share one. */
    private static final int LONGEST_NAME = 63;

    /** These have a method of their own, or would still act after the loan. */
    private static final Pattern NOT_FOR_TENANTS = Pattern.compile(
            "role|session_authorization|(default_)?transaction_(isolation|read_only|deferrable)|idle_session_timeout|seed|fairpool\\..*");

    private final PostgresSession session;
    private List<String> undo = List.of();

    /** The path and the role under which the driver's statements were prepared. */
    private List<@Nullable String> planned = Arrays.asList(null, null);

    PostgresTenancy(PostgresSession session) {
        this.session = session;
    }

    @Override
    public void become(@Nullable Tenant tenant) throws SQLException {
        Map<String, String> values = tenant == null ? Map.of() : valuesOf(tenant);
        if (!session.proxied) {
            setForSession(values);
        } else if (!values.isEmpty()) {
            session.scope.useTenant(assignments("SET LOCAL", values), values.containsKey(PATH));
        }
        applied = tenant != null;
        schema = tenant == null ? null : tenant.schema().orElse(null);
        // The default path begins with the role's own schema.
        List<@Nullable String> names = Arrays.asList(values.get(PATH), values.get(ROLE));
        if (!names.equals(planned)) {
            planned = names;
            session.forgetPlans();
        }
    }

    /** Each value as SQL. The role is last, since it may lack the right to set the others. */
    private static Map<String, String> valuesOf(Tenant tenant) throws SQLException {
        Map<String, String> values = new LinkedHashMap<>();
        for (Map.Entry<String, String> setting : tenant.settings().entrySet()) {
            String name = setting.getKey();
            if (NOT_FOR_TENANTS.matcher(name).matches()
                    || (name.equals(PATH) && tenant.schema().isPresent())) {
                throw refusal(
                        "A tenant cannot have the setting " + name + (name.equals(PATH) ? " beside a schema" : ""));
            }
            values.put(name, asSql(name, setting.getValue()));
        }
        if (tenant.schema().isPresent()) {
            values.put(PATH, exactName("schema", tenant.schema().get()));
        }
        String role = roleOf(tenant);
        if (role != null) {
            values.put(ROLE, exactName(ROLE, role));
        }
        return values;
    }

    private static String exactName(String what, String name) throws SQLException {
        if (name.getBytes(StandardCharsets.UTF_8).length > LONGEST_NAME || name.equals("$user")) {
            throw refusal("A tenant's " + what + " cannot be $user or longer than " + LONGEST_NAME
                    + " bytes: the server would take it for another");
        }
        return OwnSql.postgresLiteral(name);
    }

    private static String asSql(String name, String value) {
        return name.equals(PATH) ? TransactionScope.pathOf(value) : OwnSql.postgresLiteral(value);
    }

    private static String assignments(String verb, Map<String, String> values) {
        return values.entrySet().stream()
                .map(value -> verb + " \"" + value.getKey() + "\" TO " + value.getValue())
                .collect(Collectors.joining("; "));
    }

    private void setForSession(Map<String, String> values) throws SQLException {
        // RESET would lose what the set-up has set, and the server lists neither the role nor custom settings.
        List<String> toSave =
                values.keySet().stream().filter(session::setUpMayHaveSet).toList();
        StringJoiner sql = new StringJoiner("; ", "BEGIN ISOLATION LEVEL READ COMMITTED; ", "; COMMIT");
        undo.forEach(sql::add);
        toSave.forEach(name -> sql.add("SELECT pg_catalog.current_setting('" + name + "', true)"));
        sql.add(assignments("SET", values));
        List<List<String>> saved = run(sql.toString());
        List<String> next = new ArrayList<>();
        for (String name : values.keySet()) {
            int row = toSave.indexOf(name);
            String before = row < 0 ? "DEFAULT" : asSql(name, saved.get(row).get(0));
            next.add(0, assignments("SET", Map.of(name, before)));
        }
        undo = next;
    }

    /** Rolls back before auto-commit is put back, which the driver may not do in a failed transaction. */
    private List<List<String>> run(String sql) throws SQLException {
        Connection connection = session.connection;
        boolean autoCommit = connection.getAutoCommit();
        connection.setAutoCommit(true);
        try {
            return OwnSql.rows(connection, sql);
        } finally {
            if (!connection.isClosed()) {
                if (session.inTransaction(false)) {
                    OwnSql.execute(connection, "ROLLBACK");
                }
                connection.setAutoCommit(autoCommit);
            }
        }
    }
}

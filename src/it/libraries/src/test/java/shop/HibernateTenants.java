package shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.AvailableSettings;
import org.hibernate.cfg.Configuration;
import org.hibernate.engine.jdbc.connections.spi.MultiTenantConnectionProvider;
import org.springframework.jdbc.core.JdbcTemplate;

/** Two tenants on eight threads, kept apart by a connection provider in each of the usual ways. */
final class HibernateTenants implements MultiTenantConnectionProvider<Object> {
    private static final List<String> TENANTS = List.of("a", "b");

    enum Separation {
        SCHEMA_BY_SETTER,
        SCHEMA_BY_SQL,
        ROWS_BY_SETTING,
        ROWS_BY_FUNCTION
    }

    @Entity(name = "Memo")
    @Table(name = "memo")
    static class Memo {
        @Id
        int id;

        String tenant;
    }

    private final DataSource pool;
    private final String database;
    private final boolean postgres;
    private final Separation separation;

    HibernateTenants(DataSource pool, String database, boolean postgres, Separation separation) {
        this.pool = pool;
        this.database = database;
        this.postgres = postgres;
        this.separation = separation;
    }

    /** Gives each different answer that a tenant got to the question whose rows it sees. */
    List<String> run() {
        createTables();
        var configuration = new Configuration().addAnnotatedClass(Memo.class);
        configuration.getProperties().put(AvailableSettings.MULTI_TENANT_CONNECTION_PROVIDER, this);
        Set<String> answers = new ConcurrentSkipListSet<>();
        try (SessionFactory factory = configuration.buildSessionFactory()) {
            IntStream.range(0, 8)
                    .mapToObj(thread -> CompletableFuture.runAsync(
                            () -> IntStream.range(0, 15).forEach(i -> request(factory, thread * 15 + i, answers)),
                            task -> new Thread(task).start()))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        return List.copyOf(answers);
    }

    private static void request(SessionFactory factory, int id, Set<String> answers) {
        var memo = new Memo();
        memo.id = id;
        memo.tenant = TENANTS.get(id % 2);
        try (Session session =
                factory.withOptions().tenantIdentifier((Object) memo.tenant).openSession()) {
            Runnable look = () -> answers.add(memo.tenant + " saw "
                    + session.createQuery("select distinct tenant from Memo", String.class)
                            .list());
            session.beginTransaction();
            session.persist(memo);
            look.run();
            session.getTransaction().commit();
            look.run();
            session.beginTransaction();
            look.run();
            session.getTransaction().rollback();
        }
    }

    private boolean bySchema() {
        return separation == Separation.SCHEMA_BY_SETTER || separation == Separation.SCHEMA_BY_SQL;
    }

    private void createTables() {
        var jdbc = new JdbcTemplate(pool);
        String columns = " (id int PRIMARY KEY, tenant varchar(9))";
        if (bySchema()) {
            for (String tenant : TENANTS) {
                jdbc.execute("CREATE SCHEMA " + database + tenant);
                jdbc.execute("CREATE TABLE " + database + tenant + ".memo" + columns);
            }
        } else if (postgres) {
            List.of(
                            "CREATE TABLE memo" + columns,
                            "ALTER TABLE memo ENABLE ROW LEVEL SECURITY",
                            "CREATE POLICY own ON memo USING (tenant = current_setting('app.tenant'))",
                            "CREATE ROLE " + database,
                            "GRANT ALL ON memo TO " + database,
                            "CREATE FUNCTION set_tenant(name text) RETURNS text LANGUAGE sql AS $$"
                                    + " SELECT set_config('role', '" + database + "', false);"
                                    + " SELECT set_config('app.tenant', name, false) $$")
                    .forEach(jdbc::execute);
        } else {
            List.of(
                            "CREATE TABLE all_memos" + columns,
                            "CREATE FUNCTION the_tenant() RETURNS varchar(9) NO SQL RETURN @tenant",
                            "CREATE VIEW memo AS SELECT * FROM all_memos WHERE tenant = the_tenant()",
                            "CREATE FUNCTION set_tenant(name varchar(9)) RETURNS int NO SQL"
                                    + " BEGIN SET @tenant = name; RETURN 1; END")
                    .forEach(jdbc::execute);
        }
    }

    @Override
    public Connection getConnection(Object tenant) throws SQLException {
        Connection connection = pool.getConnection();
        if (bySchema()) {
            useSchema(connection, database + tenant);
        } else if (separation == Separation.ROWS_BY_FUNCTION) {
            try (PreparedStatement call = connection.prepareStatement("SELECT set_tenant(?)")) {
                call.setObject(1, tenant);
                call.execute();
            }
        } else if (postgres) {
            execute(connection, "SET ROLE " + database);
            execute(connection, "SET app.tenant = '" + tenant + "'");
        } else {
            execute(connection, "SET @tenant = '" + tenant + "'");
        }
        return connection;
    }

    @Override
    public void releaseConnection(Object tenant, Connection connection) throws SQLException {
        try (connection) {
            if (bySchema()) {
                useSchema(connection, postgres ? "public" : database);
            }
        }
    }

    private void useSchema(Connection connection, String schema) throws SQLException {
        if (separation == Separation.SCHEMA_BY_SQL) {
            execute(connection, (postgres ? "SET search_path TO " : "USE ") + schema);
        } else if (postgres) {
            connection.setSchema(schema);
        } else {
            connection.setCatalog(schema);
        }
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    @Override
    public Connection getAnyConnection() throws SQLException {
        return pool.getConnection();
    }

    @Override
    public void releaseAnyConnection(Connection connection) throws SQLException {
        connection.close();
    }

    @Override
    public boolean supportsAggressiveRelease() {
        return false;
    }

    @Override
    public boolean isUnwrappableAs(Class<?> type) {
        return false;
    }

    @Override
    public <T> T unwrap(Class<T> type) {
        throw new UnsupportedOperationException();
    }
}

package io.fairpool.servers;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/**
 * What one borrower does between {@code getConnection} and {@code close}, drawn at random. Borrowers that overlap have
 * different lanes, and each lane has its own table in each schema, so that none waits for another's locks.
 */
final class Script {
    /** One call or a few, and what the borrower saw. */
    record Step(String name, Action action) {}

    interface Action {
        Object run(Client client) throws SQLException;
    }

    private interface Command {
        void run(Client client) throws SQLException;
    }

    /** What a borrower holds while it plays a script. */
    static final class Client {
        private final Connection connection;
        private PreparedStatement prepared;
        private Savepoint savepoint;

        Client(Connection connection) {
            this.connection = connection;
        }
    }

    /**
     * How the borrowers behave.
     *
     * @param rollsBackAfterErrors whether they end the transaction after a failed read, as {@code deferBegin} asks
     * @param defaultMoves the server's default isolation changes, so a getter's first answer may be the old one
     */
    record Manners(Oddities oddities, boolean rollsBackAfterErrors, boolean defaultMoves) {}

    /** Whether borrowers change their session by SQL. */
    enum Oddities {
        NONE,
        /** They reverse it by SQL too, since the pool cannot. */
        UNDONE,
        ALL
    }

    private static final int[] LEVELS = {
        Connection.TRANSACTION_READ_COMMITTED,
        Connection.TRANSACTION_READ_COMMITTED,
        Connection.TRANSACTION_SERIALIZABLE,
        Connection.TRANSACTION_SERIALIZABLE,
        Connection.TRANSACTION_REPEATABLE_READ,
        Connection.TRANSACTION_READ_UNCOMMITTED,
        Connection.TRANSACTION_NONE,
        3
    };

    private final List<Step> steps = new ArrayList<>();
    private final Random random;
    private final Phrases phrases;
    private final Manners manners;
    private final String table;
    private final int number;
    private boolean changedBySql;
    private boolean readShape;

    private Script(Random random, Phrases phrases, Manners manners, int lane, int number) {
        this.random = random;
        this.phrases = phrases;
        this.manners = manners;
        this.table = "lane" + lane;
        this.number = number;
    }

    static List<Step> draw(Random random, Phrases phrases, Manners manners, int lane, int number) {
        return new Script(random, phrases, manners, lane, number).draw();
    }

    private List<Step> draw() {
        // Most borrowers are tame. One odd call turns deferral off for its loan, and would leave little to test.
        boolean odd = random.nextInt(3) == 0 && manners.oddities() != Oddities.NONE;
        for (int parts = 1 + random.nextInt(8); parts > 0; parts--) {
            switch (random.nextInt(odd ? 12 : 9)) {
                case 0, 1 -> transaction();
                case 2, 3, 4 -> setter();
                case 5 -> getter();
                case 6, 7 -> statement();
                case 8 -> end();
                default -> oddity();
            }
        }
        if (changedBySql && manners.oddities() == Oddities.UNDONE) {
            sql("ROLLBACK");
            setAutoCommit(true);
            phrases.undo().forEach(this::sql);
        }
        return steps;
    }

    /** As Spring runs one. */
    private void transaction() {
        boolean readOnly = random.nextInt(3) > 0;
        if (readOnly) {
            setReadOnly(true);
        }
        if (random.nextInt(3) == 0) {
            setIsolation();
        }
        setAutoCommit(false);
        if (random.nextInt(5) == 0) {
            setNamespace(); // As a tenant's data source does when auto-commit is off.
        }
        if (random.nextInt(6) == 0 && manners.oddities() == Oddities.ALL) {
            // A change that the driver does not notice, and the pool only by the scanner or the server's report.
            read(
                    phrases.catalogs()
                            ? "SELECT shop.relax()"
                            : "SELECT set_config('search_path', 'tenant', " + random.nextBoolean() + ")");
        }
        if (random.nextBoolean()) {
            shape();
        }
        for (int calls = random.nextInt(4); calls > 0; calls--) {
            switch (random.nextInt(10)) {
                case 0 -> setter();
                case 1 -> getter();
                case 2, 3, 4 -> plainRead();
                default -> statement();
            }
        }
        end();
        if (random.nextInt(4) == 0) {
            plainRead();
        }
        setAutoCommit(true);
        if (readOnly) {
            setReadOnly(false);
        }
    }

    private void setter() {
        switch (random.nextInt(7)) {
            case 0, 1 -> setAutoCommit(random.nextBoolean());
            case 2, 3 -> setReadOnly(random.nextBoolean());
            case 4 -> setIsolation();
            default -> setNamespace();
        }
    }

    private void setNamespace() {
        String name =
                List.of(Phrases.HOME, Phrases.TENANT, Phrases.TENANT, "missing").get(random.nextInt(4));
        if (phrases.catalogs() == (random.nextInt(8) > 0)) {
            command("setCatalog " + name, client -> client.connection.setCatalog(name));
        } else {
            command("setSchema " + name, client -> client.connection.setSchema(name));
        }
    }

    private void setAutoCommit(boolean on) {
        command("setAutoCommit " + on, client -> client.connection.setAutoCommit(on));
    }

    private void setReadOnly(boolean on) {
        command("setReadOnly " + on, client -> client.connection.setReadOnly(on));
    }

    private void setIsolation() {
        int level = LEVELS[random.nextInt(LEVELS.length)];
        command("setTransactionIsolation " + level, client -> client.connection.setTransactionIsolation(level));
    }

    private void getter() {
        switch (random.nextInt(6)) {
            case 0 -> step("getAutoCommit", client -> client.connection.getAutoCommit());
            case 1 -> step("isReadOnly", client -> client.connection.isReadOnly());
            case 2 ->
                step("getTransactionIsolation", client -> {
                    if (manners.defaultMoves()) {
                        client.connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                    }
                    return client.connection.getTransactionIsolation();
                });
            case 3 -> step("getSchema", client -> client.connection.getSchema());
            case 4 -> step("isValid", client -> client.connection.isValid(10));
            default -> {
                if (phrases.catalogs()) {
                    step("getCatalog", client -> client.connection.getCatalog());
                } else {
                    step(
                            "getMetaData",
                            client -> client.connection.getMetaData().supportsSavepoints());
                }
            }
        }
    }

    private void statement() {
        String read = "SELECT %s, count(*), min(note) FROM %s".formatted(phrases.view(), table);
        String write = "INSERT INTO %s (note) VALUES (concat('%d ', %s))".formatted(table, number, phrases.view());
        switch (random.nextInt(15)) {
            case 12 -> streamedRead();
            case 13 -> shape();
            case 14 -> step("isValid", client -> client.connection.isValid(10));
            case 0, 1, 2 -> sql(read);
            case 3, 4 -> sql(write);
            case 5 -> plainRead();
            case 6 -> failure();
            case 7 -> {
                String sql = random.nextBoolean() ? read : write;
                command("prepare " + sql, client -> client.prepared = client.connection.prepareStatement(sql));
                if (random.nextBoolean()) {
                    setter();
                    executePrepared();
                }
            }
            case 8 -> executePrepared();
            case 9 ->
                step("insert and ask for the key", client -> {
                    run(client.connection, write);
                    return run(client.connection, phrases.lastKey());
                });
            case 10 ->
                step("batch", client -> {
                    try (Statement batch = client.connection.createStatement()) {
                        batch.addBatch(write);
                        batch.addBatch("DELETE FROM %s WHERE id = 3".formatted(table));
                        return batch.executeBatch().length;
                    }
                });
            default -> savepoint();
        }
    }

    private void streamedRead() {
        step("stream", client -> {
            try (Statement statement = client.connection.createStatement()) {
                boolean connectorJ =
                        client.connection.getMetaData().getDriverName().startsWith("MySQL");
                statement.setFetchSize(connectorJ ? Integer.MIN_VALUE : 1);
                ResultSet rows = statement.executeQuery("SELECT note FROM " + table + " ORDER BY id");
                return rows.next() ? rows.getString(1) : "no row";
            }
        });
    }

    /** Often enough for a driver to keep its plan. Once in a loan, as a new connection too fails on a stale one. */
    private void shape() {
        if (!readShape) {
            readShape = true;
            step("read the shape", rollingBack(client -> {
                Object size = null;
                for (int i = 0; i < 6; i++) {
                    try (PreparedStatement statement = client.connection.prepareStatement("SELECT size FROM shape")) {
                        size = result(statement, statement.execute());
                    }
                }
                return size;
            }));
        }
    }

    private void plainRead() {
        read("SELECT count(*), min(note) FROM " + table);
    }

    private void read(String sql) {
        step(sql, rollingBack(client -> run(client.connection, sql)));
    }

    private Action rollingBack(Action read) {
        return client -> {
            try {
                return read.run(client);
            } catch (SQLException e) {
                if (manners.rollsBackAfterErrors() && !client.connection.getAutoCommit()) {
                    client.connection.rollback();
                }
                throw e;
            }
        };
    }

    private void failure() {
        sql("INSERT INTO %s (id, note) VALUES (-1, 'again')".formatted(table));
    }

    private void executePrepared() {
        boolean close = random.nextBoolean();
        step("execute what was prepared", client -> {
            PreparedStatement prepared = client.prepared;
            if (prepared == null) {
                return "nothing";
            }
            Object result = result(prepared, prepared.execute());
            if (close) {
                client.prepared = null;
                prepared.close();
            }
            return result;
        });
    }

    private void savepoint() {
        command("setSavepoint", client -> client.savepoint = client.connection.setSavepoint("mark"));
        if (random.nextBoolean()) {
            statement();
        } else {
            setter();
        }
        command("rollback to it", client -> {
            if (client.savepoint != null) {
                client.connection.rollback(client.savepoint);
            }
        });
    }

    private void end() {
        if (random.nextInt(3) > 0) {
            command("commit", client -> client.connection.commit());
        } else {
            command("rollback", client -> client.connection.rollback());
        }
    }

    private void oddity() {
        switch (random.nextInt(8)) {
            case 0 -> sql("BEGIN");
            case 1 -> sql(random.nextBoolean() ? "COMMIT" : "ROLLBACK");
            case 2 -> {
                boolean on = random.nextBoolean();
                command(
                        "unwrap, and setAutoCommit " + on,
                        client -> driversOwn(client.connection).setAutoCommit(on));
            }
            default -> {
                String change =
                        phrases.changes().get(random.nextInt(phrases.changes().size()));
                // The pool itself puts auto-commit back, or a later borrower's writes would be lost.
                changedBySql |= !change.startsWith("SET autocommit");
                if (change.startsWith("SELECT")) {
                    read(change.formatted(number));
                } else {
                    sql(change.formatted(number));
                }
                if (change.toLowerCase(Locale.ROOT).contains("_lock(")) {
                    sql("SELECT 1"); // The lock of a last statement would be kept on purpose.
                }
            }
        }
    }

    private static Connection driversOwn(Connection connection) throws SQLException {
        for (Class<?> type : List.of(
                org.postgresql.jdbc.PgConnection.class,
                org.mariadb.jdbc.Connection.class,
                com.mysql.cj.jdbc.JdbcConnection.class,
                org.h2.jdbc.JdbcConnection.class)) {
            if (connection.isWrapperFor(type)) {
                return (Connection) connection.unwrap(type);
            }
        }
        throw new AssertionError("An unknown driver");
    }

    private void sql(String sql) {
        step(sql, client -> run(client.connection, sql));
    }

    private static Object run(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return result(statement, statement.execute(sql));
        }
    }

    private static Object result(Statement statement, boolean hasRows) throws SQLException {
        if (!hasRows) {
            return statement.getUpdateCount();
        }
        List<String> values = new ArrayList<>();
        try (ResultSet rows = statement.getResultSet()) {
            while (rows.next()) {
                for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                    values.add(rows.getString(column));
                }
            }
        }
        return values;
    }

    private void command(String name, Command command) {
        step(name, client -> {
            command.run(client);
            return "done";
        });
    }

    private void step(String name, Action action) {
        steps.add(new Step(name, action));
    }
}

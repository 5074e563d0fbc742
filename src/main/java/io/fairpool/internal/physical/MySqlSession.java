package io.fairpool.internal.physical;

import java.sql.Connection;
import java.util.function.BooleanSupplier;

/** A session of Connector/J or of MariaDB's driver. Both keep the status flags that come with the server's answers. */
final class MySqlSession extends DriverSession {
    /** SERVER_STATUS_IN_TRANS and SERVER_STATUS_AUTOCOMMIT in the client/server protocol. */
    private static final int IN_TRANSACTION = 1;

    private static final int AUTO_COMMIT = 2;

    private final VendorApi.Call id;
    private final BooleanSupplier inTransaction;
    private final BooleanSupplier autoCommit;

    private MySqlSession(
            Connection connection, VendorApi.Call id, BooleanSupplier inTransaction, BooleanSupplier autoCommit) {
        super(connection);
        this.id = id;
        this.inTransaction = inTransaction;
        this.autoCommit = autoCommit;
    }

    static DriverSession of(Connection connection) {
        try {
            VendorApi mysql = VendorApi.of(connection, "com.mysql.cj.jdbc.JdbcConnection");
            if (mysql != null) {
                return new MySqlSession(
                        connection,
                        mysql.call("getId"),
                        mysql.call("getSession", "getServerSession", "inTransactionOnServer")::isTrue,
                        // Not isAutoCommit, which is only what the driver was last told.
                        mysql.call("getSession", "getServerSession", "isAutocommit")::isTrue);
            }
            VendorApi mariaDb = VendorApi.of(connection, "org.mariadb.jdbc.Connection");
            if (mariaDb != null) {
                VendorApi.Call status = mariaDb.call("getContext", "getServerStatus");
                return new MySqlSession(
                        connection,
                        mariaDb.call("getThreadId"),
                        () -> (status.number() & IN_TRANSACTION) != 0,
                        () -> (status.number() & AUTO_COMMIT) != 0);
            }
        } catch (NoSuchMethodException olderDriver) {
            // It is used through JDBC alone.
        }
        return new DriverSession(connection);
    }

    @Override
    long id() {
        return id.number();
    }

    /** An error carries no status flags, so the flags miss a transaction that a procedure opened before it failed. */
    @Override
    boolean inTransaction(boolean suspected) {
        return suspected || inTransaction.getAsBoolean();
    }

    @Override
    boolean maySkipTransactionEnd() {
        return !inTransaction.getAsBoolean();
    }

    @Override
    boolean disagreesOnAutoCommit(boolean driversMode) {
        return autoCommit.getAsBoolean() != driversMode;
    }
}

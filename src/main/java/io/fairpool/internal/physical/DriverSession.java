package io.fairpool.internal.physical;

import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * What one connection's driver tells and does beyond JDBC. This class is for a driver that offers nothing more. The
 * questions cost no round trip.
 */
class DriverSession {
    final Connection connection;

    DriverSession(Connection connection) {
        this.connection = connection;
    }

    /** The server's number for the session, or 0 if it is not known. */
    long id() {
        return 0;
    }

    /**
     * Whether a transaction is open although auto-commit is on.
     *
     * @param suspected the loan's SQL may have opened one
     */
    boolean inTransaction(boolean suspected) {
        return suspected;
    }

    /**
     * Whether a transaction may be open, with auto-commit on or off. For a session used since its last commit or
     * rollback.
     */
    boolean mayBeInTransaction(boolean autoCommit, boolean suspected) {
        return !autoCommit || inTransaction(suspected);
    }

    /** Whether the driver may now skip a {@code commit} or {@code rollback}, because it sees no open transaction. */
    boolean maySkipTransactionEnd() {
        return false;
    }

    /** Whether SQL has changed the server's auto-commit mode without the driver noticing. */
    boolean disagreesOnAutoCommit(boolean driversMode) {
        return false;
    }

    /** Whether the borrower began an exchange through the driver's own API, and never finished it. */
    boolean isMidExchange() {
        return false;
    }

    /** Whether the server is known to accept writes. */
    boolean reportsWritable() {
        return false;
    }

    /** Stops whatever the server is doing for the session; false if only a statement can be cancelled. */
    boolean cancel() {
        return false;
    }

    /** Whether large objects and metadata objects call the server through the session, whoever has it by then. */
    boolean valuesUseSession() {
        return false;
    }

    /** Has the driver fetch now what it needs to read the array after the loan. */
    void detach(Array array) throws SQLException {}

    /** The schema, in a form that {@link #writeSchema} restores exactly. */
    @Nullable
    Object readSchema() throws SQLException {
        return connection.getSchema();
    }

    void writeSchema(@Nullable Object schema) throws SQLException {
        connection.setSchema((String) schema);
    }
}

package io.fairpool.internal.dialect;

import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection as its driver and server treat it. This class is plain JDBC, for a driver that offers nothing more, and
 * a subclass overrides what differs. A method that declares no {@link SQLException} costs no round trip.
 */
public class DriverSession {
    /** The package of AWS's wrapper, whose plugins move a connection between servers. */
    private static final String AWS_WRAPPER = "software.amazon.jdbc.";

    public final Connection connection;
    final ServerFacts facts;

    /** The pool's settings that a dialect may apply in a way of its own. An isolation of 0 is none. */
    public record Configured(int isolation, @Nullable String schema, boolean hasCustomSteps) {}

    /** How long auto-commit, read-only and isolation may differ from what the driver has been told. */
    public enum Deferring {
        NEVER,
        WITHIN_LOAN,
        ACROSS_LOANS
    }

    DriverSession(Connection connection, ServerFacts facts) {
        this.connection = connection;
        this.facts = facts;
    }

    /** Looks at the server before the set-up. Returns whether it will itself apply the configured isolation and schema. */
    public boolean beforeSetup(Configured configured) throws SQLException {
        return false;
    }

    /** Notes what a reset has to bring back. */
    public void afterSetup() throws SQLException {}

    /** Returns whether plain reads at READ COMMITTED may run outside their transaction, having made that safe. */
    public boolean enableDeferredBegin() throws SQLException {
        return false;
    }

    /** The server's number for the session, or 0 if it is not known. */
    public long id() {
        return 0;
    }

    /** Stands for the session that the connection is on now. A driver with several hosts has one for each. */
    public Object key() {
        return connection;
    }

    /** Whether the driver moves the connection between servers, and carries only some of its state across. */
    public boolean switchesServers() {
        return connection.getClass().getName().startsWith(AWS_WRAPPER);
    }

    public Deferring deferring() {
        return Deferring.NEVER;
    }

    /** Called once for a session. */
    public Tenancy newTenancy() {
        return new Tenancy();
    }

    /** Null unless the server takes isolation and the schema for one transaction at a time. */
    public @Nullable TransactionScope scope() {
        return null;
    }

    /**
     * Whether a transaction is open although auto-commit is on.
     *
     * @param suspected the loan's SQL may have opened one
     */
    public boolean inTransaction(boolean suspected) {
        return suspected;
    }

    /** Whether a transaction may be open, for a session that has been used since its last commit or rollback. */
    public boolean mayBeInTransaction(boolean autoCommit, boolean suspected) {
        return !autoCommit || inTransaction(suspected);
    }

    /** Whether the driver may now skip a {@code commit} or {@code rollback}, because it sees no open transaction. */
    public boolean maySkipTransactionEnd() {
        return false;
    }

    /** Whether a failed procedure, or a mode set inside a transaction, leaves something that only ROLLBACK ends. */
    public boolean hidesTransactions() {
        return false;
    }

    /** Whether SQL may have turned the server's auto-commit off without the driver noticing. */
    public boolean mayHaveLostAutoCommit() {
        return false;
    }

    /** Opens the transaction that a statement would have opened. Auto-commit is off. */
    public void openTransaction() throws SQLException {}

    /** Precedes a borrower's statement, and the noting of its effects. */
    public void beforeStatement(Effects effects, boolean batch, Dirt dirt) throws SQLException {}

    /** The borrower's statement comes next, after any of the pool's own. */
    public void statementStarts() {}

    /** Adds what the server says of a statement to the mark. The statement is null if it failed. */
    public void afterStatement(Effects effects, @Nullable String sql, @Nullable Statement statement, Dirt dirt)
            throws SQLException {}

    /** Whether, after such a statement, the pool can no longer tell the session's modes. */
    public boolean losesTrackOfModes(Effects effects, Dirt dirt) {
        return true;
    }

    /** Whether the statement may change the session's last key although it inserts nothing itself. */
    public boolean mayDrawKey(Effects effects) {
        return false;
    }

    /** Makes the session forget its last key; false if that cannot be done unseen before this statement. */
    public boolean forgetKey(Effects next) throws SQLException {
        return false;
    }

    /** Whether a read of a forgotten key gives 0, rather than an error. */
    public boolean readsMissingKeyAsZero() {
        return false;
    }

    public boolean lastKeyIsZero() throws SQLException {
        return false;
    }

    /** Whether the last statement left warnings that only this session can show. */
    public boolean hasUnreadWarnings() {
        return false;
    }

    /** The {@linkplain SessionSetting#bit settings} of which the driver may hold a copy that SQL has outdated. */
    public int cachedSettings() {
        return 0;
    }

    /** The {@linkplain SessionSetting#bit settings} that {@link #reset} puts back by itself. */
    public int restoredByReset() {
        return 0;
    }

    /**
     * Removes what the loan's SQL left. No transaction is open, auto-commit is on, and the JDBC settings are put back.
     *
     * @param thenSql is run afterwards, in the same round trip if possible
     * @return false if the connection has to be replaced instead
     */
    public boolean reset(Dirt dirt, @Nullable String thenSql, Consumer<Notice> notices) throws SQLException {
        return false;
    }

    /** After the user's own {@code resetSql}: brings back what the URL and the driver had set. */
    public void afterResetSql() throws SQLException {}

    /** Follows each loan that was used. */
    public void loanEnded() {}

    /** The value that {@link #restore} is later given. */
    public @Nullable Object original(SessionSetting setting) throws SQLException {
        return setting.read(connection);
    }

    /**
     * Puts a setting back.
     *
     * @param changed it is known to differ
     * @param doubted it may have any value
     */
    public void restore(SessionSetting setting, @Nullable Object original, boolean changed, boolean doubted)
            throws SQLException {
        if (changed || !Objects.equals(setting.read(connection), original)) {
            setting.write(connection, original);
            // Some drivers ignore a null, or merge where they should replace.
            if ((doubted || original == null) && !Objects.equals(setting.read(connection), original)) {
                throw new SQLException("the driver cannot put back " + setting);
            }
        }
    }

    /** The session's schema, as a step that gives another session the same. No transaction may be open. */
    public SchemaStep saveSchema() throws SQLException {
        String schema = connection.getSchema();
        return other -> other.connection.setSchema(schema);
    }

    /** See {@link #saveSchema}. */
    public interface SchemaStep {
        void applyTo(DriverSession other) throws SQLException;
    }

    /** Runs the pool's query without opening a transaction. None may be open. */
    final List<List<String>> queryOutsideTransaction(String sql) throws SQLException {
        if (connection.getAutoCommit()) {
            return OwnSql.rows(connection, sql);
        }
        connection.setAutoCommit(true);
        try {
            return OwnSql.rows(connection, sql);
        } finally {
            if (!connection.isClosed()) {
                connection.setAutoCommit(false);
            }
        }
    }

    /** Whether the borrower began an exchange through the driver's own API, and never finished it. */
    public boolean isMidExchange() {
        return false;
    }

    /** Whether the server is known to accept writes. */
    public boolean reportsWritable() {
        return false;
    }

    /** Stops whatever the server is doing for the session; false if only a statement can be cancelled. */
    public boolean cancel() {
        return false;
    }

    /** Whether large objects and metadata objects call the server through the session, whoever has it by then. */
    public boolean valuesUseSession() {
        return false;
    }

    /** Has the driver fetch now what it needs to read the array after the loan. */
    public void detach(Array array) throws SQLException {}
}

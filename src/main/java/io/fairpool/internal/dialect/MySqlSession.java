package io.fairpool.internal.dialect;

import io.fairpool.api.PinCause;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A session on MySQL or MariaDB. With {@code session_track_state_change} the server flags each reply that changed the
 * session, also from inside a function or trigger. That is the evidence on which modes stay set between loans.
 */
final class MySqlSession extends DriverSession {
    // Status flags of the client/server protocol.
    private static final int IN_TRANSACTION = 1;
    private static final int AUTO_COMMIT = 2;
    static final int STATE_CHANGED = 1 << 14;

    final MySqlDriver driver;
    private final MySqlReset reset = new MySqlReset(this);

    private boolean tracked;
    private boolean inBatch;
    private boolean batchIsWatched;

    private MySqlSession(Connection connection, ServerFacts facts, MySqlDriver driver) {
        super(connection, facts);
        this.driver = driver;
    }

    static DriverSession of(Connection connection, ServerFacts facts) {
        MySqlDriver driver = MySqlDriver.of(connection);
        return driver == null ? new DriverSession(connection, facts) : new MySqlSession(connection, facts, driver);
    }

    /** Tries the tracking out, since a driver may not have asked for it and a proxy may not pass it on. */
    @Override
    public boolean beforeSetup(Configured configured) throws SQLException {
        try {
            // A proxy makes the driver's number up. Some would stop sharing sessions after the SET.
            if (!switchesServers()
                    && OwnSql.value(connection, "SELECT CONNECTION_ID()").equals(Long.toString(id()))) {
                OwnSql.execute(connection, "SET session_track_state_change = ON");
                OwnSql.execute(connection, "SET session_track_state_change = ON, @@autocommit = 1");
                tracked = has(STATE_CHANGED);
            }
        } catch (SQLException e) {
            OwnSql.throwUnlessRefusal(e);
        }
        return false;
    }

    @Override
    public void afterSetup() throws SQLException {
        reset.remember();
    }

    @Override
    public boolean enableDeferredBegin() {
        return true;
    }

    private boolean has(int flag) {
        return (driver.status.number() & flag) != 0;
    }

    @Override
    public long id() {
        return driver.id.number();
    }

    @Override
    public Object key() {
        return driver.key.value();
    }

    @Override
    public boolean switchesServers() {
        return driver.hasSeveralHosts() || super.switchesServers();
    }

    @Override
    public Tenancy newTenancy() {
        return switchesServers() ? super.newTenancy() : new MySqlTenancy(this, reset);
    }

    /** False if a proxy may stand between. */
    boolean isDirect() {
        return tracked;
    }

    @Override
    public Deferring deferring() {
        return tracked ? Deferring.ACROSS_LOANS : Deferring.NEVER;
    }

    /** An error carries no status flags, so the flags miss a transaction that a procedure opened before it failed. */
    @Override
    public boolean inTransaction(boolean suspected) {
        return suspected || has(IN_TRANSACTION);
    }

    /** The flag is blank after a ping or a streamed read, and is not raised for tables without transactions. */
    @Override
    public boolean maySkipTransactionEnd() {
        return driver.trustsFlags() && !has(IN_TRANSACTION);
    }

    @Override
    public boolean hidesTransactions() {
        return true;
    }

    @Override
    public boolean mayHaveLostAutoCommit() {
        return !has(AUTO_COMMIT);
    }

    @Override
    public void openTransaction() throws SQLException {
        OwnSql.execute(connection, "START TRANSACTION");
    }

    @Override
    public void beforeStatement(Effects effects, boolean batch, Dirt dirt) {
        inBatch = batch;
    }

    /** The pool's own SETs have been sent by now. */
    @Override
    public void statementStarts() {
        driver.batchChangedState = false;
        batchIsWatched = inBatch && tracked && driver.watchBatch();
    }

    @Override
    public void afterStatement(Effects effects, @Nullable String sql, @Nullable Statement statement, Dirt dirt)
            throws SQLException {
        if (batchIsWatched) {
            driver.stopWatching();
        }
        if (statement != null
                && (effects.hasCause(PinCause.TEMPORARY_TABLE) || effects.hasCause(PinCause.PREPARE))
                && effects.setsState()) {
            reset.namedStatements++;
        }
        reset.lastRoutines = dirt.lastLocking == null ? Set.of() : dirt.lastLocking.functions;
        Boolean changed = (tracked && statement != null) ? report(effects, statement) : null;
        if (changed == null) {
            // Without any tracking, suspecting each write of a trigger would reset nearly every loan.
            if (tracked && effects.writes()) {
                dirt.suspect();
            }
            if (!effects.has(Effects.HIDES_CODE)) {
                dirt.noteFunctions(effects, sql);
            }
        } else if (changed) {
            dirt.reported(effects, sql);
        }
    }

    /** Whether the server reported a change; null if that cannot be read. */
    private @Nullable Boolean report(Effects effects, Statement statement) throws SQLException {
        Boolean changed;
        if (inBatch) {
            changed = batchIsWatched ? driver.batchChangedState : null;
        } else if (has(STATE_CHANGED)) {
            // While rows stream, the flag may still be that of the pool's own SET.
            changed = (effects.isPlainRead() && !driver.hasFinalFlags(statement)) ? null : true;
        } else {
            changed = (!effects.has(Effects.SEVERAL_STATEMENTS) && driver.hasFinalFlags(statement)) ? false : null;
        }
        return (Boolean.TRUE.equals(changed) && driver.causesReport(statement)) ? null : changed;
    }

    @Override
    public void loanEnded() {
        reset.noteLastRoutines();
    }

    @Override
    public boolean losesTrackOfModes(Effects effects, Dirt dirt) {
        return dirt.needsReset() || dirt.hasUnjudgedFunctions();
    }

    /** Any statement overwrites the outcome that {@code ROW_COUNT()} reads. */
    @Override
    public boolean forgetKey(Effects next) throws SQLException {
        if (next.readsOutcome()) {
            return false;
        }
        OwnSql.execute(connection, "DO LAST_INSERT_ID(0)");
        return true;
    }

    @Override
    public boolean readsMissingKeyAsZero() {
        return true;
    }

    @Override
    public boolean lastKeyIsZero() throws SQLException {
        return OwnSql.value(connection, "SELECT LAST_INSERT_ID()").equals("0");
    }

    @Override
    public boolean hasUnreadWarnings() {
        return driver.hasUnreadWarnings();
    }

    @Override
    public int cachedSettings() {
        return driver.cachesIsolationWhenAsked() ? SessionSetting.ISOLATION.bit() : 0;
    }

    @Override
    public boolean reset(Dirt dirt, @Nullable String thenSql, Consumer<Notice> notices) throws SQLException {
        boolean done = reset.run(dirt, notices);
        if (done && thenSql != null) {
            OwnSql.execute(connection, thenSql);
        }
        return done;
    }
}

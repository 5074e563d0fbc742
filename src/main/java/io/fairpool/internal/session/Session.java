package io.fairpool.internal.session;

import io.fairpool.api.Tenant;
import io.fairpool.internal.dialect.Dialect;
import io.fairpool.internal.dialect.Dirt;
import io.fairpool.internal.dialect.DriverSession;
import io.fairpool.internal.dialect.Effects;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.dialect.Position;
import io.fairpool.internal.dialect.SessionSetting;
import io.fairpool.internal.dialect.SqlScanner;
import io.fairpool.internal.dialect.Tenancy;
import io.fairpool.internal.dialect.TransactionScope;
import io.fairpool.internal.dialect.Verdict;
import io.fairpool.internal.runtime.Spans;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A driver's connection, and what the pool does with it: set it up, watch a borrower's SQL, check, clean and destroy it.
 *
 * <p>One thread owns it at a time. Only {@link #cancel}, {@link #abort} and {@link #destroy} may overlap other
 * calls, which is how those are ended when they hang. Any method may throw anything or never return. What other threads
 * may ask for is written without synchronization, to keep statements cheap, so they may get a slightly old value.
 */
public final class Session {
    private final Connection connection;
    private final SessionSetup setup;
    private final DriverProfile profile;
    private final Dialect dialect;
    private final DriverSession driver;
    private final SqlScanner scanner;
    private final SessionState state;
    private final Dirt dirt;
    private final History history;
    private final TimeLimit timeLimit;
    private final Tenancy tenancy;
    private final Cleaner cleaner;

    /** Whether the scanner knows what this database's SQL does to a session. */
    private final boolean watchesSql;

    private final AtomicBoolean aborted = new AtomicBoolean();
    private volatile boolean gone;

    private int statementsAnswered;
    private @Nullable String sql;

    /** The effects of the statement in progress, on a database whose SQL is watched. */
    private @Nullable Effects running;

    /** The borrower has had one of the driver's own objects in this loan. */
    private boolean exposed;

    private boolean inReturnHook;

    // The server that last reported its position, and the session that it did so in.
    private @Nullable String server;
    private long serverSession;

    Session(Connection connection, SessionSetup setup, DriverProfile profile) {
        this.connection = connection;
        this.setup = setup;
        this.profile = profile;
        dialect = profile.dialect();
        watchesSql = dialect.isWellKnown();
        driver = dialect.session(connection, profile.facts);
        scanner = SqlScanner.of(dialect.flavour());
        tenancy = driver.newTenancy();
        state = new SessionState(driver, profile, setup, tenancy);
        dirt = new Dirt(profile.facts);
        history = new History(driver, profile.facts);
        timeLimit = new TimeLimit(driver, profile, state);
        cleaner = new Cleaner(driver, dialect, setup, state, dirt, tenancy);
    }

    public Connection connection() {
        return connection;
    }

    public Dialect dialect() {
        return dialect;
    }

    public DriverSession driver() {
        return driver;
    }

    public SessionState state() {
        return state;
    }

    public Dirt dirt() {
        return dirt;
    }

    /** Rises each time a borrower's statement returns normally. Any thread may ask. */
    public int statementsAnswered() {
        return statementsAnswered;
    }

    /** The SQL now running, or last run in this loan. Any thread may ask. */
    public @Nullable String sql() {
        return sql;
    }

    /** Whether a transaction is open, as far as the pool has seen. Any thread may ask. */
    public boolean inTransaction() {
        return state.showsTransaction();
    }

    /** The server's number for this session, or 0 if the driver does not tell it for free. Any thread may ask. */
    public long serverProcessId() {
        return cleaner.sessionId();
    }

    /** Asks the server. No transaction may be open, and after a failure the connection must be destroyed. */
    public Position position(long boundNanos) throws SQLException {
        Position[] found = new Position[1];
        JdbcWork ask = () -> found[0] = Position.of(driver, dialect.flavour());
        history.overwritten();
        if (state.isChanged(SessionSetting.NETWORK_TIMEOUT)) {
            ask.run(); // Under the borrower's own limit, which the pool's would undo.
        } else {
            timeLimit.run(boundNanos, ask);
        }
        server = found[0].server;
        serverSession = driver.id();
        return found[0];
    }

    /** The server of the last {@link #position}; null if the driver may have moved since. */
    public @Nullable String server() {
        return driver.switchesServers() || driver.id() != serverSession ? null : server;
    }

    public Effects scan(@Nullable String text) {
        return scanner.scan(text);
    }

    /**
     * The borrower is about to run SQL. It must be followed by {@link #afterSql} or {@link #callFailed}.
     *
     * @param wanted the modes of the statement's handle
     * @param trail null unless that handle moves between sessions
     * @param parameters the statement's text parameters, if it takes a lock
     */
    public void beforeSql(
            @Nullable String text,
            Effects effects,
            boolean batch,
            Statement statement,
            int wanted,
            History.@Nullable Trail trail,
            Collection<String> parameters)
            throws SQLException {
        boolean losesTrack = false;
        if (watchesSql) {
            if (setup.cleanSession || trail != null) {
                history.beforeSql(effects, trail, dirt);
            }
            driver.beforeStatement(effects, batch, dirt);
            dirt.note(effects, text, parameters, !inReturnHook);
            if (!Mode.AUTO_COMMIT.isOn(Mode.fill(wanted, state.defaults()))) {
                dirt.noteWork();
            }
            losesTrack = driver.losesTrackOfModes(effects, dirt);
        } else if (effects.setsState()) {
            dirt.add(effects, text);
        }
        state.beforeSql(wanted, effects, statement, losesTrack);
        sql = text;
        if (watchesSql) {
            running = effects;
            driver.statementStarts();
        }
    }

    /** The statement has returned normally. This may still fail, if the pool has to commit it. */
    public void afterSql(Statement statement) throws SQLException {
        statementsAnswered++;
        if (watchesSql) {
            statementEnded(statement);
        }
    }

    /** A call of the borrower's has thrown. */
    public void callFailed() throws SQLException {
        statementEnded(null);
    }

    private void statementEnded(@Nullable Statement answered) throws SQLException {
        Effects effects = running;
        running = null;
        if (effects == null) {
            state.after(false);
            return;
        }
        driver.afterStatement(effects, sql, answered, dirt);
        if (!dirt.isEmpty() && !effects.isPlainRead()) {
            cleaner.noteServer();
        }
        state.afterSql(effects, answered != null, !dirt.isEmpty() && driver.losesTrackOfModes(effects, dirt));
    }

    /** Asks the catalog whether the functions called so far have dirtied the session. No transaction may be open. */
    public void judgeFunctions() throws SQLException {
        if (dirt.hasUnjudgedFunctions()) {
            history.overwritten();
            dirt.judgeFunctions(driver);
        }
    }

    /** For each new statement; 0 leaves it to the driver. */
    public int queryTimeoutSeconds() {
        return setup.queryTimeoutSeconds;
    }

    /** The borrower has given a statement this timeout. */
    public void queryTimeoutSet(int seconds) {
        if (dialect.keepsQueryTimeout()) {
            state.note(SessionSetting.QUERY_TIMEOUT, seconds);
        }
    }

    /** The borrower's setter. A driver with several hosts gives the timeout to the present one alone. */
    public void setNetworkTimeout(Executor executor, int millis) throws SQLException {
        state.change(SessionSetting.NETWORK_TIMEOUT, millis, () -> connection.setNetworkTimeout(executor, millis));
        cleaner.noteServer();
    }

    /** The borrower is given one of the driver's own objects, and can change anything unseen. */
    public void expose(int wanted) throws SQLException {
        TransactionScope scope = driver.scope();
        if (scope != null) {
            scope.refuseUnderTenant("the driver's own objects");
        }
        state.goDirect(wanted);
        state.doubt(-1);
        exposed = true;
        if (watchesSql) {
            dirt.note(Effects.UNWRAP, null, List.of(), false);
            dirt.noteWork();
            cleaner.noteServer();
        }
    }

    /** The borrower is given a large object, which can read and write on the server within its transaction. */
    public void exposeLargeObject(int wanted) throws SQLException {
        state.goDirect(wanted);
        if (watchesSql) {
            dirt.add(Effects.LARGE_OBJECT, null);
        }
    }

    /**
     * Applies the settings, and records the state that each loan starts in.
     *
     * @param liftLoginTimeout the driver's network timeout is one that the pool gave it for the login
     */
    void initialize(long boundNanos, boolean liftLoginTimeout) throws SQLException {
        if (setup.networkTimeoutMillis != null) {
            if (!timeLimit.setNetworkTimeout(setup.networkTimeoutMillis)) {
                throw SessionSetup.unsupported("networkTimeout", null);
            }
            state.assume(SessionSetting.NETWORK_TIMEOUT, setup.networkTimeoutMillis);
        } else if (liftLoginTimeout) {
            if (!timeLimit.setNetworkTimeout(0)) {
                throw new SQLException(
                        "The driver cannot lift the socket timeout that limited its login. Set driver.socketTimeout,"
                                + " to 0 for none",
                        "0A000");
            }
            state.assume(SessionSetting.NETWORK_TIMEOUT, 0);
        } else {
            state.record(SessionSetting.NETWORK_TIMEOUT);
        }
        timeLimit.run(boundNanos, () -> {
            if (!connection.getAutoCommit()) {
                connection.setAutoCommit(true);
            }
            cleaner.setUp();
            requireWhatLoansNeed(boundNanos);
            driver.afterSetup();
            for (SessionSetting setting : SessionSetting.values()) {
                if (setting != SessionSetting.NETWORK_TIMEOUT
                        && (setting != SessionSetting.QUERY_TIMEOUT || dialect.keepsQueryTimeout())) {
                    state.record(setting);
                }
            }
            state.start();
            if (!setup.autoCommit) {
                connection.setAutoCommit(false);
            }
        });
        connection.clearWarnings();
    }

    /** Fails the connect for what would otherwise fail at every later check or statement. */
    private void requireWhatLoansNeed(long boundNanos) throws SQLException {
        if (setup.validationSql != null) {
            runValidationSql(setup.validationSql, boundNanos);
        } else if (!profile.supports("isValid", () -> connection.isValid(Spans.seconds(boundNanos)))) {
            throw new SQLFeatureNotSupportedException(
                    "The driver has no isValid, so the pool cannot check its connections. Set validationSql to a"
                            + " cheap query, such as SELECT 1",
                    "0A000");
        }
        if (setup.queryTimeoutSeconds != 0
                && !profile.supports(
                        "setQueryTimeout",
                        () -> SessionSetting.QUERY_TIMEOUT.write(connection, setup.queryTimeoutSeconds))) {
            throw SessionSetup.unsupported("queryTimeout", null);
        }
    }

    /** Throws unless the connection answers. */
    public void check(long boundNanos) throws SQLException {
        timeLimit.run(boundNanos, () -> {
            if (setup.validationSql != null) {
                history.overwritten();
                cleaner.leaveTenant();
                state.sync(0);
                runValidationSql(setup.validationSql, boundNanos);
                state.rollBack(connection.getAutoCommit());
            } else if (!isValid(0, boundNanos)) {
                throw new CheckFailedException();
            }
            if (cleaner.hasLostSetup()) {
                cleaner.run(null, null, null);
            }
            state.loanEnded();
        });
        connection.clearWarnings();
    }

    private void runValidationSql(String validationSql, long boundNanos) throws CheckFailedException {
        try (Statement statement = connection.createStatement()) {
            if (!timeLimit.hasNetworkTimeout()) {
                profile.tryCall("setQueryTimeout", () -> statement.setQueryTimeout(Spans.seconds(boundNanos)));
            }
            statement.execute(validationSql);
        } catch (SQLException e) {
            throw new CheckFailedException(e);
        }
    }

    /** Calls the driver's {@code isValid}. If {@code seconds} is 0, which means no limit, the bound applies instead. */
    public boolean isValid(int seconds, long boundNanos) throws SQLException {
        return connection.isValid(seconds == 0 ? Spans.seconds(boundNanos) : seconds);
    }

    /** Whether a tenant's values are, or may be, in force. */
    public boolean hasTenant() {
        return tenancy.isApplied();
    }

    /** Whether a loan for that tenant, or for none, has to begin with {@link #serve}. */
    public boolean differsFrom(@Nullable Tenant tenant) {
        return tenancy.isApplied() || (tenant != null && Tenancy.isNeededBy(tenant));
    }

    /** Gives the session that tenant's schema, role and settings, or the pool's own. If it throws, the loan must end. */
    public void serve(@Nullable Tenant tenant, long boundNanos) throws SQLException {
        history.overwritten();
        SQLException[] refusal = {null};
        timeLimit.run(boundNanos, () -> {
            try {
                tenancy.become(tenant != null && Tenancy.isNeededBy(tenant) ? tenant : null);
            } catch (SQLException e) {
                if (connection.isClosed()) {
                    throw e;
                }
                refusal[0] = e; // The connection is kept, and so needs its own time limit back.
            }
        });
        if (refusal[0] != null) {
            throw refusal[0];
        }
    }

    /** Whether each used loan is to start with {@link #beginRequest}. */
    public boolean marksRequests() {
        return setup.requestBoundaries;
    }

    public void beginRequest() throws SQLException {
        profile.tryCall("beginRequest", connection::beginRequest);
    }

    /** Runs a part of the clean-up on the caller's thread, so that {@link #abort} can end it. */
    public void runAbortably(JdbcWork work) throws SQLException {
        timeLimit.runInterruptibly(work);
    }

    /**
     * Ends the transaction, and sees to it that the next borrower finds the state of a new connection. Returns false if
     * that takes a new connection.
     *
     * @param hook runs after the rollback, with auto-commit on; what it changes is put back too
     * @param resetSqlIsDue whether to run any {@code resetSql}
     */
    public boolean clean(long boundNanos, @Nullable JdbcWork hook, boolean resetSqlIsDue, Notices notices)
            throws SQLException {
        if (connection.isClosed()) {
            throw new SQLException("the driver reports the connection closed", "08003");
        }
        if (isMidExchange()) {
            throw new SQLException("the borrower left a COPY unfinished", "55000");
        }
        boolean autoCommit = connection.getAutoCommit();
        String resetSql = resetSqlIsDue ? setup.resetSql : null;
        boolean reusable = true;
        if (hook != null
                || resetSql != null
                || !dirt.isEmpty()
                || tenancy.endsWithLoan()
                || !state.modesMayRest(autoCommit)
                || cleaner.hasLostSetup()) {
            reusable = cleanFully(boundNanos, hook, resetSql, notices);
        } else if (state.needsRollback(autoCommit) || state.hasChangedOthers()) {
            history.overwritten();
            timeLimit.run(boundNanos, () -> {
                state.rollBack(autoCommit);
                state.restoreOthers();
            });
        }
        if (setup.requestBoundaries) {
            timeLimit.runInterruptibly(() -> profile.tryCall("endRequest", connection::endRequest));
        }
        state.loanEnded();
        if (watchesSql) {
            driver.loanEnded();
            history.loanEnded();
        }
        dirt.clear();
        sql = null;
        exposed = false;
        connection.clearWarnings();
        return reusable;
    }

    private boolean cleanFully(long boundNanos, @Nullable JdbcWork hook, @Nullable String resetSql, Notices notices)
            throws SQLException {
        boolean[] reusable = {false};
        inReturnHook = true;
        timeLimit.run(boundNanos, () -> reusable[0] = cleaner.run(hook, resetSql, notices));
        inReturnHook = false;
        history.overwritten();
        return reusable[0];
    }

    /** What an error on this connection means. */
    public Verdict judge(SQLException error) {
        Verdict verdict = profile.classify(error);
        boolean expected = verdict == Verdict.DEMOTED
                && (setup.readOnly || state.isChanged(SessionSetting.READ_ONLY) || driver.reportsWritable());
        return expected ? Verdict.HARMLESS : verdict;
    }

    /** Whether the driver threw this only to say that it has no such method, which leaves the connection unharmed. */
    public static boolean isUnimplemented(Throwable failure) {
        return DriverProfile.isUnimplemented(failure);
    }

    /** Stops the server's work for this connection; false if the driver can do that only through a statement. */
    public boolean cancel() {
        try {
            return driver.cancel();
        } catch (RuntimeException e) {
            return false;
        }
    }

    /** Cuts the connection off, at most once. */
    public void abort() {
        if (aborted.compareAndSet(false, true)) {
            timeLimit.interrupt(); // First, because the abort may hang too.
            if (JdbcWork.attempt("abort", () -> connection.abort(Runnable::run))) {
                gone = true;
            }
        }
    }

    /**
     * Closes the connection without committing, which some drivers' {@code close} would. Call it exactly once:
     * Yugabyte's driver counts every close, and no abort.
     *
     * @param abortFirst the connection is busy or broken; an abort after a close that hangs would do nothing
     */
    public void destroy(boolean abortFirst) {
        // An XA branch is not rolled back here. If it is prepared, only its manager may decide it; if not, it ends with
        // the session.
        boolean enlisted = state.isEnlisted();
        if (abortFirst || enlisted || isMidExchange()) {
            abort();
        }
        // Also after an abort, which some drivers ignore.
        boolean rolledBack = JdbcWork.attempt("rollback", () -> {
            if (!enlisted && !connection.isClosed()) {
                state.rollBack(connection.getAutoCommit());
            }
        });
        if (!rolledBack) {
            abort();
        }
        JdbcWork.attempt("close", connection::close);
        gone = true;
    }

    private boolean isMidExchange() {
        try {
            return exposed && driver.isMidExchange();
        } catch (RuntimeException e) {
            return true;
        }
    }

    /** Whether it has been cut off or destroyed. Any thread may ask: the driver is not called. */
    public boolean isGone() {
        return gone;
    }
}

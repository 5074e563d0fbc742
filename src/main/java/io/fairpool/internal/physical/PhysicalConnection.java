package io.fairpool.internal.physical;

import io.fairpool.api.PinCause;
import io.fairpool.internal.sql.Effects;
import io.fairpool.internal.sql.Flavour;
import io.fairpool.internal.sql.SqlScanner;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A driver's connection, and what the pool itself does with it: set up, check, clean and destroy.
 *
 * <p>One thread owns it at a time. Only {@link #cancel}, {@link #abort} and {@link #destroy} may overlap other
 * calls, which is how those are ended when they hang. Any method may throw anything or never return.
 */
public final class PhysicalConnection {
    private static final Logger LOG = LoggerFactory.getLogger(PhysicalConnection.class);

    private final Connection connection;
    private final SessionSetup setup;
    private final DriverProfile driver;
    private final Dialect dialect;
    private final DriverSession session;
    private final Baseline baseline;
    private final Activity activity;
    private final Deferral deferral;
    private final SqlScanner scanner;
    private final TimeLimit timeLimit;
    private final SessionReset reset;
    private final AtomicBoolean aborted = new AtomicBoolean();
    private volatile boolean gone;

    /** The borrower has had one of the driver's own objects in this loan. */
    private boolean exposed;

    /** Null unless a transaction pooling handle has the present loan. */
    private @Nullable LoanOwner owner;

    /** Work on the connection. */
    @FunctionalInterface
    public interface Work {
        void run() throws SQLException;
    }

    PhysicalConnection(Connection connection, SessionSetup setup, DriverProfile driver) {
        this.connection = connection;
        this.setup = setup;
        this.driver = driver;
        dialect = driver.dialect();
        session = dialect.session(connection);
        baseline = new Baseline(session, driver.knownValues());
        activity = new Activity(dialect.flavour());
        deferral = new Deferral(session, driver, setup, baseline, activity);
        scanner = SqlScanner.of(dialect.flavour());
        timeLimit = new TimeLimit(session, driver, baseline);
        reset = new SessionReset(session, driver, setup, baseline, activity, deferral);
    }

    /** How this database's SQL is read. */
    public Flavour flavour() {
        return dialect.flavour();
    }

    public Activity activity() {
        return activity;
    }

    /** Rises each time a borrower's statement returns normally. Any thread may ask: the driver is not called. */
    public int statementsAnswered() {
        return activity.statementsAnswered();
    }

    /** The SQL now running, or last run in this loan. Any thread may ask. */
    public @Nullable String sql() {
        return activity.sql();
    }

    /** Whether a transaction is open, as far as the pool has seen. Any thread may ask. */
    public boolean inTransaction() {
        return activity.inTransaction() || deferral.isEnlisted();
    }

    /** The server's number for this session, or 0 if the driver does not tell it for free. Any thread may ask. */
    public long serverProcessId() {
        return reset.sessionId();
    }

    public Connection connection() {
        return connection;
    }

    public Baseline baseline() {
        return baseline;
    }

    public Deferral deferral() {
        return deferral;
    }

    /** The borrower is about to execute this SQL. */
    public void beforeExecute(@Nullable String sql, Statement statement) throws SQLException {
        beforeExecute(sql, statement, false);
    }

    /** The borrower is about to execute a batch that ends with this SQL; null for a batch without any. */
    public void beforeExecuteBatch(@Nullable String sql, Statement statement) throws SQLException {
        beforeExecute(sql, statement, !(statement instanceof PreparedStatement));
    }

    private void beforeExecute(@Nullable String sql, Statement statement, boolean batched) throws SQLException {
        if (sql == null) {
            deferral.beforeWork();
        } else {
            beforeSql(sql, statement, batched);
        }
        activity.starting(sql);
    }

    /** The borrower is about to add this SQL to a batch. */
    public void beforeAddBatch(String sql, Statement statement) throws SQLException {
        beforeSql(sql, statement, true);
    }

    private void beforeSql(String sql, Statement statement, boolean batched) throws SQLException {
        Effects effects = scanner.scan(sql);
        deferral.beforeSql(effects, statement);
        if (owner != null) {
            owner.beforeSql(sql, effects, batched);
        }
        activity.note(effects);
    }

    /** For each new statement; 0 leaves it to the driver. */
    public int queryTimeoutSeconds() {
        return setup.queryTimeoutSeconds;
    }

    /** The borrower has given a statement this timeout. */
    public void queryTimeoutSet(int seconds) {
        if (dialect.keepsQueryTimeout()) {
            baseline.set(SessionSetting.QUERY_TIMEOUT, seconds);
        }
    }

    /** The borrower is given one of the driver's own objects, and can change anything unseen. */
    public void expose() throws SQLException {
        deferral.goDirect();
        exposed = true;
        baseline.doubtAll();
        if (owner != null) {
            owner.pin(PinCause.UNWRAP);
        }
    }

    /** The borrower is given a large object, which can read and write on the server within its transaction. */
    public void exposeLargeObject() throws SQLException {
        deferral.goDirect();
        if (owner != null) {
            owner.pin(PinCause.LARGE_OBJECT);
        }
    }

    /** The {@linkplain Mode packed} modes of a new connection; empty if the driver cannot tell them. */
    public OptionalLong defaultModes() {
        return driver.knownValues().defaults();
    }

    public @Nullable LoanOwner owner() {
        return owner;
    }

    /**
     * Reports the rest of this loan to a transaction pooling handle. The return then runs no {@code resetSql}, unless
     * the handle calls {@link #resetWith}.
     */
    public void belongTo(LoanOwner handle) {
        owner = handle;
        reset.useSql(null);
    }

    /** Has this SQL run when the present loan ends. */
    public void resetWith(String sql) {
        reset.useSql(sql);
    }

    /** Makes the session forget the last key that it generated. */
    public void forgetKeys() throws SQLException {
        SessionSetup.execute(
                connection, flavour() == Flavour.POSTGRES ? "DISCARD SEQUENCES" : "SELECT LAST_INSERT_ID(0)");
    }

    /** Whether a read of the last key would give 0, MySQL's value after {@link #forgetKeys}. PostgreSQL throws instead. */
    public boolean lastKeyIsZero() throws SQLException {
        if (flavour() != Flavour.MYSQL) {
            return false;
        }
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT LAST_INSERT_ID() = 0")) {
            return row.next() && row.getBoolean(1);
        }
    }

    /** Whether large objects and metadata objects must be kept from calling the driver after their loan. */
    public boolean valuesUseSession() {
        return session.valuesUseSession();
    }

    /** Lets the borrower read the driver's array after the loan, without a query on what is then another's session. */
    public void detach(Array array) throws SQLException {
        session.detach(array);
    }

    /**
     * Applies the settings, and records the baseline.
     *
     * @param liftLoginTimeout the driver's network timeout is one that the pool gave it for the login
     */
    void initialize(long boundNanos, boolean liftLoginTimeout) throws SQLException {
        if (setup.networkTimeoutMillis != null) {
            if (!timeLimit.setNetworkTimeout(setup.networkTimeoutMillis)) {
                throw SessionSetup.unsupported("networkTimeout", null);
            }
            baseline.assume(SessionSetting.NETWORK_TIMEOUT, setup.networkTimeoutMillis);
        } else if (liftLoginTimeout) {
            if (!timeLimit.setNetworkTimeout(0)) {
                throw new SQLException(
                        "The driver cannot lift the socket timeout that limited its login. Set driver.socketTimeout,"
                                + " to 0 for none",
                        "0A000");
            }
            baseline.assume(SessionSetting.NETWORK_TIMEOUT, 0);
        } else {
            baseline.record(SessionSetting.NETWORK_TIMEOUT, driver);
        }
        timeLimit.run(boundNanos, () -> {
            if (!connection.getAutoCommit()) {
                connection.setAutoCommit(true);
            }
            setup.apply(connection);
            requireWhatLoansNeed(boundNanos);
            for (SessionSetting setting : SessionSetting.values()) {
                if (setting != SessionSetting.NETWORK_TIMEOUT
                        && (setting != SessionSetting.QUERY_TIMEOUT || dialect.keepsQueryTimeout())) {
                    baseline.record(setting, driver);
                }
            }
            if (!setup.autoCommit) {
                connection.setAutoCommit(false);
            }
        });
        deferral.start();
        activity.reset(setup.autoCommit);
        connection.clearWarnings();
    }

    /** Fails the connect for what would otherwise fail at every later check or statement. */
    private void requireWhatLoansNeed(long boundNanos) throws SQLException {
        if (setup.validationSql != null) {
            runValidationSql(setup.validationSql, boundNanos);
        } else if (!driver.supports("isValid", () -> connection.isValid(SessionSetup.seconds(boundNanos)))) {
            throw new SQLFeatureNotSupportedException(
                    "The driver has no isValid, so the pool cannot check its connections. Set validationSql to a"
                            + " cheap query, such as SELECT 1",
                    "0A000");
        }
        if (setup.queryTimeoutSeconds != 0
                && !driver.supports(
                        "setQueryTimeout",
                        () -> SessionSetting.QUERY_TIMEOUT.write(session, setup.queryTimeoutSeconds))) {
            throw SessionSetup.unsupported("queryTimeout", null);
        }
    }

    /** Throws unless the connection answers. */
    public void check(long boundNanos) throws SQLException {
        timeLimit.run(boundNanos, () -> {
            if (setup.validationSql != null) {
                deferral.beforeWork();
                runValidationSql(setup.validationSql, boundNanos);
                reset.rollBack(setup.autoCommit);
            } else if (!isValid(0, boundNanos)) {
                throw new CheckFailedException();
            }
            deferral.leftAsItIs();
            if (reset.hasLostSetup()) {
                reset.run(connection.getAutoCommit(), null);
            }
        });
        connection.clearWarnings();
    }

    private void runValidationSql(String sql, long boundNanos) throws CheckFailedException {
        try (Statement statement = connection.createStatement()) {
            if (!timeLimit.hasNetworkTimeout()) {
                driver.tryCall("setQueryTimeout", () -> statement.setQueryTimeout(SessionSetup.seconds(boundNanos)));
            }
            statement.execute(sql);
        } catch (SQLException e) {
            throw new CheckFailedException(e);
        }
    }

    /** Calls the driver's {@code isValid}. If {@code seconds} is 0, which means no limit, the bound applies instead. */
    public boolean isValid(int seconds, long boundNanos) throws SQLException {
        deferral.beforeValidation();
        return connection.isValid(seconds == 0 ? SessionSetup.seconds(boundNanos) : seconds);
    }

    /** Whether each used loan is to start with {@link #beginRequest}. */
    public boolean marksRequests() {
        return setup.requestBoundaries;
    }

    public void beginRequest() throws SQLException {
        driver.tryCall("beginRequest", connection::beginRequest);
    }

    /** Runs a part of the clean-up on the caller's thread, so that {@link #abort} can end it. */
    public void runAbortably(Work work) throws SQLException {
        timeLimit.runInterruptibly(work);
    }

    /**
     * Ends the transaction, and sees to it that the next borrower finds the state of a new connection.
     *
     * @param hook runs after the rollback, with auto-commit on; what it changes is put back too
     */
    public void clean(long boundNanos, @Nullable Work hook) throws SQLException {
        boolean owned = owner != null;
        if (owned) {
            owner = null; // The return hook is no part of the handle's work.
        }
        if (connection.isClosed()) {
            throw new SQLException("the driver reports the connection closed", "08003");
        }
        if (exposed && isMidExchange()) {
            throw new SQLException("the borrower left a COPY unfinished", "55000");
        }
        boolean autoCommit = connection.getAutoCommit();
        if (hook == null && !reset.hasExtraSteps(autoCommit) && deferral.mayLeaveAsItIs(autoCommit)) {
            if (reset.needsRollback(autoCommit)) {
                timeLimit.run(boundNanos, () -> reset.rollBack(autoCommit));
            }
            deferral.leftAsItIs();
            activity.reset(autoCommit);
        } else if (hook != null || reset.isNeeded(autoCommit)) {
            timeLimit.run(boundNanos, () -> reset.run(autoCommit, hook));
        } else {
            reset.finish();
        }
        if (setup.requestBoundaries) {
            timeLimit.runInterruptibly(() -> driver.tryCall("endRequest", connection::endRequest));
        }
        if (owned) {
            reset.useSql(setup.resetSql);
        }
        exposed = false;
        connection.clearWarnings();
    }

    /** What an error on this connection means. */
    public Verdict judge(SQLException error) {
        Verdict verdict = driver.classify(error);
        if (dialect.flavour() == Flavour.MYSQL) {
            activity.failed();
        }
        boolean expected = verdict == Verdict.DEMOTED
                && (setup.readOnly || baseline.isChanged(SessionSetting.READ_ONLY) || session.reportsWritable());
        return expected ? Verdict.HARMLESS : verdict;
    }

    /** Whether the driver threw this only to say that it has no such method, which leaves the connection unharmed. */
    public static boolean isUnimplemented(Throwable failure) {
        return DriverProfile.isUnimplemented(failure);
    }

    /** Stops the server's work for this connection; false if the driver can do that only through a statement. */
    public boolean cancel() {
        try {
            return session.cancel();
        } catch (RuntimeException e) {
            return false;
        }
    }

    /** Cuts the connection off, at most once. */
    public void abort() {
        if (aborted.compareAndSet(false, true)) {
            timeLimit.interrupt(); // First, because the abort may hang too.
            if (attempt("abort", () -> connection.abort(Runnable::run))) {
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
        boolean enlisted = deferral.isEnlisted();
        if (abortFirst || enlisted || (exposed && isMidExchange())) {
            abort();
        }
        // Also after an abort, which some drivers ignore.
        boolean rolledBack = attempt("rollback", () -> {
            if (!enlisted && !connection.isClosed()) {
                reset.rollBack(connection.getAutoCommit());
            }
        });
        if (!rolledBack) {
            abort();
        }
        attempt("close", connection::close);
        gone = true;
    }

    private boolean isMidExchange() {
        try {
            return session.isMidExchange();
        } catch (RuntimeException e) {
            return true;
        }
    }

    /** Whether it has been cut off or destroyed. Any thread may ask: the driver is not called. */
    public boolean isGone() {
        return gone;
    }

    /** Runs a step that nothing depends on. Only the failure's type is logged: its text may quote a secret. */
    public static boolean attempt(String step, Work work) {
        try {
            work.run();
            return true;
        } catch (Throwable e) {
            LOG.debug(
                    "Ignoring {} from {} on a connection being destroyed",
                    e.getClass().getName(),
                    step);
            return false;
        }
    }
}

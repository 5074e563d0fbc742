package io.fairpool.internal.session;

import static io.fairpool.internal.session.Mode.AUTO_COMMIT;
import static io.fairpool.internal.session.Mode.ISOLATION;
import static io.fairpool.internal.session.Mode.READ_ONLY;

import io.fairpool.internal.dialect.DriverSession;
import io.fairpool.internal.dialect.DriverSession.Deferring;
import io.fairpool.internal.dialect.Effects;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.dialect.OwnSql;
import io.fairpool.internal.dialect.SessionSetting;
import io.fairpool.internal.dialect.Tenancy;
import io.fairpool.internal.dialect.TransactionScope;
import io.fairpool.internal.dialect.TransactionScope.Reach;
import io.fairpool.internal.dialect.Verdict;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one session has: its JDBC settings and its transaction. A handle passes the {@linkplain Mode modes} that it
 * <i>wants</i> to each call, and {@link #moveTo} sends the difference. A change that is undone first then costs no round
 * trip. A borrower cannot tell, because:
 *
 * <ul>
 *   <li>The two differ only while no transaction is open. Inside one, setters go to the driver.
 *   <li>Only standard values are held back, and only from drivers that are known to take them.
 *   <li>What the session has is known from this loan, or from the server's reports. Once the borrower could have changed
 *       it unseen, the rest of the loan is {@code direct}: nothing is held back, and the return restores everything.
 *   <li>When in doubt, a transaction counts as open.
 * </ul>
 *
 * <p>Under {@code deferBegin}, the plain reads that open a read-only transaction run with auto-commit on.
 *
 * <p>Used by one thread at a time. Passing the connection on through its {@code Seat} publishes the fields.
 */
@SuppressWarnings("EnumOrdinal") // It indexes an array that has a place for each setting.
public final class SessionState {
    private static final Object UNREADABLE = new Object();
    private static final int MODES = SessionSetting.READ_ONLY.bit() | SessionSetting.ISOLATION.bit();
    private static final int PLAIN_READS = Mode.pack(Connection.TRANSACTION_READ_COMMITTED, true, false);

    private final Connection connection;
    private final DriverSession driver;
    private final DriverProfile profile;
    private final SessionSetup setup;
    private final Tenancy tenancy;
    private @Nullable TransactionScope scope;

    private final @Nullable Object[] originals = new Object[SessionSetting.values().length];

    // Sets of SessionSetting.bit(). Values are compared, so what a framework has undone itself needs no restoring.
    private int changed;
    private int doubted;

    // Packed modes. Where the scope sends the isolation, it is 0 in both.
    private int base;
    private int has;

    private Deferring deferring = Deferring.NEVER;
    private boolean defersBegin;
    private boolean direct = true;

    /** The driver has been called since the last transaction ended, and so may have opened another. */
    private boolean working;

    /** A statement has run with auto-commit off since the last transaction ended. */
    private boolean uncommitted;

    /** The borrower's transaction has run plain reads, and has not yet begun on the server. */
    private boolean beginPending;

    /** SQL such as {@code BEGIN} may have opened a transaction, or on MySQL set a mode for the next one. */
    private boolean typedBegin;

    /** A transaction manager decides the connection's transaction. Volatile, as it may do so from any thread. */
    private volatile boolean enlisted;

    SessionState(DriverSession driver, DriverProfile profile, SessionSetup setup, Tenancy tenancy) {
        this.connection = driver.connection;
        this.driver = driver;
        this.profile = profile;
        this.setup = setup;
        this.tenancy = tenancy;
        Arrays.fill(originals, UNREADABLE);
    }

    /** Takes the connection's present value as the one to return to, if the driver can tell it. */
    void record(SessionSetting setting) throws SQLException {
        profile.tryCall("a getter for " + setting, () -> assume(setting, driver.original(setting)));
    }

    void assume(SessionSetting setting, @Nullable Object value) {
        originals[setting.ordinal()] = value;
    }

    @Nullable
    Object original(SessionSetting setting) {
        return originals[setting.ordinal()];
    }

    /** Takes what has just been recorded as the state in which each loan starts. */
    void start() throws SQLException {
        scope = driver.scope();
        base = Mode.pack(
                original(SessionSetting.ISOLATION) instanceof Integer level ? level : 0,
                original(SessionSetting.READ_ONLY) instanceof Boolean readOnly ? readOnly : setup.readOnly,
                setup.autoCommit);
        // Behind a proxy the driver's own setters would reach other clients.
        if (setup.deferSettings || (scope != null && scope.isProxied())) {
            deferring = driver.deferring();
        }
        defersBegin = defers() && setup.deferSettings && setup.deferBegin && driver.enableDeferredBegin();
        has = base;
        loanEnded();
    }

    /** Whether a loan starts with its modes held back. */
    public boolean defers() {
        return deferring != Deferring.NEVER;
    }

    /** For a session that keeps what SQL has done to its modes. */
    void stopDeferring() {
        deferring = Deferring.NEVER;
        defersBegin = false;
    }

    /** The modes of a new connection. The isolation is 0 if only the driver can tell it. */
    public int defaults() {
        return scope == null ? base : Mode.fill(ISOLATION.with(0, scope.defaultIsolation()), base);
    }

    /** The borrower's setter. Returns the modes that it wants from now on. */
    public int set(int wanted, Mode mode, int value) throws SQLException {
        if (enlisted && mode == AUTO_COMMIT) {
            refuseIf(value != 0, "setAutoCommit(true)");
            return wanted;
        }
        if (beginPending && mode == AUTO_COMMIT) {
            beginPending = value == 0;
        } else if (!mayHoldBack() || !mode.isStandard(value)) {
            setNow(wanted, mode, value);
        }
        return mode.with(wanted, value);
    }

    private void setNow(int wanted, Mode mode, int value) throws SQLException {
        if (beginPending) {
            beforeWork(wanted);
            after(true);
        } else {
            moveTo(wanted);
        }
        boolean midTransaction = mode != AUTO_COMMIT && (uncommitted || typedBegin || driver.inTransaction(false));
        boolean commits = mode == AUTO_COMMIT && value != 0 && !AUTO_COMMIT.isOn(has);
        commitIf(commits, () -> write(mode, value));
        // If setAutoCommit(true) ends this transaction, MySQL and MariaDB run the next one in the old mode.
        typedBegin |= midTransaction && driver.hidesTransactions();
        direct |= mode != AUTO_COMMIT;
        if (mode == ISOLATION && scope != null) {
            scope.sessionHas(value);
        }
    }

    /** Whether the getter's answer is what the borrower asked for, or else the default. */
    public boolean knows(Mode mode) {
        return !direct && (mode != ISOLATION || scope == null || !mayBeInRealTransaction());
    }

    /** The driver's answer to the borrower's getter. */
    public int ask(int wanted, Mode mode) throws SQLException {
        if (enlisted && mode == AUTO_COMMIT) {
            return 0;
        }
        moveTo(wanted);
        if (mode == ISOLATION && scope != null && direct) {
            scope.widen(ISOLATION.in(wanted));
        }
        return mode.read(connection);
    }

    /** The borrower's setter of any other setting. */
    public void change(SessionSetting setting, @Nullable Object value, JdbcWork setter) throws SQLException {
        try {
            setter.run();
        } catch (SQLException | RuntimeException e) {
            doubt(setting.bit());
            throw e;
        }
        note(setting, value);
    }

    void note(SessionSetting setting, @Nullable Object value) {
        changed = Objects.equals(value, original(setting)) ? changed & ~setting.bit() : changed | setting.bit();
    }

    /** Those {@linkplain SessionSetting#bit settings} may have changed, to values that only the driver knows. */
    public void doubt(int settings) {
        doubted |= settings;
    }

    boolean isChanged(SessionSetting setting) {
        return (changed & setting.bit()) != 0;
    }

    public void setSchema(int wanted, @Nullable String asked) throws SQLException {
        String schema = tenancy.schemaFor(asked);
        boolean outside = AUTO_COMMIT.isOn(Mode.fill(wanted, base)) && !enlisted && !mayBeInTransaction();
        boolean isText = schema == null || schema.indexOf('\0') < 0;
        if (scope == null || !isText || !(scope.isProxied() || (outside && !direct))) {
            direct |= scope != null;
            beforeWork(wanted);
            change(SessionSetting.SCHEMA, schema, () -> connection.setSchema(schema));
        } else if (outside) {
            scope.setSchema(schema);
            if (direct) {
                scope.widen(ISOLATION.in(wanted));
            }
        } else {
            beforeWork(wanted);
            scope.setSchemaInTransaction(schema);
        }
    }

    public void restoreSchema(DriverSession.SchemaStep step) throws SQLException {
        changed |= scope == null ? SessionSetting.SCHEMA.bit() : 0;
        moveTo(AUTO_COMMIT.with(0, 1));
        step.applyTo(driver);
    }

    /** The borrower's commit or rollback. It is skipped only if nothing can have opened a transaction. */
    public void endTransaction(int wanted, boolean commit) throws SQLException {
        refuseIf(enlisted, commit ? "commit()" : "rollback()");
        beginPending = false;
        boolean autoCommit = AUTO_COMMIT.isOn(Mode.fill(wanted, base));
        if (autoCommit || !mayHoldBack()) {
            moveTo(wanted);
            boolean skipped = working && !autoCommit && driver.maySkipTransactionEnd();
            commitIf(commit && !autoCommit, commit ? connection::commit : connection::rollback);
            if (skipped) {
                OwnSql.execute(connection, commit ? "COMMIT" : "ROLLBACK");
            }
        }
        uncommitted = false;
        if (!autoCommit) {
            working = false;
            forgetTypedBegin();
        }
    }

    private void commitIf(boolean commits, JdbcWork call) throws SQLException {
        if (commits && scope != null) {
            scope.beforeCommit();
            call.run();
            scope.committed();
        } else {
            call.run();
        }
        after(true);
    }

    /** On other databases transactions may nest, and a commit then ends only the innermost. */
    private void forgetTypedBegin() {
        typedBegin &= !profile.dialect().isWellKnown();
    }

    /** Whether {@link #sync} has nothing to send. */
    public boolean isInSync(int wanted) {
        return beginPending || (targetOf(wanted) == has && (working || !defersBegin));
    }

    /** Precedes a call that the modes can affect, and that opens no transaction. */
    public void sync(int wanted) throws SQLException {
        if (!isInSync(wanted)) {
            moveTo(mayDeferBegin(wanted) ? AUTO_COMMIT.with(wanted, 1) : wanted);
        }
        working = true;
    }

    /** Precedes a call that may query the server. It must be followed by {@link #after}. */
    public void beforeRead(int wanted) throws SQLException {
        sync(wanted);
        enterScope(wanted, Reach.MAYBE, null);
    }

    /** The same for a call that belongs to the borrower's transaction, which begins now if it was deferred. */
    public void beforeWork(int wanted) throws SQLException {
        beforeWork(wanted, null);
    }

    /** Under auto-commit the driver refuses a savepoint, so the pool must not open a transaction for it. */
    public void beforeSavepoint(int wanted) throws SQLException {
        if (AUTO_COMMIT.isOn(Mode.fill(wanted, base)) && !enlisted) {
            sync(wanted);
        } else {
            beforeWork(wanted);
        }
    }

    private void beforeWork(int wanted, @Nullable Effects effects) throws SQLException {
        boolean begins = beginPending;
        moveTo(wanted);
        beginPending = false;
        working = true;
        enterScope(wanted, Reach.STATEMENT, effects);
        // The plain reads would have opened it, and a driver refuses or delays some calls in a transaction.
        if (begins && (effects == null || scope == null)) {
            driver.openTransaction();
        }
    }

    /** The same for SQL. */
    void beforeSql(int wanted, Effects effects, Statement statement, boolean losesTrack) throws SQLException {
        direct |= losesTrack;
        // With auto-commit on, pgjdbc would ignore a fetch size and load every row.
        if (defersBegin
                && effects.isPlainRead()
                && (beginPending || mayDeferBegin(wanted))
                && statement.getFetchSize() == 0) {
            moveTo(AUTO_COMMIT.with(wanted, 1));
            beginPending = true;
            working = true;
            enterScope(wanted, Reach.STATEMENT, effects);
        } else {
            beforeWork(wanted, effects);
        }
        uncommitted = !AUTO_COMMIT.isOn(has);
        if (effects.opensTransaction()) {
            typedBegin = true;
        } else if (effects.endsTransaction()) {
            forgetTypedBegin();
            if (scope != null && effects.commits()) {
                scope.beforeCommit();
            }
        }
    }

    private void enterScope(int wanted, Reach reach, @Nullable Effects effects) throws SQLException {
        if (scope != null) {
            boolean autoCommit = AUTO_COMMIT.isOn(has);
            // Deferred reads rely on the level that the set-up gave the session.
            boolean asSetUp = autoCommit && !AUTO_COMMIT.isOn(Mode.fill(wanted, base)) && scope.widenedSettings() == 0;
            scope.before(asSetUp ? 0 : ISOLATION.in(wanted), autoCommit, direct ? Reach.UNSEEN : reach, effects);
        }
    }

    /** Follows a call that may have queried the server. */
    public void after(boolean succeeded) throws SQLException {
        if (scope != null) {
            scope.after(succeeded);
        }
    }

    void afterSql(Effects effects, boolean succeeded, boolean losesTrack) throws SQLException {
        direct |= losesTrack;
        typedBegin |= !succeeded && effects.controlsTransaction() && driver.hidesTransactions();
        if (scope != null && succeeded && effects.commits()) {
            scope.committed();
        }
        after(succeeded);
    }

    /** Holds nothing back for the rest of the loan, because the borrower can now reach the driver unseen. */
    public void goDirect(int wanted) throws SQLException {
        if (beginPending) {
            beforeWork(wanted);
        }
        moveTo(wanted);
        direct = true;
        working = true;
        if (scope != null) {
            scope.widen(ISOLATION.in(wanted));
        }
    }

    /** The one operation that gives the driver the wanted modes. They differ only while no transaction is open. */
    void moveTo(int wanted) throws SQLException {
        int target = targetOf(wanted);
        if (target != has && !enlisted) {
            // In this order pgjdbc's readOnlyMode=always has the least to send.
            if (!AUTO_COMMIT.isOn(target)) {
                writeIfOther(AUTO_COMMIT, target);
            }
            writeIfOther(READ_ONLY, target);
            if (ISOLATION.isOn(target)) {
                writeIfOther(ISOLATION, target);
            }
            writeIfOther(AUTO_COMMIT, target);
        }
    }

    private int targetOf(int wanted) {
        int target = Mode.fill(wanted, base);
        return scope == null ? target : Mode.fill(ISOLATION.with(0, 0), target);
    }

    private void writeIfOther(Mode mode, int target) throws SQLException {
        if (mode.in(has) != mode.in(target)) {
            write(mode, mode.in(target));
        }
    }

    private void write(Mode mode, int value) throws SQLException {
        if (mode == AUTO_COMMIT) {
            connection.setAutoCommit(value != 0);
            working &= typedBegin || value == AUTO_COMMIT.in(has);
            uncommitted &= value == 0;
        } else if (mode == READ_ONLY) {
            change(SessionSetting.READ_ONLY, value != 0, () -> connection.setReadOnly(value != 0));
        } else {
            change(SessionSetting.ISOLATION, value, () -> connection.setTransactionIsolation(value));
        }
        has = mode == ISOLATION && scope != null ? has : Mode.fill(mode.with(0, value), has);
    }

    private boolean mayHoldBack() {
        return !direct && !mayBeInTransaction();
    }

    /** At READ COMMITTED each statement has its own snapshot, so a transaction adds nothing to a plain read. */
    private boolean mayDeferBegin(int wanted) {
        return defersBegin && !direct && Mode.fill(wanted, defaults()) == PLAIN_READS && !mayBeInRealTransaction();
    }

    /** Whether the borrower may be inside a transaction. Costs no round trip. */
    public boolean mayBeInTransaction() {
        return beginPending || mayBeInRealTransaction();
    }

    /** The same, leaving out calls that run no SQL, such as making a statement. */
    public boolean hasOpenWork() {
        return beginPending || (mayBeInRealTransaction() && (showsTransaction() || driver.inTransaction(false)));
    }

    private boolean mayBeInRealTransaction() {
        return working && driver.mayBeInTransaction(AUTO_COMMIT.isOn(has), isSuspected());
    }

    private boolean isSuspected() {
        return typedBegin && profile.dialect().canBeginInSql();
    }

    /** Whether a statement is known to have opened a transaction. Any thread may ask, and may get an old answer. */
    boolean showsTransaction() {
        return uncommitted || typedBegin || enlisted;
    }

    /** Starts an XA branch, during which only the manager ends the transaction. */
    public void enlist(int wanted, JdbcWork start) throws SQLException {
        if (scope == null) {
            goDirect(wanted);
        }
        moveTo(wanted);
        direct = true;
        enlisted = true;
        if (scope != null && !scope.isProxied()) {
            scope.widen(ISOLATION.in(wanted));
        }
        start.run();
        if (scope != null) {
            scope.cover(ISOLATION.in(wanted));
        }
    }

    public void delist() {
        working = false;
        uncommitted = false;
        enlisted = false;
    }

    public boolean isEnlisted() {
        return enlisted;
    }

    private static void refuseIf(boolean refused, String call) throws SQLException {
        if (refused) {
            throw new SQLException(
                    call + " is not allowed: the connection is in a JTA transaction, which only its manager can end",
                    "2D000");
        }
    }

    /**
     * Whether a return has a transaction to roll back.
     *
     * @param autoCommit the driver's mode
     */
    boolean needsRollback(boolean autoCommit) {
        return (direct || working) && (!autoCommit || driver.inTransaction(isSuspected()));
    }

    /** Rolls back if a transaction may be open, whether JDBC or SQL opened it. */
    void rollBack(boolean autoCommit) throws SQLException {
        if (!needsRollback(autoCommit)) {
            return;
        }
        if (!autoCommit && !driver.maySkipTransactionEnd()) {
            connection.rollback();
        } else {
            try {
                OwnSql.execute(connection, "ROLLBACK");
            } catch (SQLException e) {
                // Where the open transaction was a guess, some servers object that there is none.
                if (profile.classify(e) != Verdict.HARMLESS || driver.inTransaction(false)) {
                    throw e;
                }
            }
        }
        typedBegin = false;
        working = false;
        beginPending = false;
    }

    /** Ends any transaction without committing, and then turns auto-commit on. */
    void rollBackToAutoCommit(boolean sqlMaySetAutoCommit) throws SQLException {
        rollBack(connection.getAutoCommit());
        // Read again: on H2, ending a transaction that SQL began turns it on.
        if (!connection.getAutoCommit()) {
            connection.setAutoCommit(true);
        } else if (sqlMaySetAutoCommit && driver.mayHaveLostAutoCommit()) {
            // In SQL, because the driver may skip calls that seem to change nothing.
            OwnSql.execute(connection, "ROLLBACK");
            OwnSql.execute(connection, "SET autocommit=1");
        }
        has = Mode.fill(AUTO_COMMIT.with(0, 1), has);
        beginPending = false;
        working = false;
    }

    /** Whether the return may leave the modes as they are. Any difference is then sent when a loan needs it. */
    boolean modesMayRest(boolean autoCommit) {
        if (doubted != 0 || autoCommit != AUTO_COMMIT.isOn(has) || (scope != null && scope.widenedSettings() != 0)) {
            return false;
        }
        if (deferring == Deferring.ACROSS_LOANS && !direct && !setup.requestBoundaries) {
            return !isChanged(SessionSetting.NETWORK_TIMEOUT);
        }
        // On H2, rolling back a typed BEGIN turns auto-commit on.
        return changed == 0 && has == base && !typedBegin;
    }

    boolean hasChangedOthers() {
        return (changed & ~MODES) != 0;
    }

    /** Puts back every setting but the modes, which stay as they are. */
    void restoreOthers() throws SQLException {
        int modes = has;
        int changedModes = changed & MODES;
        restore(MODES);
        has = modes;
        changed |= changedModes;
    }

    /** Puts back each setting that is not skipped. The network timeout is left to the time limit around this work. */
    void restore(int skipped) throws SQLException {
        changed |= scope == null ? 0 : scope.widenedSettings();
        for (SessionSetting setting : SessionSetting.values()) {
            Object original = original(setting);
            boolean inDoubt = (doubted & setting.bit()) != 0;
            if (original == UNREADABLE && isChanged(setting)) {
                throw new SQLException("the driver cannot tell the original value of " + setting);
            }
            boolean isOwn = setting != SessionSetting.NETWORK_TIMEOUT && (skipped & setting.bit()) == 0;
            if (original != UNREADABLE && isOwn && (inDoubt || isChanged(setting))) {
                driver.restore(setting, original, isChanged(setting), inDoubt);
            }
        }
        changed &= SessionSetting.NETWORK_TIMEOUT.bit();
        doubted = 0;
        has = Mode.fill(AUTO_COMMIT.with(0, 1), base);
    }

    /** The loan has ended, and its transaction with it. */
    void loanEnded() {
        changed &= ~SessionSetting.NETWORK_TIMEOUT.bit();
        direct = !defers();
        working = false;
        uncommitted = false;
        beginPending = false;
        typedBegin = false;
    }
}

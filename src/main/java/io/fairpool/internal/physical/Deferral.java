package io.fairpool.internal.physical;

import static io.fairpool.internal.physical.Mode.AUTO_COMMIT;
import static io.fairpool.internal.physical.Mode.ISOLATION;
import static io.fairpool.internal.physical.Mode.READ_ONLY;

import io.fairpool.internal.physical.PhysicalConnection.Work;
import io.fairpool.internal.sql.Effects;
import io.fairpool.internal.sql.Flavour;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * Holds changes of settings back from the driver until a call needs them. A change that is undone first, or that the
 * next borrower repeats, then costs no round trip.
 *
 * <p>{@code wanted} is what the borrower has asked for, and {@code actual} is what the driver has. Every call that can
 * reach the server is preceded by {@link #beforeRead}, {@link #beforeWork} or {@link #beforeSql}, which send the
 * difference. A borrower cannot tell, because:
 *
 * <ul>
 *   <li>The two differ only while no transaction is open. Inside one, setters and getters go to the driver.
 *   <li>Only a value that the driver has accepted before is held back, so errors still come from the setter.
 *   <li>Once the borrower could have changed a setting unseen, the rest of the loan is {@code direct}.
 * </ul>
 *
 * <p>Under {@code deferBegin}, the plain reads that open a read-only transaction run with auto-commit on.
 *
 * <p>Used by one thread at a time. Passing the connection on through its {@code Seat} publishes the fields.
 */
public final class Deferral {
    private static final int ALL_MODES = ISOLATION.bit() | READ_ONLY.bit() | AUTO_COMMIT.bit();

    private final Connection connection;
    private final DriverSession session;
    private final Dialect dialect;
    private final SessionSetup setup;
    private final KnownValues known;
    private final Baseline baseline;
    private final Activity activity;

    // All three are packed by Mode.
    private long defaults;
    private long wanted;
    private long actual;

    /** The catalog or schema, if it still has an earlier borrower's value. */
    private @Nullable SessionSetting leftover;

    /** The modes that SQL may have changed, in this loan or an earlier one. The driver is asked or told again. */
    private int unsure;

    private boolean enabled;
    private boolean defersBegin;

    /** Nothing is held back for the rest of this loan. */
    private boolean direct = true;

    /** The driver has been called since the last transaction ended, and so may have opened another. */
    private boolean calledDriver;

    /** The borrower's transaction has run plain reads, and has not yet begun on the server. */
    private boolean beginPending;

    /** A transaction manager decides the connection's transaction. Volatile, as it may do so from any thread. */
    private volatile boolean enlisted;

    Deferral(DriverSession session, DriverProfile driver, SessionSetup setup, Baseline baseline, Activity activity) {
        this.connection = session.connection;
        this.session = session;
        this.dialect = driver.dialect();
        this.setup = setup;
        this.known = driver.knownValues();
        this.baseline = baseline;
        this.activity = activity;
    }

    /** Takes the baseline, which has just been recorded, as the state in which each loan starts. */
    void start() {
        if (baseline.original(SessionSetting.ISOLATION) instanceof Integer isolation
                && baseline.original(SessionSetting.READ_ONLY) instanceof Boolean readOnly) {
            defaults = Mode.pack(isolation, readOnly, setup.autoCommit);
            known.noteDefaults(defaults);
            enabled = setup.deferSettings && dialect.mayDefer();
            defersBegin = enabled && setup.deferBegin && dialect.flavour() != Flavour.OTHER;
        } else {
            defaults = Mode.pack(Connection.TRANSACTION_NONE, setup.readOnly, setup.autoCommit);
        }
        restored();
    }

    /** The borrower's setter. */
    public void set(Mode mode, int value) throws SQLException {
        if (enlisted && mode == AUTO_COMMIT) {
            refuseIf(value != 0, "setAutoCommit(true)");
            return;
        }
        if (mayHoldBack(mode) && known.isAccepted(mode, value)) {
            wanted = mode.with(wanted, value);
            return;
        }
        if (beginPending && mode == AUTO_COMMIT) {
            beginPending = value == 0;
            wanted = mode.with(wanted, value);
            return;
        }
        // JDBC leaves the effect of this undefined, so the pool can no longer predict the driver.
        boolean midTransaction = mode != AUTO_COMMIT && mayBeInTransaction();
        beforeWork();
        direct |= midTransaction;
        if (midTransaction && (activity.inTransaction() || session.inTransaction(false))) {
            activity.modeSetInTransaction();
        }
        try {
            write(mode, value);
        } catch (SQLException | RuntimeException e) {
            direct = true;
            throw e;
        }
        wanted = actual;
        confirm(mode);
    }

    /** The borrower's getter. */
    public int get(Mode mode) throws SQLException {
        if (enlisted && mode == AUTO_COMMIT) {
            return 0;
        }
        int expected = mode.in(wanted);
        boolean mayAnswer = (mode == AUTO_COMMIT || beginPending) ? isSure(mode) : mayHoldBack(mode);
        if (mayAnswer && known.isEchoed(mode, expected)) {
            return expected;
        }
        if (!beginPending || mode == AUTO_COMMIT) {
            beforeWork();
        }
        int value = mode.read(connection);
        if (value == expected) {
            known.noteEchoed(mode, value);
            confirm(mode);
        }
        return value;
    }

    /**
     * The borrower sets the catalog or the schema. That always reaches the driver, since a function can change either
     * unseen, but it makes it needless to undo the last borrower's value first.
     */
    public void setNamespace(SessionSetting setting, @Nullable Object name, Work setter) throws SQLException {
        // On PostgreSQL, a rollback would bring the last borrower's value back.
        boolean lasts = isMySql() || AUTO_COMMIT.isOn(wanted);
        SessionSetting skipped = leftover == setting && name != null && lasts ? leftover : null;
        if (skipped != null) {
            leftover = null;
        }
        boolean done = false;
        try {
            if (!isMySql() || leftover != null) {
                beforeWork();
            }
            baseline.change(setting, name, setter);
            done = true;
        } finally {
            if (!done && skipped != null) {
                leftover = skipped;
            }
        }
    }

    /** The schema as {@link #restoreSchema} takes it. Call it outside a transaction; it opens none. */
    public @Nullable Object saveSchema() throws SQLException {
        catchUp(AUTO_COMMIT.with(wanted, 1));
        return session.readSchema();
    }

    public void restoreSchema(@Nullable Object schema) throws SQLException {
        setNamespace(SessionSetting.SCHEMA, schema, () -> session.writeSchema(schema));
    }

    /** The borrower's commit or rollback. It is skipped if the driver has not been called since the previous one. */
    public void endTransaction(boolean commit) throws SQLException {
        refuseIf(enlisted, commit ? "commit()" : "rollback()");
        beginPending = false;
        if (!AUTO_COMMIT.isOn(wanted) && mayHoldBack(AUTO_COMMIT)) {
            calledDriver = false;
            return;
        }
        beforeWork();
        boolean skipped = !AUTO_COMMIT.isOn(actual) && session.maySkipTransactionEnd();
        if (commit) {
            connection.commit();
        } else {
            connection.rollback();
        }
        if (skipped) {
            SessionSetup.execute(connection, commit ? "COMMIT" : "ROLLBACK");
        }
        activity.transactionEnded();
        calledDriver = AUTO_COMMIT.isOn(actual);
    }

    /** Precedes a call that needs the borrower's settings, but can do without a transaction that is still deferred. */
    public void beforeRead() throws SQLException {
        if (!isReadyForReads()) {
            catchUp(mayDeferBegin() ? AUTO_COMMIT.with(wanted, 1) : wanted);
        }
        calledDriver = true;
    }

    /** Whether {@link #beforeRead} has nothing to send. */
    public boolean isReadyForReads() {
        return beginPending || (wanted == actual && leftover == null && (calledDriver || !defersBegin));
    }

    /**
     * Precedes a call that needs the borrower's settings, and needs any deferred transaction to begin on the server.
     */
    public void beforeWork() throws SQLException {
        if (wanted != actual || leftover != null) {
            catchUp(wanted);
            if (beginPending) {
                beginPending = false;
                // The plain reads would have opened it, and a driver refuses or delays some calls in a transaction.
                SessionSetup.execute(connection, isMySql() ? "START TRANSACTION" : "SELECT 1");
            }
        }
        calledDriver = true;
    }

    /** Precedes the execution of SQL. */
    void beforeSql(Effects effects, Statement statement) throws SQLException {
        if (defersBegin && effects.isPlainRead() && (beginPending || mayDeferBegin()) && !usesCursor(statement)) {
            catchUp(AUTO_COMMIT.with(wanted, 1));
            beginPending = true;
            calledDriver = true;
        } else {
            beginPending &= isMySql(); // On PostgreSQL any statement opens the transaction, and so this one will.
            beforeWork();
        }
        // A change that does not pin the session ends with its transaction, during which the driver is asked anyway.
        // Opening a transaction counts too, because H2's BEGIN changes auto-commit.
        if (effects.pin() != null && (effects.changesSettings() || effects.opensTransaction())) {
            goDirect();
            unsure = ALL_MODES;
        }
    }

    /** Precedes a check of the connection. PostgreSQL's and MySQL's drivers only ping, in whatever state. */
    public void beforeValidation() throws SQLException {
        if (dialect.flavour() == Flavour.OTHER) {
            beforeWork();
        }
    }

    /** Holds nothing back for the rest of the loan, because the borrower can now reach the driver unseen. */
    public void goDirect() throws SQLException {
        beforeWork();
        direct = true;
    }

    /** Marks the start or the end of an XA branch, during which the driver changes auto-commit by itself. */
    public void setEnlisted(boolean on) throws SQLException {
        if (on) {
            goDirect();
        }
        enlisted = on;
    }

    boolean isEnlisted() {
        return enlisted;
    }

    private static void refuseIf(boolean refused, String call) throws SQLException {
        if (refused) {
            throw new SQLException(
                    call + " is not allowed: the connection is in a JTA transaction, which only its manager can end",
                    "2D000");
        }
    }

    /** Whether the borrower may be inside a transaction. Costs no round trip. */
    public boolean mayBeInTransaction() {
        return beginPending || mayBeInRealTransaction();
    }

    private boolean mayBeInRealTransaction() {
        return calledDriver
                && session.mayBeInTransaction(
                        AUTO_COMMIT.isOn(actual), activity.sawSqlBegin() && dialect.canBeginInSql());
    }

    /** Whether a return has nothing to roll back, although auto-commit may be off. */
    boolean isKnownIdle() {
        return !direct && !calledDriver;
    }

    /**
     * Whether the return may skip restoring the settings, and leave that to the next call that needs them.
     *
     * @param autoCommit the driver's mode
     */
    boolean mayLeaveAsItIs(boolean autoCommit) {
        if (direct || setup.requestBoundaries || autoCommit != AUTO_COMMIT.isOn(actual)) {
            return false;
        }
        if (actual == defaults && !baseline.needsRestoring(0)) {
            return true;
        }
        SessionSetting namespace = changedNamespace();
        int mayStay = SessionSetting.ISOLATION.bit() | SessionSetting.READ_ONLY.bit();
        return mayRestoreLater(ISOLATION)
                && mayRestoreLater(READ_ONLY)
                && mayRestoreLater(AUTO_COMMIT)
                && !baseline.needsRestoring(namespace == null ? mayStay : mayStay | namespace.bit());
    }

    /** The loan has ended and its transaction with it, and the driver's settings stay as they are. */
    void leftAsItIs() {
        wanted = defaults;
        leftover = changedNamespace();
        calledDriver = false;
        beginPending = false;
    }

    /** The driver's settings are those of a new connection. */
    void restored() {
        actual = defaults;
        direct = !enabled;
        leftAsItIs();
    }

    /** The pool has turned auto-commit on for the return hook, which must see the borrower's other settings. */
    void beforeReturnHook() throws SQLException {
        actual = AUTO_COMMIT.with(actual, 1);
        wanted = AUTO_COMMIT.with(wanted, 1);
        beginPending = false;
        goDirect();
    }

    /** Whether the mode has its default, or restoring it has worked before and so will not fail the next borrower. */
    private boolean mayRestoreLater(Mode mode) {
        int value = mode.in(defaults);
        return mode.in(actual) == value
                || known.isAccepted(mode, value)
                || (mode != AUTO_COMMIT && known.isRestored(setting(mode)));
    }

    /** The catalog or the schema, if it is changed and putting it back can wait. Other databases tie the two together. */
    private @Nullable SessionSetting changedNamespace() {
        SessionSetting setting =
                baseline.isChanged(SessionSetting.CATALOG) ? SessionSetting.CATALOG : SessionSetting.SCHEMA;
        boolean mayWait = baseline.isChanged(setting)
                && dialect.flavour() != Flavour.OTHER
                && baseline.original(setting) != null
                && known.isRestored(setting);
        return mayWait ? setting : null;
    }

    private boolean isSure(Mode mode) {
        return !direct && (unsure & mode.bit()) == 0;
    }

    /** Whether the mode's value is known and no transaction is open, so that the driver need not be called now. */
    private boolean mayHoldBack(Mode mode) {
        return isSure(mode) && !mayBeInTransaction();
    }

    /** The driver has just been told the mode, or has reported it as expected. */
    private void confirm(Mode mode) {
        // A transaction can have a value of its own, and on PostgreSQL its rollback undoes a setter.
        if (unsure != 0 && !direct && (mode == AUTO_COMMIT || !mayBeInTransaction())) {
            unsure &= ~mode.bit();
        }
    }

    /** At READ COMMITTED each statement has its own snapshot, so a transaction adds nothing to a plain read. */
    private boolean mayDeferBegin() throws SQLException {
        if (!defersBegin
                || direct
                || wanted != Mode.pack(Connection.TRANSACTION_READ_COMMITTED, true, false)
                || mayBeInRealTransaction()) {
            return false;
        }
        if (unsure != 0) {
            catchUp(AUTO_COMMIT.with(wanted, 1));
            if (Mode.pack(connection.getTransactionIsolation(), connection.isReadOnly(), connection.getAutoCommit())
                    != actual) {
                goDirect();
                return false;
            }
            unsure = 0;
        }
        return true;
    }

    /** With auto-commit on, pgjdbc would ignore the fetch size and load every row. */
    private static boolean usesCursor(Statement statement) throws SQLException {
        return statement.getFetchSize() != 0;
    }

    /** Sends the driver whatever differs from the target. If anything does, no transaction may be open. */
    private void catchUp(long target) throws SQLException {
        boolean onlyAutoCommit = leftover == null && AUTO_COMMIT.with(actual, 0) == AUTO_COMMIT.with(target, 0);
        // With auto-commit off, the other setters may open a transaction, so it is turned on first. MySQL's setters
        // open none, and there the switch would cost a round trip.
        if (AUTO_COMMIT.isOn(target) || !(onlyAutoCommit || isMySql())) {
            writeIfOther(AUTO_COMMIT, 1);
        }
        if (leftover != null) {
            baseline.restore(leftover);
            leftover = null;
        }
        writeIfOther(READ_ONLY, READ_ONLY.in(target));
        writeIfOther(ISOLATION, ISOLATION.in(target));
        writeIfOther(AUTO_COMMIT, AUTO_COMMIT.in(target));
    }

    private void writeIfOther(Mode mode, int value) throws SQLException {
        if (mode.in(actual) != value) {
            write(mode, value);
        }
    }

    private void write(Mode mode, int value) throws SQLException {
        if (mode == AUTO_COMMIT) {
            connection.setAutoCommit(value != 0);
            activity.autoCommitSet(value != 0);
        } else {
            Object boxed = mode == READ_ONLY ? Boolean.valueOf(value != 0) : (Object) value;
            baseline.change(setting(mode), boxed, () -> mode.write(connection, value));
        }
        actual = mode.with(actual, value);
        known.noteAccepted(mode, value);
    }

    private static SessionSetting setting(Mode mode) {
        return mode == READ_ONLY ? SessionSetting.READ_ONLY : SessionSetting.ISOLATION;
    }

    private boolean isMySql() {
        return dialect.flavour() == Flavour.MYSQL;
    }
}

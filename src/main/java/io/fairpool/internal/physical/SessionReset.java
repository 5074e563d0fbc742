package io.fairpool.internal.physical;

import io.fairpool.internal.physical.PhysicalConnection.Work;
import io.fairpool.internal.sql.Flavour;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Returns a session to the state of a new one. Used by whoever owns the connection. */
final class SessionReset {
    private final Connection connection;
    private final DriverSession session;
    private final DriverProfile driver;
    private final SessionSetup setup;
    private final Baseline baseline;
    private final Activity activity;
    private final Deferral deferral;

    /** The session that was set up. Some drivers replace a lost one without a word. */
    private volatile long sessionId;

    /** What runs after the present loan. */
    private @Nullable String resetSql;

    SessionReset(
            DriverSession session,
            DriverProfile driver,
            SessionSetup setup,
            Baseline baseline,
            Activity activity,
            Deferral deferral) {
        this.connection = session.connection;
        this.session = session;
        this.driver = driver;
        this.setup = setup;
        this.baseline = baseline;
        this.activity = activity;
        this.deferral = deferral;
        sessionId = session.id();
        resetSql = setup.resetSql;
    }

    void useSql(@Nullable String sql) {
        resetSql = sql;
    }

    long sessionId() {
        return sessionId;
    }

    /** Costs no round trip. */
    boolean isNeeded(boolean autoCommit) {
        return needsRollback(autoCommit) || session.disagreesOnAutoCommit(autoCommit) || hasChanged(autoCommit);
    }

    /** Whether there is more to do than a rollback and putting the JDBC settings back. Costs no round trip. */
    boolean hasExtraSteps(boolean autoCommit) {
        return resetSql != null || hasLostSetup() || session.disagreesOnAutoCommit(autoCommit);
    }

    boolean needsRollback(boolean autoCommit) {
        return !deferral.isKnownIdle() && mayBeInTransaction(autoCommit);
    }

    /** Whether the driver has reconnected by itself, to a session that lacks the pool's set-up. */
    boolean hasLostSetup() {
        return setup.hasCustomSteps() && session.id() != sessionId;
    }

    private boolean hasChanged(boolean autoCommit) {
        return autoCommit != setup.autoCommit || baseline.needsRestoring(0) || resetSql != null || hasLostSetup();
    }

    /** The hook runs after the rollback, with auto-commit on. What it changes is put back too. */
    void run(boolean autoCommit, @Nullable Work hook) throws SQLException {
        endTransaction(autoCommit);
        boolean afterwards = connection.getAutoCommit(); // On H2, ending a transaction that SQL began turns it on.
        if (hook != null || hasChanged(afterwards)) {
            restore(afterwards, hook);
        }
        finish();
    }

    /** The session is as new. */
    void finish() {
        deferral.restored();
        activity.reset(setup.autoCommit);
    }

    private void restore(boolean autoCommit, @Nullable Work hook) throws SQLException {
        // Turning auto-commit on before the rollback would commit. Leaving it off would make each step open a
        // transaction.
        turnAutoCommitOn(autoCommit);
        if (hook != null) {
            deferral.beforeReturnHook();
            hook.run();
            boolean afterHook = connection.getAutoCommit();
            endTransaction(afterHook);
            turnAutoCommitOn(afterHook);
        }
        baseline.restore();
        if (resetSql != null) {
            SessionSetup.execute(connection, resetSql);
        }
        if (resetSql != null || hasLostSetup()) {
            setUpAgain();
        }
        if (!setup.autoCommit) {
            connection.setAutoCommit(false);
            driver.knownValues().noteAccepted(Mode.AUTO_COMMIT, 0);
        }
    }

    private void setUpAgain() throws SQLException {
        if (setup.readOnly && driver.dialect().flavour() != Flavour.OTHER) {
            // The session may be writable again, and these drivers skip a call that seems to change nothing.
            connection.setReadOnly(false);
        }
        setup.apply(connection);
        sessionId = session.id();
        baseline.doubt(SessionSetting.CLIENT_INFO); // DISCARD ALL blanks the application's name.
        baseline.restore();
    }

    private void turnAutoCommitOn(boolean autoCommit) throws SQLException {
        if (!autoCommit) {
            connection.setAutoCommit(true);
            driver.knownValues().noteAccepted(Mode.AUTO_COMMIT, 1);
        }
    }

    private void endTransaction(boolean autoCommit) throws SQLException {
        boolean disagrees = session.disagreesOnAutoCommit(autoCommit);
        if (needsRollback(autoCommit)) {
            rollBack(autoCommit);
        } else if (disagrees) {
            SessionSetup.execute(connection, "ROLLBACK"); // The flags may hide work that the SET below would commit.
        }
        if (disagrees) {
            // In SQL, because the driver may skip a setAutoCommit that seems to change nothing.
            SessionSetup.execute(connection, autoCommit ? "SET autocommit=1" : "SET autocommit=0");
        }
    }

    private boolean mayBeInTransaction(boolean autoCommit) {
        return !autoCommit
                || session.inTransaction(
                        activity.sawSqlBegin() && driver.dialect().canBeginInSql());
    }

    /** Rolls back if a transaction may be open, whether JDBC or SQL opened it. */
    void rollBack(boolean autoCommit) throws SQLException {
        if (!mayBeInTransaction(autoCommit)) {
            return;
        }
        boolean needsSql = autoCommit || session.maySkipTransactionEnd();
        activity.forgetSqlBegin();
        if (!needsSql) {
            connection.rollback();
            return;
        }
        try {
            SessionSetup.execute(connection, "ROLLBACK");
        } catch (SQLException e) {
            // Where the open transaction was a guess, some servers object that there is none.
            if (driver.classify(e) != Verdict.HARMLESS || session.inTransaction(false)) {
                throw e;
            }
        }
    }
}

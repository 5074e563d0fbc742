package io.fairpool.internal.session;

import io.fairpool.internal.dialect.Dialect;
import io.fairpool.internal.dialect.Dirt;
import io.fairpool.internal.dialect.DriverSession;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.dialect.Notice;
import io.fairpool.internal.dialect.OwnSql;
import io.fairpool.internal.dialect.SessionSetting;
import io.fairpool.internal.dialect.SqlScanner;
import io.fairpool.internal.dialect.Tenancy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The long way of a return, which gives a session the state of a new one. Used by whoever owns the connection. */
final class Cleaner {
    private final Connection connection;
    private final DriverSession driver;
    private final Dialect dialect;
    private final SessionSetup setup;
    private final SessionState state;
    private final Dirt dirt;
    private final Tenancy tenancy;

    /** The dialect applies the configured isolation and schema to each transaction. */
    private boolean perTransaction;

    /** The session that was set up. Some drivers replace a lost one without a word. */
    private volatile long sessionId;

    /** On a driver with several hosts: the session that holds what the driver does not carry across. */
    private @Nullable Object stateIsOn;

    private boolean stateIsScattered;

    Cleaner(DriverSession driver, Dialect dialect, SessionSetup setup, SessionState state, Dirt dirt, Tenancy tenancy) {
        this.connection = driver.connection;
        this.driver = driver;
        this.dialect = dialect;
        this.setup = setup;
        this.state = state;
        this.dirt = dirt;
        this.tenancy = tenancy;
        sessionId = driver.id();
    }

    long sessionId() {
        return sessionId;
    }

    /** Applies the settings to a new session. Auto-commit must be on. */
    void setUp() throws SQLException {
        perTransaction = driver.beforeSetup(setup.configured());
        setup.apply(connection, perTransaction);
        sessionId = driver.id();
    }

    /** Whether the driver has reconnected by itself, to a session that lacks the pool's set-up. */
    boolean hasLostSetup() {
        return (setup.hasCustomSteps() || state.defers()) && driver.id() != sessionId;
    }

    /** The loan has left something on the server that the driver is on now. */
    void noteServer() {
        if (driver.switchesServers()) {
            Object key = driver.key();
            stateIsScattered |= stateIsOn != null && !stateIsOn.equals(key);
            stateIsOn = key;
        }
    }

    /**
     * Returns false if the connection has to be replaced.
     *
     * @param hook runs after the rollback, with auto-commit on; what it changes is put back too
     */
    boolean run(@Nullable JdbcWork hook, @Nullable String resetSql, @Nullable Notices notices) throws SQLException {
        state.rollBackToAutoCommit(dirt.needsReset());
        if (hook != null) {
            hook.run();
            state.rollBackToAutoCommit(dirt.needsReset());
        }
        dirt.judgeFunctions(driver);
        boolean dirty = dirt.needsReset();
        if (dirty || resetSql != null || hasLostSetup() || tenancy.endsWithLoan()) {
            leaveTenant();
        }
        boolean resets = dirty && setup.cleanSession && dialect.isWellKnown();
        if (resets && dirt.effects().changesSettings()) {
            state.doubt(driver.cachedSettings());
        }
        state.restore(resets ? driver.restoredByReset() : 0);
        boolean reachable = !stateIsScattered && (stateIsOn == null || stateIsOn.equals(driver.key()));
        stateIsOn = null;
        stateIsScattered = false;

        Consumer<Notice> tell = notice -> {
            if (notices != null) {
                notices.tell(notice, dirt.firstSql(), dialect.flavour());
            }
        };
        String setupSql = resets && resetSql == null ? setup.asSql(SqlScanner.of(dialect.flavour())) : null;
        if (resets && notices != null) {
            notices.reset(dirt.resetCause());
        }
        if (resets && dirt.reliesOnLeak()) {
            tell.accept(Notice.UNDONE);
        }
        if (!reachable || (resets && !driver.reset(dirt, setupSql, tell))) {
            tell.accept(Notice.REPLACED);
            return false;
        }
        if (dirty && !resets && resetSql == null) {
            keepState(tell);
        }
        if (resetSql != null) {
            OwnSql.execute(connection, resetSql);
            driver.afterResetSql();
        }
        if (resetSql != null || (resets && setupSql == null && setup.hasCustomSteps()) || hasLostSetup()) {
            setUpAgain();
        }
        state.moveTo(0);
        return true;
    }

    /** Precedes SQL that is meant to run as the pool itself. */
    void leaveTenant() throws SQLException {
        if (tenancy.isApplied()) {
            tenancy.become(null);
        }
    }

    private void keepState(Consumer<Notice> tell) {
        if (setup.cleanSession) {
            tell.accept(Notice.STATE_STAYS);
        } else if (driver.losesTrackOfModes(dirt.effects(), dirt)) {
            state.stopDeferring();
        }
    }

    private void setUpAgain() throws SQLException {
        if (setup.readOnly && dialect.isWellKnown()) {
            // The session may be writable again, and these drivers skip a call that seems to change nothing.
            connection.setReadOnly(false);
        }
        if (driver.id() != sessionId && !driver.switchesServers()) {
            setUp();
        } else {
            setup.apply(connection, perTransaction);
            sessionId = driver.id();
        }
        state.doubt(SessionSetting.CLIENT_INFO.bit()); // DISCARD ALL blanks the application's name.
        state.restore(0);
    }
}

package io.fairpool.internal.session;

import io.fairpool.api.ConnectionHook;
import io.fairpool.api.Credentials;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.settings.Setting;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.Connection;
import java.sql.SQLException;

/** Opens the connections of one pool, and sets them up. Any thread may use it. */
public final class ConnectionFactory {
    private final ConnectionSource source;
    private final SessionSetup setup;
    private final DriverProfile driver;
    private final boolean needsPosition;

    public ConnectionFactory(Settings settings) {
        this(settings, Clock.SYSTEM);
    }

    public ConnectionFactory(Settings settings, Clock clock) {
        Setting<?> vendor = SettingsTable.vendorSource(settings);
        source = vendor != null ? new VendorSource(settings, settings.get(vendor)) : new DriverSource(settings);
        needsPosition = SettingsTable.hasReplicas(settings);
        setup = new SessionSetup(settings);
        driver = new DriverProfile(settings, source.dialect(), clock);
    }

    /** Whether a thread that is inside this driver may be interrupted. Ask each time: a connect can change the answer. */
    public boolean mayInterrupt() {
        return driver.dialect().mayInterrupt();
    }

    /** Connects, and sets the connection up as the settings ask. Nothing stays open if that fails. */
    public Session open(Credentials credentials, long loginBoundNanos, long setupBoundNanos) throws SQLException {
        return open(credentials, loginBoundNanos, setupBoundNanos, connection -> {});
    }

    /** The same, with a step between the login and the set-up. */
    public Session open(Credentials credentials, long loginBoundNanos, long setupBoundNanos, ConnectionHook afterLogin)
            throws SQLException {
        Connection connection = connect(credentials, loginBoundNanos);
        Session physical = null;
        try {
            driver.identify(connection);
            physical = new Session(connection, setup, driver);
            afterLogin.apply(connection);
            physical.initialize(setupBoundNanos, source.leavesNetworkTimeout());
            if (needsPosition) {
                physical.position(setupBoundNanos);
            }
            return physical;
        } catch (Throwable e) {
            if (physical != null) {
                physical.destroy(false);
            } else {
                JdbcWork.attempt("close", connection::close);
            }
            driver.forgetMissingMethods();
            throw e;
        }
    }

    /** A connection as the driver makes it. The limit on its login may still be its network timeout. */
    public Connection connect(Credentials credentials, long loginBoundNanos) throws SQLException {
        return source.connect(credentials, loginBoundNanos);
    }
}

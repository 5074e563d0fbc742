package io.fairpool.internal.route;

import io.fairpool.api.Credentials;
import io.fairpool.internal.keeper.Opener;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.SQLException;
import java.util.function.Supplier;

/** Opens the connections of a pool that is in no fleet. */
public final class PlainOpener implements Opener {
    private final ConnectionFactory factory;
    private final Supplier<Settings> settings;

    public PlainOpener(ConnectionFactory factory, Supplier<Settings> settings) {
        this.factory = factory;
        this.settings = settings;
    }

    @Override
    public Session open(Credentials credentials, long loginBound) throws SQLException {
        return factory.open(credentials, loginBound, settings.get().nanosOrForever(SettingsTable.OPEN_TIMEOUT));
    }

    @Override
    public boolean mayInterrupt() {
        return factory.mayInterrupt();
    }
}

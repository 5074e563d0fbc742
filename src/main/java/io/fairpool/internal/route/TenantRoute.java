package io.fairpool.internal.route;

import io.fairpool.api.Tenant;
import io.fairpool.internal.handle.Handles;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.handle.ReadRouting;
import io.fairpool.internal.handle.Request;
import io.fairpool.internal.handle.Route;
import io.fairpool.internal.pool.Pool;
import io.fairpool.internal.pool.Turns;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One tenant's way to its connections. It lives as long as the handle that it makes, and so may outlive a login's pool. */
public final class TenantRoute implements Route {
    private final Router router;
    private final Logins logins;
    private final Tenant tenant;

    /** Null if the tenant uses the pool's own login. */
    private final @Nullable LoginKey key;

    private record Arrival(Pool pool, Turns.Turn turn) {}

    TenantRoute(Router router, Logins logins, Tenant tenant) throws SQLException {
        this.router = router;
        this.logins = logins;
        this.tenant = tenant;
        key = keyOf(tenant, logins.settings());
    }

    /** Whether the tenant needs connections of its own. Throws if a pool with these settings cannot serve it. */
    public static boolean hasOwnLogin(Tenant tenant, Settings settings) throws SQLException {
        return keyOf(tenant, settings) != null;
    }

    /** A JTA transaction shares one connection between its borrowers, and recovery knows only the pool's own login. */
    public static void refuseIfXa(Settings settings) throws SQLException {
        refuseIf(SettingsTable.isXa(settings), settings, "has an XA data source, and so cannot serve tenants");
    }

    private static @Nullable LoginKey keyOf(Tenant tenant, Settings settings) throws SQLException {
        refuseIfXa(settings);
        LoginKey key = LoginKey.of(tenant, settings);
        if (key != null) {
            String cannot = ", and so cannot serve a tenant with its own url or credentials";
            refuseIf(settings.isSet(SettingsTable.FLEET_NAME), settings, "has a fleetName" + cannot);
            refuseIf(SettingsTable.movesItsLimit(settings), settings, "moves its limit by sizing" + cannot);
            // Such a login writes to the replicated database unseen, so a thread's next read could miss its own write.
            boolean allowsStale =
                    SettingsTable.hasReplicas(settings) && settings.nanos(SettingsTable.REPLICA_STALENESS) > 0;
            refuseIf(
                    key.url == null && allowsStale,
                    settings,
                    "has a replicaStaleness, and so cannot serve its own database to another user");
            refuseIf(
                    key.url != null && SettingsTable.vendorSource(settings) != null,
                    settings,
                    "connects through a vendor's data source, and so cannot serve a tenant with its own url");
        }
        return key;
    }

    private static void refuseIf(boolean refused, Settings settings, String why) throws SQLException {
        if (refused) {
            throw new SQLFeatureNotSupportedException(settings.get(SettingsTable.NAME) + " " + why, "0A000");
        }
    }

    /** A null timeout stands for the pool's own. */
    public Connection borrow(@Nullable Long timeoutNanos) throws SQLException {
        Handles handles = handles();
        return handles.bindLate() ? handles.withoutLoan(timeoutNanos) : handles.on(lend(timeoutNanos));
    }

    /** See {@link Pool#borrowAsync}. */
    public CompletableFuture<Connection> borrowAsync(@Nullable Executor executor) throws SQLException {
        Handles handles = handles();
        Arrival arrival = arrive();
        return arrival.pool.borrowAsync(tenant, arrival.turn, handles, executor);
    }

    private Handles handles() throws SQLException {
        return (key == null ? router.handles : login(key).handles).through(this);
    }

    @Override
    public Loan lend(Request request) throws SQLException {
        return lend(request.timeoutNanos());
    }

    private Loan lend(@Nullable Long timeoutNanos) throws SQLException {
        Arrival arrival = arrive();
        return arrival.pool.lend(tenant, arrival.turn, timeoutNanos);
    }

    private Arrival arrive() throws SQLException {
        while (true) {
            Logins.Login login = key == null ? null : login(key);
            Pool pool = login == null ? router.primary : login.pool;
            Turns.Turn turn = pool.turns.begin(tenant);
            if (turn != null) {
                return new Arrival(pool, turn);
            }
            if (login != null) {
                logins.forget(login);
            }
        }
    }

    private Logins.Login login(LoginKey own) throws SQLException {
        try {
            return logins.find(own, tenant.name());
        } catch (IllegalArgumentException badUrl) {
            throw new SQLException("A tenant's " + badUrl.getMessage(), "08001");
        } catch (SQLException e) {
            if (router.isClosed()) {
                router.awaitStart(); // Throws the failure that has just ended the start, if that is the cause.
            }
            throw e;
        }
    }

    @Override
    public Tenant tenant() {
        return tenant;
    }

    /** The replicas are those of the pool's own login. */
    @Override
    public @Nullable ReadRouting reads() {
        return key == null ? router.reads() : null;
    }

    @Override
    public boolean isClosed() {
        return router.isClosed();
    }
}

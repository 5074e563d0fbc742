package io.fairpool.internal.route;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.CloseReason;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.api.Tenant;
import io.fairpool.internal.handle.Handles;
import io.fairpool.internal.handle.Loan;
import io.fairpool.internal.handle.ReadRouting;
import io.fairpool.internal.handle.Request;
import io.fairpool.internal.handle.Route;
import io.fairpool.internal.keeper.Keeper;
import io.fairpool.internal.keeper.Steering;
import io.fairpool.internal.pool.Lifecycle;
import io.fairpool.internal.pool.Pool;
import io.fairpool.internal.pool.Snapshot;
import io.fairpool.internal.pool.Surroundings;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.session.Notices;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of a data source, as its callers see it: it makes their handles, and chooses the pool for each loan. */
public final class Router implements Route {
    public final Handles handles;
    public final Pool primary;
    private final @Nullable Replicas replicas;
    private final Logins logins;

    /** Starts nothing; the parameters are those of a {@link Pool}. */
    public Router(
            Settings settings,
            Lifecycle lifecycle,
            Workers workers,
            Listeners listeners,
            Function<Steering, Keeper.Supply> supply,
            Consumer<SQLException> onStartFailure) {
        Log log = new Log(workers);
        Notices notices = new Notices(workers.poolName(), listeners, log);
        handles = new Handles(settings, this, notices);
        var around = new Surroundings(lifecycle, workers, listeners, log, notices, handles::open, this::complete);
        primary = new Pool(settings, around, supply, onStartFailure);
        replicas = SettingsTable.hasReplicas(settings) ? new Replicas(settings, around) : null;
        logins = new Logins(settings, primary, handles, around);
    }

    /** For a run that a tenant's own login begins, and that therefore does not depend on the pool's. */
    public void expectLogins() {
        logins.host();
    }

    public TenantRoute of(Tenant tenant) throws SQLException {
        return new TenantRoute(this, logins, tenant);
    }

    /** See {@link Pool#launch}. */
    public void launch(boolean onCaller) {
        primary.launch(onCaller);
    }

    public void awaitStart() throws SQLException {
        primary.awaitStart();
        if (replicas != null && primary.snapshot().total() > 0) {
            replicas.pools.launch();
        }
    }

    public Connection borrow() throws SQLException {
        return handles.bindLate() ? handles.withoutLoan(null) : primary.borrow(handles);
    }

    /** Borrows with a timeout of the caller's own, and no retries. */
    public Connection borrow(long timeout) throws SQLException {
        return handles.bindLate() ? handles.withoutLoan(timeout) : primary.borrow(handles, timeout);
    }

    /** See {@link Pool#borrowAsync}. */
    public CompletableFuture<Connection> borrowAsync(@Nullable Executor executor) throws SQLException {
        return primary.borrowAsync(handles, executor);
    }

    @Override
    public Loan lend(Request request) throws SQLException {
        return primary.lend(request.timeoutNanos());
    }

    @Override
    public boolean isClosed() {
        return primary.isClosed();
    }

    @Override
    public @Nullable ReadRouting reads() {
        return replicas;
    }

    public static List<PoolSnapshot.Replica> replicasBeforeStart(Settings settings) {
        return ReplicaPools.beforeStart(settings);
    }

    private Snapshot complete(Snapshot ofOnePool) {
        return replicas == null ? ofOnePool : replicas.pools.addTo(ofOnePool);
    }

    public PoolSnapshot snapshot() {
        return logins.whole();
    }

    public Optional<AcquireTimeoutException> diagnose() {
        return primary.diagnose();
    }

    public void reconfigure(Settings settings) {
        primary.reconfigure(settings);
        if (replicas != null) {
            replicas.pools.reconfigure(settings);
        }
        logins.reconfigure(settings);
    }

    /** Replaces every connection; while the data source is suspended, with none. */
    public void retireAll(CloseReason reason) {
        pools().forEach(pool -> pool.retireAll(reason));
    }

    /** Has each pool look at the {@link Lifecycle} and its policies again. */
    public void wake() {
        pools().forEach(Pool::wake);
    }

    /** Ends the loan with that public id; false if there is none. */
    public boolean revoke(long id) {
        return pools().stream().anyMatch(pool -> pool.revoke(id));
    }

    public void spareNewLoans(boolean spare) {
        logins.spareNewLoans(spare); // First, so that no new login's pool is missed.
        pools().forEach(pool -> pool.spareNewLoans(spare));
    }

    /** Waits until no connection is open or being opened. */
    public boolean awaitEmpty(long nanos) throws InterruptedException {
        long start = System.nanoTime();
        for (Pool pool : pools()) {
            if (!pool.awaitEmpty(nanos - (System.nanoTime() - start))) {
                return false;
            }
        }
        return true;
    }

    /** Call it once the {@link Lifecycle} is closed. */
    public void close() {
        List<Pool> others = new ArrayList<>(logins.close());
        if (replicas != null) {
            others.addAll(replicas.pools.running());
        }
        primary.closeWith(others);
    }

    private List<Pool> pools() {
        return Stream.of(List.of(primary), logins.pools(), replicas == null ? List.<Pool>of() : replicas.pools.all())
                .flatMap(List::stream)
                .toList();
    }
}

package io.fairpool;

import io.fairpool.internal.fleet.Fleet;
import io.fairpool.internal.keeper.Backoff;
import io.fairpool.internal.keeper.Keeper;
import io.fairpool.internal.keeper.LimitPolicy;
import io.fairpool.internal.keeper.Steering;
import io.fairpool.internal.metrics.Telemetry;
import io.fairpool.internal.pool.Lifecycle;
import io.fairpool.internal.route.PlainOpener;
import io.fairpool.internal.route.Router;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import io.fairpool.internal.sizing.SizingPolicies;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The parts of one run of a data source, put together as its settings ask. */
final class PoolAssembly {
    final Router router;
    private final Telemetry telemetry;
    private @Nullable Fleet fleet;

    /**
     * Starts no thread. If it throws, it leaves nothing registered.
     *
     * @param onStartFailure called if the first connect fails, once only the metrics of this run are left registered
     */
    PoolAssembly(
            PooledDataSource owner,
            Lifecycle lifecycle,
            Workers workers,
            Listeners listeners,
            Backoff backoff,
            Consumer<SQLException> onStartFailure) {
        Consumer<SQLException> detachAndTell = failure -> {
            try {
                detachAfterFailedStart();
            } finally {
                onStartFailure.accept(failure);
            }
        };
        router = new Router(
                owner.settings(),
                lifecycle,
                workers,
                listeners,
                steering -> supply(owner::settings, workers, steering, backoff),
                detachAndTell);
        telemetry = Telemetry.attach(owner::settings, owner::configure, owner);
    }

    private Keeper.Supply supply(Supplier<Settings> settings, Workers workers, Steering steering, Backoff backoff) {
        ConnectionFactory factory = new ConnectionFactory(settings.get(), workers.clock());
        Consumer<String> log = sentence -> steering.log().info("{} {}", workers.poolName(), sentence);
        Optional<LimitPolicy> sizing = SizingPolicies.of(settings, log);
        if (settings.get().isSet(SettingsTable.FLEET_NAME)) {
            fleet = new Fleet(settings, workers.clock(), workers, factory, sizing, steering);
            return new Keeper.Supply(fleet, List.of(fleet), backoff);
        }
        return new Keeper.Supply(
                new PlainOpener(factory, settings), sizing.stream().toList(), backoff);
    }

    /** Starts the pool; see {@link Router#launch}. */
    void launch(boolean onCaller) {
        try {
            router.launch(onCaller);
        } catch (RuntimeException | Error e) {
            detach();
            throw e;
        }
    }

    void close() {
        try {
            router.close();
        } finally {
            detach();
        }
    }

    private void detachAfterFailedStart() {
        telemetry.startFailed();
        detach();
    }

    private void detach() {
        if (fleet != null) {
            fleet.close();
            router.wake();
        }
        telemetry.close();
    }
}

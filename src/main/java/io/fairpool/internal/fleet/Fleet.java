package io.fairpool.internal.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fairpool.api.Credentials;
import io.fairpool.api.FleetSnapshot;
import io.fairpool.api.LimitChange;
import io.fairpool.internal.fleet.Coordinator.Reservation;
import io.fairpool.internal.keeper.Demand;
import io.fairpool.internal.keeper.LimitPolicy;
import io.fairpool.internal.keeper.Opener;
import io.fairpool.internal.keeper.Steering;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes a pool one of a fleet that shares a budget of connections. As the pool's policy it passes the pool's demand on
 * and limits it to the slots that it owns. As its opener it puts each new connection in one of them.
 */
public final class Fleet implements LimitPolicy, Opener {
    private static final long SAMPLE_BUSY = MILLISECONDS.toNanos(100);
    private static final long SAMPLE_IDLE = SECONDS.toNanos(1);

    private final Supplier<Settings> settings;
    private final ConnectionFactory factory;
    private final LimitPolicy sizing;
    private final LockLayout layout;
    private final Coordinator coordinator;

    // Confined to the scheduler's thread.
    private final Appetite appetite = new Appetite();
    private long completedLoans;

    /**
     * Starts no thread: the pool joins its fleet when it first needs a connection.
     *
     * @param sizing the pool's sizing policy. The fleet asks for no more slots than that policy would fill
     * @throws IllegalArgumentException if the settings would break the cap
     */
    public Fleet(
            Supplier<Settings> settings,
            Clock clock,
            Workers workers,
            ConnectionFactory factory,
            Optional<LimitPolicy> sizing,
            Steering pool) {
        Refusals.requireSafeSettings(settings.get());
        this.settings = settings;
        this.factory = factory;
        this.sizing = sizing.orElse(demand -> new Allowance(demand.maxSize(), LimitChange.Reason.FLEET, Clock.FOREVER));
        layout = LockLayout.of(settings.get().get(SettingsTable.FLEET_NAME));
        coordinator = new Coordinator(settings, clock, workers, factory, layout, pool);
    }

    @Override
    public Allowance allow(Demand demand) {
        int need = demand.active() + demand.waiting();
        boolean calledSinceLastSample = demand.completedLoans() != completedLoans || demand.refused() > 0;
        completedLoans = demand.completedLoans();
        appetite.sample(demand.now(), calledSinceLastSample ? Math.max(1, need) : need);
        boolean busy = appetite.value() > 0;

        Allowance sized = sizing.allow(demand);
        long askAgainIn = Math.min(busy ? SAMPLE_BUSY : SAMPLE_IDLE, sized.askAgainIn());
        int want = Math.max(demand.minSize(), appetite.value() + headroom());
        if (demand.connectsFail()) {
            // A failing pool connects one at a time, so one spare slot is enough.
            want = Math.min(want, demand.total() + 1);
        }
        int owned = coordinator.wish(Math.min(want, sized.keep()), busy);
        return sized.limit() < owned
                ? new Allowance(sized.limit(), Math.min(sized.keep(), owned), sized.reason(), askAgainIn)
                : new Allowance(owned, LimitChange.Reason.FLEET, askAgainIn);
    }

    @Override
    public OptionalInt advisedSize() {
        return sizing.advisedSize();
    }

    /** Slots to hold beyond demand. With {@code maxWaiters=0} demand never shows as a queue, so one must be spare. */
    private int headroom() {
        Settings current = settings.get();
        return Math.max(current.get(SettingsTable.MIN_IDLE), current.get(SettingsTable.MAX_WAITERS) == 0 ? 1 : 0);
    }

    @Override
    public @Nullable Session open(Credentials credentials, long loginBoundNanos) throws SQLException {
        Reservation reservation = coordinator.reserve(credentials, loginBoundNanos);
        if (reservation == null) {
            return null;
        }
        boolean filled = false;
        try {
            long setupBound = settings.get().nanosOrForever(SettingsTable.OPEN_TIMEOUT);
            Session connection =
                    factory.open(credentials, loginBoundNanos, setupBound, loggedIn -> lock(loggedIn, reservation));
            coordinator.filled(reservation, connection);
            filled = true;
            return connection;
        } catch (SlotLock.TicketMissing e) {
            coordinator.follow(reservation);
            throw e;
        } finally {
            if (!filled) {
                coordinator.unfilled(reservation);
            }
        }
    }

    /**
     * Takes the slot's lock. This precedes the set-up, whose SQL can keep the server's process alive long after the
     * pool has abandoned the connect.
     */
    private void lock(Connection connection, Reservation reservation) throws SQLException {
        int controlPid = reservation.control().pid();
        coordinator.locked(reservation, SlotLock.take(connection, layout, reservation.claim().slot, controlPid));
    }

    @Override
    public void setInService(boolean inService) {
        coordinator.setInService(inService);
    }

    @Override
    public boolean needsConnect() {
        return coordinator.needsToRejoin();
    }

    @Override
    public boolean holdsAnything() {
        return coordinator.holdsAnything();
    }

    @Override
    public Optional<FleetSnapshot> fleet() {
        return Optional.ofNullable(coordinator.roster());
    }

    /** Call it once the pool has ended. It returns within 100 ms. */
    public void close() {
        coordinator.close();
    }
}

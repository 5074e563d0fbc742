package io.fairpool.internal.metrics;

import static java.util.Objects.requireNonNull;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.CloseReason;
import io.fairpool.api.FleetSnapshot;
import io.fairpool.api.LimitChange;
import io.fairpool.api.PinCause;
import io.fairpool.api.PoolControl;
import io.fairpool.api.PoolListener;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.api.PoolSnapshot.Replica;
import io.fairpool.api.ReadRoute;
import java.sql.SQLException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/** The one table of a pool's metrics, for every library, and what feeds them. docs/monitoring.md lists them. */
public final class PoolRecorder implements PoolListener {
    private final PoolControl pool;
    private final Sampler sampler = new Sampler(System::nanoTime);
    private final LongConsumer acquire;
    private final LongConsumer lease;
    private final LongConsumer connect;
    private final Runnable timeouts;
    private final Runnable retries;
    private final Runnable leaks;
    private final Runnable connectFailures;
    private final Consumer<AcquireTimeoutException.Reason> timeoutReasons;
    private final Consumer<CloseReason> closes;
    private final Consumer<LimitChange.Reason> limitChanges;
    private final Consumer<PinCause> pins;
    private final Consumer<PinCause> resets;
    private final Consumer<ReadRoute> reads;
    private final LongConsumer concurrentLoans;
    private final LongConsumer concurrentRequests;
    private final boolean samples;

    /** Creates the meters. The caller adds the recorder to the pool's listeners. */
    public PoolRecorder(PoolControl pool, MeterFactory meters) {
        this.pool = pool;
        acquire = meters.timer("acquire", "Wait for a connection, timeouts included");
        lease = meters.timer("lease", "Time from borrow to return");
        connect = meters.timer("connect", "Time to open a physical connection");
        timeouts = meters.counter("timeouts", "Callers that got no connection");
        retries = meters.counter("retries", "Further waits under acquireRetries");
        leaks = meters.counter("leaks", "Loans that outlasted leakThreshold");
        connectFailures = meters.counter("connect.failures", "Connects that failed");
        // Not a tag on "timeouts", because a new tag would split the series that dashboards already read.
        timeoutReasons =
                perReason(meters, "timeout.reasons", "Timeouts by cause", AcquireTimeoutException.Reason.class);
        closes = perReason(meters, "closes", "Physical connections closed", CloseReason.class);
        limitChanges = perReason(meters, "limit.changes", "Moves of the limit", LimitChange.Reason.class);
        pins = perReason(meters, "pins", "Handles that had to keep their session", PinCause.class);
        resets = perReason(meters, "resets", "Sessions that a loan left dirty", PinCause.class);
        concurrentLoans = meters.histogram("concurrent.loans", "Loans, as sampled callers saw them");
        concurrentRequests =
                meters.histogram("concurrent.requests", "Callers in getConnection, as sampled callers saw them");
        samples = !concurrentLoans.equals(MeterFactory.NOWHERE);
        meters.gauge("total", "Connections idle or on loan", reading(PoolSnapshot::total));
        meters.gauge("idle", "Connections not on loan", reading(PoolSnapshot::idle));
        meters.gauge("active", "Connections on loan", reading(PoolSnapshot::active));
        meters.gauge("waiting", "Callers waiting for a connection", reading(PoolSnapshot::waiting));
        meters.gauge("handles", "Connections that borrowers have open", reading(PoolSnapshot::handles));
        meters.gauge("min", "The minSize in force", reading(PoolSnapshot::minSize));
        meters.gauge("max", "The maxSize in force", reading(PoolSnapshot::maxSize));
        meters.gauge("limit", "The most connections allowed now", reading(PoolSnapshot::limit));
        meters.gauge(
                "advised.size",
                "The size that sizing=advise would choose, or 0",
                () -> pool.snapshot().advisedSize().orElse(0));
        meters.gauge(
                "fleet.budget",
                "The fleetBudget in force, or 0",
                () -> pool.snapshot().fleet().map(FleetSnapshot::budget).orElse(0));
        meters.gauge(
                "fleet.lowest",
                "1 if this pool's fleetBudget overrides a larger one, else 0",
                () -> overridesOthers(pool.snapshot()) ? 1 : 0);
        meters.timeGauge(
                "oldest.loan", "Age of the oldest loan that is not long-lived", () -> oldestLoan(pool.snapshot()));
        int replicas = pool.snapshot().replicas().size();
        reads = replicas == 0
                ? route -> {}
                : perReason(meters, "reads", "Read-only transactions by where they went", ReadRoute.class);
        IntStream.range(0, replicas).forEach(index -> addReplica(meters, index));
    }

    private void addReplica(MeterFactory meters, int index) {
        String prefix = "replica." + (index + 1) + ".";
        // Before the start, the list may still shrink.
        Supplier<Optional<Replica>> replica =
                () -> pool.snapshot().replicas().stream().skip(index).findFirst();
        meters.timeGauge(
                prefix + "lag",
                "The replica's lag",
                () -> replica.get().map(Replica::lag).orElse(Duration.ZERO));
        meters.gauge(
                prefix + "up",
                "1 if the replica gets reads, else 0",
                () -> replica.get().filter(found -> found.problem().isEmpty()).isPresent() ? 1 : 0);
        meters.gauge(
                prefix + "active",
                "The replica's connections on loan",
                () -> replica.get().map(Replica::active).orElse(0));
        meters.gauge(
                prefix + "waiting",
                "Callers waiting for one of them",
                () -> replica.get().map(Replica::waiting).orElse(0));
    }

    private IntSupplier reading(ToIntFunction<PoolSnapshot> value) {
        return () -> value.applyAsInt(pool.snapshot());
    }

    private static boolean overridesOthers(PoolSnapshot snapshot) {
        return snapshot.fleet()
                .flatMap(FleetSnapshot::budgetSetBy)
                .filter(FleetSnapshot.Member::self)
                .isPresent();
    }

    private static Duration oldestLoan(PoolSnapshot snapshot) {
        return snapshot.loans().stream()
                .filter(loan -> !loan.longLived())
                .findFirst()
                .map(PoolSnapshot.Loan::age)
                .orElse(Duration.ZERO);
    }

    private static <R extends Enum<R>> Consumer<R> perReason(
            MeterFactory meters, String name, String description, Class<R> reasons) {
        var counters = new EnumMap<R, Runnable>(reasons);
        for (R reason : reasons.getEnumConstants()) {
            counters.put(reason, meters.counter(name, description, reason.name().toLowerCase(Locale.ROOT)));
        }
        return reason -> requireNonNull(counters.get(reason)).run();
    }

    @Override
    public void onAcquire(long waitNanos) {
        acquire.accept(waitNanos);
        // A snapshot visits every connection, which is too slow for every borrow.
        if (samples && sampler.picks()) {
            PoolSnapshot now = pool.snapshot();
            concurrentLoans.accept(now.active());
            // The caller is still inside getConnection, though no longer waiting.
            concurrentRequests.accept(now.waiting() + 1L);
        }
    }

    @Override
    public void onTimeout(AcquireTimeoutException timeout) {
        timeouts.run();
        timeoutReasons.accept(timeout.reason());
        // Without the timeouts, the longest waits of all would be missing from the percentiles.
        onAcquire(timeout.waited().toNanos());
    }

    @Override
    public void onRelease(long leaseNanos) {
        lease.accept(leaseNanos);
    }

    @Override
    public void onRetry() {
        retries.run();
    }

    @Override
    public void onLeak(long ageNanos) {
        leaks.run();
    }

    @Override
    public void onConnect(long connectNanos) {
        connect.accept(connectNanos);
    }

    @Override
    public void onConnectFailure(SQLException failure) {
        connectFailures.run();
    }

    @Override
    public void onConnectionClose(CloseReason reason) {
        closes.accept(reason);
    }

    @Override
    public void onPin(PinCause cause) {
        pins.accept(cause);
    }

    @Override
    public void onReset(PinCause cause) {
        resets.accept(cause);
    }

    @Override
    public void onRead(ReadRoute route) {
        reads.accept(route);
    }

    @Override
    public void onLimitChange(LimitChange change) {
        limitChanges.accept(change.reason());
    }
}

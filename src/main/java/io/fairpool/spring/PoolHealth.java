package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.PoolSnapshot;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.beans.DirectFieldAccessor;

/**
 * Answers Boot's {@code db} health check for a pool that has nothing to lend. Boot's own check would queue for
 * {@code acquireTimeout}, and then report the same text whatever the cause.
 */
final class PoolHealth {
    static final String BOOTS_BEAN = "dbHealthContributor";

    /** The field of Boot's {@code DataSourceHealthIndicator}, which has no getter. */
    static final String DATA_SOURCE_FIELD = "dataSource";

    private static final Duration STUCK_WITHOUT_TIMEOUT = Duration.ofSeconds(30);
    private static final long RETRY_MILLIS = 250;

    /** @param status the code of one of Actuator's statuses */
    record Report(String status, Map<String, Object> details) {}

    private final PooledDataSource pool;

    private PoolHealth(PooledDataSource pool) {
        this.pool = pool;
    }

    /** Empty unless the indicator is Boot's, and checks a Fairpool pool. */
    static Optional<PoolHealth> behind(Object indicator) {
        var fields = new DirectFieldAccessor(indicator);
        return fields.isReadableProperty(DATA_SOURCE_FIELD)
                        && fields.getPropertyValue(DATA_SOURCE_FIELD) instanceof DataSource dataSource
                ? Pools.behind(dataSource).map(PoolHealth::new)
                : Optional.empty();
    }

    /**
     * Runs Boot's check if the pool can lend at once, and otherwise reports why it cannot.
     *
     * @param <H> the class {@code Health} of Boot 3 or of Boot 4
     */
    <H> H check(
            Supplier<H> bootsCheck,
            Predicate<H> isUp,
            Function<Report, H> toHealth,
            BiFunction<H, Map<String, Object>, H> addDetails) {
        H health = check(bootsCheck, isUp, toHealth);
        Map<String, Object> replicas = replicas(pool.snapshot());
        return replicas.isEmpty() ? health : addDetails.apply(health, replicas);
    }

    /** A replica's trouble changes no status, since the primary takes its reads. */
    static Map<String, Object> replicas(PoolSnapshot state) {
        if (state.replicas().isEmpty()) {
            return Map.of();
        }
        Map<String, Object> reads = new LinkedHashMap<>();
        state.reads().forEach((route, count) -> reads.put(route.name().toLowerCase(Locale.ROOT), count));
        return Map.of(
                "replicas", state.replicas().stream().map(PoolHealth::describe).toList(), "reads", reads);
    }

    private static Map<String, Object> describe(PoolSnapshot.Replica replica) {
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("name", replica.name());
        view.put("url", replica.url());
        view.put("lagMillis", replica.lag().toMillis());
        replica.problem().ifPresent(problem -> view.put("problem", problem));
        view.put("total", replica.total());
        view.put("active", replica.active());
        view.put("waiting", replica.waiting());
        view.put("reads", replica.reads());
        return view;
    }

    private <H> H check(Supplier<H> bootsCheck, Predicate<H> isUp, Function<Report, H> toHealth) {
        Optional<AcquireTimeoutException> obstacle = pool.diagnose();
        if (obstacle.isPresent() && needsRetry(obstacle.get())) {
            retry();
            obstacle = pool.diagnose();
        }
        if (obstacle.isPresent()) {
            return toHealth.apply(report(status(obstacle.get()), obstacle.get()));
        }
        H health = bootsCheck.get();
        return isUp.test(health)
                ? health
                : pool.diagnose()
                        .map(cause -> toHealth.apply(report("DOWN", cause)))
                        .orElse(health);
    }

    /**
     * A pool whose start failed connects again only for a borrower. An instance that is reported down gets no requests,
     * so without a retry from here it would stay down.
     */
    private static boolean needsRetry(AcquireTimeoutException obstacle) {
        PoolSnapshot state = obstacle.snapshot();
        return state.connectFailure().isPresent()
                && !state.suspended()
                && state.total() + state.connecting() + state.waiting() == 0;
    }

    private void retry() {
        pool.getConnectionAsync()
                .thenAccept(PoolHealth::giveBack)
                .exceptionally(failure -> null)
                .completeOnTimeout(null, RETRY_MILLIS, TimeUnit.MILLISECONDS)
                .join();
    }

    private static void giveBack(Connection connection) {
        try {
            connection.close();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A busy pool is up, and a slow server is not yet down: Boot's own check would have waited and passed. */
    private String status(AcquireTimeoutException obstacle) {
        PoolSnapshot state = obstacle.snapshot();
        Duration stuckAfter = pool.getAcquireTimeout().isZero() ? STUCK_WITHOUT_TIMEOUT : pool.getAcquireTimeout();
        if (!state.suspended()
                && state.loans().stream().anyMatch(loan -> loan.age().compareTo(stuckAfter) < 0)) {
            return "UP";
        }
        return switch (obstacle.reason()) {
            case SUSPENDED, CONNECT_FAILING, CHECK_FAILING -> "DOWN";
            case CONNECT_HANGING, CHECK_HANGING, NO_FLEET_SHARE -> "UNKNOWN";
            default -> state.loans().isEmpty() ? "UNKNOWN" : "DOWN";
        };
    }

    private Report report(String status, AcquireTimeoutException obstacle) {
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("pool", pool.getName());
        details.put("reason", obstacle.reason().name().toLowerCase(Locale.ROOT));
        details.put("message", String.valueOf(obstacle.getMessage()));
        return new Report(status, details);
    }
}

package io.fairpool.internal.pool;

import io.fairpool.api.FleetSnapshot;
import io.fairpool.api.LimitChange;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.api.ReadRoute;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A pool's state. It is serializable, because it travels on an exception. */
public record Snapshot(
        String name,
        int idle,
        int active,
        int handles,
        int waiting,
        int connecting,
        int minSize,
        int maxSize,
        int limit,
        boolean suspended,
        List<Loan> loans,
        @Nullable SQLException failure,
        List<LimitChange> limitChanges,
        int advised,
        @Nullable FleetSnapshot fleetOrNull,
        List<Replica> replicas,
        Map<ReadRoute, Long> reads,
        List<TenantUse> tenants)
        implements PoolSnapshot, Serializable {

    /** Of a pool that is not running. */
    public static Snapshot empty(
            String name, int minSize, int maxSize, boolean suspended, @Nullable SQLException failure) {
        return new Snapshot(
                name,
                0,
                0,
                0,
                0,
                0,
                minSize,
                maxSize,
                suspended ? 0 : maxSize,
                suspended,
                List.of(),
                failure,
                List.of(),
                0,
                null,
                List.of(),
                Map.of(),
                List.of());
    }

    /** The same pool, with what its tenants' own logins add. */
    public Snapshot withUse(
            int idle, int active, int handles, int waiting, int connecting, List<Loan> loans, List<TenantUse> tenants) {
        return new Snapshot(
                name,
                idle,
                active,
                handles,
                waiting,
                connecting,
                minSize,
                maxSize,
                limit,
                suspended,
                loans,
                failure,
                limitChanges,
                advised,
                fleetOrNull,
                replicas,
                reads,
                tenants);
    }

    public Snapshot withReplicas(List<Replica> reports, Map<ReadRoute, Long> routes, List<Loan> allLoans) {
        return new Snapshot(
                name,
                idle,
                active,
                handles,
                waiting,
                connecting,
                minSize,
                maxSize,
                limit,
                suspended,
                allLoans,
                failure,
                limitChanges,
                advised,
                fleetOrNull,
                reports,
                routes,
                tenants);
    }

    @Override
    public int total() {
        return idle + active;
    }

    @Override
    public Optional<SQLException> connectFailure() {
        return Optional.ofNullable(failure);
    }

    @Override
    public OptionalInt advisedSize() {
        return advised == 0 ? OptionalInt.empty() : OptionalInt.of(advised);
    }

    @Override
    public Optional<FleetSnapshot> fleet() {
        return Optional.ofNullable(fleetOrNull);
    }

    @Override
    public String toString() {
        return name + " (" + counts() + ")";
    }

    String counts() {
        return "total=" + total() + ", active=" + active + ", idle=" + idle + ", waiting=" + waiting + ", connecting="
                + connecting + ", limit=" + limit;
    }
}

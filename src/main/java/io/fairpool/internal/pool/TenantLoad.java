package io.fairpool.internal.pool;

import io.fairpool.api.PoolSnapshot;
import io.fairpool.internal.settings.Secrets;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** One tenant in a snapshot. */
public record TenantLoad(String name, int active, int idle, int waiting)
        implements PoolSnapshot.TenantUse, Serializable {

    /** One entry for each name, the busiest first. */
    public static List<PoolSnapshot.TenantUse> byName(Stream<? extends PoolSnapshot.TenantUse> parts) {
        Map<String, PoolSnapshot.TenantUse> sums = new TreeMap<>();
        parts.forEach(part -> sums.merge(
                part.name(),
                part,
                (one, other) -> new TenantLoad(
                        one.name(),
                        one.active() + other.active(),
                        one.idle() + other.idle(),
                        one.waiting() + other.waiting())));
        return sums.values().stream()
                .filter(use -> use.active() + use.idle() + use.waiting() > 0)
                .sorted(Comparator.comparingInt(PoolSnapshot.TenantUse::active)
                        .thenComparingInt(PoolSnapshot.TenantUse::waiting)
                        .reversed())
                .toList();
    }

    @Override
    public String toString() {
        return Secrets.NONE.quote(name) + " (active=" + active + ", idle=" + idle + ", waiting=" + waiting + ")";
    }
}

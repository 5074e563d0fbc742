package io.fairpool.internal.pool;

import io.fairpool.api.PoolSnapshot;
import io.fairpool.internal.runtime.Spans;
import java.io.Serializable;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A replica's part of a snapshot. */
public record ReplicaReport(
        String name, String url, Duration lag, @Nullable String why, int total, int active, int waiting, long reads)
        implements PoolSnapshot.Replica, Serializable {

    @Override
    public Optional<String> problem() {
        return Optional.ofNullable(why);
    }

    @Override
    public String toString() {
        return name + " (" + url + ", lag=" + Spans.text(lag.toNanos()) + ", total=" + total + ", active=" + active
                + ", waiting=" + waiting + ", reads=" + reads + ")" + (why == null ? "" : " gets no reads: " + why);
    }
}

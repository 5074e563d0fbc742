package io.fairpool.internal.route;

import io.fairpool.internal.keeper.Backoff;
import io.fairpool.internal.runtime.Pass;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Remembers for a few seconds the logins that failed, or that another password outdated. Such a login's pool is gone, and
 * without this each of its callers would have another login's connection closed. Any thread may use it.
 */
final class Setbacks {
    private static final long KEPT_FOR = TimeUnit.SECONDS.toNanos(10);
    private static final int MOST_KEPT = 1_000;

    /** The back-off is null for an outdated login. */
    record Setback(@Nullable Backoff backoff, long at) {}

    /** Oldest first. */
    private final Map<LoginKey, Setback> byKey = new LinkedHashMap<>();

    synchronized void note(LoginKey key, @Nullable Backoff backoff, long now) {
        byKey.remove(key);
        byKey.put(key, new Setback(backoff, now));
    }

    synchronized @Nullable Setback take(LoginKey key) {
        return byKey.remove(key);
    }

    synchronized void expire(Pass pass) {
        Iterator<Setback> oldestFirst = byKey.values().iterator();
        while (oldestFirst.hasNext() && (pass.reached(oldestFirst.next().at + KEPT_FOR) || byKey.size() > MOST_KEPT)) {
            oldestFirst.remove();
        }
    }

    synchronized void clear() {
        byKey.clear();
    }
}

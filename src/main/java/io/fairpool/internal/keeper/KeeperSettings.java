package io.fairpool.internal.keeper;

import io.fairpool.api.Credentials;
import io.fairpool.api.CredentialsProvider;
import io.fairpool.internal.settings.Secrets;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The settings that the keeper acts on. Times are nanoseconds, and {@code Clock.FOREVER} where a setting is off.
 *
 * @param startTimeout negative if the pool starts without a connection
 */
public record KeeperSettings(
        int minSize,
        int maxSize,
        int minIdle,
        int maxConcurrentConnects,
        long acquireTimeout,
        long openTimeout,
        long startTimeout,
        long validationTimeout,
        long keepaliveInterval,
        long idleTimeout,
        long maxLifetime,
        long leakThreshold,
        long maxLoanTime,
        long connectBackoff,
        long maxConnectBackoff,
        long loginBackoff,
        Credentials credentials,
        @Nullable CredentialsProvider credentialsProvider,
        Secrets secrets) {
    static final long MAX_SLOW_AFTER = TimeUnit.SECONDS.toNanos(1);
    private static final long MIN_SLOW_AFTER = TimeUnit.MILLISECONDS.toNanos(100);

    /**
     * How long a driver call may take before it counts as slow, unless such calls are known to take longer. Half of a
     * waiter's time is then left for another try.
     */
    long slowAfter() {
        return Math.max(MIN_SLOW_AFTER, Math.min(acquireTimeout / 2, MAX_SLOW_AFTER));
    }
}

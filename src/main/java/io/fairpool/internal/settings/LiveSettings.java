package io.fairpool.internal.settings;

import io.fairpool.api.Credentials;
import io.fairpool.api.CredentialsProvider;
import io.fairpool.internal.runtime.Clock;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a running pool acts on, read out of the table once for each change. Times are nanoseconds, and
 * {@code Clock.FOREVER} where a setting is off.
 *
 * @param maxWaiters {@link Integer#MAX_VALUE} if unlimited
 * @param startTimeout negative if the pool starts without a connection
 */
public record LiveSettings(
        int minSize,
        int maxSize,
        int minIdle,
        int maxConcurrentConnects,
        int maxWaiters,
        int tenantMaxSize,
        int acquireRetries,
        long acquireTimeout,
        long openTimeout,
        long startTimeout,
        long shutdownTimeout,
        long validateAfter,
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
    public static final long MAX_SLOW_AFTER = TimeUnit.SECONDS.toNanos(1);
    private static final long MIN_SLOW_AFTER = TimeUnit.MILLISECONDS.toNanos(100);

    public static LiveSettings of(Settings settings) {
        return new LiveSettings(
                settings.get(SettingsTable.MIN_SIZE),
                settings.get(SettingsTable.MAX_SIZE),
                settings.get(SettingsTable.MIN_IDLE),
                settings.get(SettingsTable.MAX_CONCURRENT_CONNECTS),
                settings.get(SettingsTable.MAX_WAITERS),
                settings.get(SettingsTable.TENANT_MAX_SIZE),
                settings.get(SettingsTable.ACQUIRE_RETRIES),
                settings.nanosOrForever(SettingsTable.ACQUIRE_TIMEOUT),
                settings.nanosOrForever(SettingsTable.OPEN_TIMEOUT),
                settings.nanos(SettingsTable.START_TIMEOUT),
                settings.nanos(SettingsTable.SHUTDOWN_TIMEOUT),
                settings.nanos(SettingsTable.VALIDATE_AFTER),
                settings.nanos(SettingsTable.VALIDATION_TIMEOUT),
                settings.nanosOrForever(SettingsTable.KEEPALIVE_INTERVAL),
                settings.nanosOrForever(SettingsTable.IDLE_TIMEOUT),
                settings.nanosOrForever(SettingsTable.MAX_LIFETIME),
                settings.nanosOrForever(SettingsTable.LEAK_THRESHOLD),
                settings.nanosOrForever(SettingsTable.MAX_LOAN_TIME),
                settings.nanos(SettingsTable.CONNECT_BACKOFF),
                settings.nanos(SettingsTable.MAX_CONNECT_BACKOFF),
                settings.nanos(SettingsTable.LOGIN_BACKOFF),
                settings.get(SettingsTable.CREDENTIALS),
                settings.find(SettingsTable.CREDENTIALS_PROVIDER),
                settings.secrets());
    }

    /** How long a borrower waits in all, retries included. */
    public long longestWait() {
        return (long) Math.min((double) Clock.FOREVER, acquireTimeout * (1.0 + acquireRetries));
    }

    /**
     * How long a driver call may take before it counts as slow, unless such calls are known to take longer. Half of a
     * waiter's time is then left for another try.
     */
    public long slowAfter() {
        return Math.max(MIN_SLOW_AFTER, Math.min(acquireTimeout / 2, MAX_SLOW_AFTER));
    }
}

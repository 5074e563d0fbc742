package io.fairpool.internal.pool;

import io.fairpool.internal.keeper.KeeperSettings;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;

/**
 * The settings that can change while a pool runs, read out of the table once for each change. Times are nanoseconds.
 *
 * @param maxWaiters {@link Integer#MAX_VALUE} if unlimited
 */
record LiveSettings(
        KeeperSettings keeper,
        int acquireRetries,
        int maxWaiters,
        int tenantMaxSize,
        long validateAfter,
        long shutdownTimeout) {

    static LiveSettings of(Settings settings) {
        KeeperSettings keeper = new KeeperSettings(
                settings.get(SettingsTable.MIN_SIZE),
                settings.get(SettingsTable.MAX_SIZE),
                settings.get(SettingsTable.MIN_IDLE),
                settings.get(SettingsTable.MAX_CONCURRENT_CONNECTS),
                settings.nanosOrForever(SettingsTable.ACQUIRE_TIMEOUT),
                settings.nanosOrForever(SettingsTable.OPEN_TIMEOUT),
                settings.nanos(SettingsTable.START_TIMEOUT),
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
        return new LiveSettings(
                keeper,
                settings.get(SettingsTable.ACQUIRE_RETRIES),
                settings.get(SettingsTable.MAX_WAITERS),
                settings.get(SettingsTable.TENANT_MAX_SIZE),
                settings.nanos(SettingsTable.VALIDATE_AFTER),
                settings.nanos(SettingsTable.SHUTDOWN_TIMEOUT));
    }
}

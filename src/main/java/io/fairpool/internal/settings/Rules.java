package io.fairpool.internal.settings;

import static io.fairpool.internal.settings.SettingsTable.ACQUIRE_RETRIES;
import static io.fairpool.internal.settings.SettingsTable.ACQUIRE_TIMEOUT;
import static io.fairpool.internal.settings.SettingsTable.CONNECT_BACKOFF;
import static io.fairpool.internal.settings.SettingsTable.CREDENTIALS;
import static io.fairpool.internal.settings.SettingsTable.CREDENTIALS_PROVIDER;
import static io.fairpool.internal.settings.SettingsTable.DATA_SOURCE;
import static io.fairpool.internal.settings.SettingsTable.DATA_SOURCE_CLASS_NAME;
import static io.fairpool.internal.settings.SettingsTable.DEFER_BEGIN;
import static io.fairpool.internal.settings.SettingsTable.DEFER_SETTINGS;
import static io.fairpool.internal.settings.SettingsTable.DRIVER_CLASS_NAME;
import static io.fairpool.internal.settings.SettingsTable.DRIVER_PROPERTIES;
import static io.fairpool.internal.settings.SettingsTable.FATAL_ERRORS;
import static io.fairpool.internal.settings.SettingsTable.FLEET_BUDGET;
import static io.fairpool.internal.settings.SettingsTable.FLEET_NAME;
import static io.fairpool.internal.settings.SettingsTable.FLEET_RESERVE;
import static io.fairpool.internal.settings.SettingsTable.HARMLESS_ERRORS;
import static io.fairpool.internal.settings.SettingsTable.IDLE_TIMEOUT;
import static io.fairpool.internal.settings.SettingsTable.KEEPALIVE_INTERVAL;
import static io.fairpool.internal.settings.SettingsTable.LEAK_THRESHOLD;
import static io.fairpool.internal.settings.SettingsTable.MAX_CONNECT_BACKOFF;
import static io.fairpool.internal.settings.SettingsTable.MAX_LIFETIME;
import static io.fairpool.internal.settings.SettingsTable.MAX_LOAN_TIME;
import static io.fairpool.internal.settings.SettingsTable.MAX_SIZE;
import static io.fairpool.internal.settings.SettingsTable.MIN_IDLE;
import static io.fairpool.internal.settings.SettingsTable.MIN_SIZE;
import static io.fairpool.internal.settings.SettingsTable.OVERFLOW_AFTER;
import static io.fairpool.internal.settings.SettingsTable.REPLICA_STALENESS;
import static io.fairpool.internal.settings.SettingsTable.REPLICA_WAIT;
import static io.fairpool.internal.settings.SettingsTable.SIZING;
import static io.fairpool.internal.settings.SettingsTable.URL;

import io.fairpool.api.Credentials;
import io.fairpool.api.Pooling;
import io.fairpool.api.Sizing;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The rules between settings: which of them contradict each other, and which leave another without effect. */
final class Rules {
    private Rules() {}

    /** Throws if a pool cannot run on the settings. */
    static void check(Settings settings) {
        Mistakes mistakes = new Mistakes();
        addContradictions(settings, mistakes);
        if (!settings.isSet(URL) && SettingsTable.vendorSource(settings) == null) {
            mistakes.add("url is missing: set url, dataSource or dataSourceClassName");
        }
        if (settings.isSet(FLEET_NAME) != settings.isSet(FLEET_BUDGET)) {
            mistakes.add(
                    settings.isSet(FLEET_NAME) ? "fleetName needs a fleetBudget" : "fleetBudget needs a fleetName");
        }
        if (SettingsTable.hasReplicas(settings)) {
            checkReplicas(settings, mistakes);
        }
        mistakes.throwIfAny();
    }

    private static void checkReplicas(Settings settings, Mistakes mistakes) {
        Setting<?> other = settings.isSet(FLEET_NAME) ? FLEET_NAME : SettingsTable.vendorSource(settings);
        if (other != null) {
            mistakes.add("replicaUrls does not work with " + other + ": remove one of them");
        }
        if (Objects.equals(settings.find(SettingsTable.TRANSACTION_ISOLATION), Connection.TRANSACTION_SERIALIZABLE)) {
            mistakes.add(
                    "replicaUrls does not work with transactionIsolation=serializable, which only the primary has");
        }
        if (!isOn(settings, REPLICA_WAIT) && !isOn(settings, REPLICA_STALENESS)) {
            mistakes.add("replicaWait and replicaStaleness are both 0, so no replica would ever be fresh in time");
        }
        for (String url : settings.get(SettingsTable.REPLICA_URLS)) {
            if (other == null && isRefusedByDriver(settings.find(URL), url)) {
                mistakes.add("replicaUrls has " + settings.secrets().quote(url)
                        + ", which the driver of url does not accept");
            }
        }
    }

    private static boolean isRefusedByDriver(@Nullable String primary, String replica) {
        try {
            return primary != null && !DriverManager.getDriver(primary).acceptsURL(replica);
        } catch (SQLException notRegistered) {
            return false; // The first connect tells.
        }
    }

    /** Adds the mistakes that no further setting could correct, unlike a missing URL. */
    static void addContradictions(Settings settings, Mistakes mistakes) {
        requireAtMost(settings, MIN_SIZE, MAX_SIZE, mistakes);
        requireAtMost(settings, MIN_IDLE, MAX_SIZE, mistakes);
        requireAtMost(settings, CONNECT_BACKOFF, MAX_CONNECT_BACKOFF, mistakes);
        if (settings.isSet(FLEET_BUDGET) && settings.get(FLEET_RESERVE) >= settings.get(FLEET_BUDGET)) {
            mistakes.add("fleetReserve (" + settings.get(FLEET_RESERVE) + ") is part of fleetBudget ("
                    + settings.get(FLEET_BUDGET) + "), and must be less");
        }
        if (SettingsTable.isXa(settings) && settings.get(SettingsTable.POOLING) == Pooling.TRANSACTION) {
            mistakes.add("pooling=transaction does not work with an XA data source: remove one of them");
        }
        Set<String> both = new TreeSet<>(settings.get(FATAL_ERRORS));
        both.retainAll(settings.get(HARMLESS_ERRORS));
        if (!both.isEmpty()) {
            mistakes.add("fatalErrors and harmlessErrors both list " + String.join(", ", both));
        }
    }

    static List<String> ineffective(Settings settings) {
        Warnings warnings = new Warnings(settings);
        Setting<?> source = SettingsTable.vendorSource(settings);
        boolean vendor = source != null;
        String vendorWins = source + " is set";
        warnings.add(URL, vendor, vendorWins);
        warnings.add(DEFER_BEGIN, !settings.get(DEFER_SETTINGS), "deferSettings is false");
        warnings.add(DRIVER_CLASS_NAME, vendor, vendorWins);
        for (Setting<?> other : List.of(SettingsTable.XA_DATA_SOURCE_CLASS_NAME, DATA_SOURCE, DATA_SOURCE_CLASS_NAME)) {
            warnings.add(other, !other.equals(source), vendorWins);
        }
        warnings.add(
                DRIVER_PROPERTIES,
                source != null
                        && !(settings.get(source) instanceof String)
                        && !settings.get(DRIVER_PROPERTIES).isEmpty(),
                vendorWins);
        warnings.add(
                CREDENTIALS,
                settings.isSet(CREDENTIALS_PROVIDER)
                        && !settings.get(CREDENTIALS).equals(new Credentials(null, null)),
                "credentialsProvider gives the username and password");

        boolean fixedSize = settings.get(MIN_SIZE) >= settings.get(MAX_SIZE);
        String noRoom = "minSize equals maxSize (" + settings.get(MAX_SIZE) + ")";
        warnings.add(IDLE_TIMEOUT, fixedSize && isOn(settings, IDLE_TIMEOUT), noRoom);
        warnings.add(SIZING, fixedSize && SettingsTable.movesItsLimit(settings), noRoom);
        warnings.add(
                FLEET_RESERVE, settings.get(FLEET_RESERVE) > 0 && !settings.isSet(FLEET_NAME), "there is no fleetName");
        for (Setting<?> setting : List.of(SettingsTable.REPLICA_MAX_SIZE, REPLICA_WAIT, REPLICA_STALENESS)) {
            warnings.add(setting, !SettingsTable.hasReplicas(settings), "there are no replicaUrls");
        }
        warnings.add(OVERFLOW_AFTER, settings.get(SIZING) != Sizing.OVERFLOW, "sizing is not overflow");
        warnings.add(
                ACQUIRE_RETRIES,
                settings.get(ACQUIRE_RETRIES) > 0 && !isOn(settings, ACQUIRE_TIMEOUT),
                "acquireTimeout is 0, which waits for ever");
        warnings.addIfNotBefore(KEEPALIVE_INTERVAL, MAX_LIFETIME);
        warnings.addIfNotBefore(LEAK_THRESHOLD, MAX_LOAN_TIME);
        return warnings.list;
    }

    private static <T extends Comparable<T>> void requireAtMost(
            Settings settings, Setting<T> low, Setting<T> high, Mistakes mistakes) {
        if (settings.isSet(low) && settings.get(low).compareTo(settings.get(high)) > 0) {
            mistakes.add(low + " must be at most " + high + " (" + settings.describe(high) + "), but is "
                    + settings.describe(low));
        }
    }

    private static boolean isOn(Settings settings, Setting<Duration> setting) {
        return !settings.get(setting).isZero();
    }

    /** Only what the user set is worth a warning. */
    private static final class Warnings {
        final List<String> list = new ArrayList<>();
        private final Settings settings;

        Warnings(Settings settings) {
            this.settings = settings;
        }

        void add(Setting<?> setting, boolean ineffective, String reason) {
            if (ineffective && settings.isSet(setting)) {
                list.add(setting + " has no effect, because " + reason);
            }
        }

        void addIfNotBefore(Setting<Duration> setting, Setting<Duration> end) {
            add(
                    setting,
                    isOn(settings, end) && settings.get(setting).compareTo(settings.get(end)) >= 0,
                    end + " (" + settings.describe(end) + ") comes first");
        }
    }
}

package io.fairpool.internal.keeper;

import io.fairpool.api.Credentials;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Failure;
import io.fairpool.internal.settings.LiveSettings;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * When the next connect may start after failures. It outlives a failed start, so that callers who keep trying do not
 * hammer the server, or leave ever more connects hanging. Confined to the scheduler's thread.
 */
public final class Backoff {
    private static final int IDLE_STRETCH = 20;
    private static final long MAX_LOGIN_PAUSE = TimeUnit.MINUTES.toNanos(5);
    private static final long MAX_LOGIN_PAUSE_WITH_WAITERS = TimeUnit.SECONDS.toNanos(10);

    private int failures;
    private int refusals;
    private int leftHanging;
    private long failedAt;
    private long polledAt;
    private double jitter;
    private @Nullable Credentials refused;
    private @Nullable Failure lastFailure;
    boolean lastFailureWasSlow;

    /**
     * Notes a failed connect.
     *
     * @param refusedLogin the credentials that the server refused, if that was the failure
     */
    void failed(Failure error, long startedAt, long now, @Nullable Credentials refusedLogin) {
        lastFailure = error;
        lastFailureWasSlow = now - startedAt >= LiveSettings.MAX_SLOW_AFTER;
        // Connects that ran side by side and failed together lengthen the pause only once.
        int step = failures == 0 || startedAt - failedAt >= 0 ? 1 : 0;
        failures += step;
        refusals = refusedLogin == null ? 0 : Math.max(1, refusals + step);
        refused = refusedLogin;
        failedAt = now;
        polledAt = now;
        jitter = ThreadLocalRandom.current().nextDouble(0.8, 1);
    }

    void reset() {
        lastFailure = null;
        failures = 0;
        refusals = 0;
        refused = null;
    }

    /** Ends the pause. Connects stay serial: if the new credentials are wrong too, a burst could lock the account. */
    void credentialsChanged() {
        refusals = 0;
        refused = null;
        jitter = 0;
    }

    @Nullable
    Failure lastFailure() {
        return lastFailure;
    }

    /** Connects of failed starts that have not returned. */
    int leftHanging() {
        return leftHanging;
    }

    void addLeftHanging(int change) {
        leftHanging += change;
    }

    boolean isActive() {
        return failures > 0;
    }

    @Nullable
    Credentials refused() {
        return refused;
    }

    /** Computed afresh on each call, so that an arriving waiter cuts short the longer pause of an idle pool. */
    long nextAttemptAt(LiveSettings settings, boolean callersWait) {
        long pause;
        if (refused != null) {
            long ceiling = callersWait ? MAX_LOGIN_PAUSE_WITH_WAITERS : MAX_LOGIN_PAUSE;
            pause = doubled(settings.loginBackoff(), refusals, ceiling);
        } else {
            double ceiling = (double) settings.maxConnectBackoff();
            long stretched = (long) (callersWait ? ceiling : IDLE_STRETCH * ceiling);
            pause = doubled(settings.connectBackoff(), failures, stretched);
        }
        return failedAt + (long) (pause * jitter);
    }

    /**
     * When to ask the provider for new credentials. Polling backs off too, because some providers give a new token on
     * every call, and each new token costs a login.
     */
    long nextPollAt(LiveSettings settings) {
        return polledAt + doubled(settings.maxConnectBackoff(), refusals, MAX_LOGIN_PAUSE);
    }

    void polled(long now) {
        polledAt = now;
    }

    private static long doubled(long first, int times, long ceiling) {
        double grown = Math.min(Math.scalb((double) first, times - 1), (double) Math.max(first, ceiling));
        return Math.min((long) grown, Clock.FOREVER);
    }
}

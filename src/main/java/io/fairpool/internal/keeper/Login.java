package io.fairpool.internal.keeper;

import io.fairpool.api.Credentials;
import io.fairpool.internal.dialect.ErrorClassifier;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.settings.LiveSettings;
import io.fairpool.internal.settings.LoginCredentials;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A worker's part of one connect: it gets the credentials and opens the connection. */
final class Login {
    private static final double USABLE_PART_OF_CREDENTIALS = 0.9;
    private static final long MIN_LIFETIME = TimeUnit.SECONDS.toNanos(1);

    /** Credentials that work past their expiry suggest a wrong clock, which must not cause a storm of logins. */
    private static final long LIFETIME_IF_EXPIRED = TimeUnit.SECONDS.toNanos(10);

    private final Opener opener;
    private final long bound;
    private final @Nullable Credentials avoid;

    // Written by the worker, and published by the call's return.
    final LoginCredentials credentials;
    long lifetime;
    boolean refused;

    @Nullable
    Session connection;

    /**
     * Prepares a login.
     *
     * @param bound how long the driver should wait for a silent server
     * @param avoid credentials that the server has refused: if they are still the current ones, nothing is opened
     */
    Login(Opener opener, LiveSettings settings, long bound, @Nullable Credentials avoid) {
        this.opener = opener;
        this.bound = bound;
        this.avoid = avoid;
        credentials = new LoginCredentials(settings.credentials(), settings.credentialsProvider(), settings.secrets());
    }

    void run() throws SQLException {
        try {
            Credentials fetched = credentials.fetch();
            if (avoid == null || !isSame(fetched, avoid)) {
                connection = opener.open(fetched, bound);
            }
            // Measured after the login, because the connection's age counts from there.
            lifetime = fetched.expiresAt().map(Login::lifetimeUntil).orElse(Clock.FOREVER);
        } catch (Throwable thrown) {
            SQLException error = credentials.secrets().presentable(thrown);
            refused = ErrorClassifier.isRefusedLogin(error);
            throw error;
        }
    }

    /** Whether the server would see a difference; a later expiry alone is none. */
    static boolean isSame(Credentials one, Credentials other) {
        return Objects.equals(one.username(), other.username()) && Objects.equals(one.password(), other.password());
    }

    private static long lifetimeUntil(Instant expiry) {
        long left = Math.min(Clock.FOREVER, TimeUnit.NANOSECONDS.convert(Duration.between(Instant.now(), expiry)));
        return left <= 0 ? LIFETIME_IF_EXPIRED : Math.max(MIN_LIFETIME, (long) (left * USABLE_PART_OF_CREDENTIALS));
    }
}

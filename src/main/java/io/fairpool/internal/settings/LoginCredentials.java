package io.fairpool.internal.settings;

import io.fairpool.api.Credentials;
import io.fairpool.api.CredentialsProvider;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The credentials of one login, and the secrets that its errors must not show. Not thread-safe. */
public final class LoginCredentials {
    private final @Nullable CredentialsProvider provider;
    private Credentials credentials;
    private Secrets secrets;

    /** The secrets are those of the pool's settings, the configured credentials among them. */
    public LoginCredentials(Credentials configured, @Nullable CredentialsProvider provider, Secrets secrets) {
        this.credentials = configured;
        this.provider = provider;
        this.secrets = secrets;
    }

    /** Asks the provider, if there is one. That is the application's code, which may block or throw. */
    public Credentials fetch() throws Exception {
        if (provider != null) {
            credentials = Objects.requireNonNull(provider.get(), "credentialsProvider returned null");
            secrets = secrets.and(credentials);
        }
        return credentials;
    }

    /** What {@link #fetch} last gave, or else the configured credentials. */
    public Credentials current() {
        return credentials;
    }

    /** The pool's secrets, and those of any credentials fetched. */
    public Secrets secrets() {
        return secrets;
    }
}

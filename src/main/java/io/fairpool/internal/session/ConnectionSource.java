package io.fairpool.internal.session;

import io.fairpool.api.Credentials;
import io.fairpool.internal.dialect.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import org.jspecify.annotations.Nullable;

/**
 * Where connections come from: a driver or a vendor's data source. Either is loaded by the first connect, on a worker,
 * because even loading a driver runs its code.
 */
interface ConnectionSource {
    /** The dialect that the settings reveal, if any. */
    @Nullable
    Dialect dialect();

    /** Whether the limit on a login stays behind as the connection's network timeout. */
    boolean leavesNetworkTimeout();

    Connection connect(Credentials credentials, long loginBoundNanos) throws SQLException;

    /** Loads and initializes the class, through the application's class loader or else the pool's own. */
    static <T> Class<? extends T> load(String className, Class<T> type) throws SQLException {
        try {
            try {
                return Class.forName(className, true, Thread.currentThread().getContextClassLoader())
                        .asSubclass(type);
            } catch (ClassNotFoundException notInContext) {
                return Class.forName(className).asSubclass(type);
            }
        } catch (ClassNotFoundException | ClassCastException e) {
            throw cannotMake(type, className, e);
        }
    }

    static <T> T instantiate(String className, Class<T> type) throws SQLException {
        try {
            return load(className, type).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw cannotMake(type, className, e);
        }
    }

    private static SQLException cannotMake(Class<?> type, String className, Exception cause) {
        return misconfigured("Cannot make a " + type.getName() + " from the class " + className + ": " + cause, cause);
    }

    static SQLException misconfigured(String message, @Nullable Throwable cause) {
        return new SQLNonTransientConnectionException(message, "08001", cause);
    }
}

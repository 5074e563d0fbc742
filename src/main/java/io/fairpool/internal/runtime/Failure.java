package io.fairpool.internal.runtime;

import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An error that the scheduler passes on without touching it. Making an {@link SQLException} writes to JDBC's log writer,
 * and reading a driver's runs the driver's code; either can block. So only other threads call {@link #get}.
 */
public final class Failure implements Supplier<SQLException> {
    private final Supplier<SQLException> maker;
    private @Nullable SQLException error;

    Failure(Supplier<SQLException> maker) {
        this.maker = maker;
    }

    /** A failure that the pool itself has found. */
    public static Failure of(String message, String sqlState) {
        return new Failure(() -> new SQLTransientConnectionException(message, sqlState));
    }

    /** The same exception each time. */
    @Override
    public synchronized SQLException get() {
        if (error == null) {
            error = maker.get();
        }
        return error;
    }
}

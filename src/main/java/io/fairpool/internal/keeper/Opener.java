package io.fairpool.internal.keeper;

import io.fairpool.api.Credentials;
import io.fairpool.internal.session.Session;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Where a pool's connections come from. Called on its workers, several at once. */
@FunctionalInterface
public interface Opener {
    /**
     * Returns null if a policy has taken the room away since the connect was started. That is no failure: the pool asks
     * again at once if it still has room.
     *
     * @param loginBoundNanos how long the driver should wait for a silent server, where it can be told
     */
    @Nullable
    Session open(Credentials credentials, long loginBoundNanos) throws SQLException;

    /**
     * Called on the scheduler's thread in every pass, so it must not block. While the pool is suspended or closed, an opener
     * lets go of any connection of its own, and then calls {@link Steering#wake}.
     */
    default void setInService(boolean inService) {}

    /**
     * Whether the opener has lost a connection of its own, and needs a call of {@link #open} to restore it even if the
     * pool is full. Called on the scheduler's thread.
     */
    default boolean needsConnect() {
        return false;
    }

    /** Whether the opener has a connection of its own, which suspension and shutdown then wait for. */
    default boolean holdsAnything() {
        return false;
    }

    /** Whether a thread that is stuck in {@link #open} may be interrupted. */
    default boolean mayInterrupt() {
        return true;
    }
}

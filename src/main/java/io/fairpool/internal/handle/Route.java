package io.fairpool.internal.handle;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Where a handle that has no connection gets one. This is the one place that chooses a pool for a loan. */
public interface Route {
    /** Waits for a connection. A null timeout stands for the pool's own. */
    Loan lend(@Nullable Long timeoutNanos) throws SQLException;

    boolean isClosed();
}

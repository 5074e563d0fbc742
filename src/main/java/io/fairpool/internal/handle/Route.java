package io.fairpool.internal.handle;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Where a handle that has no connection gets one. This is the one place that chooses a pool for a loan. */
public interface Route {
    /** Waits for a connection. */
    Loan lend(Request request) throws SQLException;

    boolean isClosed();

    /** Null unless there are replicas. */
    @Nullable
    ReadRouting reads();
}

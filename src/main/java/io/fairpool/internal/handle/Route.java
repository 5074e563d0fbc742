package io.fairpool.internal.handle;

import io.fairpool.api.Tenant;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Where a handle that has no connection gets one. This is the one place that chooses a pool for a loan. */
public interface Route {
    /** Waits for a connection. */
    Loan lend(Request request) throws SQLException;

    boolean isClosed();

    /** For whom the loans are; null for the pool's own identity. */
    default @Nullable Tenant tenant() {
        return null;
    }

    /** Null unless there are replicas. */
    @Nullable
    ReadRouting reads();
}

package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.session.Session;
import java.util.function.Predicate;

/** What a policy may ask of its pool, from any thread. No method blocks. */
public interface Steering {
    /** Has the policies asked again now. */
    void wake();

    Log log();

    /**
     * Closes the connections that match: idle ones now, borrowed ones when they come back. Returns whether any of them
     * was not on its way out already.
     */
    boolean retireIf(Predicate<Session> condition, CloseReason reason);
}

package io.fairpool.internal.keeper;

import io.fairpool.api.CloseReason;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.session.Session;
import java.util.function.Predicate;

/** What a policy may ask of its pool, from any thread. No method blocks. */
public interface Steering {
    /** Makes the keeper consult the policies again now. */
    void wake();

    Log log();

    /**
     * Closes the connections that match: idle ones now, borrowed ones when they come back. Returns false if all
     * of them were retiring already.
     */
    boolean retireIf(Predicate<Session> condition, CloseReason reason);
}

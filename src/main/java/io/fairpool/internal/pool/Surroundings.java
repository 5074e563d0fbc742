package io.fairpool.internal.pool;

import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.session.Notices;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;

/**
 * What all the pools of one data source share.
 *
 * @param handles gives the number of open handles, from the number of loans
 * @param complete adds to one pool's snapshot what it does not know of the others
 */
public record Surroundings(
        Lifecycle lifecycle,
        Workers workers,
        Listeners listeners,
        Log log,
        Notices notices,
        IntUnaryOperator handles,
        UnaryOperator<Snapshot> complete) {

    /** For a further pool, under a name of its own. */
    public Surroundings with(Workers ownWorkers, Listeners ownListeners, Log ownLog) {
        return new Surroundings(lifecycle, ownWorkers, ownListeners, ownLog, notices, handles, complete);
    }
}

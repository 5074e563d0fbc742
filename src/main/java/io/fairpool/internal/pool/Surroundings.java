package io.fairpool.internal.pool;

import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.session.Notices;
import java.util.function.IntUnaryOperator;

/**
 * What all the pools of one data source share.
 *
 * @param handles gives the number of open handles, from the number of loans
 */
public record Surroundings(
        Lifecycle lifecycle,
        Workers workers,
        Listeners listeners,
        Log log,
        Notices notices,
        IntUnaryOperator handles) {}

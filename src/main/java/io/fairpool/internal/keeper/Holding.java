package io.fairpool.internal.keeper;

import io.fairpool.internal.bag.Seat;

/**
 * A loan in progress, as seen from another thread.
 *
 * @param holderWaits the thread that borrowed it is in the queue for another connection
 */
public record Holding(Entry entry, Seat.Loan loan, boolean holderWaits) {}

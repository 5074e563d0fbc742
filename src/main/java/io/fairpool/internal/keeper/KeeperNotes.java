package io.fairpool.internal.keeper;

import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.runtime.DriverCall;
import org.jspecify.annotations.Nullable;

/** The part of a connection's state that only the keeper reads and writes. */
public final class KeeperNotes {
    /** A copy of the time of the last loan, which holds still while connections are sorted by it. */
    public long lastLentAt;

    public long restingSince;

    /** The count of answered statements at the keeper's last look. */
    public int statementsAnswered;

    /** The loan whose return the keeper is timing. */
    public long returnWatched = Seat.NO_LOAN;

    /** The last loan that was idle for long enough to turn on the recording of borrow sites. */
    public long idleNoticed = Seat.NO_LOAN;

    /** The check in progress. It stays here if the keeper gives up on it, because the close must wait for it. */
    public @Nullable DriverCall check;

    public boolean closing;

    /** Open but kept from loans, because the limit is lower for now. */
    public boolean setAside;

    KeeperNotes() {}
}

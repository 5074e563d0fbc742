package io.fairpool.internal.fleet;

import java.util.Comparator;

/**
 * One pool, as the whole fleet sees it.
 *
 * @param pid the server process of its control connection
 * @param want the slots that it could use
 * @param held the slots that it owns
 * @param tiedUp the slots that it has been unable to give up, because they are on long loans
 * @param queuedFor milliseconds since it joined the queue of busy pools, or {@link #IDLE}
 */
record Standing(int pid, int want, int held, int tiedUp, int queuedFor) {
    static final int IDLE = Integer.MIN_VALUE;

    /** Busy pools in order of arrival, then idle ones. Idle pools that hold a slot go first, so that they keep it. */
    static final Comparator<Standing> QUEUE_ORDER = (a, b) -> {
        if (a.queuedFor != b.queuedFor) {
            return Integer.compare(b.queuedFor, a.queuedFor);
        }
        if (!a.busy() && (a.held == 0) != (b.held == 0)) {
            return a.held == 0 ? 1 : -1;
        }
        return Integer.compare(a.pid, b.pid);
    };

    boolean busy() {
        return queuedFor != IDLE;
    }
}

package io.fairpool.api;

import java.util.List;
import java.util.Optional;

/**
 * A fleet as one of its pools last read it from the server, usually within the last second. {@code toString()} sums it
 * up in a few sentences. The pool implements this; later releases may add methods.
 */
public interface FleetSnapshot {
    /** {@return the {@code fleetName}} */
    String name();

    /** {@return the budget in force: the smallest {@code fleetBudget} of any pool} */
    int budget();

    /**
     * {@return a pool whose {@code fleetBudget} overrides a larger one; empty if all pools agree} Of several, it is the
     * pool that took this snapshot if that is among them.
     */
    Optional<Member> budgetSetBy();

    /** {@return the reserve in force: the largest {@code fleetReserve}} */
    int reserve();

    /** {@return the pools, those with the most slots first} */
    List<Member> members();

    /**
     * A pool of the fleet, or the connections of one that has frozen or lost its control connection. Later releases
     * may add methods.
     */
    interface Member {
        /** {@return the pool's name, followed by its role, address and server process as far as the server tells} */
        String name();

        /** {@return whether it is the pool that took this snapshot} */
        boolean self();

        /** {@return the slots that it holds} */
        int slots();

        /** {@return the slots that it asks for} */
        int wanted();

        /** {@return its own {@code fleetBudget}, or 0 if it has no control connection} */
        int budget();
    }
}

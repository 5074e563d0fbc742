package io.fairpool.api;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * A pool's state at about one moment: the pool keeps running while it is read, so the counts can be a loan apart.
 * The pool implements this; later releases may add methods.
 */
public interface PoolSnapshot {
    /** {@return the pool's name} */
    String name();

    /** {@return the connections that are idle or on loan} */
    int total();

    /** {@return the connections that are open and not on loan} */
    int idle();

    /** {@return the connections on loan} */
    int active();

    /**
     * {@return the {@code Connection} objects that borrowers have open} It exceeds {@link #active} only under {@link
     * Pooling#TRANSACTION}, or with replicas.
     */
    default int handles() {
        return active();
    }

    /** {@return the callers that are waiting for a connection} */
    int waiting();

    /** {@return the connects in progress} */
    int connecting();

    /** {@return the {@code minSize} in force} */
    int minSize();

    /** {@return the {@code maxSize} in force} */
    int maxSize();

    /** {@return the most loans allowed now: {@code maxSize}, or fewer under sizing, a fleet or suspension} */
    int limit();

    /** {@return whether the pool is suspended} */
    boolean suspended();

    /** {@return the current loans, those on replicas too, longest first} */
    List<Loan> loans();

    /** {@return the failure of the last connect, unless one has succeeded since} */
    Optional<SQLException> connectFailure();

    /** {@return the latest moves of the limit, oldest first} */
    List<LimitChange> limitChanges();

    /** {@return under {@link Sizing#ADVISE}, the size that the pool would choose; empty if it cannot tell yet} */
    default OptionalInt advisedSize() {
        return OptionalInt.empty();
    }

    /** {@return the pool's fleet; empty if it has none, or has no control connection just now} */
    default Optional<FleetSnapshot> fleet() {
        return Optional.empty();
    }

    /** {@return one for each of the {@code replicaUrls}, in their order} The counts above are the primary's alone. */
    default List<Replica> replicas() {
        return List.of();
    }

    /** {@return how many read-only transactions have gone each way since the start; empty without replicas} */
    default Map<ReadRoute, Long> reads() {
        return Map.of();
    }

    /** A replica as the last read found it: an idle pool asks nothing. Later releases may add methods. */
    interface Replica {
        /** {@return its name in logs: the pool's, then {@code -replica-} and its number from 1} */
        String name();

        /** {@return its URL, with secrets masked} */
        String url();

        /** {@return how long it took to show the primary's commits, or has taken so far} */
        Duration lag();

        /** {@return why it gets no reads; empty if it does} */
        Optional<String> problem();

        /** {@return its connections that are idle or on loan} */
        int total();

        /** {@return its connections on loan} */
        int active();

        /** {@return the callers that are waiting for one of its connections} */
        int waiting();

        /** {@return the read-only transactions that it has served} */
        long reads();
    }

    /** {@return the tenants that have a loan, a waiting caller or a connection of their own, the busiest first} */
    default List<TenantUse> tenants() {
        return List.of();
    }

    /** What the tenants of one name have of the pool. Later releases may add methods. */
    interface TenantUse {
        /** {@return the {@linkplain Tenant#name name}} */
        String name();

        /** {@return its connections on loan} */
        int active();

        /** {@return the idle connections of its own login; none if it uses the pool's} */
        int idle();

        /** {@return its callers that are waiting} */
        int waiting();
    }

    /** A connection on loan. Later releases may add methods. */
    interface Loan {
        /** {@return the number that {@link PoolControl#revoke} takes, which no other loan of any pool here ever has} */
        default long id() {
            return 0;
        }

        /** {@return whether it was given to {@link PoolControl#markLongLived}} */
        default boolean longLived() {
            return false;
        }

        /** {@return the name of the thread that borrowed it} */
        String threadName();

        /** {@return how long it has been on loan} */
        Duration age();

        /** {@return whether that thread is waiting for another connection from the same pool} */
        boolean waitingForAnother();

        /** {@return in a timeout's snapshot, the stack of the thread that was in a call on it; otherwise empty} */
        List<StackTraceElement> stack();

        /** {@return the stack of the call that borrowed it, or an empty list if that was not recorded} */
        default List<StackTraceElement> borrowedAt() {
            return List.of();
        }

        /** {@return the SQL that it is running or ran last, with literals masked and its length capped} */
        default Optional<String> sql() {
            return Optional.empty();
        }

        /** {@return what it is doing} */
        default State state() {
            return State.IDLE;
        }

        /** {@return how long it has been doing that, to about a tenth of a second} */
        default Duration stateAge() {
            return age();
        }

        /** {@return the server's number for its session, where the driver tells it without a query} */
        default OptionalLong serverProcessId() {
            return OptionalLong.empty();
        }

        /** What a connection on loan is doing. */
        enum State {
            /** A thread is inside a call to the driver. */
            RUNNING,
            /** No call is in progress, and a transaction is open. */
            IDLE_IN_TRANSACTION,
            /** No call is in progress, and the pool has seen no transaction begin. */
            IDLE
        }
    }
}

package io.fairpool.api;

import java.util.List;

/**
 * A running pool as JMX shows it under {@code jmx=true}, named {@code io.fairpool:type=Pool,name=<name>}. A name with
 * characters other than ASCII letters, digits, {@code .}, {@code _} and {@code -} is quoted as by
 * {@code ObjectName.quote}. A value that the pool refuses throws {@link IllegalArgumentException} and changes nothing.
 * The pool implements this; later releases may add methods.
 */
public interface PoolMXBean {
    /** {@return the pool's name} */
    String getName();

    /** {@return the URL with its secrets removed, or an empty string if the pool has none} */
    String getUrl();

    /** {@return the connections that are idle or on loan} */
    int getTotal();

    /** {@return the connections that are open and not on loan} */
    int getIdle();

    /** {@return the connections on loan} */
    int getActive();

    /** {@return the callers that are waiting for a connection} */
    int getWaiting();

    /** {@return the connects in progress} */
    int getConnecting();

    /** {@return the most connections allowed now} */
    int getLimit();

    /** {@return whether the pool is suspended} */
    boolean isSuspended();

    /** {@return the last connect's error, or an empty string if it succeeded} */
    String getConnectFailure();

    /** {@return a description of each current loan, with its id, longest first} */
    default List<String> getLoans() {
        return List.of();
    }

    // GENERATED: attribute declarations

    /**
     * Changes {@code minSize} and {@code maxSize} as one unit.
     *
     * @param minSize the new {@code minSize}
     * @param maxSize the new {@code maxSize}
     */
    void resize(int minSize, int maxSize);

    /**
     * Changes the credentials of later connects, as one unit. They cannot be read back. Open connections stay until
     * they age out or {@link #renew()} is called.
     *
     * @param username the user
     * @param password the password
     */
    void changeCredentials(String username, String password);

    /**
     * Does {@link PoolControl#revoke}.
     *
     * @param id as {@link #getLoans()} shows it
     * @return false if the pool has no such loan
     */
    default boolean revoke(long id) {
        return false;
    }

    /** Does {@link PoolControl#renew()}. */
    void renew();

    /** Does {@link PoolControl#suspend()}. */
    void suspend();

    /** Does {@link PoolControl#resume()}. */
    void resume();
}

package io.fairpool.internal.dialect;

import java.util.Set;
import java.util.function.LongSupplier;

/** What one pool's connections have learned of their server. Any thread may use it; a lost update is learned again. */
public final class ServerFacts {
    final FunctionCatalog functions;

    /** Whether the catalog judges every call of a function, since the server reports no changes. */
    volatile boolean asksCatalog;

    /** How many ways to reset a session the server has refused, the fullest first. */
    volatile int refusedResets;

    /** A connection has been seen on two of the server's sessions, so a proxy shares them between its clients. */
    volatile boolean proxySharesSessions;

    /** Code that the scanner cannot see into has been found to change the search path. */
    volatile boolean codeChangesPath;

    /** A borrower has read the last generated key. */
    public volatile boolean keyIsRead;

    /** A borrower has read the last value of one of MariaDB's sequences. */
    public volatile boolean sequenceIsRead;

    public ServerFacts(Set<String> statelessFunctions, LongSupplier clock) {
        functions = new FunctionCatalog(statelessFunctions, clock);
    }
}

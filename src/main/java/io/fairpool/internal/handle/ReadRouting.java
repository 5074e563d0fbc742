package io.fairpool.internal.handle;

import io.fairpool.api.ReadRoute;
import io.fairpool.internal.dialect.ReplicaRules;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The part of a {@link Route} that only a data source with replicas has. */
public interface ReadRouting {
    /**
     * A loan on a replica that is fresh enough for a transaction that begins now; null if the primary has to serve it.
     *
     * @param held a replica's loan that the handle still has. The result is then this one, or null.
     * @param wroteAt what {@link #noteWrite} last gave the handle
     */
    @Nullable
    Loan lend(Request request, @Nullable Loan held, @Nullable Long wroteAt) throws SQLException;

    long now();

    /** What is left of a request's timeout, so that a wait for a replica does not put off its deadline. */
    @Nullable
    Long timeLeft(@Nullable Long timeoutNanos, long since);

    /** Is shown a loan of the primary's before any other call. */
    void start(Loan loan);

    /** Hears of each loan of the primary's that a handle takes. If this throws, the loan has ended. */
    void lentOnPrimary(Loan loan) throws SQLException;

    ReplicaRules rules();

    /** This thread may just have committed a write. Returns the instant, or null if no read could miss it anyway. */
    @Nullable
    Long noteWrite();

    void count(ReadRoute route);
}

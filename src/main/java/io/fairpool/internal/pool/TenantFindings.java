package io.fairpool.internal.pool;

import io.fairpool.api.AcquireTimeoutException.Reason;
import io.fairpool.internal.settings.Secrets;
import java.util.stream.Collectors;

/** Adds to the cause of a timeout what tenants have to do with it. */
final class TenantFindings {
    private static final int MOST_LISTED = 5;

    private TenantFindings() {}

    /**
     * Widens the finding of one login's pool.
     *
     * @param whole the snapshot of all logins
     * @param lacksPlace the login would connect if the others left it room
     */
    static Finding amongAll(Finding own, Snapshot whole, boolean lacksPlace) {
        boolean crowdedOut = lacksPlace
                && own.cause() == null
                && own.snapshot().connecting() == 0
                && own.snapshot().active() < whole.limit()
                && own.reason() != Reason.TOO_MANY_WAITERS;
        return crowdedOut
                ? Diagnosis.ofFullCap(whole, own.at(), holders(whole))
                : new Finding(
                        own.at(),
                        own.reason(),
                        holders(whole) + own.text(),
                        whole,
                        own.cause(),
                        own.needsBorrowSites());
    }

    private static String holders(Snapshot pool) {
        int more = pool.tenants().size() - MOST_LISTED;
        return pool.tenants().isEmpty()
                ? ""
                : pool.tenants().stream()
                        .limit(MOST_LISTED)
                        .map(Object::toString)
                        .collect(Collectors.joining(", ", "Tenants: ", more > 0 ? " and " + more + " more. " : ". "));
    }

    /** Says whether the caller's tenant was at its own limit. */
    static Finding forCaller(Finding found, Turns.Turn turn) {
        if (turn.name().isEmpty()) {
            return found;
        }
        boolean atLimit = turn.isAtOwnLimit();
        String tenant = "Tenant " + Secrets.NONE.quote(turn.name());
        Snapshot pool = found.snapshot();
        if (atLimit && found.reason() != Reason.SUSPENDED && found.reason() != Reason.TOO_MANY_WAITERS) {
            String text = tenant + " is at its own limit of " + turn.max()
                    + ". Look at its loans, or raise tenantMaxSize or the tenant's maxSize. " + holders(pool);
            return Diagnosis.ofTenantLimit(pool, found.at(), text);
        }
        String text = tenant + (atLimit ? " is at" : " is not held back by") + " its own limit. " + found.text();
        return new Finding(found.at(), found.reason(), text, pool, found.cause(), found.needsBorrowSites());
    }
}

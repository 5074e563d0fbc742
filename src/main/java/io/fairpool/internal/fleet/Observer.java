package io.fairpool.internal.fleet;

import io.fairpool.internal.fleet.Sites.Site;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Turns a pool's censuses into what operators see: the {@link Roster} and the log. It decides nothing.
 *
 * <p>{@link #joined} never blocks, and happens before the coordinator's thread makes the other calls for that control
 * connection. Any thread may read the roster.
 */
final class Observer {
    private final String fleet;
    private final FleetLog log;
    private volatile @Nullable Roster roster;
    private @Nullable Site site;
    private @Nullable Site otherSite;

    Observer(String fleet, FleetLog log) {
        this.fleet = fleet;
        this.log = log;
    }

    @Nullable
    Roster roster() {
        return roster;
    }

    void joined(Site where) {
        site = where;
        Sites.add(fleet, where);
    }

    /**
     * Looks for a pool of this fleet in another database. That is reported only if the next census succeeds, since a
     * failover would explain it too; see {@link Sites}.
     */
    void beforeCensus() {
        otherSite = site == null ? null : Sites.apartFrom(fleet, site);
    }

    void observe(Census census, Planner.Plan<?> plan, int controlPid, Map<Integer, Client> clients) {
        Roster latest = Roster.of(fleet, census, controlPid, plan.budget(), plan.reserve(), clients);
        roster = latest;
        log.observe(census, plan, latest);
        if (site != null && otherSite != null && Sites.firstToReport(fleet)) {
            log.severalDatabases(site, otherSite);
        }
    }

    void left() {
        roster = null;
        if (site != null) {
            Sites.remove(fleet, site);
            site = null;
        }
    }
}

package io.fairpool.internal.fleet;

import io.fairpool.internal.runtime.Log;
import io.fairpool.internal.settings.Secrets;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.util.Set;

/** Says what has changed in a fleet, once for each change. Not thread-safe. */
final class FleetLog {
    private final Log log;
    private final String pool;
    private final String fleet;
    private final int ownBudget;
    private final int ownReserve;
    private Set<Integer> budgets;
    private Set<Integer> otherVersions = Set.of();
    private int reserve;
    private boolean outside;
    private boolean warnedOfLostSlot;

    FleetLog(Settings settings, Log log) {
        this.log = log;
        pool = settings.get(SettingsTable.NAME);
        fleet = settings.get(SettingsTable.FLEET_NAME);
        ownBudget = settings.get(SettingsTable.FLEET_BUDGET);
        ownReserve = settings.get(SettingsTable.FLEET_RESERVE);
        budgets = Set.of(ownBudget);
        reserve = ownReserve;
    }

    void observe(Census census, Roster roster) {
        if (outside) {
            log.info("{} is back in fleet {}", pool, fleet);
        }
        outside = false;
        if (!budgets.equals(census.budgets())) {
            budgets = census.budgets();
            if (budgets.size() == 1) {
                log.info("{}: the pools of fleet {} agree on a fleetBudget of {} again", pool, fleet, ownBudget);
            } else {
                log.warn(
                        "{}: the pools of fleet {} disagree on fleetBudget: {}. All follow the smallest, {}, which is"
                                + " that of {}. This pool's is {}",
                        pool,
                        fleet,
                        budgets,
                        roster.budget(),
                        roster.names(other -> other.budget() == roster.budget()),
                        ownBudget);
            }
        }
        if (reserve != roster.reserve()) {
            reserve = roster.reserve();
            reserveChanged(roster);
        }
        if (!otherVersions.equals(census.otherVersions())) {
            otherVersions = census.otherVersions();
            if (!otherVersions.isEmpty()) {
                log.warn(
                        "{}: fleet {} has pools with lock layout {}, and this release reads only layout {}. The cap"
                                + " holds, but this pool cannot see their demand",
                        pool,
                        fleet,
                        otherVersions,
                        LockLayout.VERSION);
            }
        }
    }

    private void reserveChanged(Roster roster) {
        int largest = Math.max(ownReserve, roster.largestReserve());
        String why;
        if (reserve == ownReserve && reserve == largest) {
            why = "this pool's fleetReserve";
        } else if (reserve < largest) {
            why = "the budget in force leaves room for no more";
        } else {
            why = "the largest fleetReserve, that of " + roster.names(other -> other.reserve() == largest);
        }
        log.info("{}: fleet {} keeps {} slots in reserve: {}", pool, fleet, reserve, why);
    }

    /** Silent just after a rejoin, since a server restart is expected to end every connection. */
    void lostSlot() {
        if (!outside && !warnedOfLostSlot) {
            warnedOfLostSlot = true;
            log.warn(
                    "{} replaces a connection that lost its slot in fleet {}. Either the server ended it, or a borrower"
                            + " ran DISCARD ALL or pg_advisory_unlock_all(). This is said only once",
                    pool,
                    fleet);
        }
    }

    void severalDatabases(Site one, Site another) {
        log.warn(
                "Fleet {} spans several databases: it has {}, and {}. Each database has a whole fleetBudget of its own,"
                        + " so together they can exceed it. Give each database its own fleetName and its part of the"
                        + " budget. This is said only once",
                fleet,
                one,
                another);
    }

    void lostControl(Throwable cause, Secrets secrets) {
        outside = true;
        log.warn(
                "{} lost its control connection to fleet {}. Open connections keep serving",
                pool,
                fleet,
                secrets.presentable(cause));
    }
}

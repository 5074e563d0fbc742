package io.fairpool.internal.fleet;

import io.fairpool.api.FleetSnapshot;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The fleet as operators see it: who holds the slots, and whose settings are in force. Immutable. */
record Roster(String name, int budget, int reserve, List<PoolLine> entries) implements FleetSnapshot, Serializable {
    private static final int NAMES_IN_A_MESSAGE = 5;

    /**
     * One pool.
     *
     * @param tiedUp long loans keep it above its share
     * @param reserve its own {@code fleetReserve}
     */
    record PoolLine(String name, boolean self, int slots, int wanted, boolean tiedUp, int budget, int reserve)
            implements FleetSnapshot.Member, Serializable {
        @Override
        public String toString() {
            return self ? "this pool" : name;
        }
    }

    /** {@code clients} must have every process of {@link Census#processesToName}. */
    static Roster of(
            String fleet, Census census, int controlPid, int budget, int reserve, Map<Integer, Client> clients) {
        var entries = new ArrayList<PoolLine>();
        for (Census.Advertised pool : census.pools()) {
            Standing standing = pool.standing();
            entries.add(new PoolLine(
                    clients.getOrDefault(standing.pid(), Client.UNKNOWN).describe("pid " + standing.pid()),
                    standing.pid() == controlPid,
                    standing.held(),
                    standing.want(),
                    standing.tiedUp() > 0,
                    pool.budget(),
                    pool.reserve()));
        }
        var strays = new TreeMap<String, Integer>();
        for (int pid : census.strays()) {
            strays.merge(clients.getOrDefault(pid, Client.UNKNOWN).describe("no control connection"), 1, Integer::sum);
        }
        strays.forEach((name, slots) -> entries.add(new PoolLine(name, false, slots, 0, false, 0, 0)));
        entries.sort(Comparator.comparingInt(PoolLine::slots).reversed());
        return new Roster(fleet, budget, reserve, List.copyOf(entries));
    }

    @Override
    public List<FleetSnapshot.Member> members() {
        return List.copyOf(entries);
    }

    @Override
    public Optional<FleetSnapshot.Member> budgetSetBy() {
        if (largestBudget() == budget) {
            return Optional.empty();
        }
        return members().stream()
                .filter(pool -> pool.budget() == budget)
                .min(Comparator.comparing(pool -> !pool.self()));
    }

    private int largestBudget() {
        return entries.stream().mapToInt(PoolLine::budget).max().orElse(budget);
    }

    int largestReserve() {
        return entries.stream().mapToInt(PoolLine::reserve).max().orElse(0);
    }

    /** Names the first few pools that match, and counts the rest. */
    String names(Predicate<PoolLine> which) {
        List<PoolLine> matching = entries.stream().filter(which).toList();
        var text = new StringJoiner(", ");
        matching.stream().limit(NAMES_IN_A_MESSAGE).forEach(pool -> text.add(pool.toString()));
        int more = matching.size() - NAMES_IN_A_MESSAGE;
        return more > 0 ? text + " and " + more + " more" : text.toString();
    }

    @Override
    public String toString() {
        var text = new StringBuilder("Fleet " + name + " has a budget of " + budget);
        if (reserve > 0) {
            text.append(", of which fleetReserve keeps ").append(reserve).append(" for pools with no connection");
        }
        text.append('.');
        if (largestBudget() > budget) {
            text.append(" That is the fleetBudget of ")
                    .append(names(pool -> pool.budget() == budget))
                    .append("; others have up to ")
                    .append(largestBudget())
                    .append('.');
        }
        return text.append(holders()).toString();
    }

    private String holders() {
        List<PoolLine> holders =
                entries.stream().filter(pool -> pool.slots() > 0).toList();
        var text = new StringJoiner("; ", " Slots held: ", ".").setEmptyValue("");
        holders.stream()
                .limit(NAMES_IN_A_MESSAGE)
                .forEach(pool -> text.add(pool.slots() + " by " + pool + (pool.tiedUp() ? ", on long loans" : "")));
        if (holders.size() > NAMES_IN_A_MESSAGE) {
            List<PoolLine> rest = holders.subList(NAMES_IN_A_MESSAGE, holders.size());
            text.add(rest.stream().mapToInt(PoolLine::slots).sum() + " by " + rest.size() + " more");
        }
        return text.toString();
    }
}

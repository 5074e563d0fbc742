package io.fairpool.internal.fleet;

import java.util.Arrays;
import java.util.List;

/**
 * The share arithmetic, which every pool does for itself on the same facts. Shares are max-min fair: slots go one at a
 * time to whoever has the fewest and wants more, and ties go by the queue.
 *
 * <p>The reserve is left out of that, and gives one slot to each pool that would otherwise have none. Such a pool takes
 * part in the next deal, so the others shrink and the reserve fills again as soon as their loans allow.
 *
 * @param share what this pool is entitled to
 * @param keep what it may hold on to: its share, and more that it holds already and nobody wants
 * @param take how many free slots it may take now
 * @param skip how many free slots go to pools ahead of it, so that pools do not race for the same one
 * @param someoneStarves another busy pool has no share at all
 */
record Deal(int share, int keep, int take, int skip, boolean someoneStarves) {
    /**
     * Deals the budget out.
     *
     * @param queue every pool, in {@link Standing#QUEUE_ORDER}
     * @param self this pool's index in the queue
     * @param reserve slots of the budget that only a pool's first connection may take
     * @param occupied slots in use, which includes those of no pool in the queue: a frozen JVM's, say
     */
    static Deal of(List<Standing> queue, int self, int budget, int reserve, int occupied) {
        int pools = queue.size();
        int[] want = new int[pools];
        int[] held = new int[pools];
        int[] tiedUp = new int[pools];
        for (int i = 0; i < pools; i++) {
            Standing pool = queue.get(i);
            want[i] = pool.want();
            held[i] = pool.held();
            // Slots in another pool's long loans count as its share. Our own do not, so that we go on shrinking.
            tiedUp[i] = i == self ? 0 : pool.tiedUp();
        }
        int usable = budget - Math.max(0, occupied - sum(held));
        int[] shares = fill(tiedUp, want, usable - sum(tiedUp), reserve);
        int[] kept = fill(shares, held, usable - reserve - sum(shares));
        int[] grown = fill(held, shares, budget - occupied, reserve);

        int skip = 0;
        boolean someoneStarves = false;
        for (int i = 0; i < pools; i++) {
            if (i < self) {
                skip += grown[i] - held[i];
            }
            someoneStarves |= i != self && shares[i] == 0 && queue.get(i).busy();
        }
        return new Deal(shares[self], kept[self], grown[self] - held[self], skip, someoneStarves);
    }

    /**
     * Like the other {@code fill}, but the last {@code reserve} slots go only to pools that have none, one each.
     */
    private static int[] fill(int[] from, int[] ceilings, int amount, int reserve) {
        return fill(from, ceilings, Math.max(amount - reserve, Math.min(amount, costOfLevel(from, ceilings, 1))));
    }

    /** Adds {@code amount} to the lowest of {@code from}, earliest first, taking none past its ceiling. */
    private static int[] fill(int[] from, int[] ceilings, int amount) {
        int level = 0;
        int tooHigh = Arrays.stream(ceilings).max().orElse(0) + 1;
        while (tooHigh - level > 1) {
            int middle = (level + tooHigh) >>> 1;
            if (costOfLevel(from, ceilings, middle) <= amount) {
                level = middle;
            } else {
                tooHigh = middle;
            }
        }
        int left = amount - costOfLevel(from, ceilings, level);
        int[] filled = new int[from.length];
        for (int i = 0; i < from.length; i++) {
            filled[i] = Math.max(from[i], Math.min(ceilings[i], level));
            if (left > 0 && filled[i] == level && ceilings[i] > level) {
                filled[i]++;
                left--;
            }
        }
        return filled;
    }

    private static int costOfLevel(int[] from, int[] ceilings, int level) {
        int cost = 0;
        for (int i = 0; i < from.length; i++) {
            cost += Math.max(0, Math.min(ceilings[i], level) - from[i]);
        }
        return cost;
    }

    private static int sum(int[] values) {
        return Arrays.stream(values).sum();
    }
}

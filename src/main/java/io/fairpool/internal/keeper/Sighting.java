package io.fairpool.internal.keeper;

/**
 * What the keeper saw of a loan. Borrowers read no clock round their calls, so this is how the pool knows, to within
 * one look, how long a loan has been running or idle.
 *
 * @param activity the value of {@link Entry#activity}
 * @param since the earliest time at which it can have taken that value
 */
public record Sighting(long loan, int activity, long since) {
    public boolean stillHolds(long currentLoan, int currentActivity) {
        return loan == currentLoan && activity == currentActivity;
    }
}

package io.fairpool.internal.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.internal.sizing.Trial.Outcome;
import org.junit.jupiter.api.Test;

class TrialTest {
    @Test
    void endsWithItsLastPairEvenIfThatSuggestsADescent() {
        var trial = new Trial(100, 50, 1, sample(100, 1_000));
        Outcome outcome = null;
        int pairs = 0;
        while (outcome == null) {
            if (trial.limit() == 100) {
                outcome = trial.add(sample(100, 1_000));
            } else {
                assertThat(trial.limit()).isEqualTo(50);
                // Too noisy to judge, and with a mean gain that is low only at the very end.
                outcome = trial.add(sample(50, ++pairs == 16 ? 2_500 : pairs % 2 == 0 ? 1_050 : 640));
            }
        }
        assertThat(pairs).isEqualTo(16);
    }

    @Test
    void leavesACollapsedSizeWithoutSamplingItAgain() {
        var trial = new Trial(100, 50, 1, sample(100, 100));
        Outcome outcome = null;
        while (outcome == null) {
            int limit = trial.limit();
            assertThat(limit).isLessThan(100);
            outcome = trial.add(sample(limit, limit < 4 ? 500 * limit : 10_000.0 / limit));
        }
        assertThat(outcome).isEqualTo(Outcome.SMALLER);
        assertThat(trial.smaller()).isBetween(4, 8);
    }

    private static Sample sample(int busy, double rate) {
        return new Sample(0.1, busy, 100, 100 * 100, busy, 1, rate, 100, 0);
    }
}

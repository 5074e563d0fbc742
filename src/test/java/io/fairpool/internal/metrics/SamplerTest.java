package io.fairpool.internal.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.IntSummaryStatistics;
import org.junit.jupiter.api.Test;

/** The picks are random; each margin here is at least six standard deviations wide. */
class SamplerTest {
    private long now = -12345;
    private final Sampler sampler = new Sampler(() -> now);

    private int picks(int perSecond, int seconds) {
        int picks = 0;
        for (int i = 0; i < perSecond * seconds; i++) {
            now += 1_000_000_000L / perSecond;
            picks += sampler.picks() ? 1 : 0;
        }
        return picks;
    }

    @Test
    void aLightLoadIsPickedWhole() {
        assertThat(picks(10, 600)).isEqualTo(6000);
    }

    @Test
    void aHeavyLoadIsPickedAtABoundedRate() {
        picks(10_000, 300);
        assertThat(picks(10_000, 60)).isCloseTo(Sampler.PER_MINUTE, within(250));
    }

    @Test
    void theFirstEventOfABurstIsNoLikelierThanTheLast() {
        picks(1000, 300);
        var places = new IntSummaryStatistics();
        for (int burst = 0; burst < 300; burst++) {
            now += 1_000_000_000L;
            for (int place = 1; place <= 1000; place++) {
                if (sampler.picks()) {
                    places.accept(place);
                }
            }
        }
        assertThat(places.getAverage()).isCloseTo(500, within(30.0));
    }

    @Test
    void aFallInTheLoadIsNoticed() {
        picks(100_000, 30);
        now += 3600 * 1_000_000_000L;
        picks(10, 60);
        assertThat(picks(10, 60)).isEqualTo(600);
    }
}

package io.fairpool.spring;

import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.actuate.health.CompositeHealthContributor;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthContributor;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;

/** Puts {@link PoolHealth} in front of Boot 3's {@code db} check, whose structure and switches stay as they are. */
final class Boot3Health implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return name.equals(PoolHealth.BOOTS_BEAN) && bean instanceof HealthContributor boots ? wrap(boots) : bean;
    }

    private static HealthContributor wrap(HealthContributor contributor) {
        if (contributor instanceof CompositeHealthContributor composite) {
            Map<String, HealthContributor> parts = new LinkedHashMap<>();
            composite.forEach(part -> parts.put(part.getName(), wrap(part.getContributor())));
            return CompositeHealthContributor.fromMap(parts);
        }
        if (contributor instanceof HealthIndicator boots) {
            return PoolHealth.behind(boots).map(pool -> wrap(boots, pool)).orElse(boots);
        }
        return contributor;
    }

    private static HealthIndicator wrap(HealthIndicator boots, PoolHealth pool) {
        return () -> pool.check(
                boots::health,
                health -> health.getStatus().equals(Status.UP),
                report -> Health.status(report.status())
                        .withDetails(report.details())
                        .build(),
                (health, more) -> Health.status(health.getStatus())
                        .withDetails(health.getDetails())
                        .withDetails(more)
                        .build());
    }
}

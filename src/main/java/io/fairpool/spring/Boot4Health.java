package io.fairpool.spring;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.health.contributor.CompositeHealthContributor;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthContributor;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;

/** The same as {@link Boot3Health}, for the package to which Boot 4 moved the health types. */
final class Boot4Health implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return name.equals(PoolHealth.BOOTS_BEAN) && bean instanceof HealthContributor boots ? wrap(boots) : bean;
    }

    private static HealthContributor wrap(HealthContributor contributor) {
        if (contributor instanceof CompositeHealthContributor composite) {
            Map<String, HealthContributor> parts = new LinkedHashMap<>();
            composite.forEach(part -> parts.put(part.name(), wrap(part.contributor())));
            return CompositeHealthContributor.fromMap(parts);
        }
        if (contributor instanceof HealthIndicator boots) {
            return PoolHealth.behind(boots).map(pool -> wrap(boots, pool)).orElse(boots);
        }
        return contributor;
    }

    private static HealthIndicator wrap(HealthIndicator boots, PoolHealth pool) {
        return () -> pool.check(
                () -> Objects.requireNonNull(boots.health()),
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

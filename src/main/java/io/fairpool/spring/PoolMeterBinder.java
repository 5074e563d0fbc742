package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import io.fairpool.micrometer.PoolMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ApplicationContext;

/** Publishes the meters of every pool in the context, and of those that come later, as after a refresh. */
final class PoolMeterBinder implements MeterBinder, BeanPostProcessor {
    private static final Logger LOG = LoggerFactory.getLogger(FairpoolInitializer.class);

    private final ApplicationContext context;
    private final List<MeterRegistry> registries = new CopyOnWriteArrayList<>();

    PoolMeterBinder(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Pools.in(context).forEach(pool -> bind(pool, registry));
        registries.add(registry);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof PooledDataSource) {
            Pools.ofNewBean(bean).forEach(pool -> registries.forEach(registry -> bind(pool, registry)));
        }
        return bean;
    }

    private void bind(PooledDataSource pool, MeterRegistry registry) {
        var metrics = new PoolMetrics(pool);
        try {
            (FairpoolKeys.hikariMetrics(context.getEnvironment()) ? metrics.withHikariNames() : metrics)
                    .bindTo(registry);
        } catch (IllegalArgumentException nameTaken) {
            LOG.warn("A pool goes without meters: {}", nameTaken.getMessage());
        }
    }
}

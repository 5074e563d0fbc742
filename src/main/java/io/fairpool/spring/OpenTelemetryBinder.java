package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import io.fairpool.internal.metrics.OpenTelemetryAgent;
import io.fairpool.opentelemetry.PoolInstruments;
import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.OpenTelemetry;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;

/**
 * Publishes every pool to the Java agent if there is one, and otherwise to the context's {@code OpenTelemetry} bean.
 * Without the agent it never calls {@code GlobalOpenTelemetry.get()}, which would install a no-op instance and keep the
 * application from setting its own.
 */
final class OpenTelemetryBinder implements BeanPostProcessor, SmartInitializingSingleton {
    private final ApplicationContext context;
    private final boolean agent = OpenTelemetryAgent.isPresent();
    private final Set<PooledDataSource> bound =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** For the pools that are made after the start, as by a refresh. */
    private volatile @Nullable OpenTelemetry openTelemetryBean;

    OpenTelemetryBinder(ApplicationContext context) {
        this.context = context;
    }

    /** The agent is ready before any bean, so it can see a pool's first connect. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        OpenTelemetry late = openTelemetryBean;
        if (agent && bean instanceof DataSource) {
            bind(GlobalOpenTelemetry.get(), Pools.ofNewBean(bean), agentReportsLegacyNames());
        } else if (late != null) {
            bind(late, Pools.ofNewBean(bean), false);
        }
        return bean;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (!agent) {
            context.getBeanProvider(OpenTelemetry.class).ifUnique(bean -> {
                openTelemetryBean = bean;
                bind(bean, Pools.in(context), false);
            });
        }
    }

    private void bind(OpenTelemetry openTelemetry, List<PooledDataSource> pools, boolean legacyNamesToo) {
        for (PooledDataSource pool : pools) {
            if (bound.add(pool)) {
                PoolInstruments.register(openTelemetry, pool);
                if (legacyNamesToo) {
                    PoolInstruments.registerLegacyNames(openTelemetry, pool);
                }
            }
        }
    }

    /** Boot's environment has the system properties and variables from which the agent takes this option. */
    private boolean agentReportsLegacyNames() {
        List<String> options = Binder.get(context.getEnvironment())
                .bind("otel.semconv-stability.opt-in", Bindable.listOf(String.class))
                .orElse(List.of());
        return !options.contains("database") || options.contains("database/dup");
    }
}

package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import java.util.Arrays;
import java.util.Optional;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aot.AotDetector;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/**
 * Registers the adapter's beans, and finds out whether Boot is going to build a Fairpool pool. Boot 4 moved its JDBC
 * auto-configuration to another package, so its classes are recognised by the ends of their names.
 */
final class BeanRegistrar implements BeanDefinitionRegistryPostProcessor {
    private static final Logger LOG = LoggerFactory.getLogger(FairpoolInitializer.class);

    private static final String BUILDS_ANY_TYPE = ".DataSourceConfiguration$Generic";
    private static final String DETAILS_FROM_PROPERTIES = ".DataSourceAutoConfiguration$PooledDataSourceConfiguration";

    private final ConfigurableApplicationContext context;
    private final SuppliedProperties supplied;

    BeanRegistrar(ConfigurableApplicationContext context, SuppliedProperties supplied) {
        this.context = context;
        this.supplied = supplied;
    }

    /** Runs before configuration classes are read, so that Boot's conditions see these beans. */
    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        if (AotDetector.useGeneratedArtifacts()) {
            return;
        }
        if (!context.containsLocalBean(TypeDeclarer.class.getName())) {
            context.getBeanFactory().registerSingleton(TypeDeclarer.class.getName(), new TypeDeclarer());
        }
        register(registry, PoolMetadataProvider.class);
        register(registry, StartupLoans.class);
        if (isPresent("io.micrometer.core.instrument.MeterRegistry")) {
            register(registry, PoolMeterBinder.class);
        }
        if (isPresent("io.opentelemetry.api.OpenTelemetry")) {
            register(registry, OpenTelemetryBinder.class);
        }
        if (isPresent("org.springframework.boot.actuate.health.HealthIndicator")) {
            register(registry, Boot3Health.class);
        }
        if (isPresent("org.springframework.boot.health.contributor.HealthIndicator")) {
            register(registry, Boot4Health.class);
        }
        // Actuator itself decides whether the endpoint is exposed, and which operations it allows.
        if (isPresent("org.springframework.boot.actuate.endpoint.Access")) {
            register(registry, FairpoolEndpoint.class);
        }
        if (isPresent("org.crac.Resource")) {
            register(registry, CheckpointLifecycle.class);
        }
    }

    /**
     * Gives Boot's bean the pool's class. Boot declares a plain {@code DataSource}, which injection by class and
     * Spring Cloud's list of refreshable classes would not match. Being {@code Ordered}, this runs after configuration
     * classes are read and before Spring Cloud picks its beans.
     */
    private final class TypeDeclarer implements BeanDefinitionRegistryPostProcessor, Ordered {
        @Override
        public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
            supplied.putFirst();
            ConfigurableListableBeanFactory beans = context.getBeanFactory();
            if (declaredBy(beans, BUILDS_ANY_TYPE).map(beans::getBeanDefinition).orElse(null)
                    instanceof RootBeanDefinition definition) {
                poolClass().ifPresent(definition::setTargetType);
                beans.clearMetadataCache();
            }
        }

        @Override
        public int getOrder() {
            return LOWEST_PRECEDENCE;
        }
    }

    /** Runs when every bean is declared and none is built. */
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        supplied.putFirst();
        if (!AotDetector.useGeneratedArtifacts()) {
            registerConfigurer(beans);
        }
        // Read from the bean definition, because ahead-of-time processing keeps that and drops Boot's factory beans.
        if (bootsBean(beans).isEmpty()) {
            backOff(beans);
        }
    }

    private static String bootsBean(ConfigurableListableBeanFactory beans) {
        String configurer = PoolConfigurer.class.getName();
        var argument = beans.containsBeanDefinition(configurer)
                ? beans.getBeanDefinition(configurer)
                        .getConstructorArgumentValues()
                        .getIndexedArgumentValue(0, null)
                : null;
        return argument == null ? "" : String.valueOf(argument.getValue());
    }

    private void registerConfigurer(ConfigurableListableBeanFactory beans) {
        var registry = (BeanDefinitionRegistry) beans;
        Optional<Class<?>> type = poolClass();
        Optional<String> bootsBean = type.flatMap(any -> declaredBy(beans, BUILDS_ANY_TYPE));
        boolean serviceConnection = declaredBy(beans, DETAILS_FROM_PROPERTIES).isEmpty();
        register(registry, PoolConfigurer.class, bootsBean.orElse(""), serviceConnection);
        if (bootsBean.isEmpty() && type.isPresent() && supplied.enabled()) {
            register(registry, OtherDataSources.class);
        }
    }

    /** Fairpool's class or the application's subclass of it; empty if the application chose another type. */
    private Optional<Class<?>> poolClass() {
        return Optional.of(supplied.chosenType().orElse(SuppliedProperties.POOL_CLASS))
                .filter(this::isPresent)
                .<Class<?>>map(name -> ClassUtils.resolveClassName(name, context.getClassLoader()))
                .filter(PooledDataSource.class::isAssignableFrom);
    }

    private void backOff(ConfigurableListableBeanFactory beans) {
        // With no other pool on the class path, DataSourceProperties.initializeDataSourceBuilder() needs the type.
        if (DataSourceBuilder.findType(context.getClassLoader()) != null) {
            supplied.withdraw();
        }
        if (beans.getBeanNamesForType(DataSource.class, true, false).length == 0) {
            return;
        }
        if (!supplied.enabled()) {
            LOG.info("Fairpool is switched off for Spring Boot's data source by {}=false", SuppliedProperties.ENABLED);
        } else if (poolClass().isEmpty()) {
            LOG.info(
                    "Fairpool backs off from Spring Boot's data source because {} is {}. Remove that property to use Fairpool.",
                    SuppliedProperties.TYPE,
                    supplied.chosenType().orElseThrow());
        }
    }

    private static Optional<String> declaredBy(ConfigurableListableBeanFactory beans, String configurationClass) {
        return Arrays.stream(beans.getBeanDefinitionNames())
                .filter(name -> {
                    String factory = beans.getBeanDefinition(name).getFactoryBeanName();
                    return factory != null
                            && factory.startsWith("org.springframework.boot.")
                            && factory.endsWith(configurationClass);
                })
                .findFirst();
    }

    private static void register(BeanDefinitionRegistry registry, Class<?> type, Object... arguments) {
        if (registry.containsBeanDefinition(type.getName())) {
            return;
        }
        var definition = new RootBeanDefinition(type);
        definition.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
        definition.setLazyInit(false);
        definition.setAutowireMode(RootBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        for (int i = 0; i < arguments.length; i++) {
            definition.getConstructorArgumentValues().addIndexedArgumentValue(i, arguments[i]);
        }
        registry.registerBeanDefinition(type.getName(), definition);
    }

    private boolean isPresent(String className) {
        return ClassUtils.isPresent(className, context.getClassLoader());
    }
}

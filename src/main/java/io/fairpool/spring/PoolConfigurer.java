package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.properties.ConfigurationPropertiesBean;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** Applies the application's properties to each pool that is a bean, checks the result, and logs one line about it. */
final class PoolConfigurer implements BeanPostProcessor, PriorityOrdered {
    private static final Logger LOG = LoggerFactory.getLogger(FairpoolInitializer.class);

    private static final List<String> OTHER_POOLS =
            List.of("spring.datasource.tomcat", "spring.datasource.dbcp2", "spring.datasource.oracleucp");

    private final String bootsBean;
    private final boolean serviceConnection;
    private final ApplicationContext context;
    private final Environment environment;
    private final Set<String> suspendable = ConcurrentHashMap.newKeySet();

    /** @param bootsBean the name of the pool that Boot builds, or empty text if it builds none */
    PoolConfigurer(String bootsBean, boolean serviceConnection, ApplicationContext context) {
        this.bootsBean = bootsBean;
        this.serviceConnection = serviceConnection;
        this.context = context;
        this.environment = context.getEnvironment();
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof PooledDataSource pool) {
            if (name.equals(bootsBean)) {
                configureBoots(pool);
            } else {
                reviewDeclared(pool, name);
            }
            TenantResolvers.applyTo(pool, context);
        }
        return bean;
    }

    /** A pool with no database yet is left alone, since the application's code may still be going to complete it. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof PooledDataSource pool && hasDatabase(pool)) {
            pool.validate();
        }
        return bean;
    }

    private static boolean hasDatabase(PooledDataSource pool) {
        return Stream.<@Nullable Object>of(
                        pool.getUrl(),
                        pool.getDataSource(),
                        pool.getDataSourceClassName(),
                        pool.getXaDataSource(),
                        pool.getXaDataSourceClassName())
                .anyMatch(Objects::nonNull);
    }

    /** Whether the pool's properties have HikariCP's {@code allow-pool-suspension}. */
    boolean allowsSuspension(PooledDataSource pool) {
        return suspendable.contains(pool.getName());
    }

    /** Applies the sources of settings from the weakest to the strongest. */
    private void configureBoots(PooledDataSource pool) {
        String url = pool.getUrl();
        String driver = pool.getDriverClassName();
        String username = pool.getUsername();
        String password = pool.getPassword();

        String name = environment.getProperty("spring.datasource.name");
        if (StringUtils.hasText(name)) {
            pool.setName(name);
        }
        var hikari = new HikariKeys(environment);
        KeyReport report = hikari.applyTo(pool);
        FairpoolKeys.apply(environment, pool);
        hikari.capMinimumIdle(pool);
        warnOfOtherPools();
        noteSuspension(pool, HikariKeys.PREFIX);
        noteSuspension(pool, FairpoolKeys.PREFIX);

        List<String> sources = new ArrayList<>(List.of("spring.datasource.*"));
        if (hasKeys(HikariKeys.PREFIX)) {
            sources.add(report.summary());
        }
        if (hasKeys(FairpoolKeys.PREFIX)) {
            sources.add(FairpoolKeys.PREFIX + ".*");
        }
        // A test container or Docker Compose must win over the production address in a properties file.
        if (serviceConnection) {
            pool.setUrl(url);
            pool.setDriverClassName(driver);
            pool.setUsername(username);
            pool.setPassword(password);
            sources.add("a service connection");
        }
        announce(
                bootsBean,
                pool,
                String.join(", ", sources) + ". To switch it off, set " + SuppliedProperties.ENABLED + "=false");
    }

    private void reviewDeclared(PooledDataSource pool, String name) {
        var bound = ConfigurationPropertiesBean.get(context, pool, name);
        String prefix = bound == null ? "" : bound.getAnnotation().prefix();
        if (prefix.isEmpty()) {
            announce(name, pool, "the application's code");
        } else {
            announce(name, pool, DeclaredKeys.review(environment, prefix, pool).summary());
            noteSuspension(pool, prefix);
        }
    }

    private static void announce(String bean, PooledDataSource pool, String sources) {
        LOG.info(
                "Fairpool is the connection pool of bean '{}': {}, with up to {} connections. Its settings come from {}.",
                bean,
                pool.getName(),
                pool.getMaxSize(),
                sources);
    }

    private void noteSuspension(PooledDataSource pool, String prefix) {
        if (new Prefix(environment, prefix)
                .get("allow-pool-suspension", Boolean.class)
                .orElse(false)) {
            suspendable.add(pool.getName());
        }
    }

    private boolean hasKeys(String prefix) {
        return !new Prefix(environment, prefix).unread().isEmpty();
    }

    private void warnOfOtherPools() {
        for (String prefix : OTHER_POOLS) {
            var keys = new Prefix(environment, prefix).unread().keySet();
            if (!keys.isEmpty()) {
                LOG.warn(
                        "Fairpool ignores {} under {}. Its own settings go under {}.",
                        keys,
                        prefix,
                        FairpoolKeys.PREFIX);
            }
        }
    }

    /** Just after Boot binds {@code @ConfigurationProperties}, so that other post-processors see a configured pool. */
    @Override
    public int getOrder() {
        return Ordered.HIGHEST_PRECEDENCE + 2;
    }
}

package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import io.fairpool.api.PoolControl;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;

/** Finds pools behind the proxies and routers that Spring and tracing libraries put around them. */
final class Pools {
    static final String ROUTER = "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource";

    private static final boolean ROUTERS_EXIST = ClassUtils.isPresent(ROUTER, Pools.class.getClassLoader());

    private Pools() {}

    /** The pool that a borrow would reach now. */
    static Optional<PooledDataSource> behind(DataSource dataSource) {
        return Optional.ofNullable(DataSourceUnwrapper.unwrap(dataSource, PoolControl.class, PooledDataSource.class));
    }

    /**
     * The pools of a bean that has just been made. A scoped proxy is skipped: unwrapping it would create
     * its target too early, and the target comes here as a bean of its own.
     */
    static List<PooledDataSource> ofNewBean(Object bean) {
        return bean instanceof DataSource dataSource && !(bean instanceof ScopedObject)
                ? allBehind(dataSource)
                : List.of();
    }

    /** Every pool that a borrow could reach. A router's targets need not be beans. */
    static List<PooledDataSource> allBehind(DataSource dataSource) {
        if (dataSource instanceof ScopedObject proxy && dataSource instanceof PooledDataSource) {
            return allBehind((DataSource) proxy.getTargetObject());
        }
        Collection<DataSource> routes =
                ROUTERS_EXIST && !(dataSource instanceof PooledDataSource) ? Routers.targets(dataSource) : List.of();
        return routes.isEmpty() ? behind(dataSource).stream().toList() : allBehind(routes);
    }

    /** Each pool once, whether Boot or the application declared it. */
    static List<PooledDataSource> in(ListableBeanFactory beans) {
        return allBehind(beans.getBeansOfType(DataSource.class, false, false).values());
    }

    private static List<PooledDataSource> allBehind(Collection<DataSource> dataSources) {
        return dataSources.stream()
                .flatMap(dataSource -> allBehind(dataSource).stream())
                .distinct()
                .toList();
    }

    /** A class of its own, so that it is loaded only if spring-jdbc is there. */
    private static final class Routers {
        static Collection<DataSource> targets(DataSource dataSource) {
            try {
                if (!dataSource.isWrapperFor(AbstractRoutingDataSource.class)) {
                    return List.of();
                }
                var router = dataSource.unwrap(AbstractRoutingDataSource.class);
                var targets = new ArrayList<>(router.getResolvedDataSources().values());
                Optional.ofNullable(router.getResolvedDefaultDataSource()).ifPresent(targets::add);
                return targets;
            } catch (SQLException | RuntimeException cannotTell) {
                // Some wrappers do not implement unwrap, and a router that is not initialised has no targets yet.
                return List.of();
            }
        }
    }
}

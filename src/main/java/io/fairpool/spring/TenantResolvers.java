package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import io.fairpool.api.Tenant;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.core.ResolvableType;

/** Makes the application's {@code Supplier<Tenant>} bean the resolver of each pool that has none of its own. */
final class TenantResolvers {
    private static final ResolvableType RESOLVER = ResolvableType.forClassWithGenerics(Supplier.class, Tenant.class);

    private TenantResolvers() {}

    /** The bean is fetched at each borrow, since it may depend on the pool or have a scope. */
    static void applyTo(PooledDataSource pool, ApplicationContext context) {
        String[] names = BeanFactoryUtils.beanNamesForTypeIncludingAncestors(context, RESOLVER, true, false);
        if (names.length == 0 || pool.getTenantResolver() != null) {
            return;
        }
        ObjectProvider<Supplier<?>> primary = context.getBeanProvider(RESOLVER);
        pool.setTenantResolver(() -> {
            Supplier<?> bean = names.length == 1 ? context.getBean(names[0], Supplier.class) : primary.getObject();
            return (Tenant) bean.get();
        });
    }
}

package io.fairpool.spring;

import static io.fairpool.spring.Contexts.withFairpool;
import static org.assertj.core.api.Assertions.assertThat;

import io.fairpool.PooledDataSource;
import io.fairpool.api.Tenant;
import java.sql.Connection;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

class TenantResolverTest {
    @Configuration(proxyBeanMethods = false)
    static class OtherSupplier {
        @Bean
        Supplier<String> greeting() {
            return () -> "hello";
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class ResolverThatNeedsThePool {
        @Bean
        Supplier<Tenant> currentTenant(DataSource pool) {
            return () -> Tenant.named("acme");
        }
    }

    @Test
    void aSupplierOfTenantsIsTheResolver() {
        withFairpool("spring.datasource.fairpool.tenant-max-size=3")
                .withUserConfiguration(OtherSupplier.class, ResolverThatNeedsThePool.class)
                .run(context -> {
                    var pool = context.getBean(PooledDataSource.class);
                    try (Connection connection = pool.getConnection()) {
                        assertThat(connection.isClosed()).isFalse();
                        assertThat(pool.snapshot().tenants())
                                .singleElement()
                                .matches(use -> use.name().equals("acme"));
                    }
                    assertThat(pool.getTenantMaxSize()).isEqualTo(3);
                });
    }

    @Test
    void anotherSupplierIsNot() {
        withFairpool()
                .withUserConfiguration(OtherSupplier.class)
                .run(context -> assertThat(
                                context.getBean(PooledDataSource.class).getTenantResolver())
                        .isNull());
    }
}

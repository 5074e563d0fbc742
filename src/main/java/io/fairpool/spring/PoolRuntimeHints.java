package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import java.sql.CallableStatement;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** Keeps, in a native image, what Boot and the initializer reach by reflection. */
final class PoolRuntimeHints implements RuntimeHintsRegistrar {
    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
        hints.reflection().registerTypeIfPresent(classLoader, FairpoolInitializer.JDBC_SUPPORT);
        hints.reflection().registerTypeIfPresent(classLoader, Pools.ROUTER);
        for (String indicator : List.of(
                "org.springframework.boot.actuate.jdbc.DataSourceHealthIndicator",
                "org.springframework.boot.jdbc.health.DataSourceHealthIndicator")) {
            hints.reflection()
                    .registerTypeIfPresent(
                            classLoader, indicator, type -> type.withField(PoolHealth.DATA_SOURCE_FIELD));
        }
        Stream.of(Statement.class, PreparedStatement.class, CallableStatement.class)
                .forEach(hints.proxies()::registerJdkProxy);
        for (Class<?> type = PooledDataSource.class; type != Object.class; type = type.getSuperclass()) {
            hints.reflection()
                    .registerType(
                            type,
                            MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS,
                            MemberCategory.INVOKE_PUBLIC_METHODS,
                            MemberCategory.INVOKE_DECLARED_METHODS);
        }
    }
}

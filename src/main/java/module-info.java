import org.jspecify.annotations.NullMarked;

/** Fairpool, a JDBC connection pool. Start at {@code io.fairpool.PooledDataSource}. */
@NullMarked
module io.fairpool {
    requires transitive java.sql;
    requires transitive com.codahale.metrics;
    requires org.slf4j;
    requires java.management;
    requires static io.opentelemetry.api;
    requires static jakarta.transaction;
    requires static java.naming;
    requires static jdk.jfr;
    requires static micrometer.core;
    requires static org.hibernate.orm.core;
    requires static org.jspecify;
    requires static spring.aop;
    requires static spring.beans;
    requires static spring.boot;
    requires static spring.boot.actuator;
    requires static spring.boot.health;
    requires static spring.context;
    requires static spring.core;
    requires static spring.jdbc;

    exports io.fairpool;
    exports io.fairpool.api;
    exports io.fairpool.hibernate;
    exports io.fairpool.jndi;
    exports io.fairpool.jta;
    exports io.fairpool.micrometer;
    exports io.fairpool.opentelemetry;
    exports io.fairpool.spring;

    // Spring builds the adapter's package-private beans by reflection.
    opens io.fairpool.spring;
}

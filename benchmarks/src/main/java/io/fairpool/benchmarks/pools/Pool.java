package io.fairpool.benchmarks.pools;

import com.jolbox.bonecp.BoneCPDataSource;
import com.mchange.v2.c3p0.ComboPooledDataSource;
import com.zaxxer.hikari.HikariDataSource;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.fairpool.PooledDataSource;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.commons.dbcp2.BasicDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.stone.beecp.BeeDataSource;

/** The pools that are compared, and how each is given its sizes and its timeout. */
public enum Pool {
    FAIRPOOL("Fairpool"),
    DEFER_BEGIN("Fairpool, `deferBegin`"),
    TRANSACTION("Fairpool, `pooling=transaction`"),
    HIKARI("HikariCP"),
    HIKARI_TUNED("HikariCP tuned"),
    /** HikariCP, for the caller to reset each connection before closing it. */
    HIKARI_RESET("HikariCP, own reset"),
    /** HikariCP, for the caller to point at PgBouncer. */
    PGBOUNCER("HikariCP, PgBouncer"),
    AGROAL("Agroal"),
    BEECP("BeeCP"),
    TOMCAT("Tomcat"),
    DBCP2("DBCP2"),
    C3P0("c3p0"),
    BONECP("BoneCP"),
    NONE("No pool");

    private final String label;

    Pool(String label) {
        this.label = label;
    }

    /** Each make at its defaults. The other constants are for the experiments that run an application. */
    public static List<Pool> all() {
        return List.of(FAIRPOOL, HIKARI, AGROAL, BEECP, TOMCAT, DBCP2, C3P0, BONECP, NONE);
    }

    /** Leaves out {@link #NONE}, for experiments that mean nothing without a bound on connections. */
    public static List<Pool> real() {
        return all().stream().filter(pool -> pool != NONE).toList();
    }

    public String label() {
        return label;
    }

    public boolean isPeer() {
        return !isFairpool() && this != NONE;
    }

    public boolean isFairpool() {
        return this == FAIRPOOL || this == DEFER_BEGIN || this == TRANSACTION;
    }

    /** Starts the pool, and returns when it has its minimum of connections. */
    public OpenPool open(Settings settings) throws SQLException {
        return open(settings, Map.of());
    }

    /** The same, with further settings by name if this is a Fairpool. */
    public OpenPool open(Settings settings, Map<String, String> further) throws SQLException {
        OpenPool pool = switch (this) {
            case FAIRPOOL -> fairpool(settings, Map.of(), further);
            case DEFER_BEGIN -> fairpool(settings, Map.of("deferBegin", "true"), further);
            case TRANSACTION -> fairpool(settings, Map.of("pooling", "transaction"), further);
            case HIKARI_TUNED -> tunedHikari(settings);
            case HIKARI, HIKARI_RESET, PGBOUNCER -> {
                var source = hikari(settings);
                yield new OpenPool(source::getConnection, source::close);
            }
            case AGROAL -> agroal(settings);
            case BEECP -> beeCp(settings);
            case TOMCAT -> {
                var source = tomcat(settings);
                yield new OpenPool(source::getConnection, source::close);
            }
            case DBCP2 -> dbcp2(settings);
            case C3P0 -> c3p0(settings);
            case BONECP -> boneCp(settings);
            case NONE -> new OpenPool(() -> DriverManager.getConnection(settings.url()), () -> {});
        };
        return pool.filledTo(settings.minSize());
    }

    /** Not started yet, so that an experiment can turn on a feature. */
    public static PooledDataSource fairpool(Settings settings) {
        var source = new PooledDataSource();
        source.setUrl(settings.url());
        source.setMaxSize(settings.maxSize());
        source.setMinSize(settings.minSize());
        source.setAcquireTimeout(settings.timeout());
        return source;
    }

    private static OpenPool fairpool(Settings settings, Map<String, String> mode, Map<String, String> further) {
        var properties = new Properties();
        properties.putAll(mode);
        properties.putAll(further);
        var source = fairpool(settings);
        source.configure(properties);
        return new OpenPool(source::getConnection, source::close);
    }

    /** Not started yet, so that an experiment can turn on a feature. */
    public static HikariDataSource hikari(Settings settings) {
        var source = new HikariDataSource();
        source.setJdbcUrl(settings.url());
        source.setMaximumPoolSize(settings.maxSize());
        source.setMinimumIdle(settings.minSize());
        source.setConnectionTimeout(settings.timeoutMillis());
        return source;
    }

    /** With all that saves round trips. Hibernate must be told that auto-commit is off. */
    private static OpenPool tunedHikari(Settings settings) {
        var source = hikari(settings);
        source.setAutoCommit(false);
        if (!settings.url().startsWith("jdbc:postgresql:")) {
            source.addDataSourceProperty("useLocalSessionState", "true");
            source.addDataSourceProperty("elideSetAutoCommits", "true");
        }
        return new OpenPool(new LazyConnectionDataSourceProxy(source)::getConnection, source::close);
    }

    private static OpenPool agroal(Settings settings) throws SQLException {
        var source = AgroalDataSource.from(new AgroalDataSourceConfigurationSupplier()
                .connectionPoolConfiguration(pool -> pool.initialSize(settings.minSize())
                        .minSize(settings.minSize())
                        .maxSize(settings.maxSize())
                        .acquisitionTimeout(Duration.ofSeconds(1))
                        .connectionFactoryConfiguration(factory -> factory.jdbcUrl(settings.url()))));
        // A borrow during Agroal's first fill can miss its connection and sleep until its timeout,
        // so that is short at first.
        OpenPool pool = new OpenPool(source::getConnection, source::close).filledTo(settings.minSize());
        source.getConfiguration().connectionPoolConfiguration().setAcquisitionTimeout(settings.timeout());
        return pool;
    }

    private static OpenPool beeCp(Settings settings) throws SQLException {
        var source = new BeeDataSource();
        source.setJdbcUrl(settings.url());
        source.setDriverClassName(settings.driverClassName());
        source.setInitialSize(settings.minSize());
        source.setMaxActive(settings.maxSize());
        source.setMaxWait(settings.timeoutMillis());
        return new OpenPool(source::getConnection, source::close);
    }

    /** Not started yet. */
    public static org.apache.tomcat.jdbc.pool.DataSource tomcat(Settings settings) throws SQLException {
        var source = new org.apache.tomcat.jdbc.pool.DataSource();
        source.setUrl(settings.url());
        source.setDriverClassName(settings.driverClassName());
        source.setInitialSize(settings.minSize());
        source.setMinIdle(settings.minSize());
        source.setMaxIdle(settings.maxSize());
        source.setMaxActive(settings.maxSize());
        source.setMaxWait(settings.timeoutMillis());
        return source;
    }

    private static OpenPool dbcp2(Settings settings) {
        var source = new BasicDataSource();
        source.setUrl(settings.url());
        source.setInitialSize(settings.minSize());
        source.setMinIdle(settings.minSize());
        source.setMaxIdle(settings.maxSize());
        source.setMaxTotal(settings.maxSize());
        source.setMaxWait(settings.timeout());
        return new OpenPool(source::getConnection, source::close);
    }

    private static OpenPool c3p0(Settings settings) {
        // It bypasses a silent slf4j, and would log the URL with its password.
        System.setProperty("com.mchange.v2.log.MLog", "com.mchange.v2.log.FallbackMLog");
        System.setProperty("com.mchange.v2.log.FallbackMLog.DEFAULT_CUTOFF_LEVEL", "OFF");
        var source = new ComboPooledDataSource();
        source.setJdbcUrl(settings.url());
        source.setInitialPoolSize(settings.minSize());
        source.setMinPoolSize(settings.minSize());
        source.setMaxPoolSize(settings.maxSize());
        source.setCheckoutTimeout(settings.timeoutMillis());
        return new OpenPool(source::getConnection, source::close);
    }

    private static OpenPool boneCp(Settings settings) {
        var source = new BoneCPDataSource();
        source.setJdbcUrl(settings.url());
        source.setMinConnectionsPerPartition(settings.minSize());
        source.setMaxConnectionsPerPartition(settings.maxSize());
        source.setConnectionTimeoutInMs(settings.timeoutMillis());
        return new OpenPool(source::getConnection, source::close);
    }
}

package io.fairpool.hibernate;

import io.fairpool.PooledDataSource;
import io.fairpool.internal.settings.Secrets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import org.hibernate.engine.jdbc.connections.spi.ConnectionProvider;
import org.hibernate.service.UnknownUnwrapTypeException;
import org.hibernate.service.spi.Configurable;
import org.hibernate.service.spi.ServiceException;
import org.hibernate.service.spi.Stoppable;
import org.slf4j.LoggerFactory;

/**
 * A pool that starts and closes with a Hibernate session factory. Hibernate uses it only when
 * {@code hibernate.connection.provider_class} names this class.
 *
 * <p>It takes Hibernate's own connection settings, then {@code hibernate.hikari.*}, then {@code hibernate.fairpool.*};
 * the later ones win. {@code unwrap(PooledDataSource.class)} gives the pool.
 */
public final class PooledConnectionProvider implements ConnectionProvider, Configurable, Stoppable {
    private static final long serialVersionUID = 1L;

    // Hibernate's services are nominally Serializable, but a serialized session finds its factory by name.
    private final transient PooledDataSource pool = new PooledDataSource();

    /** Makes the provider; Hibernate calls this. */
    public PooledConnectionProvider() {}

    /**
     * Applies the settings and starts the pool.
     *
     * @throws ServiceException if a setting is wrong or the pool cannot start
     */
    @Override
    public void configure(Map<String, Object> settings) {
        try {
            new HibernateSettings(settings).applyTo(pool);
            pool.start();
        } catch (SQLException | RuntimeException e) {
            // Hibernate does not stop a service that failed to start.
            pool.close();
            throw new ServiceException("Cannot start the connection pool: " + e.getMessage(), e);
        }
        logSettings();
    }

    /**
     * Logs what {@code getDatabaseConnectionInfo} would report. Overriding it would break Hibernate before 6.6,
     * which lacks its return type and reflects on this class.
     */
    private void logSettings() {
        String url = Objects.requireNonNullElse(pool.getUrl(), "a data source");
        LoggerFactory.getLogger(PooledConnectionProvider.class)
                .info(
                        "Fairpool is Hibernate's connection pool: {}, on {}, with {} to {} connections and autoCommit={}",
                        pool.getName(),
                        Secrets.NONE.and("url", url).redact(url),
                        pool.getMinSize(),
                        pool.getMaxSize(),
                        pool.isAutoCommit());
    }

    @Override
    public Connection getConnection() throws SQLException {
        return pool.getConnection();
    }

    @Override
    public void closeConnection(Connection connection) throws SQLException {
        connection.close();
    }

    /** {@return false: the next borrow in a transaction would not get the same connection back} */
    @Override
    public boolean supportsAggressiveRelease() {
        return false;
    }

    @Override
    public boolean isUnwrappableAs(Class<?> type) {
        return type.isInstance(this) || type.isInstance(pool);
    }

    @Override
    public <T> T unwrap(Class<T> type) {
        if (!isUnwrappableAs(type)) {
            throw new UnknownUnwrapTypeException(type);
        }
        return type.cast(type.isInstance(this) ? this : pool);
    }

    /** Closes the pool. */
    @Override
    public void stop() {
        pool.close();
    }
}

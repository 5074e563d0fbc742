package io.fairpool;

import io.fairpool.api.Tenant;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A pool as one tenant sees it. It holds nothing, so it needs no closing. */
final class TenantDataSource implements DataSource {
    private final PooledDataSource pool;
    private final Tenant tenant;

    TenantDataSource(PooledDataSource pool, Tenant tenant) {
        this.pool = pool;
        this.tenant = tenant;
    }

    @Override
    public Connection getConnection() throws SQLException {
        return pool.borrow(tenant, null);
    }

    @Override
    public Connection getConnection(@Nullable String username, @Nullable String password) throws SQLException {
        return pool.borrow(pool.loggedInAs(tenant, username, password), null);
    }

    /** Never gives the pool or the vendor's data source: code that unwraps and then borrows would lose the tenant. */
    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        if (!isWrapperFor(type)) {
            throw new SQLException(this + " does not wrap a " + type.getName());
        }
        return type.cast(this);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return type.isInstance(this);
    }

    @Override
    public void setLoginTimeout(int seconds) {
        pool.setLoginTimeout(seconds);
    }

    @Override
    public int getLoginTimeout() {
        return pool.getLoginTimeout();
    }

    @Override
    public void setLogWriter(@Nullable PrintWriter writer) {
        pool.setLogWriter(writer);
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return pool.getLogWriter();
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        return pool.getParentLogger();
    }

    @Override
    public String toString() {
        return pool + " for " + tenant;
    }
}

package io.fairpool.benchmarks.pools;

import com.zaxxer.hikari.HikariDataSource;
import io.fairpool.PooledDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Serves many logins: through one Fairpool, or through a HikariCP pool for each, which is made on demand. */
public final class TenantPools implements AutoCloseable {
    private final Settings settings;
    private final String password;
    private final PooledDataSource shared;
    private final Map<String, HikariDataSource> each = new ConcurrentHashMap<>();

    /** Fairpool's maximum is for all logins together, and HikariCP's for each. All logins have the same password. */
    public TenantPools(Pool pool, Settings settings, String password) {
        this.settings = settings.withMinSize(0);
        this.password = password;
        shared = pool.isFairpool() ? Pool.fairpool(this.settings) : null;
    }

    public Connection borrow(String user) throws SQLException {
        if (shared != null) {
            return shared.getConnection(user, password);
        }
        return each.computeIfAbsent(user, name -> {
                    HikariDataSource source = Pool.hikari(settings);
                    source.setUsername(name);
                    source.setPassword(password);
                    return source;
                })
                .getConnection();
    }

    @Override
    public void close() {
        if (shared != null) {
            shared.close();
        }
        each.values().forEach(HikariDataSource::close);
    }
}

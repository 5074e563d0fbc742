package io.fairpool.servers;

import io.fairpool.PooledDataSource;
import io.fairpool.testing.Postgres;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/**
 * A database to run the behaviour suite on.
 *
 * @param url for the pool
 * @param directUrl for the test's own connections, past any proxy
 */
record Target(Dialect dialect, String url, String directUrl, String user, String password) {
    static Target at(Dialect dialect, String url, String user, String password) {
        return new Target(dialect, url, url, user, password);
    }

    static Target postgres(Postgres.Database database, String url) {
        return new Target(Dialect.POSTGRES, url, database.url(), Postgres.USER, "secret");
    }

    /** Behind PgBouncer a session that may be dirty is not reset: the connection is replaced. */
    boolean isProxied() {
        return !url.equals(directUrl);
    }

    PooledDataSource pool(int maxSize) {
        var pool = new PooledDataSource();
        pool.setUrl(url);
        pool.setUsername(user);
        pool.setPassword(password);
        pool.setMaxSize(maxSize);
        return pool;
    }

    Connection connect() throws SQLException {
        return DriverManager.getConnection(directUrl, user, password);
    }
}

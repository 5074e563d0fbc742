package io.fairpool.servers;

import io.fairpool.PooledDataSource;
import io.fairpool.api.ConnectionHook;
import io.fairpool.api.PinCause;
import io.fairpool.api.PoolListener;
import io.fairpool.api.Pooling;
import jakarta.transaction.TransactionManager;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;

/** A pool in one of the three bindings, and what has happened to it. */
final class Subject implements AutoCloseable {
    enum Binding {
        SESSION,
        TRANSACTION,
        JTA
    }

    final PooledDataSource pool;
    final DataSource source;
    final AtomicInteger logins = new AtomicInteger();
    final List<PinCause> resets = new CopyOnWriteArrayList<>();
    private final Binding binding;

    /** It has one connection. The settings are separated by semicolons. */
    Subject(Target target, Binding binding, String settings) throws Exception {
        this.binding = binding;
        pool = target.pool(1);
        if (binding == Binding.JTA) {
            pool.setUrl(null);
            pool.addDriverProperty("url", target.url());
            pool.setXaDataSourceClassName(
                    switch (target.url().split(":", 3)[1]) {
                        case "postgresql" -> "org.postgresql.xa.PGXADataSource";
                        case "mariadb" -> "org.mariadb.jdbc.MariaDbDataSource";
                        default -> "com.mysql.cj.jdbc.MysqlXADataSource";
                    });
        }
        pool.setPooling(binding == Binding.TRANSACTION ? Pooling.TRANSACTION : Pooling.SESSION);
        pool.setSettings("validateAfter=1h; shutdownTimeout=0; " + settings);
        pool.addListener(new PoolListener() {
            @Override
            public void onConnect(long nanos) {
                logins.incrementAndGet();
            }

            @Override
            public void onReset(PinCause cause) {
                resets.add(cause);
            }
        });
        source = binding == Binding.JTA ? Narayana.shared().wrap(pool) : pool;
    }

    /** Borrows, and runs the work in a transaction of the binding's kind. */
    void transaction(boolean commit, ConnectionHook work) throws Exception {
        TransactionManager manager = binding == Binding.JTA ? Narayana.shared().manager : null;
        if (manager != null) {
            manager.begin();
        }
        boolean done = false;
        try (Connection connection = source.getConnection()) {
            connection.setAutoCommit(false);
            work.apply(connection);
            if (manager == null && commit) {
                connection.commit();
            }
            done = commit;
        } finally {
            if (manager != null && done) {
                manager.commit();
            } else if (manager != null) {
                manager.rollback();
            }
        }
    }

    @Override
    public void close() {
        pool.close();
    }
}

package io.fairpool.benchmarks.stub;

import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;

/** Keeps as much state as the pools need to believe that it is healthy. */
final class StubConnection extends EmptyConnection {
    static final AtomicInteger OPEN = new AtomicInteger();

    static final AtomicInteger OPENED = new AtomicInteger();

    private boolean autoCommit = true;
    private boolean closed;

    StubConnection() {
        OPEN.incrementAndGet();
        OPENED.incrementAndGet();
    }

    @Override
    public Statement createStatement() {
        return new StubStatement();
    }

    @Override
    public PreparedStatement prepareStatement(String sql) {
        return new StubStatement();
    }

    @Override
    public DatabaseMetaData getMetaData() {
        return new EmptyDatabaseMetaData();
    }

    @Override
    public boolean getAutoCommit() {
        return autoCommit;
    }

    @Override
    public void setAutoCommit(boolean autoCommit) {
        this.autoCommit = autoCommit;
    }

    @Override
    public int getTransactionIsolation() {
        return TRANSACTION_READ_COMMITTED;
    }

    @Override
    public Properties getClientInfo() {
        return new Properties();
    }

    @Override
    public Map<String, Class<?>> getTypeMap() {
        return new HashMap<>();
    }

    @Override
    public boolean isValid(int timeout) {
        return !closed;
    }

    @Override
    public boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            OPEN.decrementAndGet();
        }
    }
}

package io.fairpool.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** The JDBC settings that outlive a loan, auto-commit aside, in the order in which they are put back. */
public enum SessionSetting {
    READ_ONLY,
    ISOLATION,
    CATALOG,
    SCHEMA,
    HOLDABILITY,
    TYPE_MAP,
    CLIENT_INFO,
    /** Recorded only where the dialect keeps a statement's timeout in the session. */
    QUERY_TIMEOUT,
    NETWORK_TIMEOUT;

    /** For sets of settings that are held in an int. */
    @SuppressWarnings("EnumOrdinal") // The bits never leave the JVM.
    public int bit() {
        return 1 << ordinal();
    }

    public @Nullable Object read(Connection connection) throws SQLException {
        return switch (this) {
            case READ_ONLY -> connection.isReadOnly();
            case ISOLATION -> connection.getTransactionIsolation();
            case CATALOG -> connection.getCatalog();
            case SCHEMA -> connection.getSchema();
            case HOLDABILITY -> connection.getHoldability();
            case TYPE_MAP -> copyOf(connection.getTypeMap());
            case CLIENT_INFO -> copyOf(connection.getClientInfo());
            case QUERY_TIMEOUT -> {
                try (Statement statement = connection.createStatement()) {
                    yield statement.getQueryTimeout();
                }
            }
            case NETWORK_TIMEOUT -> connection.getNetworkTimeout();
        };
    }

    @SuppressWarnings("unchecked") // The value came from read.
    public void write(Connection connection, @Nullable Object value) throws SQLException {
        switch (this) {
            case READ_ONLY -> connection.setReadOnly(Boolean.TRUE.equals(value));
            case ISOLATION -> connection.setTransactionIsolation(number(value));
            case CATALOG -> connection.setCatalog((String) value);
            case SCHEMA -> connection.setSchema((String) value);
            case HOLDABILITY -> connection.setHoldability(number(value));
            case TYPE_MAP -> connection.setTypeMap(copyOf((Map<String, Class<?>>) value));
            case CLIENT_INFO -> connection.setClientInfo(copyOf((Properties) value));
            case QUERY_TIMEOUT -> {
                try (Statement statement = connection.createStatement()) {
                    statement.setQueryTimeout(number(value));
                }
            }
            case NETWORK_TIMEOUT -> connection.setNetworkTimeout(Runnable::run, number(value));
        }
    }

    /** Drivers keep the map that they are given, and give out the one that they keep. */
    public static @Nullable Map<String, Class<?>> copyOf(@Nullable Map<String, Class<?>> typeMap) {
        return typeMap == null ? null : new HashMap<>(typeMap);
    }

    /** The same goes for client info. */
    public static @Nullable Properties copyOf(@Nullable Properties clientInfo) {
        return clientInfo == null ? null : (Properties) clientInfo.clone();
    }

    private static int number(@Nullable Object value) {
        return (Integer) Objects.requireNonNull(value);
    }
}

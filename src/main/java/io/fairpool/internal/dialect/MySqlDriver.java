package io.fairpool.internal.dialect;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What Connector/J and MariaDB's driver each offer beyond JDBC. Both keep the status flags of the server's last reply. */
abstract class MySqlDriver {
    final VendorApi api;
    final VendorApi.Call id;
    final VendorApi.Call key;
    final VendorApi.Call status;

    boolean batchChangedState;

    private MySqlDriver(VendorApi api, VendorApi.Call id, VendorApi.Call key, VendorApi.Call status) {
        this.api = api;
        this.id = id;
        this.key = key;
        this.status = status;
    }

    /** Null for another driver, or an older one. */
    static @Nullable MySqlDriver of(Connection connection) {
        try {
            VendorApi mySql = VendorApi.of(connection, "com.mysql.cj.jdbc.JdbcConnection");
            VendorApi mariaDb = mySql != null ? null : VendorApi.of(connection, "org.mariadb.jdbc.Connection");
            return mySql != null ? new ConnectorJ(mySql) : mariaDb != null ? new MariaDb(mariaDb) : null;
        } catch (ReflectiveOperationException | SQLException olderDriver) {
            return null;
        }
    }

    abstract boolean hasSeveralHosts();

    /** Whether {@code commit} and {@code rollback} do nothing while the flags show no transaction. */
    abstract boolean trustsFlags();

    abstract boolean hasUnreadWarnings();

    /** Whether the driver skips a setter for the level that its getter last read from the server. */
    boolean cachesIsolationWhenAsked() {
        return false;
    }

    /** Starts to set {@link #batchChangedState} from each reply, since the flags keep only the last. False if it cannot. */
    abstract boolean watchBatch();

    void stopWatching() {}

    /** Whether the flags are those of the statement's last reply, and not from before a stream of rows. */
    abstract boolean hasFinalFlags(Statement statement) throws SQLException;

    /** Whether the driver itself made the server report a change. */
    abstract boolean causesReport(Statement statement) throws SQLException;

    /** Sends COM_RESET_CONNECTION, and drops what the driver remembers of the session. */
    abstract void resetSession() throws ReflectiveOperationException, SQLException;

    /** Runs what the URL has the driver run after a login. */
    abstract void repeatUrlSetup(Connection connection) throws ReflectiveOperationException, SQLException;

    private static final class ConnectorJ extends MySqlDriver {
        private final boolean hasSeveralHosts;
        private final boolean trustsFlags;
        private final boolean cachesIsolation;

        /** Kept here because the driver holds it weakly. */
        private final @Nullable Object listener;

        ConnectorJ(VendorApi api) throws ReflectiveOperationException, SQLException {
            super(
                    api,
                    api.call("getId"),
                    api.call("getSession"),
                    api.call("getSession", "getServerSession", "getStatusFlags"));
            Object outermost = Objects.requireNonNull(VendorApi.invoke(api.target(), "getMultiHostSafeProxy"));
            hasSeveralHosts = !outermost.getClass().getName().endsWith(".ConnectionImpl");
            trustsFlags = isOn("useLocalTransactionState");
            cachesIsolation = !isOn("alwaysSendSetIsolation");
            listener = listen();
        }

        private boolean isOn(String option) throws ReflectiveOperationException, SQLException {
            Object options = VendorApi.invoke(api.target(), "getPropertySet");
            return Boolean.TRUE.equals(
                    VendorApi.invoke(VendorApi.invoke(options, "getBooleanProperty", option), "getValue"));
        }

        @Override
        boolean cachesIsolationWhenAsked() {
            return cachesIsolation;
        }

        private @Nullable Object listen() throws SQLException {
            try {
                Class<?> type =
                        api.load("com.mysql.cj.protocol.ServerSessionStateController$SessionStateChangesListener");
                Method changes = api.load(
                                "com.mysql.cj.protocol.ServerSessionStateController$ServerSessionStateChanges")
                        .getMethod("getSessionStateChangesList");
                Object proxy = Proxy.newProxyInstance(
                        type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                            if (method.getDeclaringClass() == Object.class) {
                                return method.invoke(this, arguments);
                            }
                            batchChangedState |= !((List<?>) changes.invoke(arguments[0])).isEmpty();
                            return null;
                        });
                Object controller = VendorApi.invoke(api.target(), "getServerSessionStateController");
                VendorApi.invoke(controller, "addSessionStateChangesListener", proxy);
                return proxy;
            } catch (ReflectiveOperationException olderDriver) {
                return null;
            }
        }

        @Override
        boolean hasSeveralHosts() {
            return hasSeveralHosts;
        }

        @Override
        boolean trustsFlags() {
            return trustsFlags;
        }

        /** It reports warnings on statements only. */
        @Override
        boolean hasUnreadWarnings() {
            return false;
        }

        @Override
        boolean watchBatch() {
            return listener != null;
        }

        /** The flags are blank while rows stream. */
        @Override
        boolean hasFinalFlags(Statement statement) throws SQLException {
            return status.number() != 0 || statement.getFetchSize() == 0;
        }

        @Override
        boolean causesReport(Statement statement) {
            return false;
        }

        @Override
        void resetSession() throws ReflectiveOperationException, SQLException {
            Object active = Objects.requireNonNull(VendorApi.invoke(api.target(), "getActiveMySQLConnection"));
            Object statements =
                    VendorApi.field(active, "serverSideStatementCache").get(active);
            VendorApi.invoke(active, "setSessionMaxRows", -1);
            VendorApi.invoke(key.value(), "resetSessionState");
            if (statements instanceof Map<?, ?> cache) {
                cache.clear();
            }
        }

        @Override
        void repeatUrlSetup(Connection connection) throws ReflectiveOperationException, SQLException {
            VendorApi.invoke(key.value(), "setSessionVariables");
        }
    }

    private static final class MariaDb extends MySqlDriver {
        private final VendorApi.Call warnings;
        private final VendorApi.Call client;
        private final boolean hasSeveralHosts;
        private final boolean serverIsMariaDb;
        private @Nullable Object watched;

        MariaDb(VendorApi api) throws ReflectiveOperationException, SQLException {
            super(api, api.call("getThreadId"), api.call("getContext"), api.call("getContext", "getServerStatus"));
            client = api.call("getClient");
            warnings = api.call("getContext", "getWarning");
            hasSeveralHosts = !"NONE".equals(String.valueOf(option("haMode")));
            serverIsMariaDb = Boolean.TRUE.equals(
                    VendorApi.invoke(VendorApi.invoke(key.value(), "getVersion"), "isMariaDBServer"));
        }

        private @Nullable Object option(String name) throws ReflectiveOperationException, SQLException {
            return VendorApi.invoke(VendorApi.invoke(key.value(), "getConf"), name);
        }

        @Override
        boolean hasSeveralHosts() {
            return hasSeveralHosts;
        }

        @Override
        boolean trustsFlags() {
            return true;
        }

        /** Its {@code getWarnings} would ask the server, and so overwrite the statement's outcome. */
        @Override
        boolean hasUnreadWarnings() {
            return warnings.number() != 0;
        }

        /** The driver has no listener, so a proxy stands in for the object to which it gives each reply's flags. */
        @Override
        boolean watchBatch() {
            Object context = key.value();
            try {
                Object owner = client.value();
                // A client that replays transactions or has several hosts declares no such field, and casts the object.
                Field field = VendorApi.field(owner, "context");
                Class<?> type = field.getType();
                field.set(
                        owner,
                        Proxy.newProxyInstance(
                                type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                                    if (method.getName().equals("setServerStatus")) {
                                        batchChangedState |= ((Integer) arguments[0] & MySqlSession.STATE_CHANGED) != 0;
                                    }
                                    try {
                                        return method.invoke(context, arguments);
                                    } catch (InvocationTargetException e) {
                                        throw e.getCause();
                                    }
                                }));
                watched = context;
                return true;
            } catch (ReflectiveOperationException | IllegalArgumentException anotherDesign) {
                return false;
            }
        }

        @Override
        void stopWatching() {
            try {
                Object owner = client.value();
                VendorApi.field(owner, "context").set(owner, watched);
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException("the driver's context cannot be put back", e);
            }
        }

        @Override
        boolean hasFinalFlags(Statement statement) throws SQLException {
            return statement.getFetchSize() == 0 || statement.getUpdateCount() >= 0;
        }

        /** It sends these two limits as {@code SET STATEMENT}. */
        @Override
        boolean causesReport(Statement statement) throws SQLException {
            return serverIsMariaDb && (statement.getQueryTimeout() != 0 || statement.getMaxRows() != 0);
        }

        @Override
        void resetSession() throws ReflectiveOperationException, SQLException {
            Object command = api.load("org.mariadb.jdbc.message.client.ResetPacket")
                    .getField("INSTANCE")
                    .get(null);
            VendorApi.invoke(client.value(), "execute", command, true);
            VendorApi.invoke(key.value(), "resetPrepareCache");
            VendorApi.invoke(key.value(), "setTransactionIsolationLevel", (Object) null);
        }

        @Override
        void repeatUrlSetup(Connection connection) throws ReflectiveOperationException, SQLException {
            if (option("sessionVariables") instanceof String variables) {
                Class<?> parser = api.load("org.mariadb.jdbc.util.Security");
                OwnSql.execute(connection, "SET " + VendorApi.invoke(parser, "parseSessionVariables", variables));
            }
            if (option("initSql") instanceof String statements) {
                for (String sql : statements.split(";", -1)) {
                    if (!sql.isBlank()) {
                        OwnSql.execute(connection, sql);
                    }
                }
            }
        }
    }
}

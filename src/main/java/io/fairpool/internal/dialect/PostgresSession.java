package io.fairpool.internal.dialect;

import io.fairpool.api.PinCause;
import java.lang.reflect.Field;
import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A session of pgjdbc, or of Yugabyte's fork of it. */
final class PostgresSession extends DriverSession {
    private static final List<String> DRIVER_TYPES =
            List.of("org.postgresql.core.BaseConnection", "com.yugabyte.core.BaseConnection");

    /** Stands for the original isolation and search path, which no value of a setter is known to equal. */
    private static final Object AS_SET_UP = new Object();

    private static final int FIRST_USER_OID = 16_384;

    static final String ISOLATION = "default_transaction_isolation";
    static final String SEARCH_PATH = "search_path";

    final VendorApi api;
    final TransactionScope scope = new TransactionScope(this);
    private final PostgresReset reset = new PostgresReset(this);

    private final VendorApi.Call transactionState;
    private final VendorApi.Call parameterStatus;
    private final VendorApi.Call cancelQuery;
    private final VendorApi.Call backendPid;
    private final VendorApi.Call queryExecutor;
    private final VendorApi.Call autosave;
    private final VendorApi.Call typeInfo;
    private final Set<String> arrayTypesSeen = ConcurrentHashMap.newKeySet();

    /** The server process that answered first. Behind a proxy the driver is told another number. */
    String firstBackend = "";

    boolean proxied;

    /** What {@code setSchema} is given to put the schema back. */
    private @Nullable String schema;

    private boolean pathNeedsSql;

    /** The driver's prepared statements may have been planned under a search path that ends with the loan. */
    private boolean plansAreStale;

    private PostgresSession(Connection connection, ServerFacts facts, VendorApi api) throws NoSuchMethodException {
        super(connection, facts);
        this.api = api;
        transactionState = api.call("getTransactionState");
        parameterStatus = api.call("getParameterStatus", String.class);
        cancelQuery = api.call("cancelQuery");
        backendPid = api.call("getBackendPID");
        queryExecutor = api.call("getQueryExecutor");
        autosave = api.call("getAutosave");
        typeInfo = api.call("getTypeInfo");
    }

    static DriverSession of(Connection connection, ServerFacts facts) {
        facts.asksCatalog = true;
        try {
            for (String type : DRIVER_TYPES) {
                VendorApi api = VendorApi.of(connection, type);
                if (api != null) {
                    return new PostgresSession(connection, facts, api);
                }
            }
        } catch (NoSuchMethodException olderDriver) {
            // It is used through JDBC alone.
        }
        return new DriverSession(connection, facts);
    }

    @Override
    public boolean beforeSetup(Configured configured) throws SQLException {
        try {
            firstBackend = OwnSql.value(connection, "SELECT pg_catalog.pg_backend_pid()");
        } catch (SQLException e) {
            OwnSql.throwUnlessRefusal(e);
        }
        proxied = !firstBackend.equals(Long.toString(id()));
        // The user's own set-up may build on these two, or override them.
        boolean perTransaction = proxied && !configured.hasCustomSteps() && !switchesServers();
        if (perTransaction) {
            scope.configure(configured.isolation(), configured.schema());
        }
        schema = perTransaction ? null : configured.schema();
        reset.setupMayPrepare = configured.hasCustomSteps();
        pathNeedsSql = configured.hasCustomSteps() || switchesServers();
        return perTransaction;
    }

    @Override
    public void afterSetup() throws SQLException {
        scope.serverIsolation = connection.getTransactionIsolation();
        if (switchesServers()) {
            schema = connection.getSchema(); // A wrapper repeats only a name on its other servers.
        }
        reset.remember();
    }

    /** A reload of the server's configuration could raise the level unseen, unless the session has set it. */
    @Override
    public boolean enableDeferredBegin() throws SQLException {
        if (proxied || scope.serverIsolation != Connection.TRANSACTION_READ_COMMITTED) {
            return false;
        }
        if (reset.settings.put(ISOLATION, "read committed") == null) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        }
        return true;
    }

    @Override
    public long id() {
        return backendPid.number();
    }

    @Override
    public Object key() {
        return queryExecutor.value();
    }

    @Override
    public Deferring deferring() {
        if (switchesServers()) {
            return Deferring.NEVER;
        }
        return proxied ? Deferring.WITHIN_LOAN : Deferring.ACROSS_LOANS;
    }

    @Override
    public Tenancy newTenancy() {
        return switchesServers() ? super.newTenancy() : new PostgresTenancy(this);
    }

    boolean setUpMayHaveSet(String name) {
        return pathNeedsSql || reset.settings.keySet().stream().anyMatch(name::equalsIgnoreCase);
    }

    @Override
    public @Nullable TransactionScope scope() {
        return switchesServers() ? null : scope;
    }

    /** The server reports its state after every exchange, so nothing needs to be guessed. */
    @Override
    public boolean inTransaction(boolean suspected) {
        return !"IDLE".equals(transactionState.value().toString());
    }

    boolean isFailed() {
        return "FAILED".equals(transactionState.value().toString());
    }

    @Override
    public boolean mayBeInTransaction(boolean autoCommit, boolean suspected) {
        return inTransaction(suspected);
    }

    @Override
    public void openTransaction() throws SQLException {
        if (!inTransaction(false)) {
            OwnSql.execute(connection, "SELECT 1");
        }
    }

    /** Runs the pool's SQL inside the borrower's transaction if one is open, and otherwise opens none. */
    List<List<String>> query(String sql) throws SQLException {
        return inTransaction(false) ? OwnSql.rows(connection, sql) : queryOutsideTransaction(sql);
    }

    /** Under {@code autosave=always} the driver would open a subtransaction first, in which the level cannot change. */
    List<List<String>> queryWithoutSavepoint(String sql) throws SQLException {
        Enum<?> mode = (Enum<?>) autosave.value();
        if (!mode.name().equals("ALWAYS")) {
            return OwnSql.rows(connection, sql);
        }
        try {
            VendorApi.invoke(api.target(), "setAutosave", VendorApi.invoke(mode.getDeclaringClass(), "of", "never"));
            try {
                return OwnSql.rows(connection, sql);
            } finally {
                VendorApi.invoke(api.target(), "setAutosave", mode);
            }
        } catch (ReflectiveOperationException e) {
            throw new SQLException("The driver's autosave cannot be turned off to set the isolation level", e);
        }
    }

    @Override
    public void beforeStatement(Effects effects, boolean batch, Dirt dirt) throws SQLException {
        if (effects.takesLock() && !dirt.isEmpty() && dirt.effects().takesLock() && !proxied && !isFailed()) {
            reset.noteEarlierLocks();
        }
    }

    /** The driver keeps its plans unless it has seen {@code SET search_path}, and they then fail with 0A000. */
    @Override
    public void afterStatement(Effects effects, @Nullable String sql, @Nullable Statement statement, Dirt dirt) {
        boolean hidden = effects.has(Effects.HIDES_CODE) || (!effects.functions.isEmpty() && dirt.mayHideChanges());
        if (effects.has(Effects.CHANGES_PATH)
                || effects.hasCause(PinCause.TEMPORARY_TABLE)
                || (hidden && facts.codeChangesPath)) {
            forgetPlans();
            plansAreStale = true;
        }
    }

    /** Has the driver prepare each statement anew, as it does after a change that it has noticed, and look types up anew. */
    void forgetPlans() {
        try {
            Object executor = key();
            Field epoch = VendorApi.field(executor, "deallocateEpoch");
            epoch.setShort(executor, (short) (epoch.getShort(executor) + 1));
            Object types = typeInfo.value();
            var oidsByName = (Map<?, ?>) VendorApi.field(types, "pgNameToOid").get(types);
            oidsByName.values().removeIf(oid -> (int) oid <= 0 || (int) oid >= FIRST_USER_OID);
            arrayTypesSeen.clear();
        } catch (ReflectiveOperationException anotherDesign) {
            // The server still replans for a new path. Only a change of the result's types then fails, once.
        }
    }

    @Override
    public void loanEnded() {
        scope.loanEnded();
        if (plansAreStale) {
            plansAreStale = false;
            forgetPlans();
        }
    }

    @Override
    public boolean losesTrackOfModes(Effects effects, Dirt dirt) {
        if (effects.has(Effects.OWNS_TRANSACTIONS | Effects.CHANGES_ISOLATION)) {
            return true;
        }
        return proxied
                ? scope.hasPath() && effects.names.contains(SEARCH_PATH)
                : dirt.mayHideChanges()
                        || effects.names.contains("default_transaction_read_only")
                        || (effects.has(Effects.CHANGES_PATH) && scope.hasPath());
    }

    /** A default, a trigger or a function may call {@code nextval}. */
    @Override
    public boolean mayDrawKey(Effects effects) {
        return effects.writes() || !effects.functions.isEmpty();
    }

    /** Inside a transaction DISCARD takes its snapshot, after which SET TRANSACTION would fail. */
    @Override
    public boolean forgetKey(Effects next) throws SQLException {
        if (isFailed() || (inTransaction(false) && next.has(Effects.SEVERAL_STATEMENTS) && next.changesSettings())) {
            return false;
        }
        query("DISCARD SEQUENCES");
        return true;
    }

    @Override
    public int restoredByReset() {
        return proxied || switchesServers() ? 0 : SessionSetting.ISOLATION.bit() | SessionSetting.SCHEMA.bit();
    }

    @Override
    public boolean reset(Dirt dirt, @Nullable String thenSql, Consumer<Notice> notices) throws SQLException {
        return reset.run(dirt, thenSql, notices);
    }

    @Override
    public void afterResetSql() throws SQLException {
        if (!proxied) {
            reset.restoreSettings();
        }
        reset.restoreDriver();
    }

    @Override
    public @Nullable Object original(SessionSetting setting) throws SQLException {
        boolean followsServer = setting == SessionSetting.SCHEMA || setting == SessionSetting.ISOLATION;
        return followsServer ? AS_SET_UP : super.original(setting);
    }

    /** Uses the setters where they can say it, so that the driver and its wrappers notice. */
    @Override
    public void restore(SessionSetting setting, @Nullable Object original, boolean changed, boolean doubted)
            throws SQLException {
        if (setting == SessionSetting.SCHEMA) {
            connection.setSchema(schema);
            if (pathNeedsSql) {
                String path = reset.settings.get(SEARCH_PATH);
                OwnSql.execute(connection, "SELECT " + PostgresReset.setConfig(SEARCH_PATH, path));
            }
            forgetPlans();
        } else if (setting != SessionSetting.ISOLATION) {
            super.restore(setting, original, changed, doubted);
        } else if (switchesServers() || reset.settings.containsKey(ISOLATION)) {
            connection.setTransactionIsolation(scope.serverIsolation);
        } else {
            OwnSql.execute(connection, "RESET " + ISOLATION); // The setter would shut out a later reload.
        }
    }

    /** Saves the whole search path, of which JDBC's schema is only the first entry. */
    @Override
    public SchemaStep saveSchema() throws SQLException {
        if (switchesServers()) {
            return super.saveSchema();
        }
        String entries = scope.holdsPathBack()
                ? scope.path()
                : TransactionScope.pathOf(query("SHOW search_path").get(0).get(0));
        return other -> ((PostgresSession) other).scope.usePath(entries);
    }

    /** An unfinished COPY holds the driver's lock, and every other call waits for it. No public method tells of it. */
    @Override
    public boolean isMidExchange() {
        try {
            Object executor = key();
            return VendorApi.field(executor, "lockedFor").get(executor) != null;
        } catch (ReflectiveOperationException cannotTell) {
            return false; // Then the clean-up waits for the lock, until the pool aborts it.
        }
    }

    /** Servers before PostgreSQL 14 do not report these two parameters. */
    @Override
    public boolean reportsWritable() {
        return "off".equals(parameterStatus.invoke("in_hot_standby"))
                && "off".equals(parameterStatus.invoke("default_transaction_read_only"));
    }

    /**
     * Cancels through the connection. After {@code Statement.cancel}, pgjdbc would block the statement's thread until
     * the server answers, even if the connection is aborted.
     */
    @Override
    public boolean cancel() {
        cancelQuery.invoke();
        return true;
    }

    /** A large object is a descriptor, whose number the next transaction uses again. Metadata queries the catalog. */
    @Override
    public boolean valuesUseSession() {
        return true;
    }

    /** An array holds its elements, but looks their type up in the catalog, once for each connection. */
    @Override
    public void detach(Array array) throws SQLException {
        if (arrayTypesSeen.add(String.valueOf(array.getBaseTypeName()))) {
            array.getArray();
        }
    }
}

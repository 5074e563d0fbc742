package io.fairpool;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.CloseReason;
import io.fairpool.api.Credentials;
import io.fairpool.api.PoolControl;
import io.fairpool.api.PoolListener;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.api.Tenant;
import io.fairpool.internal.handle.Handles;
import io.fairpool.internal.handle.Recovery;
import io.fairpool.internal.keeper.Backoff;
import io.fairpool.internal.pool.Diagnosis;
import io.fairpool.internal.pool.Lifecycle;
import io.fairpool.internal.pool.Pool;
import io.fairpool.internal.pool.Snapshot;
import io.fairpool.internal.route.Router;
import io.fairpool.internal.route.TenantRoute;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.runtime.Scheduler;
import io.fairpool.internal.runtime.Workers;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A pool of JDBC connections that serves callers in arrival order, and answers each by its deadline.
 *
 * <pre>{@code
 * try (var pool = new PooledDataSource()) {
 *     pool.setUrl("jdbc:postgresql://localhost/shop");
 *     pool.setMaxSize(20);
 *     try (Connection connection = pool.getConnection()) {
 *         ...
 *     }
 * }
 * }</pre>
 *
 * <p>Its settings are the bean properties of {@link PoolProperties}. It starts at {@link #start()} or the first borrow.
 * All methods are safe to call from any thread.
 */
public class PooledDataSource extends HikariProperties implements DataSource, PoolControl, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PooledDataSource.class);

    static {
        Recovery.makeWith(pool -> new Recovery(((PooledDataSource) pool)::settings, ((PooledDataSource) pool).loader));
    }

    private final Scheduler scheduler;
    private final Lifecycle lifecycle = new Lifecycle();
    private final Listeners listeners = new Listeners();

    // Changed under the lock. A start that fails goes back to having no pool, so that the next caller tries again.
    private volatile @Nullable Router pool;

    private volatile @Nullable SQLException startFailure;
    private @Nullable PoolAssembly assembly;
    private @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();
    private Backoff backoff = new Backoff();
    private int exemptions;
    private volatile @Nullable PrintWriter logWriter;
    private volatile @Nullable Supplier<? extends @Nullable Tenant> tenantResolver;

    /** Makes a pool with the default settings. Its threads will have the caller's context class loader. */
    public PooledDataSource() {
        this(Scheduler.SHARED);
    }

    PooledDataSource(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /**
     * Makes a pool, not yet started, from settings by name.
     *
     * @param properties the settings
     * @return the pool
     * @throws IllegalArgumentException listing every mistake
     */
    public static PooledDataSource fromProperties(Properties properties) {
        PooledDataSource dataSource = new PooledDataSource();
        dataSource.configure(properties);
        dataSource.settings().check();
        return dataSource;
    }

    /**
     * Makes a pool, not yet started, from a properties file in UTF-8.
     *
     * @param file the settings
     * @return the pool
     * @throws IOException if the file cannot be read
     * @throws IllegalArgumentException listing every mistake
     */
    public static PooledDataSource fromFile(Path file) throws IOException {
        return fromProperties(read(file));
    }

    /**
     * Starts the pool now rather than at the first borrow, and waits for its first connection as {@code startTimeout}
     * says. A connect that is in progress has up to {@code openTimeout}. On a running pool it does nothing.
     *
     * @throws SQLException the driver's error if the connect failed, after which the pool can be started again; or an
     *     {@link AcquireTimeoutException} if it is still in progress
     * @throws IllegalArgumentException if the settings contradict each other, or the name is taken
     */
    public void start() throws SQLException {
        demand();
        running(true, false).awaitStart();
    }

    /**
     * Borrows a connection; closing it gives it back. Callers that have to wait are served in arrival order. Under
     * {@code pooling=transaction}, and with replicas, the wait, and its failure, come at the first statement of each
     * transaction.
     *
     * @throws AcquireTimeoutException if there was none by the deadline, saying why
     * @throws SQLException if the pool is closed, its very first connect failed, or the wait was interrupted (the
     *     thread's interrupt flag stays set)
     */
    @Override
    public Connection getConnection() throws SQLException {
        Router current = pool;
        return current != null && tenantResolver == null ? current.borrow() : borrow(resolveTenant(), null);
    }

    /**
     * Borrows a connection with a deadline of its own, in place of {@code acquireTimeout} and its retries.
     *
     * @param timeout the longest wait. With zero or less it does not wait for a busy connection, and gives the check
     *     of an idle one, or the opening of a new one, 100 ms.
     * @return the connection; closing it gives it back
     * @throws SQLException as {@link #getConnection()} does
     */
    public Connection getConnection(Duration timeout) throws SQLException {
        long nanos = TimeUnit.NANOSECONDS.convert(timeout);
        Router current = pool;
        return current != null && tenantResolver == null ? current.borrow(nanos) : borrow(resolveTenant(), nanos);
    }

    /** A null tenant stands for the pool's own identity, and a null timeout for its own. */
    Connection borrow(@Nullable Tenant tenant, @Nullable Long timeoutNanos) throws SQLException {
        Router current = runningFor(tenant, true);
        if (tenant != null) {
            return current.of(tenant).borrow(timeoutNanos);
        }
        return timeoutNanos == null ? current.borrow() : current.borrow(timeoutNanos);
    }

    /**
     * Gives a view of this pool that lends to one tenant, whatever the resolver says. It is cheap, and needs no closing.
     *
     * @param tenant on whose behalf it borrows
     * @return the view
     */
    public DataSource forTenant(Tenant tenant) {
        return new TenantDataSource(this, Objects.requireNonNull(tenant, "tenant"));
    }

    /**
     * Has each borrow ask for its tenant: once, on the caller's thread. What the resolver throws reaches the caller.
     *
     * @param resolver gives the tenant, or null for the pool's own identity; null for no resolver
     */
    public void setTenantResolver(@Nullable Supplier<? extends @Nullable Tenant> resolver) {
        tenantResolver = resolver;
    }

    /** {@return the resolver, if one is set} */
    public @Nullable Supplier<? extends @Nullable Tenant> getTenantResolver() {
        return tenantResolver;
    }

    private @Nullable Tenant resolveTenant() throws SQLException {
        Supplier<? extends @Nullable Tenant> resolver = tenantResolver;
        if (resolver == null) {
            return null;
        }
        TenantRoute.refuseIfXa(settings()); // Even for no tenant: the transaction's next borrower may have one.
        return resolver.get();
    }

    /**
     * Borrows a connection without blocking. The future waits in the same queue as threads do, under the same limits,
     * and fails with what {@link #getConnection()} would throw. Cancelling or completing it leaves the queue; do that
     * on this very future, as a stage derived from it does not pass a cancellation back.
     *
     * <p>If a connection is ready and needs no SQL for a tenant or a hook, the future is complete on return.
     * Otherwise one of the pool's worker threads completes it, and so runs its dependent stages. They may block.
     *
     * @return the future connection, which the caller must close
     */
    public CompletableFuture<Connection> getConnectionAsync() {
        return borrowAsync(null);
    }

    /**
     * As {@link #getConnectionAsync()}, but a future that has to wait is completed by that executor.
     *
     * @param executor runs the future's dependent stages; if it rejects the task, the future fails with its exception
     * @return the future connection, which the caller must close
     */
    public CompletableFuture<Connection> getConnectionAsync(Executor executor) {
        return borrowAsync(Objects.requireNonNull(executor, "executor"));
    }

    private CompletableFuture<Connection> borrowAsync(@Nullable Executor executor) {
        try {
            Tenant tenant = resolveTenant();
            Router current = runningFor(tenant, false);
            return tenant == null
                    ? current.borrowAsync(executor)
                    : current.of(tenant).borrowAsync(executor);
        } catch (SQLException | RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /**
     * Borrows under any user's login, within the same {@code maxSize}. The user becomes a {@link Tenant}, or replaces the
     * credentials of the one that the resolver gives. With the pool's own credentials this is {@link #getConnection()}.
     *
     * @throws SQLException as {@link #getConnection()} does, or the driver's error if the login is refused
     */
    @Override
    public Connection getConnection(@Nullable String username, @Nullable String password) throws SQLException {
        return borrow(loggedInAs(resolveTenant(), username, password), null);
    }

    /** Frameworks pass the pool's own credentials with each borrow, and those must not replace a tenant's. */
    @Nullable
    Tenant loggedInAs(@Nullable Tenant tenant, @Nullable String username, @Nullable String password)
            throws SQLException {
        Credentials own = settings().get(SettingsTable.CREDENTIALS);
        if (sameText(username, own.username()) && sameText(password, own.password())) {
            return tenant;
        }
        String user = Objects.toString(username, "");
        try {
            return (tenant != null ? tenant : Tenant.named(user)).withCredentials(user, Objects.toString(password, ""));
        } catch (IllegalArgumentException e) {
            throw new SQLInvalidAuthorizationSpecException(
                    name() + " needs a username, and no NUL character in that or the password", "28000");
        }
    }

    /** Frameworks pass an absent password as an empty one. */
    private static boolean sameText(@Nullable String one, @Nullable String other) {
        return Objects.toString(one, "").equals(Objects.toString(other, ""));
    }

    private Router runningFor(@Nullable Tenant tenant, boolean mayBlock) throws SQLException {
        Router current = pool;
        return current != null
                ? current
                : running(mayBlock, tenant != null && TenantRoute.hasOwnLogin(tenant, settings()));
    }

    private Router running(boolean mayBlock, boolean forOtherLogin) throws SQLException {
        Router current;
        boolean onCaller;
        lock.lock();
        try {
            if (lifecycle.isClosed()) {
                throw Pool.closedError(name());
            }
            current = pool;
            if (current != null) {
                return current;
            }
            onCaller = mayBlock && !forOtherLogin && Pool.callerMustConnect();
            current = launch(onCaller, forOtherLogin);
        } finally {
            lock.unlock();
        }
        if (onCaller) {
            current.awaitStart();
        }
        return current;
    }

    private Router launch(boolean onCaller, boolean forOtherLogin) {
        settings().check();
        if (startFailure == null) {
            settings().logIneffective();
            LOG.info("{} is starting", name());
            LOG.debug("{}", settings());
        }
        Workers workers = new Workers(scheduler, name(), loader);
        PoolAssembly parts = new PoolAssembly(this, lifecycle, workers, listeners, backoff, this::startFailed);
        parts.router.spareNewLoans(exemptions > 0);
        if (forOtherLogin) {
            parts.router.expectLogins();
        }
        parts.launch(onCaller);
        assembly = parts;
        pool = parts.router;
        return parts.router;
    }

    private void startFailed(SQLException failure) {
        locked(() -> {
            startFailure = failure;
            assembly = null;
            pool = null;
        });
    }

    @Override
    boolean isStarted() {
        return pool != null;
    }

    @Override
    void settingsChanged(Settings next) {
        Router current = pool;
        if (current != null) {
            current.reconfigure(next);
        } else {
            backoff = new Backoff(); // The change may be what mends a failed start.
        }
    }

    /**
     * Closes the pool for good. Waiters fail at once. Borrowers have {@code shutdownTimeout} to finish; then their
     * work is rolled back. It returns within that time plus a second, and a second call does nothing.
     */
    @Override
    public void close() {
        PoolAssembly parts;
        lock.lock();
        try {
            if (!lifecycle.close()) {
                return;
            }
            loader = null;
            parts = assembly;
        } finally {
            lock.unlock();
        }
        if (parts != null) {
            parts.close();
            LOG.info("{} is closed", name());
        }
        listeners.tell(PoolListener::onShutdown);
    }

    @Override
    public boolean isClosed() {
        return lifecycle.isClosed();
    }

    @Override
    public PoolSnapshot snapshot() {
        Router current = pool;
        return current != null ? current.snapshot() : snapshotWithoutPool();
    }

    private Snapshot snapshotWithoutPool() {
        return Snapshot.empty(name(), getMinSize(), getMaxSize(), lifecycle.isSuspended(), startFailure)
                .withReplicas(Router.replicasBeforeStart(settings()), Map.of(), List.of());
    }

    @Override
    public Optional<AcquireTimeoutException> diagnose() {
        Router current = pool;
        if (current != null) {
            return current.diagnose();
        }
        return Optional.ofNullable(startFailure)
                .map(failure ->
                        Diagnosis.ofFailedStart(snapshotWithoutPool(), failure).after(0));
    }

    @Override
    public void renew() {
        Router current = pool;
        if (current != null) {
            current.retireAll(CloseReason.RENEWED);
        }
    }

    @Override
    public void evict(Connection connection) {
        Router current = pool;
        if (current == null ? !Handles.isClosed(connection) : !current.handles.evict(connection)) {
            throw notOurs();
        }
    }

    @Override
    public void markLongLived(Connection connection) {
        Router current = pool;
        if (current == null ? !Handles.isClosed(connection) : !current.handles.markLongLived(connection)) {
            throw notOurs();
        }
    }

    private IllegalArgumentException notOurs() {
        return new IllegalArgumentException("The connection is not from " + name());
    }

    @Override
    public boolean revoke(long id) {
        Router current = pool;
        return current != null && current.revoke(id);
    }

    /**
     * Exempts from {@code maxLoanTime} the current loans, and all that begin before a stage completes, such as those of
     * migrations while an application starts. Under Spring Boot this is done for you.
     *
     * @param end ends the exemption for later loans, whether it completes normally or not
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void spareLoansUntil(CompletionStage<?> end) {
        Objects.requireNonNull(end, "end");
        countExemptions(1);
        end.whenComplete((result, failure) -> countExemptions(-1));
    }

    private void countExemptions(int change) {
        locked(() -> {
            exemptions += change;
            Router current = pool;
            if (current != null) {
                current.spareNewLoans(exemptions > 0);
            }
        });
    }

    @Override
    public void suspend() {
        setSuspended(true);
    }

    @Override
    public boolean suspend(Duration timeout) throws InterruptedException {
        long nanos = TimeUnit.NANOSECONDS.convert(timeout);
        setSuspended(true);
        Router current = pool;
        return current == null || current.awaitEmpty(nanos);
    }

    @Override
    public void resume() {
        setSuspended(false);
    }

    /**
     * Leaves a suspended pool empty until the next borrow or {@link #start()}, which then resumes it. Until then the
     * snapshot shows it as suspended. If a caller is waiting already, it resumes at once. On a pool that is not
     * suspended it does nothing.
     */
    public void resumeOnDemand() {
        lifecycle.resumeOnDemand();
        if (snapshot().waiting() > 0) {
            demand();
        }
    }

    private void demand() {
        Router current = pool;
        if (lifecycle.demanded() && current != null) {
            current.wake();
        }
    }

    private void setSuspended(boolean suspend) {
        locked(() -> {
            Router current = pool;
            if (lifecycle.setSuspended(suspend) && current != null) {
                if (suspend) {
                    current.retireAll(CloseReason.SUSPENDED);
                } else {
                    current.wake();
                }
                LOG.info("{} is {}", name(), suspend ? "suspended" : "resumed");
            }
        });
    }

    @Override
    public void addListener(PoolListener listener) {
        listeners.add(Objects.requireNonNull(listener, "listener"));
    }

    @Override
    public void removeListener(PoolListener listener) {
        listeners.remove(listener);
    }

    /** Sets {@code openTimeout} in seconds; 0 leaves it as it is. */
    @Override
    public void setLoginTimeout(int seconds) {
        if (seconds != 0) {
            setOpenTimeout(Duration.ofSeconds(seconds));
        }
    }

    /** {@return {@code openTimeout} in seconds} */
    @Override
    public int getLoginTimeout() {
        return (int) Math.min(Integer.MAX_VALUE, getOpenTimeout().toSeconds());
    }

    /** Keeps the writer for {@link #getLogWriter()} only: the pool logs through SLF4J. */
    @Override
    public void setLogWriter(@Nullable PrintWriter writer) {
        logWriter = writer;
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return logWriter;
    }

    /** Always throws: the pool logs through SLF4J. */
    @Override
    public java.util.logging.Logger getParentLogger() throws SQLFeatureNotSupportedException {
        throw new SQLFeatureNotSupportedException("Fairpool logs through SLF4J");
    }

    /** Gives this pool, or else the vendor's data source that was set as {@code dataSource}. */
    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        if (type.isInstance(this)) {
            return type.cast(this);
        }
        DataSource vendor = settings().find(SettingsTable.DATA_SOURCE);
        if (vendor == null) {
            throw new SQLException(name() + " does not wrap a " + type.getName());
        }
        return type.isInstance(vendor) ? type.cast(vendor) : vendor.unwrap(type);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) throws SQLException {
        DataSource vendor = settings().find(SettingsTable.DATA_SOURCE);
        return type.isInstance(this) || (vendor != null && (type.isInstance(vendor) || vendor.isWrapperFor(type)));
    }

    /** {@return the pool's name, and no setting} */
    @Override
    public String toString() {
        return "PooledDataSource (" + name() + ")";
    }

    private String name() {
        return settings().get(SettingsTable.NAME);
    }

    private void locked(Runnable change) {
        lock.lock();
        try {
            change.run();
        } finally {
            lock.unlock();
        }
    }
}

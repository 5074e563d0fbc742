package io.fairpool.internal.metrics;

import io.fairpool.api.Credentials;
import io.fairpool.api.PoolControl;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanParameterInfo;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/** One pool's bean in the platform MBean server. */
final class ManagedPool extends ManagedSettings implements Attachment {
    /** The operations' parameter names. Without them a console shows only p0 and p1. */
    private static final Map<String, List<String>> PARAMETERS = Map.of(
            "resize",
            List.of("minSize", "maxSize"),
            "changeCredentials",
            List.of("username", "password"),
            "revoke",
            List.of("id"));

    private final String poolName;
    private final PoolControl pool;

    /** Null once this bean is unregistered, by anyone, since another pool may then have taken the name. */
    private volatile @Nullable ObjectName registeredAs;

    private ManagedPool(
            String poolName, Supplier<Settings> settings, Consumer<Properties> reconfigure, PoolControl pool) {
        super(settings, reconfigure);
        this.poolName = poolName;
        this.pool = pool;
    }

    static Attachment attach(
            String poolName, Supplier<Settings> settings, Consumer<Properties> reconfigure, PoolControl pool) {
        var bean = new ManagedPool(poolName, settings, reconfigure, pool);
        String name =
                "io.fairpool:type=Pool,name=" + (poolName.matches("[\\w.-]+") ? poolName : ObjectName.quote(poolName));
        try {
            bean.registeredAs = ManagementFactory.getPlatformMBeanServer()
                    .registerMBean(bean, new ObjectName(name))
                    .getObjectName();
            return bean;
        } catch (InstanceAlreadyExistsException clash) {
            throw new IllegalArgumentException(
                    "Pool '" + poolName + "' cannot register with JMX: " + name
                            + " is taken. Give each pool its own name, or close the other pool first.",
                    clash);
        } catch (JMException e) {
            throw new IllegalStateException("Pool '" + poolName + "' cannot register with JMX", e);
        }
    }

    @Override
    public void close() {
        ObjectName name = registeredAs;
        if (name != null) {
            try {
                ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
            } catch (JMException e) {
                throw new IllegalStateException("Cannot unregister " + name, e);
            }
        }
    }

    @Override
    public void postDeregister() {
        registeredAs = null;
        super.postDeregister();
    }

    @Override
    protected String getParameterName(MBeanOperationInfo operation, MBeanParameterInfo parameter, int index) {
        List<String> names = PARAMETERS.get(operation.getName());
        return names == null ? parameter.getName() : names.get(index);
    }

    @Override
    public String getName() {
        return poolName;
    }

    @Override
    public String getUrl() {
        Settings now = settings.get();
        return now.secrets().redact(Objects.requireNonNullElse(now.find(SettingsTable.URL), ""));
    }

    @Override
    public int getTotal() {
        return pool.snapshot().total();
    }

    @Override
    public int getIdle() {
        return pool.snapshot().idle();
    }

    @Override
    public int getActive() {
        return pool.snapshot().active();
    }

    @Override
    public int getWaiting() {
        return pool.snapshot().waiting();
    }

    @Override
    public int getConnecting() {
        return pool.snapshot().connecting();
    }

    @Override
    public int getLimit() {
        return pool.snapshot().limit();
    }

    @Override
    public boolean isSuspended() {
        return pool.snapshot().suspended();
    }

    @Override
    public String getConnectFailure() {
        return pool.snapshot().connectFailure().map(Throwable::toString).orElse("");
    }

    @Override
    public List<String> getLoans() {
        return pool.snapshot().loans().stream().map(Object::toString).toList();
    }

    @Override
    public boolean revoke(long id) {
        return pool.revoke(id);
    }

    @Override
    public void resize(int minSize, int maxSize) {
        apply(Map.of(SettingsTable.MIN_SIZE.name(), minSize, SettingsTable.MAX_SIZE.name(), maxSize));
    }

    @Override
    public void changeCredentials(String username, String password) {
        apply(Map.of(SettingsTable.CREDENTIALS.name(), new Credentials(username, password)));
    }

    @Override
    public void renew() {
        pool.renew();
    }

    @Override
    public void suspend() {
        pool.suspend();
    }

    @Override
    public void resume() {
        pool.resume();
    }
}

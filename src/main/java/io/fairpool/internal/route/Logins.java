package io.fairpool.internal.route;

import io.fairpool.api.CloseReason;
import io.fairpool.api.Credentials;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.internal.handle.Handles;
import io.fairpool.internal.keeper.Backoff;
import io.fairpool.internal.keeper.Keeper;
import io.fairpool.internal.keeper.Opener;
import io.fairpool.internal.keeper.Places;
import io.fairpool.internal.pool.Pool;
import io.fairpool.internal.pool.Snapshot;
import io.fairpool.internal.pool.Surroundings;
import io.fairpool.internal.pool.TenantLoad;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.runtime.Pass;
import io.fairpool.internal.runtime.Scheduler;
import io.fairpool.internal.runtime.Throttle;
import io.fairpool.internal.session.ConnectionFactory;
import io.fairpool.internal.session.Session;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The pools of the tenants' own logins. Each is made on demand, shares {@code maxSize} with the others and the primary
 * through {@link Places}, and is forgotten once it has neither a connection nor a caller.
 *
 * <p>A caller may find a pool just as the scheduler forgets it. The pool's turns decide: either the caller's has begun and
 * the pool stays, or it is refused and the caller makes a new pool. {@code lock} keeps a new pool from missing a change of
 * the settings. The scheduler never takes it.
 */
final class Logins implements Scheduler.Job {
    private final Pool primary;
    private final Handles handles;
    private final Surroundings around;
    private final Clock clock;
    private final Scheduler.Task task;
    private final Places places;
    private final Map<LoginKey, Login> byKey = new ConcurrentHashMap<>();
    private final Setbacks setbacks = new Setbacks();
    private final Throttle failureLog = new Throttle();

    private final Lock lock = new ReentrantLock();
    private volatile Settings settings;
    private volatile boolean hosting;
    private boolean sparesLoans;

    Logins(Settings settings, Pool primary, Handles handles, Surroundings around) {
        this.settings = settings;
        this.primary = primary;
        this.handles = handles;
        this.around = around;
        clock = around.workers().clock();
        task = around.workers().newTask();
        places = new Places(task::wake, clock.nanos());
    }

    /** One login, and the opener of its pool. */
    final class Login implements Opener {
        final Pool pool;
        final Handles handles = Logins.this.handles.forAnotherLogin();
        private final LoginKey key;
        private final String tenantName;
        private final ConnectionFactory factory;

        /** Its first connection is still to close those of the user's other passwords. */
        private final AtomicBoolean outdatesOthers;

        private Login(LoginKey key, String tenantName) throws SQLException {
            this.key = key;
            this.tenantName = tenantName;
            Settings own = key.settings(settings);
            factory = new ConnectionFactory(own, clock);
            Setbacks.Setback last = setbacks.take(key);
            boolean wasOutdated = last != null && last.backoff() == null;
            outdatesOthers = new AtomicBoolean(!wasOutdated);
            Backoff backoff = last == null || last.backoff() == null ? new Backoff() : last.backoff();
            pool = new Pool(own, around, steering -> new Keeper.Supply(this, List.of(), backoff), failure -> {
                setbacks.note(key, backoff, clock.nanos());
                byKey.remove(key, this);
            });
        }

        @Override
        public Session open(Credentials credentials, long loginBound) throws SQLException {
            Session session =
                    factory.open(credentials, loginBound, settings.nanosOrForever(SettingsTable.OPEN_TIMEOUT));
            if (outdatesOthers.getAndSet(false)) {
                byKey.values().stream()
                        .filter(other -> key.isSameUser(other.key))
                        .forEach(Login::outdate);
            }
            return session;
        }

        /** The user has logged in with another password. If this one still works, the two then live side by side. */
        private void outdate() {
            setbacks.note(key, null, clock.nanos());
            pool.retireAll(CloseReason.RENEWED);
        }

        @Override
        public boolean mayInterrupt() {
            return factory.mayInterrupt();
        }
    }

    Settings settings() {
        return settings;
    }

    /** Has the primary share its places from now on; false if its start has failed. */
    boolean host() {
        lock.lock();
        try {
            hosting = hosting || primary.join(places, true, this::whole);
            return hosting;
        } finally {
            lock.unlock();
        }
    }

    Login find(LoginKey key, String tenantName) throws SQLException {
        Login login = byKey.get(key);
        return login != null ? login : make(key, tenantName);
    }

    private Login make(LoginKey key, String tenantName) throws SQLException {
        lock.lock();
        try {
            if (!host() || around.lifecycle().isClosed()) {
                throw Pool.closedError(around.workers().poolName());
            }
            Login login = byKey.get(key);
            if (login == null) {
                task.start(this);
                login = new Login(key, tenantName);
                login.pool.spareNewLoans(sparesLoans);
                login.pool.join(places, false, this::whole);
                login.pool.launch(false);
                byKey.put(key, login);
            }
            return login;
        } finally {
            lock.unlock();
        }
    }

    void forget(Login login) {
        byKey.remove(login.key, login);
    }

    @Override
    public void run(Pass pass) {
        if (around.lifecycle().isClosed()) {
            task.end();
            setbacks.clear();
            return;
        }
        byKey.values().removeIf(login -> login.pool.endIfUnused());
        setbacks.expire(pass);
        places.deal(pass, settings.get(SettingsTable.MAX_SIZE));
    }

    @Override
    public void failed(Throwable failure) {
        if (failureLog.admits(clock.nanos())) {
            around.log()
                    .error(
                            "A background pass of {} failed; the pool goes on",
                            around.workers().poolName(),
                            failure);
        }
    }

    void reconfigure(Settings next) {
        lock.lock();
        try {
            settings = next;
            for (Login login : byKey.values()) {
                login.pool.reconfigure(login.key.settings(next));
            }
        } catch (SQLException impossible) {
            throw new IllegalStateException("The URL has not changed since the login's pool was made", impossible);
        } finally {
            lock.unlock();
        }
    }

    /** For the pools that are made from now on. */
    void spareNewLoans(boolean spare) {
        lock.lock();
        try {
            sparesLoans = spare;
        } finally {
            lock.unlock();
        }
    }

    List<Pool> pools() {
        return byKey.values().stream().map(login -> login.pool).toList();
    }

    /** Call it once the lifecycle is closed. Returns the pools, of which there will be no more, for the caller to close. */
    List<Pool> close() {
        lock.lock();
        try {
            task.wake();
            List<Pool> pools = pools();
            byKey.clear();
            return pools;
        } finally {
            lock.unlock();
        }
    }

    /** The state of the primary and all logins together. */
    Snapshot whole() {
        if (!hosting) {
            return primary.snapshot();
        }
        Snapshot own = primary.ownSnapshot();
        List<Snapshot> parts = new ArrayList<>(List.of(own));
        List<PoolSnapshot.TenantUse> tenants = new ArrayList<>();
        for (Login login : byKey.values()) {
            Snapshot part = login.pool.ownSnapshot();
            parts.add(part);
            tenants.add(new TenantLoad(login.tenantName, 0, part.idle(), 0));
        }
        parts.forEach(part -> tenants.addAll(part.tenants()));
        int active = parts.stream().mapToInt(Snapshot::active).sum();
        Snapshot all = own.withUse(
                parts.stream().mapToInt(Snapshot::idle).sum(),
                active,
                handles.open(active),
                parts.stream().mapToInt(Snapshot::waiting).sum(),
                parts.stream().mapToInt(Snapshot::connecting).sum(),
                parts.stream()
                        .flatMap(part -> part.loans().stream())
                        .sorted(Comparator.comparing(PoolSnapshot.Loan::age).reversed())
                        .toList(),
                TenantLoad.byName(tenants.stream()));
        return around.complete().apply(all);
    }
}

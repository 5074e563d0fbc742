package io.fairpool.internal.handle;

import io.fairpool.api.PinCause;
import io.fairpool.api.Pooling;
import io.fairpool.internal.bag.Seat;
import io.fairpool.internal.dialect.Dialect;
import io.fairpool.internal.session.Notices;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes the handles of one pool, and holds what they share. Any thread may use it. */
public final class Handles implements Binder {
    final String poolName;
    final Route route;
    final Notices notices;
    final boolean sharesSessions;

    private final Hooks hooks;
    private final SessionBinding forSession;
    private final boolean bindsLate;
    private final LongAdder open;
    private final Learned learned;

    /** What the loans of one login have shown. */
    private static final class Learned {
        /** Null until the first loan under transaction pooling, and for good on a database that cannot share sessions. */
        volatile @Nullable Dialect dialect;

        /** The packed modes of a new connection, as a recent loan saw them. */
        volatile int defaults;
    }

    public Handles(Settings settings, Route route, Notices notices) {
        this.route = route;
        this.notices = notices;
        poolName = settings.get(SettingsTable.NAME);
        sharesSessions = settings.get(SettingsTable.POOLING) == Pooling.TRANSACTION;
        bindsLate = sharesSessions || SettingsTable.hasReplicas(settings);
        hooks = new Hooks(
                settings.find(SettingsTable.BORROW_HOOK),
                settings.find(SettingsTable.RETURN_HOOK),
                settings.get(SettingsTable.AUTO_COMMIT));
        forSession = new SessionBinding(hooks);
        open = new LongAdder();
        learned = new Learned();
    }

    private Handles(Handles pool, Route route, Learned learned, boolean bindsLate) {
        this.bindsLate = bindsLate;
        this.route = route;
        this.learned = learned;
        notices = pool.notices;
        poolName = pool.poolName;
        sharesSessions = pool.sharesSessions;
        hooks = pool.hooks;
        forSession = pool.forSession;
        open = pool.open;
    }

    /** For handles that take their loans by a tenant's route. */
    public Handles through(Route tenants) {
        return new Handles(this, tenants, learned, bindsLate);
    }

    /** For a login whose database and defaults may differ from the pool's, and that has no replicas. */
    public Handles forAnotherLogin() {
        return new Handles(this, route, new Learned(), sharesSessions);
    }

    /** Whether handles come from {@link #withoutLoan}. */
    public boolean bindLate() {
        return bindsLate;
    }

    @Override
    public boolean mayBlock() {
        return hooks.hasBorrowHook();
    }

    /** The handle has its connection until it is closed. */
    @Override
    public Connection on(Lender lender, long id) throws SQLException {
        if (bindsLate) {
            return keeping(Loan.of(lender, id, null));
        }
        Handle handle;
        try {
            handle = new Handle(forSession, lender, id);
        } catch (Throwable e) {
            lender.releaseUnused(id);
            throw e;
        }
        return hooked(handle);
    }

    /** The same for a loan that has begun. */
    public Connection on(Loan loan) throws SQLException {
        return bindsLate ? keeping(loan) : hooked(new Handle(forSession, loan));
    }

    /** Until the pool has lent once, this waits for a connection, so that a failed start shows. */
    public Connection withoutLoan(@Nullable Long timeoutNanos) throws SQLException {
        if (learned.dialect == null) {
            Loan loan = route.lend(new Request(0, null, timeoutNanos, route.tenant()));
            if (!learnFrom(loan)) {
                return hooked(new Handle(forSession, loan));
            }
            loan.lender.release(loan, null, false);
        }
        TransactionBinding binding = newBinding(hooks, timeoutNanos);
        Handle handle = hooked(new Handle(binding, null, Seat.NO_LOAN));
        if (hooks.hasBorrowHook()) {
            binding.hookRan(handle);
        }
        return handle;
    }

    TransactionBinding newBinding(Hooks own, @Nullable Long timeoutNanos) {
        ReadRouting reads = route.reads();
        return reads == null
                ? new TransactionBinding(this, own, timeoutNanos)
                : new ReplicaBinding(this, own, timeoutNanos, reads);
    }

    /** A future's handle never waits again: its thread may be one that other futures need in order to finish. */
    private Connection keeping(Loan loan) throws SQLException {
        if (learned.dialect == null && !learnFrom(loan)) {
            return hooked(new Handle(forSession, loan));
        }
        var binding = newBinding(hooks, null);
        binding.keep(loan);
        return hooked(new Handle(binding, null, Seat.NO_LOAN));
    }

    private Handle hooked(Handle handle) throws SQLException {
        if (hooks.any()) {
            hooks.onBorrow(handle, false);
        }
        return handle;
    }

    private boolean learnFrom(Loan loan) {
        Dialect found = loan.session.dialect();
        if (found.isWellKnown()) {
            learned.defaults = loan.state().defaults();
            ReadRouting reads = route.reads();
            if (reads != null) {
                reads.start(loan);
            }
            learned.dialect = found;
        } else {
            notices.pinned(PinCause.UNKNOWN_DATABASE, null, found.flavour());
        }
        return found.isWellKnown();
    }

    int defaults() {
        return learned.defaults;
    }

    void noteDefaults(int modes) {
        if (learned.defaults != modes) {
            learned.defaults = modes;
        }
    }

    boolean hasTransactionalSchema() {
        return Objects.requireNonNull(learned.dialect).hasTransactionalSchema();
    }

    void count(int change) {
        open.add(change);
    }

    /** The handles that are open, given the number of loans. */
    public int open(int onLoan) {
        return Math.max(learned.dialect == null ? onLoan : 0, open.intValue());
    }

    /** Has the handle's present connection replaced. Returns false if it is open, and not from this pool. */
    public boolean evict(Connection connection) {
        return ifOurs(connection, handle -> {
            Loan loan = handle.binding.present(handle);
            if (loan != null) {
                loan.lender.evict(loan.id);
            }
        });
    }

    /** Marks the handle's present loan, and its later ones. Returns false as {@link #evict} does. */
    public boolean markLongLived(Connection connection) {
        return ifOurs(connection, handle -> handle.binding.markLongLived(handle));
    }

    /** The connection may be a framework's wrapper of a handle. */
    private boolean ifOurs(Connection connection, Consumer<Handle> action) {
        Handle handle;
        try {
            handle = connection instanceof Handle own ? own : connection.unwrap(Handle.class);
        } catch (SQLException closedOrForeign) {
            return isClosed(connection);
        }
        boolean ours = handle != null && hooks.equals(handle.binding.hooks);
        if (ours && handle.binding.isOpen(handle)) {
            action.accept(handle);
        }
        return ours;
    }

    public static boolean isClosed(Connection connection) {
        try {
            return connection.isClosed();
        } catch (SQLException cannotTell) {
            return false;
        }
    }
}

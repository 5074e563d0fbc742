package io.fairpool.internal.session;

import io.fairpool.api.PinCause;
import io.fairpool.internal.dialect.Flavour;
import io.fairpool.internal.dialect.Notice;
import io.fairpool.internal.dialect.SqlMask;
import io.fairpool.internal.runtime.Listeners;
import io.fairpool.internal.runtime.Log;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Tells a pool's listeners of each reset, and its log of each kind of trouble, once. Any thread may use it. */
public final class Notices {
    private static final int MAX_SQL_LENGTH = 300;
    private static final int MAX_REMEMBERED = 100;

    private final String poolName;
    private final Listeners listeners;
    private final Log log;
    private final Set<String> logged = ConcurrentHashMap.newKeySet();

    public Notices(String poolName, Listeners listeners, Log log) {
        this.poolName = poolName;
        this.listeners = listeners;
        this.log = log;
    }

    void reset(PinCause cause) {
        listeners.tell(listener -> listener.onReset(cause));
    }

    void tell(Notice notice, @Nullable String sql, Flavour flavour) {
        boolean forEachSql = notice == Notice.UNDONE && logged.size() < MAX_REMEMBERED;
        if (forEachSql || logged.add(notice.name())) {
            String shown = shown(sql, flavour);
            if (!forEachSql || logged.add(shown)) {
                log.warn("{} {}. This is logged once{}", poolName, notice.text, shown);
            }
        }
    }

    /** A handle has to keep its session. */
    public void pinned(PinCause cause, @Nullable String sql, Flavour flavour) {
        listeners.tell(listener -> listener.onPin(cause));
        if (!logged.add(cause.name())) {
            return;
        }
        if (cause == PinCause.UNKNOWN_DATABASE) {
            log.warn(
                    "{} has pooling=transaction, which needs PostgreSQL, MySQL or MariaDB. Every handle stays pinned"
                            + " to its connection, as with pooling=session",
                    poolName);
        } else {
            log.info(
                    "{}: a handle is pinned to its connection until it is closed ({}{}). Further such pins are only counted",
                    poolName,
                    cause,
                    shown(sql, flavour));
            log.debug("{}: the first pin for {} came from here", poolName, cause, new Throwable("pinned"));
        }
    }

    public void returnHookFailed(Throwable failure) {
        if (logged.add("returnHook")) {
            log.warn("{}: the return hook failed. This is logged once", poolName, failure);
        }
    }

    private static String shown(@Nullable String sql, Flavour flavour) {
        return sql == null ? "" : ": " + SqlMask.mask(sql, flavour, MAX_SQL_LENGTH);
    }
}

package io.fairpool.internal.session;

import io.fairpool.internal.dialect.Dialect;
import io.fairpool.internal.dialect.Dialects;
import io.fairpool.internal.dialect.ErrorClassifier;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.dialect.ServerFacts;
import io.fairpool.internal.dialect.Verdict;
import io.fairpool.internal.runtime.Clock;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLTransientException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What one pool has learned of its driver: the dialect, and which optional methods it has. This is the one place that
 * calls a method which a driver may lack.
 *
 * <p>Any thread may use it. Connects that run side by side may each ask once before an answer is known.
 */
final class DriverProfile {
    private static final Logger LOG = LoggerFactory.getLogger(DriverProfile.class);

    private final ErrorClassifier errors;
    private final Map<String, Boolean> supported = new ConcurrentHashMap<>();
    final ServerFacts facts;
    private volatile @Nullable Dialect dialect;

    /** The dialect is null if the settings do not reveal it. */
    DriverProfile(Settings settings, @Nullable Dialect dialect, Clock clock) {
        facts = new ServerFacts(settings.get(SettingsTable.STATELESS_FUNCTIONS), clock::nanos);
        this.dialect = dialect;
        errors = new ErrorClassifier(
                settings.get(SettingsTable.FATAL_ERRORS), settings.get(SettingsTable.HARMLESS_ERRORS));
    }

    /** Plain JDBC for as long as it is unknown. */
    Dialect dialect() {
        Dialect known = dialect;
        return known == null ? Dialects.PLAIN : known;
    }

    /** Asks the first connection for its product, unless the settings have revealed it. */
    void identify(Connection connection) throws SQLException {
        if (dialect == null) {
            tryCall("getDatabaseProductName", () -> {
                Dialect found = Dialects.ofProduct(connection.getMetaData().getDatabaseProductName());
                dialect = found == null ? Dialects.PLAIN : found;
            });
        }
    }

    Verdict classify(SQLException error) {
        return errors.classify(error, dialect());
    }

    /**
     * Calls an optional method, unless the driver is known to lack it. Drivers report a missing method in many ways, so
     * any failure of the first call counts as that, except a lost connection or a transient error.
     *
     * @return false if the call was not made or has failed
     * @throws SQLException if the connection is broken
     */
    boolean tryCall(String method, JdbcWork call) throws SQLException {
        if (lacks(method)) {
            return false;
        }
        try {
            call.run();
            if (!has(method)) {
                supported.put(method, true);
            }
            return true;
        } catch (SQLException | RuntimeException | LinkageError e) {
            if (e instanceof SQLException error && !isUnimplemented(e) && isLost(classify(error))) {
                throw error;
            }
            if (!isTransient(e) && supported.putIfAbsent(method, false) == null) {
                // Only the type is logged, because the text may quote a secret.
                LOG.debug(
                        "The driver lacks {}: it threw {}", method, e.getClass().getName());
            }
            return false;
        }
    }

    /** Whether the driver has the method. The probe runs only while that is unknown. */
    boolean supports(String method, JdbcWork probe) throws SQLException {
        return has(method) || tryCall(method, probe) || !lacks(method);
    }

    /** After a failed set-up: what looked like a missing method may have been the fault of that connection. */
    void forgetMissingMethods() {
        supported.values().removeIf(Boolean.FALSE::equals);
    }

    /** Whether a call of the method has succeeded. */
    boolean has(String method) {
        return Boolean.TRUE.equals(supported.get(method));
    }

    private boolean lacks(String method) {
        return Boolean.FALSE.equals(supported.get(method));
    }

    /** Whether the failure says outright that the driver has no such method. */
    static boolean isUnimplemented(Throwable failure) {
        return failure instanceof SQLFeatureNotSupportedException
                || failure instanceof UnsupportedOperationException
                || failure instanceof AbstractMethodError;
    }

    private static boolean isLost(Verdict verdict) {
        return verdict == Verdict.FATAL || verdict == Verdict.FAILED_OVER;
    }

    /** The SQLState classes are: transaction rollback, insufficient resources, and cancelled by an operator. */
    private static boolean isTransient(Throwable failure) {
        return failure instanceof SQLTransientException
                || (failure instanceof SQLException error
                        && Dialect.state(error).matches("(40|53|57).*"));
    }
}

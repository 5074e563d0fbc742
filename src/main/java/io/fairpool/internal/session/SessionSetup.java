package io.fairpool.internal.session;

import io.fairpool.api.ConnectionHook;
import io.fairpool.internal.dialect.DriverSession;
import io.fairpool.internal.dialect.JdbcWork;
import io.fairpool.internal.dialect.OwnSql;
import io.fairpool.internal.dialect.SqlScanner;
import io.fairpool.internal.runtime.Spans;
import io.fairpool.internal.settings.Settings;
import io.fairpool.internal.settings.SettingsTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The state that the settings ask of every connection. None of it changes after the start. */
final class SessionSetup {
    final boolean autoCommit;
    final boolean readOnly;
    final boolean requestBoundaries;
    final boolean deferSettings;
    final boolean deferBegin;
    final boolean cleanSession;
    final @Nullable Integer networkTimeoutMillis;
    final int queryTimeoutSeconds;
    final @Nullable String validationSql;
    final @Nullable String resetSql;
    private final @Nullable String initSql;
    private final @Nullable ConnectionHook openHook;
    private final Settings settings;

    SessionSetup(Settings settings) {
        this.settings = settings;
        autoCommit = settings.get(SettingsTable.AUTO_COMMIT);
        readOnly = settings.get(SettingsTable.READ_ONLY);
        requestBoundaries = settings.get(SettingsTable.REQUEST_BOUNDARIES);
        deferSettings = settings.get(SettingsTable.DEFER_SETTINGS);
        deferBegin = settings.get(SettingsTable.DEFER_BEGIN);
        cleanSession = settings.get(SettingsTable.CLEAN_SESSION);
        Duration network = settings.find(SettingsTable.NETWORK_TIMEOUT);
        networkTimeoutMillis = network == null ? null : Spans.millis(TimeUnit.NANOSECONDS.convert(network));
        Duration query = settings.find(SettingsTable.QUERY_TIMEOUT);
        queryTimeoutSeconds = query == null ? 0 : Spans.seconds(TimeUnit.NANOSECONDS.convert(query));
        validationSql = settings.find(SettingsTable.VALIDATION_SQL);
        resetSql = settings.find(SettingsTable.RESET_SQL);
        initSql = settings.find(SettingsTable.INIT_SQL);
        openHook = settings.find(SettingsTable.OPEN_HOOK);
    }

    /** Whether it runs the user's SQL or code, whose effects a driver cannot repeat when it reconnects by itself. */
    boolean hasCustomSteps() {
        return initSql != null || openHook != null;
    }

    DriverSession.Configured configured() {
        return new DriverSession.Configured(
                Objects.requireNonNullElse(settings.find(SettingsTable.TRANSACTION_ISOLATION), 0),
                settings.find(SettingsTable.SCHEMA),
                hasCustomSteps());
    }

    /** The user's whole set-up, if it is only SQL that changes settings, which a reset can send along. */
    @Nullable
    String asSql(SqlScanner scanner) {
        return openHook == null && initSql != null && scanner.scan(initSql).onlyChangesSettings() ? initSql : null;
    }

    /**
     * Needs auto-commit on, and leaves it on: otherwise a borrower's rollback would undo some of this.
     *
     * @param perTransaction the dialect applies the isolation and the schema by itself
     */
    void apply(Connection connection, boolean perTransaction) throws SQLException {
        Integer isolation = settings.find(SettingsTable.TRANSACTION_ISOLATION);
        if (isolation != null && !perTransaction) {
            applySetting("transactionIsolation", () -> connection.setTransactionIsolation(isolation));
        }
        String catalog = settings.find(SettingsTable.CATALOG);
        if (catalog != null) {
            applySetting("catalog", () -> connection.setCatalog(catalog));
        }
        String schema = settings.find(SettingsTable.SCHEMA);
        if (schema != null && !perTransaction) {
            applySetting("schema", () -> connection.setSchema(schema));
        }
        if (readOnly) {
            applySetting("readOnly", () -> connection.setReadOnly(true));
        }
        if (initSql != null) {
            OwnSql.execute(connection, initSql);
        }
        if (openHook != null) {
            openHook.apply(connection);
        }
        if (!connection.getAutoCommit()) {
            connection.commit();
            connection.setAutoCommit(true);
        }
    }

    private static void applySetting(String name, JdbcWork setter) throws SQLException {
        try {
            setter.run();
        } catch (SQLException | RuntimeException | AbstractMethodError e) {
            if (DriverProfile.isUnimplemented(e)) {
                throw unsupported(name, e);
            }
            if (e instanceof SQLException error && error.getSQLState() == null) {
                // With no SQLState it comes from the driver itself, and seldom says what it is about.
                throw new SQLException(
                        "The driver refused the setting " + name + ": " + e.getMessage(),
                        null,
                        error.getErrorCode(),
                        e);
            }
            throw e;
        }
    }

    static SQLException unsupported(String setting, @Nullable Throwable cause) {
        return new SQLFeatureNotSupportedException(
                "The driver cannot apply the setting " + setting + ". Remove it, or use the driver's own property",
                "0A000",
                cause);
    }
}

package io.fairpool.internal.settings;

import java.sql.BatchUpdateException;
import java.sql.SQLClientInfoException;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLNonTransientException;
import java.sql.SQLRecoverableException;
import java.sql.SQLSyntaxErrorException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import java.sql.SQLTransientConnectionException;
import java.sql.SQLTransientException;
import java.sql.SQLWarning;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Copies an error without its secrets. Causes, next exceptions and suppressed ones form a graph that can be long and
 * can have cycles, so nothing here recurses. Only an error that quotes a secret, or leads to one that does, is copied.
 */
final class RedactedErrors {
    private interface Constructor {
        SQLException make(@Nullable String message, @Nullable String state, int code);
    }

    private static final Map<Class<?>, Constructor> CONSTRUCTORS = Map.ofEntries(
            kind(SQLDataException.class, SQLDataException::new),
            kind(SQLFeatureNotSupportedException.class, SQLFeatureNotSupportedException::new),
            kind(SQLIntegrityConstraintViolationException.class, SQLIntegrityConstraintViolationException::new),
            kind(SQLInvalidAuthorizationSpecException.class, SQLInvalidAuthorizationSpecException::new),
            kind(SQLNonTransientConnectionException.class, SQLNonTransientConnectionException::new),
            kind(SQLNonTransientException.class, SQLNonTransientException::new),
            kind(SQLRecoverableException.class, SQLRecoverableException::new),
            kind(SQLSyntaxErrorException.class, SQLSyntaxErrorException::new),
            kind(SQLTimeoutException.class, SQLTimeoutException::new),
            kind(SQLTransactionRollbackException.class, SQLTransactionRollbackException::new),
            kind(SQLTransientConnectionException.class, SQLTransientConnectionException::new),
            kind(SQLTransientException.class, SQLTransientException::new),
            kind(SQLWarning.class, SQLWarning::new));

    /** Replaces an error that is not an SQLException. Its message names the original's class. */
    private static final class Redacted extends Exception {
        private static final long serialVersionUID = 1L;

        Redacted(String message) {
            super(message);
        }
    }

    private RedactedErrors() {}

    static SQLException redact(SQLException error, Secrets secrets) {
        IdentityHashMap<Throwable, List<Throwable>> referrers = referrers(error);
        Deque<Throwable> toCopy = new ArrayDeque<>();
        referrers.keySet().stream().filter(each -> quotesSecret(each, secrets)).forEach(toCopy::add);
        IdentityHashMap<Throwable, Throwable> copies = new IdentityHashMap<>();
        while (!toCopy.isEmpty()) {
            Throwable original = toCopy.remove();
            if (!copies.containsKey(original)) {
                copies.put(original, copy(original, secrets));
                toCopy.addAll(referrers.getOrDefault(original, List.of()));
            }
        }
        copies.forEach((original, copy) -> link(original, copy, copies));
        return (SQLException) copies.getOrDefault(error, error);
    }

    /** Every error that the root leads to, with those that link to it. */
    private static IdentityHashMap<Throwable, List<Throwable>> referrers(Throwable root) {
        IdentityHashMap<Throwable, List<Throwable>> referrers = new IdentityHashMap<>();
        referrers.put(root, new ArrayList<>());
        Deque<Throwable> toVisit = new ArrayDeque<>(List.of(root));
        while (!toVisit.isEmpty()) {
            Throwable error = toVisit.remove();
            for (Throwable linked : links(error)) {
                if (!referrers.containsKey(linked)) {
                    toVisit.add(linked);
                }
                referrers.computeIfAbsent(linked, first -> new ArrayList<>()).add(error);
            }
        }
        return referrers;
    }

    private static List<Throwable> links(Throwable error) {
        List<Throwable> links = new ArrayList<>(Arrays.asList(error.getSuppressed()));
        if (error.getCause() != null) {
            links.add(error.getCause());
        }
        if (error instanceof SQLException sql && sql.getNextException() != null) {
            links.add(sql.getNextException());
        }
        return links;
    }

    private static boolean quotesSecret(Throwable error, Secrets secrets) {
        String message = error.getMessage();
        // A stack trace prints toString(), which a driver may have given more than the message.
        String text = (message == null ? "" : message) + "\n"
                + error.toString().replace(error.getClass().getName(), "");
        return !secrets.redact(text).equals(text);
    }

    private static Throwable copy(Throwable error, Secrets secrets) {
        String message = error.getMessage() == null ? null : secrets.redact(error.getMessage());
        Throwable copy = error instanceof SQLException sql
                ? nearestStandard(sql, message)
                : new Redacted(error.getClass().getName() + (message == null ? "" : ": " + message));
        copy.setStackTrace(error.getStackTrace());
        return copy;
    }

    private static SQLException nearestStandard(SQLException error, @Nullable String message) {
        String state = error.getSQLState();
        int code = error.getErrorCode();
        if (error instanceof BatchUpdateException batch) {
            return new BatchUpdateException(message, state, code, batch.getUpdateCounts());
        }
        if (error instanceof SQLClientInfoException info) {
            return new SQLClientInfoException(message, state, code, info.getFailedProperties());
        }
        for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
            Constructor constructor = CONSTRUCTORS.get(type);
            if (constructor != null) {
                return constructor.make(message, state, code);
            }
        }
        return new SQLException(message, state, code);
    }

    private static void link(Throwable original, Throwable copy, IdentityHashMap<Throwable, Throwable> copies) {
        Throwable cause = original.getCause();
        if (cause != null) {
            copy.initCause(copies.getOrDefault(cause, cause));
        }
        for (Throwable suppressed : original.getSuppressed()) {
            copy.addSuppressed(copies.getOrDefault(suppressed, suppressed));
        }
        if (original instanceof SQLException sql && sql.getNextException() != null) {
            SQLException next = sql.getNextException();
            ((SQLException) copy).setNextException((SQLException) copies.getOrDefault(next, next));
        }
    }

    private static Map.Entry<Class<?>, Constructor> kind(Class<?> type, Constructor constructor) {
        return Map.entry(type, constructor);
    }
}

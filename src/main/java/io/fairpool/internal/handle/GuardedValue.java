package io.fairpool.internal.handle;

import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Writer;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.ParameterMetaData;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A large object or metadata object that would call the server on the next borrower's session. It is refused once its
 * loan has ended. It is a proxy with all of the driver's public interfaces, so that a cast to one of them still works.
 */
final class GuardedValue extends LoanObject implements InvocationHandler {
    /** These read only what came with the result, and mappers call them for each row, even after the loan. */
    private static final Set<String> LOCAL_METHODS = Set.of(
            "getColumnCount",
            "getColumnLabel",
            "getColumnName",
            "getPrecision",
            "getScale",
            "getColumnDisplaySize",
            "getSchemaName",
            "getCatalogName",
            "getParameterCount",
            "isSigned",
            "isCaseSensitive",
            "isSearchable",
            "isReadOnly",
            "isWritable",
            "isDefinitelyWritable");

    /** These need no server once the driver has looked the columns' types up. */
    private static final Set<String> LOCAL_WITH_TYPES = Set.of("getColumnType", "getColumnClassName", "isCurrency");

    private final Handle handle;
    private final Loan loan;
    private final Object target;
    private final boolean knowsTypes;

    private GuardedValue(Handle handle, Loan loan, Object target) {
        this.handle = handle;
        this.loan = loan;
        this.target = target;
        knowsTypes = target instanceof ResultSetMetaData columns && lookUpTypes(columns, loan);
    }

    /** The driver asks the catalog once for each type that it does not know, as it would to read the column. */
    private static boolean lookUpTypes(ResultSetMetaData columns, Loan loan) {
        try {
            for (int column = columns.getColumnCount(); column > 0; column--) {
                columns.getColumnType(column);
            }
            return true;
        } catch (SQLException e) {
            loan.report(e);
            return false;
        }
    }

    static boolean guards(Class<?> type) {
        return type == Blob.class
                || type == Clob.class
                || type == ResultSetMetaData.class
                || type == ParameterMetaData.class;
    }

    static Object of(Handle handle, Loan loan, Object value) {
        List<Class<?>> interfaces = new ArrayList<>();
        for (Class<?> type = value.getClass(); type != null; type = type.getSuperclass()) {
            for (Class<?> implemented : type.getInterfaces()) {
                if (Modifier.isPublic(implemented.getModifiers()) && !interfaces.contains(implemented)) {
                    interfaces.add(implemented);
                }
            }
        }
        return Proxy.newProxyInstance(
                value.getClass().getClassLoader(),
                interfaces.toArray(Class<?>[]::new),
                new GuardedValue(handle, loan, value));
    }

    @Override
    Object target(Loan ignored) {
        return target;
    }

    @Override
    Handle handle() {
        return handle;
    }

    @Override
    void requireOpen() throws SQLException {
        loanForCall().requireOpen();
    }

    @Override
    Loan loanForCall() throws SQLException {
        if (!loan.isOpen() && !handle.isClosed()) {
            throw new SQLException(
                    "The connection that this object came from has gone back to the pool. Under pooling=transaction, read"
                            + " metadata while its statement or transaction is open",
                    "55000");
        }
        return loan;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A proxy equals only itself.
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        String name = method.getName();
        Object first = arguments == null ? null : arguments[0];
        if (method.getDeclaringClass() == Object.class) {
            return name.equals("equals") ? proxy == first : forward(method, arguments);
        }
        if (LOCAL_METHODS.contains(name) || (knowsTypes && LOCAL_WITH_TYPES.contains(name))) {
            return forward(method, arguments);
        }
        if (name.equals("free") && !loan.isOpen()) {
            return null; // The end of the transaction has freed it.
        }
        if (name.equals("unwrap") && first instanceof Class<?> type) {
            return type.isInstance(proxy) ? proxy : unwrap(type);
        }
        return guardStream(call(open -> {
            beforeRead(open);
            Object result = forward(method, arguments);
            open.state().after(true);
            return result;
        }));
    }

    private @Nullable Object forward(Method method, Object @Nullable [] arguments) throws SQLException {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof RuntimeException unchecked) {
                throw unchecked;
            }
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof SQLException error ? error : new SQLException(e.getCause());
        } catch (IllegalAccessException e) {
            throw new SQLException(e);
        }
    }

    private @Nullable Object guardStream(@Nullable Object result) {
        GuardedStreams streams = new GuardedStreams(loan);
        if (result instanceof InputStream in) {
            return streams.guard(in);
        } else if (result instanceof OutputStream out) {
            return streams.guard(out);
        } else if (result instanceof Reader reader) {
            return streams.guard(reader);
        }
        return result instanceof Writer writer ? streams.guard(writer) : result;
    }
}

package io.fairpool.internal.dialect;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A driver's own interface to a connection, called by reflection because no driver is a dependency. */
public final class VendorApi {
    private final Connection connection;
    private final Class<?> type;

    /** What the wrapper last gave. */
    private volatile @Nullable Object lastTarget;

    private VendorApi(Connection connection, Class<?> type) {
        this.connection = connection;
        this.type = type;
    }

    /** Null unless the connection is of the named type, or wraps one that is. */
    public static @Nullable VendorApi of(Connection connection, String typeName) {
        VendorApi api = of(connection, typeName, connection);
        try {
            // A wrapper's class loader may not see the driver. That of the driver's metadata does.
            return api != null ? api : of(connection, typeName, connection.getMetaData());
        } catch (SQLException | RuntimeException anotherDriver) {
            return null;
        }
    }

    private static @Nullable VendorApi of(Connection connection, String typeName, Object ofDriver) {
        try {
            Class<?> type = Class.forName(typeName, false, ofDriver.getClass().getClassLoader());
            return type.isInstance(connection) || connection.isWrapperFor(type)
                    ? new VendorApi(connection, type)
                    : null;
        } catch (ClassNotFoundException | SQLException | RuntimeException | LinkageError anotherDriver) {
            return null;
        }
    }

    /** Another of the driver's classes. */
    public Class<?> load(String typeName) throws ClassNotFoundException {
        return Class.forName(typeName, true, type.getClassLoader());
    }

    /** The driver's own connection. It is unwrapped each time, because a wrapper may have moved to another. */
    public Object target() throws SQLException {
        if (type.isInstance(connection)) {
            return connection;
        }
        // Asked for its own type, Connector/J's XA handle would give a proxy that hides the driver's classes.
        Connection inner = connection.isWrapperFor(Connection.class) ? connection.unwrap(Connection.class) : null;
        Object target = inner != null && type.isInstance(inner) ? inner : connection.unwrap(type);
        lastTarget = target;
        return target;
    }

    /** A closed wrapper refuses to unwrap. Its state stays readable, so that the borrower gets the driver's error. */
    private Object targetToRead() throws SQLException {
        try {
            return target();
        } catch (SQLException closed) {
            Object last = lastTarget;
            if (last == null) {
                throw closed;
            }
            return last;
        }
    }

    /** Calls a public method, found by its name and arguments. For calls too rare to be worth a {@link Call}. */
    public static @Nullable Object invoke(@Nullable Object target, String name, @Nullable Object... arguments)
            throws ReflectiveOperationException, SQLException {
        Class<?> owner = target instanceof Class<?> type
                ? type
                : Objects.requireNonNull(target).getClass();
        for (Method method : owner.getMethods()) {
            if (method.getName().equals(name) && accepts(method, arguments) && method.trySetAccessible()) {
                try {
                    return method.invoke(target, arguments);
                } catch (InvocationTargetException e) {
                    throw e.getCause() instanceof SQLException error ? error : new SQLException(e.getCause());
                }
            }
        }
        throw new NoSuchMethodException(name);
    }

    private static boolean accepts(Method method, @Nullable Object[] arguments) {
        Class<?>[] types = method.getParameterTypes();
        return types.length == arguments.length
                && IntStream.range(0, types.length)
                        .allMatch(i ->
                                arguments[i] == null || types[i].isPrimitive() || types[i].isInstance(arguments[i]));
    }

    /** A private field of the object's own class. */
    static Field field(Object target, String name) throws NoSuchFieldException {
        Field field = target.getClass().getDeclaredField(name);
        if (!field.trySetAccessible()) {
            throw new NoSuchFieldException(name);
        }
        return field;
    }

    /** A chain of methods without parameters, each called on the result of the one before. */
    Call call(String... names) throws NoSuchMethodException {
        List<Method> chain = new ArrayList<>();
        Class<?> owner = type;
        for (String name : names) {
            Method method = owner.getMethod(name);
            chain.add(method);
            owner = method.getReturnType();
        }
        return new Call(chain.toArray(Method[]::new));
    }

    /** A method with one parameter. */
    Call call(String name, Class<?> parameter) throws NoSuchMethodException {
        return new Call(type.getMethod(name, parameter));
    }

    final class Call {
        private final Method[] chain;

        private Call(Method... chain) {
            this.chain = chain;
        }

        @Nullable
        Object invoke(Object... arguments) {
            return run(false, arguments);
        }

        private @Nullable Object run(boolean onlyReads, Object... arguments) {
            try {
                Object result = onlyReads ? targetToRead() : target();
                for (Method method : chain) {
                    result = method.invoke(result, arguments);
                }
                return result;
            } catch (ReflectiveOperationException | SQLException e) {
                throw new IllegalStateException("the driver's " + chain[chain.length - 1].getName() + " failed", e);
            }
        }

        Object value() {
            return Objects.requireNonNull(run(true));
        }

        long number() {
            return ((Number) value()).longValue();
        }
    }
}

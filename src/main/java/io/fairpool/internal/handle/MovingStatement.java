package io.fairpool.internal.handle;

import io.fairpool.internal.dialect.Effects;
import java.io.Closeable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A statement that may run on a replica. Its server is chosen when it runs, and again for each transaction, so it notes
 * what the borrower sets, and repeats that on a real statement of whichever loan is chosen. Until then it has no loan.
 *
 * <p>One thread uses it at a time, but any may cancel or close it.
 */
final class MovingStatement implements InvocationHandler {
    private final Handle handle;
    private final ReplicaBinding binding;
    private final Factory factory;

    /** The SQL that was prepared; null for a plain statement. */
    private final @Nullable String sql;

    /** The last call for each option, by name, and for each parameter. */
    private final Map<Object, Call> options = new LinkedHashMap<>();

    private final Map<Object, Call> parameters = new LinkedHashMap<>();
    private final List<Call> batch = new ArrayList<>();

    private volatile @Nullable LogicalStatement real;
    private volatile boolean closed;

    /** Makes a real statement on the loan that the handle has taken for it. */
    interface Factory {
        Statement make() throws SQLException;
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Call(Method method, @Nullable Object[] arguments) {
        @Nullable
        Object on(Statement statement) throws Throwable {
            try {
                return method.invoke(statement, arguments);
            } catch (InvocationTargetException e) {
                throw Objects.requireNonNull(e.getCause());
            }
        }

        boolean hasStream() {
            return arguments.length > 1 && arguments[1] instanceof Closeable;
        }

        /** A driver reads a value when it is set, so the borrower may change it afterwards. */
        @SuppressWarnings("JavaUtilDate") // JDBC's times extend it.
        Call copy() {
            @Nullable Object[] copies = arguments.clone();
            for (int i = 0; i < copies.length; i++) {
                if (copies[i] instanceof byte[] bytes) {
                    copies[i] = bytes.clone();
                } else if (copies[i] instanceof Object[] items) {
                    copies[i] = items.clone();
                } else if (copies[i] instanceof Date date) {
                    copies[i] = date.clone();
                } else if (copies[i] instanceof Calendar calendar) {
                    copies[i] = calendar.clone();
                }
            }
            return new Call(method, copies);
        }
    }

    private MovingStatement(Handle handle, @Nullable String sql, Factory factory) {
        this.handle = handle;
        this.binding = (ReplicaBinding) handle.binding;
        this.sql = sql;
        this.factory = factory;
    }

    static <S extends Statement> S of(Class<S> type, Handle handle, @Nullable String sql, Factory factory) {
        return type.cast(Proxy.newProxyInstance(
                MovingStatement.class.getClassLoader(),
                new Class<?>[] {type},
                new MovingStatement(handle, sql, factory)));
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A statement equals only itself.
    public @Nullable Object invoke(Object self, Method method, @Nullable Object @Nullable [] given) throws Throwable {
        Call call = new Call(method, given == null ? new Object[0] : given);
        LogicalStatement present = real;
        if (present != null && !present.loan.isOpen()) {
            real = present = null; // Its replica has failed between two transactions.
        }
        return switch (method.getName()) {
            case "equals" -> self == call.arguments[0];
            case "hashCode" -> System.identityHashCode(self);
            case "toString" -> present != null ? present.toString() : "A statement that has not run";
            case "isClosed" -> closed || !binding.isOpen(handle) || (present != null && present.isClosed());
            case "close" -> {
                closed = true;
                present = real;
                yield present == null ? null : call.on(present);
            }
            default -> use((Statement) self, call, present);
        };
    }

    private @Nullable Object use(Statement self, Call call, @Nullable LogicalStatement present) throws Throwable {
        requireOpen();
        String name = call.method.getName();
        Object first = call.arguments.length == 0 ? null : call.arguments[0];
        if (name.equals("getConnection")) {
            return handle;
        } else if (first instanceof Class<?> type && type.isInstance(self)) {
            return name.equals("unwrap") ? self : true;
        } else if (name.startsWith("execute")) {
            // A batch writes, whatever its SQL is.
            return execute(
                    self,
                    call,
                    name.endsWith("Batch") ? Effects.UNKNOWN : binding.scan(first instanceof String text ? text : sql));
        } else if (call.hasStream()) {
            parameters.remove(first);
            present = ready(self, Effects.UNKNOWN, false); // It can be read only once, so the statement must not move.
        } else if (present == null && call.method.getReturnType() != void.class) {
            present = ready(self, name.equals("unwrap") ? Effects.UNWRAP : null, false);
        }
        Object result = present == null ? null : call.on(present);
        note(name, call);
        return result;
    }

    private void requireOpen() throws SQLException {
        handle.requireOpen();
        if (closed) {
            throw new SQLException("This statement or result set is closed", "HY010");
        }
    }

    private void note(String name, Call call) {
        switch (name) {
            case "clearParameters" -> parameters.clear();
            case "clearBatch" -> batch.clear();
            case "addBatch" -> {
                batch.addAll(parameters.values());
                batch.add(call);
            }
            case "closeOnCompletion" -> options.put(name, call);
            case "registerOutParameter" -> options.put(name + call.arguments[0], call);
            default -> {
                if (name.startsWith("set") && call.arguments.length == 1) {
                    options.remove(name); // The order matters to setMaxRows and setFetchSize.
                    options.put(name, call);
                } else if (name.startsWith("set")) {
                    parameters.put(call.arguments[0], call.copy());
                }
            }
        }
    }

    private @Nullable Object execute(Statement self, Call call, Effects effects) throws Throwable {
        try {
            return call.on(ready(self, effects, true));
        } finally {
            if (call.method.getName().endsWith("Batch")) {
                batch.clear();
            }
            binding.executed(handle);
        }
    }

    /** A real statement, on the loan that SQL with those effects has to run on. */
    private LogicalStatement ready(Statement self, @Nullable Effects effects, boolean executes) throws Throwable {
        LogicalStatement present = real;
        if (present != null) {
            if (binding.continuesOn(present.loan) || present.isClosed()) {
                return present;
            }
            real = null;
            present.close(); // Its results would close now anyway, and its loan need not wait with us.
        }
        binding.take(handle, effects);
        try {
            LogicalStatement made = make(self);
            if (executes) {
                binding.executing();
            }
            return made;
        } finally {
            binding.leave(handle);
        }
    }

    private LogicalStatement make(Statement self) throws Throwable {
        var made = (LogicalStatement) factory.make();
        made.face = self;
        try {
            for (Iterable<Call> calls : List.of(options.values(), batch, parameters.values())) {
                for (Call call : calls) {
                    if (call.hasStream()) {
                        throw new SQLException(
                                "A stream was bound to this statement in an earlier transaction, on a replica, and"
                                        + " cannot be read twice. Call clearParameters(), and bind it again",
                                "55000");
                    }
                    call.on(made);
                }
            }
            real = made;
            requireOpen();
            return made;
        } catch (Throwable e) {
            real = null;
            made.close();
            throw e;
        }
    }
}

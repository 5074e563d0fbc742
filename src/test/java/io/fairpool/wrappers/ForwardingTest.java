package io.fairpool.wrappers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import io.fairpool.testing.Call;
import io.fairpool.testing.Rig;
import io.fairpool.testing.StubConnection;
import io.fairpool.testing.StubDatabase;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tries every method of every wrapped JDBC interface, default and inherited ones included. */
class ForwardingTest {
    /** The pool answers these itself, at least in part. {@link ReleaseOnceTest} and {@link RoutesTest} cover them. */
    private static final Set<String> BY_HAND =
            Set.of("close", "abort", "isClosed", "getConnection", "getStatement", "unwrap", "isWrapperFor");

    /** These declare no SQLException. */
    private static final Set<String> CANNOT_FAIL = Set.of("getDriverMajorVersion", "getDriverMinorVersion");

    /** These need no session, and answer after the loan. */
    private static final Set<String> CONSTANT = Set.of(
            "getDatabaseProductName",
            "getDatabaseProductVersion",
            "getDatabaseMajorVersion",
            "getDatabaseMinorVersion",
            "getDriverName",
            "getDriverVersion",
            "getJDBCMajorVersion",
            "getJDBCMinorVersion");

    private static final Set<String> LEGAL_AFTER_CLOSE = Set.of("close", "abort", "isClosed", "isValid");

    private final StubDatabase db = new StubDatabase();
    private final PooledDataSource pool = TestPools.on(db, 1);

    enum Wrapped {
        CONNECTION(Connection.class),
        STATEMENT(Statement.class),
        PREPARED_STATEMENT(PreparedStatement.class),
        CALLABLE_STATEMENT(CallableStatement.class),
        RESULT_SET(ResultSet.class),
        METADATA(DatabaseMetaData.class);

        final Class<?> type;

        Wrapped(Class<?> type) {
            this.type = type;
        }

        static boolean includes(Class<?> type) {
            return Stream.of(values()).anyMatch(wrapped -> wrapped.type == type);
        }

        Object from(Connection connection) throws SQLException {
            return switch (this) {
                case CONNECTION -> connection;
                case STATEMENT -> connection.createStatement();
                case PREPARED_STATEMENT -> connection.prepareStatement("SELECT 1");
                case CALLABLE_STATEMENT -> connection.prepareCall("SELECT 1");
                case RESULT_SET -> connection.createStatement().executeQuery("SELECT 1");
                case METADATA -> connection.getMetaData();
            };
        }
    }

    @AfterEach
    void close() {
        pool.close();
        db.close();
    }

    @ParameterizedTest
    @EnumSource
    void noMethodFallsBackOnTheInterfacesDefault(Wrapped wrapped) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            Method[] methods = wrapped.from(connection).getClass().getMethods();
            assertThat(methods).noneMatch(method -> method.getDeclaringClass().isInterface());
        }
    }

    @ParameterizedTest
    @EnumSource
    void eachCallReachesTheSameOverloadAndReturnsItsResult(Wrapped wrapped) {
        pool.setDeferSettings(false);
        forEachMethod(wrapped, List.of(BY_HAND), method -> {
            // Two seeds, so that every boolean is seen both ways.
            assertForwarded(wrapped, method, 10);
            assertForwarded(wrapped, method, 21);
        });
    }

    private void assertForwarded(Wrapped wrapped, Method method, int seed) throws Throwable {
        try (Connection connection = pool.getConnection()) {
            Object wrapper = wrapped.from(connection);
            Object[] arguments = Samples.argumentsOf(method, seed);
            boolean wrapsResult = Wrapped.includes(method.getReturnType());
            Object answer = wrapsResult ? Rig.PROCEED : Samples.of(method.getReturnType(), seed);
            Rig rig = onNextCall().returning(answer);
            db.forgetCalls();

            Object result = invoke(method, wrapper, arguments);

            rig.release();
            assertThat(callsOfThisThread()).singleElement().satisfies(call -> {
                assertThat(call.method()).isEqualTo(method);
                assertThat(call.arguments()).isEqualTo(Arrays.asList(arguments));
            });
            if (wrapsResult) {
                assertThat(result.getClass().getPackageName()).isEqualTo("io.fairpool.internal.handle");
            } else {
                assertThat(result).isEqualTo(answer);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void fatalErrorFromAnyMethodReachesTheCallerAndRetiresTheConnection(Wrapped wrapped) {
        Set<String> neverAskTheDriver = Set.of("abort", "getConnection", "getStatement");
        forEachMethod(wrapped, List.of(neverAskTheDriver, CANNOT_FAIL), method -> {
            if (wrapped != Wrapped.CONNECTION || !method.getName().equals("close")) {
                // Of this class, since setClientInfo can throw no other.
                assertRetires(wrapped, method, new SQLClientInfoException("Gone", "08006", Map.of()));
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void errorOfTheJvmFromAnyMethodReachesTheCallerAndRetiresTheConnection(Wrapped wrapped) {
        forEachMethod(
                wrapped,
                List.of(BY_HAND, CANNOT_FAIL),
                method -> assertRetires(wrapped, method, new StackOverflowError()));
    }

    private void assertRetires(Wrapped wrapped, Method method, Throwable failure) throws SQLException {
        int failed;
        try (Connection connection = pool.getConnection()) {
            failed = connection.unwrap(StubConnection.class).id();
            Object wrapper = wrapped.from(connection);
            Rig rig = onNextCall().fail(failure);
            try {
                assertThatThrownBy(() -> invoke(method, wrapper, Samples.argumentsOf(method, 10)))
                        .isSameAs(failure);
            } finally {
                rig.release();
            }
        }
        try (Connection next = pool.getConnection()) {
            assertThat(next.unwrap(StubConnection.class).id()).isNotEqualTo(failed);
        }
    }

    @ParameterizedTest
    @EnumSource
    void afterTheLoanEveryMethodThrowsAndNoneReachesTheDriver(Wrapped wrapped) throws SQLException {
        Object wrapper;
        try (Connection connection = pool.getConnection()) {
            wrapper = wrapped.from(connection);
        }
        try (Connection next = pool.getConnection()) {
            next.getAutoCommit();
            forEachMethod(wrapped, List.of(CANNOT_FAIL, CONSTANT), method -> assertRefused(wrapper, method));
            assertThat(next.isClosed()).isFalse();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STATEMENT", "PREPARED_STATEMENT", "CALLABLE_STATEMENT", "RESULT_SET"})
    void afterItsOwnCloseEveryMethodOfAChildThrows(Wrapped wrapped) throws Exception {
        try (Connection connection = pool.getConnection()) {
            Object wrapper = wrapped.from(connection);
            wrapped.type.getMethod("close").invoke(wrapper);
            assertThat(db.calls("Statement.close", "ResultSet.close")).hasSize(1);

            forEachMethod(wrapped, List.of(), method -> assertRefused(wrapper, method));
        }
    }

    private void assertRefused(Object wrapper, Method method) throws Throwable {
        Object[] arguments = Samples.argumentsOf(method, 10);
        db.forgetCalls();
        if (LEGAL_AFTER_CLOSE.contains(method.getName())) {
            Object result = invoke(method, wrapper, arguments);
            assertThat(result).isIn(null, method.getName().equals("isClosed"));
        } else {
            assertThatExceptionOfType(SQLException.class).isThrownBy(() -> invoke(method, wrapper, arguments));
        }
        assertThat(callsOfThisThread()).isEmpty();
    }

    private Rig onNextCall() {
        Thread caller = Thread.currentThread();
        return db.on("*").when(call -> call.thread() == caller).once();
    }

    private List<Call> callsOfThisThread() {
        return db.calls().stream()
                .filter(call -> call.thread() == Thread.currentThread())
                .toList();
    }

    private interface Check {
        void on(Method method) throws Throwable;
    }

    private static void forEachMethod(Wrapped wrapped, List<Set<String>> except, Check check) {
        List<Method> methods = Stream.of(wrapped.type.getMethods())
                .filter(method -> except.stream().noneMatch(names -> names.contains(method.getName())))
                .toList();
        assertThat(methods).hasSizeGreaterThanOrEqualTo(10);
        for (Method method : methods) {
            try {
                check.on(method);
            } catch (Throwable e) {
                throw new AssertionError(method + ": " + e.getMessage(), e);
            }
        }
    }

    private static Object invoke(Method method, Object target, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}

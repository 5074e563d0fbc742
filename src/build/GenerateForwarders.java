import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.tools.ToolProvider;

/**
 * Writes the {@code Forwarding*} classes of {@code io.fairpool.internal.logical} into the folder given. Each method
 * checks that the loan is open, calls the driver, wraps what could lead back to the driver's connection, and reports
 * errors to the pool. It also writes the {@code Borrowing*} classes of transaction pooling, whose methods take a loan
 * and call it. The methods are those of Java 17, whichever JDK builds.
 */
public final class GenerateForwarders {
    private static final String PACKAGE = "io.fairpool.internal.logical";
    private static final Set<String> WRAPPED_RESULTS = Set.of(
            "java.sql.Statement",
            "java.sql.PreparedStatement",
            "java.sql.CallableStatement",
            "java.sql.ResultSet",
            "java.sql.DatabaseMetaData");
    private static final Set<String> VALUES = Set.of(
            "java.lang.Object",
            "java.sql.Array",
            "java.sql.Blob",
            "java.sql.Clob",
            "java.sql.NClob",
            "java.sql.ResultSetMetaData",
            "java.sql.ParameterMetaData");
    private static final Pattern TAKES_SQL = Pattern.compile("execute.*|addBatch");

    /**
     * One class to generate. The last four components are regular expressions for method names.
     * @param fenced the methods that run SQL or change the session; the others are light calls (see {@code Handle})
     * @param reads the methods that need the borrower's settings to have reached the driver (see {@code Deferral})
     * @param works those that also need a deferred transaction to begin, apart from the ones that execute SQL
     * @param byHand the methods left to the {@code Logical*} subclass
     */
    private record Forwarder(String type, String parent, String fenced, String reads, String works, String byHand) {}

    /** A driver may change any setting in these, and does not say which. */
    private static final Pattern ENDS_DEFERRAL = Pattern.compile("(begin|end)Request|setShardingKey.*");

    private static final String PARAMETER_READS = "set(Object|.*Stream)";
    private static final String PARAMETER_WORKS = "set(Blob|N?Clob)";

    private static final List<Forwarder> FORWARDERS = List.of(
            new Forwarder(
                    "Connection",
                    "Handle",
                    "(?!createStatement|prepareStatement|prepareCall).*",
                    "(?!(get|clear)Warnings|get(Holdability|NetworkTimeout|TypeMap)).*",
                    ".*Savepoint|rollback|get(Catalog|Schema)",
                    "close|isClosed|abort|isValid|commit|rollback\\(\\)|setClientInfo|setTypeMap"
                            + "|(set|get|is)(AutoCommit|ReadOnly|TransactionIsolation)"
                            + "|set(Catalog|Schema|Holdability|NetworkTimeout)"),
            new Forwarder(
                    "Statement",
                    "Executable",
                    "execute.*|getMoreResults",
                    "getMoreResults",
                    "",
                    "close|isClosed|cancel|getConnection"),
            new Forwarder(
                    "PreparedStatement",
                    "LogicalStatement",
                    "execute.*|get(Parameter)?MetaData",
                    "get(Parameter)?MetaData|" + PARAMETER_READS,
                    PARAMETER_WORKS,
                    ""),
            new Forwarder("CallableStatement", "LogicalPreparedStatement", "", PARAMETER_READS, PARAMETER_WORKS, ""),
            new Forwarder(
                    "ResultSet",
                    "Child",
                    "(insert|update|delete|refresh)Row",
                    "next|previous|first|last|absolute|relative",
                    "(insert|update|delete|refresh)Row",
                    "close|isClosed|getStatement"),
            new Forwarder("DatabaseMetaData", "Child", ".*", ".*", "", "getConnection|getDriver(Major|Minor)Version"));

    private static final String BORROWERS_PACKAGE = "io.fairpool.internal.transaction";

    /**
     * @param handle the expression for what takes the loan
     * @param target the expression for the loan's object
     * @param opening the class up to its first method
     */
    private record Borrower(String type, String handle, String target, String byHand, String opening) {}

    private static final List<Borrower> BORROWERS = List.of(
            new Borrower(
                    "Connection",
                    "this",
                    "loan",
                    "close|isClosed|abort|isValid|commit|rollback\\(\\)|(get|clear)Warnings|getMetaData"
                            + "|(set|get|is)(AutoCommit|ReadOnly|TransactionIsolation)"
                            + "|set(Catalog|Schema|Holdability|NetworkTimeout|TypeMap|ClientInfo)",
                    """
                    abstract class BorrowingConnection extends LoanTaker implements java.sql.Connection {
                        BorrowingConnection(TransactionPooling pooling, TransactionPooling.Database database, Long timeout) {
                            super(pooling, database, timeout);
                        }
                    """),
            new Borrower(
                    "DatabaseMetaData",
                    "handle",
                    "loan.getMetaData()",
                    "getConnection|getDriver(Major|Minor)Version",
                    """
                    abstract class BorrowingDatabaseMetaData implements java.sql.DatabaseMetaData {
                        final TransactionHandle handle;

                        BorrowingDatabaseMetaData(TransactionHandle handle) {
                            this.handle = handle;
                        }
                    """));

    private GenerateForwarders() {}

    public static void main(String[] args) throws IOException {
        Elements java17 = ((JavacTask) ToolProvider.getSystemJavaCompiler()
                        .getTask(null, null, null, List.of("--release", "17"), null, null))
                .getElements();
        for (Forwarder forwarder : FORWARDERS) {
            write(args[0], PACKAGE, "Forwarding" + forwarder.type(), classSource(forwarder, java17));
        }
        for (Borrower borrower : BORROWERS) {
            write(args[0], BORROWERS_PACKAGE, "Borrowing" + borrower.type(), classSource(borrower, java17));
        }
    }

    private static void write(String root, String packageName, String name, String source) throws IOException {
        Path file =
                Files.createDirectories(Path.of(root, packageName.split("\\."))).resolve(name + ".java");
        if (!Files.exists(file) || !Files.readString(file).equals(source)) { // Spares a recompilation.
            Files.writeString(file, source);
        }
    }

    private static List<ExecutableElement> methodsOf(String type, String byHand, Elements java17) {
        return ElementFilter.methodsIn(java17.getTypeElement("java.sql." + type).getEnclosedElements()).stream()
                .filter(method -> method.getModifiers().contains(Modifier.PUBLIC) && !isNamedIn(byHand, method))
                .toList();
    }

    private static String classSource(Borrower borrower, Elements java17) {
        StringBuilder source = new StringBuilder("""
                // Written by src/build/GenerateForwarders.java.
                package %s;

                @org.jspecify.annotations.NullUnmarked
                %s""".formatted(BORROWERS_PACKAGE, borrower.opening()));
        for (ExecutableElement method : methodsOf(borrower.type(), borrower.byHand(), java17)) {
            String result = method.getReturnType().toString();
            source.append("""

                        @Override
                        public %s %s(%s) throws java.sql.SQLException {
                            java.sql.Connection loan = %s.enter();
                            try {
                                %s%s.%2$s(%s);
                            } finally {
                                %4$s.exit();
                            }
                        }
                    """.formatted(
                            result,
                            method.getSimpleName(),
                            parametersOf(method),
                            borrower.handle(),
                            result.equals("void") ? "" : "return ",
                            borrower.target(),
                            argumentsOf(method)));
        }
        return source.append("}\n").toString();
    }

    private static String parametersOf(ExecutableElement method) {
        return IntStream.range(0, method.getParameters().size())
                .mapToObj(i -> method.getParameters().get(i).asType() + " a" + i)
                .collect(Collectors.joining(", "));
    }

    private static String argumentsOf(ExecutableElement method) {
        return IntStream.range(0, method.getParameters().size())
                .mapToObj(i -> "a" + i)
                .collect(Collectors.joining(", "));
    }

    private static String classSource(Forwarder forwarder, Elements java17) {
        String type = forwarder.type();
        StringBuilder source = new StringBuilder("""
                // Written by src/build/GenerateForwarders.java.
                package %s;

                @org.jspecify.annotations.NullUnmarked
                @SuppressWarnings("deprecation")
                abstract class Forwarding%s extends %s implements java.sql.%2$s {
                """.formatted(PACKAGE, type, forwarder.parent()));
        source.append(constructor(forwarder));
        for (ExecutableElement method : methodsOf(forwarder.type(), forwarder.byHand(), java17)) {
            source.append(methodSource(forwarder, method, java17.isDeprecated(method)));
        }
        return source.append("}\n").toString();
    }

    /** The pattern may name all methods of one name, or one of them by its signature. */
    private static boolean isNamedIn(String pattern, ExecutableElement method) {
        return method.getSimpleName().toString().matches(pattern)
                || method.toString().matches(pattern);
    }

    private static String constructor(Forwarder forwarder) {
        if (forwarder.parent().equals("Handle")) {
            return """
                        ForwardingConnection(Lender lender, io.fairpool.internal.bag.Seat<?> seat, long loan) {
                            super(lender, seat, loan);
                        }
                    """;
        }
        return """
                    private final java.sql.%1$s target;

                    Forwarding%1$s(LogicalConnection connection, java.sql.%1$s target) {
                        super(connection%2$s);
                        this.target = target;
                    }

                    @Override
                    java.sql.%1$s target() {
                        return target;
                    }
                """.formatted(forwarder.type(), forwarder.parent().matches("Child|Executable") ? "" : ", target");
    }

    private static String methodSource(Forwarder forwarder, ExecutableElement method, boolean deprecated) {
        String name = method.getSimpleName().toString();
        String result = method.getReturnType().toString();
        String call = "target()." + name + "(" + argumentsOf(method) + ")";
        if (WRAPPED_RESULTS.contains(result)) {
            call = "wrap(" + call + (name.startsWith("prepare") ? ", a0)" : ")");
        } else if (VALUES.contains(result) || result.equals("T")) {
            call = "wrapValue(" + call + ", " + (result.equals("T") ? "a1" : result + ".class") + ")";
        }
        boolean takesSql =
                TAKES_SQL.matcher(name).matches() && !method.getParameters().isEmpty();
        boolean fenced = takesSql || name.matches(forwarder.works()) || name.matches(forwarder.fenced());
        List<String> steps = new ArrayList<>();
        if (name.matches("execute.*Batch")) {
            steps.add("physical().beforeExecuteBatch(sql, target())");
        } else if (name.startsWith("execute")) {
            steps.add("physical().beforeExecute(" + (takesSql ? "a0" : "sql") + ", target())");
        } else if (takesSql) {
            steps.add("physical().beforeAddBatch(a0, target())");
        } else if (ENDS_DEFERRAL.matcher(name).matches()) {
            steps.add("deferral().goDirect()");
        } else if (name.matches(forwarder.works())) {
            steps.add("deferral().beforeWork()");
        } else if (name.matches(forwarder.reads())) {
            steps.add(fenced ? "deferral().beforeRead()" : "beforeLightRead()");
        }
        steps.add(result.equals("void") ? call : result + " result = " + call);
        if (name.startsWith("execute")) {
            steps.add("activity().answered()");
        } else if (name.equals("addBatch") && takesSql) {
            steps.add("sql = a0");
        } else if (name.equals("setQueryTimeout")) {
            steps.add("physical().queryTimeoutSet(a0)");
        }
        if (!result.equals("void")) {
            steps.add("return result");
        }
        return """

                    @Override%s
                    public %s%s %s(%s) throws java.sql.SQLException {
                        %s;
                        try {
                            %s;
                        } catch (java.sql.SQLException e) {
                            throw failed(e);
                        } catch (RuntimeException | Error e) {
                            failedUnchecked(e);
                            throw e;
                        } finally {
                            %s;
                        }
                    }
                """.formatted(
                        deprecated ? " @Deprecated" : "",
                        method.getTypeParameters().isEmpty() ? "" : "<T> ",
                        result,
                        name,
                        parametersOf(method),
                        fenced ? "enter()" : "enterLight()",
                        String.join(";\n            ", steps),
                        fenced ? "exit()" : "exitLight()");
    }
}

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.tools.ToolProvider;

/**
 * Writes the {@code Forwarding*} classes of {@code io.fairpool.internal.handle}. Each method announces its call, prepares
 * the session as the table says, calls the driver, wraps what could lead back to the driver's connection, and reports
 * errors to the pool. The methods are those of Java 17, whichever JDK builds.
 *
 * <p>The arguments are the folder to write to, and the table.
 */
public final class GenerateForwarders {
    private static final String PACKAGE = "io.fairpool.internal.handle";

    private static final Set<String> WRAPPED_RESULTS = Set.of(
            "java.sql.Statement", "java.sql.PreparedStatement", "java.sql.CallableStatement", "java.sql.ResultSet");
    private static final Set<String> VALUES = Set.of(
            "java.lang.Object",
            "java.sql.Array",
            "java.sql.Blob",
            "java.sql.Clob",
            "java.sql.NClob",
            "java.sql.ResultSetMetaData",
            "java.sql.ParameterMetaData");

    private static final Map<String, String> PARENTS = Map.of(
            "Statement", "Executable",
            "PreparedStatement", "LogicalStatement",
            "CallableStatement", "LogicalPreparedStatement",
            "ResultSet", "Child");

    private GenerateForwarders() {}

    public static void main(String[] arguments) throws IOException {
        Elements java17 = ((JavacTask) ToolProvider.getSystemJavaCompiler()
                        .getTask(null, null, null, List.of("--release", "17"), null, null))
                .getElements();
        Path folder = Files.createDirectories(Path.of(arguments[0], PACKAGE.split("\\.")));
        for (var type : readTable(Path.of(arguments[1])).entrySet()) {
            String source = classSource(type.getKey(), type.getValue(), java17);
            Path file = folder.resolve("Forwarding" + type.getKey() + ".java");
            if (!Files.exists(file) || !Files.readString(file).equals(source)) { // Spares a recompilation.
                Files.writeString(file, source);
            }
        }
    }

    /** For each interface, the kind of each entry, in the table's order. */
    private static Map<String, Map<String, String>> readTable(Path file) throws IOException {
        Map<String, Map<String, String>> table = new LinkedHashMap<>();
        Map<String, String> kinds = new LinkedHashMap<>();
        String kind = "";
        for (String line : Files.readAllLines(file)) {
            if (line.isBlank() || line.startsWith("#")) {
                continue;
            }
            List<String> words = new ArrayList<>(List.of(line.strip().split(" +")));
            if (!line.startsWith(" ")) {
                kinds = new LinkedHashMap<>();
                table.put(words.remove(0), kinds);
            } else if (!line.startsWith("   ")) {
                kind = words.remove(0);
            }
            for (String entry : words) {
                kinds.put(entry, kind);
            }
        }
        return table;
    }

    private static boolean names(String entry, ExecutableElement method) {
        String name = method.getSimpleName().toString();
        return entry.endsWith("*")
                ? name.startsWith(entry.substring(0, entry.length() - 1))
                : entry.equals(name)
                        || entry.equals(name + "/" + method.getParameters().size());
    }

    private static String classSource(String type, Map<String, String> kinds, Elements java17) {
        List<ExecutableElement> methods =
                ElementFilter.methodsIn(
                                java17.getTypeElement("java.sql." + type).getEnclosedElements())
                        .stream()
                        .filter(method -> method.getModifiers().contains(Modifier.PUBLIC))
                        .toList();
        for (String entry : kinds.keySet()) {
            if (methods.stream().noneMatch(method -> names(entry, method))) {
                throw new IllegalArgumentException(type + " has no method " + entry);
            }
        }
        StringBuilder source = new StringBuilder("""
                // Written by src/build/GenerateForwarders.java.
                package %s;

                @org.jspecify.annotations.NullUnmarked
                @SuppressWarnings("deprecation")
                %s class Forwarding%s extends %s implements java.sql.%3$s {
                %s""".formatted(
                        PACKAGE,
                        type.equals("CallableStatement") ? "final" : "abstract",
                        type,
                        PARENTS.getOrDefault(type, "LoanObject"),
                        members(type)));
        for (ExecutableElement method : methods) {
            String entry = kinds.keySet().stream()
                    .filter(each -> names(each, method))
                    .findFirst()
                    .orElseThrow();
            if (!kinds.get(entry).equals("hand")) {
                source.append(methodSource(type, kinds.get(entry), method, java17.isDeprecated(method)));
            }
        }
        return source.append("}\n").toString();
    }

    private static String members(String type) {
        return switch (type) {
            case "Connection" -> """
                        @Override abstract java.sql.Connection target(Loan loan);
                        abstract java.sql.Statement wrap(Loan loan, java.sql.Statement made) throws java.sql.SQLException;
                        abstract java.sql.PreparedStatement wrap(Loan loan, java.sql.PreparedStatement made, String sql)
                                throws java.sql.SQLException;
                        abstract java.sql.CallableStatement wrap(Loan loan, java.sql.CallableStatement made, String sql)
                                throws java.sql.SQLException;
                    """;
            case "DatabaseMetaData" -> """
                        @Override abstract java.sql.DatabaseMetaData target(Loan loan) throws java.sql.SQLException;

                        /** The driver's object, if its loan has ended and it can answer without the session. */
                        abstract java.sql.@org.jspecify.annotations.Nullable DatabaseMetaData detached(boolean onEveryDriver);
                    """;
            default -> """
                        private final java.sql.%1$s target;

                        Forwarding%1$s(Handle handle, Loan loan, java.sql.%1$s target) {
                            super(handle, loan%2$s);
                            this.target = target;
                        }

                        @Override
                        java.sql.%1$s target() {
                            return target;
                        }
                    """.formatted(type, PARENTS.get(type).startsWith("Logical") ? ", target" : "");
        };
    }

    private static String methodSource(String type, String kind, ExecutableElement method, boolean deprecated) {
        String name = method.getSimpleName().toString();
        String result = method.getReturnType().toString();
        int count = method.getParameters().size();
        String invocation =
                name + IntStream.range(0, count).mapToObj(i -> "a" + i).collect(Collectors.joining(", ", "(", ")"));
        String call = (PARENTS.containsKey(type) ? "target." : "target(loan).") + invocation;
        if (WRAPPED_RESULTS.contains(result)) {
            call = "wrap(loan, " + call + (name.startsWith("prepare") ? ", a0)" : ")");
        } else if (VALUES.contains(result) || result.equals("T")) {
            call = "wrapValue(loan, " + call + ", " + (result.equals("T") ? "a1" : result + ".class") + ")";
        }
        List<String> steps = new ArrayList<>();
        switch (kind) {
            case "light", "call", "constant", "local" -> {}
            case "sync" -> steps.add("sync(loan)");
            case "parameter" -> steps.add("beforeParameter(a0, a1)");
            case "read" -> steps.add("beforeRead(loan)");
            case "work" -> steps.add("beforeWork(loan)");
            case "savepoint" -> steps.add("beforeSavepoint(loan)");
            case "execute" -> steps.add(count == 0 ? "beforeExecute()" : "beforeExecute(a0)");
            case "batch" -> steps.add("beforeBatch()");
            case "direct" -> steps.add("loan.state().goDirect(handle().modes)");
            default -> throw new IllegalArgumentException("There is no kind " + kind);
        }
        steps.add(result.equals("void") ? call : result + " result = " + call);
        if (kind.matches("execute|batch")) {
            steps.add("afterExecute()");
        } else if (kind.matches("parameter|read|work")) {
            steps.add("loan.state().after(true)");
        }
        if (!result.equals("void")) {
            steps.add("return result");
        }
        String detached =
                kind.matches("constant|local") ? """
                java.sql.DatabaseMetaData detached = detached(%s);
                        if (detached != null) {
                            return detached.%s;
                        }
                """.formatted(kind.equals("constant"), invocation) + "        " : "";
        if (type.equals("Connection") && WRAPPED_RESULTS.contains(result)) {
            detached = """
                    if (handle().binding.movesStatements(handle())) {
                                return MovingStatement.of(%s.class, handle(), %s, () -> %s);
                            }
                    """.formatted(result, name.startsWith("prepare") ? "a0" : "null", invocation) + "        ";
        }
        return """

                    @Override%s
                    public %s%s %s(%s) throws java.sql.SQLException {
                        %sLoan loan = %s;
                        try {
                            %s;
                        } catch (Throwable e) {
                            loan.failed(e);
                            throw e;
                        } finally {
                            exit(loan);
                        }
                    }
                """.formatted(
                        deprecated ? " @Deprecated" : "",
                        method.getTypeParameters().isEmpty() ? "" : "<T> ",
                        result,
                        name,
                        IntStream.range(0, count)
                                .mapToObj(i -> method.getParameters().get(i).asType() + " a" + i)
                                .collect(Collectors.joining(", ")),
                        detached,
                        kind.matches("light|sync|parameter") ? "enterLight()" : "enter()",
                        String.join(";\n            ", steps));
    }
}

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.ParameterizedTypeTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/**
 * Copies the classes of {@code src/main/templates}, with the accessors of {@code SettingsTable}'s rows in place of each
 * line {@code // GENERATED: <kind>}. An accessor that the template has already is left to it.
 *
 * <p>They go into the public classes themselves, because an inherited accessor would need either one more public class,
 * or a bridge method, which hides its generic types from frameworks. The table is parsed, not compiled.
 *
 * <p>The arguments are the folder {@code src/main} and the folder to write to.
 */
public final class GenerateAccessors {
    private static final String TABLE = "io.fairpool.internal.settings.SettingsTable";
    private static final Pattern MARK = Pattern.compile("(?m)^ *// GENERATED: (.*)\\R");
    private static final Pattern METHOD_NAME = Pattern.compile(" (?:get|is|set)[A-Z]\\w*\\(");
    private static final Map<String, String> PRIMITIVES = Map.of("Integer", "int", "Boolean", "boolean");

    /** Each is a pair of abstract methods in {@code PoolMXBean}, so a later one needs default methods there by hand. */
    private static final Set<String> IN_JMX = Set.of(
            "minSize",
            "maxSize",
            "minIdle",
            "acquireTimeout",
            "openTimeout",
            "validationTimeout",
            "idleTimeout",
            "maxLifetime",
            "leakThreshold",
            "maxLoanTime");

    /** One row of the table. Its texts are Markdown. */
    private static final class Row {
        final List<String> aliases = new ArrayList<>();
        String constant;
        String type;
        String name;
        String meaning;
        String byDefault;
        boolean live;

        boolean isPrimitive() {
            return byDefault != null && PRIMITIVES.containsKey(type);
        }

        boolean isDuration() {
            return type.equals("Duration");
        }

        String parameterType() {
            return isPrimitive() ? PRIMITIVES.get(type) : "@Nullable " + type;
        }

        String returnType() {
            return isPrimitive() || byDefault == null ? parameterType() : type;
        }

        String getter(String property) {
            return (returnType().equals("boolean") ? "is" : "get") + capitalized(property);
        }
    }

    public static void main(String[] arguments) throws IOException {
        Path main = Path.of(arguments[0]);
        CompilationUnitTree table = parse(main.resolve("java/" + TABLE.replace('.', '/') + ".java"));
        List<Row> rows = rows(table);
        Path templates = main.resolve("templates");
        try (Stream<Path> files = Files.walk(templates)) {
            for (Path template : files.filter(Files::isRegularFile).toList()) {
                String source = fill(Files.readString(template), rows, table);
                write(Path.of(arguments[1]).resolve(templates.relativize(template)), source);
            }
        }
    }

    private static CompilationUnitTree parse(Path file) throws IOException {
        var compiler = ToolProvider.getSystemJavaCompiler();
        var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        var task = (JavacTask) compiler.getTask(null, files, null, null, null, files.getJavaFileObjects(file));
        return task.parse().iterator().next();
    }

    private static List<Row> rows(CompilationUnitTree table) {
        List<Row> rows = new ArrayList<>();
        for (Tree member : ((ClassTree) table.getTypeDecls().get(0)).getMembers()) {
            if (member instanceof VariableTree field
                    && field.getType() instanceof ParameterizedTypeTree type
                    && type.getType().toString().equals("Setting")) {
                Row row = new Row();
                row.constant = "SettingsTable." + field.getName();
                row.type = type.getTypeArguments().get(0).toString();
                read((MethodInvocationTree) field.getInitializer(), row);
                rows.add(row);
            }
        }
        return rows;
    }

    /** Reads a chain such as {@code row(...).alias(...).live(...)}. */
    private static void read(MethodInvocationTree call, Row row) {
        List<? extends ExpressionTree> arguments = call.getArguments();
        if (!(call.getMethodSelect() instanceof MemberSelectTree step)) {
            row.name = literal(arguments.get(1));
            return;
        }
        read((MethodInvocationTree) step.getExpression(), row);
        switch (step.getIdentifier().toString()) {
            case "alias" -> row.aliases.add(literal(arguments.get(0)));
            case "orElse" -> row.byDefault = "`" + arguments.get(0) + "`";
            case "derived" -> row.byDefault = literal(arguments.get(1));
            case "live", "fixed" -> {
                row.live = step.getIdentifier().contentEquals("live");
                row.meaning = literal(arguments.get(0));
            }
            default -> throw new IllegalArgumentException(row.name + " has an unknown step: " + step.getIdentifier());
        }
    }

    private static String literal(ExpressionTree argument) {
        if (argument instanceof LiteralTree text) {
            return (String) text.getValue();
        }
        throw new IllegalArgumentException("SettingsTable needs a string literal in place of " + argument);
    }

    private static String fill(String template, List<Row> rows, CompilationUnitTree table) {
        Matcher mark = MARK.matcher(template);
        if (!mark.find()) {
            throw new IllegalArgumentException("A template has no line // GENERATED:");
        }
        String methods = rows.stream()
                .flatMap(row -> switch (mark.group(1)) {
                    case "properties" -> property(row);
                    case "aliases" -> row.aliases.stream().flatMap(alias -> alias(row, alias));
                    case "attribute declarations" -> attribute(row, false);
                    case "attributes" -> attribute(row, true);
                    default -> throw new IllegalArgumentException("Unknown kind: " + mark.group(1));
                })
                .filter(method -> !declares(template, method))
                .map(method -> method.indent(4))
                .collect(Collectors.joining("\n"));
        String imports = Stream.concat(
                        Stream.of(TABLE),
                        table.getImports().stream()
                                .map(line -> line.getQualifiedIdentifier().toString()))
                .filter(type -> mentions(methods, type) && !template.contains("import " + type + ";"))
                .map(type -> "\nimport " + type + ";")
                .collect(Collectors.joining());
        String source = template.substring(0, mark.start()) + methods + template.substring(mark.end());
        return "// Generated by GenerateAccessors, from src/main/templates and SettingsTable.\n"
                + source.replaceFirst("(?m)^package .*;$", "$0\n" + imports);
    }

    private static boolean declares(String template, String method) {
        String name =
                METHOD_NAME.matcher(method).results().findFirst().orElseThrow().group();
        return Pattern.compile("(?m)^ {4}\\w.*" + Pattern.quote(name))
                .matcher(template)
                .find();
    }

    private static boolean mentions(String source, String type) {
        String simpleName = type.substring(type.lastIndexOf('.') + 1);
        return Pattern.compile("(?<![\\w.])" + simpleName + "\\b")
                .matcher(source)
                .find();
    }

    private static Stream<String> property(Row row) {
        String notes = (row.byDefault == null ? "" : " Default: " + row.byDefault + ".") + (row.live ? " Live." : "");
        String read = "settings." + (row.byDefault == null ? "find(" : "get(") + row.constant + ")";
        return Stream.of(
                getter(
                        "{@code " + row.name + "}" + (row.byDefault == null ? ", if it is set" : "")
                                + "; see {@link #set" + capitalized(row.name) + "}",
                        "public " + row.returnType() + " " + row.getter(row.name),
                        body("return " + read)),
                setter(
                        javadoc(row.meaning + notes),
                        row.isPrimitive() ? "the new value" : "the new value, or null for the default",
                        "public void set" + capitalized(row.name),
                        row.parameterType(),
                        row.name,
                        body("set(" + row.constant + ", " + row.name + ")")));
    }

    /** HikariCP's times are milliseconds. */
    private static Stream<String> alias(Row row, String alias) {
        String read = row.getter(row.name) + "()";
        return Stream.of(
                getter(
                        "{@code " + row.name + "}" + (row.isDuration() ? " in milliseconds" : ""),
                        "public " + (row.isDuration() ? "long" : row.returnType()) + " " + row.getter(alias),
                        body("return " + (row.isDuration() ? "millis(" + read + ")" : read))),
                setter(
                        "Sets {@code " + row.name + "}.",
                        (row.isDuration() ? "milliseconds, " : "") + "as for {@link #set" + capitalized(row.name) + "}",
                        "public void set" + capitalized(alias),
                        row.isDuration() ? "long" : row.parameterType(),
                        alias,
                        body("set(" + row.constant + ", \"" + alias + "\", " + alias + ")")));
    }

    private static Stream<String> attribute(Row row, boolean implemented) {
        if (!IN_JMX.contains(row.name)) {
            return Stream.empty();
        }
        String modifiers = implemented ? "@Override\npublic " : "";
        String name = capitalized(row.name) + (row.isDuration() ? "Millis" : "");
        String type = row.isDuration() ? "long" : "int";
        String parameter = row.isDuration() ? "millis" : "connections";
        String read = (row.isDuration() ? "millis(" : "settings.get().get(") + row.constant + ")";
        return Stream.of(
                getter(
                        "the {@code " + row.name + "} in force" + (row.isDuration() ? ", in milliseconds" : ""),
                        modifiers + type + " get" + name,
                        implemented ? body("return " + read) : ";"),
                setter(
                        "Changes {@code " + row.name + "}. " + javadoc(row.meaning),
                        "the new value",
                        modifiers + "void set" + name,
                        type,
                        parameter,
                        implemented ? body("set(" + row.constant + ", " + parameter + ")") : ";"));
    }

    private static String getter(String returns, String head, String body) {
        return "/** {@return %s} */\n%s()%s".formatted(returns, head, body);
    }

    private static String setter(String summary, String takes, String head, String type, String name, String body) {
        return "/**\n * %s\n *\n * @param %s %s\n */\n%s(%s %s)%s"
                .formatted(summary, name, takes, head, type, name, body);
    }

    private static String body(String statement) {
        return " {\n    " + statement + ";\n}";
    }

    /** The links lead into the manual, so only their text is kept. */
    private static String javadoc(String markdown) {
        return markdown.replaceAll("\\[([^]]*)]\\([^)]*\\)", "$1").replaceAll("`([^`]*)`", "{@code $1}");
    }

    private static String capitalized(String name) {
        return Character.toUpperCase(name.charAt(0)) + name.substring(1);
    }

    /** An unchanged file keeps its date, so that Maven does not compile everything again. */
    private static void write(Path file, String source) throws IOException {
        if (!Files.exists(file) || !Files.readString(file).equals(source)) {
            Files.createDirectories(file.getParent());
            Files.writeString(file, source);
        }
    }
}

package io.fairpool.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a class's {@code main} in a new JVM with the tests' class path. Its errors are part of its output. */
public final class ChildJvm {
    private final Class<?> main;
    private final List<String> options = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    private String classPath = System.getProperty("java.class.path");

    public ChildJvm(Class<?> main, String... options) {
        this.main = main;
        this.options.addAll(List.of(options));
    }

    /** Has that jar's classes take the place of any others of the same name. */
    public ChildJvm preferring(Path jar) {
        classPath = jar.toAbsolutePath() + File.pathSeparator + classPath;
        return this;
    }

    /** Starts it. The caller reads its output and ends it. */
    public Process start(String... arguments) {
        try {
            return builder(arguments).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** How a run ended. */
    public record Outcome(int status, String output) {
        /** The output, of a run that must have ended with that status. */
        public String expecting(int expectedStatus) {
            assertThat(status).as("the status, after:%n%s", output).isEqualTo(expectedStatus);
            return output;
        }
    }

    /** Runs it to its end, which must come just before JUnit would time the test out. */
    public Outcome run(String... arguments) throws IOException, InterruptedException {
        Path log = Files.createTempFile("fairpool-jvm", ".log");
        Process process = builder(arguments).redirectOutput(log.toFile()).start();
        try {
            boolean ended = process.waitFor(80, TimeUnit.SECONDS);
            String output = new String(Files.readAllBytes(log), UTF_8);
            assertThat(ended).as("ended in time, having printed:%n%s", output).isTrue();
            return new Outcome(process.exitValue(), output);
        } finally {
            process.destroyForcibly().onExit().join();
            Files.delete(log);
        }
    }

    private ProcessBuilder builder(String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.add(main.getName());
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("CLASSPATH", classPath);
        return builder;
    }
}

package io.fairpool.internal.pool;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;

/** Reads stack traces, whose innermost frame comes first. */
public final class Frames {
    private static final String WRAPPERS = "io.fairpool.internal.handle.";
    private static final List<String> PLATFORM = prefixes("java javax jdk sun com.sun kotlin kotlinx scala");
    private static final List<String> POOL = List.of(
            "io.fairpool.internal.",
            "io.fairpool.PooledDataSource",
            "io.fairpool.jta.JtaDataSource",
            "io.fairpool.hibernate.PooledConnectionProvider");
    private static final List<String> FRAMEWORKS = prefixes("""
            jakarta org.springframework org.hibernate org.eclipse org.glassfish org.jboss io.undertow io.netty reactor
            org.apache.catalina org.apache.coyote org.apache.tomcat org.apache.ibatis org.apache.commons
            org.apache.openjpa org.mybatis com.baomidou org.jooq org.jdbi com.querydsl io.ebean org.jetbrains.exposed
            org.flywaydb liquibase com.p6spy net.ttddyy io.micrometer io.opentelemetry io.micronaut io.quarkus
            io.dropwizard com.codahale org.aspectj net.bytebuddy com.arjuna org.junit org.assertj""");

    private Frames() {}

    private static List<String> prefixes(String packages) {
        return Pattern.compile("\\s+")
                .splitAsStream(packages)
                .map(name -> name + ".")
                .toList();
    }

    /** Whether the thread is inside a method of a borrowed connection or of one of its statements. */
    public static boolean isInCallOnLoan(List<StackTraceElement> stack) {
        return stack.stream().anyMatch(frame -> frame.getClassName().startsWith(WRAPPERS));
    }

    /**
     * The application's own frames: those that called into the pool, past proxies and frameworks. If only a
     * framework did, its frames stand in.
     */
    static List<StackTraceElement> ofApplication(List<StackTraceElement> stack) {
        List<StackTraceElement> callers = callersOfPool(stack);
        List<StackTraceElement> own =
                callers.stream().filter(frame -> !isIn(FRAMEWORKS, frame)).toList();
        return own.isEmpty() ? callers : own;
    }

    /**
     * Whether the method that borrowed a connection has yet to return, judged by a later stack of the same thread.
     * That is so if the two stacks diverge at different lines of one method, and the borrow has only framework frames
     * beyond that point. Equal stacks prove nothing: they may belong to two requests.
     */
    public static boolean isStillInside(List<StackTraceElement> borrow, List<StackTraceElement> later) {
        List<StackTraceElement> before = outermostFirst(borrow);
        List<StackTraceElement> after = outermostFirst(later);
        int common = 0;
        while (common < before.size()
                && common < after.size()
                && before.get(common).equals(after.get(common))) {
            common++;
        }
        if (common == before.size() || common == after.size()) {
            return false;
        }
        StackTraceElement then = before.get(common);
        StackTraceElement now = after.get(common);
        return then.getClassName().equals(now.getClassName())
                && then.getMethodName().equals(now.getMethodName())
                && before.stream().skip(common + 1L).allMatch(frame -> isIn(FRAMEWORKS, frame));
    }

    private static List<StackTraceElement> outermostFirst(List<StackTraceElement> stack) {
        List<StackTraceElement> callers = new ArrayList<>(callersOfPool(stack));
        Collections.reverse(callers);
        return callers;
    }

    private static List<StackTraceElement> callersOfPool(List<StackTraceElement> stack) {
        return stack.stream()
                .dropWhile(frame -> !isIn(POOL, frame)) // The driver's frames, whatever its name.
                .filter(frame -> !isIn(POOL, frame) && !isIn(PLATFORM, frame) && !isGenerated(frame))
                .toList();
    }

    private static boolean isGenerated(StackTraceElement frame) {
        String type = frame.getClassName();
        return type.contains("$$") || type.contains("$HibernateProxy") || type.contains("$Proxy");
    }

    private static boolean isIn(List<String> prefixes, StackTraceElement frame) {
        return prefixes.stream().anyMatch(frame.getClassName()::startsWith);
    }
}

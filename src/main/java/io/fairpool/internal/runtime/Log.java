package io.fairpool.internal.runtime;

import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.NOPLogger;

/**
 * One pool's log, in SLF4J's format. Only a worker calls the logger, so a filter or an appender that blocks or throws stops
 * nothing. That worker also fetches the value of an argument that is a {@link Supplier}.
 */
public final class Log {
    private static final Logger LOG = LoggerFactory.getLogger("io.fairpool.PooledDataSource");

    private final Mailbox lines;
    private final Logger logger;

    public Log(Workers workers) {
        this(new Mailbox(workers), LOG);
    }

    private Log(Mailbox lines, Logger logger) {
        this.lines = lines;
        this.logger = logger;
    }

    /** A log that drops its lines. */
    public Log quiet() {
        return new Log(lines, NOPLogger.NOP_LOGGER);
    }

    public void debug(String format, @Nullable Object... arguments) {
        lines.post(() -> logger.debug(format, values(arguments)));
    }

    public void info(String format, @Nullable Object... arguments) {
        lines.post(() -> logger.info(format, values(arguments)));
    }

    public void warn(String format, @Nullable Object... arguments) {
        lines.post(() -> logger.warn(format, values(arguments)));
    }

    public void error(String format, @Nullable Object... arguments) {
        lines.post(() -> logger.error(format, values(arguments)));
    }

    private static @Nullable Object[] values(@Nullable Object[] arguments) {
        return Arrays.stream(arguments)
                .map(argument -> argument instanceof Supplier<?> later ? later.get() : argument)
                .toArray();
    }

    /** Returns false if lines are still waiting for a thread. */
    public boolean flush() {
        return lines.flush();
    }
}

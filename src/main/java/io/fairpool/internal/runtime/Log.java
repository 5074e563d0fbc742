package io.fairpool.internal.runtime;

import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One pool's log, in SLF4J's format. Only a worker calls the logger, so a filter or an appender that blocks or throws stops
 * nothing. That worker also fetches the value of an argument that is a {@link Supplier}.
 */
public final class Log {
    private static final Logger LOG = LoggerFactory.getLogger("io.fairpool.PooledDataSource");

    private final Mailbox lines;

    public Log(Workers workers) {
        lines = new Mailbox(workers);
    }

    public void debug(String format, @Nullable Object... arguments) {
        lines.post(() -> LOG.debug(format, values(arguments)));
    }

    public void info(String format, @Nullable Object... arguments) {
        lines.post(() -> LOG.info(format, values(arguments)));
    }

    public void warn(String format, @Nullable Object... arguments) {
        lines.post(() -> LOG.warn(format, values(arguments)));
    }

    public void error(String format, @Nullable Object... arguments) {
        lines.post(() -> LOG.error(format, values(arguments)));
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

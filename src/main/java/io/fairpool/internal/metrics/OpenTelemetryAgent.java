package io.fairpool.internal.metrics;

import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;

/**
 * OpenTelemetry's Java agent instruments HikariCP but not Fairpool, so an application that changes pools would lose its
 * pool metrics unnoticed. This class tells it what to add.
 */
public final class OpenTelemetryAgent {
    private static final AtomicBoolean ADVICE_DUE = new AtomicBoolean(true);

    private OpenTelemetryAgent() {}

    public static boolean isPresent() {
        return ClassLoader.getSystemResource("io/opentelemetry/javaagent/OpenTelemetryAgent.class") != null;
    }

    /** The application publishes a pool already, so it knows how. */
    public static void withdrawAdvice() {
        ADVICE_DUE.set(false);
    }

    public static void adviseOnce() {
        if (ADVICE_DUE.getAndSet(false) && isPresent()) {
            LoggerFactory.getLogger(OpenTelemetryAgent.class)
                    .warn("The OpenTelemetry agent does not report Fairpool's db.client.connection.* metrics by itself."
                            + " Add the dependency io.opentelemetry:opentelemetry-api. Outside Spring Boot, also call"
                            + " PoolInstruments.register(GlobalOpenTelemetry.get(), pool) before the pool starts.");
        }
    }
}

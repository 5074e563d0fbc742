package io.fairpool.internal.pool;

import io.fairpool.api.AcquireTimeoutException;
import io.fairpool.api.CloseReason;
import io.fairpool.api.PoolSnapshot;
import io.fairpool.internal.dialect.ErrorClassifier;
import io.fairpool.internal.dialect.Verdict;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Initialises the classes that a pool first needs when something goes wrong. A class whose initializer runs out of
 * memory is lost until the JVM ends, and a full heap is just when checks and connects start to fail.
 */
final class FailureClasses {
    private FailureClasses() {}

    static void initialize() {
        List<Class<?>> classes = List.of(
                SQLException.class,
                ThreadLocalRandom.class,
                CloseReason.class,
                AcquireTimeoutException.Reason.class,
                PoolSnapshot.Loan.State.class,
                Verdict.class,
                ErrorClassifier.class,
                Frames.class);
        for (Class<?> type : classes) {
            try {
                Class.forName(type.getName(), true, type.getClassLoader());
            } catch (ClassNotFoundException e) {
                throw new LinkageError(type.getName(), e);
            }
        }
    }
}

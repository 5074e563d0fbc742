package io.fairpool.internal.dialect;

import java.sql.SQLException;
import org.slf4j.LoggerFactory;

/** Work on a driver's objects. */
@FunctionalInterface
public interface JdbcWork {
    void run() throws SQLException;

    /** Runs a step that nothing depends on. Only the failure's type is logged: its text may quote a secret. */
    static boolean attempt(String step, JdbcWork work) {
        try {
            work.run();
            return true;
        } catch (Throwable e) {
            LoggerFactory.getLogger(JdbcWork.class)
                    .debug(
                            "Ignoring {} from {} on a connection being destroyed",
                            e.getClass().getName(),
                            step);
            return false;
        }
    }
}

package io.fairpool.internal.dialect;

import java.sql.SQLException;

/** The databases that run inside the JVM: H2, HSQLDB, Derby, SQLite and DuckDB. */
final class EmbeddedDialect extends Dialect {
    static final EmbeddedDialect H2 = new EmbeddedDialect(true);
    static final EmbeddedDialect OTHERS = new EmbeddedDialect(false);

    /** Derby's code is the error's severity, and this one ends the session ({@code ExceptionSeverity}). */
    private static final int DERBY_SESSION_SEVERITY = 40_000;

    private final boolean keepsQueryTimeout;

    private EmbeddedDialect(boolean keepsQueryTimeout) {
        this.keepsQueryTimeout = keepsQueryTimeout;
    }

    /** There is no other server to fail over to, and an in-memory database may end with its connections. */
    @Override
    Verdict judge(SQLException error) {
        Verdict verdict = super.judge(error);
        return verdict == Verdict.DEMOTED ? Verdict.HARMLESS : verdict;
    }

    /** Derby's "Connection authentication failure". Other drivers use 08004 for a server that is merely full. */
    @Override
    boolean isRefusedLogin(SQLException error) {
        return state(error).equals("08004") && error.getErrorCode() == DERBY_SESSION_SEVERITY;
    }

    /** An interrupt during I/O closes the database's {@code FileChannel}, for all its users. */
    @Override
    public boolean mayInterrupt() {
        return false;
    }

    /** H2's {@code JdbcStatement.setQueryTimeout} sets the timeout of the connection. */
    @Override
    public boolean keepsQueryTimeout() {
        return keepsQueryTimeout;
    }
}

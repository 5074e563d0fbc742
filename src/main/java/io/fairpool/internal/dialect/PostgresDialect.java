package io.fairpool.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;

/** PostgreSQL and YugabyteDB, also behind PgBouncer or Pgpool-II. */
final class PostgresDialect extends Dialect {
    /** "Protocol violation" (PostgreSQL manual, appendix A). PgBouncer gives it to all errors of its own. */
    private static final String PROTOCOL_VIOLATION = "08P01";

    @Override
    public Flavour flavour() {
        return Flavour.POSTGRES;
    }

    @Override
    Verdict judge(SQLException error) {
        // The server's answer to SQL that holds $1 in place of a question mark. The session is unharmed.
        boolean wrongParameters = state(error).equals(PROTOCOL_VIOLATION) && mentions(error, "bind message supplies");
        return wrongParameters ? Verdict.HARMLESS : super.judge(error);
    }

    /** Each proxy has one SQLState for all its errors, and does not translate their text. */
    @Override
    boolean isRefusedLogin(SQLException error) {
        return (state(error).equals(PROTOCOL_VIOLATION) || state(error).equals(INTERNAL_ERROR))
                && mentions(error, "authenticat");
    }

    /** pgjdbc's {@code loginTimeout} frees the caller, but leaves a thread of the driver waiting on the socket. */
    @Override
    public LoginTimeout loginTimeout(String url) {
        return new LoginTimeout("socketTimeout", TimeUnit.SECONDS, true);
    }

    @Override
    public boolean hasTransactionalSchema() {
        return true;
    }

    @Override
    public DriverSession session(Connection connection, ServerFacts facts) {
        return PostgresSession.of(connection, facts);
    }
}

package io.fairpool.internal.dialect;

import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** SQL Server, through Microsoft's driver or jTDS. The codes are from Microsoft's "Database Engine events and errors". */
final class SqlServerDialect extends Dialect {
    /** "Failed to update database because the database is read-only", as on a secondary replica. */
    private static final int READ_ONLY_DATABASE = 3906;

    /** The login failed; the account is disabled; it is locked out; its password has expired. */
    private static final Set<Integer> REFUSED_LOGINS = Set.of(18_456, 18_470, 18_486, 18_487);

    @Override
    Verdict judge(SQLException error) {
        return error.getErrorCode() == READ_ONLY_DATABASE ? Verdict.DEMOTED : super.judge(error);
    }

    @Override
    boolean isRefusedLogin(SQLException error) {
        return REFUSED_LOGINS.contains(error.getErrorCode());
    }

    /** Both drivers have this property. */
    @Override
    public LoginTimeout loginTimeout(String url) {
        return new LoginTimeout("loginTimeout", TimeUnit.SECONDS, false);
    }
}

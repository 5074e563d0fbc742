package io.fairpool.internal.dialect;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Base64;
import javax.transaction.xa.XAException;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/** Where databases depart from the XA protocol, and who may finish a prepared branch on each. */
public final class XaRules {
    private XaRules() {}

    /** Whether a commit or prepare would roll back instead. PostgreSQL does so without an error. */
    public static boolean hasFailed(DriverSession session) {
        try {
            return session instanceof PostgresSession postgres && postgres.isFailed();
        } catch (IllegalStateException closed) {
            return false; // The next call to the driver says so.
        }
    }

    /** Whether the error only says that a prepared branch had changed nothing, and so was dropped with its session. */
    public static boolean wasEmpty(DriverSession session, XAException error) {
        return session instanceof MySqlSession && error.errorCode == XAException.XA_RBROLLBACK;
    }

    /**
     * Takes the role that may finish the branch, or list all branches if it is null. The session is not used again.
     *
     * <p>PostgreSQL lets only the role that prepared a branch finish it. Behind a proxy that role could reach another
     * client, so there the set-up has to give it. MySQL asks for a privilege, which any of the user's roles may hold.
     */
    public static void assumeIdentity(DriverSession session, @Nullable Xid xid) throws SQLException {
        if (session instanceof MySqlSession) {
            OwnSql.execute(session.connection, "/*!80000 SET ROLE ALL */"); // MariaDB skips it, and needs none.
        } else if (xid != null && session instanceof PostgresSession postgres && !postgres.proxied) {
            try (PreparedStatement statement = session.connection.prepareStatement(
                    "SELECT pg_catalog.set_config('role', owner, false) FROM pg_catalog.pg_prepared_xacts"
                            + " WHERE gid = ? AND owner <> current_user")) {
                statement.setString(1, pgjdbcName(xid));
                statement.execute();
            }
        }
    }

    private static String pgjdbcName(Xid xid) {
        Base64.Encoder base64 = Base64.getEncoder();
        return xid.getFormatId() + "_" + base64.encodeToString(xid.getGlobalTransactionId()) + "_"
                + base64.encodeToString(xid.getBranchQualifier());
    }
}

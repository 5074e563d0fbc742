package io.fairpool.internal.dialect;

import io.fairpool.api.Tenant;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import org.jspecify.annotations.Nullable;

/**
 * The schema, role and settings that a tenant has given one session. They are sent for every loan, outside its
 * transactions, and stay until the next loan or the pool's own SQL needs them gone. It remembers what to undo, and no
 * tenant. This class is for the drivers that cannot have any. Used by one thread at a time.
 */
public class Tenancy {
    /** The tenant's schema, if it has one. */
    @Nullable
    String schema;

    boolean applied;

    Tenancy() {}

    public static boolean isNeededBy(Tenant tenant) {
        return tenant.schema().isPresent()
                || tenant.role().isPresent()
                || !tenant.settings().isEmpty();
    }

    /** Whether the session may differ from the pool's own. */
    public final boolean isApplied() {
        return applied;
    }

    /** Whether the return has to undo it, because the server's session may next serve another client. */
    public boolean endsWithLoan() {
        return false;
    }

    /** What {@code setSchema} is given: a tenant's default schema is its own. */
    public final @Nullable String schemaFor(@Nullable String asked) {
        return asked != null ? asked : schema;
    }

    /**
     * Replaces the last tenant's values by this one's, or with null by the pool's own. No transaction may be open. After a
     * failure the session is fit for nothing but another call.
     */
    public void become(@Nullable Tenant tenant) throws SQLException {
        throw refusal("A tenant's schema, role and settings need PostgreSQL, MySQL or MariaDB, through a driver that"
                + " stays on one server. Give the tenant a login of its own instead");
    }

    static SQLException refusal(String why) {
        return new SQLFeatureNotSupportedException(why, "0A000");
    }

    /** The tenant's role, if it has one. */
    static @Nullable String roleOf(@Nullable Tenant tenant) throws SQLException {
        String role = tenant == null ? null : tenant.role().orElse(null);
        if ("none".equalsIgnoreCase(role)) {
            throw refusal("A tenant's role cannot be \"none\": the server would take that for no role");
        }
        return role;
    }
}

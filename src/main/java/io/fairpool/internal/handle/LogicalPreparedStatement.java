package io.fairpool.internal.handle;

import java.sql.PreparedStatement;

class LogicalPreparedStatement extends ForwardingPreparedStatement {
    LogicalPreparedStatement(Handle handle, Loan loan, PreparedStatement target) {
        super(handle, loan, target);
    }
}

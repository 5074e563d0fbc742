package io.fairpool.internal.transaction;

import io.fairpool.internal.physical.PhysicalConnection;
import io.fairpool.internal.sql.Effects;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;

/**
 * A session remembers its last generated key and the outcome of its last statement. A handle that moves between sessions
 * leaves those behind. This class refuses a read that would have given the handle's own value in a session pool, and
 * here would give a different one.
 */
final class History {
    private boolean ranOnThisLoan;
    private boolean insertedOnThisLoan;
    private boolean insertedEarlier;
    private boolean mayBeRead;

    /** The session was made to forget its last key, and has not been seen to have a new one. */
    private boolean keyForgotten;

    /** The handle has read a sequence's last value. It keeps its session, since it could not do so on another. */
    private boolean readsSequences;

    void beforeSql(Effects effects, boolean batched, boolean autoCommit, PhysicalConnection session)
            throws SQLException {
        if (effects.readsOutcome() && !ranOnThisLoan) {
            throw gone("the outcome of the previous statement", "statement");
        }
        if (effects.readsSequence() && insertedEarlier) {
            throw new SQLNonTransientException(
                    "This statement reads a sequence's last value, but under pooling=transaction this handle has"
                            + " inserted on a connection that others have used since. Use the value that NEXTVAL"
                            + " returns, or pooling=session",
                    "55000");
        }
        if (effects.readsKey()) {
            // A batch's inserts have not run yet, and asking the server would change the outcome that is being read.
            boolean mayAsk = !batched && !effects.readsOutcome();
            requireOwnKey(mayAsk, session);
        }
        if (effects.generatesKey() && !insertedOnThisLoan) {
            if (insertedEarlier) {
                // If this insert generates no key, the borrower would expect its earlier key, and get another handle's.
                session.forgetKeys();
                keyForgotten = true;
            }
            insertedOnThisLoan = true;
        }
        ranOnThisLoan = true;
        mayBeRead |= autoCommit && effects.writes();
        readsSequences |= effects.readsSequence();
    }

    private void requireOwnKey(boolean mayAsk, PhysicalConnection session) throws SQLException {
        if (!insertedOnThisLoan || (keyForgotten && mayAsk && session.lastKeyIsZero())) {
            throw gone("the last generated key", "insert with a key");
        }
        keyForgotten &= !mayAsk;
    }

    /** Whether a later statement may ask for this session's history, as after a write under auto-commit. */
    boolean mayBeRead() {
        return mayBeRead || readsSequences;
    }

    void transactionEnded() {
        mayBeRead = false;
    }

    void loanEnded() {
        insertedEarlier |= insertedOnThisLoan;
        insertedOnThisLoan = false;
        ranOnThisLoan = false;
        keyForgotten = false;
    }

    private static SQLException gone(String what, String source) {
        return new SQLNonTransientException(
                "This statement reads " + what
                        + ", but under pooling=transaction the connection has been used by others"
                        + " since this handle's last " + source + ", if it had one. Read it in the same transaction as"
                        + " that, or use pooling=session",
                "55000");
    }
}

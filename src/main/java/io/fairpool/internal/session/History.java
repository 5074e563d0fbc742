package io.fairpool.internal.session;

import io.fairpool.internal.dialect.Dirt;
import io.fairpool.internal.dialect.DriverSession;
import io.fairpool.internal.dialect.Effects;
import io.fairpool.internal.dialect.ServerFacts;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A session remembers its last generated key and the outcome of its last statement. This class knows whose they are, and
 * refuses a read that would show another borrower's, or miss the handle's own because that was left on another session.
 *
 * <p>Making a session forget its key costs a round trip, which only a pool that has seen a key read pays.
 */
public final class History {
    private static final AtomicLong NUMBERS = new AtomicLong();

    // A user is a Trail's id or one of these: a number, so that an idle session holds no reference to a borrower.
    private static final long NOBODY = 0;
    private static final long PRESENT_LOAN = -1;
    private static final long EARLIER_LOAN = -2;

    private final long number = NUMBERS.incrementAndGet();
    private final DriverSession driver;
    private final ServerFacts facts;

    private long lastUser = NOBODY;
    private long keyOwner = NOBODY;

    /** The key was not forgotten when its owner changed, so it may still be the previous owner's. */
    private boolean inherited;

    /** The owner has run an insert, rather than only an update or a function that might have drawn a key. */
    private boolean inserted;

    /** The owner has left a key on another session, and is not yet known to have a newer one here. */
    private boolean ownerLostKey;

    /** Where a handle that moves between sessions has left its own history. */
    public static final class Trail {
        private final long id = NUMBERS.incrementAndGet();
        private long ranOn;
        private long keyOn;
    }

    History(DriverSession driver, ServerFacts facts) {
        this.driver = driver;
        this.facts = facts;
    }

    /** The trail is null for a handle that has one loan. */
    void beforeSql(Effects effects, @Nullable Trail trail, Dirt dirt) throws SQLException {
        long user = trail == null ? PRESENT_LOAN : trail.id;
        if (effects.readsOutcome() && (lastUser != user || (trail != null && trail.ranOn != number))) {
            throw refusal("the outcome of the previous statement", "statement", trail);
        }
        boolean ownsKey = keyOwner == user && (trail == null || trail.keyOn == number);
        boolean lostKey = ownsKey ? ownerLostKey : trail != null && trail.keyOn != 0;
        if (effects.readsKey() || effects.readsOwnKey()) {
            facts.keyIsRead = true;
            facts.sequenceIsRead |= effects.readsSequence();
            if ((effects.readsKey() && (!ownsKey || (inherited && !inserted))) || (lostKey && mayMissKey(effects))) {
                throw refusal("the last generated key", "insert", trail);
            }
            ownerLostKey = false;
        }
        if (effects.generatesKey() || driver.mayDrawKey(effects)) {
            if (!ownsKey || (inherited && !inserted && effects.generatesKey())) {
                takeKey(user, effects, lostKey);
            }
            inserted |= effects.generatesKey();
            if (facts.sequenceIsRead) {
                dirt.suspect(); // Only a reset makes MariaDB forget its sequences' values.
            }
            if (trail != null) {
                trail.keyOn = number;
            }
        }
        lastUser = user;
        if (trail != null) {
            trail.ranOn = number;
        }
    }

    /** Whether the read might give 0 in place of the key that the handle left on another session. */
    private boolean mayMissKey(Effects effects) throws SQLException {
        // The server is asked only if that can tell: not before the text's own insert has run, not about a sequence,
        // and not if the question would overwrite an outcome that the text reads.
        return driver.readsMissingKeyAsZero()
                && (effects.readsOwnKey()
                        || effects.readsOutcome()
                        || effects.readsSequence()
                        || driver.lastKeyIsZero());
    }

    private void takeKey(long user, Effects effects, boolean lostKey) throws SQLException {
        boolean forgets = facts.keyIsRead || (lostKey && effects.generatesKey());
        inherited = keyOwner != NOBODY && !(forgets && driver.forgetKey(effects));
        inserted = false;
        ownerLostKey = lostKey;
        keyOwner = user;
    }

    /** The pool has run SQL of its own. */
    void overwritten() {
        lastUser = NOBODY;
    }

    void loanEnded() {
        lastUser = lastUser == PRESENT_LOAN ? NOBODY : lastUser;
        keyOwner = keyOwner == PRESENT_LOAN ? EARLIER_LOAN : keyOwner;
    }

    private static SQLException refusal(String what, String source, @Nullable Trail trail) {
        return new SQLNonTransientException(
                "This statement reads " + what + ", but "
                        + (trail == null
                                ? "this Connection has run no " + source
                                        + ", and under cleanSession another borrower's is"
                                        + " never shown. Run both on one Connection, as in one transaction"
                                : "under pooling=transaction the session has been used by others since this Connection's"
                                        + " last " + source
                                        + ", if it had one, and under cleanSession theirs is never shown."
                                        + " Read it in the same transaction, in a statement of its own")
                        + (source.equals("insert") ? ", or use getGeneratedKeys" : ""),
                "55000");
    }
}

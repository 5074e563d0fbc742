package io.fairpool.internal.dialect;

/** What a return may have to tell the application's developers, as a sentence that follows the pool's name. */
public enum Notice {
    UNDONE("undid a loan that did nothing but set state, so later loans do not have it. Run it on the Connection that"
            + " needs it, or in initSql; or set cleanSession=false"),
    STATE_STAYS("cannot reset a session on this database, so later borrowers find the state that this SQL left. Undo it"
            + " before the close, or set resetSql; cleanSession=false accepts it"),
    SHARED_BY_PROXY("is behind a proxy that shares server sessions, so other clients find the state that this SQL left."
            + " Keep state within a transaction, as SET LOCAL does"),
    REPLACED("replaces a connection whose session it cannot reset. If that is frequent, avoid such state, or name"
            + " harmless functions in statelessFunctions"),
    LOCK_KEPT("leaves a lock held that a loan's last statement took. Only that connection can release it: keep the"
            + " Connection open for as long as the lock"),
    LOCK_RELEASED("released a lock that a loan had left held"),
    LOCK_LOST("had to release a lock that it had left held, because nothing less would clean the session. Keep the"
            + " Connection open for as long as the lock");

    public final String text;

    Notice(String text) {
        this.text = text;
    }
}

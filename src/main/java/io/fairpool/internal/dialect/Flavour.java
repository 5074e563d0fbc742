package io.fairpool.internal.dialect;

/** A family of databases that quote, comment and keep session state in the same way. */
public enum Flavour {
    POSTGRES,
    /** MySQL and MariaDB. */
    MYSQL,
    /** Any other database. Each of its statements pins the session, and none is a plain read. */
    OTHER
}

package io.fairpool.internal.session;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * The three settings that frameworks change around each transaction. A value is an int, with 1 for true. One value of
 * each is packed into an int, along with which of them have been given, so 0 asks for nothing.
 */
public enum Mode {
    ISOLATION(0, 0b1111),
    READ_ONLY(4, 1),
    AUTO_COMMIT(5, 1);

    /** How far the mask of the given modes lies above their values. */
    private static final int GIVEN = 8;

    private final int shift;
    private final int mask;

    Mode(int shift, int mask) {
        this.shift = shift;
        this.mask = mask << shift;
    }

    static int pack(int isolation, boolean readOnly, boolean autoCommit) {
        return fill(
                AUTO_COMMIT.with(READ_ONLY.with(ISOLATION.with(0, isolation), readOnly ? 1 : 0), autoCommit ? 1 : 0),
                0);
    }

    /** The values of the modes that were given, and the defaults of the others. */
    public static int fill(int modes, int defaults) {
        int given = modes >>> GIVEN;
        return (modes & given) | (defaults & ~given);
    }

    public int in(int modes) {
        return (modes & mask) >>> shift;
    }

    public boolean isOn(int modes) {
        return (modes & mask) != 0;
    }

    /** A value that is not {@linkplain #isStandard standard} is stored as 0. */
    public int with(int modes, int value) {
        return (modes & ~mask) | (isStandard(value) ? value << shift : 0) | (mask << GIVEN);
    }

    /** Whether every driver that the pool knows takes the value. */
    public boolean isStandard(int value) {
        return this != ISOLATION
                || (Integer.bitCount(value) == 1 && value > 0 && value <= Connection.TRANSACTION_SERIALIZABLE);
    }

    int read(Connection connection) throws SQLException {
        return switch (this) {
            case ISOLATION -> connection.getTransactionIsolation();
            case READ_ONLY -> connection.isReadOnly() ? 1 : 0;
            case AUTO_COMMIT -> connection.getAutoCommit() ? 1 : 0;
        };
    }
}

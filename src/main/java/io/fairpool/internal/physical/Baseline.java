package io.fairpool.internal.physical;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a new connection, and which of them have changed since. Values are tracked rather than calls, so if a
 * framework undoes its own changes, the return has nothing to restore.
 *
 * <p>Used by one thread at a time. Passing the connection on through its {@code Seat} publishes the fields.
 */
@SuppressWarnings("EnumOrdinal") // It indexes an array that has a place for each setting.
public final class Baseline {
    private static final Object UNREADABLE = new Object();

    private final DriverSession session;
    private final KnownValues known;
    private final @Nullable Object[] originals = new Object[SessionSetting.values().length];

    // Sets of SessionSetting.bit().
    private int changed;
    private int doubted;

    Baseline(DriverSession session, KnownValues known) {
        this.session = session;
        this.known = known;
        Arrays.fill(originals, UNREADABLE);
    }

    /** Takes the connection's present value as the one to return to, if the driver can tell it. */
    void record(SessionSetting setting, DriverProfile driver) throws SQLException {
        driver.tryCall("a getter for " + setting, () -> assume(setting, setting.read(session)));
    }

    void assume(SessionSetting setting, @Nullable Object value) {
        originals[setting.ordinal()] = value;
    }

    @Nullable
    Object original(SessionSetting setting) {
        return originals[setting.ordinal()];
    }

    /** The driver has been given that value. */
    public void set(SessionSetting setting, @Nullable Object value) {
        changed = Objects.equals(value, original(setting)) ? changed & ~setting.bit() : changed | setting.bit();
    }

    /** Runs the driver's setter, and notes its outcome. */
    public void change(SessionSetting setting, @Nullable Object value, PhysicalConnection.Work setter)
            throws SQLException {
        try {
            setter.run();
        } catch (SQLException | RuntimeException e) {
            doubt(setting);
            throw e;
        }
        set(setting, value);
    }

    /** The setting may have changed, to a value that only the driver knows. */
    public void doubt(SessionSetting setting) {
        doubted |= setting.bit();
    }

    void doubtAll() {
        doubted = (1 << originals.length) - 1;
    }

    boolean isChanged(SessionSetting setting) {
        return (changed & setting.bit()) != 0;
    }

    /** Whether any setting is in doubt, or one outside the set {@code ignored} is changed. */
    boolean needsRestoring(int ignored) {
        return ((changed & ~ignored) | doubted) != 0;
    }

    /** Restores every setting but the network timeout, which limits this work too, and which the caller resets. */
    void restore() throws SQLException {
        for (SessionSetting setting : SessionSetting.values()) {
            restore(setting);
        }
    }

    void restore(SessionSetting setting) throws SQLException {
        Object original = original(setting);
        boolean inDoubt = (doubted & setting.bit()) != 0;
        if (original == UNREADABLE) {
            if (isChanged(setting)) {
                throw new SQLException("the driver cannot tell the original value of " + setting);
            }
        } else if (setting != SessionSetting.NETWORK_TIMEOUT && (isChanged(setting) || (inDoubt && differs(setting)))) {
            change(setting, original, () -> {
                setting.write(session, original);
                // Some drivers ignore a null, or merge where they should replace.
                if ((inDoubt || original == null) && differs(setting)) {
                    throw new SQLException("the driver cannot put back " + setting);
                }
            });
            known.noteRestored(setting);
        }
        changed &= ~setting.bit();
        doubted &= ~setting.bit();
    }

    private boolean differs(SessionSetting setting) throws SQLException {
        return !Objects.equals(setting.read(session), original(setting));
    }
}

package io.fairpool.internal.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.jspecify.annotations.Nullable;

/**
 * How a fleet's state is written as session-level advisory locks with two {@code int4} keys. Pools of different
 * releases meet through it, so it is a stored format: this comment and the constants specify it, and tests guard it.
 *
 * <p>The base key is the first four bytes, big-endian, of the SHA-256 of {@code fairpool:} and the fleet's name in
 * UTF-8, with the top bit set and the lowest four cleared. For {@code shop} it is -1830104592. A lock's first key is the
 * base plus its kind, and its second is the value that the kind's constant describes.
 *
 * <p>A slot is free when neither its {@link #TICKET} nor its {@link #SLOT} lock is held. A pool takes the ticket, sees in
 * {@code pg_locks} that the slot is empty, connects, and takes the slot lock on the new connection. It keeps the ticket
 * until that server process has gone. Every pool does the same arithmetic, {@link Deal}, on its own {@link Census}.
 *
 * <p>Between releases:
 *
 * <ul>
 *   <li>The base key and kinds 0 to 5 keep their meaning for ever, so the cap holds between any two releases.
 *   <li>Unknown kinds are ignored, so a release may add one without a new version.
 *   <li>A later version puts what it changes in new kinds, and still reads these. While a pool that has only version 1
 *       is present, it also writes them, with a second {@link #MEMBER} lock that says version 1: otherwise that pool
 *       would not see its demand, and would never give it a slot.
 *   <li>If a pool has no member lock of version 1, this release respects its budget and slots, leaves it no share, and
 *       logs a warning.
 * </ul>
 *
 * @param base the first of the {@link #KINDS} consecutive first keys that the fleet uses
 */
record LockLayout(int base) {
    static final int VERSION = 1;
    static final int KINDS = 16;

    /** Shared, on a control connection: the version in the top 8 bits, and the pool's budget below. */
    static final int MEMBER = 0;

    /** Exclusive, on a pooled connection: the slot's number. */
    static final int SLOT = 1;

    /** Exclusive, on a control connection: the number of a slot that the pool owns, filled or not. */
    static final int TICKET = 2;

    /** Shared, on a control connection: slots wanted in the top 16 bits, and slots tied up in long loans below. */
    static final int DEMAND = 3;

    /** Shared, on a control connection: when the pool joined the queue, in the server's milliseconds modulo 2^32. */
    static final int PLACE = 4;

    /**
     * Shared, on a control connection: the pool's reserve. While any pool has a reserve, a pool without one must hold
     * this lock with 0, and take it before {@link #DEMAND}. Otherwise pools of an older release turn the reserve off.
     */
    static final int RESERVE = 5;

    /** One lock, named without its fleet. */
    record Lock(int kind, int value) {
        boolean shared() {
            return kind != SLOT && kind != TICKET;
        }

        // Written out, because JDK 17 caches the generated ones and so keeps a record's class loader alive.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Lock that && kind == that.kind && value == that.value;
        }

        @Override
        public int hashCode() {
            return 31 * value + kind;
        }
    }

    /** The keys are negative, to keep clear of the counters and table ids that applications tend to lock. */
    static LockLayout of(String fleetName) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(("fairpool:" + fleetName).getBytes(UTF_8));
            return new LockLayout((ByteBuffer.wrap(digest).getInt() | Integer.MIN_VALUE) & -KINDS);
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every Java platform has SHA-256", e);
        }
    }

    /** The lock's first key. Its second is its value. */
    int key(Lock lock) {
        return base + lock.kind();
    }

    static Lock member(int budget) {
        return new Lock(MEMBER, VERSION << 24 | budget);
    }

    static Lock slot(int slot) {
        return new Lock(SLOT, slot);
    }

    static Lock ticket(int slot) {
        return new Lock(TICKET, slot);
    }

    static Lock demand(int want, int tiedUp) {
        return new Lock(DEMAND, want << 16 | tiedUp);
    }

    static Lock place(int serverMillis) {
        return new Lock(PLACE, serverMillis);
    }

    static Lock reserve(int reserve) {
        return new Lock(RESERVE, reserve);
    }

    static int version(Lock member) {
        return member.value() >>> 24;
    }

    static int budget(Lock member) {
        return member.value() & 0xFF_FFFF;
    }

    static int want(Lock demand) {
        return demand.value() >>> 16;
    }

    static int tiedUp(Lock demand) {
        return demand.value() & 0xFFFF;
    }
}

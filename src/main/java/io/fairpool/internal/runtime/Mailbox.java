package io.fairpool.internal.runtime;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs users' code (listeners, log appenders) in order on one worker at a time, so that the sender never blocks and
 * never sees an exception. Deliveries past the capacity are dropped.
 *
 * <p>No delivery is missed: a sender enqueues before it tries to set {@code delivering}, and the worker clears that
 * flag before it checks the queue again.
 */
final class Mailbox {
    private static final int CAPACITY = 16_384;

    private final Workers workers;
    private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
    private final AtomicInteger size = new AtomicInteger();
    private final AtomicBoolean delivering = new AtomicBoolean();
    private final Runnable deliverAll = this::deliverAll;

    Mailbox(Workers workers) {
        this.workers = workers;
    }

    void post(Runnable delivery) {
        try {
            if (size.get() < CAPACITY) {
                queue.add(delivery);
                size.incrementAndGet();
            }
        } catch (OutOfMemoryError ignored) {
            // Dropped, as when the mailbox is full.
        }
        flush();
    }

    /** Starts delivering. Returns false if there was no thread for it: the deliveries then wait for another call. */
    boolean flush() {
        if (!queue.isEmpty() && delivering.compareAndSet(false, true) && !workers.tryRun(deliverAll)) {
            delivering.set(false);
            return false;
        }
        return true;
    }

    private void deliverAll() {
        do {
            for (Runnable next = queue.poll(); next != null; next = queue.poll()) {
                size.decrementAndGet();
                try {
                    next.run();
                } catch (Throwable ignored) {
                    // Listeners' failures are logged on the way here, and the logger's own have nowhere to go.
                }
            }
            delivering.set(false);
        } while (!queue.isEmpty() && delivering.compareAndSet(false, true));
    }
}

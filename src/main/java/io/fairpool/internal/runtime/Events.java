package io.fairpool.internal.runtime;

import io.fairpool.api.PoolListener;
import java.util.function.Consumer;

/** Tells a pool's listeners of background events, in order. A worker does it, so listeners may block. */
public final class Events {
    private final Listeners listeners;
    private final Mailbox mailbox;

    public Events(Listeners listeners, Workers workers) {
        this.listeners = listeners;
        mailbox = new Mailbox(workers);
    }

    /** Returns whether anyone listens. */
    public boolean announce(Consumer<PoolListener> event) {
        boolean heard = listeners.any();
        if (heard) {
            mailbox.post(() -> listeners.tell(event));
        }
        return heard;
    }

    /** Runs the step once the listeners have heard all that has been announced so far. */
    public void afterwards(Runnable step) {
        mailbox.post(step);
    }

    /** Returns false if events are still waiting for a thread. */
    public boolean flush() {
        return mailbox.flush();
    }
}

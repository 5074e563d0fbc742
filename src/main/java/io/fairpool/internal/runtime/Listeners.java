package io.fairpool.internal.runtime;

import io.fairpool.api.PoolListener;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A data source's listeners. Nothing that one throws reaches the pool or the others. */
public final class Listeners {
    private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);

    private final Throttle failures = new Throttle();
    private volatile PoolListener[] all = {};

    public synchronized void add(PoolListener listener) {
        all = Stream.concat(Arrays.stream(all), Stream.of(listener)).toArray(PoolListener[]::new);
    }

    public synchronized void remove(PoolListener listener) {
        all = Arrays.stream(all).filter(other -> !other.equals(listener)).toArray(PoolListener[]::new);
    }

    public boolean any() {
        return all.length != 0;
    }

    /** Calls each listener on the calling thread, which must not be the scheduler's. */
    public void tell(Consumer<PoolListener> event) {
        for (PoolListener listener : all) {
            try {
                event.accept(listener);
            } catch (Throwable e) {
                report(listener, e);
            }
        }
    }

    /** The same for the events of every loan, where a lambda that captured the time would be allocated each time. */
    public void tell(ObjLongConsumer<PoolListener> event, long nanos) {
        for (PoolListener listener : all) {
            try {
                event.accept(listener, nanos);
            } catch (Throwable e) {
                report(listener, e);
            }
        }
    }

    private void report(PoolListener listener, Throwable failure) {
        try {
            if (failures.admits(System.nanoTime())) {
                LOG.warn("The pool listener {} threw", listener.getClass().getName(), failure);
            }
        } catch (Throwable ignored) {
            // The logger's own failure has nowhere to go.
        }
    }
}

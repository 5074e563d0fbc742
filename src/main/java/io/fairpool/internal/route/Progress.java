package io.fairpool.internal.route;

import io.fairpool.internal.dialect.Position;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** How far one replica has come, from its answers and the primary's. Guarded by the monitor's lock, but for the view. */
final class Progress {
    private static final int MAX_PENDING = 1000;

    /** A server's position, at some instant between the two times. */
    record Answer(Position position, long askedAt, long answeredAt) {}

    /**
     * What a reader needs to know.
     *
     * @param fresh null unless the replica may be used
     * @param lag how long it took to reach a sample, or has taken so far
     * @param fault why it may not be used at all
     */
    record View(@Nullable Fresh fresh, long lag, @Nullable String fault) {}

    /** That server has reached the sample, and so shows all that was committed before {@code asOf}. */
    record Fresh(String server, Position sample, long asOf) {}

    volatile View view = new View(null, 0, null);

    /** The samples that it has yet to reach, oldest first. */
    private final Deque<Answer> pending = new ArrayDeque<>();

    private @Nullable Answer own;
    private @Nullable Answer reached;
    private long lag;
    private @Nullable String failure;

    /**
     * A replica is vetted by comparing one of its answers with a sample asked for afterwards. If it was ahead of that, it
     * follows another server. Null until it has been vetted.
     */
    private @Nullable Boolean ahead;

    /** The answer that is to be vetted next. */
    private @Nullable Answer unvetted;

    private @Nullable Position lastSample;

    /** The target is what the replica has to reach: the sample's position, or an earlier one with the same commits. */
    void sampled(Answer sample, Position target) {
        Position position = sample.position();
        // A replica may never report a position that the primary has left: MariaDB's names only the last writer.
        if (lastSample != null && !(position.server.equals(lastSample.server) && position.covers(lastSample))) {
            forget();
        }
        lastSample = position;
        if (pending.size() == MAX_PENDING) {
            pending.removeLast();
        }
        pending.add(new Answer(target, sample.askedAt(), sample.answeredAt()));
        if (unvetted != null && unvetted.answeredAt() - sample.askedAt() < 0) {
            Position earlier = unvetted.position();
            ahead = earlier.mismatch(position) == null ? (Boolean) earlier.isAheadOf(position) : null;
            unvetted = ahead == null && mismatch() == null ? own : null;
        }
        update();
    }

    void answered(Answer answer) {
        Position position = answer.position();
        if (own != null && !own.position().server.equals(position.server)) {
            reached = null;
            ahead = null;
            unvetted = null;
        }
        own = answer;
        unvetted = unvetted == null ? answer : unvetted;
        failure = null;
        if (reached != null && (mismatch() != null || !position.covers(reached.position()))) {
            reached = null;
        }
        update();
    }

    void failed(String why) {
        own = null;
        forget();
        failure = why;
        update();
    }

    /** Nothing that was learned about the primary holds any more. */
    void forget() {
        pending.clear();
        reached = null;
        ahead = null;
        unvetted = own;
        view = new View(null, 0, view.fault());
    }

    /** Whether it takes a further sample to tell that this replica follows the primary. */
    boolean needsVetting() {
        return unvetted != null && ahead == null && mismatch() == null;
    }

    /** How long the oldest sample that it has not reached has been known; -1 if there is none. */
    long pendingFor(long now) {
        return pending.isEmpty() ? -1 : now - pending.getFirst().answeredAt();
    }

    @Nullable
    String mismatch() {
        return own == null || lastSample == null ? null : own.position().mismatch(lastSample);
    }

    private void update() {
        String fault = failure != null ? failure : mismatch();
        if (fault == null && Boolean.TRUE.equals(ahead)) {
            fault = "it is ahead of the primary, and so follows another server";
        }
        Answer answer = own;
        if (fault != null || answer == null) {
            view = new View(null, 0, fault);
            return;
        }
        while (!pending.isEmpty() && answer.position().covers(pending.getFirst().position())) {
            reached = pending.removeFirst();
            lag = Math.max(0, answer.askedAt() - reached.answeredAt());
        }
        // The earlier of the two times, because a replica that lacks nothing may have died since it answered.
        Fresh fresh = reached == null || ahead == null
                ? null
                : new Fresh(
                        answer.position().server,
                        reached.position(),
                        reached.askedAt() - answer.askedAt() < 0 ? reached.askedAt() : answer.askedAt());
        view = new View(fresh, Math.max(lag, pendingFor(answer.askedAt())), null);
    }
}

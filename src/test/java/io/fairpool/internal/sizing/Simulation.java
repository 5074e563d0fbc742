package io.fairpool.internal.sizing;

import io.fairpool.api.LimitChange.Reason;
import io.fairpool.internal.keeper.Demand;
import io.fairpool.internal.keeper.LimitPolicy;
import io.fairpool.internal.keeper.LimitPolicy.Allowance;
import io.fairpool.internal.runtime.Clock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;

/**
 * A pool, its callers and a server, loan by loan in simulated time. Running statements share the server's throughput.
 * With one seed, every policy meets the same arrivals with the same work. Tests set the fields, also between runs.
 * Times are seconds.
 */
final class Simulation {
    private static final double NEVER = Double.POSITIVE_INFINITY;
    private static final int CONCURRENT_LOGINS = 8;
    private static final double NOISE_PERIOD = 0.1;
    private static final double DRIFT_MEMORY = Math.exp(-NOISE_PERIOD / 5);

    /** A negative origin, as {@link System#nanoTime} may have. */
    private static final long ORIGIN = -4_000_000_000_000L;

    record Move(double at, int to, Reason reason) {}

    private static final class Caller {
        boolean repeats;
        boolean nests;
        double work;
        double pause;
        int holds;
        double queuedAt;

        /** The time at which the pause ends, and then the value of {@link #progress} at which the statement ends. */
        double endsAt;
    }

    int minSize = 1;
    int maxSize = 100;
    int maxWaiters = Integer.MAX_VALUE;
    double acquireTimeout = 30;
    double login = 0.02;
    int otherLimit = Integer.MAX_VALUE;

    Curve curve = Curve.UNLIMITED;

    /** The mean length of a statement that runs alone, and its relative standard deviation. */
    double loan = 0.005;

    double loanDeviation = 0.2;

    /** The share of callers whose statement takes {@link #longLoan} instead. */
    double longShare;

    double longLoan;

    /** How long a caller holds its connection outside the driver, before its statement. */
    double pause;

    /** The share of callers who borrow a second connection while they hold the first. */
    double nestedShare;

    /** The standard deviation of the whole server's speed, which is redrawn every 100 ms. */
    double noise = 0.2;

    /** The standard deviation of a slow wander of the server's speed, which lasts about 5 s. */
    double drift;

    /** Callers who borrow again as soon as they have returned. */
    int threads = 150;

    /** Further callers a second, who come at random whether or not the pool keeps up. */
    double arrivals;

    /** Callers who keep the next connections that come free, outside the driver, until this is lowered. */
    int batchJobs;

    /** No statement ends unless this many are running. */
    int quorum;

    /** Connects fail, and statements fail at once and lose their connection. */
    boolean down;

    /** The server refuses connections beyond this many. */
    int serverLimit = Integer.MAX_VALUE;

    final List<Move> moves = new ArrayList<>();
    double now;
    int limit;
    int total;
    int timeouts;
    int refusals;
    int logins;
    int calls;
    long completed;
    double longestWait;

    private final LimitPolicy policy;
    private final SplittableRandom callerRandom;
    private final SplittableRandom serverRandom;
    private final SplittableRandom keeperRandom;
    private final ArrayDeque<Caller> queue = new ArrayDeque<>();
    private final ArrayDeque<Double> loginEnds = new ArrayDeque<>();
    private final PriorityQueue<Caller> pausing = new PriorityQueue<>(Comparator.comparingDouble(c -> c.endsAt));
    private final PriorityQueue<Caller> running = new PriorityQueue<>(Comparator.comparingDouble(c -> c.endsAt));

    private double progress;
    private int keep;
    private int active;
    private int repeating;
    private int nested;
    private int heldByBatchJobs;
    private int refusalsReported;
    private double speed = 1;
    private double wander;
    private double nextNoise;
    private double nextCall;
    private double nextArrival;
    private boolean sawQueue;
    private boolean sawLoans;
    private boolean lastLoginFailed;
    private double usefulTime;
    private double limitTime;

    Simulation(LimitPolicy policy, long seed) {
        this.policy = policy;
        callerRandom = new SplittableRandom(seed);
        serverRandom = callerRandom.split();
        keeperRandom = callerRandom.split();
    }

    static Simulation fixed(long seed) {
        return new Simulation(demand -> new Allowance(demand.maxSize(), Reason.OPERATOR, Clock.FOREVER), seed);
    }

    /** Runs, and returns the throughput as a share of the best fixed size's, with the luck of the noise taken out. */
    double shareOfPeak(double seconds) {
        return mean(seconds, () -> usefulTime) / curve.best(arrivals == 0 ? Math.min(threads, maxSize) : maxSize);
    }

    /** Runs, and returns the mean limit. */
    double meanLimit(double seconds) {
        return mean(seconds, () -> limitTime);
    }

    private double mean(double seconds, DoubleSupplier integral) {
        double before = integral.getAsDouble();
        run(seconds);
        return (integral.getAsDouble() - before) / seconds;
    }

    Simulation run(double seconds) {
        double end = now + seconds;
        nextCall = now;
        drawArrival();
        while (now < end) {
            serve();
            if (now >= nextCall || (!sawQueue && !queue.isEmpty())) {
                ask();
                serve();
            }
            advance(end);
        }
        return this;
    }

    /** That many callers come at once. */
    Simulation burst(int callers) {
        for (int i = 0; i < callers; i++) {
            arrive(false);
        }
        return this;
    }

    List<Reason> reasons() {
        return moves.stream().map(Move::reason).toList();
    }

    private void arrive(boolean repeats) {
        var caller = new Caller();
        caller.repeats = repeats;
        caller.nests = callerRandom.nextDouble() < nestedShare;
        caller.work = (callerRandom.nextDouble() < longShare ? longLoan : loan) * factor(callerRandom, loanDeviation);
        caller.pause = pause;
        if (!repeats && queue.size() - Math.max(0, Math.min(total, limit) - active) >= maxWaiters) {
            refusals++;
            return;
        }
        repeating += repeats ? 1 : 0;
        enqueue(caller);
    }

    private void enqueue(Caller caller) {
        caller.queuedAt = now;
        nested += caller.holds;
        queue.add(caller);
    }

    private Caller dequeue() {
        Caller caller = queue.remove();
        nested -= caller.holds;
        return caller;
    }

    private void finish(Caller caller) {
        active -= caller.holds;
        completed += caller.holds;
        repeating -= caller.repeats ? 1 : 0;
    }

    private void serve() {
        if (down) {
            running.forEach(this::finish);
            running.clear();
            total = active;
        }
        while (!loginEnds.isEmpty() && loginEnds.peek() <= now) {
            loginEnds.remove();
            lastLoginFailed = down || total >= serverLimit;
            total += lastLoginFailed ? 0 : 1;
        }
        while (!queue.isEmpty() && queue.peek().queuedAt + acquireTimeout <= now) {
            finish(dequeue());
            timeouts++;
        }
        while (repeating < threads) {
            arrive(true);
        }
        for (; heldByBatchJobs > batchJobs; heldByBatchJobs--) {
            active--;
        }
        total = Math.max(active, Math.min(total, keep));
        int lendable = Math.min(total, limit);
        for (; active < lendable && heldByBatchJobs < batchJobs; heldByBatchJobs++) {
            active++;
        }
        while (active < lendable && !queue.isEmpty()) {
            lend(dequeue());
        }
        while (!pausing.isEmpty() && pausing.peek().endsAt <= now) {
            Caller caller = pausing.remove();
            caller.endsAt = progress + caller.work;
            running.add(caller);
        }
        int wanted = Math.min(limit, Math.max(minSize, active + queue.size() + batchJobs - heldByBatchJobs));
        while (total + loginEnds.size() < wanted && loginEnds.size() < CONCURRENT_LOGINS) {
            loginEnds.add(now + login);
            logins++;
        }
    }

    private void lend(Caller caller) {
        longestWait = Math.max(longestWait, now - caller.queuedAt);
        active++;
        nextCall = sawLoans ? nextCall : now; // A loan wakes a keeper that has stopped looking.
        if (++caller.holds == 1 && caller.nests) {
            enqueue(caller);
        } else {
            caller.endsAt = now + caller.pause;
            pausing.add(caller);
        }
    }

    private void ask() {
        Allowance answer = policy.allow(new Demand(
                ORIGIN + nanos(now),
                minSize,
                maxSize,
                limit,
                total,
                active,
                running.size(),
                queue.size(),
                refusals - refusalsReported,
                nested,
                completed,
                queue.isEmpty() ? 0 : nanos(now - queue.peek().queuedAt),
                queue.isEmpty() ? 0 : (double) nanos(now - queue.peek().queuedAt) / nanos(acquireTimeout),
                nanos(acquireTimeout),
                lastLoginFailed));
        refusalsReported = refusals;
        if (answer.limit() < Math.max(1, minSize)
                || answer.keep() < answer.limit()
                || answer.keep() > maxSize
                || answer.askAgainIn() <= 0) {
            throw new AssertionError(answer + " is out of bounds");
        }
        if (moves.isEmpty() || moves.get(moves.size() - 1).to() != answer.limit()) {
            moves.add(new Move(now, answer.limit(), answer.reason()));
        }
        limit = Math.min(answer.limit(), otherLimit);
        keep = Math.min(answer.keep(), otherLimit);
        sawLoans = active > 0;
        sawQueue = !queue.isEmpty();
        nextCall = now + answer.askAgainIn() / 1e9 + keeperRandom.nextDouble(0.002);
        calls++;
    }

    private void advance(double end) {
        if (now >= nextNoise) {
            nextNoise = now + NOISE_PERIOD;
            wander = wander * DRIFT_MEMORY
                    + serverRandom.nextGaussian() * drift * Math.sqrt(1 - DRIFT_MEMORY * DRIFT_MEMORY);
            speed = factor(serverRandom, noise) * Math.exp(wander);
        }
        int statements = running.size();
        double output = statements == 0 || statements < quorum ? 0 : curve.at(statements);
        double pace = output == 0 ? 0 : speed * output / statements;
        double completion = pace == 0 ? NEVER : now + Math.max(0, running.peek().endsAt - progress) / pace;
        double next = Math.min(Math.min(completion, nextArrival), Math.min(Math.min(nextNoise, nextCall), end));
        next = Math.min(next, loginEnds.isEmpty() ? NEVER : loginEnds.peek());
        next = Math.min(next, pausing.isEmpty() ? NEVER : pausing.peek().endsAt);
        next = Math.min(next, queue.isEmpty() ? NEVER : queue.peek().queuedAt + acquireTimeout);

        progress += pace * (next - now);
        usefulTime += output * (next - now);
        limitTime += limit * (next - now);
        now = next;
        if (now == completion) {
            finish(running.remove());
        } else if (now == nextArrival) {
            arrive(false);
            drawArrival();
        }
    }

    private void drawArrival() {
        nextArrival = arrivals == 0 ? NEVER : now + callerRandom.nextExponential() / arrivals;
    }

    private static double factor(SplittableRandom random, double deviation) {
        return Math.max(0.1, 1 + deviation * random.nextGaussian());
    }

    private static long nanos(double seconds) {
        return (long) (seconds * 1e9);
    }
}

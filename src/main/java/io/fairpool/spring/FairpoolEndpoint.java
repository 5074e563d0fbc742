package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import io.fairpool.api.PoolSnapshot;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.context.ApplicationContext;

/** Shows each pool's snapshot and loans in Actuator. The results are plain maps, which any JSON library and JMX take. */
@Endpoint(id = "fairpool", defaultAccess = Access.READ_ONLY)
final class FairpoolEndpoint {
    private final ApplicationContext context;

    FairpoolEndpoint(ApplicationContext context) {
        this.context = context;
    }

    @ReadOperation
    public Map<String, Object> pools() {
        return Map.of(
                "pools",
                Pools.in(context).stream().map(FairpoolEndpoint::describe).toList());
    }

    /** Null becomes a 404. */
    @ReadOperation
    public @Nullable Map<String, Object> pool(@Selector String name) {
        return named(name).stream().findFirst().map(FairpoolEndpoint::describe).orElse(null);
    }

    /** Boot 3 knows that a parameter is optional only by Spring's own annotation, and Boot 4 by JSpecify's. */
    @WriteOperation
    public Map<String, Object> operate(
            @Selector String name, String action, @org.springframework.lang.Nullable @Nullable Long id) {
        List<PooledDataSource> found = named(name);
        if (found.size() != 1) {
            throw refusal(found.size() + " pools have that name");
        }
        PooledDataSource pool = found.get(0);
        switch (action.toLowerCase(Locale.ROOT)) {
            case "renew" -> pool.renew();
            case "suspend" -> pool.suspend();
            case "resume" -> pool.resume();
            case "revoke" -> {
                if (id == null || !pool.revoke(id)) {
                    throw refusal("revoke needs the id of one of the pool's current loans");
                }
            }
            default -> throw refusal("The action must be renew, suspend, resume or revoke");
        }
        return describe(pool);
    }

    private List<PooledDataSource> named(String name) {
        return Pools.in(context).stream()
                .filter(pool -> pool.getName().equals(name))
                .toList();
    }

    private static InvalidEndpointRequestException refusal(String why) {
        return new InvalidEndpointRequestException(why, why);
    }

    private static Map<String, Object> describe(PooledDataSource pool) {
        // Only a diagnosis has the stacks of running loans.
        var obstacle = pool.diagnose();
        PoolSnapshot state = obstacle.isPresent() ? obstacle.get().snapshot() : pool.snapshot();
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("name", state.name());
        view.put("total", state.total());
        view.put("idle", state.idle());
        view.put("active", state.active());
        view.put("waiting", state.waiting());
        view.put("connecting", state.connecting());
        view.put("minSize", state.minSize());
        view.put("maxSize", state.maxSize());
        view.put("limit", state.limit());
        view.put("suspended", state.suspended());
        obstacle.ifPresent(found -> view.put("reason", lowerCase(found.reason())));
        state.connectFailure().ifPresent(failure -> view.put("connectFailure", failure.toString()));
        view.putAll(PoolHealth.replicas(state));
        view.put("loans", state.loans().stream().map(FairpoolEndpoint::describe).toList());
        return view;
    }

    private static Map<String, Object> describe(PoolSnapshot.Loan loan) {
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("id", loan.id());
        view.put("longLived", loan.longLived());
        view.put("thread", loan.threadName());
        view.put("ageMillis", loan.age().toMillis());
        view.put("state", lowerCase(loan.state()));
        view.put("stateAgeMillis", loan.stateAge().toMillis());
        loan.sql().ifPresent(sql -> view.put("sql", sql));
        loan.serverProcessId().ifPresent(id -> view.put("serverProcessId", id));
        view.put("waitingForAnother", loan.waitingForAnother());
        view.put("borrowedAt", loan.borrowedAt().stream().map(String::valueOf).toList());
        view.put("stack", loan.stack().stream().map(String::valueOf).toList());
        return view;
    }

    private static String lowerCase(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}

package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.Lifecycle;

/**
 * Empties the pools before a JVM checkpoint, which open sockets would prevent, and lets them fill after the restore.
 * Spring stops beans for other reasons too, so the next borrower resumes a stopped pool. With {@code
 * allow-pool-suspension} the borrower waits instead, as with HikariCP.
 *
 * <p>Not a {@code SmartLifecycle}: Spring 7 stops those whenever it sets a cached test context aside.
 */
final class CheckpointLifecycle implements Lifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(FairpoolInitializer.class);

    private final ConfigurableApplicationContext context;
    private volatile List<PooledDataSource> suspended = List.of();

    CheckpointLifecycle(ConfigurableApplicationContext context) {
        this.context = context;
    }

    @Override
    public void stop() {
        // Spring also stops beans at shutdown, when destroy callbacks may still need a connection.
        if (context.isClosed()) {
            return;
        }
        List<PooledDataSource> pools = Pools.in(context);
        // A pool that an operator suspended stays so after the restore.
        suspended = pools.stream().filter(pool -> !pool.snapshot().suspended()).toList();
        pools.forEach(PooledDataSource::suspend);
        try {
            for (PooledDataSource pool : pools) {
                if (!pool.suspend(pool.getShutdownTimeout())) {
                    LOG.warn(
                            "{} still has an open connection after its shutdownTimeout, so a checkpoint will fail",
                            pool.snapshot().name());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        var configurer = context.getBean(PoolConfigurer.class);
        suspended.stream().filter(pool -> !configurer.allowsSuspension(pool)).forEach(PooledDataSource::resumeOnDemand);
    }

    @Override
    public void start() {
        suspended.forEach(PooledDataSource::resume);
        suspended = List.of();
    }

    @Override
    public boolean isRunning() {
        return suspended.isEmpty();
    }
}

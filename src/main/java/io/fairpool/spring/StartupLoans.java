package io.fairpool.spring;

import java.util.concurrent.CompletableFuture;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.event.ApplicationStartedEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;

/**
 * Exempts loans that begin during start-up, such as a migration's, from {@code maxLoanTime}. Application runners are
 * not exempt, because in a batch job they do all the work.
 */
final class StartupLoans implements BeanPostProcessor, ApplicationListener<ApplicationEvent>, PriorityOrdered {
    private final ApplicationContext context;
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();

    StartupLoans(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!started.isDone()) {
            Pools.ofNewBean(bean).forEach(pool -> pool.spareLoansUntil(started));
        }
        return bean;
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        // A context that no SpringApplication runs, as in some tests, has only the second of these events.
        if (event instanceof ApplicationStartedEvent
                || (event instanceof ContextRefreshedEvent
                        && event.getSource().equals(context)
                        && !context.containsLocalBean("springApplicationArguments"))) {
            started.complete(true);
        }
    }

    /** Runs before another post-processor can hide the pool behind a proxy. */
    @Override
    public int getOrder() {
        return Ordered.HIGHEST_PRECEDENCE + 3;
    }
}

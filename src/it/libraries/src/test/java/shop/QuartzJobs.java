package shop;

import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.TriggerBuilder;
import org.quartz.impl.DirectSchedulerFactory;
import org.quartz.impl.jdbcjobstore.JobStoreTX;
import org.quartz.impl.jdbcjobstore.PostgreSQLDelegate;
import org.quartz.impl.matchers.GroupMatcher;
import org.quartz.simpl.SimpleThreadPool;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** A clustered Quartz scheduler, which keeps its jobs and its locks in the database. */
final class QuartzJobs {
    private static final int JOBS = 8;

    private QuartzJobs() {}

    public static final class Count implements Job {
        static final List<Integer> DONE = new CopyOnWriteArrayList<>();

        @Override
        public void execute(JobExecutionContext context) {
            DONE.add(context.getMergedJobDataMap().getInt("number"));
        }
    }

    private record Provider(DataSource pool) implements ConnectionProvider {
        @Override
        public Connection getConnection() throws SQLException {
            return pool.getConnection();
        }

        @Override
        public void initialize() {}

        @Override
        public void shutdown() {}
    }

    /** Gives the number of each job that ran, once for each time. */
    static List<Integer> run(DataSource pool, String name, boolean postgres) throws Exception {
        var tables = new ResourceDatabasePopulator(new ClassPathResource(
                "org/quartz/impl/jdbcjobstore/tables_" + (postgres ? "postgres" : "mysql_innodb") + ".sql"));
        tables.setCommentPrefixes("#", "--");
        tables.execute(pool);
        Count.DONE.clear();
        Scheduler scheduler = scheduler(pool, name, postgres);
        try {
            for (int number = 0; number < JOBS; number++) {
                scheduler.scheduleJob(
                        JobBuilder.newJob(Count.class)
                                .usingJobData("number", number)
                                .build(),
                        TriggerBuilder.newTrigger().startNow().build());
            }
            scheduler.start();
            await().atMost(Scenarios.PATIENCE)
                    .until(() -> scheduler.getJobKeys(GroupMatcher.anyGroup()).isEmpty());
        } finally {
            scheduler.shutdown(true);
        }
        return Count.DONE.stream().sorted().toList();
    }

    private static Scheduler scheduler(DataSource pool, String name, boolean postgres) throws Exception {
        DBConnectionManager.getInstance().addConnectionProvider(name, new Provider(pool));
        var store = new JobStoreTX();
        store.setDataSource(name);
        store.setIsClustered(true);
        if (postgres) {
            store.setDriverDelegateClass(PostgreSQLDelegate.class.getName());
        }
        var factory = DirectSchedulerFactory.getInstance();
        factory.createScheduler(name, name, new SimpleThreadPool(3, Thread.NORM_PRIORITY), store);
        return factory.getScheduler(name);
    }
}

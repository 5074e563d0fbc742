package io.fairpool.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fairpool.testing.ManualClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SchedulerTest {
    private final ManualClock clock = new ManualClock();
    private final Scheduler scheduler = new Scheduler(clock);
    private final List<Scheduler.Task> tasks = new ArrayList<>();
    private final Queue<Integer> runs = new ConcurrentLinkedQueue<>();
    private volatile boolean over;

    /** If the job throws, so does its report of that. */
    private Scheduler.Task start(BiConsumer<Scheduler.Task, Pass> job) {
        Scheduler.Task task = scheduler.newTask();
        tasks.add(task);
        task.start(new Scheduler.Job() {
            @Override
            public void run(Pass pass) {
                if (over) {
                    task.end();
                } else {
                    job.accept(task, pass);
                }
            }

            @Override
            public void failed(Throwable failure) {
                throw new IllegalStateException(failure);
            }
        });
        return task;
    }

    private void runOnceAfter(int seconds) {
        long due = clock.nanos() + Duration.ofSeconds(seconds).toNanos();
        start((task, pass) -> {
            if (pass.reached(due)) {
                runs.add(seconds);
                task.end();
            }
        });
    }

    @AfterEach
    void endTasks() {
        over = true;
        tasks.forEach(Scheduler.Task::wake);
    }

    @Test
    void tasksRunInTheOrderOfTheirTimes() {
        List.of(3, 1, 9, 2).forEach(this::runOnceAfter);
        assertThat(clock.awaitScheduler()).hasSeconds(1);

        clock.advance(Duration.ofSeconds(3));

        assertThat(clock.awaitScheduler()).hasSeconds(6);
        assertThat(runs).containsExactly(1, 2, 3);
    }

    @Test
    void aTaskThatIsAlwaysWokenStarvesNoOther() {
        runOnceAfter(1);
        clock.awaitScheduler();
        start((task, pass) -> task.wake());

        clock.advance(Duration.ofSeconds(1));

        await().until(() -> runs.contains(1));
    }

    @Test
    void aFailureLosesNoWakeUpOfAnotherTask() {
        Scheduler.Task healthy = start((task, pass) -> runs.add(0));
        Scheduler.Task failing = start((task, pass) -> {
            throw new OutOfMemoryError("test");
        });
        clock.awaitScheduler();

        start((task, pass) -> {
            healthy.wake();
            failing.wake();
        });

        await().until(() -> runs.size() == 2);
    }
}

package io.fairpool.internal.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fairpool.PooledDataSource;
import io.fairpool.api.PoolControl;
import io.fairpool.internal.settings.Settings;
import io.fairpool.testing.Borrower;
import io.fairpool.testing.ChildJvm;
import io.fairpool.testing.Logs;
import io.fairpool.testing.StubDatabase;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import javax.sql.DataSource;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlightEventsTest {
    private final StubDatabase db = new StubDatabase();
    private final PooledDataSource pool = new PooledDataSource();

    @TempDir
    Path folder;

    FlightEventsTest() {
        pool.setUrl(db.url());
        pool.setName("recorded");
        pool.setMaxSize(1);
    }

    @AfterEach
    void closeAll() {
        pool.close();
        db.close();
    }

    private static Recording recording(String slowAcquire, String longLoan) {
        var recording = new Recording();
        recording.enable("io.fairpool.SlowAcquire").with("longerThan", slowAcquire);
        recording.enable("io.fairpool.LongLoan").with("longerThan", longLoan);
        return recording;
    }

    private List<RecordedEvent> events(Recording recording, String type) throws Exception {
        Path file = folder.resolve("pool.jfr");
        recording.dump(file);
        return RecordingFile.readAllEvents(file).stream()
                .filter(event -> event.getEventType().getName().equals("io.fairpool." + type))
                .filter(event -> event.getString("pool").equals("recorded"))
                .toList();
    }

    @Test
    void aRecordingThatStartsAfterThePoolGetsEachKindOfEvent() throws Exception {
        pool.setPassword("Marker-4711");
        pool.start();
        try (var recording = new Recording()) {
            recording.enable("io.fairpool.LongLoan").with("longerThan", "25 ms");
            recording.start();
            Connection held = pool.getConnection();
            pool.setAcquireTimeout(Duration.ofMillis(30));
            Borrower.on(pool).failure();
            pool.setAcquireTimeout(Duration.ofSeconds(30));
            db.on("connect").once().fail(new SQLException("Marker-4711 did not get through", "08001"));
            db.on("connect").delay(Duration.ofMillis(200));
            pool.evict(held);
            held.close();
            pool.getConnection().close();
            await().until(() -> !events(recording, "Connect").isEmpty());
            recording.stop();

            assertThat(events(recording, "AcquireTimeout")).singleElement().satisfies(event -> {
                assertThat(event.getString("reason")).isEqualTo("all_lent");
                assertThat(event.getDuration("waited")).isGreaterThanOrEqualTo(Duration.ofMillis(30));
            });
            assertThat(events(recording, "LongLoan"))
                    .anySatisfy(event -> assertThat(event.getDuration("lease")).isGreaterThan(Duration.ofMillis(30)));
            assertThat(events(recording, "SlowAcquire")).isNotEmpty().allSatisfy(event -> {
                assertThat(event.getDuration("waited")).isGreaterThanOrEqualTo(Duration.ofMillis(20));
                assertThat(event.getStackTrace().getFrames())
                        .anyMatch(frame -> frame.getMethod()
                                .getType()
                                .getName()
                                .equals(getClass().getName()));
            });
            assertThat(events(recording, "Connect"))
                    .anySatisfy(event -> assertThat(event.getDuration("took")).isGreaterThan(Duration.ofMillis(199)));
            assertThat(events(recording, "ConnectFailure")).singleElement().satisfies(event -> {
                assertThat(event.getString("sqlState")).isEqualTo("08001");
                assertThat(event.getString("message"))
                        .contains("did not get through")
                        .doesNotContain("Marker");
            });
        }
    }

    @Test
    void theLowestThresholdOfTheRunningRecordingsHolds() throws Exception {
        try (var coarse = recording("1h", "1h");
                var fine = recording("0", "1h")) {
            coarse.start();
            pool.getConnection().close();
            fine.start();
            pool.getConnection().close();
            fine.stop();
            pool.getConnection().close();
            coarse.stop();
            assertThat(events(coarse, "SlowAcquire")).hasSize(1);
            assertThat(events(coarse, "LongLoan")).isEmpty();
        }
    }

    @Test
    void aThresholdThatIsNoDurationIsNamedInTheLog() throws Exception {
        try (var logs = new Logs();
                var recording = recording("20 ms", "soon")) {
            recording.start();
            pool.start();
            assertThat(logs.warnings()).anySatisfy(line -> assertThat(line).contains("LongLoan#longerThan", "soon"));
        }
    }

    @Test
    void thePoolHasAListenerOnlyWhileARecordingWantsItsEvents() {
        List<Object> listeners = new ArrayList<>();
        var watched = (PoolControl) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {PoolControl.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "addListener" -> listeners.add(arguments[0]);
                    case "removeListener" -> listeners.remove(arguments[0]);
                    default -> method.invoke(pool, arguments);
                });
        Telemetry telemetry = Telemetry.attach(Settings::defaults, changes -> {}, watched);
        try (var without = new Recording();
                var with = new Recording();
                var last = new Recording()) {
            Stream.of("SlowAcquire", "LongLoan", "Connect", "ConnectFailure", "AcquireTimeout")
                    .forEach(type -> without.disable("io.fairpool." + type));
            without.start();
            assertThat(listeners).isEmpty();
            with.enable("io.fairpool.Connect");
            with.start();
            assertThat(listeners).hasSize(1);
            with.stop();
            assertThat(listeners).isEmpty();
            without.stop();
            last.start();
            assertThat(listeners).hasSize(1);
            telemetry.close();
            assertThat(listeners).isEmpty();
        }
    }

    @Test
    void aClosedPoolThatWasRecordedLetsGoOfItsClassLoader() throws Exception {
        try (var recording = new Recording()) {
            recording.start();
            WeakReference<ClassLoader> loader = runAPoolInALoaderOfItsOwn();
            await().pollInterval(Duration.ofMillis(100)).until(() -> {
                System.gc();
                return loader.get() == null;
            });
            assertThat(events(recording, "AcquireTimeout")).hasSize(1);
        }
    }

    private WeakReference<ClassLoader> runAPoolInALoaderOfItsOwn() throws Exception {
        URL[] jars = Stream.of(PooledDataSource.class, org.slf4j.Logger.class, com.codahale.metrics.Metric.class)
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                .toArray(URL[]::new);
        try (var loader = new URLClassLoader(jars, ClassLoader.getPlatformClassLoader())) {
            var settings = new Properties();
            settings.putAll(
                    Map.of("name", "recorded", "jmx", "true", "dataSource", db.dataSource(), "acquireTimeout", "1ms"));
            Object isolated = loader.loadClass(PooledDataSource.class.getName())
                    .getMethod("fromProperties", Properties.class)
                    .invoke(null, settings);
            // Suspended, it never connects, so that only its telemetry can hold the loader.
            isolated.getClass().getMethod("suspend").invoke(isolated);
            assertThatThrownBy(((DataSource) isolated)::getConnection).isInstanceOf(SQLException.class);
            ((AutoCloseable) isolated).close();
            return new WeakReference<>(loader);
        }
    }

    @Test
    void aPoolLoadsNoEventClassAndDoesNotStartTheRecorder() throws Exception {
        assertThat(runOneLoanInANewJvm("-Xlog:class+load"))
                .contains(RecordingWatch.class.getName())
                .doesNotContain("FlightEvents$", "jdk.jfr.internal.MetadataRepository");
    }

    @Test
    void aPoolRunsWithoutTheRecordersModule() throws Exception {
        assertThat(runOneLoanInANewJvm("--limit-modules=java.sql,java.naming")).contains("recorder present: false");
    }

    private static String runOneLoanInANewJvm(String option) throws Exception {
        return new ChildJvm(OneLoan.class, option).run().expecting(0);
    }

    static final class OneLoan {
        private OneLoan() {}

        public static void main(String[] arguments) throws Exception {
            try (var db = new StubDatabase();
                    var pool = new PooledDataSource()) {
                pool.setDataSource(db.dataSource()); // A URL would load every driver, and DuckDB's uses the recorder.
                pool.getConnection().close();
            }
            System.out.println("recorder present: "
                    + ModuleLayer.boot().findModule("jdk.jfr").isPresent());
        }
    }
}

package io.fairpool.internal.metrics;

import io.fairpool.api.PoolMXBean;
import io.fairpool.internal.settings.Setting;
import io.fairpool.internal.settings.Settings;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.management.StandardMBean;

/** The attributes of a pool's JMX bean that are settings. */
abstract class ManagedSettings extends StandardMBean implements PoolMXBean {
    final Supplier<Settings> settings;
    private final Consumer<Properties> reconfigure;

    ManagedSettings(Supplier<Settings> settings, Consumer<Properties> reconfigure) {
        super(PoolMXBean.class, true);
        this.settings = settings;
        this.reconfigure = reconfigure;
    }

    // GENERATED: attributes

    /** Rounded up, because 0 would read as "off". */
    private long millis(Setting<Duration> setting) {
        return TimeUnit.NANOSECONDS.toMillis(settings.get().nanos(setting) + 999_999);
    }

    private void set(Setting<?> setting, long value) {
        apply(Map.of(setting.name(), Long.toString(value)));
    }

    final void apply(Map<String, ?> changes) {
        var properties = new Properties();
        properties.putAll(changes);
        reconfigure.accept(properties);
    }
}

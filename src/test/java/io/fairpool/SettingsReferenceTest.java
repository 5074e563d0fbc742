package io.fairpool;

import static io.fairpool.SettingsSpellingTest.properties;
import static org.assertj.core.api.Assertions.assertThat;

import com.codahale.metrics.MetricRegistry;
import io.fairpool.api.ConnectionHook;
import io.fairpool.api.Credentials;
import io.fairpool.api.CredentialsProvider;
import io.fairpool.internal.settings.Setting;
import io.fairpool.internal.settings.SettingsTable;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;
import javax.sql.DataSource;
import javax.sql.XADataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The table of settings and the bean properties say the same. */
class SettingsReferenceTest {
    private static final Map<Class<?>, Object> SAMPLE_BY_TYPE = Map.ofEntries(
            Map.entry(String.class, "sample"),
            Map.entry(int.class, 7),
            Map.entry(long.class, 7000L),
            Map.entry(Duration.class, Duration.ofSeconds(7)),
            Map.entry(List.class, List.of("jdbc:stub:replica")),
            Map.entry(Set.class, Set.of("57014")),
            Map.entry(Properties.class, properties("a", "b")),
            Map.entry(Credentials.class, new Credentials("a", "b")),
            Map.entry(CredentialsProvider.class, new SettingsSpellingTest.Vault()),
            Map.entry(ConnectionHook.class, new SettingsSpellingTest.Hook()),
            Map.entry(DataSource.class, new JdbcDataSource()),
            Map.entry(XADataSource.class, new JdbcDataSource()),
            Map.entry(MetricRegistry.class, new MetricRegistry()));

    private static final Map<String, Object> SAMPLE_BY_NAME = Map.of(
            "transactionIsolation",
            "TRANSACTION_SERIALIZABLE",
            "credentialsProviderClassName",
            SettingsSpellingTest.Vault.class.getName());

    static Stream<Arguments> everyName() {
        return SettingsTable.all().stream()
                .flatMap(setting -> Stream.concat(Stream.of(setting.name()), setting.aliases().stream())
                        .map(name -> Arguments.of(name, setting)));
    }

    @ParameterizedTest
    @MethodSource("everyName")
    void everyNameIsABeanPropertyThatSetsItsOwnSettingAlone(String name, Setting<?> setting) throws Exception {
        String suffix = Character.toUpperCase(name.charAt(0)) + name.substring(1);
        List<Method> setters = Arrays.stream(PooledDataSource.class.getMethods())
                .filter(method -> method.getName().equals("set" + suffix))
                .toList();
        assertThat(setters)
                .as("one setter, because overloads confuse containers")
                .hasSize(1);
        Class<?> type = setters.get(0).getParameterTypes()[0];
        Method getter = PooledDataSource.class.getMethod((type == boolean.class ? "is" : "get") + suffix);
        PooledDataSource bySetter = new PooledDataSource();
        Object sample = SAMPLE_BY_NAME.getOrDefault(name, otherThan(getter.invoke(bySetter), type));
        PooledDataSource byKey = new PooledDataSource();

        setters.get(0).invoke(bySetter, sample);
        byKey.configure(properties(name, sample));

        assertThat(getter.getReturnType()).isEqualTo(type);
        for (PooledDataSource pool : List.of(bySetter, byKey)) {
            assertThat(getter.invoke(pool)).isEqualTo(sample);
            assertThat(SettingsTable.all().stream()
                            .filter(pool.settings()::isSet)
                            .map(Setting::name))
                    .containsExactly(setting.name());
        }
    }

    private static Object otherThan(Object defaultValue, Class<?> type) {
        if (type.isEnum()) {
            return Arrays.stream(type.getEnumConstants())
                    .filter(constant -> !constant.equals(defaultValue))
                    .findFirst()
                    .orElseThrow();
        }
        return defaultValue instanceof Boolean on ? !on : SAMPLE_BY_TYPE.get(type);
    }
}

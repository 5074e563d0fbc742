package io.fairpool.spring;

import io.fairpool.PooledDataSource;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.util.StringUtils;

/**
 * The properties that Fairpool sets for the application. Each is worked out from the other sources when it is read,
 * because some of those, such as {@code @PropertySource} files, arrive after this one.
 */
final class SuppliedProperties extends EnumerablePropertySource<Object> {
    static final String TYPE = "spring.datasource.type";
    static final String ENABLED = FairpoolKeys.PREFIX + ".enabled";
    static final String POOL_CLASS = PooledDataSource.class.getName();

    // Boot refuses to build a data source without these two, so Fairpool's own keys stand in for them.
    private static final String URL = "spring.datasource.url";
    private static final String DRIVER = "spring.datasource.driver-class-name";

    // Spring Cloud rebinds @ConfigurationProperties beans on a refresh, which a running pool cannot survive.
    private static final String NEVER_REFRESHABLE = "spring.cloud.refresh.never-refreshable";

    // Spring Cloud rebuilds the beans of these classes on a refresh.
    private static final String REFRESHABLE = "spring.cloud.refresh.refreshable";
    private static final String EXTRA_REFRESHABLE = "spring.cloud.refresh.extra-refreshable";

    private static final String HIKARI_CLASS = "com.zaxxer.hikari.HikariDataSource";

    private final ConfigurableEnvironment environment;
    private volatile boolean withdrawn;

    SuppliedProperties(ConfigurableEnvironment environment) {
        super("fairpool");
        this.environment = environment;
    }

    /** This source must come first, to extend the lists of classes that the application has set. */
    void putFirst() {
        environment.getPropertySources().addFirst(this);
    }

    /** Leaves {@code DataSourceProperties} as it would be without Fairpool, for beans that are built from it. */
    void withdraw() {
        withdrawn = true;
    }

    boolean enabled() {
        return otherSources().bind(ENABLED, Boolean.class).orElse(true);
    }

    /** The {@code spring.datasource.type} that the application set itself. */
    Optional<String> chosenType() {
        return Optional.of(otherSources().bind(TYPE, String.class).orElse("").strip())
                .filter(StringUtils::hasText);
    }

    @Override
    public String[] getPropertyNames() {
        return new String[] {TYPE, URL, DRIVER, NEVER_REFRESHABLE, REFRESHABLE, EXTRA_REFRESHABLE};
    }

    @Override
    public boolean containsProperty(String name) {
        return getProperty(name) != null;
    }

    @Override
    public @Nullable Object getProperty(String name) {
        return switch (name) {
            case TYPE -> !withdrawn && enabled() && chosenType().isEmpty() ? POOL_CLASS : null;
            case URL -> standIn(name, "url", "jdbc-url");
            case DRIVER -> standIn(name, "driver-class-name");
            case NEVER_REFRESHABLE -> withPoolClass(classes(name).orElse(List.of(HIKARI_CLASS)));
            case REFRESHABLE, EXTRA_REFRESHABLE ->
                classes(name)
                        .filter(classes -> classes.contains(HIKARI_CLASS))
                        .map(SuppliedProperties::withPoolClass)
                        .orElse(null);
            default -> null;
        };
    }

    private Optional<List<String>> classes(String key) {
        return Optional.ofNullable(
                otherSources().bind(key, Bindable.listOf(String.class)).orElse(null));
    }

    private static String withPoolClass(List<String> classes) {
        return String.join(",", classes) + "," + POOL_CLASS;
    }

    /** Placeholders are left for the reader to resolve, since one may lead back to this source. */
    private @Nullable String standIn(String bootsKey, String... ownKeys) {
        var unresolved = new Binder(others());
        if (withdrawn
                || StringUtils.hasText(unresolved.bind(bootsKey, String.class).orElse(""))
                || !enabled()
                || !chosenType().orElse(POOL_CLASS).equals(POOL_CLASS)) {
            return null;
        }
        return Stream.of(ownKeys)
                .map(key -> unresolved
                        .bind(FairpoolKeys.PREFIX + "." + key, String.class)
                        .orElse(""))
                .filter(StringUtils::hasText)
                .findFirst()
                .orElse(null);
    }

    private Binder otherSources() {
        return new Binder(others(), new PropertySourcesPlaceholdersResolver(environment));
    }

    private List<ConfigurationPropertySource> others() {
        return StreamSupport.stream(
                        ConfigurationPropertySources.get(environment).spliterator(), false)
                .filter(source -> !(source.getUnderlyingSource() instanceof SuppliedProperties))
                .toList();
    }
}

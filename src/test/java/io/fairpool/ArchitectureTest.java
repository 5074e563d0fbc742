package io.fairpool;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final String ROOT = "io.fairpool";
    private static final Set<String> ADAPTERS = packages("spring", "hibernate", "jndi", "micrometer", "opentelemetry");

    /** A package may use those in the rows below its own. */
    private static final List<Set<String>> LAYERS = List.of(
            packages("spring", "hibernate", "jndi", "jta"),
            packages("micrometer", "opentelemetry"),
            Set.of(ROOT),
            packages("internal.metrics"),
            packages("internal.route"),
            packages("internal.sizing", "internal.fleet"),
            packages("internal.pool"),
            packages("internal.keeper"),
            packages("internal.handle"),
            packages("internal.session"),
            packages("internal.dialect"),
            packages("internal.bag"),
            packages("internal.settings"),
            packages("internal.runtime"),
            packages("api"));

    /** What every user has: java.base, java.sql with what it brings, and the two required libraries. */
    private static final Set<String> REQUIRED_MODULES = Set.of("java.base", "java.sql", "java.logging");

    private static final List<String> REQUIRED_PACKAGES = List.of(ROOT, "org.slf4j", "com.codahale.metrics");

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .importUrl(
                    PooledDataSource.class.getProtectionDomain().getCodeSource().getLocation());

    @Test
    void everyPackageHasALayer() {
        assertThat(PRODUCT.stream().map(JavaClass::getPackageName).distinct())
                .isNotEmpty()
                .allMatch(name -> layerOf(name) >= 0);
    }

    @Test
    void importsPointDownwards() {
        Stream<Dependency> upOrSideways = PRODUCT.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(dependency -> {
                    String from = dependency.getOriginClass().getPackageName();
                    String to = dependency.getTargetClass().getPackageName();
                    return to.startsWith(ROOT) && !to.equals(from) && layerOf(to) <= layerOf(from);
                });
        assertThat(upOrSideways.map(Dependency::getDescription)).isEmpty();
    }

    @Test
    void policiesSeeOnlyTheKeepersInterfaces() {
        Set<String> visible = Set.of("LimitPolicy", "LimitPolicy$Allowance", "Demand", "Opener", "Steering");

        assertThat(dependencies(packages("internal.metrics", "internal.sizing", "internal.fleet"))
                        .filter(type -> type.matches(".*\\.internal\\.(pool|keeper|bag)\\..*"))
                        .map(type -> type.substring(type.lastIndexOf('.') + 1)))
                .isNotEmpty()
                .isSubsetOf(visible);
    }

    /** The scheduler must never block, so what runs on it gets a record of settings and logs through a worker. */
    @Test
    void theKeeperAndThePoliciesThatItAsksUseNoLoggerAndTheKeeperNoSettingsTable() {
        assertThat(dependencies(packages("internal.keeper", "internal.sizing")))
                .isNotEmpty()
                .noneMatch(type -> type.startsWith("org.slf4j."));
        assertThat(dependencies(packages("internal.keeper")))
                .noneMatch(type -> type.contains(".internal.settings.Setting"));
    }

    @Test
    void diagnosisReadsNothingThatCanChange() {
        assertThat(PRODUCT.get(ROOT + ".internal.pool.Diagnosis").getDirectDependenciesFromSelf().stream()
                        .map(dependency -> dependency.getTargetClass().getName())
                        .filter(type -> type.contains(".internal.")))
                .isNotEmpty()
                .allMatch(
                        type -> type.matches(
                                ".*\\.(Diagnosis|Finding|LoanListing|LoanReport|Snapshot|Status|Spans|CheckFailedException).*"));
    }

    @Test
    void onlyTheRuntimeMakesThreads() {
        noClasses()
                .that()
                .resideOutsideOfPackage(ROOT + ".internal.runtime")
                .should()
                .callConstructorWhere(DescribedPredicate.describe(
                        "a thread is made", call -> call.getTargetOwner().isAssignableTo(Thread.class)))
                .check(PRODUCT);
    }

    private static Stream<String> dependencies(Set<String> ofPackages) {
        return PRODUCT.stream()
                .filter(type -> ofPackages.contains(type.getPackageName()))
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .map(dependency -> dependency.getTargetClass().getName())
                .distinct();
    }

    @Test
    void adaptersUseOnlyThePublicApi() {
        noClasses()
                .that()
                .resideInAnyPackage(ADAPTERS.toArray(String[]::new))
                .should()
                .dependOnClassesThat(resideInAPackage(ROOT + ".internal..")
                        .and(DescribedPredicate.not(
                                nameMatching(".*\\.(MeterFactory|PoolRecorder|Renamed|OpenTelemetryAgent|Secrets)"))))
                .check(PRODUCT);
    }

    /** Frameworks reflect on the bean, private members included, and that loads every type in a signature. */
    @Test
    void noSignatureOfThePoolNamesAnOptionalType() {
        JavaClass pool = PRODUCT.get(PooledDataSource.class);
        Stream<JavaClass> named = Stream.concat(
                pool.getAllRawInterfaces().stream(),
                pool.getAllMembers().stream().flatMap(member -> member.getAllInvolvedRawTypes().stream()));
        assertThat(named.filter(type -> !isAlwaysPresent(type)).map(JavaClass::getName))
                .isEmpty();
    }

    private static boolean isAlwaysPresent(JavaClass type) {
        String module = type.reflect().getModule().getName();
        return module == null
                ? REQUIRED_PACKAGES.stream().anyMatch(type.getPackageName()::startsWith)
                : REQUIRED_MODULES.contains(module);
    }

    private static int layerOf(String packageName) {
        return IntStream.range(0, LAYERS.size())
                .filter(row -> LAYERS.get(row).contains(packageName))
                .findFirst()
                .orElse(-1);
    }

    private static Set<String> packages(String... names) {
        return Set.copyOf(Stream.of(names).map(name -> ROOT + "." + name).toList());
    }
}

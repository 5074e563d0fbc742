package io.fairpool.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariConfig;
import io.fairpool.PooledDataSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.BeanUtils;

class SpringDocsTest {
    @ParameterizedTest
    @ValueSource(strings = {"docs/replicas.md", "docs/spring.md", "docs/migrating.md"})
    void everyExampleIsCodeThatATestRuns(String page) throws IOException {
        var sources = new StringBuilder();
        for (String root :
                List.of("src/test/java/io/fairpool/spring", "src/it/spring-shop/src", "src/it/spring-replicas/src")) {
            try (var files = Files.walk(Path.of(root))) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    sources.append(withoutSpace(Files.readString(file)));
                }
            }
        }
        assertThat(matches("(?s)```(?:java|yaml)\n(.*?)```", Files.readString(Path.of(page))))
                .isNotEmpty()
                .allMatch(example -> sources.indexOf(withoutSpace(example)) >= 0);
    }

    @Test
    void theMigrationGuideCoversEveryPropertyOfHikari() throws IOException {
        List<String> named = matches("`(\\w+)`", Files.readString(Path.of("docs/migrating.md")));
        assertThat(named).containsAll(writableProperties(HikariConfig.class));
    }

    @Test
    void theKeyTableLeadsOnlyToRealSettings() throws IOException {
        String table = matches(
                        "(?s)\n(\\| Fairpool \\| HikariCP \\| c3p0.*?)\n\n",
                        Files.readString(Path.of("docs/migrating.md")))
                .get(0);
        assertThat(matches("`(\\w+)`", String.join("", matches("(?m)^\\|([^|]*)", table))))
                .hasSizeGreaterThan(25)
                .isSubsetOf(writableProperties(PooledDataSource.class));
    }

    private static List<String> writableProperties(Class<?> bean) {
        List<String> names = new ArrayList<>();
        for (var property : BeanUtils.getPropertyDescriptors(bean)) {
            if (property.getWriteMethod() != null) {
                names.add(property.getName());
            }
        }
        return names;
    }

    private static List<String> matches(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private static String withoutSpace(String text) {
        return text.replaceAll("\\s", "");
    }
}

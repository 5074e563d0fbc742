package io.fairpool.servers;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.util.FileSystemUtils;

/** A server of the MySQL family, with its grant tables. The whole JVM shares it, and root needs no password. */
enum MySql {
    MARIADB,
    MYSQL;

    private static final AtomicInteger DATABASES = new AtomicInteger();

    @SuppressWarnings("ImmutableEnumChecker") // Started by the first test that needs it.
    private Daemon daemon;

    synchronized int port() {
        if (daemon == null) {
            try {
                Path folder = Files.createTempDirectory("fairpool-mysql");
                Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(folder)));
                daemon = this == MYSQL ? Daemon.mySql(folder) : Daemon.mariaDbWithUsers(folder);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return daemon.port();
    }

    private synchronized void remove(Path folder) {
        if (daemon != null) {
            daemon.kill();
        }
        FileSystemUtils.deleteRecursively(folder.toFile());
    }

    /** Makes an empty database, runs the statements in it, and returns its name. */
    String newDatabase(String... statements) throws SQLException {
        String name = "test" + DATABASES.incrementAndGet();
        execute("CREATE DATABASE " + name);
        try (Connection connection = connect(name)) {
            Sql.execute(connection, statements);
        }
        return name;
    }

    /**
     * A URL that ends in a parameter, and names no user.
     *
     * @param driver "mysql" or "mariadb"
     */
    String url(String driver, String database) {
        return urlAt(port(), driver, database);
    }

    static String urlAt(int port, String driver, String database) {
        return "jdbc:%s://127.0.0.1:%d/%s?allowPublicKeyRetrieval=true&sslMode=%s"
                .formatted(driver, port, database, driver.startsWith("mysql") ? "DISABLED" : "disable");
    }

    /** Each of the parameters starts with an ampersand. */
    Target target(String driver, String database, String parameters) {
        return Target.at(Dialect.MARIADB, url(driver, database) + parameters, "root", "");
    }

    Connection connect(String database) throws SQLException {
        return DriverManager.getConnection(url("mariadb", database), "root", "");
    }

    void execute(String... statements) throws SQLException {
        try (Connection connection = connect("")) {
            Sql.execute(connection, statements);
        }
    }

    List<String> column(String sql) throws SQLException {
        try (Connection connection = connect("")) {
            return Sql.column(connection, sql);
        }
    }
}

package io.fairpool.benchmarks.application;

import io.fairpool.benchmarks.harness.Database;
import io.fairpool.benchmarks.harness.Sample;
import io.fairpool.benchmarks.harness.Tournament;
import io.fairpool.benchmarks.harness.Trial;
import io.fairpool.benchmarks.load.Crowd;
import io.fairpool.benchmarks.pools.OpenPool;
import io.fairpool.benchmarks.pools.Pool;
import io.fairpool.benchmarks.pools.Settings;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** Measures each kind of loan on one server. The pools take short turns, each behind a relay of its own. */
public final class SessionLoans implements Tournament {
    /** New connections for each loan. */
    public static final String LOGINS = "logins";

    /** How often PostgreSQL has run one session's prepared read. It stays below 2 if each reset drops that. */
    public static final String PLAN_USES = "uses of a prepared statement";

    private static final int CONNECTIONS = 4;

    @Override
    public List<Trial> run(Match match) throws Exception {
        Database database = Database.of(match.url()).orElseThrow();
        List<Entrant> entrants = new ArrayList<>();
        try (Connection admin = DriverManager.getConnection(match.url())) {
            SessionLoan.create(admin, database);
            try {
                for (Pool pool : match.pools()) {
                    // MariaDB's driver resets the server's session only with this option.
                    boolean needsOption = pool == Pool.HIKARI_RESET && database == Database.MARIADB;
                    String option = (match.url().contains("?") ? "&" : "?") + "useResetConnection=true";
                    var relay = new Relay(match.url() + (needsOption ? option : ""));
                    OpenPool open = pool.open(
                            Settings.fixed(relay.url(), CONNECTIONS),
                            match.scope().settings());
                    entrants.add(new Entrant(pool, open, relay, database));
                }
                round(entrants, database, match.effort().millis(150)); // The warm-up, with no delay.
                entrants.forEach(entrant -> entrant.relay.delay(1));
                List<Trial> trials = new ArrayList<>();
                for (int round = 0; round < match.effort().rounds(3); round++) {
                    trials.addAll(round(entrants, database, match.effort().millis(180)));
                    Collections.rotate(entrants, 1);
                }
                return trials;
            } finally {
                for (Entrant entrant : entrants) {
                    entrant.open.close();
                    entrant.relay.close();
                }
                SessionLoan.drop(admin, database);
            }
        }
    }

    private static List<Trial> round(List<Entrant> entrants, Database database, Duration time) throws Exception {
        List<Trial> trials = new ArrayList<>();
        for (SessionLoan loan : SessionLoan.on(database)) {
            for (Entrant entrant : entrants) {
                trials.add(new Trial(loan.variant(database), entrant.pool, entrant.turn(loan, time), null));
            }
        }
        return trials;
    }

    private record Entrant(Pool pool, OpenPool open, Relay relay, Database database) {
        Sample turn(SessionLoan loan, Duration time) throws Exception {
            // Pools validate connections that lay idle during the others' turns. A steady load has no such round trips.
            open.filledTo(CONNECTIONS);
            var served = new LongAdder();
            long trips = relay.roundTrips();
            long logins = relay.logins();
            long start = System.nanoTime();
            Crowd.start(Crowd.PLATFORM, CONNECTIONS, () -> {
                        take(loan);
                        served.increment();
                        return System.nanoTime() - start < time.toNanos();
                    })
                    .join();
            double loans = served.doubleValue();
            Sample sample = new Sample()
                    .add(Arena.RATE, loans * 1e9 / (System.nanoTime() - start))
                    .add(Arena.TRIPS, Math.rint((relay.roundTrips() - trips) / loans * 10) / 10)
                    .add(LOGINS, (relay.logins() - logins) / loans);
            return database == Database.POSTGRESQL && loan.isDirty()
                    ? sample.add(PLAN_USES, (double) planUses())
                    : sample;
        }

        private void take(SessionLoan loan) throws SQLException, ReflectiveOperationException {
            try (Connection connection = open.borrow()) {
                loan.run(connection, database);
                if (pool == Pool.HIKARI_RESET) {
                    switch (database) {
                        case POSTGRESQL -> SessionLoan.execute(connection, "DISCARD ALL");
                        case MARIADB -> callDriver(connection, "org.mariadb.jdbc.Connection", "reset");
                        case MYSQL -> callDriver(connection, "com.mysql.cj.jdbc.JdbcConnection", "resetServerState");
                    }
                }
            }
        }

        private static void callDriver(Connection connection, String typeName, String method)
                throws SQLException, ReflectiveOperationException {
            Class<?> type = Class.forName(typeName);
            type.getMethod(method).invoke(connection.unwrap(type));
        }

        private long planUses() throws SQLException {
            try (Connection connection = open.borrow();
                    Statement statement = connection.createStatement();
                    ResultSet rows = statement.executeQuery("SELECT max(generic_plans + custom_plans)"
                            + " FROM pg_prepared_statements WHERE statement LIKE 'SELECT name FROM%'")) {
                rows.next();
                return rows.getLong(1);
            }
        }
    }
}

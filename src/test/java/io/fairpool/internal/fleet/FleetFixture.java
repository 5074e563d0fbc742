package io.fairpool.internal.fleet;

import io.fairpool.PooledDataSource;
import io.fairpool.testing.Postgres;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** Gives each test a new PostgreSQL database, and closes the pools that it made. */
abstract class FleetFixture {
    final Postgres.Database database = Postgres.newDatabase();
    final Fleets fleets = new Fleets();

    @AfterEach
    void closePools() {
        fleets.close();
        database.close();
    }

    PooledDataSource pool(String name, int budget, String... settings) {
        return fleets.pool(name, database.url(), budget, settings);
    }

    /** The server processes that hold the fleet's locks of one kind. */
    List<String> holders(int kind) {
        return database.column("SELECT pid FROM " + Fleets.locks(kind));
    }
}

package io.fairpool.testing;

import io.fairpool.PooledDataSource;
import io.fairpool.TestPools;
import java.util.ArrayList;
import java.util.List;

/** A stub database and pools on it, which are closed together. */
public final class StubPools implements AutoCloseable {
    public final StubDatabase database = new StubDatabase();
    private final List<PooledDataSource> pools = new ArrayList<>();

    /** An unstarted pool. With a null name it keeps its generated one. */
    public PooledDataSource add(String name, int maxSize) {
        PooledDataSource pool = adopt(TestPools.on(database, maxSize));
        if (name != null) {
            pool.setName(name);
        }
        return pool;
    }

    /** Has a pool that was made elsewhere closed with the rest. */
    public PooledDataSource adopt(PooledDataSource pool) {
        pools.add(pool);
        return pool;
    }

    @Override
    public void close() {
        pools.forEach(PooledDataSource::close);
        database.close();
    }
}

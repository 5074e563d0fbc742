package io.fairpool.internal.session;

import io.fairpool.internal.dialect.JdbcWork;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.XAConnection;
import javax.transaction.xa.XAResource;

/** A connection that came from an {@link XAConnection}. Closing it closes that too, so the pool treats it like any other. */
public interface XaBacked extends Connection {
    XAResource xaResource();

    /** Takes the connection's one handle. If that fails, nothing stays open. */
    static XaBacked open(XAConnection pooled) throws SQLException {
        try {
            Connection handle = pooled.getConnection();
            XAResource resource = pooled.getXAResource();
            InvocationHandler forwarder = (self, method, arguments) -> switch (method.getName()) {
                case "xaResource" -> resource;
                case "close" -> {
                    pooled.close();
                    yield null;
                }
                default -> {
                    try {
                        yield method.invoke(handle, arguments);
                    } catch (InvocationTargetException e) {
                        throw Objects.requireNonNull(e.getCause());
                    }
                }
            };
            return (XaBacked)
                    Proxy.newProxyInstance(XaBacked.class.getClassLoader(), new Class<?>[] {XaBacked.class}, forwarder);
        } catch (Throwable e) {
            JdbcWork.attempt("close", pooled::close);
            throw e;
        }
    }
}

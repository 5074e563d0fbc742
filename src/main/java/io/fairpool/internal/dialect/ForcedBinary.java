package io.fairpool.internal.dialect;

import java.lang.reflect.Field;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;

/**
 * Under {@code prepareThreshold=-1} pgjdbc has each text described before it runs. In a text of several queries it then
 * gives one query the columns of another, so the pool's own statements do without that mode.
 */
final class ForcedBinary {
    /** The driver's switch, which has no setter, by the class of a statement or of its wrapper. */
    private static final ClassValue<Optional<Field>> SWITCH = new ClassValue<>() {
        @Override
        protected Optional<Field> computeValue(Class<?> statement) {
            try {
                Field field = Class.forName("org.postgresql.jdbc.PgStatement", false, statement.getClassLoader())
                        .getDeclaredField("forceBinaryTransfers");
                return Optional.of(field).filter(Field::trySetAccessible);
            } catch (ReflectiveOperationException anotherDriver) {
                return Optional.empty();
            }
        }
    };

    private ForcedBinary() {}

    static void turnOff(Statement statement) {
        Field field = SWITCH.get(statement.getClass()).orElse(null);
        try {
            if (field != null && statement.isWrapperFor(field.getDeclaringClass())) {
                field.setBoolean(statement.unwrap(field.getDeclaringClass()), false);
            }
        } catch (IllegalAccessException | SQLException | RuntimeException anotherDriver) {
            // Some drivers throw when asked what they wrap.
        }
    }
}

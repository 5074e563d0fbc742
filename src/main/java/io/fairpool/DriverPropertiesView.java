package io.fairpool;

import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Collection;
import java.util.Iterator;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.NullUnmarked;

/**
 * A copy of the driver properties that passes every change on to the pool. Code written for HikariCP changes them
 * through the getter, and a plain copy would silently drop those changes.
 *
 * <p>Each method of {@link Properties} writes to its storage directly. So each is overridden to call {@link #changes},
 * whose inherited methods all end in {@link #put} and {@link #remove(Object)}.
 */
@NullUnmarked
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // The two methods that write are synchronized.
final class DriverPropertiesView extends Properties {
    private static final long serialVersionUID = 1L;

    private final transient BiConsumer<String, Object> onPut;
    private final transient Consumer<String> onRemove;
    private final transient Map<Object, Object> changes = new Changes();

    DriverPropertiesView(Map<String, Object> current, BiConsumer<String, Object> onPut, Consumer<String> onRemove) {
        super.putAll(current);
        this.onPut = onPut;
        this.onRemove = onRemove;
    }

    @Override
    public synchronized Object put(Object key, Object value) {
        onPut.accept(key.toString(), value);
        return super.put(key, value);
    }

    @Override
    public synchronized Object remove(Object key) {
        if (containsKey(key)) {
            onRemove.accept(key.toString());
        }
        return super.remove(key);
    }

    @Override
    public void putAll(Map<?, ?> properties) {
        changes.putAll(properties);
    }

    @Override
    public Object putIfAbsent(Object key, Object value) {
        return changes.putIfAbsent(key, value);
    }

    @Override
    public boolean remove(Object key, Object value) {
        return changes.remove(key, value);
    }

    @Override
    public void clear() {
        changes.clear();
    }

    @Override
    public Object replace(Object key, Object value) {
        return changes.replace(key, value);
    }

    @Override
    public boolean replace(Object key, Object oldValue, Object newValue) {
        return changes.replace(key, oldValue, newValue);
    }

    @Override
    public void replaceAll(BiFunction<? super Object, ? super Object, ?> function) {
        changes.replaceAll(function);
    }

    @Override
    public Object compute(Object key, BiFunction<? super Object, ? super Object, ?> function) {
        return changes.compute(key, function);
    }

    @Override
    public Object computeIfAbsent(Object key, Function<? super Object, ?> function) {
        return changes.computeIfAbsent(key, function);
    }

    @Override
    public Object computeIfPresent(Object key, BiFunction<? super Object, ? super Object, ?> function) {
        return changes.computeIfPresent(key, function);
    }

    @Override
    public Object merge(Object key, Object value, BiFunction<? super Object, ? super Object, ?> function) {
        return changes.merge(key, value, function);
    }

    @Override
    public Set<Object> keySet() {
        return changes.keySet();
    }

    @Override
    public Collection<Object> values() {
        return changes.values();
    }

    @Override
    public Set<Map.Entry<Object, Object>> entrySet() {
        return changes.entrySet();
    }

    /** A clone belongs to its caller, and no longer to the pool. */
    @Override
    public Object clone() {
        Properties copy = new Properties();
        copy.putAll(this);
        return copy;
    }

    private Object writeReplace() {
        return clone();
    }

    private final class Changes extends AbstractMap<Object, Object> {
        @Override
        public Object put(Object key, Object value) {
            return DriverPropertiesView.this.put(key, value);
        }

        @Override
        public Set<Map.Entry<Object, Object>> entrySet() {
            return new AbstractSet<>() {
                @Override
                public int size() {
                    return DriverPropertiesView.this.size();
                }

                @Override
                public Iterator<Map.Entry<Object, Object>> iterator() {
                    return new EntryIterator();
                }
            };
        }
    }

    private final class EntryIterator implements Iterator<Map.Entry<Object, Object>> {
        private final Iterator<Map.Entry<Object, Object>> stored =
                DriverPropertiesView.super.entrySet().iterator();
        private Object lastKey;

        @Override
        public boolean hasNext() {
            return stored.hasNext();
        }

        @Override
        @SuppressWarnings("serial")
        public Map.Entry<Object, Object> next() {
            Map.Entry<Object, Object> entry = stored.next();
            lastKey = entry.getKey();
            return new AbstractMap.SimpleEntry<>(entry) {
                @Override
                public Object setValue(Object value) {
                    put(getKey(), value);
                    return super.setValue(value);
                }
            };
        }

        @Override
        public void remove() {
            DriverPropertiesView.this.remove(lastKey);
        }
    }
}

package io.fairpool.internal.handle;

import io.fairpool.api.Tenant;
import io.fairpool.internal.dialect.Effects;
import org.jspecify.annotations.Nullable;

/**
 * What a handle tells its {@link Route} of the loan that it needs.
 *
 * @param modes the handle's packed modes, with the defaults filled in; 0 if any work may follow
 * @param first the effects of the SQL that the loan is for, if that is known
 * @param timeoutNanos the longest wait; null for the pool's own
 * @param tenant null for the pool's own identity
 */
public record Request(
        int modes,
        @Nullable Effects first,
        @Nullable Long timeoutNanos,
        @Nullable Tenant tenant) {}

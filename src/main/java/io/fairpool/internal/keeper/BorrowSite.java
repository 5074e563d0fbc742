package io.fairpool.internal.keeper;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The stack of the {@code getConnection} call that began a loan. It is logged, and never thrown. */
public final class BorrowSite extends Exception {
    private static final long serialVersionUID = 1L;

    private final long loan;

    /** Kept, so that each snapshot does not copy the stack again. A race only repeats the work. */
    private transient @Nullable List<StackTraceElement> frames;

    public BorrowSite(long loan) {
        super("The connection was borrowed here");
        this.loan = loan;
    }

    public List<StackTraceElement> frames() {
        List<StackTraceElement> known = frames;
        if (known == null) {
            frames = known = List.of(getStackTrace());
        }
        return known;
    }

    public long loan() {
        return loan;
    }
}

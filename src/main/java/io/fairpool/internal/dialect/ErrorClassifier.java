package io.fairpool.internal.dialect;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Judges an error together with those chained to it, by the user's lists of codes and then by the dialect. */
public final class ErrorClassifier {
    /** Bounds the walk along a chain, which can be circular, or as long as a batch. */
    private static final int MAX_CHAIN = 16;

    private final Set<String> fatal;
    private final Set<String> harmless;

    public ErrorClassifier(Set<String> fatal, Set<String> harmless) {
        this.fatal = fatal;
        this.harmless = harmless;
    }

    /** The user's lists decide if they name any error of the chain; otherwise its most serious error does. */
    public Verdict classify(SQLException error, Dialect dialect) {
        Verdict worst = Verdict.HARMLESS;
        for (SQLException link : chain(error)) {
            if (isListed(fatal, link)) {
                return Verdict.FATAL;
            }
            if (isListed(harmless, link)) {
                return Verdict.HARMLESS;
            }
            Verdict verdict = dialect.judge(link);
            if (verdict == Verdict.FAILED_OVER) {
                return verdict; // Its cause is the loss of the connection that the driver has replaced.
            }
            worst = verdict.compareTo(worst) > 0 ? verdict : worst;
        }
        return worst;
    }

    /** Whether a connect failed on its credentials, so that repeating it could lock the account. */
    public static boolean isRefusedLogin(SQLException error) {
        // Without a connection the dialect may be unknown, so each is asked.
        return chain(error).stream().anyMatch(link -> Dialects.any(dialect -> dialect.isRefusedLogin(link)));
    }

    private static boolean isListed(Set<String> list, SQLException error) {
        return list.contains(Dialect.state(error)) || list.contains(Integer.toString(error.getErrorCode()));
    }

    private static List<SQLException> chain(SQLException error) {
        List<SQLException> links = new ArrayList<>();
        int left = MAX_CHAIN;
        for (SQLException next = error; next != null && left > 0; next = next.getNextException()) {
            for (Throwable cause = next; cause != null && left > 0; cause = cause.getCause(), left--) {
                if (cause instanceof SQLException link) {
                    links.add(link);
                }
            }
        }
        return links;
    }
}

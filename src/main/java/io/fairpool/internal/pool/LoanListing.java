package io.fairpool.internal.pool;

import io.fairpool.api.PoolSnapshot.Loan;
import io.fairpool.internal.runtime.Spans;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.Function;
import java.util.stream.Stream;

/** Lays out the longest loans for a timeout's message, with those that are alike as one item. */
final class LoanListing {
    private static final int MAX_GROUPS = 5;
    private static final int MAX_NAMES = 3;
    private static final int MAX_FRAMES = 5;

    private LoanListing() {}

    /** Similar loans. The one with the most informative stack trace represents the group. */
    private static final class Group {
        final List<Loan> loans = new ArrayList<>();
        Loan located;
        List<StackTraceElement> frames;

        Group(Loan first) {
            loans.add(first);
            located = first;
            frames = frames(first);
        }

        /** A loan whose frames are unknown joins those with the same SQL. */
        boolean admits(Loan loan) {
            if (located.state() != loan.state() || !located.sql().equals(loan.sql())) {
                return false;
            }
            if (frames.isEmpty() || located.stack().isEmpty() != loan.stack().isEmpty()) {
                return true;
            }
            List<StackTraceElement> own = frames(loan);
            return own.isEmpty() || own.equals(frames);
        }

        void add(Loan loan) {
            loans.add(loan);
            if (evidence(loan) > evidence(located)) {
                located = loan;
                frames = frames(loan);
            }
        }

        private static int evidence(Loan loan) {
            return !loan.stack().isEmpty() ? 2 : !loan.borrowedAt().isEmpty() ? 1 : 0;
        }
    }

    /** Takes the loans longest first. */
    static String of(List<Loan> loans) {
        List<Group> groups = new ArrayList<>();
        int others = 0;
        for (Loan loan : loans) {
            Group group = groups.stream()
                    .filter(candidate -> candidate.admits(loan))
                    .findFirst()
                    .orElse(null);
            if (group != null) {
                group.add(loan);
            } else if (groups.size() < MAX_GROUPS) {
                groups.add(new Group(loan));
            } else {
                others++;
            }
        }
        StringBuilder text = new StringBuilder("\nLongest loans:");
        groups.forEach(group -> text.append("\n  - ").append(describe(group)));
        return others == 0 ? text.toString() : text + "\n  - " + others + " more";
    }

    static String describe(Loan loan) {
        return describe(new Group(loan));
    }

    private static String describe(Group alike) {
        List<Loan> group = alike.loans;
        Loan longest = group.get(0);
        StringBuilder text = new StringBuilder();
        text.append(group.size()).append(' ').append(words(longest.state()));
        text.append(" for ").append(range(group, Loan::stateAge));
        text.append(", on loan for ").append(range(group, Loan::age));
        text.append("; borrowed by ")
                .append(some(group.stream().map(loan -> '"' + loan.threadName() + '"'), "thread", "threads"));
        if (longest.serverProcessId().isPresent()) {
            Stream<String> ids = group.stream()
                    .flatMapToLong(loan -> loan.serverProcessId().stream())
                    .mapToObj(Long::toString);
            text.append("; server ").append(some(ids, "process", "processes"));
        }
        String label = longest.state() == Loan.State.RUNNING ? "SQL: " : "last SQL: ";
        longest.sql().ifPresent(sql -> text.append("\n      ").append(label).append(sql));
        List<StackTraceElement> frames = alike.frames;
        for (int i = 0; i < frames.size(); i++) {
            // The outermost frame is usually the endpoint, so it is always shown.
            if (i < MAX_FRAMES - 1 || i == frames.size() - 1) {
                String first = alike.located.stack().isEmpty() ? "borrowed at " : "now at ";
                text.append("\n      ").append(i == 0 ? first : "  from ").append(text(frames.get(i)));
            }
        }
        return text.toString();
    }

    /** Without the names of the class loader and the module. */
    private static String text(StackTraceElement frame) {
        return new StackTraceElement(
                        frame.getClassName(), frame.getMethodName(), frame.getFileName(), frame.getLineNumber())
                .toString();
    }

    private static List<StackTraceElement> frames(Loan loan) {
        return Frames.ofApplication(loan.stack().isEmpty() ? loan.borrowedAt() : loan.stack());
    }

    private static String words(Loan.State state) {
        return switch (state) {
            case RUNNING -> "running";
            case IDLE_IN_TRANSACTION -> "idle in a transaction";
            case IDLE -> "idle";
        };
    }

    private static String range(List<Loan> group, Function<Loan, Duration> measure) {
        LongSummaryStatistics times =
                group.stream().map(measure).mapToLong(Duration::toNanos).summaryStatistics();
        String shortest = Spans.text(times.getMin());
        String longest = Spans.text(times.getMax());
        return shortest.equals(longest) ? longest : shortest + " to " + longest;
    }

    private static String some(Stream<String> names, String singular, String plural) {
        List<String> all = names.distinct().toList();
        String shown = String.join(", ", all.subList(0, Math.min(MAX_NAMES, all.size())));
        return (all.size() == 1 ? singular : plural) + " " + shown
                + (all.size() > MAX_NAMES ? " and " + (all.size() - MAX_NAMES) + " more" : "");
    }
}

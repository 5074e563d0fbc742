package io.fairpool.internal.handle;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Writer;
import java.sql.SQLException;

/** The streams of a {@link GuardedValue}. After the loan, closing one does nothing and any other use throws. */
final class GuardedStreams {
    private final Loan loan;

    private interface Read {
        long run() throws IOException;
    }

    private interface Step {
        void run() throws IOException;
    }

    GuardedStreams(Loan loan) {
        this.loan = loan;
    }

    InputStream guard(InputStream target) {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                return (int) call(target::read);
            }

            @Override
            public int read(byte[] buffer, int offset, int length) throws IOException {
                return (int) call(() -> target.read(buffer, offset, length));
            }

            @Override
            public long skip(long count) throws IOException {
                return call(() -> target.skip(count));
            }

            @Override
            public int available() throws IOException {
                return (int) call(target::available);
            }

            @Override
            public boolean markSupported() {
                return target.markSupported();
            }

            @Override
            public void mark(int limit) {
                try {
                    run(() -> target.mark(limit));
                } catch (IOException loanHasEnded) {
                    // The reset will say so.
                }
            }

            @Override
            public void reset() throws IOException {
                run(target::reset);
            }

            @Override
            public void close() throws IOException {
                runIfOpen(target::close);
            }
        };
    }

    OutputStream guard(OutputStream target) {
        return new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                run(() -> target.write(value));
            }

            @Override
            public void write(byte[] buffer, int offset, int length) throws IOException {
                run(() -> target.write(buffer, offset, length));
            }

            @Override
            public void flush() throws IOException {
                run(target::flush);
            }

            @Override
            public void close() throws IOException {
                runIfOpen(target::close);
            }
        };
    }

    Reader guard(Reader target) {
        return new Reader() {
            @Override
            public int read(char[] buffer, int offset, int length) throws IOException {
                return (int) call(() -> target.read(buffer, offset, length));
            }

            @Override
            public boolean ready() throws IOException {
                return call(() -> target.ready() ? 1 : 0) == 1;
            }

            @Override
            public void close() throws IOException {
                runIfOpen(target::close);
            }
        };
    }

    Writer guard(Writer target) {
        return new Writer() {
            @Override
            public void write(char[] buffer, int offset, int length) throws IOException {
                run(() -> target.write(buffer, offset, length));
            }

            @Override
            public void flush() throws IOException {
                run(target::flush);
            }

            @Override
            public void close() throws IOException {
                runIfOpen(target::close);
            }
        };
    }

    private void runIfOpen(Step step) throws IOException {
        if (loan.isOpen()) {
            run(step);
        }
    }

    private void run(Step step) throws IOException {
        call(() -> {
            step.run();
            return 0;
        });
    }

    private long call(Read read) throws IOException {
        try {
            loan.begin();
        } catch (SQLException loanHasEnded) {
            throw new IOException(loanHasEnded.getMessage(), loanHasEnded);
        }
        try {
            return read.run();
        } catch (IOException e) {
            if (e.getCause() instanceof SQLException error) {
                loan.report(error);
            }
            throw e;
        } finally {
            loan.end();
        }
    }
}

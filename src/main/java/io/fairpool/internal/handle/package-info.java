/** What a borrower holds, and the bindings that say when it has a connection. */
package io.fairpool.internal.handle;

/** One driver connection: opening it, its state, and bringing that to what a loan wants. */
package io.fairpool.internal.session;

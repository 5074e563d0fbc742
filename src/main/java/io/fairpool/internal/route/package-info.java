/** Which pool serves a loan. */
package io.fairpool.internal.route;

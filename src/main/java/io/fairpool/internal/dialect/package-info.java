/** All that differs between databases and drivers, and the scanner that says what SQL may do to a session. */
package io.fairpool.internal.dialect;

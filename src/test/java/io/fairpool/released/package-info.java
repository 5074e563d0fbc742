/**
 * Guards what users of a release rely on and no compiler checks: keys, defaults, names and stored formats. These tests use
 * only the public API and pass on the released jar too. Add to them at each release; never change or remove a line.
 */
package io.fairpool.released;

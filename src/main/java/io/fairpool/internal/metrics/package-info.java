/** The one table of a pool's metrics, and their publishing to Dropwizard, JMX and Flight Recorder. */
package io.fairpool.internal.metrics;

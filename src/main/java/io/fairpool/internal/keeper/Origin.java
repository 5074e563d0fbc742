package io.fairpool.internal.keeper;

import io.fairpool.internal.settings.Secrets;

/**
 * What is settled about a connection when it is opened.
 *
 * @param number counts the pool's connections in order of opening, from 1
 * @param secrets those of the settings and credentials that opened it
 * @param credentialsLifetime how long its credentials let it live, in nanoseconds
 */
public record Origin(String poolName, long number, long openedAt, Secrets secrets, long credentialsLifetime) {}

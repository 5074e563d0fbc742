package io.fairpool.internal.settings;

/** The headings under which docs/settings.md lists the settings. */
enum Topic {
    CONNECTING("Connecting"),
    SIZE("Size and age"),
    WAITING("Waiting"),
    HEALTH("Health"),
    LOAN("The state of a loan"),
    REPLICAS("Replicas"),
    MONITORING("Monitoring");

    final String heading;

    Topic(String heading) {
        this.heading = heading;
    }
}

/* The energy that a child process costs each device. */
#pragma once
#include "device/meter.h"
#include "history/history.h"

struct metering {
    struct arena *arena;
    struct meters *meters;
    struct cpu_power cpu; /* where the host has no meter */
    double core_s;
};

/* HETMAP_CPU_WATTS, or else what is known of the host. */
struct cpu_power cpu_power_of(const struct processor *host);

/* Around the life of a child. */
struct metering *metering_start(struct arena *arena);
void metering_stop(struct metering *metering);
/* NaN if a device's are unknown. */
double metering_joules(const struct metering *metering);
const char *metering_table(const struct metering *metering);
const char *metering_json(const struct metering *metering);

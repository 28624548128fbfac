/* The energy that a child process costs each device. */
#pragma once
#include "device/meter.h"
#include "model/cpu_power.h"

struct metering {
    struct arena *arena;
    struct meters *meters;
    struct cpu_power cpu; /* where the host has no meter */
    double core_s;
};

/* HETMAP_CPU_WATTS, or else the default. */
bool cpu_power_read(struct cpu_power *power, struct error *error);

/* Around the life of a child. */
struct metering *metering_start(struct arena *arena, struct cpu_power cpu);
void metering_stop(struct metering *metering);
const char *metering_table(const struct metering *metering);
const char *metering_json(const struct metering *metering);

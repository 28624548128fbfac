/* The host's power as a line in its busy cores, after Lenzi, section 5.4. */
#pragma once
#include "base/error.h"

struct cpu_power {
    double idle_watts;                 /* with no core busy */
    double base_watts, watts_per_core; /* otherwise */
};

/* For a machine without a meter. */
struct cpu_power cpu_power_default(int cores);
/* From "IDLE,BASE,PER_CORE", whatever the locale. */
bool cpu_power_parse(const char *text, struct cpu_power *power, struct error *error);

struct cpu_sample {
    double cores, watts;
};
typedef VEC(struct cpu_sample) cpu_samples;
/* Sets all but the idle power. Two samples are enough. */
bool cpu_power_fit(cpu_samples samples, struct cpu_power *power, struct error *error);

double cpu_watts(const struct cpu_power *power, double busy_cores);
/* Of a run whose threads were busy for `core_s` in all. */
double cpu_joules(const struct cpu_power *power, double seconds, double core_s);

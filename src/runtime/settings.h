/* The HETMAP_ variables that a program reads, and that `hetmap run` sets. */
#pragma once
#include "base/error.h"
#include "base/text.h"
#include "device/node.h"
#include "model/cpu_power.h"
#include "model/objective.h"
#include "plan/coherence.h"

struct settings {
    strings devices; /* other than the cpu: the one that is forced, or those to choose among */
    bool forced;
    int required_devices; /* the first so many were named by the user, and must exist */
    const char *stats, *record, *plan; /* absolute paths, or NULL */
    double record_limit_s;             /* if not 0, a recorded run is cut off after this long */
    bool verify, protect, history;
    struct goal goal;
    double share; /* a forced device's, beside the host; 0 for no tandems; NaN if automatic */
    struct cpu_power cpu_power;
    bool cpu_power_given;
    struct node_settings nodes;
};

bool settings_read(struct arena *arena, struct settings *settings, struct error *error);

/* `hetmap run` writes this summary and sets this variable. The first process that launches a kernel
 * replaces it; later ones, finding something else there, leave it. */
#define EMPTY_STATS                                                                                \
    "{\"version\": 1, \"kernels\": [], \"transfers\": {\"count\": 0, \"bytes\": 0}}\n"
#define STATS_PREPARED_VARIABLE "HETMAP_STATS_PREPARED"
/* The same for a record, whose file starts empty. */
#define RECORD_PREPARED_VARIABLE "HETMAP_RECORD_PREPARED"
/* `hetmap tune` sets this, in milliseconds. A run that it cuts off ends with this status. */
#define RECORD_LIMIT_VARIABLE "HETMAP_RECORD_LIMIT_MS"
enum { RECORD_CUT_OFF = 124 };
/* What an OpenCL program ends with if it is forced onto a cpu that it cannot reach. */
#define NO_CPU_DRIVER "OpenCL programs need an OpenCL driver for the cpu, such as pocl-opencl-icd"

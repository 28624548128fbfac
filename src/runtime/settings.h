/* The HETMAP_ variables that a program reads, and that `hetmap run` sets. */
#pragma once
#include "base/error.h"
#include "base/text.h"
#include "plan/coherence.h"

struct settings {
    strings devices; /* other than the cpu: the one that is forced, or those to choose among */
    bool forced;
    const char *stats; /* an absolute path, or NULL */
    bool verify, protect;
};

bool settings_read(struct arena *arena, struct settings *settings, struct error *error);

/* `hetmap run` writes this summary and sets this variable. The first process that launches a kernel
 * replaces it; later ones, finding something else there, leave it. */
#define EMPTY_STATS                                                                                \
    "{\"version\": 1, \"kernels\": [], \"transfers\": {\"count\": 0, \"bytes\": 0}}\n"
#define STATS_PREPARED_VARIABLE "HETMAP_STATS_PREPARED"

/* A profile and one mapping of it, as a page for people or a trace for Perfetto. */
#pragma once
#include "model/curve.h"
#include "plan/compare.h"

/* A loop that could not be translated, and so is in no profile. */
struct stayer {
    const char *name, *reason;
};

struct report {
    struct arena *arena;
    const char *title;
    const struct problem *problem; /* for time */
    struct solver_options options;
    const char *solver;
    struct solution shown;
    const char **hindrances; /* for each of the profile's kernels, or NULL */
    VEC(struct stayer) stayers;
    timing_set timings; /* from a table, for the curves */
};

/* One self-contained page, without scripts. Its size does not grow with the launches. */
bool report_page(struct report *report, struct text *out, struct error *error);
/* In the Trace Event format. Has the form of file_save's callback. */
void report_trace(FILE *out, const void *report);

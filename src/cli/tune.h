/* What `hetmap tune` finds out, and showing it. */
#pragma once
#include "cli/planning.h"
#include "cli/trial.h"

#include <math.h>

/* NaN where not known. Joules are of interest only under an objective other than time. */
struct figures {
    double seconds, joules;
};
#define UNKNOWN ((struct figures){ NAN, NAN })

enum { MOST_TIMED_RUNS = 9 };

struct row {
    const char *label;
    struct trial recorded;
    double serial_s; /* outside loops, in that recording; NaN unless it ran to its end */
    struct solution solution;
    struct figures predicted, measured;
    struct figures metered; /* of a run while the meters were open */
    size_t runs;            /* the plain ones so far */
    double times[MOST_TIMED_RUNS];
};

struct tuning {
    struct arena *arena;
    strings command, devices;
    const char *input, *plan_path, *profile_path, *record;
    bool json;
    struct goal goal;
    struct profile *profile;
    VEC(struct row) rows;                 /* each device, then the plan */
    double ready_s[MOST_PROFILE_DEVICES]; /* start-up without what leaving costs */
    double serial_s;                      /* the recordings' median, which the profile has */
    struct error error;
};

/* Once the plan is made. */
static inline struct row *plan_row(const struct tuning *t)
{
    return &t->rows.items[t->rows.count - 1];
}

/* One run of the command, with a line of progress. */
bool tuning_run(struct tuning *t, const char *activity, struct trial *trial);
/* Sets what is `measured`, for the rows that have no runs yet. */
bool tuning_time(struct tuning *t);
/* The plan has been kept in `path`. */
void tuning_show(const struct tuning *t, const char *path);

/* A job farm as numbers: what its sections cost, and what a configuration of it would do. The model
 * is Benoit and Louise's: jobs run on general processors (GP), and hand one section to shared
 * specialised ones (SP). */
#pragma once
#include "base/error.h"
#include "model/line.h"

enum section { PROLOGUE, ISSUE, GP_WORK, SP_WORK, EPILOGUE, SECTIONS };
extern const char *const section_names[SECTIONS];

enum { MOST_PROCESSORS = 100000, MOST_JOBS = 10000000, MOST_REQUESTS = 1000000000 };

struct section_cost {
    double seconds;  /* for the whole workset in one job */
    double parallel; /* the share of that which cutting the workset divides */
};

struct farm_model {
    struct section_cost sections[SECTIONS];
    long items; /* the most requests that the workset can be cut into; 0 if not known */
    /* The share by which each section is slower while so many processors are busy, if any. */
    double crowding[SECTIONS];
    long cores;
    double overhead_s; /* of a whole run */
};

struct configuration {
    long gp, sp, jobs, parts; /* each job's specialised section is cut into `parts` requests */
    bool sync;                /* a GP waits for its job's requests */
};

/* In one of so many jobs, or for SP_WORK requests. */
static inline double section_seconds(struct section_cost cost, double pieces)
{
    return cost.seconds * (1 - cost.parallel + cost.parallel / pieces);
}

/* model.c */
double farm_serial_s(const struct farm_model *model);
/* False, with the place and the cause, unless it is a whole and valid farm file. */
bool farm_read(const char *path, struct farm_model *model, struct error *error);
bool farm_save(const char *path, const struct farm_model *model, struct error *error);
/* Notes that a section took `seconds` over this share of the workset. */
void section_observe(struct line_sums *sums, double share, double seconds);
/* Each piece is taken to cost at least `least_s`. */
struct section_cost section_fit(const struct line_sums *sums, double least_s);

/* crowd.c */
/* A bound below the simulated time. */
double farm_least_seconds(const struct section_cost *costs, struct configuration c);
/* How full each section finds a machine of `cores`: from 0, alone, to 1. */
void farm_crowds(const struct section_cost *costs, struct configuration c, long cores,
                 double crowds[SECTIONS]);
void farm_crowded_costs(const struct farm_model *model, struct configuration c,
                        struct section_cost costs[SECTIONS]);
/* From one piece of work, timed in two crowds. */
struct crowded {
    double seconds, crowd;
};
double crowding_fit(struct crowded sparse, struct crowded full);

/* simulate.c */
struct forecast {
    struct configuration configuration;
    double seconds, speedup;
    double gp_busy, gp_blocked, sp_busy;    /* shares of those processors' time */
    double request_wait_s, epilogue_wait_s; /* means, in the two queues */
};
/* Whether it is within the limits above, and the model's items. */
bool configuration_check(const struct farm_model *model, struct configuration configuration,
                         struct error *error);
struct forecast farm_simulate(const struct farm_model *model, struct configuration configuration);

/* What there are too few of: twice as many of it would gain most. NONE if that is under 1%. */
enum bottleneck {
    BOTTLENECK_NONE,
    BOTTLENECK_GP,
    BOTTLENECK_SP,
    BOTTLENECK_JOBS,
    BOTTLENECK_PARTS
};
enum bottleneck farm_bottleneck(const struct farm_model *model, const struct forecast *forecast);

/* search.c */
struct search {
    struct configuration fixed; /* counts of 0 are searched; so is waiting, unless `sync` */
    long most_gp, most_sp, most_together;
    int wanted;
};
/* Fills `best` with up to `wanted`, quickest first and then smallest. Returns how many. */
int farm_search(const struct farm_model *model, const struct search *search, struct forecast *best);

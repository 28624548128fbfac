/* The solvers. Each offers mappings to a solution, which keeps the best that is allowed. */
#pragma once
#include "plan/cost.h"

struct solution {
    struct arena *arena;
    mapping devices;    /* NULL until one is found */
    double cost;        /* infinite until then */
    double lower_bound; /* on every allowed mapping; infinite if there is surely none */
};

struct solver_options {
    double time_limit_s;     /* for the MIP */
    const char *mip_program; /* NULL if there is none */
};

/* `solver` is greedy, lookahead, mip, exact, online or only:DEVICE. False, with the reason, if no
 * allowed mapping was found. */
bool solve(struct arena *arena, const struct problem *problem, const char *solver,
           struct solver_options options, struct solution *solution, struct error *error);
bool solver_exists(const char *solver);
/* Whether the bound proves it, up to rounding. */
bool solution_is_optimal(const struct solution *solution);

/* The rest is for the solvers. */

/* Costs that differ by less than this share are equal. */
#define TIE 1e-12
/* A step takes about as long as reading this many words of a state. */
#define WORDS_PER_STEP 32.0

mapping mapping_new(const struct problem *problem, const struct solution *solution);
/* Of two mappings that cost the same, it keeps the one that first has an earlier device. */
void solution_offer(const struct problem *problem, struct solution *solution, mapping devices);
void solution_bound(struct solution *solution, double lower_bound);

/* Takes the cheapest step among some devices, and returns its cost. */
double step_greedily(const struct problem *problem, state now, size_t launch, copies among,
                     uint8_t *chosen);

/* Albayrak's base algorithm: the cheapest device for each launch in turn. With `preferred`, which
 * is otherwise -1, every launch that can run there does. */
void solve_greedy(const struct problem *problem, int preferred, struct solution *solution);
/* His improved algorithm: the device for which the launch, and the rest done greedily,
 * cost least. */
void solve_lookahead(const struct problem *problem, struct solution *solution);
/* The same, with this share of the time; nothing if that is too little. */
void look_ahead_briefly(const struct problem *problem, double effort, struct solution *solution);
/* The runtime's own policy, for at most MOST_PLACES devices. */
void solve_online(const struct problem *problem, struct solution *solution);
/* Minimum cuts between a device and all the others. With two devices, that is the optimum unless it
 * breaks a memory limit; with more, it gives a bound and a fair mapping. */
void solve_cuts(const struct problem *problem, struct solution *solution);
/* Dynamic programming over states: exact unless there are too many to keep. */
void solve_states(const struct problem *problem, struct solution *solution);
/* The same, with this share of the time and memory. */
void search_states(const struct problem *problem, double effort, struct solution *solution);
/* Looks for a better mapping where there is no proof to be had. */
void improve(const struct problem *problem, struct solution *solution);
bool solve_mip(const struct problem *problem, struct solver_options options,
               struct solution *solution, struct error *error);
/* For EDP and ED²P, by solving up to this many sums. */
enum { MOST_PRODUCT_SOLVES = 48 };
bool solve_product(const struct problem *problem, const char *solver, struct solver_options options,
                   struct solution *solution, struct error *error);
/* About how many terms the MIP has. */
double mip_size(const struct problem *problem);
/* The MIP in CPLEX LP format. */
bool mip_export(const struct problem *problem, const char *path, struct error *error);

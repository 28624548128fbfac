/* Asking isl for the launch values that would make a spread kernel wrong. A guard is the complement
 * of all the answers. */
#pragma once
#include "compiler/spread.h"

/* About one new axis. */
struct problem {
    struct arena *arena;
    struct spread *spread;
    loops lanes;
    strings parameters; /* the C expression of isl's q<first_parameter + i> */
    int first_parameter;
    strings faults, usual; /* sets of launch values */
};

/* One of the two accesses of a pair; `tag` keeps its counters apart from the other's. */
struct side {
    const struct access *access;
    char tag;
};

/* Counters that both sides have in common are tagged 'c'. */
struct pair {
    struct problem *problem;
    struct side sides[2];
    const struct loop *within; /* if not NULL, both are in one trip of this loop */
    strings unknowns;
};

struct problem problem_begin(const struct nest *nest, struct spread *spread, loops lanes);
/* The lane that an access is in, or NULL. */
const struct loop *lane_around(const struct problem *p, const struct access *access);

/* Whether both accesses are in this loop, and in one iteration of it. */
bool is_common(const struct pair *pair, const struct loop *loop);

/* These give isl's notation. */
const char *parameter(struct problem *p, const char *definition);
const char *unknown_named(struct pair *pair, const char *name);
const char *counter_name(struct pair *pair, char tag, const struct symbol *counter);
/* The term must be no product of a counter and symbols. */
void add_affine_term(struct pair *pair, struct text *out, char tag, struct term term);
/* NULL if the polynomial is not affine. */
const char *affine(struct pair *pair, char tag, const struct poly *poly);
/* The iterations that make an access. Bounds that isl cannot express are left out, which only adds
 * iterations. A lane's trip is the unknown "lane" and the tag. */
void add_domain(struct pair *pair, struct text *out, struct side side);

/* A term's symbols, in C. */
const char *factors_text(struct arena *arena, struct term term);

/* Adds the launches in which the pair's unknowns can meet `constraints`, each of which starts with
 * "and". False if there are too many questions. */
bool add_fault(struct pair *pair, const char *constraints);
/* Adds to the spread's guard. False if no launch of ordinary size would pass it. */
bool problem_solve(struct problem *p);

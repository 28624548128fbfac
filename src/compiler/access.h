/* A kernel as a nest of loops and the shared bytes that they touch, in polynomials. */
#pragma once
#include "compiler/poly.h"
#include "runtime/abi.h"

struct loop {
    struct stmt *stmt;   /* NULL for the worksharing loop */
    struct loop *parent; /* NULL for the worksharing loop */
    int depth;
    bool in_callee;
    bool conditional; /* some iterations of the loops around it may skip it */

    /* Of one iteration, without inner loops. */
    double operations, features[HM_RT_FEATURES];
    bool calls_library;

    /* Set if it counts from one known bound to another. It may still end early. */
    const struct symbol *counter;
    const struct poly *low, *high; /* inclusive */
    const struct poly *stride;     /* positive */
    bool downward;
    struct var *var;
    struct expr *bound; /* if the test is just `var test bound` */
    enum op test;
};

/* The polynomials match C's arithmetic only while `value` stays within these limits. */
struct assumption {
    const struct poly *value;
    long low, high;
};

typedef VEC(struct loop *) loops;
typedef VEC(const struct assumption *) assumptions;

/* What a test has shown: `margin` is not negative. It tells nothing unless `assumed` holds. */
struct condition {
    const struct poly *margin;
    assumptions assumed;
    const struct loop *loop; /* around the test */
    const struct condition *earlier;
    int depth;
};

/* The iterations of a loop, and of those around it, that pass a chain of conditions. */
struct scope {
    const struct loop *loop;
    const struct condition *condition; /* the latest, or NULL */
    assumptions assumptions;           /* that its subscripts and inner loops rely on */
};

struct access {
    struct var *root;          /* or a private object */
    const struct poly *offset; /* in bytes */
    long bytes;
    bool writes, atomic;
    bool conditional; /* some iterations of its loops may skip it */
    double frequency; /* in an iteration of its loop */
    struct loop *loop;
    const struct scope *scope;
    struct place place;
};

typedef VEC(struct access) accesses;

struct dormant {
    const struct scope *scope;
    const struct refusal *refusal;
};

struct nest {
    struct arena *arena;
    VEC(struct symbol *) symbols; /* each after those that it is made of */
    const struct symbol *first, *last;
    loops loops; /* parents first */
    accesses accesses;
    accesses private_accesses; /* in the program's order, and without scopes */
    VEC(struct scope *) scopes;
    /* Unless these are all as they say, the launch stays on the host. */
    VEC(const struct poly *) must_vanish;
    loops must_run;
    VEC(struct dormant) must_miss;
};

/* Needs pointers_analyse. Marks the roots with unknown subscripts as HM_RT_ANYWHERE. */
struct nest *nest_build(struct kernel *kernel, struct refusal *refusal);
/* Refuses a loop whose iterations plainly depend on each other. */
bool nest_check_races(const struct nest *nest, struct refusal *refusal);

/* Whether all accesses to each written root move by one step with each iteration. If iterations at
 * both ends of a launch then keep clear of their neighbours, all do. */
bool nest_moves_evenly(const struct nest *nest);

/* Whether all that an iteration writes of each root lies within one step, of constant length. */
bool nest_writes_apart(const struct nest *nest);

/* Whether they are the same but for the conditions around them. */
bool accesses_alike(struct arena *arena, const struct access *a, const struct access *b);
/* Accesses to the same bytes as `fine`, which are all to one object. Those that adjoin become one,
 * and so do those of a loop with constant bounds, unless it is among `kept`. */
accesses accesses_coarsen(struct arena *arena, accesses fine, loops kept);
/* The bytes by which it moves in each trip of a counted loop. False unless that is a constant. */
bool access_step(struct arena *arena, const struct access *access, const struct loop *loop,
                 long *bytes);
bool loop_within(const struct loop *inner, const struct loop *outer);
/* Whether it has just the trips that its bounds give. Not for the worksharing loop. */
bool loop_runs_to_its_end(const struct loop *loop);
/* One less than the trip count, times the stride. */
const struct poly *loop_length(struct arena *arena, const struct loop *loop);

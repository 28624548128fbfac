/* What the access*.c files share: the state of running a kernel's tree on polynomials. */
#pragma once
#include "compiler/access.h"

/* An integer, or a byte offset from a root or a private object. */
struct value {
    const struct poly *poly;
    struct var *root;
    assumptions assumed;
};

/* Of a variable that must be filled. */
struct filling {
    bool begun;
    const struct loop *loop; /* that overwrites all of it, or NULL */
};

struct walk {
    struct arena *arena;
    struct kernel *kernel;
    struct nest *nest;
    struct value *vars; /* by id */
    struct loop *loop;
    const struct condition *condition; /* known to hold in the current code */
    double likelihood;                 /* that the current code runs, in an iteration of its loop */
    bool jumped, in_callee;
    bool switched;            /* a test around the current code can be false for a whole launch */
    struct filling *fillings; /* by id */
    struct refusal *refusal;
    bool atomic; /* the access at hand */
    bool quiet;  /* evaluating an expression a second time */
    struct value returned;
    long steps;
};

static const struct value unknown = { 0 };

static inline struct value known(const struct poly *poly)
{
    return (struct value){ .poly = poly };
}

/* Values. */
struct symbol *new_symbol(struct walk *w, struct symbol symbol);
struct value assuming(struct walk *w, struct value value, long low, long high);
/* To be compared or divided, an unsigned value must not have wrapped. */
struct value ordered(struct walk *w, struct value value, const struct type *type);
struct value converted(struct walk *w, struct value value, const struct type *from,
                       const struct type *to);
struct value arithmetic(struct walk *w, enum op op, const struct type *type, struct value a,
                        struct value b);
struct value advanced(struct walk *w, struct value pointer, long bytes, struct value index);
/* What is read at `at`, if it is an integer that the launch can look up beforehand. */
struct value loaded(struct walk *w, struct value at, const struct type *type);
/* Has the launch check the value's assumptions, for the iterations that reach the current code. */
void rely_on(struct walk *w, struct value value);
/* Records nothing. Unknown unless the expression is pure. */
struct value evaluate_quietly(struct walk *w, struct expr *expr);

/* Add to the current loop's operations and features. `value` is the expression's. */
void count_operation(struct walk *w, const struct expr *expr, struct value value);
void count_branch(struct walk *w);
/* That a test holds. */
double chance_of(struct expr *test);

/* Sets the loop's counter and bounds, if its test gives them. `entry` holds the variables' values
 * before the loop. */
bool read_test(struct walk *w, struct loop *loop, struct expr *test, const struct value *entry);

/* The current conditions, and what follows from `test` having just had this outcome. */
const struct condition *condition_given(struct walk *w, struct expr *test, bool outcome);
struct scope *current_scope(struct walk *w);
/* Whether the launch's values alone may falsify one of the conditions that follow `earlier`. */
bool condition_has_switch(const struct condition *chain, const struct condition *earlier);

/* Refuses a read of a variable that must be filled, unless the iteration has done so by now. */
void check_filling(struct walk *w, const struct expr *lvalue, struct value at, bool writes);
void check_filling_at_dormant(struct walk *w, struct place place);

/* What the print_*.c files for device code share. */
#pragma once
#include "compiler/print.h"

struct dialect {
    const char *function;    /* before a callee */
    const char *entry;       /* before the entry point */
    const char *shared;      /* address space of the host's data */
    const char *group_local; /* ... of a group's scratch */
    const char *restricted;
    const char *keep_rolled; /* a line before a loop, or NULL */
    const char *barrier;
    const char *double_from_bits;
    const char *swap[2]; /* compare and swap, of 4 and of 8 bytes */
    /* By place; each is a `long`. */
    const char *thread[HM_RT_AXES], *threads[HM_RT_AXES];
    const char *member, *members, *group; /* all places flattened */
};

struct printer {
    struct arena *arena;
    const struct kernel *kernel;
    const struct spread *spread;
    const struct gang *gang;   /* NULL if there is none, or the dialect has no shuffles */
    const struct sweep *sweep; /* whose elements are in registers, or NULL */
    bool in_tile;
    const struct dialect *dialect;
    int dialect_index;
    struct text types, code;
    VEC(const struct type *) declared;
    strings helpers;                 /* that `types` has so far, without their names */
    const struct function *function; /* at hand; NULL for the entry point */
    bool hides_negation;             /* from the device's compiler */
    int indent;
    struct place place; /* that the device's compiler gives the next line */
    int last_line;      /* of the source */
};

void print_line(struct printer *p, const char *format, ...) PRINTF_LIKE(2);
/* Prints "HEADING {" and indents; print_close undoes both. */
void print_open(struct printer *p, const char *format, ...) PRINTF_LIKE(2);
void print_close(struct printer *p);

/* Declares the type first if need be. A pointer's address space follows from its `targets`. */
const char *print_type(struct printer *p, const struct type *type, const struct objects *targets);
const char *print_name(struct printer *p, const struct var *var);
const char *print_field_name(struct printer *p, const struct field *field);
/* "TYPE NAME" */
const char *print_declarator(struct printer *p, const struct var *var);
/* The same with its semicolon, and with what a variable in scratch memory or a cleared
 * one needs. */
void print_declaration(struct printer *p, const struct var *var, bool zeroed);
/* Declares an iteration's pooled arrays, which print_declaration leaves out. */
void print_pool(struct printer *p);
const char *print_real(struct printer *p, const struct type *type, double value);
const char *print_expr(struct printer *p, const struct expr *expr);
/* For CUDA, before any expression. */
void print_negation_helpers(struct printer *p);
const char *print_callee_name(struct printer *p, const struct function *function);
/* Adds what a callee takes beside its own parameters, as `declarations` or as arguments. */
void print_context(struct printer *p, const struct function *function, bool declarations,
                   struct text *list);
/* The name of a function, which is defined first if it is new. `rest` follows the name. */
const char *print_helper(struct printer *p, const char *returns, const char *stem,
                         const char *rest);
/* The function that does an atomic assignment, given the target's address and the operand. */
const char *print_atomic_helper(struct printer *p, const struct expr *assignment);

/* Of the entry point: the variables that collect results, and handing those back. */
void print_accumulators(struct printer *p);
void print_last_values(struct printer *p, const struct results *results, int place);
void print_reductions(struct printer *p, const struct results *results);

/* Declares what is private to an iteration, and runs the prologue. */
void print_iteration_start(struct printer *p);

/* Of an entry point with a gang: all its iterations. */
void print_gangs(struct printer *p);
/* If a statement is one of the gang's relays, prints its first part and returns true. */
bool print_relayed(struct printer *p, const struct stmt *stmt);

/* Of an entry point with a tile: all its tiles, and the test that keeps other threads out
 * of them. */
void print_tiles(struct printer *p);
void print_tile_skip(struct printer *p);
/* The register that stands for an element in a sweep, or NULL. */
const char *print_kept(struct printer *p, const struct expr *expr);

/* If a loop searches for the index of an extreme, prints it and returns true. */
bool print_search(struct printer *p, struct stmt *loop);

/* Opens a loop in which the threads along `place` take the numbers up to `end` in turn. */
void print_stride(struct printer *p, const char *name, const char *start, const char *end,
                  int place);
/* Gives a lane's counter this thread's value. */
void print_lane_counter(struct printer *p, const struct loop *lane, int axis);
/* A statement, without the braces if it is a block. */
void print_body(struct printer *p, struct stmt *stmt);
/* The same, such that `continue` ends it. */
void print_iteration(struct printer *p, struct stmt *stmt);
void print_function(struct printer *p, const struct function *function);

/* What the lower_*.c files share. A construct that devices lack ends the work through refuse(). */
#pragma once
#include "compiler/lower.h"
#include "runtime/abi.h"

#include <setjmp.h>

struct binding {
    CXCursor declaration;
    struct var *var;
    const char *text; /* instead, for a parameter that is given a string for an error message */
};
typedef VEC(struct binding) bindings;

/* The loop's body, or a callee. */
struct frame {
    struct frame *caller;
    CXCursor definition;
    struct function *function; /* NULL for the loop's body */
    bindings bindings;
    struct stmt *temporaries; /* a block that declares them */
};

struct known_record {
    CXCursor declaration;
    struct type *type;
    const char *signature; /* by which another file's declaration is known for the same */
};

struct known_function {
    CXCursor definition;
    struct function *function;
};

/* An arm of an `if`. */
struct branch {
    const struct unit *unit; /* NULL for none */
    size_t offset;
    struct refusal refusal;
};
typedef VEC(struct branch) branches;

struct lowering {
    struct arena *arena;
    struct program *program;
    struct unit *home, *unit;  /* the loop's file, and that of the code at hand */
    const struct parse *parse; /* of `unit` */
    struct worksharing *loop;
    const struct directive *directive;
    struct kernel *kernel;
    struct frame *frame;
    bindings captures;
    cursors collapsed_loops;
    VEC(struct known_record) records;
    VEC(struct known_function) functions;
    struct branch branch; /* the innermost around the code at hand */
    branches dormant;     /* those that earlier attempts have failed in */
    int depth, node_count;
    int open_loops;   /* around the code at hand, of those that count nothing */
    long simd_levels; /* of loops still to come, that `simd` applies to through `collapse` */
    struct refusal *refusal;
    jmp_buf escape;
};

struct place place_of(const struct lowering *l, CXCursor cursor);
_Noreturn void refuse(struct lowering *l, CXCursor where, const char *format, ...) PRINTF_LIKE(3);
/* The loop needs more of the program. Refuses if there is no more to come; else the rest of the
 * lowering only finds the loop's own captures. */
void wait_for_link(struct lowering *l, CXCursor where, const char *reason);
/* The first directive called `name` that applies to a statement of the file at hand, or NULL. */
const struct directive *directive_over(const struct lowering *l, CXCursor statement,
                                       const char *name);
/* Refuses if `code` holds a parse error or an OpenMP directive that devices cannot follow. */
void require_plain_code(struct lowering *l, CXCursor function, CXCursor code);

/* Bounds. The stub evaluates the loop's own before the directive, and gcc after it: in each thread
 * of the team, and on private copies. This refuses any for which that may matter. */
void require_hoistable_bounds(struct lowering *l);
/* Has the stub keep a launch on the host if an unsigned counter may stride past an end of its type.
 * `outer` names the counters of the loops that this one is collapsed into. */
void guard_against_wrapping(struct lowering *l, const struct header *header, strings outer);
/* The test of an inner loop that `collapse` or `simd` applies to. */
struct expr *lower_counted_test(struct lowering *l, CXCursor loop, CXCursor test);

/* Types. Those that devices lack are opaque. A pointer to variable-length arrays comes back flat,
 * with rows of unknown length. */
struct type *lower_type(struct lowering *l, CXType type);
/* The same, but refuses an opaque type. */
struct type *lower_usable_type(struct lowering *l, CXCursor where, CXType type);
/* The type of a variable, with arrays decayed if it is a parameter or `decay` is set. */
struct type *lower_var_type(struct lowering *l, CXCursor declaration, bool decay);
struct field *record_field(struct lowering *l, CXCursor where, struct type *record, CXCursor field);
/* Has gcc confirm the layout of `type`, which the host expression `lvalue` has. */
void check_layout(struct lowering *l, const char *lvalue, const struct type *type);

/* Variables. */
struct expr *lower_reference(struct lowering *l, CXCursor reference);
/* Declares a variable or parameter, appending to `block` whatever computes its row lengths. */
struct var *declare_var(struct lowering *l, CXCursor declaration, struct stmt *block);
/* The private copy of a variable declared outside the loop. */
struct private_var *privatise(struct lowering *l, CXCursor declaration);
/* The host's variable, as a value or a root that nothing else in the kernel names. */
struct var *capture(struct lowering *l, CXCursor declaration);
struct var *remember(struct lowering *l, bindings *list, CXCursor declaration, struct var *var);
/* The type of a variable that a device thread has to itself. */
struct type *own_type(struct lowering *l, CXCursor declaration);
struct var *capture_value(struct lowering *l, const char *name, struct type *type,
                          const char *host);
struct var *capture_root(struct lowering *l, const char *name, struct type *type, const char *host);
struct var *new_temporary(struct lowering *l, struct type *type, struct place place);

/* Variables of which each host thread has its own. These give NULL for any other. */
struct var *lower_threadprivate(struct lowering *l, CXCursor where, CXCursor declaration);
struct var *lower_region_private(struct lowering *l, CXCursor where, CXCursor declaration);
bool is_threadprivate(const struct lowering *l, CXCursor declaration);
/* Whether the value that `simd` leaves in a counter is for the whole team. */
bool counter_is_shared(struct lowering *l, CXCursor counter);

/* Expressions. */
struct expr *lower_expr(struct lowering *l, CXCursor cursor);
/* The same, with an array decayed. */
struct expr *lower_value(struct lowering *l, CXCursor cursor);
/* An integer that is zero or not. */
struct expr *lower_condition(struct lowering *l, CXCursor cursor);
struct expr *lower_call(struct lowering *l, CXCursor call);
/* Whether `declare variant` may have gcc call another function in its place. */
bool has_variant(const struct lowering *l, CXCursor function);
/* A call of hm_rt_NAME, one of the helpers of builtin.h. `b` may be NULL. */
struct expr *call_helper(struct lowering *l, const char *name, struct expr *a, struct expr *b);
enum op operator_of(CXCursor binary);
struct type *promoted(struct type *type);
struct expr *convert(struct lowering *l, struct expr *expr, struct type *type);
struct expr *make_int(struct lowering *l, struct type *type, long value, struct place place);
struct expr *make_var(struct lowering *l, struct var *var, struct place place);
struct expr *make_binary(struct lowering *l, enum op op, struct expr *a, struct expr *b);
struct expr *make_assign(struct lowering *l, struct expr *target, struct expr *value);
struct expr *make_address(struct lowering *l, struct expr *lvalue);
struct expr *make_offset(struct lowering *l, struct expr *pointer, struct expr *index);
struct expr *make_deref(struct lowering *l, struct expr *pointer);
struct expr *make_member(struct lowering *l, struct expr *record, struct field *field);
/* An array's first element; anything else unchanged. */
struct expr *decayed(struct lowering *l, struct expr *expr);

/* Complex numbers, which are records. The first gives NULL for an expression without any. */
struct expr *lower_complex(struct lowering *l, CXCursor cursor, cursors operands);
struct expr *convert_complex(struct lowering *l, struct expr *expr, struct type *type);

/* Initialisers: the assignments that give `target` the parts that `initialiser` names. */
exprs lower_initialiser(struct lowering *l, struct expr *target, CXCursor initialiser);
/* The pointer by which every function reaches a device thread's copy of a static variable. Unless
 * each iteration must fill it, the copy starts as zeroes, as one more host thread's would. */
struct var *lend_scratch(struct lowering *l, CXCursor declaration, bool must_fill);
/* The same for a static variable that gcc has found never to change, and has left out. */
struct var *lend_constant(struct lowering *l, CXCursor where, CXCursor declaration);
struct expr *lower_compound_literal(struct lowering *l, CXCursor literal);

/* Statements. */
struct stmt *lower_stmt(struct lowering *l, CXCursor cursor);
/* `({ ... })`, as a chain of commas. */
struct expr *lower_statement_expr(struct lowering *l, CXCursor cursor);
/* A statement under `omp atomic` or `omp critical`; NULL for any other. */
struct stmt *lower_exclusive(struct lowering *l, CXCursor cursor);
/* If the statements from `*next` on only print and then end the program: a stop, with `*next` moved
 * past them. Else NULL. */
struct stmt *lower_stop(struct lowering *l, cursors statements, int *next);
/* The C for a string or a standard stream, which only the host can use; NULL for anything else. */
const char *host_text(struct lowering *l, CXCursor expression);
bool is_from_library(const struct lowering *l, CXCursor declaration);
struct stmt *make_block(struct lowering *l, struct place place);
void append_stmt(struct lowering *l, struct stmt *block, struct stmt *stmt);
void append_expr(struct lowering *l, struct stmt *block, struct expr *expr);
void append_declaration(struct lowering *l, struct stmt *block, struct var *var, bool zeroed);

/* What the lower_*.c files share. A construct that devices lack ends the work through refuse(). */
#pragma once
#include "compiler/lower.h"
#include "runtime/abi.h"

#include <setjmp.h>

struct binding {
    CXCursor declaration;
    struct var *var;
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
};

struct known_function {
    CXCursor definition;
    struct function *function;
};

struct lowering {
    struct arena *arena;
    const struct parse *parse;
    directives directives;
    struct site *site;
    struct kernel *kernel;
    struct frame *frame;
    bindings captures;
    cursors collapsed_loops;
    VEC(struct known_record) records;
    VEC(struct known_function) functions;
    int depth, node_count;
    struct refusal *refusal;
    jmp_buf escape;
};

struct place place_of(const struct lowering *l, CXCursor cursor);
_Noreturn void refuse(struct lowering *l, CXCursor where, const char *format, ...) PRINTF_LIKE(3);
/* Refuses if `code` holds a parse error or an OpenMP directive that devices cannot follow. */
void require_plain_code(struct lowering *l, CXCursor function, CXCursor code);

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
struct var *capture_value(struct lowering *l, const char *name, struct type *type,
                          const char *host);
struct var *capture_root(struct lowering *l, const char *name, struct type *type, const char *host);
struct var *new_temporary(struct lowering *l, struct type *type, struct place place);

/* Expressions. */
struct expr *lower_expr(struct lowering *l, CXCursor cursor);
/* An integer that is zero or not. */
struct expr *lower_condition(struct lowering *l, CXCursor cursor);
struct expr *lower_call(struct lowering *l, CXCursor call);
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

/* Initialisers: the assignments that give `target` the parts that `initialiser` names. */
exprs lower_initialiser(struct lowering *l, struct expr *target, CXCursor initialiser);
struct expr *lower_compound_literal(struct lowering *l, CXCursor literal);

/* Statements. */
struct stmt *lower_stmt(struct lowering *l, CXCursor cursor);
/* `({ ... })`, as a chain of commas. */
struct expr *lower_statement_expr(struct lowering *l, CXCursor cursor);
struct stmt *make_block(struct lowering *l, struct place place);
void append_stmt(struct lowering *l, struct stmt *block, struct stmt *stmt);
void append_expr(struct lowering *l, struct stmt *block, struct expr *expr);
void append_declaration(struct lowering *l, struct stmt *block, struct var *var, bool zeroed);

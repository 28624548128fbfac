/* The typed tree of a loop and its callees: all that analyses and printers see of the source.
 *
 * Every conversion is explicit, `sizeof` and enumerators are folded, initialisers have become
 * assignments, and variable-length arrays are flat. `a[i]` is DEREF(OFFSET(a, i)). */
#pragma once
#include "base/text.h"
#include "runtime/abi.h"

struct place {
    const char *file;
    int line;
};

/* Why a loop stays on the host. */
struct refusal {
    const char *reason;
    struct place place;
    bool for_want_of_a_file;
};

/* Records a reason unless there is one already, and returns false. */
bool deny(struct arena *arena, struct refusal *refusal, struct place place, const char *format, ...)
    PRINTF_LIKE(4);
/* FILE:LINE: REASON */
const char *refusal_text(struct arena *arena, const struct refusal *refusal);

enum type_kind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_RECORD,
    TYPE_OPAQUE, /* may be pointed at or sit in a record, but not be used */
};

struct field {
    const char *name; /* empty for an anonymous member */
    struct type *type;
    long offset;
    int index;
};

/* For a pointer to a variable-length array: how many targets one step passes, level by level. */
struct row {
    struct var *length;
    struct row *next;
};

struct type {
    enum type_kind kind;
    long size, align;
    bool is_signed, is_union;
    bool open_ended;     /* a record with a flexible array member */
    bool is_complex;     /* a record of the real and the imaginary part */
    struct type *target; /* of a pointer or array; a complex number's part */
    long count;          /* of an array */
    struct row *rows;
    VEC(struct field *) fields;
    const char *name; /* as the source spells it; for records and opaque types */
};

/* The objects that a pointer may point into: roots, then private variables. */
enum { MAX_OBJECTS = 512 };
struct objects {
    uint64_t bits[MAX_OBJECTS / 64];
};

enum var_kind {
    VAR_LOCAL, /* each thread has its own */
    VAR_VALUE, /* a number from the host, the same for the whole launch */
    VAR_ROOT,  /* a pointer from the host */
};

struct var {
    enum var_kind kind;
    const char *name;
    struct type *type;
    struct place place;
    int id;     /* unique in its kernel */
    int slot;   /* among the kernel's values or roots */
    int object; /* among the kernel's objects, or -1 */
    /* Of a pointer. Of an aggregate: the roots that its stored pointers may be copies from. */
    struct objects points_to;

    /* Of locals. */
    bool lent;       /* the entry point declares it, and callees take it as a parameter */
    bool lasting;    /* it is cleared once for each thread, rather than where it is declared */
    bool must_fill;  /* each iteration must overwrite all of it before reading any */
    bool in_scratch; /* too large for a thread's own memory, so it lies in a buffer */

    /* Of values and roots. */
    const char *host; /* the expression that the stub evaluates */
    bool by_address;  /* `host` names the object that the root points at */
    bool sized;       /* ... and its size is known */
    bool was_value;   /* ... and it is a single number */
    bool distant;     /* `host` has this meaning only at file scope */
    bool in_register; /* `host` has no address */
    int flags;        /* HM_RT_READS and so on */
    int reduction;    /* of an array: HM_RT_SUM and so on, or 0 */
    long alignment;
    long bytes;         /* of the object, if that is a constant */
    size_t declared_at; /* in the loop's own file, or 0 */
    const char *symbol; /* by which the link can find it, or NULL */
    bool per_thread;    /* ... in thread-local storage */
};

enum op {
    OP_NONE,
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV,
    OP_REM,
    OP_SHL,
    OP_SHR,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_LT,
    OP_LE,
    OP_GT,
    OP_GE,
    OP_EQ,
    OP_NE,
    OP_AND,
    OP_OR,
    OP_COMMA,
    OP_NEGATE,
    OP_NOT,
    OP_COMPLEMENT,
    OP_MIN, /* these two only in atomics */
    OP_MAX,
};

enum expr_kind {
    EXPR_INT, /* also the null pointer */
    EXPR_FLOAT,
    EXPR_VAR,
    EXPR_DEREF,   /* *a */
    EXPR_MEMBER,  /* a.field */
    EXPR_ADDRESS, /* &a, or an array's first element when the types say so */
    EXPR_OFFSET,  /* a + b, a pointer and a count of elements */
    EXPR_UNARY,   /* op a */
    EXPR_BINARY,  /* a op b */
    EXPR_ASSIGN,  /* a = b, or a op= b; `postfix` yields the old value, with b = 1 */
    EXPR_CHOICE,  /* a ? b : c */
    EXPR_CAST,
    EXPR_CALL,
    EXPR_BUILTIN,
    EXPR_LIST, /* only evaluates its arguments */
};

typedef VEC(struct expr *) exprs;
typedef VEC(struct var *) vars;

struct expr {
    enum expr_kind kind;
    enum op op;
    struct type *type;
    struct place place;
    struct expr *a, *b, *c;
    bool postfix;
    bool atomic, reversed; /* an assignment that cannot be divided; ... of the form a = b op a */
    bool was_critical;     /* ... and that the source has under a lock */
    long integer;
    double real;
    /* Also the root that a pointer belongs to, where it is read from memory or assigned there. */
    struct var *var;
    struct field *field;
    struct function *callee;
    const struct builtin *builtin;
    exprs arguments;
};

enum stmt_kind {
    STMT_BLOCK,
    STMT_DECLARE, /* var, cleared if `zeroed` */
    STMT_EXPR,
    STMT_IF,   /* if (expr) body else other */
    STMT_LOOP, /* for (start; expr; step) body; any part may be missing */
    STMT_DO,
    STMT_SWITCH, /* body is a block, and the only place for its cases */
    STMT_CASE,   /* without expr: default */
    STMT_BREAK,
    STMT_CONTINUE,
    STMT_RETURN,
    STMT_STOP,    /* the program prints expr, a list, and exits */
    STMT_DORMANT, /* a branch that devices cannot run, and that a launch must be shown not to take
                   */
};

typedef VEC(struct stmt *) stmts;

struct stmt {
    enum stmt_kind kind;
    struct place place;
    struct expr *expr, *start, *step;
    struct stmt *body, *other;
    stmts children;
    struct var *var;
    int site;                      /* of a stop, from 1 */
    const struct refusal *refusal; /* of a dormant branch */
    bool zeroed;
    bool collapsed; /* a loop that the directive declares parallel */
};

/* A callee. One that takes or returns pointers has a copy for each call, so that what a pointer
 * points to is a property of its variable. */
struct function {
    const char *name;
    int id;
    struct type *returns;
    vars parameters;
    struct stmt *body;
    struct objects returned, reads, writes;
    bool stops;
};

/* A variable named by a data clause, or private by OpenMP's rules. */
struct private_var {
    struct var *var;
    const char *host;
    bool first, last;
    bool preset;    /* the prologue gives it this iteration's value */
    bool carried;   /* a team's thread has it before and after the loop */
    bool by_region; /* the loop's directive does not name it */
    int reduction;  /* HM_RT_SUM and so on, or 0 */
    bool linear;
    long step; /* of a linear one */
    /* If that picks one iteration's values: the entry that decides, and the iteration so far. */
    struct private_var *key;
    struct var *picked;
};

/* What the host does for an iteration that has come to an error exit. */
struct host_call {
    const char *function;
    const char *first_type; /* of its first argument, or NULL */
    const char *arguments;  /* in C, with the numbers from `stop->values` */
};
typedef VEC(struct host_call) host_calls;

/* A function from another file, and the alias that its definition there has. */
struct import {
    const char *symbol, *alias;
};

struct kernel {
    struct arena *arena;
    struct place place;
    struct var *index;     /* counts the iterations from 0 */
    struct var *counter;   /* the source's loop variable */
    struct stmt *prologue; /* starts each iteration */
    struct stmt *body;
    VEC(struct function *) functions; /* callees before callers */
    VEC(struct private_var *) privates;
    vars values, roots, objects;
    vars all; /* by id */
    VEC(struct hm_rt_lead) leads;
    VEC(host_calls) stops;
    VEC(struct import) imports;
    bool has_scratch;
    bool fuses;         /* all the files that it comes from fuse multiply and add */
    bool has_chunks;    /* its schedule says where a thread's runs of iterations start */
    bool by_thread;     /* a thread of the team gets results from its own iterations */
    bool divisible;     /* running it as several ranges changes nothing */
    exprs only_if_last; /* values that the counter must have in the last iteration */
};

extern struct type type_void, type_bool, type_float, type_double;
struct type *type_integer(long size, bool is_signed);
#define TYPE_OF_INT type_integer(4, true)
#define TYPE_OF_LONG type_integer(8, true)
struct type *type_complex(struct type *part);
struct type *type_pointer(struct arena *arena, struct type *target);
struct type *type_array(struct arena *arena, struct type *element, long count);
bool type_equal(const struct type *a, const struct type *b);
bool type_is_integer(const struct type *type);
bool type_is_number(const struct type *type);
bool type_is_aggregate(const struct type *type);
bool type_holds_pointers(const struct type *type);
/* The element type under all levels of array. */
struct type *type_innermost(struct type *type);
/* In the notation of the runtime's ABI. */
const char *type_layout(struct arena *arena, const struct type *type);
/* In the host's C. */
const char *host_type(struct arena *arena, const struct type *number);

const char *operator_text(enum op op);
bool operator_compares(enum op op);

struct var *var_new(struct kernel *kernel, enum var_kind kind, const char *name, struct type *type,
                    struct place place);
/* The entry of a private variable, or NULL. */
struct private_var *private_find(const struct kernel *kernel, const struct var *var);
bool vars_contain(const vars *list, const struct var *var);
void vars_add(struct arena *arena, vars *list, struct var *var);

/* Calls `visit` on a node and then, if it returns true, on the node's parts. Neither enters
 * callees. */
typedef bool expr_visitor(struct expr *expr, void *context);
typedef bool stmt_visitor(struct stmt *stmt, void *context);
void walk_expr(struct expr *expr, expr_visitor *visit, void *context);
void walk_stmts(struct stmt *stmt, stmt_visitor *visit, void *context);
void walk_exprs(struct stmt *stmt, expr_visitor *visit, void *context);
/* Every expression of the prologue, the body and all callees. */
void walk_kernel(struct kernel *kernel, expr_visitor *visit, void *context);

/* A pointer that lies in memory rather than in a variable. */
bool expr_is_stored_pointer(const struct expr *expr);
struct expr *without_casts(struct expr *expr);
bool expr_is_var(const struct expr *expr, const struct var *var);
bool expr_equal(const struct expr *a, const struct expr *b);
bool expr_mentions(struct expr *expr, const struct var *var);
/* Without assignments or calls of the program's functions. */
bool expr_is_pure(struct expr *expr);
/* Pure, and made only of constants and values. */
bool expr_is_invariant(struct expr *expr);
/* The variable that holds an lvalue, looking through members and subscripts; NULL for others. */
struct var *lvalue_var(struct expr *lvalue);
/* Whether `body` has a `break`, `continue` or `return`, as `kind` says, that leaves it. */
bool stmt_leaves_by(struct stmt *body, enum stmt_kind kind);
/* Without the blocks around it that hold nothing else. It may be NULL. */
struct stmt *stmt_unwrapped(struct stmt *stmt);
/* Whether `part` is `whole` or lies within it. */
bool stmt_contains(struct stmt *whole, const struct stmt *part);
/* Adds the variables that are assigned by name. */
void expr_assigned(struct arena *arena, struct expr *expr, vars *assigned);
void stmt_assigned(struct arena *arena, struct stmt *stmt, vars *assigned);

static inline bool objects_has(const struct objects *set, int object)
{
    return object >= 0 && (set->bits[object / 64] >> (object % 64) & 1);
}

static inline void objects_add(struct objects *set, int object)
{
    set->bits[object / 64] |= (uint64_t)1 << (object % 64);
}

static inline void objects_remove(struct objects *set, int object)
{
    set->bits[object / 64] &= ~((uint64_t)1 << (object % 64));
}

/* Returns whether `into` grew. */
bool objects_merge(struct objects *into, const struct objects *from);
/* The first object in both sets, or -1. */
int objects_common(const struct objects *a, const struct objects *b);

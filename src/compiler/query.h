/* Recognising one variable, and pointers into it, in any C. This works on libclang's cursors, since
 * the code around a loop is never lowered. */
#pragma once
#include "compiler/unit.h"

enum use {
    USE_NONE, /* neither a read, nor surely a write */
    USE_READ,
    USE_SET,
};

struct known_use {
    CXCursor function;
    enum use use;
};

struct query {
    struct program *program;
    struct unit *unit; /* that the code at hand is in */
    CXCursor variable;
    const char *name;
    bool global;               /* callees can name it */
    const struct site *around; /* the region whose copy is meant, or NULL */
    bool hopeful;              /* writing a part of it sets it, and pointers to it are followed */
    bool every_read;           /* counts, even after a write */
    bool doubts_arms;          /* ... but only in code under a test */
    const struct site *apart;  /* a loop to pass over, or NULL */

    cursors aliases; /* pointer variables that may point into it */
    int depth;       /* of the calls that pointers have been followed into */
    bool jumped;     /* something that has been passed may skip what follows */
    bool unsure;     /* a pointer has gone to a function that only the link will see */
    VEC(struct known_use) callees;
};

struct query query_begin(struct program *program, struct unit *unit, CXCursor variable);
/* False only if the code cannot reach the variable. */
bool query_may_concern(const struct query *q, CXCursor code);
bool query_is_variable(const struct query *q, CXCursor declaration);
/* Whether an expression is the variable, or a member or element of it. */
bool query_names_part(const struct query *q, CXCursor expression);
/* Whether an expression is a pointer into it, or an array that decays to one. */
bool query_points_into(const struct query *q, CXCursor expression);

bool text_has_word(const char *start, const char *end, const char *word);
bool code_has_word(const struct unit *unit, CXCursor code, const char *word);
bool is_array_value(CXCursor expression);
/* The function that a call names, or a null cursor. */
CXCursor call_target(struct arena *arena, CXCursor call);

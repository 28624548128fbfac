/* Whether code may read a variable before it sets it. This works on libclang's cursors, since the
 * code around a loop is never lowered. */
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
    struct program *program; /* NULL unless callees can see the variable */
    struct unit *unit;       /* that the code at hand is in */
    CXCursor variable;
    const char *name;
    const struct site *around; /* the region whose copy is meant, or NULL */
    bool hopeful;              /* writing a part of it, or handing out its address, sets it */
    bool jumped;               /* something that has been passed may skip what follows */
    VEC(struct known_use) callees;
};

struct query query_begin(struct program *program, struct unit *unit, CXCursor variable,
                         bool hopeful);
enum use first_use(struct query *q, CXCursor code);
/* Of statements that follow each other, from the one at `first`. */
enum use first_use_in(struct query *q, cursors statements, int first);

/* False only if the code cannot reach the variable. */
bool query_may_concern(const struct query *q, CXCursor code);
/* Whether an expression is the variable, or a member or element of it. */
bool query_names_part(const struct query *q, CXCursor expression);
/* The function that a call names, or a null cursor. */
CXCursor call_target(struct arena *arena, CXCursor call);

/* The header of a loop in OpenMP's canonical form. */
#pragma once
#include "compiler/parse.h"

struct header {
    CXCursor counter; /* its declaration */
    const char *name;
    bool declared; /* by the header itself */
    struct for_parts parts;
    CXCursor first, bound;
    bool bound_on_left;
    enum op test;    /* with the counter on the left; never OP_NE */
    CXCursor stride; /* null for ++ and -- */
    bool subtracts;
};

/* False if the loop has another form. */
bool header_read(const struct parse *parse, CXCursor loop, struct header *header);
/* The one loop that is the whole of `body`, or a null cursor. */
CXCursor header_nested_loop(const struct parse *parse, CXCursor body);

static inline bool header_counts_up(const struct header *header)
{
    return header->test == OP_LT || header->test == OP_LE;
}

static inline bool header_is_inclusive(const struct header *header)
{
    return header->test == OP_LE || header->test == OP_GE;
}

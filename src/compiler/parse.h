/* A source file as libclang parses it, and conveniences for its cursors. */
#pragma once
#include "base/error.h"
#include "compiler/host.h"

#include <clang-c/Index.h>

typedef VEC(CXCursor) cursors;

struct parse_error {
    size_t offset;
    const char *message;
};

struct parse {
    struct arena *arena;
    struct source *source;
    struct source with_helpers; /* for scanning only: the plain text as libclang gets it */
    CXIndex index;
    CXTranslationUnit unit;
    cursors top_level;
    VEC(struct parse_error) errors;
};

/* OpenMP stays off, since libclang hides the bodies of its loops. */
struct parse *parse_open(struct source *source, const struct host *host, struct error *error);
void parse_close(struct parse *parse);
/* The first error within a cursor, or NULL. Recovery drops code silently, so trust none of it. */
const struct parse_error *parse_error_in(const struct parse *parse, CXCursor cursor);

bool cursors_have(cursors list, CXCursor cursor);
cursors cursor_children(struct arena *arena, CXCursor cursor);
/* The children that are expressions. */
cursors cursor_operands(struct arena *arena, CXCursor cursor);
const char *cursor_name(struct arena *arena, CXCursor cursor);
/* Of a function or variable, as the linker knows it. */
const char *cursor_symbol(struct arena *arena, CXCursor declaration);
/* Whether a variable is an array, which a parameter never is. */
bool cursor_is_array(CXCursor declaration);
bool cursor_is_loop(CXCursor statement);
size_t cursor_offset(CXCursor cursor);
struct extent cursor_extent(CXCursor cursor);
/* Canonical. */
CXType cursor_type(CXCursor cursor);
const char *type_spelling(struct arena *arena, CXType type);
/* The operand of brackets or of an implicit conversion; else a null cursor. */
CXCursor cursor_wrapped(struct arena *arena, CXCursor cursor);
CXCursor cursor_unwrapped(struct arena *arena, CXCursor cursor);
/* Whether two cursors are, or refer to, the same declaration. */
bool cursor_same_entity(CXCursor a, CXCursor b);
/* The value of a constant expression without side effects. */
bool cursor_integer(struct arena *arena, CXCursor cursor, long *value);
bool cursor_real(struct arena *arena, CXCursor cursor, double *value);
/* The offset just past a statement, with its semicolon. */
size_t statement_end(const struct parse *parse, CXCursor statement);

/* The parts of a `for` statement; those left out are null cursors. */
struct for_parts {
    CXCursor start, test, step, body;
};
struct for_parts for_parts_of(const struct parse *parse, CXCursor loop);

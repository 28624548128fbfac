/* Preprocessed source as text: where its lines came from, its OpenMP directives, and edits
 * to it. */
#pragma once
#include "compiler/tree.h"

/* Byte offsets into the source; `end` is exclusive. */
struct extent {
    size_t start, end;
};

struct marker {
    size_t offset; /* of the line after it */
    struct place place;
    bool system;
};

struct edit {
    struct extent extent;
    const char *text;
    int order;
};

struct source {
    struct arena *arena;
    char *text;  /* as gcc wrote it */
    char *plain; /* the same offsets, with pragmas and intrinsics' bodies blanked for libclang */
    size_t length;
    size_t first_code; /* the first line that is no line marker */
    VEC(struct marker) markers;
    VEC(size_t) line_starts;
    VEC(struct extent) directives; /* the `#pragma omp` lines */
    strings weak_names;            /* from `#pragma weak` */
    strings predefined;            /* gcc's own macros, each as "NAME VALUE" */
    bool retargets;                /* a pragma changes the compiler's options */
    VEC(struct edit) edits;
};

/* `text` comes from `gcc -E -dD`. Its macro definitions stay only for debuggers,
 * if `keep_macros`. */
struct source *source_scan(struct arena *arena, const char *path, const struct text *text,
                           bool keep_macros);
struct place source_place(const struct source *source, size_t offset);
bool source_in_system_header(const struct source *source, size_t offset);

/* The first offset from `offset` that is neither space nor part of a directive. */
size_t source_skip_space(const struct source *source, size_t offset);
/* The first of `stops` from `offset` that is outside brackets and literals, or the text's end. */
size_t source_find(const struct source *source, size_t offset, const char *stops);
/* The code in an extent, on one line. */
const char *source_code(const struct source *source, struct extent extent);
/* A line marker, on a line of its own, that says the next text is at `offset`. */
const char *source_marker(const struct source *source, size_t offset);

/* Edits must not overlap. Those at one offset apply in the order given. Lines keep
 * their numbers. */
void source_replace(struct source *source, struct extent extent, const char *text);
void source_insert(struct source *source, size_t offset, const char *text);
void source_write_edited(struct source *source, struct text *out);

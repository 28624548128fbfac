/* A source file with the verdict on each of its worksharing loops. */
#pragma once
#include "compiler/lower.h"
#include "compiler/spread.h"

struct verdict {
    struct site site;
    const char *name;     /* "file.c:28" */
    const char *function; /* around it, or NULL */

    /* Either these three are set, or the refusal is. */
    struct kernel *kernel;
    struct nest *nest;
    struct spread *spread;
    struct refusal refusal;
};

struct unit {
    struct arena *arena;
    struct source *source;
    struct host host;
    struct parse *parse; /* NULL if the host has an obstacle */
    directives directives;
    VEC(struct verdict *) loops;
    cursors statics; /* variables with static storage that the file defines */
};

/* `flags` are the host compiler's. */
struct unit *unit_analyse(struct source *source, strings flags);
void unit_close(struct unit *unit);

/* Records the edits that make the source use the runtime. False if none is needed. */
bool unit_rewrite(struct unit *unit);
/* These are parts of it. Each appends to the code for the start and the end of the file. */
void stub_splice(struct unit *unit, const struct verdict *loop, int number, struct text *head,
                 struct text *tail);
bool statics_align(struct unit *unit);

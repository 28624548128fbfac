/* The source files of a program, parsed on demand, and the statements under their directives. */
#pragma once
#include "compiler/directive.h"
#include "compiler/parse.h"

struct site {
    struct directive *directive;
    CXCursor function, statement; /* null if the parser lost them */
    const struct site *outer;     /* the innermost construct around it, or NULL */
};

struct unit {
    struct arena *arena;
    const char *name, *tag; /* a tag if it has a parcel */
    struct text text;
    strings flags;          /* the host compiler's */
    const strings *symbols; /* that have an alias; NULL stands for all */
    bool waits;             /* its parcel says that some of its loops do */
    bool opaque, sure;      /* it has no aliases; it is opaque, yet sure to be linked as it is */

    /* These are set by unit_open. */
    struct source *source;
    struct host host;
    struct parse *parse; /* NULL if the host has an obstacle */
    VEC(struct directive *) directives;
    struct site *sites; /* one for each directive */
    cursors statics;    /* variables with static storage that the file defines */
};

struct program {
    struct arena *arena;
    VEC(struct unit *) units;
    bool whole;          /* it has all the files that it is going to get */
    bool library;        /* so unknown code may call its external functions */
    strings others;      /* the paths of objects that carry no source */
    struct calls *calls; /* usage.c's */
};

struct definition {
    struct unit *unit; /* NULL if there is none */
    CXCursor cursor;   /* null also if its file has an obstacle */
};

struct unit *unit_open(struct unit *unit);
void unit_close(struct unit *unit);
bool unit_has_alias(const struct unit *unit, const char *name);
/* Of a function that `unit` declares: in that file, or else in another. */
struct definition program_find(const struct program *program, struct unit *unit,
                               CXCursor declaration);
/* Whether a directive applies to this very statement. */
bool site_governs(const struct site *site, CXCursor statement);

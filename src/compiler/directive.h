/* OpenMP directives, read from their text. gcc has the last word on whether they are valid. */
#pragma once
#include "compiler/source.h"

struct clause {
    const char *name;
    const char *modifier; /* before the colon, or "" */
    const char *argument; /* the rest inside the brackets, or "" */
    strings items;        /* the argument, split at commas */
    struct extent extent; /* of the argument */
};

struct directive {
    const char *name; /* such as "parallel for simd" */
    VEC(struct clause) clauses;
    struct extent line;
    struct place place;
};

struct directive *directive_parse(const struct source *source, struct extent line);
/* The first clause called `name`, or NULL. */
const struct clause *directive_clause(const struct directive *directive, const char *name);
/* The first clause called `name` that lists `variable` or a section of it, or NULL. */
const struct clause *directive_lists(const struct directive *directive, const char *name,
                                     const char *variable);
/* Whether it applies to the next statement, rather than standing alone. */
bool directive_has_body(const struct directive *directive);
/* Whether it divides the iterations of a loop among a team. */
bool directive_shares_loop(const struct directive *directive);
/* How many nested loops it applies to; 0 if `collapse` has no plain number. */
long directive_depth(const struct directive *directive);
/* The value of a clause's argument if that is an integer literal, perhaps in brackets. */
bool clause_number(const char *argument, long *value);

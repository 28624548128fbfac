/* Reading a command's options by a table. */
#pragma once
#include "cli/cli.h"
#include "model/objective.h"

/* Just one of `on`, `text`, `variable`, `count` and `number` says where the option goes. */
struct option {
    const char *name;
    bool *on; /* the only kind that takes no value */
    const char **text;
    const char *variable; /* of the environment */
    long *count;
    double *number;
    double least, most;   /* of those two; a `most` of 0 is no limit */
    const char **witness; /* if not NULL, gets `name` when the option is given */
};

struct syntax {
    const struct command *command;
    const struct option *options; /* up to one without a name */
    struct goal *goal;            /* for --objective and --power-cap; NULL if it has neither */
};

/* Reads the option at `*at`, and moves to its last word. Returns an exit status. */
int option_read(struct syntax syntax, strings arguments, int *at);
/* Reads them all, and adds the other words to `operands`. If that is NULL, there may be none.
 * Returns an exit status. */
int options_read(struct arena *arena, struct syntax syntax, strings arguments, strings *operands);
/* If the argument at `*at` is `--name VALUE` or `--name=VALUE`, sets `value` and moves to its last
 * word. A missing value is "". */
bool option_with_value(strings arguments, int *at, const char *name, const char **value);
/* Whether all of `text` is a number within the bounds. */
bool option_number(const char *text, double least, double most, bool whole, double *value);

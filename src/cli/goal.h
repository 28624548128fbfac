/* The options --objective and --power-cap. */
#pragma once
#include "cli/cli.h"
#include "model/objective.h"

/* If the argument at `*at` is one of them, reads it and sets an exit status. The programs that
 * this command starts get it too. */
bool goal_option(const struct command *command, strings arguments, int *at, struct goal *goal,
                 int *status);

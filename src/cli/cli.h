/* The commands of `hetmap`, and reading their options. */
#pragma once
#include "base/file.h"
#include "base/process.h"

enum { CLI_DEPTH = 1 }; /* bin/hetmap, below the prefix */

struct command {
    const char *name, *summary;
    const char *help; /* NULL if --help is not hetmap's to answer */
    /* Returns the exit status. */
    int (*run)(struct arena *arena, strings arguments);
};

extern const struct command calibrate_command, cc_command, devices_command, explain_command,
    fit_command, history_command, plan_command, report_command, run_command, simulate_command,
    split_command, tune_command, worker_command;
/* Part of the history command. */
bool history_score(bool json, struct text *out, struct error *error);

/* Makes the programs that this process starts see hetmap's OpenCL platform alone. */
void offer_platform(struct arena *arena);
/* Says what is wrong and where to find help. Returns the exit status for bad usage. */
int usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);
/* Says what went wrong. Returns the exit status for a failure. */
int report(const struct error *error);

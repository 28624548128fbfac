/* hetmap worker: what mpirun starts on each machine. MPI is linked into a program of its own. */
#include "cli/cli.h"

static int run(struct arena *arena, strings arguments)
{
    strings command = { 0 };
    vec_push(arena, &command, path_installed(arena, CLI_DEPTH, "libexec/hetmap/worker"));
    for (int at = 0; at < arguments.count; at++) {
        const char *word = arguments.items[at], *value = "";
        const char *name = option_with_value(arguments, &at, "--device", &value) ? "--device"
                           : option_with_value(arguments, &at, "--join", &value) ? "--join"
                                                                                 : NULL;
        if (!name || !*value)
            return usage_error(&worker_command, name ? "%s needs a value" : "unknown argument '%s'",
                               word);
        vec_push(arena, &command, name);
        vec_push(arena, &command, value);
    }
    return process_become(arena, command);
}

const struct command worker_command = {
    .name = "worker",
    .summary = "serve this machine as a device; 'hetmap run --nodes N' starts it",
    .help =
        "usage: hetmap worker [--device NAME]\n\n"
        "'hetmap run --nodes N' starts this through mpirun, at this installation's path. Where\n"
        "other machines have hetmap elsewhere, or for another device, set HETMAP_WORKER.\n\n"
        "  --device NAME  cpu, cuda0, opencl0..., or auto (the default): a GPU if this machine\n"
        "                 has one and is not the program's, and otherwise its cores\n\n"
        "example: HETMAP_WORKER='hetmap worker --device cpu' hetmap run --nodes 3 -- ./solver\n",
    .run = run,
};

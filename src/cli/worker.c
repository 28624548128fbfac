/* hetmap worker: what mpirun starts on each machine. MPI is linked into a program of its own. */
#include "cli/options.h"

#include <stdlib.h>

static int run(struct arena *arena, strings arguments)
{
    const char *device = NULL, *join = NULL;
    const struct option options[] = { { "--device", .text = &device },
                                      { "--join", .text = &join },
                                      { 0 } };
    struct syntax syntax = { &worker_command, .options = options };
    if (options_read(arena, syntax, arguments, NULL) != EXIT_SUCCESS)
        return EXIT_USAGE;

    strings command = { 0 };
    vec_push(arena, &command, path_installed(arena, CLI_DEPTH, "libexec/hetmap/worker"));
    for (const struct option *option = options; option->name; option++)
        if (*option->text) {
            vec_push(arena, &command, option->name);
            vec_push(arena, &command, *option->text);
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

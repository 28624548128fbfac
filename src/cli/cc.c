/* hetmap cc: become gcc, with hetmap's stages in its path. */
#include "cli/cli.h"
#include "driver/stage.h"

#include <stdlib.h>
#include <unistd.h>

static int run(struct arena *arena, strings arguments)
{
    const char *stages = path_installed(arena, CLI_DEPTH, STAGE_FOLDER);
    if (access(arena_format(arena, "%scc1", stages), X_OK) != 0) {
        complain("%scc1 is missing; install hetmap again", stages);
        return EXIT_FAILURE;
    }
    strings command = host_compiler(arena);
    const char *flag = arena_format(arena, "-B%s", stages);
    if (strings_contain(&arguments, flag)) {
        complain("%s leads back to hetmap; set HETMAP_CC to the real gcc's path", command.items[0]);
        return EXIT_FAILURE;
    }
    vec_push(arena, &command, flag);
    vec_each (argument, arguments)
        vec_push(arena, &command, argument);
    return process_become(arena, command);
}

const struct command cc_command = {
    .name = "cc",
    .summary = "compile and link, with gcc's arguments; HETMAP_CC names the gcc",
    .run = run,
};

/* `hetmap cc` is gcc with -B pointing at a folder whose `cc1` and `collect2` are this program. So
 * gcc itself reads the command line, names the outputs and reports on the original source. */
#pragma once
#include "base/file.h"
#include "base/process.h"

#define STAGE_FOLDER "libexec/hetmap/gcc/"
enum { STAGE_DEPTH = 3 };

/* Each takes the real tool's whole command, and returns the exit status. */
int stage_compile(struct arena *arena, strings command);
int stage_link(struct arena *arena, strings command);

/* A link's command with its response files spelt out. */
strings with_responses(struct arena *arena, strings command);
/* The files that it links. Objects come first, since the linker prefers their definitions to an
 * archive's. Those before the "--" are sure to be linked as they are. */
strings link_inputs(struct arena *arena, strings command);
/* For the link: an object with the kernels of loops that call into other files, or NULL. */
const char *link_kernels(struct arena *arena, strings command);

strings joined(struct arena *arena, strings first, strings second);
strings words(struct arena *arena, const char *const *list);
#define WORDS(...) words(arena, (const char *const[]){ __VA_ARGS__, NULL })
/* These give the exit status, and leave the cause of a failure to start in `streams.err`. */
int run_tool(struct arena *arena, strings command, struct streams streams);
/* The gcc that has started this stage, with its own stages. */
int run_plain_gcc(struct arena *arena, strings arguments, struct streams streams);
/* Leaves the cause where a failed child would have. */
int tool_failed(struct streams streams, const char *cause);
void warn_of_failure(struct arena *arena, const char *loops, const char *log_path, int status);

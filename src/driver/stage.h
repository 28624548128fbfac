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

/* Running other programs, never through a shell. */
#pragma once
#include "base/error.h"

#include <sys/types.h>

/* Files for a child's standard streams; NULL keeps the parent's. */
struct streams {
    const char *in, *out, *err;
};

/* Returns the child, or -1 with a message. */
pid_t process_start(struct arena *arena, strings command, struct streams streams,
                    struct error *error);
/* The same, with a socket for all three streams, and with no signal blocked or ignored. */
pid_t process_start_on(struct arena *arena, strings command, int socket, struct error *error);
/* The exit status as a shell gives it: 128 + N after signal N, 127 for a child of -1. */
int process_wait(pid_t child);
/* The same, and whether a signal ended it, which a status above 128 does not prove. */
int process_wait_killed(pid_t child, bool *killed);
/* Those two in words, to follow the program's name. */
const char *process_ending(struct arena *arena, int status, bool killed);
/* Returns a status from process_wait, or dies of its signal, so that the parent sees the same. */
int process_pass_on(int status);
/* Becomes `command`. Returns only on failure, having said why, with a shell's status for it. */
int process_become(struct arena *arena, strings command);

/* Calls `run` in a copy of this process, so that whatever it loads or breaks ends with it. Only the
 * `bytes` at `data` come back. False with its error, or with `if_lost` should it never return. */
bool process_apart(bool (*run)(void *data, struct error *error), void *data, size_t bytes,
                   const char *if_lost, struct error *error);

/* Split at spaces; or else the one word `otherwise`. */
strings words_in_variable(struct arena *arena, const char *variable, const char *otherwise);
/* The words of HETMAP_CC, or "gcc". */
strings host_compiler(struct arena *arena);
/* Monotonic, for timing children. */
double seconds_now(void);
/* Processor time so far, of RUSAGE_SELF or RUSAGE_CHILDREN. */
double core_seconds(int who);

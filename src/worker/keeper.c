/* Running mpirun for a program, and ending it when the program ends, however that happens. */
#include "base/file.h"
#include "base/process.h"
#include "worker/worker.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOOK_MS = 50, GRACE_MS = 1000, TERMINATION_MS = 5000, WORKER_DEPTH = 2 };

/* What is meant for the program would bind the workers' threads, or start more workers. */
static void prepare_environment(void)
{
    static const char *const dropped[] = { "HETMAP_NODES",    "HETMAP_DEVICE", "HETMAP_SHARE",
                                           "HETMAP_PLAN",     "HETMAP_STATS",  "HETMAP_RECORD",
                                           "OMP_PROC_BIND",   "OMP_PLACES",    "GOMP_CPU_AFFINITY",
                                           "OMP_THREAD_LIMIT" };
    /* A rank on each machine in turn, with all of its cores. The proxy needs no slot. */
    static const char *const defaults[][2] = {
        { "OMPI_MCA_rmaps_base_mapping_policy", "node" },
        { "OMPI_MCA_rmaps_base_oversubscribe", "1" },
        { "OMPI_MCA_hwloc_base_binding_policy", "none" },
        { "OMPI_ALLOW_RUN_AS_ROOT", "1" },
        { "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1" },
        { "HWLOC_COMPONENTS", "-opencl,-gl" },
        /* About 0.1 ms. Threads that spin for longer keep the relay from their cores. */
        { "GOMP_SPINCOUNT", "3000" },
    };
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        unsetenv(dropped[i]);
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        setenv(defaults[i][0], defaults[i][1], false);
}

static strings mpirun_command(struct arena *arena, int count, const char *socket_name)
{
    strings command = words_in_variable(arena, "HETMAP_MPIRUN", "mpirun");
    const char *own = path_installed(arena, WORKER_DEPTH, "libexec/hetmap/worker");
    strings worker = words_in_variable(arena, "HETMAP_WORKER", own);
    vec_push(arena, &command, "-n");
    vec_push(arena, &command, arena_format(arena, "%d", count + 1));
    vec_each (word, worker)
        vec_push(arena, &command, word);
    vec_push(arena, &command, "--join");
    vec_push(arena, &command, socket_name);
    return command;
}

/* A worker's own complaint, or else the last of mpirun's notices, which lie between rules. */
static const char *gist_of(struct arena *arena, const char *log_path)
{
    struct text log = { .arena = arena }, notice = { .arena = arena };
    struct error ignored;
    bool ended = false;
    file_read(log_path, &log, &ignored);
    for (char *rest = log.data, *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        if (starts_with(line, "hetmap: "))
            return line + strlen("hetmap: ");
        ended |= starts_with(line, "-----");
        if (!*line || starts_with(line, "-----"))
            continue;
        notice = ended ? (struct text){ .arena = arena } : notice;
        ended = false;
        text_join(&notice, " ", line);
    }
    return notice.length ? printable(arena, notice.data) : "mpirun has ended";
}

static bool has_ended(pid_t child, int within_ms)
{
    for (; waitpid(child, NULL, WNOHANG) == 0; within_ms -= LOOK_MS)
        if (within_ms <= 0 || poll(NULL, 0, LOOK_MS) < 0)
            return false;
    return true;
}

int keep_workers(int count, const char *socket_name)
{
    pid_t self = fork();
    if (self != 0)
        return self < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    setsid();
    closefrom(STDERR_FILENO + 1);
    prepare_environment();
    struct arena arena = { 0 };
    struct error error;
    const char *log = scratch_file(&arena);
    struct streams streams = { "/dev/null", "/dev/null", log };
    pid_t mpirun =
        process_start(&arena, mpirun_command(&arena, count, socket_name), streams, &error);
    struct pollfd program = { STDIN_FILENO, POLLIN, 0 };
    while (mpirun >= 0 && !has_ended(mpirun, 0))
        if (poll(&program, 1, LOOK_MS) > 0) {
            if (!has_ended(mpirun, GRACE_MS) && kill(mpirun, SIGTERM) == 0 &&
                !has_ended(mpirun, TERMINATION_MS))
                kill(mpirun, SIGKILL);
            _exit(EXIT_SUCCESS);
        }
    dprintf(STDIN_FILENO, "%s\n", mpirun < 0 ? error.message : gist_of(&arena, log));
    _exit(EXIT_SUCCESS);
}

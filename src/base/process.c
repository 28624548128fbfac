/* Starting and awaiting child processes. */
#include "base/process.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, SIGNALLED = 128 };

static char **argument_vector(struct arena *arena, strings command)
{
    size_t bytes = (size_t)command.count * sizeof(char *);
    return memcpy(arena_allocate(arena, bytes + sizeof(char *)), command.items, bytes);
}

static pid_t spawn(struct arena *arena, strings command, posix_spawn_file_actions_t *actions,
                   const posix_spawnattr_t *attributes, struct error *error)
{
    pid_t child;
    char **arguments = argument_vector(arena, command);
    int code = posix_spawnp(&child, arguments[0], actions, attributes, arguments, environ);
    posix_spawn_file_actions_destroy(actions);
    if (code == 0)
        return child;
    fail(error, "cannot run %s: %s", arguments[0], strerror(code));
    return -1;
}

pid_t process_start(struct arena *arena, strings command, struct streams streams,
                    struct error *error)
{
    const char *paths[] = { streams.in, streams.out, streams.err };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        if (paths[fd])
            posix_spawn_file_actions_addopen(&actions, fd, paths[fd],
                                             fd ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY, 0600);
    return spawn(arena, command, &actions, NULL, error);
}

pid_t process_start_on(struct arena *arena, strings command, int socket, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, socket, fd);
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t child = spawn(arena, command, &actions, &attributes, error);
    posix_spawnattr_destroy(&attributes);
    return child;
}

int process_wait_killed(pid_t child, bool *killed)
{
    int status;
    *killed = false;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return NOT_FOUND;
    *killed = WIFSIGNALED(status);
    return *killed ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

int process_wait(pid_t child)
{
    bool killed;
    return process_wait_killed(child, &killed);
}

const char *process_ending(struct arena *arena, int status, bool killed)
{
    int number = status - SIGNALLED;
    return killed ? arena_format(arena, "died of signal %d (%s)", number, strsignal(number))
                  : arena_format(arena, "ended with status %d", status);
}

int process_pass_on(int status)
{
    if (status > SIGNALLED)
        raise(status - SIGNALLED);
    return status;
}

int process_become(struct arena *arena, strings command)
{
    char **arguments = argument_vector(arena, command);
    execvp(arguments[0], arguments);
    int cause = errno;
    complain("cannot run %s: %s", arguments[0], strerror(cause));
    return cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
}

bool process_apart(bool (*run)(void *data, struct error *error), void *data, size_t bytes,
                   const char *if_lost, struct error *error)
{
    struct {
        bool returned, succeeded;
        struct error error;
        char data[];
    } *shared = mmap(NULL, sizeof *shared + bytes, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return fail(error, "cannot allocate memory: %s", strerror(errno));
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        shared->succeeded = run(data, &shared->error);
        memcpy(shared->data, data, bytes);
        shared->returned = true;
        exit(EXIT_SUCCESS); /* with a driver's destructors, as a program would */
    }
    if (child < 0)
        fail(error, "cannot start a process: %s", strerror(errno));
    process_wait(child);
    bool succeeded = shared->returned && shared->succeeded;
    if (succeeded)
        memcpy(data, shared->data, bytes);
    else if (child > 0)
        fail(error, "%s", shared->returned ? shared->error.message : if_lost);
    munmap(shared, sizeof *shared + bytes);
    return succeeded;
}

strings words_in_variable(struct arena *arena, const char *variable, const char *otherwise)
{
    const char *setting = getenv(variable);
    strings words = split_words(arena, setting ? setting : "", " \t");
    if (words.count == 0)
        vec_push(arena, &words, otherwise);
    return words;
}

strings host_compiler(struct arena *arena)
{
    return words_in_variable(arena, "HETMAP_CC", "gcc");
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double core_seconds(int who)
{
    struct rusage used = { 0 };
    getrusage((__rusage_who_t)who, &used);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           1e-6 * (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

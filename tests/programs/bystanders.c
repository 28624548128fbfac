/* Habits that a library at work in the background could spoil. Prints "fine", or what went wrong.
 *
 *     bystanders HABIT ATTEMPT */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 20000 };
static unsigned values[SIZE];
static int attempt;

static void steps(int count)
{
    while (count-- > 0) {
#pragma omp parallel for
        for (int i = 0; i < SIZE; i++)
            for (int round = 0; round < 100; round++)
                values[i] = (values[i] ^ values[i] >> 7) * 1664525 + 1;
    }
}

static const char *descriptors(void)
{
    struct stat status;
    close(STDIN_FILENO);
    steps(3);
    usleep(150 * attempt);
    closefrom(STDERR_FILENO + 1);
    int first = open("/dev/null", O_RDONLY), own = open("own", O_RDWR | O_CREAT | O_TRUNC, 0600);
    steps(7);
    if (first != STDIN_FILENO)
        return "standard input was opened again";
    return fstat(own, &status) != 0 || status.st_size != 0 ? "its file was used" : NULL;
}

static const char *traps(void)
{
    const int faults = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    if (attempt % 2)
        feenableexcept(faults);
    steps(10);
    return fetestexcept(faults) ? "a flag was raised" : NULL;
}

static void leave(int signal)
{
    exit(signal == SIGALRM ? 0 : 1);
}

static const char *handler(void)
{
    static void *volatile blocks[64];
    steps(10);
    puts("fine");
    signal(SIGALRM, leave);
    ualarm(3000, 0);
    for (unsigned i = 0;; i++) {
        free(blocks[i % 64]);
        blocks[i % 64] = malloc(2000 + i % 977);
    }
}

static void *run_steps(void *unused)
{
    steps(20);
    return unused;
}

static const char *stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 24 << 10);
    pthread_create(&thread, &attributes, run_steps, NULL);
    pthread_join(thread, NULL);
    return NULL;
}

static const char *sqlite(void)
{
    enum { SERIALIZED = 3 };
    steps(10);
    usleep(100000);
    int (*configure)(int, ...) = dlsym(dlopen("libsqlite3.so.0", RTLD_NOW), "sqlite3_config");
    return configure(SERIALIZED) ? "SQLite was in use already" : NULL;
}

static const char *folder(void)
{
    mkdir("inner", 0700);
    if (chdir("inner") != 0)
        return "no folder";
    steps(10);
    return NULL;
}

static const char *children(void)
{
    steps(10);
    if (fork() == 0)
        exit(0);
    wait(NULL);
    steps(10);
    return NULL;
}

int main(int count, char **words)
{
#define HABIT(name) { #name, name }
    static const struct {
        const char *name, *(*run)(void);
    } habits[] = { HABIT(descriptors), HABIT(traps),  HABIT(handler), HABIT(stack),
                   HABIT(sqlite),      HABIT(folder), HABIT(children) };
    attempt = atoi(words[count - 1]);
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (strcmp(habits[i].name, words[1]) == 0)
            puts(habits[i].run() ?: "fine");
}

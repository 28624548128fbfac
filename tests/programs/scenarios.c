/* Programs that need an environment or end in a special way. The argument names one. */
#define _GNU_SOURCE
#include "common.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 100003, MIB = 1 << 20 };

static unsigned large_static[N];

static unsigned *on_device(void)
{
    unsigned *v = calloc(N, sizeof *v);
    advance(v, N, 3);
    return v;
}

static void kinds(void)
{
    unsigned *large = on_device(), *small = calloc(100, sizeof *small), local[100] = { 0 };
    for (unsigned turn = 0; turn < 3; turn++) {
        advance(large, N, turn);
        advance(large_static, N, large[turn]);
        advance(small, 100, large_static[N - 1]);
        advance(local, 100, small[99]);
        large[N / 2] += local[99];
    }
    show("large", large, N);
    free(large);
    free(small);
}

static void null_write(void)
{
    show("before", on_device(), N);
    *(volatile int *)8 = 1;
}

static void jump_to_data(void)
{
    ((void (*)(void))on_device())();
}

static void write_to_own_read_only(void)
{
    unsigned *v = aligned_alloc(4096, MIB);
    memset(v, 1, MIB);
    advance(v, N, 3);
    mprotect(v, MIB, PROT_READ);
    show("before", v, N);
    *(volatile unsigned *)v = 1;
}

static void sent_segv(void)
{
    show("before", on_device(), N);
    raise(SIGSEGV);
}

static unsigned *shared;

static void report_overflow(int number)
{
    printf("signal %d, element %u\n", number, shared[N - 1]);
    fflush(stdout);
    _exit(7);
}

static int descend(volatile int *above)
{
    volatile int here[64] = { *above };
    return descend(here) + here[1];
}

static void stack_overflow(void)
{
    sigaltstack(&(stack_t){ .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 }, NULL);
    sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = report_overflow, .sa_flags = SA_ONSTACK },
              NULL);
    shared = on_device();
    descend(&(int){ 0 });
}

static void show_shared(void)
{
    show("at exit", shared, N);
}

static void *outlive(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    unsigned *mapped = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    advance(mapped, N, 5);
    advance(shared, N, mapped[N - 1]);
    return NULL;
}

static void main_thread_exits(void)
{
    pthread_t thread;
    shared = on_device();
    atexit(show_shared);
    pthread_create(&thread, NULL, outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

static void own_address_limit(void)
{
    unsigned *early = calloc(N, sizeof *early);
    setrlimit(RLIMIT_AS, &(struct rlimit){ 64UL << 30, 64UL << 30 });
    unsigned *late = calloc(16, MIB);
    advance(early, N, 3);
    advance(late, N, early[N - 1]);
    show("late", late, N);
}

/* Six arrays of 200 MiB, of which a device of 1 GiB holds five, and one that it cannot hold. */
static void full_device(void)
{
    enum { ARRAYS = 7 };
    unsigned *arrays[ARRAYS];
    for (int i = 0; i < ARRAYS; i++)
        arrays[i] = calloc(i == 3 ? 1500 : 200, MIB);
    for (unsigned turn = 0; turn < 3 * ARRAYS; turn++)
        advance(arrays[turn % ARRAYS], N, turn);
    for (int i = 0; i < ARRAYS; i++)
        show("array", arrays[i], N);
}

static int mapping_count(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int lines = 0;
    for (int c; (c = getc(maps)) != EOF;)
        lines += c == '\n';
    fclose(maps);
    return lines;
}

/* A process may have only so many mappings, so data that has come home must not keep any. */
static void mappings_merge(void)
{
    enum { BLOCKS = 1000, COUNT = 8192, STRIDE = 4 * COUNT, SLACK = 100 };
    static unsigned *blocks[BLOCKS];
    unsigned total = on_device()[0], *wide = calloc(BLOCKS * STRIDE, sizeof *wide);
    advance(wide, COUNT, 1);
    int before = mapping_count();
    for (int i = 0; i < BLOCKS; i++) {
        advance(blocks[i] = calloc(COUNT, sizeof(unsigned)), COUNT, total);
        advance(wide + i * STRIDE, COUNT, total);
        total += blocks[i][i]++ + wide[i * STRIDE + i]++;
    }
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    free(wide);
    printf("%u, merged: %d\n", total, mapping_count() < before + SLACK);
}

static void many_blocks(void)
{
    enum { BLOCKS = 36000, COUNT = 8192, USED = 64 };
    static unsigned *blocks[BLOCKS];
    unsigned total = 0;
    for (unsigned i = 0; i < BLOCKS; i++)
        advance(blocks[i] = calloc(COUNT, sizeof(unsigned)), USED, i);
    for (int i = 0; i < BLOCKS; i++)
        total = total * 31 + blocks[i][i % USED];
    printf("%u\n", total);
}

static long peak_mib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
}

static void realloc_peak(void)
{
    char *text = memset(malloc(256 * MIB), 1, 256 * MIB);
    text = realloc(text, 512 * MIB);
    char *volatile sparse = calloc(512, MIB);
    sparse[300 * MIB] = 2;
    sparse = realloc(sparse, 1024 * MIB);
    printf("%d %d, lean: %d\n", text[255 * MIB], sparse[300 * MIB], peak_mib() < 320);
}

static void grown_array(void)
{
    unsigned *v = reallocarray(calloc(100, sizeof *v), 200, sizeof *v);
    show("grown", v, 100);
}

/* Together the requests exceed the machine's memory, though no single one does. */
static void fork_after_huge_requests(void)
{
    size_t half = (size_t)sysconf(_SC_PHYS_PAGES) * 2048;
    void *volatile parts[8];
    for (int i = 0; i < 8; i++)
        parts[i] = malloc(half);
    for (int i = 0; i < 8; i++)
        free(parts[i]);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    parts[0] = malloc(7 * half);
    printf("forked: %d, granted: %d\n", child > 0 && wait(NULL) == child, parts[0] != NULL);
}

static void count_letters(void)
{
    const char *text = getenv("TEXT");
    long length = (long)strlen(text), total = 0;
#pragma omp parallel for reduction(+ : total)
    for (long i = 0; i < length; i++)
        total += text[i];
    printf("%ld\n", total);
}

/* The sum is zero but for rounding, which depends on the order. */
static void cancelling_sum(void)
{
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = -N; i <= N; i++)
        total += i / 7.0;
    printf("%d\n", total < 1e-3 && total > -1e-3);
}

/* Each iteration reads what the last wrote, through a second mapping that hides it from devices. */
static void hidden_dependence(void)
{
    int fd = memfd_create("twice", 0);
    ftruncate(fd, MIB);
    unsigned *v = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
             *same = mmap(NULL, MIB, PROT_READ, MAP_SHARED, fd, 0);
#pragma omp parallel for
    for (long i = 1; i < N; i++)
        v[i] = same[i - 1] + 1;
}

#define SCENARIO(name) { #name, name }

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(kinds),
        SCENARIO(null_write),
        SCENARIO(jump_to_data),
        SCENARIO(write_to_own_read_only),
        SCENARIO(sent_segv),
        SCENARIO(stack_overflow),
        SCENARIO(main_thread_exits),
        SCENARIO(own_address_limit),
        SCENARIO(full_device),
        SCENARIO(mappings_merge),
        SCENARIO(many_blocks),
        SCENARIO(realloc_peak),
        SCENARIO(fork_after_huge_requests),
        SCENARIO(grown_array),
        SCENARIO(count_letters),
        SCENARIO(cancelling_sum),
        SCENARIO(hidden_dependence),
    };
    for (size_t i = 0; count == 2 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(words[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    return 2;
}

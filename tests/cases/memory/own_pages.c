// The program maps, protects and discards pages of its arrays, and keeps stacks on the heap.
// offload: 2
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, N = 16 * PAGE, BYTES = N * sizeof(unsigned), STACK_BYTES = 1 << 20 };

static unsigned result[N];

static void advance(unsigned *v, long count, unsigned key)
{
    #pragma omp parallel for
    for (long i = 0; i < count; i++)
        v[i] = v[i] * 1664525u + key * (unsigned)i + 1;
}

static unsigned long digest(const unsigned *v, long count)
{
    unsigned long h = 1;
    for (long i = 0; i < count; i++)
        h = h * 1000003 + v[i];
    return h;
}

static void gather(const char *name, const unsigned *from, unsigned mask)
{
    #pragma omp parallel for
    for (long i = 0; i < N; i++)
        result[i] += from[(i * 7) & mask];
    printf("%s %016lx\n", name, digest(result, N));
}

static unsigned *on_device(size_t bytes)
{
    unsigned *v = memset(aligned_alloc(PAGE, bytes), 1, bytes);
    advance(v, bytes / sizeof *v, 3);
    return v;
}

static void guard_last_page(size_t bytes)
{
    unsigned *v = on_device(bytes), count = (bytes - PAGE) / sizeof *v;
    mprotect(v + count, PAGE, PROT_NONE);
    advance(v, count, 5);
    gather("guarded", v, count - 1);
    mprotect(v + count, PAGE, PROT_READ | PROT_WRITE);
    printf("guard %016lx\n", digest(v, bytes / sizeof *v));
    free(v);
}

static void *use_stack(void *unused)
{
    unsigned local[1000] = { 0 };
    advance(local, 1000, 7);
    printf("stack %016lx\n", digest(local, 1000));
    return NULL;
}

int main(void)
{
    guard_last_page(BYTES + PAGE);
    guard_last_page(2 * PAGE);

    unsigned *v = on_device(BYTES);
    gather("whole", v, N - 1);
    madvise(v + PAGE, PAGE, MADV_DONTNEED);
    advance(v, N, 9);
    gather("discarded", v, N - 1);

    int fd = open("data", O_RDWR | O_CREAT, 0600);
    write(fd, v, BYTES);
    unsigned *shared = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
             *read_only = mmap(NULL, BYTES, PROT_READ, MAP_SHARED, fd, 0);
    advance(shared, N, 11);
    gather("mapped", read_only, N - 1);

    mmap(v, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0);
    advance(v, N, 13);
    gather("replaced", read_only, N - 1);
    mmap(v, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    free(v);

    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, aligned_alloc(PAGE, STACK_BYTES), STACK_BYTES);
    pthread_create(&thread, &attributes, use_stack, NULL);
    pthread_join(thread, NULL);

    ucontext_t home, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){ .ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES };
    coroutine.uc_link = &home;
    makecontext(&coroutine, (void (*)(void))use_stack, 0);
    return swapcontext(&home, &coroutine);
}

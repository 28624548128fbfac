// Threads write to shared pages of an array while a loop keeps taking those pages to a device.
// offload: 1
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 300007, THREADS = 8, TURNS = 40 };

static unsigned *v;
static pthread_barrier_t barrier;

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

/* The counters lie in the page where the loop's range ends. */
static void *touch(void *number)
{
    long me = (long)number;
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < 20000; i++)
            ((volatile unsigned *)v)[N + me]++;
        pthread_barrier_wait(&barrier);
        for (long i = me; i < N; i += THREADS * 97)
            v[i] ^= v[i] >> 7;
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    v = calloc(N + THREADS, sizeof *v);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, touch, (void *)i);
    for (int turn = 0; turn < TURNS; turn++) {
        advance(v, N, turn);
        if (turn % 10 == 5) {
            int status;
            pid_t child = fork();
            if (child == 0)
                _exit(digest(v, N) % 100);
            waitpid(child, &status, 0);
            printf("child %d\n", status);
        }
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%016lx\n", digest(v, N + THREADS));
    return 0;
}

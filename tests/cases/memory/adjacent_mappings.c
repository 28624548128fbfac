// A file is mapped where a segment or another mapping ends, so one pointer is both a start and an end.
// offload: 1
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

enum { PAGE = 4096, N = 3 * PAGE };

char tail[PAGE] __attribute__((aligned(PAGE), section(".lbss")));

int main(void)
{
    FILE *file = tmpfile();
    if (!file)
        return 1;
    for (int i = 0; i < N; i++)
        putc(i * 7 % 251, file);
    fflush(file);
    const unsigned char *in =
        mmap((void *)((uintptr_t)tail + PAGE), N, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (in == MAP_FAILED)
        return 1;

    long along = 0, scattered = 0;
    #pragma omp parallel for reduction(+ : along)
    for (int i = 0; i < N; i++)
        along += (long)i * in[i];
    #pragma omp parallel for reduction(+ : scattered)
    for (int i = 0; i < N; i++)
        scattered += in[in[i] * 47];

    unsigned char *pair = mmap(NULL, 2 * N, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pair == MAP_FAILED)
        return 1;
    mmap(pair, N, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    mmap(pair + N, N, PROT_READ, MAP_PRIVATE | MAP_FIXED, fileno(file), 0);
    for (int i = 0; i < N; i++)
        pair[i] = (unsigned char)(i % 13 + 1);
    for (int i = 0; i < 3000; i++) /* more than the runtime can remember */
        mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const unsigned char *end = pair + N;
    long backward = 0;
    #pragma omp parallel for reduction(+ : backward)
    for (int i = 0; i < N; i++)
        backward += end[-1 - in[i] * 47];
    printf("%ld %ld %ld\n", along, scattered, backward);
    return 0;
}

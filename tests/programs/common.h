/* The one kernel that the scenarios share, so that a device compiles it once. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void advance(unsigned *v, long count, unsigned key)
{
#pragma omp parallel for
    for (long i = 0; i < count; i++)
        v[i] = v[i] * 1664525u + key * (unsigned)i + 1;
}

static void show(const char *name, const unsigned *v, long count)
{
    unsigned long digest = 1;
    for (long i = 0; i < count; i++)
        digest = digest * 1000003 + v[i];
    printf("%s %016lx\n", name, digest);
    fflush(stdout);
}

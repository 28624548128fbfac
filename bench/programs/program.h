/* What the programs share: the loop over sizes, allocation, and repeatable random numbers. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SIZES = 5 };

struct sizes {
    const char *meaning; /* what N is, for the usage message */
    int least, most;     /* the most keeps every subscript within an int */
    int defaults[DEFAULT_SIZES];
};

/* The size that the text gives, or 0 if it is not one that the program takes. */
static inline int parse_size(const char *text, const struct sizes *sizes)
{
    char *end;
    long n = strtol(text, &end, 10);
    return *end || n < sizes->least || n > sizes->most ? 0 : (int)n;
}

/* Runs the job at each size on the command line, or else at the defaults. Returns main's status. */
static inline int run_sizes(int argc, char **argv, const struct sizes *sizes, void (*job)(int))
{
    for (int i = 1; i < argc; i++)
        if (!parse_size(argv[i], sizes)) {
            fprintf(stderr, "usage: %s [N...]\nN is %s, from %d to %d.\n", argv[0], sizes->meaning,
                    sizes->least, sizes->most);
            return 2;
        }
    for (int i = 1; i < argc; i++)
        job(parse_size(argv[i], sizes));
    if (argc < 2)
        for (int i = 0; i < DEFAULT_SIZES; i++)
            job(sizes->defaults[i]);
    return 0;
}

/* A zeroed array. Exits if there is no room for it. */
static inline void *allocate(size_t count, size_t bytes_each)
{
    void *array = calloc(count, bytes_each);
    if (!array) {
        perror("calloc");
        exit(1);
    }
    return array;
}

static inline uint32_t hash(uint32_t key)
{
    uint32_t h = (key + 1) * 0x9e3779b1U;
    h = (h ^ (h >> 16)) * 0x85ebca6bU;
    h = (h ^ (h >> 13)) * 0xc2b2ae35U;
    return h ^ (h >> 16);
}

/* Uniform in (0, 1), and exact in a float. */
static inline float uniform(uint32_t key)
{
    return ((float)(hash(key) >> 9) + 0.5f) * 0x1p-23f;
}

#endif

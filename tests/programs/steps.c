/* Launches one loop again and again, and prints how often it ran on the host, as far as a device
 * that runs nothing lets it tell.
 *
 *     steps SIZE WORD...
 *
 * A number is so many steps; with an s, steps for so many seconds; with a c, in loops that can be
 * counted down. "crowd" and "leave" make and remove the file "crowded". "sum" makes later steps
 * wait for a result, and "slices" counts those that the host only began. "fill" runs another loop,
 * "nap" sleeps for a second, and "perhaps" ends the program if there is a file "enough". */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 100 };

static unsigned churn(unsigned x)
{
    for (int round = 0; round < ROUNDS; round++)
        x = (x ^ x >> 7) * 1664525 + 1;
    return x;
}

static void step(unsigned *counts, unsigned *values, long size)
{
#pragma omp parallel for
    for (long i = 0; i < size; i++) {
        values[i] = churn(values[i]);
        counts[i]++;
    }
}

static unsigned step_and_sum(unsigned *counts, unsigned *values, long size)
{
    unsigned sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < size; i++) {
        sum += values[i] = churn(values[i]);
        counts[i]++;
    }
    return sum;
}

static void fill(unsigned *values, long size)
{
#pragma omp parallel for
    for (long i = 0; i < size; i++)
        values[i] = churn(i);
}

static unsigned step_in_tens(unsigned *counts, unsigned *values, long size, unsigned steps)
{
    for (unsigned done = 0; done < steps; done += 10)
        for (int i = 0; i < 10; i++)
            step(counts, values, size);
    return steps;
}

int main(int count, char **words)
{
    long size = atol(words[1]), watched = size - 1;
    unsigned *counts = calloc(size, sizeof *counts), *values = calloc(size, sizeof *values);
    int sums = 0;
    for (char **word = words + 2; word < words + count; word++) {
        char *unit;
        double length = strtod(*word, &unit), began_s = omp_get_wtime();
        if (strcmp(*word, "crowd") == 0)
            fclose(fopen("crowded", "w"));
        if (strcmp(*word, "leave") == 0)
            remove("crowded");
        if (strcmp(*word, "fill") == 0)
            fill(values, size);
        if (strcmp(*word, "nap") == 0)
            sleep(1);
        if (strcmp(*word, "perhaps") == 0 && access("enough", F_OK) == 0)
            break;
        if (strcmp(*word, "slices") == 0)
            watched = 0;
        sums |= strcmp(*word, "sum") == 0;
        if (unit == *word)
            continue;
        unsigned before = counts[watched], steps = 0;
        if (*unit == 'c')
            steps = step_in_tens(counts, values, size, (unsigned)length);
        /* Reading the clock waits for the device, so it is done seldom. */
        for (; *unit == 's' ? steps % 64 || omp_get_wtime() - began_s < length : steps < length;
             steps++)
            sums ? (void)step_and_sum(counts, values, size) : step(counts, values, size);
        printf("%u of %u\n", counts[watched] - before, steps);
    }
    free(counts), free(values);
}

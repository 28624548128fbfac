/* align: scores a few probes against many DNA reads by Smith and Waterman's local alignment.
 * Each read fills a small table of integers, a row at a time, in a private array. */
#include "program.h"

enum { PROBES = 6, PROBE_BASES = 24, READ_BASES = 48 };
enum { MATCH = 3, MISMATCH = -2, GAP = -3 };

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static int local_score(const char *read, const char *probe)
{
    int row[PROBE_BASES] = { 0 }, best = 0;
    for (int i = 0; i < READ_BASES; i++) {
        int diagonal = 0, left = 0;
        for (int j = 0; j < PROBE_BASES; j++) {
            int paired = diagonal + (read[i] == probe[j] ? MATCH : MISMATCH);
            diagonal = row[j];
            left = larger(larger(paired, 0), larger(left, row[j]) + GAP);
            row[j] = left;
            best = larger(best, left);
        }
    }
    return best;
}

static void sequence(int count, uint32_t seed, char *bases)
{
    for (int i = 0; i < count; i++)
        bases[i] = "ACGT"[hash(seed + i) % 4];
}

static void screen(int n)
{
    char *reads = allocate(n, READ_BASES), probe[PROBE_BASES];
    int *scores = allocate(n, sizeof *scores);
    long total = 0;
    sequence(n * READ_BASES, 0, reads);
    for (int p = 0; p < PROBES; p++) {
        sequence(PROBE_BASES, hash(p), probe);
#pragma omp parallel for
        for (int r = 0; r < n; r++)
            scores[r] = local_score(&reads[r * READ_BASES], probe);

        for (int r = 0; r < n; r++)
            total += scores[r] * (1 + r % 5);
    }
    printf("%d: score %ld\n", n, total);
    free(reads);
    free(scores);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the number of reads",
        .least = 1,
        .most = 40000000,
        .defaults = { 24, 160, 1100, 7500, 50000 },
    };
    return run_sizes(argc, argv, &sizes, screen);
}

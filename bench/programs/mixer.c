/* mixer: filters and limits tracks of noise block by block, and mixes them to mono.
 * Narrow: 48 tracks, each through recursive filters. The loops around it are wide but light. */
#include "program.h"

#include <math.h>

enum { TRACKS = 48, SECTIONS = 4, BLOCKS = 8 };

/* What a track carries from one block to the next. */
struct strip {
    float cutoff, envelope, low[SECTIONS], band[SECTIONS];
};

static const float damping = 1.2f, release = 0.999f, ceiling = 0.25f;

/* One sample through a cascade of state-variable low-pass filters, and then a limiter. */
static float process(struct strip *strip, float sample)
{
    for (int s = 0; s < SECTIONS; s++) {
        strip->low[s] += strip->cutoff * strip->band[s];
        strip->band[s] += strip->cutoff * (sample - strip->low[s] - damping * strip->band[s]);
        sample = strip->low[s];
    }
    float level = fabsf(sample);
    strip->envelope = level > strip->envelope ? level : release * strip->envelope;
    return strip->envelope > ceiling ? sample * ceiling / strip->envelope : sample;
}

static void master(int n)
{
    float *dry = allocate(TRACKS * n, sizeof *dry), *wet = allocate(TRACKS * n, sizeof *wet);
    struct strip *strips = allocate(TRACKS, sizeof *strips);
    for (int track = 0; track < TRACKS; track++)
        strips[track].cutoff = 0.05f + 0.01f * (float)track;

    double energy = 0.0;
    for (int block = 0; block < BLOCKS; block++) {
#pragma omp parallel for
        for (int i = 0; i < TRACKS * n; i++)
            dry[i] = 2 * uniform(block * TRACKS * n + i) - 1;
#pragma omp parallel for
        for (int track = 0; track < TRACKS; track++) {
            struct strip strip = strips[track];
            for (int t = 0; t < n; t++)
                wet[track * n + t] = process(&strip, dry[track * n + t]);
            strips[track] = strip;
        }
#pragma omp parallel for reduction(+ : energy)
        for (int t = 0; t < n; t++) {
            float mono = 0;
            for (int track = 0; track < TRACKS; track++)
                mono += wet[track * n + t];
            energy += mono * mono;
        }
    }
    printf("%d: loudness %.4g\n", n, sqrt(energy / BLOCKS / n));
    free(dry);
    free(wet);
    free(strips);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the number of samples in a block",
        .least = 1,
        .most = 5000000,
        .defaults = { 240, 1000, 4100, 17000, 70000 },
    };
    return run_sizes(argc, argv, &sizes, master);
}

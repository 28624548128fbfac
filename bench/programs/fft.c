/* fft: the spectrum of a noisy square wave, by Stockham's radix-2 transform.
 * Every stage is one light pass over an array of structures, with a different stride each time. */
#include "program.h"

#include <math.h>

struct phasor {
    float re, im;
};

/* Merges pairs of transforms of length `span` into transforms of twice that length. */
static void stage(int half, int span, const struct phasor *roots, const struct phasor *in,
                  struct phasor *out)
{
    int stride = half / span;
#pragma omp parallel for
    for (int i = 0; i < half; i++) {
        int k = i & (span - 1);
        struct phasor a = in[i], b = in[i + half], w = roots[k * stride];
        float re = b.re * w.re - b.im * w.im, im = b.re * w.im + b.im * w.re;
        out[2 * i - k] = (struct phasor){ a.re + re, a.im + im };
        out[2 * i - k + span] = (struct phasor){ a.re - re, a.im - im };
    }
}

/* The mean frequency, weighted by power, as a fraction of the highest. */
static double centroid(int half, const struct phasor *spectrum)
{
    double total = 0.0, moment = 0.0;
#pragma omp parallel for reduction(+ : total, moment)
    for (int i = 0; i < half; i++) {
        double power = spectrum[i].re * spectrum[i].re + spectrum[i].im * spectrum[i].im;
        total += power;
        moment += power * i;
    }
    return moment / total / half;
}

static void analyse(int stages)
{
    int n = 1 << stages, half = n / 2;
    struct phasor *signal = allocate(n, sizeof *signal), *spare = allocate(n, sizeof *spare);
    struct phasor *roots = allocate(half, sizeof *roots);
#pragma omp parallel for
    for (int i = 0; i < half; i++) {
        float angle = -(float)M_PI * (float)i / (float)half;
        roots[i] = (struct phasor){ cosf(angle), sinf(angle) };
    }
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        signal[i] = (struct phasor){ uniform(i) - (i % 50 < 25 ? 1.0f : 0.0f), 0 };

    for (int span = 1; span < n; span *= 2) {
        stage(half, span, roots, signal, spare);
        struct phasor *old = signal;
        signal = spare;
        spare = old;
    }
    printf("%d: centroid %.4g\n", stages, centroid(half, signal));
    free(signal);
    free(spare);
    free(roots);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "log2 of the number of samples",
        .least = 1,
        .most = 30,
        .defaults = { 15, 17, 19, 21, 23 },
    };
    return run_sizes(argc, argv, &sizes, analyse);
}

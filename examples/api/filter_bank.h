/* The sections of a farm over slices of a signal. Each slice gets a spectrum, on a general
 * processor, and passes through a bank of band filters, on a specialised one. Both should find the
 * same tone. */
#include <complex.h>
#include <hetmap.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { SAMPLES = 4096, BANDS = 16, TAPS = 64, TONES = BANDS - 2, WINDOW = 256, HOP = 32 };
static const double PI = 3.14159265358979323846;

struct bank {
    float *signal;      /* SAMPLES for each slice */
    float *energies;    /* BANDS for each slice */
    int *peaks, *bands; /* where the spectrum and the filters find each slice's tone */
    float taps[BANDS][TAPS];
    float complex turns[WINDOW / 2];
    struct hm_kernel *filter;
};

static int tone_of(size_t slice)
{
    return 1 + (int)(slice * 7 % TONES);
}

static int synthesise(struct hm_job *job, void *context)
{
    struct bank *bank = context;
    for (size_t slice = job->from; slice < job->to; slice++) {
        unsigned noise = (unsigned)slice;
        double step = PI * (tone_of(slice) + 0.5) / BANDS;
        for (int i = 0; i < SAMPLES; i++) {
            noise = noise * 1664525 + 1013904223;
            bank->signal[slice * SAMPLES + i] = (float)(sin(step * i) + noise * 0x1p-32 - 0.5);
        }
    }
    return 0;
}

static void transform(const float complex *turns, const float *in, float complex *out, size_t count)
{
    size_t half = count / 2, stride = WINDOW / count;
    if (count == 1) {
        *out = *in;
        return;
    }
    transform(turns, in, out, half);
    transform(turns, in + stride, out + half, half);
    for (size_t k = 0; k < half; k++) {
        float complex odd = turns[k * stride] * out[half + k];
        out[half + k] = out[k] - odd;
        out[k] += odd;
    }
}

static int loudest(const float *energies)
{
    int best = 0;
    for (int band = 1; band < BANDS; band++)
        best = energies[band] > energies[best] ? band : best;
    return best;
}

static int find_peaks(struct hm_job *job, void *context)
{
    struct bank *bank = context;
    for (size_t slice = job->from; slice < job->to; slice++) {
        float complex bins[WINDOW];
        float energies[BANDS] = { 0 };
        for (int start = 0; start + WINDOW <= SAMPLES; start += HOP) {
            transform(bank->turns, bank->signal + slice * SAMPLES + start, bins, WINDOW);
            for (int k = 0; k < WINDOW / 2; k++)
                energies[k * BANDS / (WINDOW / 2)] += crealf(bins[k] * conjf(bins[k]));
        }
        bank->peaks[slice] = loudest(energies);
    }
    return 0;
}

/* One text serves the host, CUDA and OpenCL. An item is one band of one slice. */
#define HM_DEVICE static
#define HM_GLOBAL
#define SHARED(...)                                                                                \
    __VA_ARGS__ static const char filter_source[] =                                                \
        "enum { SAMPLES = 4096, BANDS = 16, TAPS = 64 };" #__VA_ARGS__;
SHARED(HM_DEVICE void hm_item(long item, HM_GLOBAL const float *signal, HM_GLOBAL float *energies,
                              HM_GLOBAL const float *taps) {
    float energy = 0;
    signal += item / BANDS * SAMPLES;
    taps += item % BANDS * TAPS;
    for (int i = 0; i + TAPS <= SAMPLES; i++) {
        float sum = 0;
        for (int k = 0; k < TAPS; k++)
            sum += taps[k] * signal[i + k];
        energy += sum * sum;
    }
    energies[item] = energy;
})

static void filter_on_host(size_t from, size_t to, void *const *arrays, const void *taps)
{
    for (size_t item = from; item < to; item++)
        hm_item((long)item, arrays[0], arrays[1], taps);
}

static int filter(struct hm_job *request, void *context)
{
    struct bank *bank = context;
    size_t slices = request->to - request->from;
    void *arrays[] = { bank->signal + request->from * SAMPLES,
                       bank->energies + request->from * BANDS };
    size_t bytes[] = { slices * SAMPLES * sizeof(float), slices * BANDS * sizeof(float) };
    return hm_kernel_run(bank->filter, slices * BANDS, arrays, bytes, bank->taps);
}

static int pick_bands(struct hm_job *job, void *context)
{
    struct bank *bank = context;
    for (size_t slice = job->from; slice < job->to; slice++)
        bank->bands[slice] = loudest(bank->energies + slice * BANDS);
    return 0;
}

/* NULL if there is no memory. */
static struct hm_farm *bank_open(struct bank *bank, size_t slices, enum hm_specialised where)
{
    static const struct hm_use uses[] = { { HM_READS, 0 }, { HM_WRITES, sizeof(float) } };
    static const struct hm_sections sections = {
        .prologue = synthesise, .gp_work = find_peaks, .sp_work = filter, .epilogue = pick_bands
    };
    bank->signal = calloc(slices, SAMPLES * sizeof(float));
    bank->energies = calloc(slices, BANDS * sizeof(float));
    bank->peaks = calloc(slices, sizeof(int));
    bank->bands = calloc(slices, sizeof(int));
    bank->filter = hm_kernel_create("filter bank", filter_on_host, filter_source, filter_source,
                                    uses, 2, sizeof bank->taps);
    for (int band = 0; band < BANDS; band++)
        for (int k = 0; k < TAPS; k++)
            bank->taps[band][k] =
                (float)(pow(sin(PI * k / (TAPS - 1)), 2) * cos(PI * (band + 0.5) / BANDS * k));
    for (int k = 0; k < WINDOW / 2; k++)
        bank->turns[k] = (float complex)cexp(-2 * PI * I * k / WINDOW);
    bool has_memory = bank->signal && bank->energies && bank->peaks && bank->bands;
    return has_memory ? hm_farm_create(&sections, slices, where, bank) : NULL;
}

/* Counts the slices whose tone both have found, and forgets what they found. */
static size_t bank_score(struct bank *bank, size_t slices)
{
    size_t right = 0;
    for (size_t slice = 0; slice < slices; slice++) {
        right += bank->peaks[slice] == tone_of(slice) && bank->bands[slice] == tone_of(slice);
        bank->peaks[slice] = bank->bands[slice] = 0;
    }
    return right;
}

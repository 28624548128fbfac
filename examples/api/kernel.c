/* A kernel with a version for each kind of device: heat spreads round a ring. Both arrays stay
 * where they are last used, until the host prints them.
 *
 *     hetmap cc -O2 -fopenmp kernel.c -o kernel && ./kernel */
#include <hetmap.h>
#include <stdio.h>
#include <stdlib.h>

static void spread(size_t from, size_t to, void *const *arrays, const void *constants)
{
    const float *now = arrays[0];
    float *next = arrays[1];
    size_t mask = *(const size_t *)constants;
    for (size_t i = from; i < to; i++)
        next[i] = 0.25F * (now[(i - 1) & mask] + now[(i + 1) & mask]) + 0.5F * now[i];
}

static const char cuda[] =
    "__device__ void hm_item(long i, const float *now, float *next, const long *mask)\n"
    "{\n"
    "    float around = __ldg(now + ((i - 1) & *mask)) + __ldg(now + ((i + 1) & *mask));\n"
    "    next[i] = 0.25f * around + 0.5f * now[i];\n"
    "}\n";

static const char opencl[] =
    "void hm_item(long i, global const float *now, global float *next, global const long *mask)\n"
    "{\n"
    "    next[i] = mad(0.25f, now[(i - 1) & *mask] + now[(i + 1) & *mask], 0.5f * now[i]);\n"
    "}\n";

int main(void)
{
    enum { CELLS = 1 << 20, STEPS = 100 };
    const size_t mask = CELLS - 1, bytes[] = { CELLS * sizeof(float), CELLS * sizeof(float) };
    float *rings[] = { calloc(1, bytes[0]), calloc(1, bytes[1]) };
    if (!rings[0] || !rings[1])
        return EXIT_FAILURE;
    rings[0][0] = 1000;

    /* An item may read any cell, but writes only its own. */
    const struct hm_use uses[] = { { HM_READS, 0 }, { HM_WRITES, sizeof(float) } };
    struct hm_kernel *kernel =
        hm_kernel_create("spread", spread, cuda, opencl, uses, 2, sizeof mask);
    for (int step = 0; step < STEPS; step++) {
        void *arrays[] = { rings[step % 2], rings[1 - step % 2] };
        if (!kernel || hm_kernel_run(kernel, CELLS, arrays, bytes, &mask)) {
            fprintf(stderr, "%s\n", hm_error());
            return EXIT_FAILURE;
        }
    }
    printf("%.2f at the start, %.2f ten cells before it\n", rings[0][0], rings[0][CELLS - 10]);
    hm_kernel_destroy(kernel);
    free(rings[0]), free(rings[1]);
    return EXIT_SUCCESS;
}

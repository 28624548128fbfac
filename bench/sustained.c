/* Keeps one loop going, while another thread takes the power of the cpu and GPU twice a second.
 *
 *     sustained stencil|product|forces SECONDS
 *
 * It prints the steps a second in the last half of the time, and the mean and the highest watts. */
#include <hetmap.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIDE = 8192, MATRIX = 1536, BODIES = 40000, WINDOW_US = 350000 };

static atomic_bool ended;
static double joules, seconds, most_watts;

static void *watch(void *unused)
{
    struct hm_energy energy;
    while (!ended) {
        struct hm_region *region = hm_region_begin();
        usleep(WINDOW_US);
        if (hm_region_end(region, &energy) || ended)
            break;
        double both = energy.cpu_joules + fmax(energy.gpu_joules, 0);
        joules += both;
        seconds += energy.seconds;
        most_watts = fmax(most_watts, both / energy.seconds);
    }
    return unused;
}

static void stencil(const float *a, float *b)
{
#pragma omp parallel for
    for (int r = 1; r < SIDE - 1; r++)
        for (int c = 1; c < SIDE - 1; c++)
            b[r * SIDE + c] = 0.25F * (a[(r - 1) * SIDE + c] + a[(r + 1) * SIDE + c] +
                                       a[r * SIDE + c - 1] + a[r * SIDE + c + 1]);
}

static void product(const float *a, float *b)
{
#pragma omp parallel for
    for (int r = 0; r < MATRIX; r++)
        for (int c = 0; c < MATRIX; c++) {
            float sum = 0;
            for (int k = 0; k < MATRIX; k++)
                sum += a[r * MATRIX + k] * a[(MATRIX + k) * MATRIX + c];
            b[r * MATRIX + c] = sum;
        }
}

static void forces(const float *a, float *b)
{
#pragma omp parallel for
    for (int i = 0; i < BODIES; i++) {
        float sum = 0;
        for (int j = 0; j < BODIES; j++)
            sum += (a[j] - a[i]) / ((a[j] - a[i]) * (a[j] - a[i]) + 1);
        b[i] = sum;
    }
}

int main(int count, char **arguments)
{
    float *a = malloc(sizeof *a * SIDE * SIDE), *b = calloc(SIDE * SIDE, sizeof *b);
    pthread_t watcher;
    if (count != 3 || !a || !b || pthread_create(&watcher, NULL, watch, NULL) != 0)
        return 2;
    void (*step)(const float *, float *) = strcmp(arguments[1], "stencil") == 0   ? stencil
                                           : strcmp(arguments[1], "product") == 0 ? product
                                                                                  : forces;
    for (unsigned i = 0; i < SIDE * SIDE; i++)
        a[i] = (float)(i * i * 2654435761U) / 0x1p32F;
    double rate = 0;
    for (int half = 0; half < 2; half++) {
        double began_s = omp_get_wtime(), steps = 0;
        for (; omp_get_wtime() - began_s < atof(arguments[2]) / 2; steps++)
            step(a, b);
        rate = steps / (omp_get_wtime() - began_s);
    }
    ended = 1;
    pthread_join(watcher, NULL);
    printf("%.4g %.1f %.1f\n", rate, joules / seconds, most_watts);
    return 0;
}

/* The farm's overhead, and its predictions beside measurements, on the filter bank example.
 *
 *     farm overhead
 *     farm cores|device [SLICES [ROUNDS]]
 *
 * Speed-ups are over the same serial time, so their error is that of the predicted time. A
 * machine's speed drifts, so each round is characterised afresh, and figures are medians over the
 * rounds. FARM_FILE names a file for the last characterisation. */
#include "../examples/api/filter_bank.h"

#include <err.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ROUNDS = 15, ROWS = 13, EMPTY_JOBS = 100000 };

static void require(int status)
{
    if (status != 0)
        errx(EXIT_FAILURE, "%s", hm_error());
}

static double time_run(const struct hm_farm *farm, const struct hm_farm_configuration *c)
{
    double began_s = omp_get_wtime();
    require(hm_farm_run(farm, c));
    return omp_get_wtime() - began_s;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, rising);
    return values[count / 2];
}

static int nothing(struct hm_job *job, void *context)
{
    (void)job, (void)context;
    return 0;
}

static void measure_overhead(void)
{
    const struct hm_sections empty = { nothing, nothing, nothing, nothing, nothing, NULL };
    struct hm_farm *farm = hm_farm_create(&empty, EMPTY_JOBS, HM_ON_CORES, NULL);
    for (long each = 1; each == 1 || 2 * each <= omp_get_num_procs(); each *= 2)
        for (int sync = 0; sync < 2; sync++) {
            struct hm_farm_configuration c = { each, each, EMPTY_JOBS, 1, sync };
            printf("%ld + %ld processors, %-5s %6.2f us a job\n", each, each,
                   sync ? "sync" : "async", 1e6 * time_run(farm, &c) / EMPTY_JOBS);
        }
}

struct row {
    struct hm_farm_configuration configuration;
    double seconds[MOST_ROUNDS], errors[MOST_ROUNDS];
};

/* The first row is left to the farm. The others divide the cores in up to three ways. */
static struct hm_farm_configuration configuration_of(int row, bool on_devices)
{
    static const long jobs_each[] = { 1, 2, 3, 5, 12, 24 };
    if (row-- == 0)
        return (struct hm_farm_configuration){ 0 };
    long cores = omp_get_num_procs() > 1 ? omp_get_num_procs() : 2;
    long gp = (cores * (1 + row % 3) + 2) / 4, sync = row / 6;
    gp = gp < cores ? gp : cores - 1;
    return (struct hm_farm_configuration){ gp, on_devices ? 1 : cores - gp, jobs_each[row % 6] * gp,
                                           1 + (row + sync) % 2 * 2, (int)sync };
}

static void measure_predictions(bool on_devices, size_t slices, int rounds)
{
    static struct bank bank;
    static struct row rows[ROWS];
    struct hm_farm *farm = bank_open(&bank, slices, on_devices ? HM_ON_DEVICES : HM_ON_CORES);
    for (int round = 0; round < rounds; round++) {
        require(hm_farm_characterise(farm, getenv("FARM_FILE")));
        for (struct row *row = rows; row < rows + ROWS; row++) {
            double predicted_s;
            row->configuration = configuration_of((int)(row - rows), on_devices);
            require(hm_farm_configure(farm, &row->configuration, &predicted_s));
            row->seconds[round] = time_run(farm, &row->configuration);
            row->errors[round] = row->seconds[round] / predicted_s - 1;
            if (bank_score(&bank, slices) != slices)
                errx(EXIT_FAILURE, "wrong results");
        }
    }
    double errors = 0, noise = 0, least_s = INFINITY;
    puts("  gp   sp  jobs parts        measured s  error of the predicted speed-up");
    for (struct row *row = rows; row < rows + ROWS; row++) {
        const struct hm_farm_configuration *c = &row->configuration;
        double seconds = median(row->seconds, rounds), error = median(row->errors, rounds);
        printf("%4ld %4ld %5ld %5ld  %-5s %11.3f %+6.1f%%\n", c->gp, c->sp, c->jobs, c->parts,
               c->sync ? "sync" : "async", seconds, 100 * error);
        errors += fabs(error);
        for (int round = 0; round < rounds; round++)
            noise += fabs(row->seconds[round] / seconds - 1) / rounds;
        least_s = fmin(least_s, seconds);
    }
    printf("mean absolute error %.2f%%; the first, its own choice, takes %.3f of the least time\n",
           100 * errors / ROWS, median(rows->seconds, rounds) / least_s);
    printf("a single run is %.2f%% from its row's median, on average\n", 100 * noise / ROWS);
}

int main(int count, char **words)
{
    long slices = count > 2 ? strtol(words[2], NULL, 10) : 128L * omp_get_num_procs();
    long rounds = count > 3 ? strtol(words[3], NULL, 10) : 5;
    const char *what = count > 1 ? words[1] : "";
    setlinebuf(stdout);
    if (strcmp(what, "overhead") == 0) {
        measure_overhead();
    } else if ((strcmp(what, "cores") == 0 || strcmp(what, "device") == 0) && slices > 0 &&
               rounds > 0 && rounds <= MOST_ROUNDS) {
        measure_predictions(*what == 'd', (size_t)slices, (int)rounds);
    } else {
        fputs("usage: farm overhead, or farm cores|device [SLICES [ROUNDS]]\n", stderr);
        return 2;
    }
    return 0;
}

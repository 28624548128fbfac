/* Tests the power and time laws on a CUDA card, as Lenzi's section 4.5 does.
 *
 *     power-laws measure > SAMPLES     takes about a minute
 *     power-laws score < SAMPLES
 *
 * Each kernel runs at the six configurations that the laws are fitted to, and then at others that
 * are drawn evenly from all blocks and warps. A sample is "KERNEL BLOCKS WARPS WATTS ITEMS/S". */
#include "base/file.h"
#include "cli/wattage.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { HELD_OUT = 32, SAMPLES = FITTING_SAMPLES + HELD_OUT, MOST_WARPS = 32, ARRAYS = 3 };
enum { ELEMENTS = 1 << 27, SHIFT = 32 };

/* Launches go round arrays of 512 MiB, which no cache holds. */
#define KERNEL(body)                                                                               \
    "extern \"C\" __global__ void hm_main(float *a, float *b, float *c, long first, long count)\n" \
    "{\n"                                                                                          \
    "    const int N = 4096, ELEMENTS = 1 << 27, threads = gridDim.x * blockDim.x;\n"              \
    "    for (long k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += threads) {\n"        \
    "        long item = first + k;\n" body "    }\n"                                              \
    "}\n"

static const struct kernel {
    const char *name;
    long items_a_thread; /* for a launch of some milliseconds */
    const char *source;
} kernels[] = {
    { "vector-add", 8192,
      KERNEL("long i = item & (ELEMENTS - 1);\n"
             "c[i] = a[i] + b[i];\n") },
    { "matrix-add", 64, /* a warp takes a row */
      KERNEL("long row = (item / 32 * N) & (ELEMENTS - 1);\n"
             "for (int j = item % 32; j < N; j += 32)\n"
             "    c[row + j] = a[row + j] + b[row + j];\n") },
    { "matrix-multiply", 8,
      KERNEL("int i = item / N % N, j = item % N;\n"
             "float sum = 0;\n"
             "for (int m = 0; m < N; m++)\n"
             "    sum += a[i * N + m] * b[m * N + j];\n"
             "c[i * N + j] = sum;\n") },
};

static struct device card;
static struct error error;

static unsigned random_number(void)
{
    static unsigned long state = 1;
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (unsigned)(state >> 33);
}

struct load {
    struct buffer *arrays[ARRAYS];
    struct program *program;
    struct grid grid;
    long first, count;
};

static bool launch(void *context)
{
    struct load *load = context;
    struct argument arguments[ARRAYS + 2] = {
        [ARRAYS] = { .number = &load->first, .bytes = sizeof(long) },
        { .number = &load->count, .bytes = sizeof(long) },
    };
    for (int i = 0; i < ARRAYS; i++)
        arguments[i] = (struct argument){ .kind = ARGUMENT_BUFFER, .buffer = load->arrays[i] };
    load->first += load->count;
    return card.backend->launch(&card, load->program, &load->grid, arguments, ARRAYS + 2, &error) &&
           card.backend->finish(&card, &error);
}

static bool fill_arrays(struct load *load)
{
    float *numbers = must_allocate((ELEMENTS + ARRAYS * SHIFT) * sizeof *numbers);
    for (long i = 0; i < ELEMENTS + ARRAYS * SHIFT; i++)
        numbers[i] = (float)random_number() / 0x1p31F;
    bool filled = true;
    for (long i = 0; filled && i < ARRAYS; i++) {
        load->arrays[i] = card.backend->allocate(&card, ELEMENTS * sizeof *numbers);
        filled = (load->arrays[i] || fail(&error, "the card has too little memory")) &&
                 card.backend->upload(&card, load->arrays[i], 0, numbers + i * SHIFT,
                                      ELEMENTS * sizeof *numbers, COPY_PAGEABLE, &error);
    }
    free(numbers);
    return filled;
}

static bool measure_kernel(const struct kernel *kernel, struct meter *meter, struct load *load)
{
    struct gpu_sample grid[SAMPLES];
    int most_members;
    load->program = card.backend->build(&card, kernel->source, true, &most_members, &error);
    gpu_fitting_grid(card.units, grid);
    for (int i = FITTING_SAMPLES; i < SAMPLES; i++) {
        grid[i].blocks = 1 + random_number() % (unsigned)card.units;
        grid[i].warps = 1 + random_number() % MOST_WARPS;
    }
    for (int i = 0; load->program && i < SAMPLES; i++) {
        struct draw draw;
        load->grid = grid_of_warps((size_t)grid[i].blocks, (size_t)grid[i].warps);
        load->count = (long)grid_thread_count(&load->grid) * kernel->items_a_thread;
        if (!meter_draw(meter, launch, load, &draw))
            return false;
        printf("%s %.0f %.0f %.1f %.5g\n", kernel->name, grid[i].blocks, grid[i].warps, draw.watts,
               draw.repeats_per_s * (double)load->count);
    }
    return load->program;
}

static bool measure(struct arena *arena)
{
    struct card_power power;
    struct gpu_sample sleeping[FITTING_SAMPLES];
    struct load load = { 0 };
    if (!device_find("cuda", &card, &error))
        return false;
    struct meter meter = nvml_meter(arena, &card);
    if (!wattage_of_card(&card, &meter, &power, sleeping, &error) || !fill_arrays(&load))
        return false;
    printf("# %s\nidle 0 0 %.1f 0\nopen 0 0 %.1f 0\ncopy 0 0 %.1f 0\n", card.model,
           power.idle_watts, power.awake_watts, power.copy_watts);
    for (int i = 0; i < FITTING_SAMPLES; i++)
        printf("sleep %.0f %.0f %.1f 0\n", sleeping[i].blocks, sleeping[i].warps,
               sleeping[i].value);
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if (!measure_kernel(&kernels[i], &meter, &load))
            return false;
    return true;
}

struct series {
    gpu_samples watts, rates;
};

static struct series series_of(struct arena *arena, const char *lines, const char *kernel)
{
    struct series series = { 0 };
    for (char *rest = arena_format(arena, "%s", lines), *line; (line = strsep(&rest, "\n"));) {
        if (!same(strsep(&line, " "), kernel) || !line)
            continue;
        double blocks = strtod(line, &line), warps = strtod(line, &line);
        vec_push(arena, &series.watts, (struct gpu_sample){ blocks, warps, strtod(line, &line) });
        vec_push(arena, &series.rates, (struct gpu_sample){ blocks, warps, strtod(line, &line) });
    }
    return series;
}

static double predicted_share(const struct gpu_power *law, struct gpu_sample watts)
{
    return gpu_watts(law, watts.blocks, watts.warps) / watts.value;
}

/* Over all pairs of a sample to scale the reference by, and another to predict. */
static double one_sample_hits(struct gpu_power reference, gpu_samples held_out)
{
    double hits = 0;
    vec_each (given, held_out) {
        bool scaled = gpu_power_scale(given, &reference, &error);
        vec_each (other, held_out)
            hits += scaled && other_at != given_at &&
                    fabs(predicted_share(&reference, other) - 1) <= 0.1;
    }
    return hits / (held_out.count * (held_out.count - 1));
}

/* The total law's is what `hetmap calibrate` keeps. */
static bool fit_reference(struct arena *arena, const char *lines, struct gpu_power *reference)
{
    gpu_samples sleeping = series_of(arena, lines, "sleep").watts;
    gpu_samples open = series_of(arena, lines, "open").watts;
    if (!reference->total)
        return gpu_power_fit(sleeping, reference, &error);
    if (open.count == 0 || sleeping.count == 0)
        return fail(&error, "there are no samples of the open card or of the sleep kernel");
    struct card_power power = { .awake_watts = open.items[0].value };
    card_fit_reference(&power, sleeping);
    *reference = card_reference(&power);
    return true;
}

static bool score_kernel(struct arena *arena, const char *lines, const char *name, bool total)
{
    struct series series = series_of(arena, lines, name);
    struct gpu_power law = { .total = total, .warp_exponent = total ? 0 : ROOT_EXPONENT };
    struct gpu_power reference = law;
    if (series.watts.count < FITTING_SAMPLES + 2)
        return fail(&error, "there are too few samples of %s", name);
    if (!gpu_power_fit((gpu_samples){ series.watts.items, FITTING_SAMPLES }, &law, &error) ||
        !fit_reference(arena, lines, &reference))
        return false;
    struct gpu_speed speed = gpu_speed_fit((gpu_samples){ series.rates.items, FITTING_SAMPLES });
    gpu_samples held_out = { series.watts.items + FITTING_SAMPLES,
                             series.watts.count - FITTING_SAMPLES };
    double power_error = 0, time_error = 0, energy_error = 0, percent = 100.0 / held_out.count;
    vec_each (watts, held_out) {
        double time_share = series.rates.items[FITTING_SAMPLES + watts_at].value /
                            gpu_items_per_s(&speed, watts.blocks, watts.warps);
        power_error += fabs(predicted_share(&law, watts) - 1);
        time_error += fabs(time_share - 1);
        energy_error += fabs(predicted_share(&law, watts) * time_share - 1);
    }
    printf("%-16s %-6s %8.2f %6d %6.1f%% %6.1f%% %6.1f%% %10.2f%%\n", name,
           total ? "total" : "sqrt", law.warp_exponent, held_out.count, percent * power_error,
           percent * time_error, percent * energy_error,
           100 * one_sample_hits(reference, held_out));
    return true;
}

static bool score(struct arena *arena)
{
    struct text input = { .arena = arena };
    if (!file_read("-", &input, &error))
        return false;
    const char *lines = text_string(&input);
    printf("%-16s %-6s %8s %6s %7s %7s %7s %11s\n", "kernel", "law", "exponent", "tested", "power",
           "time", "energy", "one sample");
    for (size_t i = 0; i < 2 * COUNT_OF(kernels); i++)
        if (!score_kernel(arena, lines, kernels[i / 2].name, i % 2 == 0))
            return false;
    return true;
}

int main(int count, char **arguments)
{
    struct arena arena = { 0 };
    if (count != 2 || !among(arguments[1], "measure score")) {
        fputs("usage: power-laws measure > SAMPLES; power-laws score < SAMPLES\n", stderr);
        return 2;
    }
    fail(&error, "the card's meter failed");
    bool done = same(arguments[1], "measure") ? measure(&arena) : score(&arena);
    if (!done)
        complain("%s", error.message);
    arena_free(&arena);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

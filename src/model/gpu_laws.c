/* Evaluating the laws, and fitting them to a few samples. */
#include "model/gpu_laws.h"

#include "model/line.h"
#include "model/squares.h"

#include <math.h>
#include <stdlib.h>

struct card_power card_power_default(void)
{
    return (struct card_power){
        .idle_watts = 80, .awake_watts = 129, .copy_watts = 141, .sleep_watts = 0.55
    };
}

struct gpu_power card_reference(const struct card_power *card)
{
    return (struct gpu_power){ .base_watts = card->awake_watts,
                               .watts_per_warp_block = card->sleep_watts,
                               .alpha = 1,
                               .warp_exponent = TOTAL_EXPONENT,
                               .total = true };
}

void card_fit_reference(struct card_power *card, gpu_samples sleeping)
{
    double watts = 0, warps = 0;
    vec_each (sample, sleeping) {
        watts += sample.value - card->awake_watts;
        warps += pow(sample.blocks * sample.warps, TOTAL_EXPONENT);
    }
    card->sleep_watts = watts / warps;
}

void gpu_fitting_grid(int blocks, struct gpu_sample samples[FITTING_SAMPLES])
{
    enum { FEW_BLOCKS_SHARE = 32 };
    static const double warps[] = { 1, 18, 30 };
    for (int i = 0; i < FITTING_SAMPLES; i++)
        samples[i] = (struct gpu_sample){ i < 3 ? MAX(blocks / FEW_BLOCKS_SHARE, 1) : blocks,
                                          warps[i % 3], 0 };
}

static double warps_watts(const struct gpu_power *power, double blocks, double warps)
{
    if (power->total)
        return power->watts_per_warp_block * pow(blocks * warps, power->warp_exponent);
    return (power->watts_per_warp + power->watts_per_warp_block * blocks) *
           pow(warps, power->warp_exponent);
}

double gpu_watts(const struct gpu_power *power, double blocks, double warps)
{
    return power->base_watts + power->watts_per_block * blocks +
           power->alpha * warps_watts(power, blocks, warps);
}

double gpu_items_per_s(const struct gpu_speed *speed, double blocks, double warps)
{
    double working = blocks * fmin(warps, speed->saturation_warps);
    return fmin(working / (speed->seconds_per_item + working * speed->serial_seconds_per_item),
                speed->most_items_per_s);
}

/* Whether two numbers of blocks have each been sampled at two numbers of warps. */
static bool spans_both_axes(gpu_samples samples)
{
    double first_blocks = NAN;
    vec_each (a, samples)
        vec_each (b, samples)
            if (a.blocks == b.blocks && a.warps != b.warps) {
                if (!isnan(first_blocks) && a.blocks != first_blocks)
                    return true;
                first_blocks = a.blocks;
            }
    return false;
}

/* In relative error. */
static bool total_line(gpu_samples watts, double exponent, struct line *line)
{
    struct line_sums sums = { 0 };
    vec_each (sample, watts)
        line_add(&sums, pow(sample.blocks * sample.warps, exponent), sample.value,
                 pow(sample.value, -2));
    return line_fit(&sums, line);
}

static bool fit_total(gpu_samples watts, struct gpu_power *power, struct error *error)
{
    enum { LEAST_HUNDREDTHS = 20, MOST_HUNDREDTHS = 120, LEAST_SAMPLES_FOR_EXPONENT = 4 };
    bool free = power->warp_exponent == 0 && watts.count >= LEAST_SAMPLES_FOR_EXPONENT;
    double exponent = power->warp_exponent > 0 ? power->warp_exponent : TOTAL_EXPONENT;
    struct line best, line;
    if (!total_line(watts, exponent, &best))
        return fail(error, "they need two different totals of warps");
    for (int hundredths = LEAST_HUNDREDTHS; free && hundredths <= MOST_HUNDREDTHS; hundredths++)
        if (total_line(watts, hundredths / 100.0, &line) && line.misfit < best.misfit - 1e-12) {
            best = line;
            exponent = hundredths / 100.0;
        }
    *power = (struct gpu_power){ .base_watts = best.intercept,
                                 .watts_per_warp_block = best.slope,
                                 .alpha = 1,
                                 .warp_exponent = exponent,
                                 .total = true };
    return true;
}

/* On a full grid, one regression gives what the thesis's regression of regressions does. */
bool gpu_power_fit(gpu_samples watts, struct gpu_power *power, struct error *error)
{
    enum { TERMS = 4 };
    if (power->total)
        return fit_total(watts, power, error);
    if (!spans_both_axes(watts))
        return fail(error, "they need two numbers of blocks, each with two numbers of warps");
    double(*rows)[TERMS] = must_allocate((size_t)watts.count * sizeof *rows);
    double *values = must_allocate((size_t)watts.count * sizeof *values), fitted[TERMS];
    vec_each (sample, watts) {
        double *row = rows[sample_at];
        row[0] = 1;
        row[1] = sample.blocks;
        row[2] = pow(sample.warps, power->warp_exponent);
        row[3] = row[1] * row[2];
        values[sample_at] = sample.value;
    }
    bool solved = squares_solve(watts.count, TERMS, rows[0], values, fitted, error);
    free(rows);
    free(values);
    if (solved)
        *power = (struct gpu_power){ fitted[0], fitted[1],  fitted[2],
                                     fitted[3], .alpha = 1, .warp_exponent = power->warp_exponent };
    return solved;
}

bool gpu_power_scale(struct gpu_sample watts, struct gpu_power *power, struct error *error)
{
    double without_warps = power->base_watts + power->watts_per_block * watts.blocks;
    double reference = warps_watts(power, watts.blocks, watts.warps);
    if (reference <= 0)
        return fail(error, "the law gives warps no power there");
    if (watts.value < without_warps)
        return fail(error, "%g W is less than the %g W that the law gives for no warps at all",
                    watts.value, without_warps);
    power->alpha = (watts.value - without_warps) / reference;
    return true;
}

/* A sample is bound by its warps, by its blocks' units, or by the card. */
enum { BY_WARPS, BY_BLOCKS, BY_CARD, BOUNDS };

/* Supposing that samples of at least `warps` are saturated, and those of at least `items_per_s` are
 * at the card's limit. */
static struct gpu_speed speed_with(gpu_samples samples, double warps, double items_per_s)
{
    double logs[BOUNDS] = { 0 }, counts[BOUNDS] = { 0 }, rates[BOUNDS];
    vec_each (sample, samples) {
        int bound = sample.value >= items_per_s ? BY_CARD
                    : sample.warps >= warps     ? BY_BLOCKS
                                                : BY_WARPS;
        logs[bound] += log(sample.value / (bound == BY_CARD ? 1 : sample.blocks) /
                           (bound == BY_WARPS ? sample.warps : 1));
        counts[bound]++;
    }
    for (int bound = 0; bound < BOUNDS; bound++)
        rates[bound] = counts[bound] ? exp(logs[bound] / counts[bound]) : INFINITY;
    return (struct gpu_speed){ 1 / rates[BY_WARPS], rates[BY_BLOCKS] / rates[BY_WARPS],
                               rates[BY_CARD], 0 };
}

/* Supposing that warps slow each other gradually, as they do when they queue for memory. */
static struct gpu_speed speed_in_turns(gpu_samples samples)
{
    struct line_sums sums = { 0 };
    struct line line = { 0 };
    vec_each (sample, samples)
        line_add(&sums, 1 / (sample.blocks * sample.warps), 1 / sample.value,
                 sample.value * sample.value);
    line_fit(&sums, &line);
    return (struct gpu_speed){ line.slope, INFINITY, INFINITY, fmax(line.intercept, 0) };
}

static double misfit(gpu_samples samples, struct gpu_speed speed)
{
    /* A limit must explain more than an error of 2% in one sample. */
    const double price = 0.02 * 0.02;
    double sum = price * (!isinf(speed.saturation_warps) + !isinf(speed.most_items_per_s) +
                          (speed.serial_seconds_per_item > 0));
    vec_each (sample, samples)
        sum += pow(log(gpu_items_per_s(&speed, sample.blocks, sample.warps) / sample.value), 2);
    return speed.seconds_per_item > 0 ? sum : INFINITY;
}

struct gpu_speed gpu_speed_fit(gpu_samples samples)
{
    struct gpu_speed best = speed_in_turns(samples);
    double least = misfit(samples, best);
    for (int i = -1; i < samples.count; i++)
        for (int j = -1; j < samples.count; j++) {
            struct gpu_speed speed = speed_with(samples, i < 0 ? INFINITY : samples.items[i].warps,
                                                j < 0 ? INFINITY : samples.items[j].value);
            double own = misfit(samples, speed);
            best = own < least ? speed : best;
            least = fmin(least, own);
        }
    return best;
}
